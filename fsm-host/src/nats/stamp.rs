//! The id of a publication, by which its receiver knows a parcel that the server holds twice.
//!
//! The server knows a repeat only for a while, and only under the same id. A replicated stream also
//! remembers the ids that it has refused, so a sender must be free to take another.

use std::collections::HashMap;
use std::mem;

use crate::system;

/// A receiver remembers at least this many of its latest senders.
const REMEMBERED_SENDERS: usize = 1 << 15;

/// Names one parcel.
#[derive(Clone, Copy)]
pub(super) struct Stamp {
    /// Drawn at random each time that the sender joins.
    pub session: u64,
    /// Counts its parcels.
    pub number: u64,
}

impl Stamp {
    pub fn first() -> Self {
        Self { session: system::draw(), number: 0 }
    }

    pub fn id(self, attempt: u64) -> String {
        format!("fsm.{:016x}.{}.{attempt}", self.session, self.number)
    }

    /// Reads an id, if an agent made it.
    pub fn of(id: &str) -> Option<Self> {
        let mut parts = id.strip_prefix("fsm.")?.split('.');
        let session = parts.next().filter(|it| it.len() == 16)?;
        let (number, _attempt) = (parts.next()?, parts.next()?);
        Some(Self { session: u64::from_str_radix(session, 16).ok()?, number: number.parse().ok()? })
    }
}

/// The last parcel that was received in each session, whose first copies come in order.
#[derive(Default)]
pub(super) struct Received {
    latest: HashMap<u64, u64>,
    earlier: HashMap<u64, u64>,
}

impl Received {
    pub fn has(&self, Stamp { session, number }: Stamp) -> bool {
        let last = self.latest.get(&session).or_else(|| self.earlier.get(&session));
        last.is_some_and(|&last| number <= last)
    }

    pub fn note(&mut self, Stamp { session, number }: Stamp) {
        if self.latest.len() == REMEMBERED_SENDERS {
            self.earlier = mem::take(&mut self.latest);
        }
        self.latest.insert(session, number);
    }
}
