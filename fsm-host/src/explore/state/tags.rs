//! The addresses of children, which are used again as those of machines are.
//!
//! The children of one step get a *batch* of tags, which bears the number of a berth. It is free
//! when the berth is spare and no live child has such a tag. So a parent that spawns for ever has
//! finitely many states, and a message for a child that has ended never reaches a later one.

use fsm_engine::MachineId;

use super::local::{Berth, Berths};
use crate::explore::explorable::Explorable;

/// Every tag has this bit.
const TAGGED: u32 = 1 << 31;
/// The bits that count the children of one step.
const WITHIN_BATCH: u32 = 17;

/// A number without the tag that a child's id would have, and that tag's batch.
#[inline]
pub(super) fn untagged(number: u64) -> (u64, Option<usize>) {
    match batch_of((number >> 32) as u32) {
        None => (number, None),
        batch => (number & u64::from(u32::MAX), batch),
    }
}

/// The machine that holds, or held, the child with this id; or else that id.
pub(in crate::explore) fn root(id: MachineId) -> MachineId {
    MachineId::new(untagged(id.get()).0).unwrap_or(id)
}

#[inline]
fn batch_of(tag: u32) -> Option<usize> {
    tag.checked_sub(TAGGED).map(|rest| (rest >> WITHIN_BATCH) as usize)
}

impl<P: Explorable> Berths<P> {
    /// The first tag of a batch that is free; or 0, for the engine's own tags, if there is none.
    pub fn free_tags(&mut self) -> u32 {
        let mut spare = self.spare;
        for berth in &mut self.berths {
            let Berth::Live { machine, .. } = berth else { continue };
            machine.inside().child_tags(&mut |tag| {
                spare &= !batch_of(tag).filter(|&it| it < 64).map_or(0, |it| 1 << it);
            });
        }
        let batch = if spare == 0 { self.berths.len() } else { spare.trailing_zeros() as usize };
        let first = u32::try_from(batch).ok().and_then(|it| it.checked_mul(1 << WITHIN_BATCH));
        first.and_then(|it| it.checked_add(TAGGED)).unwrap_or(0)
    }

    /// Notes that children have got tags from `first` on.
    pub fn take_tags(&mut self, first: u32) {
        self.started_machine = true;
        if batch_of(first) == Some(self.berths.len()) {
            self.berths.push(Berth::Vacant);
        }
    }
}
