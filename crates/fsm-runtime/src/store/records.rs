//! The tables of the file and their records, which are MessagePack with everything by name.

use std::fmt;
use std::ops::Range;
use std::string::ToString;
use std::vec::Vec;

use redb::{Database, TableDefinition};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::error::{ErrorKind, Fault};
use super::file::begin_write;
use crate::snapshot::by_name::{self, Named, Naming};
use crate::{Agent, Time, snapshot};

pub(super) type Table = TableDefinition<'static, u64, &'static [u8]>;

/// The records below.
pub(super) const META: Table = TableDefinition::new("meta");
/// For each slot of the coordinator, its machine or else the last id that it spent.
pub(super) const MACHINES: Table = TableDefinition::new("machines");
/// The reports that have not been confirmed, by number.
pub(super) const OUTBOX: Table = TableDefinition::new("outbox");
/// The digests of the latest input ids, end to end, in one record for each commit.
pub(super) const INPUTS: Table = TableDefinition::new("inputs");
pub(super) const TABLES: [Table; 4] = [META, MACHINES, OUTBOX, INPUTS];

/// A table, as its position in [`TABLES`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Part {
    Meta,
    Machines,
    Outbox,
    Inputs,
}

/// The keys in [`META`]: of a number, an [`Identity`], a [`Progress`] and a [`Common`].
pub(super) const FORMAT_KEY: u64 = 0;
pub(super) const IDENTITY_KEY: u64 = 1;
pub(super) const PROGRESS_KEY: u64 = 2;
pub(super) const COMMON_KEY: u64 = 3;

/// What never changes.
#[derive(Serialize, Deserialize)]
pub(super) struct Identity {
    pub agent: Agent,
    pub store: u64,
    pub digest_key: [u64; 2],
    /// The agent's time when the file was made, and the system's, since the Unix epoch.
    pub made_at: Time,
    pub made_at_unix: Time,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Progress {
    pub now: Time,
    pub next_output: u64,
}

/// What the machines have in common.
#[derive(Serialize, Deserialize)]
pub(super) struct Common<S, E> {
    pub shared: S,
    pub published: Vec<E>,
}

pub(super) fn encode(
    value: &impl Serialize,
    bytes: &mut Vec<u8>,
    record: impl fmt::Display,
) -> Result<(), Fault> {
    let mut to = rmp_serde::Serializer::new(bytes).with_struct_map();
    Named::new(value, Naming::Native).serialize(&mut to).map_err(|cause| {
        Fault(ErrorKind::Unserializable { record: record.to_string(), cause: cause.to_string() })
    })
}

pub(super) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, snapshot::Error> {
    by_name::read(&mut rmp_serde::Deserializer::from_read_ref(bytes), Naming::Native)
}

/// The changes of one commit.
#[derive(Default)]
pub(crate) struct Batch {
    bytes: Vec<u8>,
    /// Each record's place in `bytes`, or none to remove it.
    edits: Vec<(Part, u64, Option<Range<usize>>)>,
}

impl Batch {
    pub fn is_empty(&self) -> bool {
        self.edits.is_empty()
    }

    pub(super) fn put(
        &mut self,
        (part, key): (Part, u64),
        value: &impl Serialize,
        record: impl fmt::Display,
    ) -> Result<(), Fault> {
        let start = self.bytes.len();
        encode(value, &mut self.bytes, record)?;
        self.edits.push((part, key, Some(start..self.bytes.len())));
        Ok(())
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
            if edits[0].0 == Part::Machines {
                let records =
                    edits.iter().filter_map(|it| Some((it.1, &self.bytes[it.2.clone()?])));
                super::recent::put(&transaction, records)?;
                continue;
            }
            let mut table = transaction.open_table(TABLES[edits[0].0 as usize])?;
            for (_, key, place) in edits {
                match place {
                    Some(place) => table.insert(key, &self.bytes[place.clone()])?,
                    None => table.remove(key)?,
                };
            }
        }
        Ok(transaction.commit()?)
    }
}
