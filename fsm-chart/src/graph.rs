//! Directed graphs in flat arrays, and the searches that every check shares.

use std::ops::Range;

/// Stands for "no vertex" or "no edge" in arrays where an `Option` would double the size.
pub(crate) const NONE: u32 = u32::MAX;

/// Vertices and edges are numbered from 0, and a vertex's edges are consecutive.
#[derive(Clone, Debug)]
pub(crate) struct Graph {
    first_edge: Vec<u32>,
    pub targets: Vec<u32>,
}

impl Default for Graph {
    fn default() -> Self {
        Self { first_edge: vec![0], targets: Vec::new() }
    }
}

impl Graph {
    /// Adds a vertex whose edges are the targets pushed since the last one.
    pub fn close_vertex(&mut self) {
        self.first_edge.push(self.targets.len() as u32);
    }

    pub fn len(&self) -> usize {
        self.first_edge.len() - 1
    }

    /// Vertices plus edges: the unit in which work is budgeted.
    pub fn size(&self) -> u64 {
        (self.len() + self.targets.len()) as u64
    }

    pub fn vertices(&self) -> Range<u32> {
        0..self.len() as u32
    }

    #[inline]
    pub fn edges(&self, vertex: u32) -> Range<usize> {
        self.first_edge[vertex as usize] as usize..self.first_edge[vertex as usize + 1] as usize
    }

    #[inline]
    pub fn successors(&self, vertex: u32) -> &[u32] {
        &self.targets[self.edges(vertex)]
    }

    /// The graph with each edge turned round. `placed` is told each edge's old and new number.
    pub fn reversed(&self, mut placed: impl FnMut(usize, usize)) -> Self {
        // Shifted by one place, the cursors end up as the offsets.
        let mut first_edge = vec![0_u32; self.len() + 2];
        for &target in &self.targets {
            first_edge[target as usize + 2] += 1;
        }
        for index in 2..first_edge.len() {
            first_edge[index] += first_edge[index - 1];
        }
        let mut targets = vec![0; self.targets.len()];
        for vertex in self.vertices() {
            for edge in self.edges(vertex) {
                let cursor = &mut first_edge[self.targets[edge] as usize + 1];
                targets[*cursor as usize] = vertex;
                placed(edge, *cursor as usize);
                *cursor += 1;
            }
        }
        first_edge.pop();
        Self { first_edge, targets }
    }

    /// The graph among `vertices`, numbered as listed. `kept` is told each edge that stays.
    /// `numbers` is scratch space that holds `NONE` for each vertex, before and after.
    pub fn among(
        &self,
        vertices: &[u32],
        numbers: &mut [u32],
        mut kept: impl FnMut(usize),
    ) -> Self {
        for (number, &vertex) in vertices.iter().enumerate() {
            numbers[vertex as usize] = number as u32;
        }
        let mut part = Self::default();
        for &vertex in vertices {
            for edge in self.edges(vertex) {
                let target = numbers[self.targets[edge] as usize];
                if target != NONE {
                    part.targets.push(target);
                    kept(edge);
                }
            }
            part.close_vertex();
        }
        for &vertex in vertices {
            numbers[vertex as usize] = NONE;
        }
        part
    }

    /// Searches breadth first from `roots`.
    pub fn search(&self, roots: &[u32]) -> Search {
        let mut came_from = vec![(NONE, NONE); self.len()];
        let mut order = roots.to_vec();
        for &root in roots {
            came_from[root as usize].0 = root;
        }
        let mut next = 0;
        while let Some(&vertex) = order.get(next) {
            next += 1;
            for edge in self.edges(vertex) {
                let target = self.targets[edge];
                if came_from[target as usize].0 == NONE {
                    came_from[target as usize] = (vertex, edge as u32);
                    order.push(target);
                }
            }
        }
        Search { order, came_from }
    }

    /// Gives `found` each strongly connected component that `roots` lead to, after all those that
    /// the component leads to (Tarjan's algorithm). Stops at the first error.
    pub fn components<E>(
        &self,
        roots: impl IntoIterator<Item = u32>,
        mut found: impl FnMut(&mut [u32]) -> Result<(), E>,
    ) -> Result<(), E> {
        const UNSEEN: u32 = 0;
        // A vertex's rank is its height on `open`, from 1, and `NONE` once its component is out.
        let mut ranks = vec![UNSEEN; self.len()];
        let mut open: Vec<u32> = Vec::new();
        let mut path: Vec<Visit> = Vec::new();
        for root in roots {
            let mut entering = Some(root).filter(|&root| ranks[root as usize] == UNSEEN);
            loop {
                if let Some(vertex) = entering.take() {
                    open.push(vertex);
                    let (rank, edges) = (open.len() as u32, self.edges(vertex));
                    ranks[vertex as usize] = rank;
                    path.push(Visit {
                        rank,
                        lowest: rank,
                        edges: edges.start as u32..edges.end as u32,
                    });
                }
                let Some(visit) = path.last_mut() else { break };
                if let Some(edge) = visit.edges.next() {
                    let target = self.targets[edge as usize];
                    match ranks[target as usize] {
                        UNSEEN => entering = Some(target),
                        rank => visit.lowest = visit.lowest.min(rank),
                    }
                    continue;
                }
                let Visit { rank, lowest, .. } = *visit;
                path.pop();
                if lowest == rank {
                    let members = &mut open[rank as usize - 1..];
                    for &member in members.iter() {
                        ranks[member as usize] = NONE;
                    }
                    found(members)?;
                    open.truncate(rank as usize - 1);
                } else if let Some(parent) = path.last_mut() {
                    parent.lowest = parent.lowest.min(lowest);
                }
            }
        }
        Ok(())
    }
}

struct Visit {
    rank: u32,
    lowest: u32,
    edges: Range<u32>,
}

/// What a breadth-first search found.
pub(crate) struct Search {
    /// The vertices reached, nearest first.
    pub order: Vec<u32>,
    came_from: Vec<(u32, u32)>,
}

impl Search {
    pub fn reached(&self, vertex: u32) -> bool {
        self.came_from[vertex as usize].0 != NONE
    }

    /// The edges of a shortest path from a root to `vertex`, which was reached.
    pub fn path_to(&self, vertex: u32) -> Vec<usize> {
        let mut edges = Vec::new();
        let mut step = self.came_from[vertex as usize];
        while step.1 != NONE {
            edges.push(step.1 as usize);
            step = self.came_from[step.0 as usize];
        }
        edges.reverse();
        edges
    }

    /// A shortest path into `cycle`, which is turned to start where that path ends.
    pub fn way_into(&self, graph: &Graph, cycle: &mut [usize]) -> Vec<usize> {
        let mut arrivals = vec![NONE; graph.len()];
        for (position, &edge) in cycle.iter().enumerate() {
            arrivals[graph.targets[edge] as usize] = position as u32;
        }
        let on_cycle = self.order.iter().find(|&&vertex| arrivals[vertex as usize] != NONE);
        let entry = *on_cycle.expect("the cycle was reached");
        cycle.rotate_left(arrivals[entry as usize] as usize + 1);
        self.path_to(entry)
    }
}
