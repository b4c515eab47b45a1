//! What an [`Archive`](super::Archive) tells, beside machines and their history.

use fsm_engine::{Agent, MachineId};
use serde::Serialize;

use super::{Item, OutputId, Record, ScriptInfo, Timestamp};
use crate::Abort;

/// What a store holds.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Info {
    /// The version of the file.
    pub format: u32,
    /// Whose it is.
    pub agent: Agent,
    /// When it was made.
    pub created: Timestamp,
    /// When it last changed.
    pub last_commit: Timestamp,
    /// The length of the file.
    pub file_bytes: u64,
    /// How much of that its records take.
    pub held_bytes: u64,
    /// The scripts of the program that last opened it. Format 1 does not tell them.
    pub scripts: Vec<ScriptInfo>,
    /// The leaves that have machines, by name.
    pub counts: Vec<StateCount>,
    /// How many machines are live.
    pub machines: usize,
    /// How many are suspended.
    pub suspended: usize,
    /// How many reports have not been confirmed.
    pub unconfirmed: usize,
    /// How many bytes history takes.
    pub history_bytes: u64,
    /// The time of the oldest step that is kept.
    pub history_since: Option<Timestamp>,
    /// The shared variables.
    pub shared: Record,
}

/// How many live machines have one leaf active.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct StateCount {
    /// The script's name.
    pub script: String,
    /// The leaf's name.
    pub state: String,
    /// How many.
    pub machines: usize,
}

/// A suspended machine, with all that waits for it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Held {
    /// Its id.
    pub id: MachineId,
    /// Why it was suspended.
    pub cause: Abort,
    /// When.
    pub since: Timestamp,
    /// The input that waits for it, oldest first.
    pub inputs: Vec<Item>,
    /// Its reports that are held back.
    pub outputs: Vec<OutputId>,
    /// Its script, if it failed while it was being built.
    pub unstarted: Option<String>,
}

/// A report that comes again when the store is next opened, unless a suspension holds it back.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Unconfirmed {
    /// Its id.
    pub id: OutputId,
    /// It, under its kind: `emit`, `send`, `finished`, `dead_letter` and so on.
    pub report: Record,
}

/// What a record that must fit a script is.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RecordKind {
    Machine,
    /// With the events that were published and have yet to be routed.
    Shared,
    Report(u64),
    /// It waits for this suspended machine, and is saved as its dead letter would be.
    WaitingInput(MachineId),
}
