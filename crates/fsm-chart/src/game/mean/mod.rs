//! The cycle of least or greatest mean weight, in exact arithmetic.
//!
//! Each strongly connected component is solved alone. Two algorithms cover each other's slow
//! cases: parametric shortest paths are fast where paths are short, as in large tangled graphs,
//! and policy iteration where they are long, as in rings and chains.

mod howard;
mod parametric;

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
        let mut best: Option<(Mean, Vec<usize>)> = None;
        let mut originals = Vec::new();
        self.graph.components([self.start], |members| {
            // No mean is below the cheapest edge, which rules out most small components.
            let could_win = |edge: usize| {
                let lowest = Mean { total: cost(self.weights[edge]).into(), length: 1 };
                best.as_ref().is_none_or(|(mean, _)| lowest.is_below(*mean))
            };
            let has_cycle =
                members.len() > 1 || self.graph.successors(members[0]).contains(&members[0]);
            if !has_cycle
                || !members.iter().flat_map(|&member| self.graph.edges(member)).any(could_win)
            {
                return Ok(());
            }
            // In order, the edges are read from memory in one sweep.
            members.sort_unstable();
            originals.clear();
            let graph = self.graph.among(members, &mut numbers, |edge| originals.push(edge as u32));
            let costs = originals.iter().map(|&edge| cost(self.weights[edge as usize])).collect();
            let component = Component::new(graph, costs);
            let cycle = match parametric::cheapest_cycle(&component) {
                Some(cycle) => cycle,
                None => howard::cheapest_cycle(&component, &mut budget)?,
            };
            let mean = Mean::of(&cycle, &component.costs);
            if best.as_ref().is_none_or(|(best, _)| mean.is_below(*best)) {
                best = Some((mean, cycle.iter().map(|&edge| originals[edge] as usize).collect()));
            }
            Ok(())
        })?;
        let (_, edges) = best.expect("every vertex has an edge, so every path ends in a cycle");
        let Mean { total, length } = Mean::of(&edges, &self.weights);
        Ok(MeanCycle { mean: Payoff::ratio(total, length), edges })
    }
}

/// A strongly connected graph with costs.
struct Component {
    graph: Graph,
    costs: Vec<i64>,
    reversed: Graph,
    /// For each edge of `reversed`, its number in `graph`.
    forward: Vec<u32>,
}

impl Component {
    fn new(graph: Graph, costs: Vec<i64>) -> Self {
        let mut forward = vec![0; costs.len()];
        let reversed = graph.reversed(|old, new| forward[new] = old as u32);
        Self { graph, costs, reversed, forward }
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
