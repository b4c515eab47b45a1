//! Which machines there are, and how long each has been where it is.

use std::collections::BTreeMap;
use std::fmt;
use std::num::ParseIntError;
use std::str::FromStr;
use std::time::Duration;

use fsm_engine::MachineId;
use serde::{Serialize, Serializer};

use super::catalog::{self, Catalog, Saved, ScriptInfo};
use super::records::Reading;
use super::survey::entered;
use super::{Record, Timestamp};
use crate::Abort;
use crate::coordinator::{Since, Stay};

/// A live machine, as an operator sees it. Values that are marked as secret are hidden.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Status {
    /// Its id.
    pub id: MachineId,
    /// The name of its script.
    pub script: String,
    /// Its key, unless it has none, or the file does not say which variable that is.
    pub key: Option<Record>,
    /// Its active leaves.
    pub states: Vec<String>,
    /// When those last changed. It is unknown if that was under a release which did not note it.
    pub since: Option<Timestamp>,
    /// The active states that it entered before that, each with its own time: parents, and the
    /// leaves of regions that did not move.
    pub stays: BTreeMap<String, Option<Timestamp>>,
    /// When its next timer is due. The timers of a suspended machine stand still.
    pub deadline: Option<Timestamp>,
    /// Its parameters and variables.
    pub variables: Record,
    /// Why it is suspended, if it is.
    pub suspension: Option<Abort>,
    /// All that is saved of it, with its timers, its calls and the items that wait in it.
    pub machine: Record,
}

/// When a machine last moved, and when it entered the states that it stayed in then.
#[derive(Clone, Copy)]
pub(super) struct Ages<'a> {
    pub since: Since,
    pub stays: &'a [Stay],
}

impl Status {
    pub(super) fn of(
        saved: Saved<'_>,
        (Ages { since, stays }, suspension): (Ages<'_>, Option<&Abort>),
        (catalog, clock): (&Catalog, Reading),
    ) -> Option<Self> {
        let machine = catalog.show(saved.whole)?.into_variant()?.1?;
        let (script, now) = (catalog.script(saved.script), clock.wall_time());
        let key = script.and_then(|script| saved.key(script));
        let named =
            |&(state, since): &Stay| Some((script?.states[state].clone(), entered(since, now)));
        let deadline = catalog::deadline(&machine.0).filter(|_| suspension.is_none());
        Some(Self {
            id: saved.id()?,
            script: catalog.script_name(saved.script).into(),
            key: key.and_then(|key| Record::from_bytes(key).ok()),
            states: catalog.leaves(saved).map(Into::into).collect(),
            since: entered(since, now),
            stays: stays.iter().filter_map(named).collect(),
            deadline: deadline.map(|deadline| clock.wall_time_of(deadline)),
            variables: catalog::variables(&machine),
            suspension: suspension.cloned(),
            machine,
        })
    }
}

/// Which live machines to list. A machine must meet every condition.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Filter {
    pub(super) script: Option<String>,
    pub(super) state: Option<String>,
    pub(super) key: Option<String>,
    pub(super) age: Option<Duration>,
    pub(super) limit: usize,
    pub(super) start: u64,
}

impl Default for Filter {
    fn default() -> Self {
        Self { script: None, state: None, key: None, age: None, limit: 100, start: 0 }
    }
}

impl Filter {
    /// All machines, in pages of 100.
    pub fn new() -> Self {
        Self::default()
    }

    /// Those of this script.
    pub fn script(self, name: impl Into<String>) -> Self {
        Self { script: Some(name.into()), ..self }
    }

    /// Those in this state, or in one inside it.
    pub fn state(self, name: impl Into<String>) -> Self {
        Self { state: Some(name.into()), ..self }
    }

    /// Those whose key has this [text](Record::text). Where a file does not say which variable is
    /// the key, any will do.
    pub fn key(self, text: impl Into<String>) -> Self {
        Self { key: Some(text.into()), ..self }
    }

    /// Those that have been in the [`state`](Self::state) for at least this long, or for an unknown
    /// time. Without a state, those whose leaves have not changed for so long.
    pub fn older_than(self, age: Duration) -> Self {
        Self { age: Some(age), ..self }
    }

    /// At most this many to a page, and at least one.
    pub fn limit(self, count: usize) -> Self {
        Self { limit: count.max(1), ..self }
    }

    /// Goes on from the [`next`](Page::next) of an earlier page.
    pub fn after(self, cursor: Cursor) -> Self {
        Self { start: cursor.0, ..self }
    }

    pub(super) fn admits_age(
        &self,
        ages: Ages<'_>,
        script: Option<&ScriptInfo>,
        now: Timestamp,
    ) -> bool {
        let Some(age) = self.age else { return true };
        let is_asked = |stay: &&Stay| script.map(|it| &it.states[stay.0]) == self.state.as_ref();
        let since = ages.stays.iter().find(is_asked).map_or(ages.since, |stay| stay.1);
        entered(since, now).is_none_or(|since| now.since(since) >= age)
    }

    /// Whether the script, the states and the key of a machine will do.
    pub(super) fn admits(&self, saved: Saved<'_>, catalog: &Catalog) -> bool {
        let script = catalog.script(saved.script);
        let is_in = |state: &str| {
            let is_within = |leaf| Some(script?.is_within(script?.position(leaf)?, state));
            catalog.leaves(saved).any(|leaf| leaf == state || is_within(leaf) == Some(true))
        };
        let has_key = |text: &str| match script {
            Some(script) => Some(Record::from_bytes(saved.key(script)?).ok()?.text() == text),
            None => {
                let variables = catalog::variables(&catalog.show(saved.whole)?.into_variant()?.1?);
                Some(variables.0.as_map()?.iter().any(|it| Record(it.1.clone()).text() == text))
            }
        };
        self.script.as_ref().is_none_or(|name| name == catalog.script_name(saved.script))
            && self.state.as_deref().is_none_or(is_in)
            && self.key.as_deref().is_none_or(|text| has_key(text) == Some(true))
    }
}

/// Some of the machines that a [`Filter`] admits.
///
/// One that lives, and is admitted, while all pages are read is on exactly one of them.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Page {
    /// The machines, in a fixed order that has no meaning.
    pub machines: Vec<Status>,
    /// Where the next page starts, unless no machine is left to look at. That page may be empty.
    pub next: Option<Cursor>,
}

impl Page {
    /// Adds a `part` that was found with `filter`, and gives the filter for what is still missing.
    pub(crate) fn add(&mut self, mut part: Self, filter: Filter) -> Option<Filter> {
        let limit = filter.limit - part.machines.len();
        self.machines.append(&mut part.machines);
        self.next = part.next;
        (limit > 0).then_some(Filter { limit, ..filter.after(self.next?) })
    }
}

/// A place in a list or a history. It can be written as text and read back, and outlives a restart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Cursor(pub(super) u64);

impl fmt::Display for Cursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl FromStr for Cursor {
    type Err = ParseIntError;

    fn from_str(text: &str) -> Result<Self, ParseIntError> {
        text.parse().map(Self)
    }
}

impl Serialize for Cursor {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_str(self)
    }
}
