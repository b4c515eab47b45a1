//! A request, and why one may be rejected.

use std::fmt;
use std::time::Duration;

use serde_json::Value;

use crate::wildcards::Args;

/// Somebody's wish that the machine perform an action.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Request {
    /// Who asks.
    pub requester: String,
    /// Tells the requester's requests apart. Sending an id again replaces the queued request.
    pub id: String,
    /// The action's name.
    pub action: String,
    /// They must agree with the transition's arguments, and fill in those that it leaves out.
    pub args: Args,
    /// The source of the transition; by default the current state.
    pub from: Option<String>,
    /// The destination of the transition; by default any.
    pub to: Option<String>,
    /// How many successful calls complete it; by default one.
    pub steps: Option<u64>,
    /// How long it may stay queued, if that is less than
    /// [`REQUEST_LIFETIME`](crate::limits::REQUEST_LIFETIME). Zero is off.
    pub timeout: Option<Duration>,
}

impl Request {
    /// A request without arguments, for a transition from the current state.
    pub fn new(
        requester: impl Into<String>,
        id: impl Into<String>,
        action: impl Into<String>,
    ) -> Self {
        Self {
            requester: requester.into(),
            id: id.into(),
            action: action.into(),
            ..Self::default()
        }
    }

    /// Adds an argument.
    #[must_use]
    pub fn arg(mut self, name: impl Into<String>, value: impl Into<Value>) -> Self {
        self.args.insert(name.into(), value.into());
        self
    }

    /// Names the source.
    #[must_use]
    pub fn from(self, state: impl Into<String>) -> Self {
        Self { from: Some(state.into()), ..self }
    }

    /// Names the destination.
    #[must_use]
    pub fn to(self, state: impl Into<String>) -> Self {
        Self { to: Some(state.into()), ..self }
    }

    /// Sets the number of steps.
    #[must_use]
    pub fn steps(self, count: u64) -> Self {
        Self { steps: Some(count), ..self }
    }

    /// Sets the timeout.
    #[must_use]
    pub fn timeout(self, time: Duration) -> Self {
        Self { timeout: Some(time), ..self }
    }
}

/// Why a request was not queued.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Rejection {
    /// It names a state that does not exist.
    UnknownState,
    /// No transition has that action, those ends and those arguments.
    NoMatch,
    /// The transition was [set ready](crate::Behaviour::set_ready), and takes no requests.
    Refused,
    /// The transition's queue is full.
    Full,
    /// An argument is missing or of the wrong type, as the message says.
    Argument(String),
}

/// A request that was not queued, handed back.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rejected {
    /// The request.
    pub request: Box<Request>,
    /// Why.
    pub reason: Rejection,
}

impl fmt::Display for Rejected {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let reason = match &self.reason {
            Rejection::UnknownState => "it names an unknown state",
            Rejection::NoMatch => "no transition matches it",
            Rejection::Refused => "the transition takes no requests",
            Rejection::Full => "the transition's queue is full",
            Rejection::Argument(message) => message,
        };
        let Request { requester, action, .. } = &*self.request;
        write!(f, "the request of `{requester}` for `{action}` is rejected: {reason}")
    }
}

impl std::error::Error for Rejected {}
