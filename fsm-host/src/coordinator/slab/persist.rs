//! Listing machines and putting them back, for snapshots and stores.
//!
//! Each slot has issued its ids in order. So to keep every id from a successor, it is enough to
//! save for each slot its live machine, or else the last id that it spent.

use fsm_engine::{Coordinated, MachineId};

use super::{DEFAULT_LIMIT, Slab, Slot, generation_of, id_of, slot_of};
use crate::coordinator::Population;

/// Why a saved machine or id cannot be put back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Misfit {
    /// No coordinator within this limit issues such an id.
    IdOutOfRange,
    /// The id's slot has a machine, or has spent the id.
    IdInUse,
    /// Another machine of the script has the key.
    KeyInUse,
}

impl<P: Coordinated> Slab<P> {
    /// The last id of each slot that has had a machine and has none now.
    pub(crate) fn spent_ids(&self) -> impl Iterator<Item = MachineId> + '_ {
        let vacant = self.slots.iter().zip(0..).filter(|(slot, _)| slot.machine.is_none());
        vacant.filter_map(|(slot, index)| Some(id_of(index, slot.generation.checked_sub(1)?)))
    }

    /// Puts back a machine, in any order, and runs nothing. The limit does not turn it away.
    pub(crate) fn restore(
        &mut self,
        id: MachineId,
        machine: P,
        standing: bool,
    ) -> Result<(), Misfit> {
        let slot = self.reach(id)?;
        if slot.generation > generation_of(id) {
            return Err(Misfit::IdInUse);
        }
        slot.generation = generation_of(id);
        // A machine that has finished is handed to the host by its next pulse.
        let polls = machine.polls() || machine.final_state();
        let deadline = machine.next_deadline();
        self.insert(id, machine, standing).map_err(|_| Misfit::KeyInUse)?;
        self.schedule(slot_of(id), polls, deadline);
        self.vacant.pop_if(|last| *last == slot_of(id));
        Ok(())
    }

    /// Puts back one of the [`spent_ids`](Self::spent_ids).
    pub(crate) fn restore_spent(&mut self, id: MachineId) -> Result<(), Misfit> {
        let slot = self.reach(id)?;
        slot.generation = slot.generation.max(generation_of(id) + 1);
        Ok(())
    }

    /// The slot of `id`, which must have no machine.
    fn reach(&mut self, id: MachineId) -> Result<&mut Slot<P>, Misfit> {
        let index = slot_of(id);
        let is_beyond = index == u32::MAX || index as usize >= self.limit.max(DEFAULT_LIMIT);
        if is_beyond || generation_of(id) == u32::MAX {
            return Err(Misfit::IdOutOfRange);
        }
        for new in self.slots.len() as u32..=index {
            self.slots.push(Slot::UNUSED);
            self.vacant.push(new);
        }
        Some(&mut self.slots[index as usize])
            .filter(|it| it.machine.is_none())
            .ok_or(Misfit::IdInUse)
    }
}
