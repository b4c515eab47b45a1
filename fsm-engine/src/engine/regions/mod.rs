//! Parallel regions: several active leaves, whose rules fire in one step.
//!
//! Each region that can be active has a *slot*, and slot 0 is for all that is in no region. A slot
//! holds its *tip*: the innermost active state there, which is a leaf or a parallel state. The
//! slots of a state's regions follow its own, in the order written, and states that are never
//! active together share slots. A slot that is not in use holds the script's first state, which
//! can be in no region.
//!
//! Generated code chooses a rule for one tip. [`choose`] makes a [`Picks`] of those choices, and
//! [`Change`] tells generated code which slots that step leaves.

mod change;
mod choose;
mod picks;

use core::fmt;
use core::ops::{Index, IndexMut};

pub use self::change::{Change, Domain};
pub use self::picks::Picks;
use super::State;

/// Where a state stands in a script with regions.
#[derive(Clone, Copy, Debug)]
pub struct Node {
    /// The slot of its region.
    pub slot: u8,
    /// How many slots, from that one on, it and the states in it can fill.
    pub width: u8,
    /// The position of the first state after it that is not inside it.
    pub end: u16,
}

/// A set of slots.
type Slots = u64;

/// The active states of a machine with regions: the tip in each of `N` slots.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Regions<S, const N: usize>(pub [S; N]);

impl<S: State, const N: usize> Regions<S, N> {
    /// The slots that can hold a parallel state.
    const OUTER: Slots = {
        let (mut slots, mut state) = (0, 0);
        while state < S::NODES.len() {
            let Node { slot, width, .. } = S::NODES[state];
            slots |= ((width > 1) as Slots) << slot;
            state += 1;
        }
        slots
    };

    /// Whether `state` is active.
    #[inline(always)]
    pub fn is_in(self, state: S) -> bool {
        holds::<S>(state.index(), self[S::NODES[state.index()].slot.into()].index())
    }

    #[inline(always)]
    fn is_used(self, slot: usize) -> bool {
        slot == 0 || self[slot].index() != 0
    }

    /// The slots of the regions of the tip in `slot`, and of theirs. There are none for a leaf.
    #[inline(always)]
    fn below(self, slot: usize) -> Slots {
        if Self::OUTER >> slot & 1 == 0 || !self.is_used(slot) {
            return 0;
        }
        span(slot + 1, slot + usize::from(S::NODES[self[slot].index()].width))
    }

    #[inline(always)]
    fn holds_leaf(self, slot: usize) -> bool {
        self.is_used(slot) && self.below(slot) == 0
    }
}

/// Whether the state at position `inner` is the one at `outer`, or is inside it.
#[inline(always)]
fn holds<S: State>(outer: usize, inner: usize) -> bool {
    outer <= inner && inner < S::NODES[outer].end.into()
}

/// The slots from `first` up to `end`.
#[inline(always)]
fn span(first: usize, end: usize) -> Slots {
    if first < end { Slots::MAX >> (Slots::BITS as usize - (end - first)) << first } else { 0 }
}

/// Visits the slots in order. The first few get a copy of `visit` each, in which the optimiser
/// knows the slot, and so drops the code of all other regions.
#[inline(always)]
fn each_slot<const N: usize>(mut visit: impl FnMut(usize)) {
    const UNROLLED: usize = if cfg!(debug_assertions) { 0 } else { 8 };
    macro_rules! unrolled {
        ($($slot:literal)*) => {$(
            if const { $slot < N && $slot < UNROLLED } {
                visit($slot);
            }
        )*};
    }
    unrolled!(0 1 2 3 4 5 6 7);
    if const { N > UNROLLED } {
        (UNROLLED..N).for_each(visit);
    }
}

impl<S, const N: usize> Index<usize> for Regions<S, N> {
    type Output = S;

    #[inline(always)]
    fn index(&self, slot: usize) -> &S {
        &self.0[slot]
    }
}

impl<S, const N: usize> IndexMut<usize> for Regions<S, N> {
    #[inline(always)]
    fn index_mut(&mut self, slot: usize) -> &mut S {
        &mut self.0[slot]
    }
}

impl<S: State, const N: usize> PartialOrd for Regions<S, N> {
    fn partial_cmp(&self, other: &Self) -> Option<core::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl<S: State, const N: usize> Ord for Regions<S, N> {
    fn cmp(&self, other: &Self) -> core::cmp::Ordering {
        self.0.map(S::index).cmp(&other.0.map(S::index))
    }
}

impl<S: State + fmt::Debug, const N: usize> fmt::Debug for Regions<S, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let leaves = (0..N).filter(|&slot| self.holds_leaf(slot));
        f.debug_list().entries(leaves.map(|slot| self[slot])).finish()
    }
}
