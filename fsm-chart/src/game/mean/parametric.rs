//! Parametric shortest paths (Young, Tarjan and Orlin).
//!
//! Take λ off every cost, and keep for each vertex the cheapest path that starts there, at first
//! the empty one. As λ rises, longer paths take over, one edge at a time. The first edge that
//! would close a cycle does so when λ is the least mean.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use super::Part;
use crate::graph::NONE;

/// A switch of edge updates every path through the vertex. When that comes to more than this many
/// on average, the paths are long, and the work would grow with their square.
const PATHS_PER_SWITCH: u64 = 16;

/// A bound on the passes over the graph, and with it on the heap.
const MAX_PASSES: u64 = 32;

/// The heap is filled with about one in this many alarms at a time, so that it stays in the cache.
const HEAP_SHARE: usize = 24;

/// The value of λ at which a vertex is to be looked at again.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Alarm {
    cost: i64,
    length: u32,
    vertex: u32,
}

impl Alarm {
    const NEVER: Self = Self { cost: 1, length: 0, vertex: NONE };

    fn rings_by(self, horizon: Self) -> bool {
        self.compare_time(horizon).is_le() && self != Self::NEVER
    }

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
pub(super) fn cheapest_cycle(part: &Part) -> Option<Vec<usize>> {
    let Part { graph, costs, .. } = part;
    // The difference of two paths must fit 64 bits.
    let largest = costs.iter().map(|cost| cost.unsigned_abs()).max()?;
    i64::try_from(largest.checked_mul(2 * graph.len() as u64)?).ok()?;

    let mut forest = Forest::new(part);
    let mut allowance = graph.len() as u64 / 4 + 64;
    while let Some(alarm) = forest.next_alarm() {
        let vertex = alarm.vertex;
        if forest.paths[vertex as usize].alarm != alarm {
            continue;
        }
        let (due, edge) = forest.next_switch(vertex);
        if due.compare_time(alarm).is_le() {
            if forest.switch(vertex, edge) {
                let first_edge = |at: u32| forest.paths[at as usize].first_edge;
                return Some(part.cycle_through(vertex, first_edge));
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
    part: &'a Part,
    paths: Vec<Path>,
    /// The alarms up to `horizon`. Holds old ones too, which differ from their vertex's.
    alarms: BinaryHeap<Alarm>,
    horizon: Alarm,
    /// The vertices whose paths the last switch changed.
    changed: Vec<u32>,
    steps: u64,
}

impl<'a> Forest<'a> {
    fn new(part: &'a Part) -> Self {
        let Part { graph, costs, .. } = part;
        let first_alarm = |vertex| {
            let cheapest = costs[graph.edges(vertex)].iter().min();
            cheapest.map_or(Alarm::NEVER, |&cost| Alarm { cost, length: 1, vertex })
        };
        let empty_path = |alarm| Path { cost: 0, length: 0, first_edge: NONE, alarm };
        let paths = graph.vertices().map(first_alarm).map(empty_path).collect();
        let (alarms, changed) = (BinaryHeap::new(), Vec::new());
        Self { part, paths, alarms, horizon: Alarm::NEVER, changed, steps: 0 }
    }

    fn next_alarm(&mut self) -> Option<Alarm> {
        if self.alarms.is_empty() {
            let alarms = self.paths.iter().map(|path| path.alarm);
            let mut sample: Vec<_> = alarms.clone().step_by(self.paths.len().isqrt()).collect();
            sample.sort_unstable_by(|a, b| a.compare_time(*b));
            let horizon = sample[sample.len() / HEAP_SHARE];
            self.alarms.extend(alarms.filter(|alarm| alarm.rings_by(horizon)));
            self.horizon = horizon;
            self.steps += self.paths.len() as u64 / 4;
        }
        self.alarms.pop()
    }

    /// When the path from `vertex` will next change, and to which edge.
    fn next_switch(&self, vertex: u32) -> (Alarm, usize) {
        let Part { graph, costs, .. } = self.part;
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
        if alarm.rings_by(self.horizon) {
            self.alarms.push(alarm);
        }
    }

    /// Starts the path from `vertex` with `edge`, and updates the paths that go through `vertex`.
    /// True if that closed a cycle.
    fn switch(&mut self, vertex: u32, edge: usize) -> bool {
        let part = self.part;
        let target = part.graph.targets[edge];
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
            for (source, edge) in part.incoming(at) {
                self.steps += 1;
                let path = &self.paths[source as usize];
                if path.first_edge == edge {
                    // Its own alarm can only have become later, and is put right when it rings.
                    self.extend(source, edge, rest);
                    self.changed.push(source);
                    continue;
                }
                let due = path.overtaken(part.costs[edge as usize], &rest, source);
                if due.compare_time(path.alarm).is_lt() {
                    self.set_alarm(source, due);
                }
            }
        }
        false
    }

    fn extend(&mut self, vertex: u32, first_edge: u32, rest: Path) {
        let path = &mut self.paths[vertex as usize];
        let cost = self.part.costs[first_edge as usize] + rest.cost;
        *path = Path { cost, length: rest.length + 1, first_edge, alarm: path.alarm };
    }
}
