//! Watching a machine run.

pub(crate) mod key;
#[cfg(feature = "alloc")]
mod recorder;
#[cfg(feature = "tracing")]
mod tracer;

use core::fmt;

pub use self::key::Key;
#[cfg(feature = "alloc")]
pub use self::recorder::Recorder;
#[cfg(feature = "tracing")]
pub use self::tracer::Tracer;
use crate::{MachineId, Reason, Time};

/// Sees every delivery, transition and refusal. `()` is the absent observer, and costs nothing.
pub trait Observer {
    /// Called once for each thing that happens, in order.
    fn observe(&mut self, observation: Observation<'_>);
}

impl Observer for () {
    #[inline(always)]
    fn observe(&mut self, _: Observation<'_>) {}
}

impl<F: FnMut(Observation<'_>)> Observer for F {
    #[inline]
    fn observe(&mut self, observation: Observation<'_>) {
        self(observation);
    }
}

/// Something that happened, with the machine and the time. Names are as the script writes them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Observation<'a> {
    /// The name of the machine's script.
    pub script: &'a str,
    /// The machine, if it has an id.
    pub machine: Option<MachineId>,
    /// Its `Key:`, if it has one whose type is `Display` or `Debug`.
    pub key: Option<Key<'a>>,
    /// When it happened.
    pub time: Time,
    /// What happened.
    pub what: Happening<'a>,
}

/// What an [`Observer`] is told.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Happening<'a> {
    /// Input reached the machine from outside.
    Delivered {
        /// The event or message.
        input: &'a str,
    },
    /// A rule fired.
    Fired {
        /// The rule's name, or else its text.
        rule: &'a str,
        /// The leaf state before.
        from: &'a str,
        /// The leaf state after; `None` for an internal rule.
        to: Option<&'a str>,
        /// The event or message that it fired for.
        input: Option<&'a str>,
    },
    /// Input was parked until the state changes.
    Deferred {
        /// The event or message.
        input: &'a str,
    },
    /// Input was handed back.
    Returned {
        /// The event or message.
        input: &'a str,
        /// Why.
        reason: Reason,
    },
    /// A rule was chosen, but failed and changed no state.
    Failed {
        /// The rule's name, or else its text.
        rule: &'a str,
    },
    /// A call was made. Its answer will be input of the same name.
    Called {
        /// The call.
        call: &'a str,
    },
    /// A call was cancelled, because its state was left.
    Cancelled {
        /// The call.
        call: &'a str,
    },
}

impl fmt::Display for Happening<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Delivered { input } => write!(f, "{input} delivered"),
            Self::Fired { from, to, input, .. } => {
                match to {
                    Some(to) => write!(f, "{from} -> {to}")?,
                    None => write!(f, "{from} stays")?,
                }
                input.map_or(Ok(()), |input| write!(f, " on {input}"))
            }
            Self::Deferred { input } => write!(f, "{input} deferred"),
            Self::Returned { input, reason } => write!(f, "{input} handed back: {reason}"),
            Self::Failed { rule } => write!(f, "`{rule}` failed"),
            Self::Called { call } => write!(f, "{call} called"),
            Self::Cancelled { call } => write!(f, "{call} cancelled"),
        }
    }
}
