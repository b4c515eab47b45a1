//! Which machines need a pulse without input: those with a deadline, and those that poll.

use fsm_engine::{Coordinated, MachineId, Time};

use super::prefetch::prefetch_slot;
use super::{Bucket, GROUP, HAS_DEADLINE, POLLS, Slab, Slot, id_of};

/// How many entries of the wheel `next_deadline` reads before it settles for an earlier time.
const MOST_READ: usize = 64;

impl<P: Coordinated> Slot<P> {
    /// A suspended machine has none, whatever its timers say.
    #[inline]
    fn deadline(&self) -> Option<Time> {
        self.machine.as_ref().filter(|_| self.flags & HAS_DEADLINE != 0)?.next_timer()
    }
}

impl<P: Coordinated> Slab<P> {
    /// Records when the machine in a slot next needs a pulse.
    #[inline(always)]
    pub(super) fn schedule(&mut self, index: u32, polls: bool, deadline: Option<Time>) {
        let slot = &mut self.slots[index as usize];
        let flags = if polls { POLLS } else { 0 } | deadline.map_or(0, |_| HAS_DEADLINE);
        let flipped = (slot.flags ^ flags) & (POLLS | HAS_DEADLINE);
        if flipped != 0 {
            slot.flags ^= flipped;
            if flipped & HAS_DEADLINE != 0 {
                let step = if deadline.is_some() { 1 } else { -1 };
                self.with_deadline = self.with_deadline.wrapping_add_signed(step);
            }
            match (flipped & POLLS != 0, polls) {
                (true, true) => self.polling.insert(index),
                (true, false) => self.polling.remove(index),
                (false, _) => {}
            }
        }
        if let Some(deadline) = deadline {
            let bucket = self.wheel.bucket(deadline);
            if bucket < slot.filed {
                self.file(index, bucket);
            }
        }
    }

    #[inline]
    fn file(&mut self, index: u32, bucket: Bucket) {
        self.slots[index as usize].filed = bucket;
        self.wheel.push(bucket, index);
        if self.wheel.len() > 2 * self.slots.len() + 1024 {
            self.drop_stale_entries();
        }
    }

    /// A deadline that moves earlier leaves an entry behind. This keeps those below half.
    #[cold]
    fn drop_stale_entries(&mut self) {
        self.wheel.clear();
        for (slot, index) in self.slots.iter().zip(0..) {
            if slot.filed != Bucket::NEVER {
                self.wheel.push(slot.filed, index);
            }
        }
    }

    /// Lists the machines to pulse in a round at `now`, each once: those with a due timer,
    /// earliest first, and then, if `poll` says so, those that poll.
    pub(in crate::coordinator) fn list_round(
        &mut self,
        now: Time,
        poll: bool,
        round: &mut Vec<(Time, MachineId)>,
    ) {
        let slots = &mut self.slots;
        self.wheel.advance(now, |bucket, entries| {
            for (turn, &index) in entries.iter().enumerate() {
                if let Some(&later) = entries.get(turn + GROUP) {
                    prefetch_slot(slots, later);
                }
                let slot = &mut slots[index as usize];
                if slot.filed == bucket {
                    slot.filed = Bucket::NEVER;
                    round.extend(slot.deadline().map(|time| (time, id_of(index, slot.generation))));
                }
            }
        });
        round.retain(|&(deadline, id)| {
            if deadline > now {
                self.file(super::slot_of(id), self.wheel.bucket(deadline));
            }
            deadline <= now
        });
        // Ties go by slot, so that the order does not depend on how the wheel came to be filled.
        round.sort_unstable_by_key(|&(deadline, id)| (deadline, super::slot_of(id)));
        if !poll {
            return;
        }
        let is_listed = |slot| self.deadline_at(slot).is_some_and(|deadline| deadline <= now);
        let polling = self.polling.iter().filter(|&slot| !is_listed(slot));
        round.extend(polling.map(|slot| (now, self.id_at(slot))));
    }

    fn deadline_at(&self, slot: u32) -> Option<Time> {
        self.slots[slot as usize].deadline()
    }

    #[inline]
    pub(in crate::coordinator) fn polls(&self) -> bool {
        !self.polling.is_empty()
    }

    /// The earliest deadline, or a time before it if finding it would take long.
    pub(in crate::coordinator) fn next_deadline(&self) -> Option<Time> {
        if self.with_deadline == 0 {
            return None;
        }
        let (mut earliest, mut read) = (Time::MAX, 0);
        for (bucket, entries) in self.wheel.iter() {
            let start = self.wheel.start(bucket);
            read += entries.len();
            if start > earliest || read > MOST_READ {
                return Some(start.min(earliest));
            }
            let deadlines = entries.iter().filter_map(|&slot| self.deadline_at(slot));
            earliest = deadlines.fold(earliest, Time::min);
        }
        Some(earliest)
    }
}
