//! Parallel states: which states can be active together, and the slot in which a machine holds each.

use std::collections::HashMap;

use super::{Branch, StateId, States};
use crate::diagnostic::{Diagnostic, Diagnostics};

/// The runtime keeps sets of slots in a word. One slot is for what is in no region.
const MOST_REGIONS: usize = 63;

/// The runtime has room for this many items in one step.
const MOST_JOINED_IN_A_STEP: usize = 16;

impl States<'_> {
    pub(super) fn lay_out_regions(&mut self, diagnostics: &mut Diagnostics) {
        for id in (0..self.len()).rev() {
            let option = self[id].option("parallel");
            if let Some(option) = option.filter(|_| self.is_leaf(id)) {
                let error = Diagnostic::error(option.name.place, "a parallel state needs regions");
                diagnostics.push(error.help("they are its children: `on[parallel]<a<..> b<..>>`"));
            }
            let widths = || self.children(Some(id)).map(|child| self[child].width);
            let regions: usize = widths().sum();
            if let Some(option) = option.filter(|_| regions > MOST_REGIONS) {
                let message = format!("at most {MOST_REGIONS} regions can be active at once");
                diagnostics.error(option.name.place, message);
            }
            let is_parallel = option.is_some() && (1..=MOST_REGIONS).contains(&regions);
            let width = if is_parallel { 1 + regions } else { widths().max().unwrap_or(1) };
            (self.list[id].is_parallel, self.list[id].width) = (is_parallel, width);
        }
        for id in 0..self.len() {
            let is_parallel = self[id].is_parallel;
            let mut slot = self[id].slot + usize::from(is_parallel);
            for child in self.children(Some(id)).collect::<Vec<_>>() {
                self.list[child].slot = slot;
                slot += if is_parallel { self[child].width } else { 0 };
            }
        }
        self.slots = self.children(None).map(|top| self[top].width).max().unwrap_or(1);
    }

    /// Reports a join that may fire together with so many others that their items do not fit.
    pub(super) fn check_joins(&self, branches: &[Branch<'_>], diagnostics: &mut Diagnostics) {
        // For each item, the most partners that it has in each slot.
        let mut partners: HashMap<_, HashMap<_, usize>> = HashMap::new();
        for branch in branches.iter().filter(|branch| branch.is_join()) {
            for input in branch.inputs() {
                let by_slot = partners.entry(input.item).or_default();
                let most = by_slot.entry(branch.source.map_or(0, |it| self[it].slot)).or_default();
                *most = (branch.inputs().len() - 1).max(*most);
                if by_slot.values().sum::<usize>() >= MOST_JOINED_IN_A_STEP {
                    let message = format!(
                        "the joins of all regions that share an input can have at most \
                         {MOST_JOINED_IN_A_STEP} inputs together"
                    );
                    return diagnostics.error(input.written, message);
                }
            }
        }
    }

    pub fn has_regions(&self) -> bool {
        self.slots > 1
    }

    /// The states that a slot can hold while `within` is active: the leaves and the parallel states
    /// there, in the same region.
    pub fn tips(&self, within: StateId) -> impl Iterator<Item = StateId> + '_ {
        let slot = self[within].slot;
        (within..self[within].end).filter(move |&id| self[id].slot == slot && self.is_tip(id))
    }

    /// How many of the states inside a state, or of all, can be active at once.
    pub fn most_active(&self, outer: Option<StateId>) -> usize {
        let each = self.children(outer).map(|child| 1 + self.most_active(Some(child)));
        if outer.is_some_and(|it| self[it].is_parallel) {
            each.sum()
        } else {
            each.max().unwrap_or(0)
        }
    }

    pub fn is_tip(&self, id: StateId) -> bool {
        self.is_leaf(id) || self[id].is_parallel
    }

    /// The innermost state that is or holds each of these.
    pub fn around_both(&self, first: StateId, second: StateId) -> Option<StateId> {
        self.path(first).find(|&outer| self.contains(outer, second))
    }

    /// Whether these are in different regions of one parallel state.
    pub fn are_concurrent(&self, first: StateId, second: StateId) -> bool {
        self.around_both(first, second)
            .is_some_and(|outer| self[outer].is_parallel && outer != first && outer != second)
    }

    /// Whether these can be active at once.
    pub fn can_coincide(&self, first: StateId, second: StateId) -> bool {
        self.around_both(first, second)
            .is_some_and(|outer| self[outer].is_parallel || outer == first || outer == second)
    }
}
