//! The changes of one commit, and writing them.

use std::fmt;
use std::ops::Range;

use redb::Database;
use serde::Serialize;

use super::error::Fault;
use super::file::{begin_write, commit};
use super::machines;
use super::records::{Part, encode};

#[derive(Default)]
pub(super) struct Batch {
    bytes: Vec<u8>,
    /// Each record's place in `bytes`, or none to remove it.
    edits: Vec<(Part, u64, Option<Range<usize>>)>,
}

impl Batch {
    pub fn is_empty(&self) -> bool {
        self.edits.is_empty()
    }

    /// Gives the bytes that were made of `value`.
    pub(super) fn put(
        &mut self,
        (part, key): (Part, u64),
        value: &impl Serialize,
        record: impl fmt::Display,
    ) -> Result<&[u8], Fault> {
        let start = self.bytes.len();
        encode(value, &mut self.bytes, record)?;
        self.edits.push((part, key, Some(start..self.bytes.len())));
        Ok(&self.bytes[start..])
    }

    pub(super) fn put_bytes(&mut self, (part, key): (Part, u64), bytes: &[u8]) {
        self.edits.push((part, key, Some(self.bytes.len()..self.bytes.len() + bytes.len())));
        self.bytes.extend_from_slice(bytes);
    }

    pub(super) fn remove(&mut self, part: Part, keys: impl Iterator<Item = u64>) {
        self.edits.extend(keys.map(|key| (part, key, None)));
    }

    /// Makes all the changes or none, and waits for the disk.
    pub(super) fn write(mut self, database: &Database) -> Result<(), Fault> {
        // In the order of the keys, so that each page is visited once.
        self.edits.sort_by_key(|&(part, key, _)| (part, key));
        let transaction = begin_write(database)?;
        for edits in self.edits.chunk_by(|first, second| first.0 == second.0) {
            let records = edits.iter().map(|it| (it.1, it.2.clone().map(|at| &self.bytes[at])));
            let Some(table) = edits[0].0.table() else {
                let records = records.filter_map(|(slot, bytes)| Some((slot, bytes?)));
                machines::put(database, &transaction, records)?;
                continue;
            };
            let mut table = transaction.open_table(table)?;
            for (key, bytes) in records {
                match bytes {
                    Some(bytes) => table.insert(key, bytes)?,
                    None => table.remove(key)?,
                };
            }
        }
        commit(database, transaction)
    }
}
