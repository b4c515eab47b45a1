//! What the agents are asked and what they are seen to do, in terms that outlast a deploy.

use std::time::Duration;

use fsm_runtime::{Agent, MachineId, Time};
use serde::{Deserialize, Serialize};
use tokio::time::Instant;

/// Names one run of one step. A step that runs again after a crash has another, and 0 is none.
pub type Serial = usize;
/// Names a client's request, which is submitted under it.
pub type Token = usize;

/// serde cannot read `Some(None)` back, so a store must not save it.
pub type Extra = Option<Option<u8>>;
pub const UNSAVABLE: Extra = Some(None);

/// What a request has an order do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Wish {
    Open,
    /// Send a question to this agent, whose answer comes to the order's id.
    Ask(Agent),
    /// Emit a job for a handler.
    Print,
    /// Make a call, and wait for its answer.
    Charge,
    /// Wait in a state to which the second version adds a timeout.
    Hold,
    /// Stop waiting, which cancels a call.
    Abandon,
    /// Fail in a `?` action.
    Fail,
    /// Panic, in the first version.
    Panic,
    /// Keep a value that cannot be saved, in the first version.
    Spoil,
    /// Keep a value that the first version cannot read back. The store may or may not notice.
    Smudge,
    /// Nothing, since the request itself cannot be saved.
    Unsavable,
}

#[derive(Clone, Copy, Debug)]
pub struct Request {
    pub token: Token,
    pub order: u32,
    pub to: Option<MachineId>,
    pub wish: Wish,
}

/// Why a step ran. A serial is that of the step which sent, emitted or called.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    Request(Token),
    Question(Serial),
    Answer(Serial),
    Printed(Serial),
    Charged(Serial),
    Timeout(Duration),
}

/// What a step puts out, beside its trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Deed {
    Nothing,
    Ask(Agent),
    Answer(Agent),
    Print,
}

/// What a machine remembers of its own steps.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Trail {
    pub first: Serial,
    pub last: Serial,
    /// The one that entered its state.
    pub entry: Serial,
}

/// A step, as it tells of itself while it runs. It may never be committed.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub cause: Cause,
    pub deed: Deed,
    /// The key of its machine, if that has one.
    pub order: Option<u32>,
    pub before: Trail,
    /// The agent's step before it, by the shared variables.
    pub follows: Serial,
    /// By the agent's clock.
    pub time: Time,
    /// Whether it meets a bug, and so must be undone.
    pub is_doomed: bool,
}

/// A moment as it truly was, with how far the system's clock had been set each way in all.
#[derive(Clone, Copy, Debug)]
pub struct Moment {
    pub instant: Instant,
    pub set_forward: Duration,
    pub set_back: Duration,
}

/// What an `OutputId` stands for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fact {
    Step(MachineId, Serial),
    Job(Serial),
    /// With the machine's last step.
    Finished(MachineId, Serial),
    /// A dead letter or a failure, which a store does not tell apart after a restart.
    Refused(Option<MachineId>, Cause),
    /// A job that will never run.
    Unhandled(MachineId),
    Notice(String),
    /// A report that this workload never earns.
    Unexpected(String),
}

/// The text of the message that a step sends. It must survive KQML, and is easy to find there.
pub fn text_of(sent: Serial) -> String {
    format!("{} \") :sender x \\\r\n(", mark_of(sent))
}

pub fn mark_of(sent: Serial) -> String {
    format!("<{sent}>")
}
