//! Adding one definition to another, and taking back what was added.

use crate::definition::Definition;
use crate::error::Diagnostic;
use crate::parts::{State, Transition};

/// How large a definition was at some moment.
#[derive(Clone, Copy)]
pub(crate) struct Extent {
    pub states: usize,
    pub transitions: usize,
    warnings: usize,
    actions_created: usize,
}

impl Definition {
    pub(crate) fn extent(&self) -> Extent {
        Extent {
            states: self.states.len(),
            transitions: self.transitions.len(),
            warnings: self.warnings.len(),
            actions_created: self.actions_created,
        }
    }

    /// Removes the states and transitions that were added since it had this extent.
    pub(crate) fn shrink_to(&mut self, extent: Extent) {
        self.states.truncate(extent.states);
        self.transitions.truncate(extent.transitions);
        self.exits.truncate(extent.states);
        for exits in &mut self.exits {
            exits.retain(|exit| exit.transition < extent.transitions);
        }
        self.warnings.truncate(extent.warnings);
        self.actions_created = extent.actions_created;
        self.suffixes_taken.clear();
    }

    /// Copies `other` in, with clashing states renamed, and gives the index of its first state.
    pub(crate) fn include_apart(&mut self, other: &Self) -> Result<usize, Diagnostic> {
        let first = self.states.len();
        for state in other.states.values() {
            let name = self.free_name(&state.name, other);
            self.add_state(State { name, ..state.clone() })?;
        }
        self.copy_transitions(other, |own, state| own.name(first + state).into())?;
        Ok(first)
    }

    /// Copies in the transitions of `other`, and those of its states whose names are new.
    pub(crate) fn include_by_name(&mut self, other: &Self) -> Result<(), Diagnostic> {
        for (name, state) in &other.states {
            if !self.states.contains_key(name) {
                self.add_state(state.clone())?;
            }
        }
        self.copy_transitions(other, |_, state| other.name(state).into())
    }

    fn copy_transitions(
        &mut self,
        other: &Self,
        name_here: impl Fn(&Self, usize) -> String,
    ) -> Result<(), Diagnostic> {
        for (from, exits) in other.exits.iter().enumerate() {
            for exit in exits {
                let (from, to) = (name_here(self, from), name_here(self, exit.to));
                let transition = other.transitions[exit.transition].clone();
                self.add_transition(Transition { from, to, ..transition })?;
            }
        }
        Ok(())
    }

    /// `name`, or else the first of `name.1`, `name.2`, ... that neither definition has.
    fn free_name(&mut self, name: &str, other: &Self) -> String {
        if !self.states.contains_key(name) {
            return name.into();
        }
        let taken = self.suffixes_taken.entry(name.into()).or_default();
        let mut suffix = *taken;
        loop {
            suffix += 1;
            let numbered = format!("{name}.{suffix}");
            if self.states.contains_key(&numbered) {
                *taken += usize::from(suffix == *taken + 1);
            } else if !other.states.contains_key(&numbered) {
                return numbered;
            }
        }
    }
}
