//! Whether regions depend on each other in a way that could keep a machine from finishing.

use std::collections::HashMap;

use super::View;
use crate::model::{Branch, StateId};

/// A parallel state that may hold a trap which no one of its regions shows.
pub(super) fn coupled(view: &View<'_>) -> Option<StateId> {
    let parallel = view.machine.states.iter().filter(|(_, state)| state.is_parallel);
    parallel.map(|(id, _)| id).find(|&id| !has_way_out(view, id) && !are_independent(view, id))
}

/// Whether a rule leads from anywhere in `state` to the end, or to a leaf with a rule that does.
fn has_way_out(view: &View<'_>, state: StateId) -> bool {
    let (machine, states) = (view.machine, &view.machine.states);
    let next = |branch: &Branch<'_>| {
        branch.rule.target.filter(|it| !it.history && !view.awaits_states(branch)).map(|it| it.leaf)
    };
    let exits = |state| machine.branches_in(state).filter_map(|(_, branch)| next(branch));
    let ends = |leaf: StateId| states[leaf].ends_machine;
    exits(state).any(|leaf| ends(leaf) || exits(leaf).any(ends))
}

/// Whether no rule of a region leaves it, and no two regions move on one item.
fn are_independent(view: &View<'_>, state: StateId) -> bool {
    let (machine, states) = (view.machine, &view.machine.states);
    let mut takers = HashMap::new();
    states.children(Some(state)).all(|region| {
        let written = (region..states[region].end).flat_map(|it| machine.written_for(Some(it)));
        written.map(|&index| &machine.branches[index]).all(|branch| {
            let Some(target) = branch.rule.target else { return true };
            let mut items = branch.inputs().iter().flat_map(|input| input.accepted(view.items));
            !machine.route(branch, target).always_leaves(state)
                && items.all(|item| *takers.entry(item).or_insert(region) == region)
        })
    })
}
