//! What can be proved of a chart.

mod clocks;
mod deadlines;
mod moves;
mod progress;

use std::convert::Infallible;

use moves::{Flat, Move};
pub use progress::{Choice, Progress};

use super::{StateId, Statechart, TransitionId};
use crate::Payoff;
use crate::game::{Game, GameBuilder, GameError, Limits, MeanCycle, Player};
use crate::payoff::gcd;

/// A chart compiled to a game, ready for the checks. [`Statechart::analyze`] makes one.
#[derive(Clone, Debug)]
pub struct Analysis<'a> {
    chart: &'a Statechart,
    limits: Limits,
    game: Game,
    leaves: Vec<StateId>,
    moves: Vec<Move>,
    reachable: Vec<bool>,
    /// The weight that stands for a payoff of 1.
    scale: i128,
}

/// A transition as it is taken, from leaf to leaf.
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
    /// The leaf at which the loop begins and ends.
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

impl Statechart {
    /// Compiles the chart to a game, within the default limits.
    pub fn analyze(&self) -> Result<Analysis<'_>, GameError> {
        self.analyze_within(Limits::default())
    }

    /// Compiles the chart to a game. The limits hold for the checks too.
    pub fn analyze_within(&self, limits: Limits) -> Result<Analysis<'_>, GameError> {
        let Flat { leaves, graph, moves, start, reachable } = moves::flatten(self, &limits)?;
        let scale = self.payoff_scale()?;
        let has_payoffs = self.states.iter().any(|state| state.payoff.numerator() != 0);
        let mut game = GameBuilder::default();
        let mut edges = Vec::new();
        for (vertex, &leaf) in graph.vertices().zip(&leaves) {
            for edge in graph.edges(vertex) {
                let target = graph.targets[edge] as usize;
                let earned = || self.earnings(leaves[target], moves[edge].kept, scale);
                edges.push((target, if has_payoffs { earned()? } else { 0 }));
            }
            let owner =
                if self.is_environment(leaf) { Player::Environment } else { Player::Controller };
            game.add_vertex(owner, self.priority(leaf), edges.drain(..));
        }
        let game = game.build(start as usize)?;
        Ok(Analysis { chart: self, limits, game, leaves, moves, reachable, scale })
    }

    /// The least number that makes every payoff whole.
    fn payoff_scale(&self) -> Result<i128, GameError> {
        self.states.iter().try_fold(1, |scale: i128, state| {
            let denominator = state.payoff.denominator();
            let wider = (scale / gcd(scale, denominator)).checked_mul(denominator);
            let fitting = wider.filter(|&wider| wider <= i64::MAX.into());
            fitting.ok_or_else(|| GameError::PayoffOverflow(state.name.clone()))
        })
    }

    /// The payoffs of `leaf` and its parents, but for the `kept` outermost, times `scale`.
    fn earnings(&self, leaf: StateId, kept: usize, scale: i128) -> Result<i64, GameError> {
        let mut entered = self.path(leaf).take_while(|state| self.nesting[state.0].depth >= kept);
        let total = entered.try_fold(0_i128, |total, state| {
            let payoff = self[state].payoff;
            total.checked_add(payoff.numerator().checked_mul(scale / payoff.denominator())?)
        });
        let weight = total.and_then(|total| total.try_into().ok());
        weight.ok_or_else(|| GameError::PayoffOverflow(self[leaf].name.clone()))
    }
}

