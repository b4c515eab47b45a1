//! A state machine as a plain graph: build it, prove that it can keep going, and draw it.
//!
//! - [`Statechart`] holds states and transitions, and [`Analysis`] checks them.
//! - [`policy`] compiles a regular expression over events to a chart, by way of a [`Dfa`].
//! - [`game`] solves parity games and finds the cycles of least and greatest mean payoff.
//! - [`diagram`] writes DOT and Mermaid, and pictures through Graphviz.
//!
//! ```
//! use fsm_chart::{State, Statechart};
//!
//! let chart = Statechart::builder("Order")
//!     .state(State::new("waiting").environment())
//!     .state(State::new("paid").final_state())
//!     .on("waiting", "pay", "paid")
//!     .on("waiting", "ask", "waiting")
//!     .build()?;
//!
//! // The customer can ask questions forever.
//! let run = chart.analyze()?.progress()?.counterexample.unwrap();
//! assert_eq!(chart[run.cycle[0].transition].event, "ask");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod chart;
mod dfa;
pub mod diagram;
pub mod game;
mod graph;
mod payoff;
pub mod policy;
#[doc(hidden)]
pub mod route;

pub use chart::{
    Analysis, Builder, ChartError, Choice, Configuration, Goal, History, Lasso, MeanPayoff,
    Progress, Source, State, StateId, Statechart, Step, Target, Timer, Transition, TransitionId,
    Verdict,
};
pub use dfa::{Dfa, DfaState};
pub use payoff::{Payoff, PayoffError};
