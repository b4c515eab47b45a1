//! The names that a script had earlier. A record keeps them until its machine changes, and a reader
//! without the script cannot follow serde's aliases, so the file says what each stands for.

use std::collections::BTreeMap;

use fsm_engine::MachineId;
use serde::{Deserialize, Serialize};

use super::catalog::{Saved, ScriptInfo};
use super::packed;
use super::survey::record_of;
use crate::snapshot::Persistent;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Former {
    /// Of the script itself.
    pub names: Vec<String>,
    /// Of its key.
    pub keys: Vec<String>,
    /// Of its leaves, each with the position of its successor.
    pub states: BTreeMap<String, usize>,
}

impl Former {
    /// All that can be told without the records.
    pub fn of<P: Persistent>(script: &str) -> Self {
        let following = P::NAMES.iter().skip_while(|&&name| name != script).skip(1);
        let aliases = following.take_while(|&&name| P::SCRIPTS.iter().all(|it| it.name != name));
        Self { names: aliases.map(|&name| name.into()).collect(), ..Self::default() }
    }
}

impl ScriptInfo {
    /// Learns former names by comparing a record with the machine that was read from it.
    pub(super) fn learn<P: Persistent>(&mut self, saved: Saved<'_>, id: MachineId, machine: &P) {
        self.learn_states(saved, machine);
        if let Some(key) = self.former_key(saved, id, machine) {
            self.former.keys.push(key);
        }
    }

    fn learn_states<P: Persistent>(&mut self, saved: Saved<'_>, machine: &P) {
        let unknown: Vec<_> = saved.states().filter(|it| self.position(it).is_none()).collect();
        if unknown.is_empty() {
            return;
        }
        let mut successors = Vec::new();
        machine.visit_states(|leaf| successors.push(leaf));
        successors.retain(|&leaf| saved.states().all(|it| self.position(it) != Some(leaf)));
        if successors.len() == unknown.len() {
            self.former.states.extend(unknown.into_iter().map(Into::into).zip(successors));
        }
    }

    /// The variable in the record that the machine no longer has, and that holds its key.
    fn former_key<P: Persistent>(
        &self,
        saved: Saved<'_>,
        id: MachineId,
        machine: &P,
    ) -> Option<String> {
        if self.key.is_none() || self.key_names().any(|name| saved.variable(name).is_some()) {
            return None;
        }
        let mut bytes = Vec::new();
        let present = record_of(id, machine, &mut bytes)?;
        let key = present.key(self)?;
        let mut entries = packed::find(saved.whole, &["*", "variables"])?;
        rmp::decode::read_map_len(&mut entries).ok()?;
        let mut names = packed::values(entries).step_by(2).filter_map(packed::text);
        names
            .find(|it| saved.variable(it) == Some(key) && present.variable(it).is_none())
            .map(Into::into)
    }
}
