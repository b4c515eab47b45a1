//! Games on graphs: parity games and mean payoff.
//!
//! Two players move a token along the edges forever, and a vertex's owner picks the edge. The
//! controller wins if the largest priority that occurs infinitely often is even.
//!
//! ```
//! use fsm_chart::game::{GameBuilder, Limits, Player};
//!
//! let mut game = GameBuilder::default();
//! game.add_vertex(Player::Controller, 1, [(0, 0), (1, 3)]); // edges: (target, weight)
//! game.add_vertex(Player::Environment, 2, [(0, 4)]);
//! let game = game.build(0)?;
//!
//! let solution = game.solve_parity(&Limits::default())?;
//! assert_eq!((solution.winner(0), solution.strategy(0)), (Player::Controller, Some(1)));
//! assert_eq!(game.max_mean_payoff(&Limits::default())?.mean.to_string(), "3.5");
//! # Ok::<(), fsm_chart::game::GameError>(())
//! ```

mod limits;
mod mean;
mod parity;

use std::ops::Range;

pub use limits::{GameError, Limits};
pub use mean::MeanCycle;
pub use parity::Solution;

use crate::graph::{Graph, NONE};

/// One of the two players.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Player {
    /// Player 0, who likes even priorities.
    Controller = 0,
    /// Player 1, who likes odd priorities.
    Environment = 1,
}

impl Player {
    /// The other player.
    pub fn opponent(self) -> Self {
        Self::liking(self as u32 + 1)
    }

    fn liking(priority: u32) -> Self {
        if priority & 1 == 0 { Self::Controller } else { Self::Environment }
    }
}

/// A graph whose vertices have owners and priorities, and whose edges have weights.
///
/// Vertices and edges are numbered from 0 in the order in which they were added. A method that
/// looks one up panics if there is no such number.
#[derive(Clone, Debug)]
pub struct Game {
    pub(crate) graph: Graph,
    owners: Vec<Player>,
    priorities: Vec<u32>,
    weights: Vec<i64>,
    start: u32,
}

impl Game {
    /// How many vertices there are.
    pub fn vertex_count(&self) -> usize {
        self.owners.len()
    }

    /// The vertex at which a play starts.
    pub fn start(&self) -> usize {
        self.start as usize
    }

    /// Who picks the edge at `vertex`.
    pub fn owner(&self, vertex: usize) -> Player {
        self.owners[vertex]
    }

    /// The priority of `vertex`.
    pub fn priority(&self, vertex: usize) -> u32 {
        self.priorities[vertex]
    }

    /// The edges out of `vertex`.
    pub fn edges(&self, vertex: usize) -> Range<usize> {
        self.graph.edges(vertex as u32)
    }

    /// The vertex that `edge` leads to.
    pub fn target(&self, edge: usize) -> usize {
        self.graph.targets[edge] as usize
    }

    /// The weight of `edge`.
    pub fn weight(&self, edge: usize) -> i64 {
        self.weights[edge]
    }
}

/// Collects the vertices of a [`Game`].
#[derive(Clone, Debug, Default)]
pub struct GameBuilder {
    graph: Graph,
    owners: Vec<Player>,
    priorities: Vec<u32>,
    weights: Vec<i64>,
    highest_target: usize,
}

impl GameBuilder {
    /// Adds the next vertex. Each edge is a target, which may be added later, and a weight.
    pub fn add_vertex(
        &mut self,
        owner: Player,
        priority: u32,
        edges: impl IntoIterator<Item = (usize, i64)>,
    ) {
        self.owners.push(owner);
        self.priorities.push(priority);
        for (target, weight) in edges {
            self.highest_target = self.highest_target.max(target);
            self.graph.targets.push(u32::try_from(target).unwrap_or(NONE));
            self.weights.push(weight);
        }
        self.graph.close_vertex();
    }

    /// Checks that every vertex has an edge and that every edge leads to a vertex.
    pub fn build(self, start: usize) -> Result<Game, GameError> {
        let Self { graph, owners, priorities, weights, highest_target } = self;
        Limits { max_size: limits::MAX_SIZE, ..Limits::default() }.admit(graph.size())?;
        let highest = highest_target.max(start);
        if highest >= graph.len() {
            return Err(GameError::NoSuchVertex(highest));
        }
        if let Some(stuck) = graph.vertices().find(|&vertex| graph.edges(vertex).is_empty()) {
            return Err(GameError::NoEdge(stuck as usize));
        }
        Ok(Game { graph, owners, priorities, weights, start: start as u32 })
    }
}
