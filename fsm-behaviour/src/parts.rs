//! States and transitions, as a file or a caller describes them.

use std::time::Duration;

use serde_json::Value;

use crate::origin::Origin;
use crate::seconds::Seconds;
use crate::wildcards::Args;

/// The source that stands for every state.
pub(crate) const ALL: &str = "all";
/// The names of a transition's times, in the order of [`Transition::times`].
pub(crate) const TIMES: [&str; 3] = ["max_duration", "retry_timeout", "delay"];
pub(crate) const MAX_DURATION: usize = 0;
pub(crate) const RETRY_TIMEOUT: usize = 1;
pub(crate) const DELAY: usize = 2;
/// The argument that makes a transition multi-step.
pub(crate) const NUM_STEPS: &str = "num_steps";

/// An action with its arguments and message, wildcards and all.
#[derive(Clone, Debug, Default)]
pub(crate) struct Invocation {
    pub action: String,
    pub args: Args,
    /// Legacy arguments that became times or a step count. An action that declares one gets it.
    pub old_args: Args,
    pub message: Option<String>,
    /// Counts inner actions and transitions together, in order of creation.
    pub id: usize,
    pub origin: Origin,
    pub args_origin: Origin,
}

/// A state to add. Adding one that exists changes only what is set here.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct State {
    pub(crate) name: String,
    pub(crate) inner: Option<Invocation>,
    pub(crate) blocking: Option<bool>,
    pub(crate) waiting: Option<Seconds>,
    pub(crate) message: Option<String>,
    pub(crate) origin: Origin,
}

impl State {
    /// A blocking state with no inner action, waiting time or message.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// Calls `action` on every pass through the state, and ignores its result.
    pub fn action(mut self, action: impl Into<String>) -> Self {
        self.inner.get_or_insert_default().action = action.into();
        self
    }

    /// Gives the inner action an argument.
    pub fn arg(mut self, name: impl Into<String>, value: impl Into<Value>) -> Self {
        self.inner.get_or_insert_default().args.insert(name.into(), value.into());
        self
    }

    /// Shows `message` before each call of the inner action.
    pub fn action_message(mut self, message: &str) -> Self {
        self.inner.get_or_insert_default().message = Some(unescape(message));
        self
    }

    /// Whether a tick ends on entering the state.
    pub fn blocking(self, blocking: bool) -> Self {
        Self { blocking: Some(blocking), ..self }
    }

    /// Serves only requests for this long after the state's clock starts.
    pub fn waiting_time(self, time: Duration) -> Self {
        Self { waiting: Some(time.into()), ..self }
    }

    /// Shows `message` once in each visit.
    pub fn message(self, message: &str) -> Self {
        Self { message: Some(unescape(message)), ..self }
    }

    pub(crate) fn is_blocking(&self) -> bool {
        self.blocking.unwrap_or(true)
    }
}

/// Whether a transition may fire unrequested.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Ready {
    No,
    #[default]
    UnlessActionNeedsRequest,
    Yes,
}

impl From<bool> for Ready {
    fn from(ready: bool) -> Self {
        if ready { Self::Yes } else { Self::No }
    }
}

/// A transition to add.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Transition {
    pub(crate) from: String,
    pub(crate) to: String,
    pub(crate) on: Invocation,
    pub(crate) ready: Ready,
    pub(crate) high_priority: bool,
    pub(crate) teleport: bool,
    pub(crate) times: [Seconds; 3],
    /// A time was among the arguments, so that the transition cannot repeat another.
    pub(crate) timed_by_args: bool,
    /// Where the destination is named.
    pub(crate) origin: Origin,
}

impl Transition {
    /// Goes from one state to another when `action` succeeds. Unknown states are created. A
    /// destination that ends in `.json` includes that file, and leads to its initial state.
    pub fn new(from: impl Into<String>, action: impl Into<String>, to: impl Into<String>) -> Self {
        let on = Invocation { action: action.into(), ..Invocation::default() };
        Self { from: from.into(), to: to.into(), on, ..Self::default() }
    }

    /// A transition that is saved apart from the others, and drawn faintly.
    pub fn teleport(
        from: impl Into<String>,
        action: impl Into<String>,
        to: impl Into<String>,
    ) -> Self {
        Self { teleport: true, ..Self::new(from, action, to) }
    }

    /// A teleport from every state that exists when it is added, except `to`.
    pub fn global_teleport(action: impl Into<String>, to: impl Into<String>) -> Self {
        Self::teleport(ALL, action, to)
    }

    /// Gives the action an argument.
    pub fn arg(mut self, name: impl Into<String>, value: impl Into<Value>) -> Self {
        self.on.args.insert(name.into(), value.into());
        self
    }

    /// Needs this many successful calls, one in a tick: a number, or a wildcard.
    pub fn steps(self, count: impl Into<Value>) -> Self {
        self.arg(NUM_STEPS, count)
    }

    /// Whether it may fire unrequested. By default it may, unless its action
    /// [needs a request](crate::Action::needs_request).
    pub fn ready(self, ready: bool) -> Self {
        Self { ready: ready.into(), ..self }
    }

    /// Has the default policy take it before all others.
    pub fn high_priority(self) -> Self {
        Self { high_priority: true, ..self }
    }

    /// Holds it back until the state's clock is past `time`.
    pub fn delay(mut self, time: impl Into<Seconds>) -> Self {
        self.times[DELAY] = time.into();
        self
    }

    /// Calls a failing action again on later ticks, until `time` has passed without a success.
    pub fn retry_timeout(mut self, time: impl Into<Seconds>) -> Self {
        self.times[RETRY_TIMEOUT] = time.into();
        self
    }

    /// Ends a run that has gone on for `time`.
    pub fn max_duration(mut self, time: impl Into<Seconds>) -> Self {
        self.times[MAX_DURATION] = time.into();
        self
    }

    /// Shows `message` before each attempt, until a step succeeds.
    pub fn message(mut self, message: &str) -> Self {
        self.on.message = Some(unescape(message));
        self
    }
}

/// What is added to messages. These are saved with the machine.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MessageOptions {
    /// 🔴 after the message of a blocking state, and 🟢 after that of any other.
    pub blocking_marks: bool,
    /// A line of ✅, 🔄 or ❌ after each attempt at a transition that has a message.
    pub action_ticks: bool,
    /// The requester, the request's id and the length of the queue after an action's message.
    pub request_info: bool,
}

/// Messages come in with HTML entities.
pub(crate) fn unescape(message: &str) -> String {
    htmlize::unescape(message).into_owned()
}
