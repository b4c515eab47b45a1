//! The machines that a bug has stopped, with all that waits for them.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use fsm_engine::{MachineId, Time};
use hashbrown::HashMap;

use super::report::Abort;

/// How many inputs a suspended machine keeps. Further ones are dead letters.
const MOST_KEPT: usize = 1024;

/// A suspended machine, from [`Coordinator::suspended`](super::Coordinator::suspended).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Suspended {
    /// Its id, by which to resume or cancel it.
    pub id: MachineId,
    /// Why it was suspended.
    pub cause: Abort,
    /// When, by the agent's clock.
    pub since: Time,
    /// How many inputs wait for it, with the one on which it failed.
    pub inputs: usize,
    /// How many of its reports are held back, such as an item whose handler panicked.
    pub outputs: usize,
}

/// Why a machine was not resumed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ResumeError {
    /// No machine with this id is suspended.
    NotSuspended,
    /// This program cannot read the machine, or input that waits for it, for this reason.
    Unreadable(String),
}

impl fmt::Display for ResumeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotSuspended => f.write_str("no such machine is suspended"),
            Self::Unreadable(why) => write!(f, "the machine cannot be resumed: {why}"),
        }
    }
}

impl std::error::Error for ResumeError {}

/// A store saves this as it is.
#[cfg_attr(feature = "store", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Suspension {
    pub cause: Abort,
    pub since: Time,
    /// Oldest first.
    pub inputs: Vec<KeptInput>,
    /// The numbers of its reports that stay in the store, and are not released.
    pub outputs: Vec<u64>,
    /// The script of a machine that was never built. The first input is what starts it.
    pub unstarted: Option<String>,
    /// Why this program has no sound copy of the machine, if it has none.
    #[cfg_attr(feature = "store", serde(skip))]
    pub unreadable: Option<String>,
}

#[cfg_attr(feature = "store", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct KeptInput {
    pub bytes: Vec<u8>,
    /// The id under which it came, or else empty.
    pub id: Vec<u8>,
    /// Whether it was offered to any machine that wants it.
    pub is_offered: bool,
}

impl Suspension {
    /// Whether its machine has not ended, though the coordinator may not hold it.
    pub fn stands_in(&self) -> bool {
        self.unstarted.is_some() || self.unreadable.is_some()
    }
}

/// What has changed since the last commit.
#[derive(Default)]
pub(crate) struct SuspensionChanges {
    pub machines: BTreeSet<MachineId>,
    /// Reports that are held back no longer.
    pub freed_outputs: Vec<FreedOutput>,
}

pub(crate) struct FreedOutput {
    pub machine: MachineId,
    pub number: u64,
    /// Whether its machine was resumed, and not cancelled.
    pub is_resumed: bool,
}

#[derive(Default)]
pub(crate) struct Suspensions {
    by_id: BTreeMap<MachineId, Suspension>,
    /// The script and the saved key of each machine for which a suspension stands in.
    scripts: BTreeMap<MachineId, (usize, Option<Vec<u8>>)>,
    /// Those of them that have a key, by their script and their saved key.
    by_key: HashMap<(usize, Vec<u8>), MachineId>,
    pub changes: SuspensionChanges,
}

impl Suspensions {
    #[inline]
    pub fn get(&self, id: MachineId) -> Option<&Suspension> {
        self.by_id.get(&id)
    }

    pub fn iter(&self) -> impl Iterator<Item = (MachineId, &Suspension)> {
        self.by_id.iter().map(|(&id, suspension)| (id, suspension))
    }

    #[cfg(feature = "metrics")]
    pub fn count(&self) -> usize {
        self.by_id.len()
    }

    /// The suspension of a machine, which keeps its first cause and time.
    pub fn open(&mut self, id: MachineId, cause: Abort, since: Time) -> &mut Suspension {
        self.changes.machines.insert(id);
        let (inputs, outputs) = (Vec::new(), Vec::new());
        let new = Suspension { cause, since, inputs, outputs, unstarted: None, unreadable: None };
        self.by_id.entry(id).or_insert(new)
    }

    /// Puts back one that was saved.
    pub fn restore(&mut self, id: MachineId, suspension: Suspension) {
        self.by_id.insert(id, suspension);
    }

    /// Keeps input for a suspended machine, and tells whether there was room.
    pub fn keep(&mut self, id: MachineId, input: KeptInput) -> bool {
        let suspension = self.by_id.get_mut(&id).filter(|it| it.inputs.len() < MOST_KEPT);
        let Some(suspension) = suspension else { return false };
        suspension.inputs.push(input);
        self.changes.machines.insert(id);
        true
    }

    /// Has a suspension take the input of a machine that the coordinator does not hold.
    pub fn stand_in(&mut self, id: MachineId, script: usize, key: Option<Vec<u8>>) {
        self.scripts.insert(id, (script, key.clone()));
        self.by_key.extend(key.map(|key| ((script, key), id)));
    }

    pub fn has_stand_ins(&self) -> bool {
        !self.scripts.is_empty()
    }

    pub fn stand_ins_of(&self, script: usize) -> impl Iterator<Item = MachineId> {
        self.scripts.iter().filter(move |(_, it)| it.0 == script).map(|(&id, _)| id)
    }

    pub fn script_and_key(&self, id: MachineId) -> Option<(usize, Option<&[u8]>)> {
        self.scripts.get(&id).map(|(script, key)| (*script, key.as_deref()))
    }

    pub fn with_key(&self, script: usize, key: Vec<u8>) -> Option<MachineId> {
        self.by_key.get(&(script, key)).copied()
    }

    /// Ends a suspension, and frees the reports that it has held back.
    pub fn remove(&mut self, id: MachineId, is_resumed: bool) -> Option<Suspension> {
        let suspension = self.by_id.remove(&id)?;
        if self.scripts.remove(&id).is_some() {
            self.by_key.retain(|_, holder| *holder != id);
        }
        self.changes.machines.insert(id);
        let freed = |&number| FreedOutput { machine: id, number, is_resumed };
        self.changes.freed_outputs.extend(suspension.outputs.iter().map(freed));
        Some(suspension)
    }
}
