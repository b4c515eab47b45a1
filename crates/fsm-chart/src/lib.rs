//! A state machine as a plain graph.

mod chart;
pub mod diagram;
mod payoff;

pub use chart::{
    Builder, ChartError, Source, State, StateId, Statechart, Target, Timer, Transition,
    TransitionId, Verdict,
};
pub use payoff::{Payoff, PayoffError};
