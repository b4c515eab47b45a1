//! What comes out of a coordinator.

use std::fmt;

use fsm_engine::{
    Address, CallId, CallInfo, Envelope, ErrorOf, InputOf, Item, MachineId, Protocol, Reason,
};

/// Something that a coordinator hands to its host.
#[non_exhaustive]
pub enum Report<P: Protocol> {
    /// A message to deliver. Its sender is the agent and the machine that made it.
    Send(Envelope<P::Message>),
    /// An item from `Emit`.
    Emit {
        /// The machine that made it.
        id: MachineId,
        /// The item.
        item: P::Output,
    },
    /// Async work from `Call`. Its result goes to
    /// [`handle_answer`](crate::Coordinator::handle_answer).
    Call {
        /// The machine that asks.
        id: MachineId,
        /// The call's id, and whether it may have been made before.
        info: CallInfo,
        /// The call, with its arguments.
        call: P::Call,
    },
    /// A call's answer is no longer wanted.
    Cancel {
        /// The machine that had asked.
        id: MachineId,
        /// The call.
        call: CallId,
    },
    /// A machine was cancelled or aborted while a call of its must still settle. The call runs on,
    /// and its answer is a dead letter, but nothing makes it again if it is cut short.
    Unsettled {
        /// The machine.
        id: MachineId,
        /// The call.
        call: CallId,
        /// Its name in the script.
        name: String,
    },
    /// An item from `Emit` whose handler had panicked, and whose machine was then cancelled.
    Unhandled {
        /// The machine that made it.
        id: MachineId,
        /// The item.
        item: P::Output,
    },
    /// A machine reached a final state, and is no longer in the coordinator.
    Finished {
        /// The id that it had, which no other machine will get.
        id: MachineId,
        /// The machine, with its variables.
        machine: P,
    },
    /// Input that nobody took.
    DeadLetter {
        /// The machine that it was for, or the last that turned it down.
        id: Option<MachineId>,
        /// The event or message.
        item: InputOf<P>,
        /// Why.
        reason: DeadReason,
    },
    /// A rule failed. The machine stays, in the state that it was in.
    Failed {
        /// The machine.
        id: MachineId,
        /// What went wrong, with the input if there was any.
        error: ErrorOf<P>,
    },
    /// A machine could not go on, and is no longer in the coordinator.
    Aborted {
        /// The id that it had.
        id: MachineId,
        /// The machine as it was left, unless it panicked while it was being built.
        machine: Option<P>,
        /// Why.
        cause: Abort,
    },
    /// A machine in a store met a bug, and waits to be resumed or cancelled.
    Suspended {
        /// The machine.
        id: MachineId,
        /// Why.
        cause: Abort,
    },
    /// Something went wrong on a driver's network: a message cannot be read or sent, or the server
    /// failed to do something that will be tried again.
    Network(String),
    /// A peer on a driver's network sent a `sorry`, an `untell` or the like, which no machine runs.
    Signal {
        /// The machine that it names: in an answer, the one that asked.
        id: Option<MachineId>,
        /// The sender.
        from: Address,
        /// What it says, in lower case.
        performative: String,
        /// Its other keys, such as `comment` and `content`. A list is given as KQML text.
        others: Vec<(String, String)>,
    },
}

/// Why input became a [`Report::DeadLetter`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
pub enum DeadReason {
    /// A machine handed it back.
    Returned(Reason),
    /// The machine that it names has ended, or never was.
    NoSuchMachine,
    /// The agent that it names is not here.
    NoSuchAgent,
    /// It names no machine, no live machine listens for it, and it starts none.
    NoTaker,
    /// It would start a second machine with a key that is live.
    KeyInUse,
    /// It would start a machine past the limit.
    AtLimit,
    /// It is for several machines, and one of its fields is not `Clone`.
    NotClone,
    /// It was in a [`Report::Failed`] that was saved, without its error, and restored.
    Failed,
    /// It cannot be saved, so a store has not run it. This report does not come again.
    Unsavable,
    /// Machines multiply events or messages in answer to each other, and this one of them made it.
    Runaway,
    /// It is a message that the network cannot carry. A [`Report::Network`] tells why.
    Unsendable,
    /// It is for a script with a `Key:`, but has no key, names no machine and is not `[broadcast]`.
    NoKey,
    /// It names one machine, and carries another key than that machine's.
    WrongKey,
}

/// Why a machine was [`Report::Aborted`] or [`Report::Suspended`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
pub enum Abort {
    /// A condition, action or hook panicked, with this message.
    Panicked(String),
    /// The async handler of an item that it emitted panicked, with this message.
    HandlerPanicked(String),
    /// The service panicked in one of its calls, with this message.
    CallPanicked(String),
    /// Its step left a value that cannot be saved, for this reason.
    Unsavable(String),
    /// What was saved of it cannot be read, for this reason.
    Unreadable(String),
    /// It took a key that another live machine has, or gave two of its children the same.
    KeyInUse,
    /// These rules kept firing past the step limit.
    Spun(String),
}

/// Why the host could not start a machine.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum StartError {
    /// The coordinator holds as many machines as its limit allows.
    AtLimit,
    /// A live machine of the same script has its key.
    KeyInUse,
    /// Building it panicked, with this message.
    Panicked(String),
    /// A store cannot save it or its output, for this reason.
    Unsavable(String),
}

/// What a [`Store`](crate::Store) did with input.
#[cfg(feature = "store")]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Handled {
    /// This machine took it, as [`Coordinator::handle`](crate::Coordinator::handle) tells.
    Taken(MachineId),
    /// Input with its id was taken before, so it was ignored.
    Repeat,
    /// It became a dead letter, now or when its id first came.
    DeadLetter,
    /// A rule failed on it, now or when its id first came. The report has the error.
    Failed,
    /// Its machine is suspended, or was when its id first came. It runs when that is resumed.
    Suspended,
}

