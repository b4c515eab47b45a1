//! Rules that put out more than there can ever be room for.

use super::View;
use crate::diagnostic::Diagnostic;

pub(super) fn check(view: &View<'_>) -> Vec<Diagnostic> {
    let machine = view.machine;
    let too_big = machine.branches.iter().filter_map(|branch| {
        let (outputs, raised) = machine.room_needed(branch);
        let (what, needed, bound) = match (machine.capacity.outbox, machine.capacity.queue) {
            (Some(bound), _) if outputs > bound => ("puts out", outputs, bound),
            (_, Some(bound)) if raised > bound => ("raises", raised, bound),
            _ => return None,
        };
        let message = format!(
            "this rule, with its hooks, {what} {needed} items, and there is room for {bound}"
        );
        Some(
            Diagnostic::error(branch.rule.syntax.place, message)
                .help("raise it, as in `Capacity: 8 [outbox = 32]`"),
        )
    });
    too_big.collect()
}
