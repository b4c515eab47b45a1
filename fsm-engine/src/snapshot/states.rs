//! Saved leaves and histories, and the checks that they can be active together in a script.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use super::by_name::Symbol;
use super::machine::Layout;
use super::outline::{Leaves, Outline};
use crate::engine::State;

#[derive(Serialize, Deserialize)]
pub(super) struct History<S> {
    pub of: Symbol,
    /// The innermost state in no region of `of`.
    pub leaf: S,
    /// The leaves in it, if that is parallel.
    #[serde(default = "Vec::new", skip_serializing_if = "Vec::is_empty")]
    pub leaves: Vec<S>,
}

/// The leaves in these slots, if the first does not hold the only one.
#[inline]
pub(super) fn in_regions<S: State>(script: &Outline<'_>, slots: &[S]) -> Vec<S> {
    let is_leaf = |state: &S| state.index() != 0 && script.is_leaf(state.index());
    slots[1..].iter().copied().filter(is_leaf).collect()
}

/// What was saved as `outer` and the leaves `in_regions`, put in order.
#[inline]
pub(super) fn sorted(outer: usize, mut in_regions: Vec<usize>) -> impl Leaves {
    in_regions.sort_unstable();
    in_regions.is_empty().then_some(outer).into_iter().chain(in_regions)
}

/// Refuses `leaves` that are not exactly one for each region, within a state or the whole machine.
pub(super) fn check_leaves(
    script: &Outline<'_>,
    within: Option<usize>,
    leaves: impl Leaves,
) -> Result<(), String> {
    if let Some(parent) = leaves.clone().find(|&state| !script.is_leaf(state)) {
        let name = script.name(parent);
        return Err(format!(
            "the state `{name}` has children, and the snapshot names none of them"
        ));
    }
    for (first, second) in leaves.clone().zip(leaves.clone().skip(1)) {
        let around_both = script.path(second).find(|&state| state <= first);
        if !around_both.is_some_and(|state| script.is_parallel(state)) {
            let [first, second] = [first, second].map(|state| script.name(state));
            return Err(format!("`{first}` and `{second}` cannot be active together"));
        }
    }
    let active = script.active(leaves);
    for parallel in active.clone().filter(|&it| Some(it) >= within && script.is_parallel(it)) {
        let inside = parallel + 1..script.nodes[parallel].end.into();
        let mut regions = inside.filter(|&state| script.parents[state] == Some(parallel));
        if let Some(region) = regions.find(|&region| active.clone().all(|state| state != region)) {
            let [region, parallel] = [region, parallel].map(|state| script.name(state));
            return Err(format!(
                "the snapshot has no state for the region `{region}` of `{parallel}`"
            ));
        }
    }
    Ok(())
}

/// Refuses data that is not one piece for each of the `leaves` that holds any. `holders` are the
/// states of the pieces.
pub(super) fn check_data(
    script: &Outline<'_>,
    leaves: impl Leaves,
    holders: impl Iterator<Item = usize> + Clone,
) -> Result<(), String> {
    if let Some(other) = holders.clone().find(|&holder| leaves.clone().all(|leaf| leaf != holder)) {
        let in_its_place =
            leaves.clone().find(|&leaf| script.slots(leaf).0 == script.slots(other).0);
        let name = script.name(in_its_place.or(leaves.last()).unwrap_or_default());
        return Err(format!("the state is `{name}`, but the data is of `{}`", script.name(other)));
    }
    for leaf in leaves.filter(|&leaf| script.holds_data(leaf)) {
        let has = match holders.clone().filter(|&holder| holder == leaf).count() {
            1 => continue,
            0 => "none",
            _ => "it twice",
        };
        return Err(format!(
            "the state `{}` holds data, and the snapshot has {has}",
            script.name(leaf)
        ));
    }
    Ok(())
}

/// What the slot at `position` holds while these `leaves` are active.
#[inline]
pub(super) fn tip<S: State>(script: &Outline<'_>, leaves: impl Leaves, position: usize) -> S {
    S::ALL[script.active(leaves).find(|&state| script.slots(state).0 == position).unwrap_or(0)]
}

/// Each state that has a history, with the positions of that among a machine's histories.
fn histories<'a>(
    script: &'a Outline<'_>,
) -> impl Iterator<Item = (usize, core::ops::Range<usize>)> + 'a {
    script.with_history.iter().scan(0, |end, &parent| {
        let first = core::mem::replace(end, *end + script.slots(parent).1);
        Some((parent, first..*end))
    })
}

#[inline]
pub(super) fn save_histories<T: Layout>(machine: &T) -> Vec<History<T::State>> {
    let script = &Outline::of::<T>();
    let all = histories(script).map(|(parent, slots)| (parent, &machine.history()[slots]));
    let set = all.filter(|(_, slots)| slots.iter().any(|state| state.index() != 0));
    let saved = set.map(|(parent, slots)| History {
        of: script.name(parent).into(),
        leaf: slots[0],
        leaves: in_regions(script, slots),
    });
    saved.collect()
}

pub(super) fn restore_histories<T: Layout>(
    script: &Outline<'_>,
    machine: &mut T,
    saved: &[History<T::State>],
) -> Result<(), String> {
    for History { of, leaf, leaves } in saved {
        let leaves = sorted(leaf.index(), leaves.iter().map(|it| it.index()).collect());
        let Some(parent) = check_history(script, of, leaves.clone())? else { continue };
        let slots = histories(script).filter(|it| it.0 == parent).flat_map(|it| it.1);
        for (saved, position) in slots.zip(script.slots(parent).0..) {
            machine.history_mut()[saved] = tip(script, leaves.clone(), position);
        }
    }
    Ok(())
}

/// The state whose history was saved. One that no rule reads any more is left out.
pub(super) fn check_history(
    script: &Outline<'_>,
    of: &str,
    leaves: impl Leaves,
) -> Result<Option<usize>, String> {
    let Some(parent) = script.state_named(of) else {
        return Err(format!("the state `{of:.80}`, which has a history, no longer exists"));
    };
    if script.with_history.binary_search(&parent).is_err() {
        return Ok(None);
    }
    let fits = |&leaf: &usize| {
        script.path(leaf).any(|state| state == parent)
            && script.is_leaf(leaf)
            && (!script.holds_data(leaf) || script.with_shallow_history.contains(&parent))
    };
    if let Some(leaf) = leaves.clone().find(|leaf| !fits(leaf)) {
        return Err(format!("the history of `{of}` cannot lead to `{}`", script.name(leaf)));
    }
    check_leaves(script, Some(parent), leaves)
        .map_err(|why| format!("in the history of `{of}`, {why}"))?;
    Ok(Some(parent))
}
