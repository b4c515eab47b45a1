//! The changes of one commit.

use std::fmt;
use std::ops::Range;

use serde::Serialize;

use super::Timestamp;
use super::error::Fault;
use super::file::machines::Slot;
use super::records::{Part, encode};
use crate::coordinator::Since;

#[derive(Default)]
pub(super) struct Batch {
    bytes: Vec<u8>,
    /// Each record's place in `bytes`, or none to remove it.
    records: Vec<(Part, u64, Option<Range<usize>>)>,
    slots: Vec<(u32, Since, Range<usize>)>,
    /// The entries of the steps, and the time of the commit.
    pub history: Option<(Vec<u8>, Timestamp)>,
}

impl Batch {
    /// Whether it has no record, whatever history it has.
    pub fn is_empty(&self) -> bool {
        self.records.is_empty() && self.slots.is_empty()
    }

    pub fn put(
        &mut self,
        (part, key): (Part, u64),
        value: &impl Serialize,
        record: impl fmt::Display,
    ) -> Result<(), Fault> {
        let start = self.bytes.len();
        encode(value, &mut self.bytes, record)?;
        self.records.push((part, key, Some(start..self.bytes.len())));
        Ok(())
    }

    pub fn put_bytes(&mut self, (part, key): (Part, u64), bytes: &[u8]) {
        let place = self.hold(bytes);
        self.records.push((part, key, Some(place)));
    }

    /// Each slot may come once. `add` writes what follows its record.
    pub fn put_slot_and(
        &mut self,
        Slot { number, since, bytes }: Slot<'_>,
        add: impl FnOnce(&mut Vec<u8>),
    ) {
        let start = self.hold(bytes).start;
        add(&mut self.bytes);
        self.slots.push((number, since, start..self.bytes.len()));
    }

    fn hold(&mut self, bytes: &[u8]) -> Range<usize> {
        self.bytes.extend_from_slice(bytes);
        self.bytes.len() - bytes.len()..self.bytes.len()
    }

    pub fn remove(&mut self, part: Part, keys: impl Iterator<Item = u64>) {
        self.records.extend(keys.map(|key| (part, key, None)));
    }

    /// Puts the records and the slots in the order of their keys.
    pub fn sort(&mut self) {
        self.records.sort_by_key(|&(part, key, _)| (part, key));
        self.slots.sort_unstable_by_key(|&(number, ..)| number);
    }

    /// The records, with nothing for one that is removed.
    pub fn records(&self) -> impl Iterator<Item = (Part, u64, Option<&[u8]>)> {
        self.records.iter().map(|it| (it.0, it.1, it.2.clone().map(|at| &self.bytes[at])))
    }

    pub fn slots(&self) -> impl Iterator<Item = Slot<'_>> {
        self.slots.iter().map(|it| Slot {
            number: it.0,
            since: it.1,
            bytes: &self.bytes[it.2.clone()],
        })
    }
}
