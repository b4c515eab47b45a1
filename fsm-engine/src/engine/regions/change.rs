//! Which states a step leaves and enters.

use core::ops::Range;

use super::{Picks, Regions, Slots, each_slot, span};
use crate::engine::{Definition, State};

/// The states that a rule leaves if they are active: all that are inside one state, or all.
#[derive(Clone, Debug)]
pub struct Domain {
    /// Their positions.
    pub states: Range<usize>,
    /// Their slots.
    pub slots: Range<usize>,
    /// How many states around them stay active.
    pub kept_levels: u8,
}

impl Domain {
    #[inline(always)]
    pub(super) fn slots(&self) -> Slots {
        span(self.slots.start, self.slots.end)
    }
}

/// What a step does to each slot.
pub struct Change<S, const N: usize> {
    /// The active states after the step, once its rules have filled the slots that they leave.
    pub next: Regions<S, N>,
    before: Regions<S, N>,
    left: Slots,
    kept_levels: [u8; N],
}

impl<S: State<Active = Regions<S, N>>, const N: usize> Change<S, N> {
    /// For `step` of a machine `M`, with these states active.
    #[inline(always)]
    pub fn new<M: Definition<State = S>>(step: &Picks<N>, before: Regions<S, N>) -> Self {
        let mut change = Self { next: before, before, left: 0, kept_levels: [0; N] };
        step.each(
            #[inline(always)]
            |branch| {
                if let Some(domain) = M::domain(branch, before) {
                    change.left |= domain.slots();
                    for slot in domain.slots {
                        (change.next[slot], change.kept_levels[slot]) =
                            (S::ALL[0], domain.kept_levels);
                    }
                }
            },
        );
        change
    }

    /// Entering all of these states, or leaving all.
    #[inline(always)]
    pub fn whole(next: Regions<S, N>) -> Self {
        Self { next, before: next, left: span(0, N), kept_levels: [0; N] }
    }

    /// Whether any state is left.
    #[inline(always)]
    pub fn moves(&self) -> bool {
        self.left != 0
    }

    /// Whether the tip in `slot` is left, if there is one.
    #[inline(always)]
    pub fn leaves(&self, slot: usize) -> bool {
        self.left >> slot & 1 == 1
    }

    /// Makes the next states `active`. Other slots stay untouched, so that a copy of the step which
    /// does not know their tips need not move them.
    #[inline(always)]
    pub fn apply(&self, active: &mut Regions<S, N>) {
        each_slot::<N>(
            #[inline(always)]
            |slot| {
                if self.leaves(slot) {
                    active[slot] = self.next[slot];
                }
            },
        );
    }

    /// Visits the tips that are left, last first, each with the number of levels that stay.
    #[inline(always)]
    pub fn each_exit(&self, mut visit: impl FnMut((usize, S), usize)) {
        each_slot::<N>(
            #[inline(always)]
            |turn| self.visit(self.before, N - 1 - turn, &mut visit),
        );
    }

    /// Visits the tips that are entered, in order, each with the number of levels that stayed.
    #[inline(always)]
    pub fn each_entry(&self, mut visit: impl FnMut((usize, S), usize)) {
        each_slot::<N>(
            #[inline(always)]
            |slot| self.visit(self.next, slot, &mut visit),
        );
    }

    #[inline(always)]
    fn visit(&self, active: Regions<S, N>, slot: usize, visit: &mut impl FnMut((usize, S), usize)) {
        if self.leaves(slot) && active.is_used(slot) {
            visit((slot, active[slot]), self.kept_levels[slot].into());
        }
    }

    /// The target of the rule of `step` that leaves `state`, if one does.
    pub fn heir<M: Definition<State = S>>(&self, step: &Picks<N>, state: S) -> Option<S> {
        let mut heir = None;
        step.each(|branch| {
            if M::domain(branch, self.before).is_some_and(|it| it.states.contains(&state.index())) {
                heir = M::heir(branch);
            }
        });
        heir
    }
}
