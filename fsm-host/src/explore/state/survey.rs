//! Looking through a value of the user's by way of its `Hash`.

use std::hash::{Hash, Hasher};

use super::local::locate;
use super::tags::untagged;
use crate::explore::search::Id;

/// What a value holds, on the heap or not.
#[derive(Default)]
pub(super) struct Survey {
    pub bytes: usize,
    /// The agents and berths, up to the 64th, of the numbers that could be the ids of machines
    /// or of their children.
    pub machines: Vec<(Id, usize)>,
}

impl Survey {
    pub fn of(value: &impl Hash) -> Self {
        let mut survey = Self::default();
        value.hash(&mut survey);
        survey
    }

    /// One bit for each berth of `agent` that the value may name.
    pub fn mentions(&self, agent: Id) -> u64 {
        let own = self.machines.iter().filter(|&&(owner, _)| owner == agent);
        own.fold(0, |berths, (_, berth)| berths | 1 << berth)
    }
}

impl Hasher for Survey {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        self.bytes += bytes.len();
        // A `u64` comes alone, and a slice of them all at once.
        let numbers = bytes.as_chunks().0.iter().map(|&number| u64::from_ne_bytes(number));
        for (number, batch) in numbers.map(untagged) {
            let Some((agent, berth)) = locate(number) else { continue };
            for berth in batch.into_iter().chain([berth]).filter(|&berth| berth < 64) {
                self.machines.push((agent, berth));
            }
        }
    }

    fn finish(&self) -> u64 {
        0
    }
}
