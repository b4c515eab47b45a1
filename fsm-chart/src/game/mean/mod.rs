//! The cycle of least or greatest mean weight, in exact arithmetic.
//!
//! Two algorithms cover each other's slow cases. Parametric shortest paths are fast where paths
//! are short, as in large tangled graphs. Policy iteration is fast where they are long, as in
//! rings, and takes one strongly connected component at a time.

mod howard;
mod parametric;

use super::limits::Budget;
use super::{Game, GameError, Limits};
use crate::Payoff;
use crate::graph::{Graph, NONE};

/// A cycle, and the mean weight of its edges.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MeanCycle {
    /// The mean.
    pub mean: Payoff,
    /// The edges, in order. No vertex is visited twice.
    pub edges: Vec<usize>,
}

impl Game {
    /// The greatest mean weight of a cycle that can be reached from the start.
    ///
    /// Owners play no part. With two players this is the best case, and not the game's value.
    pub fn max_mean_payoff(&self, limits: &Limits) -> Result<MeanCycle, GameError> {
        // `!weight` is `-weight - 1`: it reverses the order of means, and cannot overflow.
        self.cheapest_cycle(limits, |weight| !weight)
    }

    /// The least mean weight of a cycle that can be reached from the start: the worst case.
    pub fn min_mean_payoff(&self, limits: &Limits) -> Result<MeanCycle, GameError> {
        self.cheapest_cycle(limits, |weight| weight)
    }

    /// Whether some cycle that can be reached from the start has a mean of at least 0.
    pub fn nonnegative_mean(&self, limits: &Limits) -> Result<bool, GameError> {
        Ok(self.max_mean_payoff(limits)?.mean.numerator() >= 0)
    }

    fn cheapest_cycle(
        &self,
        limits: &Limits,
        cost: impl Fn(i64) -> i64,
    ) -> Result<MeanCycle, GameError> {
        let mut budget = limits.budget(self.graph.size())?;
        let mut numbers = vec![NONE; self.graph.len()];
        // Finding the components of a tangled graph would take nearly as long as solving it.
        let at_once = reachable_if_shallow(&self.graph, self.start).and_then(|mut reachable| {
            let part = Part::new(self, &mut reachable, &mut numbers, &cost);
            parametric::cheapest_cycle(&part).map(|cycle| part.in_game(&cycle))
        });
        let edges = match at_once {
            Some(edges) => edges,
            None => self.cheapest_by_component(&mut numbers, &mut budget, cost)?,
        };
        let Mean { total, length } = Mean::of(&edges, &self.weights);
        Ok(MeanCycle { mean: Payoff::ratio(total, length), edges })
    }

    fn cheapest_by_component(
        &self,
        numbers: &mut [u32],
        budget: &mut Budget,
        cost: impl Fn(i64) -> i64,
    ) -> Result<Vec<usize>, GameError> {
        let mut best: Option<(Mean, Vec<usize>)> = None;
        self.graph.components([self.start], |members| {
            let is_best = |mean: Mean| best.as_ref().is_none_or(|(best, _)| mean.is_below(*best));
            // No mean is below the cheapest edge, which rules out most small components.
            let could_win =
                |edge: usize| is_best(Mean { total: cost(self.weights[edge]).into(), length: 1 });
            let has_cycle =
                members.len() > 1 || self.graph.successors(members[0]).contains(&members[0]);
            if !has_cycle
                || !members.iter().flat_map(|&member| self.graph.edges(member)).any(could_win)
            {
                return Ok(());
            }
            let part = Part::new(self, members, numbers, &cost);
            let is_shallow = reachable_if_shallow(&part.graph, 0).is_some();
            let cycle = match is_shallow.then(|| parametric::cheapest_cycle(&part)).flatten() {
                Some(cycle) => cycle,
                None => howard::cheapest_cycle(&part, budget)?,
            };
            let mean = Mean::of(&cycle, &part.costs);
            if is_best(mean) {
                best = Some((mean, part.in_game(&cycle)));
            }
            Ok(())
        })?;
        Ok(best.expect("every vertex has an edge, so every path ends in a cycle").1)
    }
}

/// The vertices that `root` leads to, unless most of them are further away than in a square grid.
fn reachable_if_shallow(graph: &Graph, root: u32) -> Option<Vec<u32>> {
    let search = graph.search(&[root]);
    let typical_distance = search.path_to(search.order[search.order.len() / 2]).len();
    (typical_distance <= 2 * search.order.len().isqrt()).then_some(search.order)
}

/// A part of a game in which every vertex has an edge, with costs to minimise.
struct Part {
    graph: Graph,
    costs: Vec<i64>,
    /// For each edge, its number in the game.
    originals: Vec<u32>,
    reversed: Graph,
    /// For each edge of `reversed`, its number in `graph`.
    forward: Vec<u32>,
}

impl Part {
    fn new(
        game: &Game,
        members: &mut [u32],
        numbers: &mut [u32],
        cost: impl Fn(i64) -> i64,
    ) -> Self {
        // In order, the edges are read from memory in one sweep.
        members.sort_unstable();
        let mut originals = Vec::new();
        let graph = game.graph.among(members, numbers, |edge| originals.push(edge as u32));
        let costs = originals.iter().map(|&edge| cost(game.weights[edge as usize])).collect();
        let mut forward = vec![0; originals.len()];
        let reversed = graph.reversed(|old, new| forward[new] = old as u32);
        Self { graph, costs, originals, reversed, forward }
    }

    fn in_game(&self, edges: &[usize]) -> Vec<usize> {
        edges.iter().map(|&edge| self.originals[edge] as usize).collect()
    }

    /// The edges into `vertex`, each with its source.
    fn incoming(&self, vertex: u32) -> impl Iterator<Item = (u32, u32)> {
        let edges = self.reversed.edges(vertex);
        let sources = self.reversed.targets[edges.clone()].iter().copied();
        sources.zip(self.forward[edges].iter().copied())
    }

    /// The cycle through `start` that results from taking the `chosen` edge at each vertex.
    fn cycle_through(&self, start: u32, chosen: impl Fn(u32) -> u32) -> Vec<usize> {
        let next = |&edge: &usize| {
            Some(self.graph.targets[edge]).filter(|&at| at != start).map(|at| chosen(at) as usize)
        };
        std::iter::successors(Some(chosen(start) as usize), next).collect()
    }
}

/// Lengths have at most 28 bits and totals 92, so their products fit.
#[derive(Clone, Copy)]
struct Mean {
    total: i128,
    length: i128,
}

impl Mean {
    fn of(cycle: &[usize], costs: &[i64]) -> Self {
        let total = cycle.iter().map(|&edge| i128::from(costs[edge])).sum();
        Self { total, length: cycle.len() as i128 }
    }

    fn is_below(self, other: Self) -> bool {
        self.total * other.length < other.total * self.length
    }
}
