//! The tables of the file and their records, which are MessagePack with everything by name.
//!
//! The machines have [tables of their own](super::machines).

use std::fmt;
use std::panic::catch_unwind;

use fsm_engine::__private::snapshot::by_name;
use fsm_engine::{Agent, Time, snapshot};
use redb::TableDefinition;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::error::{ErrorKind, Fault};
use crate::coordinator::panic_message;

pub(super) type Table = TableDefinition<'static, u64, &'static [u8]>;

/// The records below.
pub(super) const META: Table = TableDefinition::new("meta");
/// The reports that have not been confirmed, by number.
pub(super) const OUTBOX: Table = TableDefinition::new("outbox");
/// The digests of the latest input ids, end to end, in one record for each commit.
pub(super) const INPUTS: Table = TableDefinition::new("inputs");

/// The suspension of each machine that has one, by its id. A file of format 1 lacks it.
pub(super) const SUSPENSIONS: Table = TableDefinition::new("suspensions");

/// Where a record belongs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Part {
    Meta,
    Machines,
    Outbox,
    Inputs,
    Suspensions,
}

impl Part {
    /// The table that holds each of its records under that record's key.
    pub fn table(self) -> Option<Table> {
        match self {
            Self::Meta => Some(META),
            Self::Machines => None,
            Self::Outbox => Some(OUTBOX),
            Self::Inputs => Some(INPUTS),
            Self::Suspensions => Some(SUSPENSIONS),
        }
    }
}

/// The keys in [`META`]: of a number, an [`Identity`], a [`Progress`] and a [`CommonRecord`].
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
    /// Absent in a new file and in format 1, for which that of the [`Identity`] serves.
    #[serde(default)]
    pub clock: Option<Reading>,
    /// Likewise empty, and all reports then have the number of the [`Identity`].
    #[serde(default)]
    pub lives: Vec<Life>,
}

/// One moment, by the agent's clock and by the system's.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Reading {
    pub agent: Time,
    pub unix: Time,
}

/// One opening of the store.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Life {
    /// The number of its first report.
    pub first_output: u64,
    /// Drawn at random, and part of the id of each of its reports.
    pub number: u64,
}

/// What the machines have in common.
#[derive(Serialize, Deserialize)]
pub(super) struct CommonRecord<S, E> {
    pub shared: S,
    pub published: Vec<E>,
}

pub(super) fn encode(
    value: &impl Serialize,
    bytes: &mut Vec<u8>,
    record: impl fmt::Display,
) -> Result<(), Fault> {
    write(value, bytes).map_err(|cause| unserializable(record, cause))
}

pub(super) fn unserializable(record: impl fmt::Display, cause: impl fmt::Display) -> Fault {
    Fault(ErrorKind::Unserializable { record: record.to_string(), cause: cause.to_string() })
}

pub(super) fn write(
    value: &impl Serialize,
    bytes: &mut Vec<u8>,
) -> Result<(), rmp_serde::encode::Error> {
    // serde reads flattened and tagged values as human-readable, however they were written.
    let mut to = rmp_serde::Serializer::new(bytes).with_struct_map().with_human_readable();
    by_name::serialize_native(value, &mut to)
}

pub(super) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, snapshot::Error> {
    let read = || {
        let mut from = rmp_serde::Deserializer::from_read_ref(bytes).with_human_readable();
        by_name::deserialize_native(&mut from)
    };
    catch_unwind(read).map_err(|panic| snapshot::Error::panicked(panic_message(panic)))?
}
