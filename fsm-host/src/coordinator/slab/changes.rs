//! Which slots have changed since a store last saved them.

use fsm_engine::{Coordinated, MachineId};

use super::{CHANGED, STANDING, Slab, Slot, id_of};

/// What a slot holds now. It replaces whatever was saved for [`slot_of`](super::slot_of) its id.
pub(crate) enum Change<'a, P> {
    Live {
        id: MachineId,
        machine: &'a P,
        standing: bool,
    },
    /// No machine; this id and the slot's earlier ones are spent.
    Spent(MachineId),
}

impl<P: Coordinated> Slab<P> {
    /// From now on, remembers the slots whose machines run, begin or end. Restoring is no change.
    pub(crate) fn track_changes(&mut self) {
        self.changed.get_or_insert_with(Vec::new);
    }

    /// The slots that have changed since [`forget_changes`](Self::forget_changes), each once.
    pub(crate) fn changes(&self) -> impl ExactSizeIterator<Item = Change<'_, P>> {
        self.changed.as_deref().unwrap_or_default().iter().map(|&index| {
            let Slot { machine, generation, flags, .. } = &self.slots[index as usize];
            match machine {
                Some(machine) => {
                    let standing = flags & STANDING != 0;
                    Change::Live { id: id_of(index, *generation), machine, standing }
                }
                None => Change::Spent(id_of(index, generation - 1)),
            }
        })
    }

    /// Marks the changes as saved.
    pub(crate) fn forget_changes(&mut self) {
        for index in self.changed.iter_mut().flat_map(|changed| changed.drain(..)) {
            self.slots[index as usize].flags &= !CHANGED;
        }
    }
}
