//! What machines have done: the steps that a store keeps, and asking for them.
//!
//! `recorder` makes an [`Entry`] of each step, and a commit hands those to whatever keeps them.

mod entry;
mod item;
mod recorder;
mod step;

use std::time::Duration;

use fsm_engine::{KeyOf, Machine, MachineId, Protocol};
use serde::Serialize;

pub(super) use self::entry::{Entry, key_digest, stamp};
pub use self::item::{Item, ItemKind};
pub(super) use self::recorder::{Recorder, write_happening};
pub use self::step::{Act, Step};
use super::{Cursor, Record};

/// How much history a store keeps. The oldest goes first, whether or not its machine still lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Retention {
    pub(super) bytes: u64,
    pub(super) age: Option<Duration>,
}

/// The latest 256 MiB, however old.
impl Default for Retention {
    fn default() -> Self {
        Self { bytes: 256 << 20, age: None }
    }
}

impl Retention {
    /// No history is written, and what there is gets removed.
    pub const OFF: Self = Self { bytes: 0, age: None };

    /// As much as fits in this many bytes, once it is compressed.
    pub fn bytes(self, bytes: u64) -> Self {
        Self { bytes, ..self }
    }

    /// Also removes steps that are older than this. Some stay up to an eighth longer.
    pub fn age(self, age: Duration) -> Self {
        Self { age: Some(age), ..self }
    }

    pub(super) fn is_on(self) -> bool {
        self.bytes > 0
    }
}

/// Whose history to find, and which part of it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Lookup {
    pub(super) subject: Subject,
    pub(super) script: Option<String>,
    pub(super) limit: usize,
    pub(super) end: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Subject {
    Machine(MachineId),
    /// By its [`key_digest`].
    Key(u64),
}

impl Lookup {
    fn new(subject: Subject) -> Self {
        Self { subject, script: None, limit: 1000, end: u64::MAX }
    }

    /// That of one machine.
    pub fn id(id: MachineId) -> Self {
        Self::new(Subject::Machine(id))
    }

    /// That of every machine of script `S` that has had this key, as in `key::<Order>(&17)`.
    pub fn key<S: Machine>(key: &(impl KeyOf<S> + Serialize)) -> Self {
        fn script_of<S: Machine, K: KeyOf<S>>(_: &K) -> &'static str {
            <S::Protocol as Protocol>::SCRIPTS[K::SCRIPT_INDEX].name
        }
        // No machine in a store has a key that cannot be saved.
        let digest = Record::of(key).map_or(0, |key| key_digest(&key.text()));
        Self::new(Subject::Key(digest)).script(script_of::<S, _>(key))
    }

    /// That of every machine whose key has had this [text](Record::text).
    pub fn key_text(text: impl AsRef<str>) -> Self {
        Self::new(Subject::Key(key_digest(text.as_ref())))
    }

    /// Counts only the keys of this script.
    pub fn script(self, name: impl Into<String>) -> Self {
        Self { script: Some(name.into()), ..self }
    }

    /// At most this many steps, and at least one. The default is 1,000.
    pub fn limit(self, count: usize) -> Self {
        Self { limit: count.max(1), ..self }
    }

    /// Goes back from the [`earlier`](History::earlier) of another part.
    pub fn before(self, cursor: Cursor) -> Self {
        Self { end: cursor.0, ..self }
    }
}

impl From<MachineId> for Lookup {
    fn from(id: MachineId) -> Self {
        Self::id(id)
    }
}

/// The latest steps that a [`Lookup`] has found.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct History {
    /// Oldest first. A machine's first step has [`Act::Started`], unless that is no longer kept.
    pub steps: Vec<Step>,
    /// Where to go back from, if the limit has left steps out.
    pub earlier: Option<Cursor>,
}

impl History {
    /// The step in which the latest machine finished or was cancelled, if it has.
    pub fn ending(&self) -> Option<&Step> {
        let latest = self.steps.last()?.machine;
        let ends = |step: &&Step| step.machine == latest && step.acts.iter().any(Act::is_ending);
        self.steps.iter().find(ends)
    }
}
