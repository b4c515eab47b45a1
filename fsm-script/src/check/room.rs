//! Rules that put out more than there can ever be room for.

use super::View;
use crate::diagnostic::Diagnostic;
use crate::model::Room;

pub(super) fn check(view: &View<'_>) -> Vec<Diagnostic> {
    let (machine, capacity) = (view.machine, view.machine.capacity);
    if let Some(error) = uncounted_calls(view) {
        return vec![error];
    }
    let too_big = machine.branches.iter().enumerate().filter_map(|(index, branch)| {
        let Room { outputs, raised, calls } = machine.room_needed(branch);
        let cancelled = machine.calls.cancelled.get(&index).copied().unwrap_or(0);
        let outputs = outputs + calls + cancelled.min(machine.most_calls().unwrap_or(0));
        let exceeds = |needed: usize, bound: Option<usize>| bound.filter(|&bound| needed > bound);
        let needs = [
            ("makes", calls, "calls", capacity.calls, "[calls = 4]"),
            ("puts out", outputs, "items", capacity.outbox, "8 [outbox = 32]"),
            ("raises", raised, "items", capacity.queue, "8 [outbox = 32]"),
        ];
        needs.into_iter().find_map(|(verb, needed, noun, bound, example)| {
            let bound = exceeds(needed, bound)?;
            let message = format!(
                "this rule, with its hooks, {verb} {needed} {noun}, and there is room for {bound}"
            );
            let error = Diagnostic::error(branch.rule.syntax.place, message);
            let error = match noun == "items" && calls + cancelled > 0 {
                true => error.help("each call that it makes or cancels is an item in the outbox"),
                false => error,
            };
            Some(error.help(format!("raise it, as in `Capacity: {example}`")))
        })
    });
    too_big.collect()
}

/// Leaving a state puts out a `Cancel` for each of its calls, so a bounded outbox bounds those.
fn uncounted_calls(view: &View<'_>) -> Option<Diagnostic> {
    let machine = view.machine;
    if machine.capacity.outbox.is_none() || machine.most_calls().is_some() {
        return None;
    }
    let place = machine.calls.endless?;
    let error =
        Diagnostic::error(place, "the rules set no bound on how many of this call run at once");
    Some(error.help("a script with `Capacity:` needs one, as in `Capacity: 8 [calls = 4]`"))
}
