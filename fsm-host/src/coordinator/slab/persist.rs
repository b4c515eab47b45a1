//! Listing machines and putting them back, for snapshots and stores.
//!
//! Each slot has issued its ids in order. So to keep every id from a successor, it is enough to
//! save for each slot its live machine, or else the last id that it spent.

use fsm_engine::{Coordinated, MachineId};

use super::{DEFAULT_LIMIT, INHERITED, STANDING, Slab, Slot, generation_of, id_of, slot_of};
use crate::coordinator::Population;

/// What a slot holds. It replaces whatever was saved for that slot.
pub(crate) enum SlotState<M> {
    Live {
        id: MachineId,
        machine: M,
        standing: bool,
    },
    /// No machine; this id and the slot's earlier ones are spent.
    Spent(MachineId),
}

impl<M> SlotState<M> {
    pub fn id(&self) -> MachineId {
        let (Self::Live { id, .. } | Self::Spent(id)) = self;
        *id
    }

    /// The number of the slot.
    #[cfg(feature = "store")]
    pub fn slot(&self) -> u32 {
        slot_of(self.id())
    }
}

/// Why a saved machine or id cannot be put back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::coordinator) enum Misfit {
    /// No coordinator within this limit issues such an id.
    IdOutOfRange,
    /// The id's slot has a machine, or has spent the id.
    IdInUse,
    /// Another machine of the script has the key.
    KeyInUse,
}

impl<P: Coordinated> Slab<P> {
    /// What each slot holds, unless it has never had a machine.
    pub fn states(&self) -> impl Iterator<Item = SlotState<&P>> {
        (0..self.slots.len() as u32).filter_map(|index| self.state_of(index))
    }

    #[inline]
    fn state_of(&self, index: u32) -> Option<SlotState<&P>> {
        let Slot { machine, generation, flags, .. } = &self.slots[index as usize];
        Some(match machine {
            Some(machine) => {
                let standing = flags & STANDING != 0;
                SlotState::Live { id: id_of(index, *generation), machine, standing }
            }
            None => SlotState::Spent(id_of(index, generation.checked_sub(1)?)),
        })
    }

    /// The machine in each slot, from slot `first` on.
    #[cfg(feature = "store")]
    pub fn slots_from(&self, first: u64) -> impl Iterator<Item = Option<(MachineId, &P)>> {
        (first..self.slots.len() as u64).map(|index| {
            let slot = &self.slots[index as usize];
            Some((id_of(index as u32, slot.generation), slot.machine.as_ref()?))
        })
    }

    /// The slots that have changed since [`mark_saved`](Self::mark_saved), each once.
    #[cfg(feature = "store")]
    pub fn changes(&self) -> impl Iterator<Item = SlotState<&P>> {
        self.changed.iter().flatten().filter_map(|&index| self.state_of(index))
    }

    /// From now on, remembers the slots whose machines run, begin or end.
    #[cfg(feature = "store")]
    pub fn mark_saved(&mut self) {
        for index in self.changed.get_or_insert_default().drain(..) {
            self.slots[index as usize].flags &= !super::CHANGED;
        }
    }

    /// Puts back what a slot held. The limit does not turn a machine away.
    #[inline]
    pub fn restore(&mut self, state: SlotState<P>) -> Result<(), Misfit> {
        match state {
            SlotState::Live { id, machine, standing } => self.restore_live(id, machine, standing),
            SlotState::Spent(id) => self.restore_spent(id),
        }
    }

    fn restore_live(&mut self, id: MachineId, machine: P, standing: bool) -> Result<(), Misfit> {
        let slot = self.reach(id)?;
        if slot.generation > generation_of(id) {
            return Err(Misfit::IdInUse);
        }
        slot.generation = generation_of(id);
        // A machine that has finished is handed to the host by its next pulse.
        let polls = machine.polls() || machine.final_state();
        let deadline = machine.next_timer();
        self.insert(id, machine, standing).map_err(|_| Misfit::KeyInUse)?;
        self.schedule(slot_of(id), polls, deadline);
        self.vacant.pop_if(|last| *last == slot_of(id));
        Ok(())
    }

    fn restore_spent(&mut self, id: MachineId) -> Result<(), Misfit> {
        let slot = self.reach(id)?;
        slot.generation = slot.generation.max(generation_of(id) + 1);
        Ok(())
    }

    /// Keeps the slot of a machine that cannot be read from any other.
    #[cfg(feature = "store")]
    pub fn hold(&mut self, id: MachineId) -> Result<(), Misfit> {
        self.restore_spent(id)?;
        self.slots[slot_of(id) as usize].flags |= super::HELD;
        Ok(())
    }

    /// Gives up the machine for which its slot was held, if it was.
    #[cfg(feature = "store")]
    pub fn let_go(&mut self, id: MachineId) {
        let index = slot_of(id);
        let is_it = |slot: &&mut Slot<P>| slot.generation.checked_sub(1) == Some(generation_of(id));
        if let Some(slot) = self.slots.get_mut(index as usize).filter(is_it)
            && slot.flags & super::HELD != 0
        {
            slot.flags &= !super::HELD;
            self.vacant.push(index);
            self.note_change(index);
        }
    }

    /// The slot of `id`, which must have no machine.
    fn reach(&mut self, id: MachineId) -> Result<&mut Slot<P>, Misfit> {
        let index = slot_of(id);
        let is_beyond = index == u32::MAX || index as usize >= self.limit.max(DEFAULT_LIMIT);
        if is_beyond || generation_of(id) == u32::MAX {
            return Err(Misfit::IdOutOfRange);
        }
        for new in self.slots.len() as u32..=index {
            self.slots.push(Slot { flags: INHERITED, ..Slot::UNUSED });
            self.vacant.push(new);
        }
        Some(&mut self.slots[index as usize])
            .filter(|it| it.machine.is_none())
            .ok_or(Misfit::IdInUse)
    }
}