impl fmt::Display for DeadReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Returned(reason) => reason.explanation(),
            Self::NoSuchMachine => "the machine has ended, or never was",
            Self::NoSuchAgent => "the agent is not here",
            Self::NoTaker => "no machine listens for it, and it starts none",
            Self::NoKey => "it has no key, names no machine, and is not declared `[broadcast]`",
            Self::WrongKey => "the machine that it names has another key",
            Self::KeyInUse => "a live machine has that key",
            Self::AtLimit => "the limit on live machines is reached",
            Self::Failed => "a rule failed on it",
            Self::Unsavable => "it cannot be saved",
            Self::Runaway => "machines multiply such answers without end",
            Self::Unsendable => "the network cannot carry it",
            Self::NotClone => "it is for several machines, but a field is not `Clone`",
        })
    }
}

impl fmt::Display for Abort {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Panicked(message) => write!(f, "it panicked: {message}"),
            Self::HandlerPanicked(message) => write!(f, "its handler panicked: {message}"),
            Self::Unsavable(why) => write!(f, "it left a value that cannot be saved: {why}"),
            Self::Unreadable(why) => write!(f, "it cannot be read: {why}"),
            Self::Spun(rules) => write!(f, "its rules kept firing: {rules}"),
            Self::CallPanicked(message) => write!(f, "its call panicked: {message}"),
            Self::KeyInUse => DeadReason::KeyInUse.fmt(f),
        }
    }
}

impl fmt::Display for StartError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the machine was not started: ")?;
        match self {
            Self::AtLimit => DeadReason::AtLimit.fmt(f),
            Self::KeyInUse => DeadReason::KeyInUse.fmt(f),
            Self::Panicked(message) => write!(f, "it panicked: {message}"),
            Self::Unsavable(why) => write!(f, "it cannot be saved: {why}"),
        }
    }
}

impl std::error::Error for StartError {}

impl<P: Protocol> fmt::Debug for Report<P>
where
    P: fmt::Debug,
    P::Event: fmt::Debug,
    P::Message: fmt::Debug,
    P::Mail: fmt::Debug,
    P::Call: fmt::Debug,
    P::Reply: fmt::Debug,
    P::Output: fmt::Debug,
    P::Error: fmt::Debug,
{
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut tuple = |name, fields: &[&dyn fmt::Debug]| {
            let mut tuple = f.debug_tuple(name);
            fields.iter().fold(&mut tuple, |tuple, field| tuple.field(field)).finish()
        };
        match self {
            Self::Send(envelope) => tuple("Send", &[envelope]),
            Self::Emit { id, item } => tuple("Emit", &[id, item]),
            Self::Call { id, info, call } => tuple("Call", &[id, info, call]),
            Self::Unsettled { id, call, name } => tuple("Unsettled", &[id, call, name]),
            Self::Unhandled { id, item } => tuple("Unhandled", &[id, item]),
            Self::Cancel { id, call } => tuple("Cancel", &[id, call]),
            Self::Finished { id, machine } => tuple("Finished", &[id, machine]),
            Self::DeadLetter { id, item, reason } => tuple("DeadLetter", &[id, item, reason]),
            Self::Failed { id, error } => tuple("Failed", &[id, error]),
            Self::Aborted { id, machine, cause } => tuple("Aborted", &[id, machine, cause]),
            Self::Suspended { id, cause } => tuple("Suspended", &[id, cause]),
            Self::Network(what) => tuple("Network", &[what]),
            Self::Signal { id, from, performative, others } => {
                tuple("Signal", &[id, from, performative, others])
            }
        }
    }
}

/// One line for a log, with the names of items but not their fields.
impl<P: fsm_engine::Coordinated<Error: fmt::Display>> fmt::Display for Report<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Send(Envelope { from, to, body }) => {
                write!(f, "{from} sends `{}` to {to}", body.name())
            }
            Self::Emit { id, item } => write!(f, "machine {id} emits `{}`", item.name()),
            Self::Call { id, call, .. } => write!(f, "machine {id} calls `{}`", call.name()),
            Self::Unsettled { id, call, name } => {
                write!(f, "machine {id} has ended before its `{name}`, call {call}, has settled")
            }
            Self::Unhandled { id, item } => {
                write!(f, "`{}` of machine {id} was never handled", item.name())
            }
            Self::Cancel { id, call } => write!(f, "machine {id} cancels the call {call}"),
            Self::Finished { id, machine } => {
                write!(f, "machine {id} finished in `{}`", machine.state_name())
            }
            Self::DeadLetter { id: Some(id), item, reason: reason @ DeadReason::Runaway } => {
                write!(f, "`{}` of machine {id} is a dead letter: {reason}", item.name())
            }
            Self::DeadLetter { item, reason, .. } => {
                write!(f, "`{}` is a dead letter: {reason}", item.name())
            }
            Self::Failed { id, error } => write!(f, "machine {id}: {error}"),
            Self::Aborted { id, cause, .. } => write!(f, "machine {id} was aborted: {cause}"),
            Self::Suspended { id, cause } => write!(f, "machine {id} is suspended: {cause}"),
            Self::Network(what) => f.write_str(what),
            Self::Signal { id, from, performative, .. } => {
                write!(f, "{from} says `{performative}`")?;
                id.map_or(Ok(()), |id| write!(f, " to machine {id}"))
            }
        }
    }
}
