//! Under what conditions each state parks input, and which rules can change those.
//!
//! The runtime offers parked items again only where this says that it could matter.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::footprint::{Footprint, reads_items};
use super::{Branch, InputUse, ItemId, Items, Machine, Moment, StateId, Trigger};
use crate::source::Source;

/// The runtime's masks of kinds have one last bit for this item and all after it.
pub(crate) const SHARED_BIT: ItemId = 63;
/// How many joins an item can remember having failed.
const MOST_MEMOS: usize = 6;

#[derive(Default)]
pub(crate) struct Parking {
    /// For each leaf that parks anything. With regions, for each tip with a rule for what any parks.
    pub kinds: BTreeMap<StateId, Kinds>,
    /// The positions of the internal branches that may change a condition for parking.
    pub releasing: Vec<usize>,
    /// Whether a `During` hook may.
    pub has_releasing_hook: bool,
    /// For the position of a join that tests only its items, and for each of those, the number of
    /// the bit by which that remembers failing.
    pub memos: BTreeMap<(usize, ItemId), usize>,
}

/// Masks of the items that one leaf parks.
#[derive(Clone, Copy, Default)]
pub(crate) struct Kinds {
    /// Without a condition.
    pub always: u64,
    /// Under a condition that can change while the machine stays there.
    pub reconsidered: u64,
    /// Likewise, and whatever the item holds.
    pub alike: u64,
    /// With regions, those that it may take, though another region always parks them.
    pub wanted: u64,
}

/// A branch, by its position, with one of its inputs.
type Contender<'m> = (usize, &'m Branch<'m>, &'m InputUse<'m>);

impl Parking {
    pub(super) fn follow(source: &Source, items: &Items<'_>, machine: &Machine<'_>) -> Self {
        let mut found = Self::default();
        if !machine.parks() {
            return found;
        }
        let reads: Vec<_> =
            machine.branches.iter().map(|it| Footprint::of_guard(source, machine, it)).collect();
        let is_plain = |&(_, branch, input): &Contender<'_>| {
            let rust = branch.guard.iter().flat_map(|guard| guard.rust()).collect::<Vec<_>>();
            input.is_total()
                && !input.look
                && !branch.is_join()
                && !reads_items(source, branch, &rust)
        };
        let mut watched = BTreeSet::new();
        let (states, parks) = (&machine.states, |it: &Branch<'_>| it.rule.defers || it.is_join());
        let parked = machine.branches.iter().filter(|it| parks(it)).flat_map(Branch::inputs);
        let parked_anywhere: BTreeSet<_> = parked.flat_map(|it| it.accepted(items)).collect();
        for leaf in (0..states.len()).filter(|&it| states.is_tip(it)) {
            for (item, contenders) in contenders(machine, items, leaf) {
                let is_shared = states.has_regions() && parked_anywhere.contains(&item);
                if !is_shared && !contenders.iter().any(|(_, it, _)| parks(it)) {
                    continue;
                }
                let kinds = found.kinds.entry(leaf).or_default();
                let (bit, has_own_bit) = (1 << item.min(SHARED_BIT), item < SHARED_BIT);
                if contenders.iter().any(|&(index, ..)| !reads[index].is_empty()) {
                    kinds.reconsidered |= bit;
                    let is_alike = has_own_bit && !is_shared && contenders.iter().all(is_plain);
                    kinds.alike |= if is_alike { bit } else { 0 };
                    watched.extend(contenders.iter().map(|&(index, ..)| index));
                } else if has_own_bit && is_certain(&contenders[0]) && parks(contenders[0].1) {
                    kinds.always |= bit;
                }
                kinds.wanted |= if is_shared { bit & !kinds.always } else { 0 };
            }
        }

        let mut read = Footprint::default();
        watched.into_iter().for_each(|index| read.add(&reads[index]));
        let releases = |branch: &Branch<'_>| {
            !read.is_empty()
                && branch.rule.target.is_none()
                && !branch.rule.defers
                && read.is_changed_by(&Footprint::of_actions(source, machine, branch))
        };
        let branches = machine.branches.iter().enumerate();
        found.releasing = branches.clone().filter(|it| releases(it.1)).map(|it| it.0).collect();
        found.has_releasing_hook = (machine.hooks.iter())
            .any(|hook| matches!(hook.trigger, Trigger::Hook(Moment::During)) && releases(hook));
        found.memos =
            memos(branches.filter(|&(index, it)| it.is_join() && reads[index].is_empty()));
        found
    }
}

fn is_certain((_, branch, input): &Contender<'_>) -> bool {
    branch.guard.is_none() && input.is_total() && !input.look && !branch.is_join()
}

/// For each item, the branches of its own region that may get it in `leaf`: those up to the first
/// that surely does.
fn contenders<'m>(
    machine: &'m Machine<'m>,
    items: &Items<'_>,
    leaf: StateId,
) -> BTreeMap<ItemId, Vec<Contender<'m>>> {
    let slot = |state: Option<StateId>| state.map_or(0, |state| machine.states[state].slot);
    let own = machine.branches_in(leaf).filter(|(_, it)| slot(it.source) == slot(Some(leaf)));
    let mut branches: Vec<_> = own.collect();
    branches.sort_by_key(|(index, _)| *index);
    let mut by_item: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (index, branch) in branches {
        for input in branch.inputs() {
            for item in input.accepted(items) {
                let contenders = by_item.entry(item).or_default();
                if !contenders.last().is_some_and(is_certain) {
                    contenders.push((index, branch, input));
                }
            }
        }
    }
    by_item
}

/// Numbers the `joins` of each item. The branches of one rule for its several sources share a number.
fn memos<'m>(
    joins: impl Iterator<Item = (usize, &'m Branch<'m>)>,
) -> BTreeMap<(usize, ItemId), usize> {
    let (mut memos, mut joins_of) = (BTreeMap::new(), BTreeMap::<_, Vec<_>>::new());
    for (index, branch) in joins {
        let inputs: Vec<_> = branch.inputs().iter().map(|it| (it.written, it.item)).collect();
        let rust = branch.guard.as_ref().map(|guard| guard.rust());
        let join = (Rc::as_ptr(&branch.rule).addr(), inputs, rust);
        for item in branch.inputs().iter().filter_map(|input| input.item) {
            let known = joins_of.entry(item).or_default();
            if !known.contains(&join) && known.len() < MOST_MEMOS {
                known.push(join.clone());
            }
            memos.extend(known.iter().position(|it| *it == join).map(|bit| ((index, item), bit)));
        }
    }
    memos
}
