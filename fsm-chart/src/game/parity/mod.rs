//! Parity games.
//!
//! Zielonka's algorithm solves most games in a few passes, in less time than it takes to find
//! their strongly connected components. On chains of small components, though, it is quadratic.
//! So it gets a number of passes, after which the game is split, and the parts get twice as many.

mod arena;
mod zielonka;

use std::convert::Infallible;

use arena::Arena;
use zielonka::Zielonka;

use super::limits::Budget;
use super::{Game, GameError, Limits, Player};
use crate::graph::{Graph, NONE};

/// How many passes over a game are tried before it is first split.
const FIRST_PASSES: u64 = 12;

/// Who wins from each vertex, and how.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Solution {
    winners: Vec<Player>,
    strategy: Vec<u32>,
}

impl Solution {
    /// Who can win every play from `vertex`, whatever the other does.
    pub fn winner(&self, vertex: usize) -> Player {
        self.winners[vertex]
    }

    /// The vertices from which `player` wins. The two regions partition the game.
    pub fn region(&self, player: Player) -> impl Iterator<Item = usize> {
        (0..self.winners.len()).filter(move |&vertex| self.winners[vertex] == player)
    }

    /// The successor to move to, if `vertex` is won by its owner. A player who always makes these
    /// moves wins every play in their region.
    pub fn strategy(&self, vertex: usize) -> Option<usize> {
        Some(self.strategy[vertex]).filter(|&next| next != NONE).map(|next| next as usize)
    }
}

impl Game {
    /// Both players' winning regions and strategies.
    pub fn solve_parity(&self, limits: &Limits) -> Result<Solution, GameError> {
        let mut budget = limits.budget(self.graph.size())?;
        Solver::new(&self.graph, &self.owners, &self.priorities).solve(FIRST_PASSES, &mut budget)
    }

    /// The vertices of `universe` from which `player` can force a visit to `target`, in order.
    ///
    /// Only moves inside `universe` count. A vertex of the opponent's that has none is included.
    pub fn attractor(
        &self,
        player: Player,
        universe: &[usize],
        target: &[usize],
    ) -> Result<Vec<usize>, GameError> {
        let sorted = |vertices: &[usize]| {
            if let Some(&stray) = vertices.iter().find(|&&vertex| vertex >= self.vertex_count()) {
                return Err(GameError::NoSuchVertex(stray));
            }
            let mut vertices: Vec<u32> = vertices.iter().map(|&vertex| vertex as u32).collect();
            vertices.sort_unstable();
            vertices.dedup();
            Ok(vertices)
        };
        let (universe, target) = (sorted(universe)?, sorted(target)?);
        let graph = self.graph.among(&universe, &mut vec![NONE; self.vertex_count()], |_| {});
        let mut arena = Arena::new(&graph, &pick(&self.owners, &universe));
        let mark = arena.mark();
        for (vertex, original) in graph.vertices().zip(&universe) {
            let is_stuck = arena.owner(vertex) != player && graph.edges(vertex).is_empty();
            if is_stuck || target.binary_search(original).is_ok() {
                arena.seed(vertex, player);
            }
        }
        arena.attract(player, mark);
        let attracted = graph.vertices().filter(|&vertex| !arena.contains(vertex));
        Ok(attracted.map(|vertex| universe[vertex as usize] as usize).collect())
    }
}

fn pick<T: Copy>(values: &[T], vertices: &[u32]) -> Vec<T> {
    vertices.iter().map(|&vertex| values[vertex as usize]).collect()
}

struct Solver<'a> {
    zielonka: Zielonka<'a>,
    graph: &'a Graph,
    owners: &'a [Player],
    priorities: &'a [u32],
    /// Scratch space for [`Graph::among`].
    numbers: Vec<u32>,
}

impl<'a> Solver<'a> {
    fn new(graph: &'a Graph, owners: &'a [Player], priorities: &'a [u32]) -> Self {
        let zielonka = Zielonka::new(Arena::new(graph, owners), priorities);
        Self { zielonka, graph, owners, priorities, numbers: Vec::new() }
    }

