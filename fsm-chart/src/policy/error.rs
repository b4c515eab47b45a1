//! What can be wrong with a policy.

use std::fmt;
use std::ops::Range;

use super::{MAX_NESTING, MAX_STATES, Name};

/// Why a policy does not compile, and where.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PolicyError {
    /// The cause.
    pub kind: PolicyErrorKind,
    /// The bytes of the policy's text that are at fault; empty at the end if something is missing.
    pub span: Range<usize>,
}

/// The cause of a [`PolicyError`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PolicyErrorKind {
    /// Something else had to come here.
    Expected {
        /// What had to come.
        expected: &'static str,
        /// What came; `None` at the end of the text.
        found: Option<char>,
    },
    /// This bracket or quote is never closed.
    Unclosed(char),
    /// Groups are nested more than 128 deep.
    TooDeep,
    /// After the same events, two different actions are proposed.
    Conflict {
        /// A shortest sequence of events that shows it.
        word: Vec<String>,
        /// The proposal that is written first.
        first: Name,
        /// The other one, at which the error points.
        second: Name,
    },
    /// The automaton has more than 10,000 states before it is minimised.
    TooManyStates,
    /// Building the automaton takes more than ten million steps.
    TooComplex,
}

impl fmt::Display for PolicyError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.kind {
            PolicyErrorKind::Expected { expected, found: Some(found) } => {
                write!(f, "expected {expected}, found `{found}`")
            }
            PolicyErrorKind::Expected { expected, found: None } => {
                write!(f, "expected {expected}, but the policy ends")
            }
            PolicyErrorKind::Unclosed(opener) => write!(f, "this `{opener}` is never closed"),
            PolicyErrorKind::TooDeep => write!(f, "groups are nested over {MAX_NESTING} deep"),
            PolicyErrorKind::Conflict { word, first, second } => {
                if word.is_empty() {
                    write!(f, "before any event")?;
                } else {
                    write!(f, "after `{}`", word.join(" "))?;
                }
                write!(f, " the policy proposes both `{}` and `{}`", first.text, second.text)
            }
            PolicyErrorKind::TooManyStates => {
                write!(f, "the policy needs more than the limit of {MAX_STATES} states")
            }
            PolicyErrorKind::TooComplex => {
                write!(f, "the policy is too large to compile: too many steps are possible at once")
            }
        }
    }
}

impl std::error::Error for PolicyError {}
