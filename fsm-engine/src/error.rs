//! What can go wrong in a running machine.

use core::convert::Infallible;
use core::fmt;

use crate::{InputOf, Item, Protocol, Reason, Script};

/// Why a call on a machine did not succeed, with the input that the caller gets back.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error<I, E = Infallible> {
    /// What went wrong.
    pub cause: Cause<E>,
    /// The event or message that was not taken, if there is one.
    pub item: Option<I>,
}

/// The [`Error`] of protocol `P`.
pub type ErrorOf<P> = Error<InputOf<P>, <P as Protocol>::Error>;

/// What went wrong. `E` is the type that the script names under `Error:`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cause<E> {
    /// No rule took the item.
    Returned(Reason),
    /// A `?` action failed. The state is unchanged.
    Action {
        /// The rule's name, or else its text.
        rule: &'static str,
        /// What the action returned.
        error: E,
    },
    /// The outbox or the queue of raised events lacks room for the next step, which was not taken.
    /// Drain the context and try again.
    NoRoom,
    /// A hook or function produced this many items more than there was room for. With
    /// [`Context::try_emit`](crate::Context::try_emit) and its like, a function keeps them instead.
    Overflow(usize),
    /// Rules kept firing past the step limit.
    Spin(Cycle),
    /// The transition is stale, or its condition is false now.
    NotEnabled,
    /// The rule would have made more calls than `Capacity:` allows at once. As after a failed `?`
    /// action, the state is unchanged.
    TooManyCalls,
    /// A child of this script was not started, because there were as many as `Capacity:` or the
    /// limit allows. Its owner is not `Done` in this visit.
    TooManyChildren(&'static str),
    /// Likewise, because another had its key.
    ChildKeyInUse(&'static str),
    /// No rule took a child that had finished. Its owner is not `Done` in this visit.
    Unclaimed {
        /// The child's script.
        script: &'static str,
        /// The state in which it finished.
        state: &'static str,
    },
}

impl<E> Cause<E> {
    /// The same cause, with what a `?` action returned converted.
    pub fn map_error<T>(self, convert: impl FnOnce(E) -> T) -> Cause<T> {
        match self {
            Self::Action { rule, error } => Cause::Action { rule, error: convert(error) },
            Self::Returned(reason) => Cause::Returned(reason),
            Self::NoRoom => Cause::NoRoom,
            Self::Overflow(count) => Cause::Overflow(count),
            Self::Spin(cycle) => Cause::Spin(cycle),
            Self::NotEnabled => Cause::NotEnabled,
            Self::TooManyCalls => Cause::TooManyCalls,
            Self::TooManyChildren(script) => Cause::TooManyChildren(script),
            Self::ChildKeyInUse(script) => Cause::ChildKeyInUse(script),
            Self::Unclaimed { script, state } => Cause::Unclaimed { script, state },
        }
    }
}

impl<I, E> Error<I, E> {
    #[inline]
    pub(crate) fn returned(item: I, reason: Reason) -> Self {
        Self { cause: Cause::Returned(reason), item: Some(item) }
    }

    /// Why the item was handed back, if no rule took it.
    pub fn reason(&self) -> Option<Reason> {
        match self.cause {
            Cause::Returned(reason) => Some(reason),
            _ => None,
        }
    }

    /// What the `?` action returned, if one failed.
    pub fn action_error(&self) -> Option<&E> {
        match &self.cause {
            Cause::Action { error, .. } => Some(error),
            _ => None,
        }
    }
}

impl<I, E> From<Cause<E>> for Error<I, E> {
    #[inline]
    fn from(cause: Cause<E>) -> Self {
        Self { cause, item: None }
    }
}

impl<I: Item, E: fmt::Display> fmt::Display for Error<I, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(item) = &self.item {
            write!(f, "`{}` was handed back: ", item.name())?;
        }
        self.cause.fmt(f)
    }
}

impl<E: fmt::Display> fmt::Display for Cause<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Returned(reason) => f.write_str(reason.explanation()),
            Self::Action { rule, error } => write!(f, "rule `{rule}` failed: {error}"),
            Self::TooManyChildren(script) => {
                write!(f, "there is no room for another child `{script}`")
            }
            Self::ChildKeyInUse(script) => {
                write!(f, "two children `{script}` would have the same key")
            }
            Self::Unclaimed { script, state } => {
                write!(f, "a child `{script}` finished in `{state}`, and no rule took it")
            }
            Self::NoRoom => f.write_str(
                "the outbox or the queue of raised events is full; \
                 drain the context, or raise `Capacity:`",
            ),
            Self::Overflow(count) => write!(
                f,
                "{count} more item(s) came out than there was room for; \
                 drain the context sooner, or raise `Capacity:`"
            ),
            Self::Spin(cycle) => write!(f, "the step limit was reached in the cycle {cycle}"),
            Self::NotEnabled => f.write_str("the transition is no longer enabled"),
            Self::TooManyCalls => {
                f.write_str("too many calls are outstanding; raise `calls` under `Capacity:`")
            }
        }
    }
}

impl<I: Item + fmt::Debug, E: fmt::Debug + fmt::Display> core::error::Error for Error<I, E> {}

/// The rules that a spinning machine was going round.
#[derive(Clone, Copy)]
pub struct Cycle {
    script: &'static Script,
    branches: [u32; Self::LONGEST],
    len: u8,
    closed: bool,
}

impl Cycle {
    const LONGEST: usize = 5;

    pub(crate) fn new(script: &'static Script) -> Self {
        Self { script, branches: [0; Self::LONGEST], len: 0, closed: false }
    }

    /// Notes that `branch` fired, and tells whether enough has been seen.
    pub(crate) fn record(&mut self, branch: usize) -> bool {
        self.closed = self.len > 0 && self.branches[0] == branch as u32;
        match self.branches.get_mut(usize::from(self.len)) {
            Some(next) if !self.closed => {
                *next = branch as u32;
                self.len += 1;
                false
            }
            _ => true,
        }
    }

    /// The names of the rules, or of the first five in a longer cycle.
    pub fn rules(&self) -> impl Iterator<Item = &'static str> + '_ {
        let branches = self.branches.iter().take(self.len.into());
        branches.map(|&branch| self.script.rule(branch as usize))
    }
}

impl PartialEq for Cycle {
    fn eq(&self, other: &Self) -> bool {
        self.rules().eq(other.rules())
    }
}

impl Eq for Cycle {}

impl fmt::Debug for Cycle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.rules()).finish()
    }
}

impl fmt::Display for Cycle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, rule) in self.rules().enumerate() {
            write!(f, "{}`{rule}`", if index == 0 { "" } else { ", " })?;
        }
        f.write_str(if self.closed { "" } else { ", ..." })
    }
}

/// Text that names no state of the script, from `str::parse`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct UnknownState {
    pub(crate) script: &'static str,
}

impl fmt::Display for UnknownState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` has no state of that name", self.script)
    }
}

impl core::error::Error for UnknownState {}