    /// This recurses through [`Self::solve_part`], but under 64 deep: `passes` doubles each time.
    fn solve(mut self, mut passes: u64, budget: &mut Budget) -> Result<Solution, GameError> {
        while !self.zielonka.attempt(passes.saturating_mul(self.graph.size()), budget)? {
            passes = passes.saturating_mul(2);
            self.numbers.resize(self.graph.len(), NONE);
            self.settle_easy_cycles();
            if self.split(passes, budget)? {
                break;
            }
        }
        let mut arena = self.zielonka.arena;
        budget.spend(arena.steps)?;
        let winners: Vec<_> = self.graph.vertices().map(|vertex| arena.winner(vertex)).collect();
        for (next, (winner, owner)) in
            arena.strategy.iter_mut().zip(winners.iter().zip(self.owners))
        {
            *next = if winner == owner { *next } else { NONE };
        }
        Ok(Solution { winners, strategy: arena.strategy })
    }

    /// Settles the cycles on which one player owns every vertex and likes every priority. They
    /// are cheap to find, and taking them away often makes the game fall apart.
    fn settle_easy_cycles(&mut self) {
        for player in [Player::Controller, Player::Environment] {
            let suits = |&vertex: &u32| {
                let index = vertex as usize;
                self.owners[index] == player && Player::liking(self.priorities[index]) == player
            };
            let friendly = self.remaining(self.graph.vertices().filter(suits));
            let graph = self.graph.among(&friendly, &mut self.numbers, |_| {});
            let arena = &mut self.zielonka.arena;
            let mark = arena.mark();
            let Ok(()) = graph.components::<Infallible>(graph.vertices(), |members| {
                members.sort_unstable();
                for &member in members.iter() {
                    let mut successors = graph.successors(member).iter();
                    if let Some(&next) = successors.find(|next| members.binary_search(next).is_ok())
                    {
                        let vertex = friendly[member as usize];
                        arena.seed(vertex, player);
                        arena.strategy[vertex as usize] = friendly[next as usize];
                    }
                }
                Ok(())
            });
            arena.attract(player, mark);
        }
    }

    /// Solves what remains component by component. Where it is all one component, this does one
    /// level of Zielonka's algorithm, below which it may fall apart. True if nothing is left to do.
    fn split(&mut self, passes: u64, budget: &mut Budget) -> Result<bool, GameError> {
        let remaining = self.remaining(self.graph.vertices());
        let graph = self.graph.among(&remaining, &mut self.numbers, |_| {});
        let mut is_connected = false;
        graph.components(graph.vertices(), |members| {
            is_connected = members.len() == remaining.len();
            if is_connected {
                return Ok(());
            }
            let part = self.remaining(members.iter().map(|&member| remaining[member as usize]));
            self.solve_part(&part, passes, budget)?;
            self.settle(&part);
            Ok(())
        })?;
        if !is_connected {
            return Ok(true);
        }
        let level = self.zielonka.open(0..self.graph.len());
        self.solve_part(&self.remaining(remaining), passes, budget)?;
        Ok(self.zielonka.close(&level))
    }

    fn remaining(&self, vertices: impl IntoIterator<Item = u32>) -> Vec<u32> {
        vertices.into_iter().filter(|&vertex| self.zielonka.arena.contains(vertex)).collect()
    }

    /// Solves `part` as a game of its own, and notes the winners and strategies in the arena.
    fn solve_part(
        &mut self,
        part: &[u32],
        passes: u64,
        budget: &mut Budget,
    ) -> Result<(), GameError> {
        let arena = &mut self.zielonka.arena;
        match *part {
            [] => {}
            // It remains, so it has a successor that remains, which can only be itself.
            [vertex] => {
                arena.set_winner(vertex, Player::liking(self.priorities[vertex as usize]));
                arena.strategy[vertex as usize] = vertex;
            }
            _ => {
                let graph = self.graph.among(part, &mut self.numbers, |_| {});
                let (owners, priorities) = (pick(self.owners, part), pick(self.priorities, part));
                let solution = Solver::new(&graph, &owners, &priorities).solve(passes, budget)?;
                for (index, &vertex) in part.iter().enumerate() {
                    arena.set_winner(vertex, solution.winner(index));
                    if let Some(next) = solution.strategy(index) {
                        arena.strategy[vertex as usize] = part[next];
                    }
                }
            }
        }
        Ok(())
    }

    /// Removes a solved part that has no way out, with both players' attractors to it.
    fn settle(&mut self, part: &[u32]) {
        let arena = &mut self.zielonka.arena;
        for player in [Player::Controller, Player::Environment] {
            let mark = arena.mark();
            for &vertex in part {
                if arena.winner(vertex) == player {
                    arena.seed(vertex, player);
                }
            }
            arena.attract(player, mark);
        }
    }
}
