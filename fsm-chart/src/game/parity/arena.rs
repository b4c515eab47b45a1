//! A game from which attractors are taken away, and put back.

use std::ops::Range;

use crate::game::Player;
use crate::graph::{Graph, NONE};

/// All that an attractor needs to know of a vertex, in one word and so in one cache miss:
/// three flags, and above them the number of successors that are not removed.
#[derive(Clone, Copy)]
struct Cell(u32);

const OWNER: u32 = 1;
const REMOVED: u32 = 2;
const WINNER: u32 = 4;
const ONE_SUCCESSOR: u32 = 8;

/// Vertices are handled in batches, so that their cache misses overlap.
const BATCH: usize = 256;

/// A moment to which the arena can be rolled back.
#[derive(Clone, Copy)]
pub(super) struct Mark {
    removed: usize,
    lowered: usize,
}

pub(super) struct Arena<'a> {
    pub graph: &'a Graph,
    predecessors: Graph,
    cells: Vec<Cell>,
    /// For a vertex that its owner wins, the successor to move to.
    pub strategy: Vec<u32>,
    /// The removed vertices, in order. Its tail is the queue of an attractor.
    removed: Vec<u32>,
    /// A vertex for each time that its count of successors was lowered.
    lowered: Vec<u32>,
    /// The successor behind each of the current batch's entries in `lowered`.
    causes: Vec<u32>,
    batch: Vec<Range<usize>>,
    /// Work done since the solver last took it away.
    pub steps: u64,
}

impl<'a> Arena<'a> {
    pub fn new(graph: &'a Graph, owners: &[Player]) -> Self {
        let cell = |(vertex, &owner)| {
            Cell(graph.edges(vertex).len() as u32 * ONE_SUCCESSOR + owner as u32)
        };
        Self {
            graph,
            predecessors: graph.reversed(|_, _| {}),
            cells: graph.vertices().zip(owners).map(cell).collect(),
            strategy: vec![NONE; graph.len()],
            removed: Vec::with_capacity(graph.len()),
            lowered: Vec::with_capacity(graph.targets.len()),
            causes: Vec::new(),
            batch: Vec::new(),
            steps: graph.size(),
        }
    }

    pub fn remaining(&self) -> usize {
        self.cells.len() - self.removed.len()
    }

    pub fn contains(&self, vertex: u32) -> bool {
        self.cells[vertex as usize].0 & REMOVED == 0
    }

    pub fn owner(&self, vertex: u32) -> Player {
        Player::liking(self.cells[vertex as usize].0 & OWNER)
    }

    /// Whom the vertex was last given to.
    pub fn winner(&self, vertex: u32) -> Player {
        Player::liking(self.cells[vertex as usize].0 / WINNER)
    }

    pub fn set_winner(&mut self, vertex: u32, player: Player) {
        let cell = &mut self.cells[vertex as usize].0;
        *cell = *cell & !WINNER | (player as u32 * WINNER);
    }

    /// A successor that is still in the game and was given to `player`.
    pub fn successor_won_by(&self, vertex: u32, player: Player) -> Option<u32> {
        let is_won = |&next: &u32| {
            self.cells[next as usize].0 & (REMOVED | WINNER) == player as u32 * WINNER
        };
        self.graph.successors(vertex).iter().copied().find(is_won)
    }

    pub fn mark(&self) -> Mark {
        Mark { removed: self.removed.len(), lowered: self.lowered.len() }
    }

    pub fn removed_since(&self, mark: Mark) -> &[u32] {
        &self.removed[mark.removed..]
    }

    /// Gives a vertex to `player` and removes it, as a target of the next [`Self::attract`].
    pub fn seed(&mut self, vertex: u32, player: Player) {
        self.set_winner(vertex, player);
        self.cells[vertex as usize].0 |= REMOVED;
        self.removed.push(vertex);
    }

    /// Gives `player`, and removes, all from which it can force a visit to the seeds since `mark`.
    pub fn attract(&mut self, player: Player, mark: Mark) {
        let mut next = mark.removed;
        while next < self.removed.len() {
            let end = self.removed.len().min(next + BATCH);
            let first = self.lowered.len();
            self.gather_predecessors(next..end);
            for (&vertex, &cause) in self.lowered[first..].iter().zip(&self.causes) {
                let Cell(cell) = &mut self.cells[vertex as usize];
                *cell -= ONE_SUCCESSOR;
                let is_drawn = (*cell & OWNER == player as u32) | (*cell < ONE_SUCCESSOR);
                if is_drawn & (*cell & REMOVED == 0) {
                    *cell = *cell & !WINNER | REMOVED | (player as u32 * WINNER);
                    self.strategy[vertex as usize] = cause;
                    self.removed.push(vertex);
                }
            }
            next = end;
        }
        self.steps += (next - mark.removed + self.lowered.len() - mark.lowered) as u64;
    }

    fn gather_predecessors(&mut self, queue: Range<usize>) {
        let vertices = &self.removed[queue];
        self.batch.clear();
        self.batch.extend(vertices.iter().map(|&vertex| self.predecessors.edges(vertex)));
        self.causes.clear();
        for (&vertex, edges) in vertices.iter().zip(&self.batch) {
            for &predecessor in &self.predecessors.targets[edges.clone()] {
                self.lowered.push(predecessor);
                self.causes.push(vertex);
            }
        }
    }

    /// Puts back what was removed since `mark`. Winners and strategies stay as they are.
    pub fn roll_back(&mut self, mark: Mark) {
        for vertex in self.removed.drain(mark.removed..) {
            self.cells[vertex as usize].0 &= !REMOVED;
        }
        for vertex in self.lowered.drain(mark.lowered..) {
            self.cells[vertex as usize].0 += ONE_SUCCESSOR;
        }
    }
}
