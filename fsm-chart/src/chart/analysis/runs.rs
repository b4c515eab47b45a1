//! Paths of the game, told as steps of the chart.

use super::Analysis;
use crate::Payoff;
use crate::chart::{StateId, TransitionId};
use crate::route::Hierarchy;

/// A transition as it is taken, from leaf to leaf. Where several regions move at once, each has
/// a step of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step {
    /// The leaf before.
    pub from: StateId,
    /// The transition, whose source may be a parent of `from`.
    pub transition: TransitionId,
    /// The leaf after.
    pub to: StateId,
}

/// An endless run: a way from the start into a loop.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lasso {
    /// From the start to `entry`.
    pub way_in: Vec<Step>,
    /// The leaf at which the loop begins and ends; with regions, the one that moves first.
    pub entry: StateId,
    /// The loop. It is empty if the run stays in `entry` because there is no way out.
    pub cycle: Vec<Step>,
}

/// A mean payoff for each step, and a run that earns it in the long term.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MeanPayoff {
    /// The exact mean.
    pub mean: Payoff,
    /// The run.
    pub run: Lasso,
}

impl Analysis<'_> {
    /// The steps that an edge out of `vertex` stands for.
    pub(super) fn steps(&self, vertex: usize, edge: usize) -> Vec<Step> {
        let (chart, next) = (self.chart, self.game.target(edge));
        let leaf_in = |vertex, state: Option<StateId>| {
            let mut leaves = self.leaves(vertex).iter().copied();
            leaves
                .find(|&leaf| state.is_some_and(|it| chart.holds(it, leaf)))
                .unwrap_or(self.state(vertex))
        };
        let step = |transition: TransitionId, domain| {
            let from = leaf_in(vertex, chart.links[transition.0].source.or(domain));
            Step { from, transition, to: leaf_in(next, chart.entered(transition).or(Some(from))) }
        };
        match self.space.steps.get(edge) {
            Some(fired) => fired.iter().map(|it| step(it.transition, it.domain)).collect(),
            None => Vec::from_iter(self.transition(edge).map(|transition| step(transition, None))),
        }
    }

    /// The run that takes these edges of the game.
    pub(super) fn lasso(&self, way_in: &[usize], cycle: &[usize]) -> Lasso {
        let mut at = self.game.start();
        let mut follow = |edges: &[usize]| -> Vec<_> {
            let take = |&edge: &usize| {
                self.steps(std::mem::replace(&mut at, self.game.target(edge)), edge)
            };
            edges.iter().flat_map(take).collect()
        };
        let (way_in, cycle) = (follow(way_in), follow(cycle));
        let waiting = self.leaves(at).iter().copied().find(|&leaf| !self.chart.is_final(leaf));
        let entry = cycle.first().map(|step| step.from).or(waiting).unwrap_or(self.state(at));
        Lasso { way_in, entry, cycle }
    }
}
