//! Bounds on size and effort, and the errors of games.

use std::fmt;

/// Vertex and edge numbers, and the flags kept beside an edge count, must fit 32 bits.
pub(super) const MAX_SIZE: usize = 1 << 28;

/// Small games get the steps of a game this much larger, as those cost little time.
const FREE_SIZE: u64 = 20_000;

/// How much the solvers take on before they give an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// The most vertices plus edges in a game; by default 100 million. In a chart's game, a
    /// transition is an edge for each leaf that it applies to. A chart's regions are followed
    /// together while they combine in at most a thousandth as many ways.
    pub max_size: usize,
    /// How many steps a solver may take for each vertex and edge; by default 1,000. Games count
    /// as 20,000 larger than they are. Some parity games need exponentially many steps.
    pub effort: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self { max_size: 100_000_000, effort: 1000 }
    }
}

impl Limits {
    pub(crate) fn admit(&self, size: u64) -> Result<(), GameError> {
        let limit = self.max_size.min(MAX_SIZE);
        if size > limit as u64 { Err(GameError::TooLarge { limit }) } else { Ok(()) }
    }

    pub(super) fn budget(&self, size: u64) -> Result<Budget, GameError> {
        self.admit(size)?;
        Ok(Budget { spent: 0, limit: self.effort.saturating_mul(size + FREE_SIZE) })
    }
}

/// Counts a solver's steps.
pub(super) struct Budget {
    spent: u64,
    limit: u64,
}

impl Budget {
    pub fn spend(&mut self, steps: u64) -> Result<(), GameError> {
        self.spent += steps;
        if self.spent > self.limit { Err(GameError::TooHard { steps: self.limit }) } else { Ok(()) }
    }
}

/// Why a game cannot be built or solved.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum GameError {
    /// An edge, the start or an argument names this vertex, which the game does not have.
    NoSuchVertex(usize),
    /// This vertex has no edge, so a play would get stuck.
    NoEdge(usize),
    /// The game has more vertices and edges than [`Limits::max_size`].
    TooLarge {
        /// The limit.
        limit: usize,
    },
    /// The solver used up the steps that [`Limits::effort`] gives it.
    TooHard {
        /// How many those were.
        steps: u64,
    },
    /// The regions of a chart combine in too many ways for a check that needs them all at once.
    TooManyConfigurations,
    /// On the scale of the chart's finest payoff, what entering this state earns is over 64 bits.
    PayoffOverflow(String),
}

impl fmt::Display for GameError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoSuchVertex(vertex) => write!(f, "the game has no vertex {vertex}"),
            Self::NoEdge(vertex) => write!(f, "vertex {vertex} has no edge; give it a self-loop"),
            Self::TooLarge { limit } => {
                write!(f, "the game has more than the limit of {limit} vertices and edges")
            }
            Self::TooHard { steps } => {
                write!(f, "the game was not solved within the limit of {steps} steps")
            }
            Self::TooManyConfigurations => write!(f, "the regions combine in too many ways"),
            Self::PayoffOverflow(state) => write!(
                f,
                "the payoff for entering `{state}` has more than 18 digits when written with as \
                 many decimal places as the other payoffs"
            ),
        }
    }
}

impl std::error::Error for GameError {}
