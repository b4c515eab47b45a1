//! Fetching machines from memory ahead of their turn. Nothing here changes what they do.

use fsm_engine::{Coordinated, InputOf, Item, MachineId};

use super::{Slab, Slot, Tag, slot_of};
use crate::coordinator::interests::interests;
use crate::coordinator::key_table::prefetch;
use crate::coordinator::route::target;

/// How many fetches start together, so that their misses of the page tables overlap too.
pub(in crate::coordinator) const GROUP: usize = 16;

/// The keys of a group, whose lines of the key table are on their way.
pub(in crate::coordinator) struct Pending {
    tags: [Tag; GROUP],
    len: usize,
}

impl<P: Coordinated> Slab<P> {
    /// For the first [`GROUP`] items, starts to fetch the machine that each names, or else the
    /// line of the key table for its key.
    #[inline]
    pub(in crate::coordinator) fn prefetch_group(
        &self,
        items: &[(Option<MachineId>, InputOf<P>)],
    ) -> Pending {
        let mut pending = Pending { tags: [Tag::default(); GROUP], len: 0 };
        for (to, input) in items.iter().take(GROUP) {
            if let Some(id) = target::<P>(*to, input) {
                self.prefetch_slot(slot_of(id));
            } else if let Some((script, _)) = interests::<P>(input.kind()).find(|it| it.1.keyed) {
                pending.tags[pending.len] = Tag::of(self.keys.hasher.of_input::<P>(script, input));
                pending.len += 1;
            }
        }
        pending.tags[..pending.len].iter().for_each(|&tag| self.keys.slots.prefetch(tag));
        pending
    }

    /// Starts to fetch the machines that have these keys.
    #[inline]
    pub(in crate::coordinator) fn prefetch_keyed(&self, pending: &Pending) {
        let mut slots = [0; GROUP];
        for (slot, &tag) in slots.iter_mut().zip(&pending.tags[..pending.len]) {
            *slot = self.keys.slots.find(tag, |_| true).unwrap_or_default();
        }
        slots[..pending.len].iter().for_each(|&slot| self.prefetch_slot(slot));
    }

    #[inline(always)]
    pub(in crate::coordinator) fn prefetch_slot(&self, slot: u32) {
        prefetch_slot(&self.slots, slot);
    }
}

/// Starts to fetch both ends of a slot, which may lie in two cache lines.
#[inline(always)]
pub(super) fn prefetch_slot<P>(slots: &[Slot<P>], slot: u32) {
    let start = slots.as_ptr().wrapping_add(slot as usize).cast::<u8>();
    prefetch(start);
    prefetch(start.wrapping_add(size_of::<Slot<P>>() - 1));
}
