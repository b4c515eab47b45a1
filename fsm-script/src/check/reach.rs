//! States that cannot be entered, and states that cannot be left.

use super::View;
use crate::diagnostic::{Diagnostic, Lint};
use crate::model::StateId;

pub(super) fn check(view: &View<'_>) -> Vec<Diagnostic> {
    let (machine, states) = (view.machine, &view.machine.states);
    let Some(start) = machine.start else { return Vec::new() };
    let reached = reached(view, start.leaf);
    let mut warnings = Vec::new();
    for (id, state) in states.iter() {
        let (name, place) = (&state.name.text, state.name.place);
        if !reached[id] && state.parent.is_none_or(|parent| reached[parent]) {
            let message = format!("`{}` can never reach the state `{name}`", machine.written.text);
            warnings.push(Diagnostic::warning(Lint::UNREACHABLE_STATE, place, message));
        }
        let is_stuck = reached[id]
            && states.is_leaf(id)
            && !state.is_final
            && view.machine.branches_in(id).all(|(_, it)| it.rule.defers);
        if is_stuck && !view.is_excused(id) && !view.all_excused {
            let message =
                format!("`{name}` is a dead end: no rule applies in it, and it is not final");
            warnings.push(
                Diagnostic::warning(Lint::DEAD_END, place, message)
                    .help("add a rule, or list it under `FinalStates:`"),
            );
        }
    }
    warnings
}

/// Whether each state can be active. It follows each branch once, however many leaves share it.
fn reached(view: &View<'_>, start: StateId) -> Vec<bool> {
    let (machine, states) = (view.machine, &view.machine.states);
    let (mut reached, mut followed) = (vec![false; states.len()], vec![false; states.len()]);
    let mut teleports = machine.written_for(None).to_vec();
    let mut leaves: Vec<StateId> =
        view.excused.iter().map(|&state| states.initial_leaf(state)).chain([start]).collect();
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
