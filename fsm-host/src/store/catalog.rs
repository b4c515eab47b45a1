//! What a store says of its scripts, and what can be told of a saved machine without them.

use fsm_engine::{MachineId, Time};
use rmpv::Value;
use serde::{Deserialize, Serialize};

use super::former::Former;
use super::packed;
use super::records::decode;
use super::secrets::Secrets;
use super::tree::Record;
use crate::snapshot::Persistent;

/// A script, as a store describes it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ScriptInfo {
    /// Its name.
    pub name: String,
    /// The variable that is its `Key:`, by the name under which it is saved.
    pub key: Option<String>,
    /// Its states, each parent before its children.
    pub states: Vec<String>,
    /// For each state, the position of its parent.
    pub parents: Vec<Option<usize>>,
    #[serde(default)]
    pub(super) former: Former,
}

impl ScriptInfo {
    /// The position of the state that has this name, or had it.
    pub(super) fn position(&self, state: &str) -> Option<usize> {
        let former = || self.former.states.get(state).copied().filter(|&it| it < self.states.len());
        self.states.iter().position(|it| it == state).or_else(former)
    }

    /// The names under which its key may be saved.
    pub(super) fn key_names(&self) -> impl Iterator<Item = &str> {
        self.key.iter().chain(&self.former.keys).map(String::as_str)
    }

    fn outline(&self) -> impl PartialEq {
        (&self.name, &self.former.names, &self.key, &self.states, &self.parents)
    }

    /// Whether the state at `position` is the one named `state`, or is inside it.
    pub(super) fn is_within(&self, position: usize, state: &str) -> bool {
        // A parent comes first, so even a damaged list leads to no cycle.
        let parent = |&child: &usize| (*self.parents.get(child)?).filter(|&parent| parent < child);
        let mut path = std::iter::successors(Some(position), parent);
        path.any(|it| self.states.get(it).is_some_and(|name| name == state))
    }
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Catalog {
    pub scripts: Vec<ScriptInfo>,
    pub secrets: Secrets,
}

impl Catalog {
    pub fn of<P: Persistent>() -> Self {
        let scripts = P::SCRIPTS.iter().zip(P::TREES).map(|(script, parents)| ScriptInfo {
            name: script.name.into(),
            key: script.saved_key.map(Into::into),
            states: script.states.iter().map(|&it| it.into()).collect(),
            parents: parents.to_vec(),
            former: Former::of::<P>(script.name),
        });
        Self { scripts: scripts.collect(), secrets: Secrets::of::<P>() }
    }

    /// Takes over from the catalog that a file has had, and tells whether the scripts have other
    /// names now. Their former ones must then be [learned](ScriptInfo::learn) anew.
    pub fn succeed(&mut self, earlier: &Self) -> bool {
        self.secrets.inherit(&earlier.secrets);
        let is_same = self
            .scripts
            .iter()
            .map(ScriptInfo::outline)
            .eq(earlier.scripts.iter().map(ScriptInfo::outline));
        if is_same {
            self.scripts.clone_from(&earlier.scripts);
        }
        !is_same
    }

    /// The script that has this name, or had it.
    pub fn script(&self, name: &str) -> Option<&ScriptInfo> {
        self.scripts
            .iter()
            .find(|it| it.name == name || it.former.names.iter().any(|it| it == name))
    }

    /// What a script is called now.
    pub fn script_name<'a>(&'a self, saved: &'a str) -> &'a str {
        self.script(saved).map_or(saved, |script| &script.name)
    }

    /// What the active leaves of a machine are called now.
    pub fn leaves<'a>(&'a self, saved: Saved<'a>) -> impl Iterator<Item = &'a str> {
        let script = self.script(saved.script);
        let present = move |leaf| Some(&*script?.states[script?.position(leaf)?]);
        saved.states().map(move |leaf| present(leaf).unwrap_or(leaf))
    }

    /// The tree of a record, or of a part of one, without its secrets.
    pub fn show(&self, bytes: &[u8]) -> Option<Record> {
        let mut record = Record::from_bytes(bytes).ok()?;
        self.secrets.hide(&mut record.0);
        Some(record)
    }
}

/// The record of a live machine.
#[derive(Clone, Copy)]
pub(super) struct Saved<'a> {
    pub script: &'a str,
    /// The machine under the name of its script.
    pub whole: &'a [u8],
    record: &'a [u8],
}

impl<'a> Saved<'a> {
    /// Nothing, if the record is of an id that was spent.
    pub fn new(record: &'a [u8]) -> Option<Self> {
        let whole = packed::find(record, &["machine"])?;
        let mut entry = whole;
        rmp::decode::read_map_len(&mut entry).ok()?;
        Some(Self { script: packed::text(packed::values(entry).next()?)?, whole, record })
    }

    pub fn id(self) -> Option<MachineId> {
        decode(packed::find(self.record, &["id"])?).ok()
    }

    /// The names of its active leaves.
    pub fn states(self) -> impl Iterator<Item = &'a str> {
        let leaves = packed::find(self.whole, &["*", "leaves"])
            .and_then(|mut list| rmp::decode::read_array_len(&mut list).ok().map(|_| list));
        let names = leaves.or_else(|| packed::find(self.whole, &["*", "state"]));
        packed::values(names.unwrap_or_default()).filter_map(packed::text)
    }

    /// The saved form of a parameter or a variable.
    pub fn variable(self, name: &str) -> Option<&'a [u8]> {
        packed::find(self.whole, &["*", "variables", name])
    }

    /// The saved form of its key, unless it has none yet.
    pub fn key(self, script: &ScriptInfo) -> Option<&'a [u8]> {
        let key = script.key_names().find_map(|name| self.variable(name))?;
        (key != [rmp::Marker::Null.to_u8()]).then_some(key)
    }
}

/// The parameters and variables in the tree of a machine.
pub(super) fn variables(machine: &Record) -> Record {
    let mut variables = machine.part("variables").unwrap_or(Record(Value::Map(Vec::new())));
    // It lists those that are `None`, for formats that leave them out.
    _ = variables.remove("fsm_none");
    variables
}

/// The earliest deadline in the tree of a machine, with its children.
pub(super) fn deadline(machine: &Value) -> Option<Time> {
    let timers = machine["timers"].as_array().into_iter().flatten();
    let own = timers.filter_map(|timer| timer["clock"]["at"].as_u64()).map(Time::from_nanos);
    let broods = machine["children"].as_map().into_iter().flatten();
    let children = broods.filter_map(|(_, brood)| brood["live"].as_array()).flatten();
    own.chain(children.filter_map(|child| deadline(&child["machine"]))).min()
}
