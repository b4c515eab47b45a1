//! Calls whose answers no rule would take, and rules for calls that are never made.

use std::collections::HashSet;
use std::rc::Rc;

use super::View;
use crate::diagnostic::{Diagnostic, Lint};
use crate::model::{Branch, StateId, Stranded};
use crate::source::Place;

pub(super) fn check(view: &View<'_>) -> Vec<Diagnostic> {
    // A rule with an error may be the one that makes the call, or takes its answer.
    if !view.machine.broken.is_empty() {
        return Vec::new();
    }
    let mut seen = HashSet::new();
    let errors: Vec<_> = (view.machine.calls.stranded.iter())
        .filter(|it| seen.insert((it.call, it.handed.unwrap_or(it.made))))
        .map(|it| stranded(view, it))
        .collect();
    if errors.is_empty() { waiting_in_vain(view) } else { errors }
}

fn stranded(view: &View<'_>, stranded: &Stranded) -> Diagnostic {
    let (call, leaf) = (&view.items[stranded.call].name.text, &view.machine.states[stranded.leaf]);
    let state = &leaf.name.text;
    let add_rule = format!("add a rule such as `{state} | Answered({call}(..))`");
    let error = |place, message| Diagnostic::error(place, message);
    match (stranded.handed, stranded.ends) {
        (handed, true) => {
            let message = format!(
                "`{call}` must settle, but may still be running in the final state `{state}`"
            );
            let error = error(handed.unwrap_or(stranded.made), message)
                .help("go to a state that waits for its answer, or for `Done`");
            if handed.is_some() { error.note(stranded.made, "it is made here") } else { error }
        }
        (Some(target), false) => {
            let message = format!(
                "this takes over a running `{call}`, but no rule takes its answer in `{state}`"
            );
            error(target, message)
                .note(stranded.made, "it is made here")
                .help(format!("a `[settle]` call is never cancelled; {add_rule}"))
        }
        (None, false) => {
            error(stranded.made, format!("no rule takes the answer to `{call}` in `{state}`"))
                .help(format!("{add_rule}, or use `Emit` for work whose answer does not matter"))
        }
    }
}

/// A parent's rules may be meant for the calls of another heir, so only the script's own count.
fn waiting_in_vain(view: &View<'_>) -> Vec<Diagnostic> {
    let (machine, calls) = (view.machine, &view.machine.calls);
    let answer =
        |branch: &Branch<'_>| Some((Rc::as_ptr(&branch.rule).addr(), branch.answer()?.written));
    // One source of a rule is enough.
    let mut settled: HashSet<_> =
        calls.cancelled.keys().filter_map(|&index| answer(&machine.branches[index])).collect();
    let mut warnings = Vec::new();
    for (index, branch) in
        machine.branches.iter().enumerate().filter(|it| it.1.rule.generation == 0)
    {
        // What is unreachable or shadowed has a warning already.
        let mut leaves = machine.states.leaves(branch.source);
        let has_turn = |leaf| view.reached[leaf] && view.winner(index, leaf).is_none();
        if let Some(answer @ (_, place)) = answer(branch)
            && leaves.any(has_turn)
            && settled.insert(answer)
        {
            let message = "no such call can be running when this rule applies";
            warnings.push(Diagnostic::warning(Lint::NEVER_CALLED, place, message).help(
                "leaving a state cancels its calls, unless they are declared with `[settle]`",
            ));
        }
    }
    for branch in machine.branches.iter().chain(&machine.hooks).filter(|it| it.rule.generation == 0)
    {
        for (state, place) in branch.dones() {
            if !view.reached[state] {
                continue;
            } else if machine.states.finishes_by_states(state) {
                warnings.extend(never_finishes(view, state, place));
                warnings.extend(holds_parent(view, state, place).filter(|_| branch.uses_up_done()));
            } else if !calls.is_owner(state)
                && !machine.kin.broods.iter().any(|it| it.owners.contains(&state))
            {
                let name = &machine.states[state].name.text;
                let message = format!("`{name}` owns no call, so it is never `Done`");
                warnings.push(Diagnostic::warning(Lint::NEVER_CALLED, place, message).help(
                    "a call belongs to the state whose hook or internal rule makes it, or else to \
                     the rule's target; `Done(outer)` asks about an enclosing state",
                ));
            }
        }
    }
    warnings
}

/// For a `Done` about a state that has regions or final states.
fn never_finishes(view: &View<'_>, state: StateId, place: Place) -> Option<Diagnostic> {
    let states = &view.machine.states;
    let mut regions = states.children(Some(state)).filter(|_| states[state].is_parallel);
    let region = &states[regions.find(|&region| !states[region].can_finish)?].name.text;
    let name = &states[state].name.text;
    let message = format!("the region `{region}` never finishes, so `{name}` is never `Done`");
    Some(Diagnostic::warning(Lint::NEVER_CALLED, place, message).help(
        "give each region a final state, or write the rule for the one region that it waits for",
    ))
}

/// For an internal rule that waits for a region to be `Done`, and so keeps its parent from ending.
fn holds_parent(view: &View<'_>, region: StateId, place: Place) -> Option<Diagnostic> {
    let states = &view.machine.states;
    let mut around = states.path(region).skip(1).take_while(|&it| states[it].is_parallel);
    let parallel = around.clone().last().filter(|&it| states[it].can_finish)?;
    let name = &states[parallel].name.text;
    let message = format!(
        "with this rule `{name}` waits when it has finished, and no rule asks whether it is `Done`"
    );
    let warning = Diagnostic::warning(Lint::CANNOT_FINISH, place, message);
    around
        .all(|it| !states[it].has_done_rule)
        .then(|| warning.help(format!("say what follows: `{name} | Done | next`")))
}
