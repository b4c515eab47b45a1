//! What can be proved of a chart.

mod clocks;
mod deadlines;
mod leaves;
mod neighbours;
mod odometer;
mod payoffs;
mod product;
mod progress;
mod reach;
mod runs;
mod space;
mod turns;

pub use progress::{Choice, Progress};
pub use runs::{Lasso, MeanPayoff, Step};
use space::{Flattened, Space};

use super::{StateId, Statechart, TransitionId};
use crate::game::{Game, GameBuilder, GameError, Limits};

/// A chart compiled to a game, ready for the checks. [`Statechart::analyze`] makes one.
#[derive(Clone, Debug)]
pub struct Analysis<'a> {
    chart: &'a Statechart,
    limits: Limits,
    game: Game,
    space: Space,
    /// The weight that stands for a payoff of 1.
    scale: i128,
}

impl Statechart {
    /// Compiles the chart to a game, within the default limits.
    pub fn analyze(&self) -> Result<Analysis<'_>, GameError> {
        self.analyze_within(Limits::default())
    }

    /// Compiles the chart to a game. The limits hold for the checks too. Regions that combine in
    /// too many ways for them are [each taken alone](Self::analyze_by_region).
    pub fn analyze_within(&self, limits: Limits) -> Result<Analysis<'_>, GameError> {
        match self.has_regions.then(|| product::flatten(self, &limits)).flatten() {
            Some(flattened) => Analysis::new(self, limits, flattened),
            None => self.analyze_by_region(limits),
        }
    }

    /// Compiles the chart to a game that follows one region at a time, and takes the others to do
    /// whatever helps. It grows only with the chart, and the checks miss what takes two regions.
    pub fn analyze_by_region(&self, limits: Limits) -> Result<Analysis<'_>, GameError> {
        Analysis::new(self, limits, leaves::flatten(self, &limits, None)?)
    }
}

impl<'a> Analysis<'a> {
    fn new(
        chart: &'a Statechart,
        limits: Limits,
        (space, graph): Flattened,
    ) -> Result<Self, GameError> {
        let scale = chart.payoff_scale()?;
        let has_payoffs = chart.states.iter().any(|state| state.payoff.numerator() != 0);
        let mut game = GameBuilder::default();
        let mut edges = Vec::new();
        for (vertex, place) in graph.vertices().zip(&space.places) {
            for edge in graph.edges(vertex) {
                let target = graph.targets[edge] as usize;
                let earned = || chart.earnings(&space, edge, target, scale);
                edges.push((target, if has_payoffs { earned()? } else { 0 }));
            }
            game.add_vertex(place.owner, place.priority, edges.drain(..));
        }
        Ok(Self { chart, limits, game: game.build(space.start as usize)?, space, scale })
    }

    /// The game: a vertex for each leaf, in order, and an edge for each transition that can be
    /// taken there. Only a leaf with no way out gets a self-loop. An edge's weight is what it
    /// earns, times the least number that makes every payoff whole. Timers are plain edges here.
    ///
    /// Where regions are followed together, it has a vertex for each reachable configuration and an
    /// edge for each step, and the environment owns a vertex if it owns one of its leaves.
    pub fn game(&self) -> &Game {
        &self.game
    }

    /// Whether the chart has regions, and each is [taken alone](Statechart::analyze_by_region).
    pub fn is_by_region(&self) -> bool {
        self.chart.has_regions && self.space.configurations.is_empty()
    }

    /// The leaf that a vertex of the game stands for, or the first of several.
    pub fn state(&self, vertex: usize) -> StateId {
        self.space.places[vertex].leaf
    }

    /// All the leaves that a vertex of the game stands for.
    pub fn leaves(&self, vertex: usize) -> &[StateId] {
        let only = std::slice::from_ref(&self.space.places[vertex].leaf);
        self.space.configurations.get(vertex).map_or(only, Vec::as_slice)
    }

    /// The transition that an edge of the game stands for, or the first of several; `None` for an
    /// added self-loop.
    pub fn transition(&self, edge: usize) -> Option<TransitionId> {
        self.space.moves[edge].transition
    }
}