impl Analysis<'_> {
    /// The game: a vertex for each leaf, in order, and an edge for each transition that can be
    /// taken there. Only a leaf with no way out gets a self-loop. An edge's weight is what it
    /// earns, times the least number that makes every payoff whole. Timers are plain edges here.
    pub fn game(&self) -> &Game {
        &self.game
    }

    /// The leaf that a vertex of the game stands for.
    pub fn state(&self, vertex: usize) -> StateId {
        self.leaves[vertex]
    }

    /// The transition that an edge of the game stands for; `None` for an added self-loop.
    pub fn transition(&self, edge: usize) -> Option<TransitionId> {
        self.moves[edge].transition
    }

    /// The leaves that the start does not lead to.
    pub fn unreachable(&self) -> Vec<StateId> {
        self.leaves_where(|vertex| !self.reachable[vertex])
    }

    /// The reachable leaves that lead to no final state. A chart without final states is meant to
    /// run forever, and has none.
    pub fn cannot_finish(&self) -> Vec<StateId> {
        if !self.chart.has_final {
            return Vec::new();
        }
        let graph = &self.game.graph;
        let is_final = |&vertex: &u32| self.chart.is_final(self.leaves[vertex as usize]);
        let finals: Vec<_> = graph.vertices().filter(is_final).collect();
        let backwards = graph.reversed(|_, _| {}).search(&finals);
        self.leaves_where(|vertex| self.reachable[vertex] && !backwards.reached(vertex as u32))
    }

    /// The cause of [`cannot_finish`](Self::cannot_finish): each set of those leaves that lead to
    /// each other and to no other leaf. Sets and their leaves are in the order of the states.
    pub fn traps(&self) -> Vec<Vec<StateId>> {
        let graph = &self.game.graph;
        let (mut traps, mut is_done) = (Vec::new(), vec![false; graph.len()]);
        let start = self.chart.has_final.then_some(self.game.start() as u32);
        let Ok(()) = graph.components::<Infallible>(start, |members| {
            // Components come after all that they lead to.
            let mut successors = members.iter().flat_map(|&member| graph.successors(member));
            let is_closed = successors.all(|&next| !is_done[next as usize]);
            if is_closed && !self.chart.is_final(self.state(members[0] as usize)) {
                let mut trap: Vec<_> = members.iter().map(|&it| self.state(it as usize)).collect();
                trap.sort_unstable();
                traps.push(trap);
            }
            members.iter().for_each(|&member| is_done[member as usize] = true);
            Ok(())
        });
        traps.sort_unstable();
        traps
    }

    /// The greatest mean payoff of a run, if every choice goes the controller's way.
    pub fn best_case(&self) -> Result<MeanPayoff, GameError> {
        Ok(self.mean_payoff(self.game.max_mean_payoff(&self.limits)?))
    }

    /// The least mean payoff of a run, if every choice goes against the controller.
    pub fn worst_case(&self) -> Result<MeanPayoff, GameError> {
        Ok(self.mean_payoff(self.game.min_mean_payoff(&self.limits)?))
    }

    /// Whether the best case is at least 0.
    pub fn nonnegative_mean(&self) -> Result<bool, GameError> {
        self.game.nonnegative_mean(&self.limits)
    }

    fn mean_payoff(&self, MeanCycle { mean, mut edges }: MeanCycle) -> MeanPayoff {
        let graph = &self.game.graph;
        let search = graph.search(&[self.game.start() as u32]);
        let way_in = search.way_into(graph, &mut edges);
        let mean = Payoff::ratio(mean.numerator(), mean.denominator() * self.scale);
        MeanPayoff { mean, run: self.lasso(way_in, edges) }
    }

    fn leaves_where(&self, is_wanted: impl Fn(usize) -> bool) -> Vec<StateId> {
        (0..self.leaves.len())
            .filter(|&vertex| is_wanted(vertex))
            .map(|it| self.state(it))
            .collect()
    }

    fn step(&self, from: StateId, edge: usize) -> Option<Step> {
        let to = self.state(self.game.target(edge));
        Some(Step { from, transition: self.transition(edge)?, to })
    }

    /// The run that takes these edges of the game.
    fn lasso(&self, way_in: Vec<usize>, cycle: Vec<usize>) -> Lasso {
        let mut at = self.chart.start();
        let mut follow = |edges: Vec<usize>| {
            let take = |edge| self.step(at, edge).inspect(|step| at = step.to);
            edges.into_iter().filter_map(take).collect()
        };
        let (way_in, cycle) = (follow(way_in), follow(cycle));
        Lasso { way_in, entry: at, cycle }
    }
}
