//! Parametric shortest paths (Young, Tarjan and Orlin).
//!
//! Take λ off every cost, and keep for each vertex the cheapest path that starts there, at first
//! the empty one. As λ rises, longer paths take over, one edge at a time. The first edge that
//! would close a cycle does so when λ is the least mean.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use super::Component;
use crate::graph::NONE;

/// A switch of edge updates every path through the vertex. When that comes to more than this many
/// on average, the paths are long, and the work would grow with their square.
const PATHS_PER_SWITCH: u64 = 16;

/// A bound on the passes over the graph, and with it on the heap.
const MAX_PASSES: u64 = 32;

/// The value of λ at which a vertex is to be looked at again.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Alarm {
    cost: i64,
    length: u32,
    vertex: u32,
}

impl Alarm {
    const NEVER: Self = Self { cost: 1, length: 0, vertex: NONE };

    fn compare_time(self, other: Self) -> Ordering {
        let scaled = |cost: i64, length: u32| i128::from(cost) * i128::from(length);
        scaled(self.cost, other.length).cmp(&scaled(other.cost, self.length))
    }
}

impl Ord for Alarm {
    /// The earliest is the greatest, for the heap.
    fn cmp(&self, other: &Self) -> Ordering {
        other.compare_time(*self)
    }
}

impl PartialOrd for Alarm {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// The cheapest path from a vertex.
#[derive(Clone, Copy)]
#[repr(align(32))]
struct Path {
    cost: i64,
    length: u32,
    first_edge: u32,
    /// No later than the moment at which another path takes over.
    alarm: Alarm,
}

impl Path {
    /// When going by an edge of `cost` and then along `rest` becomes as cheap as this path.
    fn overtaken(&self, cost: i64, rest: &Self, vertex: u32) -> Alarm {
        if rest.length < self.length {
            return Alarm::NEVER;
        }
        Alarm { cost: cost + rest.cost - self.cost, length: rest.length + 1 - self.length, vertex }
    }
}

/// The edges of a cycle of least mean cost; `None` if this algorithm does not suit the graph.
pub(super) fn cheapest_cycle(component: &Component) -> Option<Vec<usize>> {
    let Component { graph, costs, .. } = component;
    // The difference of two paths must fit 64 bits.
    let largest = costs.iter().map(|cost| cost.unsigned_abs()).max()?;
    i64::try_from(largest.checked_mul(2 * graph.len() as u64)?).ok()?;

    let mut forest = Forest::new(component);
    let mut allowance = graph.len() as u64 / 4 + 64;
    while let Some(alarm) = forest.alarms.pop() {
        let vertex = alarm.vertex;
        if forest.paths[vertex as usize].alarm != alarm {
            continue;
        }
        let (due, edge) = forest.next_switch(vertex);
        if due.compare_time(alarm).is_le() {
            if forest.switch(vertex, edge) {
                let first_edge = |at: u32| forest.paths[at as usize].first_edge;
                return Some(component.cycle_through(vertex, first_edge));
            }
            allowance = (allowance + PATHS_PER_SWITCH).checked_sub(forest.changed.len() as u64)?;
            forest.set_alarm(vertex, forest.next_switch(vertex).0);
        } else {
            forest.set_alarm(vertex, due);
        }
        forest.steps += graph.edges(vertex).len() as u64;
        if forest.steps > MAX_PASSES * graph.size() {
            break;
        }
    }
    None
}

struct Forest<'a> {
    component: &'a Component,
    paths: Vec<Path>,
    /// Holds old alarms too, which differ from their vertex's.
    alarms: BinaryHeap<Alarm>,
    /// The vertices whose paths the last switch changed.
    changed: Vec<u32>,
    steps: u64,
}

impl<'a> Forest<'a> {
    fn new(component: &'a Component) -> Self {
        let Component { graph, costs, .. } = component;
        let first_alarm = |vertex| {
            let cheapest = costs[graph.edges(vertex)].iter().min();
            cheapest.map_or(Alarm::NEVER, |&cost| Alarm { cost, length: 1, vertex })
        };
        let alarms: Vec<_> = graph.vertices().map(first_alarm).collect();
        let empty_path = |&alarm| Path { cost: 0, length: 0, first_edge: NONE, alarm };
        let paths = alarms.iter().map(empty_path).collect();
        Self { component, paths, alarms: alarms.into(), changed: Vec::new(), steps: 0 }
    }

    /// When the path from `vertex` will next change, and to which edge.
    fn next_switch(&self, vertex: u32) -> (Alarm, usize) {
        let Component { graph, costs, .. } = self.component;
        let path = &self.paths[vertex as usize];
        let mut first = (Alarm::NEVER, 0);
        for edge in graph.edges(vertex) {
            let due =
                path.overtaken(costs[edge], &self.paths[graph.targets[edge] as usize], vertex);
            if due.compare_time(first.0).is_lt() {
                first = (due, edge);
            }
        }
        first
    }

    fn set_alarm(&mut self, vertex: u32, alarm: Alarm) {
        self.paths[vertex as usize].alarm = alarm;
        if alarm != Alarm::NEVER {
            self.alarms.push(alarm);
        }
    }

    /// Starts the path from `vertex` with `edge`, and updates the paths that go through `vertex`.
    /// True if that closed a cycle.
    fn switch(&mut self, vertex: u32, edge: usize) -> bool {
        let component = self.component;
        let target = component.graph.targets[edge];
        self.extend(vertex, edge as u32, self.paths[target as usize]);
        self.changed.clear();
        self.changed.push(vertex);
        let mut next = 0;
        while let Some(&at) = self.changed.get(next) {
            if at == target {
                return true;
            }
            next += 1;
            let rest = self.paths[at as usize];
            for (source, edge) in component.incoming(at) {
                self.steps += 1;
                let path = &self.paths[source as usize];
                if path.first_edge == edge {
                    // Its own alarm can only have become later, and is put right when it rings.
                    self.extend(source, edge, rest);
                    self.changed.push(source);
                    continue;
                }
                let due = path.overtaken(component.costs[edge as usize], &rest, source);
                if due.compare_time(path.alarm).is_lt() {
                    self.set_alarm(source, due);
                }
            }
        }
        false
    }

    fn extend(&mut self, vertex: u32, first_edge: u32, rest: Path) {
        let path = &mut self.paths[vertex as usize];
        let cost = self.component.costs[first_edge as usize] + rest.cost;
        *path = Path { cost, length: rest.length + 1, first_edge, alarm: path.alarm };
    }
}
