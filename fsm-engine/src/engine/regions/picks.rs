//! The rules that the active leaves have picked, and which of them survive their conflicts.

use super::{Regions, Slots, each_slot, holds};
use crate::engine::join::MOST_JOINED;
use crate::engine::{Choice, Definition, State, Step};

const NONE: u32 = u32::MAX;
/// The bits for the position of one item among those of a step.
const PLACE_BITS: usize = 4;

/// A step of a machine with `N` slots. Each branch stands at the first leaf that picked it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Picks<const N: usize> {
    branches: [u32; N],
    /// The picks that use the item up.
    pub(super) taking: Slots,
    /// Those that look at it, and whose actions borrow it.
    pub(super) borrowing: Slots,
    /// Those that join it with others.
    pub(super) joining: Slots,
    /// The one that wins all its conflicts, because a host asked for it.
    pub(super) preferred: Slots,
    /// In a step with joins, where each pick's inputs are among the step's items.
    places: [u32; N],
}

impl<const N: usize> Step for Picks<N> {
    #[inline(always)]
    fn of(branch: usize) -> Self {
        let mut picks = Self::EMPTY;
        picks.set(0, branch);
        picks
    }

    #[inline(always)]
    fn branches(self) -> impl Iterator<Item = usize> {
        (0..N).filter_map(move |slot| self.get(slot))
    }
}

impl<const N: usize> Picks<N> {
    pub(super) const EMPTY: Self = Self {
        branches: [NONE; N],
        taking: 0,
        borrowing: 0,
        joining: 0,
        preferred: 0,
        places: [0; N],
    };

    /// Visits the branches in order.
    #[inline(always)]
    pub fn each(&self, mut visit: impl FnMut(usize)) {
        each_slot::<N>(
            #[inline(always)]
            |slot| {
                if let Some(branch) = self.get(slot) {
                    visit(branch);
                }
            },
        );
    }

    /// As `each`, with each branch's own of the step's `items`, in the order of its inputs.
    #[inline(always)]
    pub fn each_with<M: Definition, I>(
        &self,
        items: &mut [Option<I>],
        mut visit: impl FnMut(usize, &mut [Option<I>]),
    ) {
        each_slot::<N>(
            #[inline(always)]
            |slot| {
                let Some(branch) = self.get(slot) else { return };
                if !M::USES.parking || self.joining == 0 {
                    return visit(branch, items);
                }
                let mut own = [const { None }; MOST_JOINED];
                let own = &mut own[..M::join(branch).parts.len().max(1)];
                self.swap(slot, own, items);
                visit(branch, own);
                self.swap(slot, own, items);
            },
        );
    }

    fn swap<I>(&self, slot: usize, own: &mut [Option<I>], items: &mut [Option<I>]) {
        for (part, item) in own.iter_mut().enumerate() {
            let place = self.places[slot] >> (part * PLACE_BITS) & ((1 << PLACE_BITS) - 1);
            core::mem::swap(item, &mut items[place as usize]);
        }
    }

    pub(super) fn place(&mut self, slot: usize, part: usize, place: usize) {
        self.places[slot] |= (place as u32) << (part * PLACE_BITS);
    }

    /// As it was before its joins were completed, but for the picks that were dropped.
    pub(super) fn without_places(self) -> Self {
        Self { places: [0; N], ..self }
    }

    #[inline(always)]
    pub(super) fn get(&self, slot: usize) -> Option<usize> {
        (self.branches[slot] != NONE).then_some(self.branches[slot] as usize)
    }

    #[inline(always)]
    pub(super) fn set(&mut self, slot: usize, branch: usize) {
        self.branches[slot] = branch as u32;
    }

    #[inline(always)]
    pub(super) fn is_empty(&self) -> bool {
        // The optimiser cannot see through a comparison of whole arrays.
        let mut is_empty = true;
        self.each(
            #[inline(always)]
            |_| is_empty = false,
        );
        is_empty
    }

    /// The first join from the branch `from` on, with the first slot that holds it.
    pub(super) fn first_join(&self, from: usize) -> Option<(usize, usize)> {
        let joining = (0..N).filter(|slot| self.joining >> slot & 1 == 1);
        joining.filter_map(|slot| Some((self.get(slot).filter(|&it| it >= from)?, slot))).min()
    }

    pub(super) fn remove(&mut self, slot: usize) {
        self.branches[slot] = NONE;
        for set in [&mut self.taking, &mut self.borrowing, &mut self.joining] {
            *set &= !(1 << slot);
        }
    }

    /// What these picks, none of them a join, do with their item.
    #[inline(always)]
    pub(super) fn choice(self) -> Choice<Self> {
        match (self.taking, self.borrowing) {
            (0, 0) => Choice::Glance(self),
            (0, _) => Choice::Look(self),
            _ => Choice::Take(self),
        }
    }

    /// Of any two picks that would leave the same state, or are of one rule, drops one.
    #[inline(always)]
    pub(super) fn settle<M, S>(&mut self, active: Regions<S, N>)
    where
        M: Definition<State = S>,
        S: State<Active = Regions<S, N>>,
    {
        if M::USES.conflicts && self.branches().nth(1).is_some() {
            self.drop_losers::<M, S>(active);
        }
    }

    fn drop_losers<M, S>(&mut self, active: Regions<S, N>)
    where
        M: Definition<State = S>,
        S: State<Active = Regions<S, N>>,
    {
        let left: [Slots; N] = core::array::from_fn(|slot| {
            let domain = self.get(slot).and_then(|branch| M::domain(branch, active));
            domain.map_or(0, |domain| domain.slots())
        });
        for later in 1..N {
            let picks = *self;
            let rivals = (0..later).filter(|&it| picks.get(it).is_some());
            let rivals = rivals.filter(|&earlier| left[earlier] & left[later] != 0);
            let twin = |slot| picks.get(slot).and_then(M::twin);
            if twin(later).is_some() && (0..later).any(|earlier| twin(earlier) == twin(later)) {
                self.remove(later);
            } else if rivals.clone().all(|earlier| picks.beats::<M>(later, earlier)) {
                rivals.for_each(|earlier| self.remove(earlier));
            } else {
                self.remove(later);
            }
        }
    }

    fn beats<M: Definition>(&self, later: usize, earlier: usize) -> bool {
        let [later, earlier] = [later, earlier].map(|slot| {
            let branch = self.branches[slot] as usize;
            ((self.preferred >> slot & 1, branch < M::URGENT), M::source(branch))
        });
        let is_inside = |inner: usize| {
            earlier.1.is_none_or(|outer| outer != inner && holds::<M::State>(outer, inner))
        };
        later.0 > earlier.0 || (later.0 == earlier.0 && later.1.is_some_and(is_inside))
    }
}
