//! An item for the actions of several regions: each rule that another may follow gets clones.

use std::collections::{HashMap, HashSet};

use crate::expand::machine::MachineExpander;
use crate::model::{Branch, ItemId};

impl MachineExpander<'_> {
    /// The positions of the branches whose actions leave their items for those of another.
    pub(in crate::expand) fn find_sharing(&self) -> HashSet<usize> {
        let (items, branches) = (&self.types.protocol.items, &self.machine.branches);
        let mut users: HashMap<ItemId, Vec<usize>> = HashMap::new();
        for (index, branch) in branches.iter().enumerate().filter(|_| self.has_regions()) {
            let rust = branch.rule.action_rust();
            let used = branch.inputs().iter().filter(|input| self.needs_item(input, &rust));
            for item in used.flat_map(|input| input.accepted(items)) {
                users.entry(item).or_default().push(index);
            }
        }
        let sharing = users.values().flat_map(|users| {
            users.iter().copied().filter(|&first| {
                users.iter().rev().any(|&later| self.may_follow(&branches[first], &branches[later]))
            })
        });
        sharing.collect()
    }

    /// Whether both can be in one step, with the actions of `later` after those of `first`.
    fn may_follow(&self, first: &Branch<'_>, later: &Branch<'_>) -> bool {
        let states = &self.machine.states;
        if self.slot_of(first.source) == self.slot_of(later.source) {
            return false;
        }
        let leaves = |branch: &Branch<'_>, other: &Branch<'_>| {
            let domain = branch.rule.target.map(|it| self.machine.route(branch, it).domain());
            let is_inside =
                |domain| other.source.is_some_and(|it| states.inside(domain).contains(&it));
            other.rule.target.is_some() && domain.is_some_and(is_inside)
        };
        let is_in_order = first.source.zip(later.source).is_none_or(|(first, later)| {
            states.can_coincide(first, later) && (first < later || states.contains(later, first))
        });
        is_in_order && !leaves(first, later) && !leaves(later, first)
    }
}
