//! States that cannot be entered, and states that cannot be left.

use std::collections::HashSet;

use super::View;
use crate::diagnostic::{Diagnostic, Lint};
use crate::model::{Entering, Machine, StateId, Target};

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
        let is_stuck = reached[id] && states.is_leaf(id) && view.is_dead_end(id);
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
pub(super) fn reached<'a>(machine: &Machine<'a>, excused: &HashSet<StateId>) -> Vec<bool> {
    let states = &machine.states;
    let (mut reached, mut followed) = (vec![false; states.len()], vec![false; states.len()]);
    let mut teleports = machine.written_for(None).to_vec();
    // A history leads to what was active before, or to its default.
    let first_time = |plan: Vec<Entering>| Entering::first_time(&plan);
    let enter =
        |target: Target<'a>, domain: &dyn Fn() -> Option<StateId>, tips: &mut Vec<_>| match states
            .has_regions()
        {
            true => tips.extend(first_time(states.entering(target, domain()))),
            false => tips.push(target.leaf),
        };
    let follow = |index: usize, tips: &mut Vec<_>| {
        let branch = &machine.branches[index];
        if let Some(target) = branch.rule.target {
            enter(target, &|| branch.source.and(machine.route(branch, target).domain()), tips);
        }
    };
    let shallow = machine.histories.iter().filter(|history| history.is_shallow);
    let shallow: HashSet<_> = shallow.map(|history| Some(history.parent)).collect();

    // A rule that enters one region enters the others too.
    let around = excused.iter().flat_map(|&state| {
        states.path(state).filter(move |&it| it == state || states[it].is_parallel)
    });
    let mut tips: Vec<_> = around.flat_map(|state| first_time(states.by_default(state))).collect();
    machine.start.inspect(|&start| enter(start, &|| None, &mut tips));
    while let Some(leaf) = tips.pop() {
        if reached[leaf] || !states.is_leaf(leaf) {
            continue;
        }
        for state in states.path(leaf) {
            if !std::mem::replace(&mut reached[state], true)
                && shallow.contains(&states[state].parent)
            {
                tips.extend(first_time(states.by_default(state)));
            }
            if !states[leaf].ends_machine && !std::mem::replace(&mut followed[state], true) {
                machine.written_for(Some(state)).iter().for_each(|&index| follow(index, &mut tips));
            }
        }
        teleports.retain(|&index| {
            let applies = machine.applies(&machine.branches[index], leaf);
            applies.then(|| follow(index, &mut tips));
            !applies
        });
    }
    reached
}
