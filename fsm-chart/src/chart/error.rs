//! Why a chart cannot be built.

use std::fmt;

use super::TransitionId;
use super::nesting::MAX_DEPTH;

/// Why a chart cannot be built.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ChartError {
    /// There is no state to start in.
    NoStates,
    /// Two states have this name.
    DuplicateState(String),
    /// Both states are marked as initial.
    TwoInitialStates(String, String),
    /// An automaton starts in this state, which it lacks or which is its reject state.
    UnknownStart(String),
    /// An automaton lists an event twice in one state.
    NotDeterministic {
        /// The state.
        state: String,
        /// The event.
        event: String,
    },
    /// A state's parent was never added.
    UnknownParent {
        /// The child.
        state: String,
        /// The name that it gives.
        parent: String,
    },
    /// This state is among its own parents.
    InsideItself(String),
    /// This state is nested more than 256 levels deep.
    TooDeep(String),
    /// A transition's source or target was never added.
    UnknownState {
        /// The transition.
        transition: TransitionId,
        /// Its event.
        event: String,
        /// The name that it gives.
        state: String,
    },
    /// The chart or a state starts in this state, which was never added.
    UnknownGoal(String),
    /// What a parent starts in, or the default of its history, lies outside it.
    NotInside {
        /// The goal.
        state: String,
        /// The parent.
        parent: String,
    },
    /// Both states are to be entered at once, and are not in different regions.
    NotConcurrent(String, String),
}

impl fmt::Display for ChartError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoStates => write!(f, "the chart has no states"),
            Self::DuplicateState(name) => write!(f, "two states are called `{name}`"),
            Self::TwoInitialStates(a, b) => write!(f, "both `{a}` and `{b}` are the initial state"),
            Self::UnknownStart(name) => write!(f, "the start state `{name}` is not in the chart"),
            Self::NotDeterministic { state, event } => {
                write!(f, "`{state}` has more than one transition on `{event}`")
            }
            Self::UnknownParent { state, parent } => {
                write!(f, "the parent of `{state}` is `{parent}`, which is not a state")
            }
            Self::InsideItself(name) => write!(f, "`{name}` is nested inside itself"),
            Self::TooDeep(name) => write!(f, "`{name}` is nested over {MAX_DEPTH} levels deep"),
            Self::UnknownState { event, state, .. } => {
                write!(f, "the transition on `{event}` names `{state}`, which is not a state")
            }
            Self::UnknownGoal(name) => write!(f, "a start names `{name}`, which is not a state"),
            Self::NotInside { state, parent } => {
                write!(f, "`{parent}` cannot start in `{state}`, which is not inside it")
            }
            Self::NotConcurrent(a, b) => {
                write!(f, "`{a}` and `{b}` are entered together, but are not in different regions")
            }
        }
    }
}

impl std::error::Error for ChartError {}
