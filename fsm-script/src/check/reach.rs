//! States that cannot be entered, and states that cannot be left.

use std::collections::HashSet;

use super::View;
use crate::diagnostic::{Diagnostic, Lint};
use crate::model::{Machine, StateId};

pub(super) fn check(view: &View<'_>) -> Vec<Diagnostic> {
    let (machine, states) = (view.machine, &view.machine.states);
    let (Some(_), reached) = (machine.start, &view.reached) else { return Vec::new() };
    let mut warnings = Vec::new();
    for (id, state) in states.iter() {
        let (name, place) = (&state.name.text, state.name.place);
        if !reached[id] && state.parent.is_none_or(|parent| reached[parent]) {
            let message = format!("`{}` can never reach the state `{name}`", machine.written.text);
            warnings.push(Diagnostic::warning(Lint::UNREACHABLE_STATE, place, message));
        }
        let is_stuck = reached[id] && states.is_leaf(id) && !state.is_final && view.is_dead_end(id);
        if is_stuck && !view.is_excused(id) && !view.all_excused {
            let (when, help) = if machine.branches_in(id).any(|(_, it)| it.only_collects()) {
                (" after its answers", "add a rule for `Done`, or give an answer's rule a target")
            } else {
                ("", "add a rule, or list it under `FinalStates:`")
            };
            let message =
                format!("`{name}` is a dead end: no rule applies in it{when}, and it is not final");
            warnings.push(Diagnostic::warning(Lint::DEAD_END, place, message).help(help));
        }
    }
    warnings
}

/// Whether each state can be active. It follows each branch once, however many leaves share it.
pub(super) fn reached(machine: &Machine<'_>, excused: &HashSet<StateId>) -> Vec<bool> {
    let (states, start) = (&machine.states, machine.start.map(|start| start.leaf));
    let (mut reached, mut followed) = (vec![false; states.len()], vec![false; states.len()]);
    let mut teleports = machine.written_for(None).to_vec();
    let mut leaves: Vec<StateId> =
        excused.iter().map(|&state| states.initial_leaf(state)).chain(start).collect();
    let target = |index: &usize| machine.branches[*index].rule.target.map(|target| target.leaf);
    while let Some(leaf) = leaves.pop() {
        if reached[leaf] {
            continue;
        }
        for state in states.path(leaf) {
            reached[state] = true;
            if !states[leaf].is_final && !std::mem::replace(&mut followed[state], true) {
                leaves.extend(machine.written_for(Some(state)).iter().filter_map(target));
            }
        }
        teleports.retain(|index| {
            let applies = machine.applies(&machine.branches[*index], leaf);
            leaves.extend(target(index).filter(|_| applies));
            !applies
        });
    }
    reached
}
