//! A store's records, which are MessagePack with everything by name.

use std::fmt;
use std::panic::catch_unwind;

use fsm_engine::__private::snapshot::by_name;
use fsm_engine::{Agent, Time, snapshot};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Timestamp;
use super::error::{ErrorKind, Fault};
use crate::coordinator::panic_message;

/// Where a record belongs that is no machine's.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Part {
    Meta,
    Outbox,
    Inputs,
    Suspensions,
}

/// The keys in [`Part::Meta`]: of a number, an [`Identity`], a [`Position`] and a [`CommonRecord`].
pub(super) const FORMAT_KEY: u64 = 0;
pub(super) const IDENTITY_KEY: u64 = 1;
pub(super) const POSITION_KEY: u64 = 2;
pub(super) const COMMON_KEY: u64 = 3;
/// Likewise of a number and a [`Catalog`](super::catalog::Catalog), which format 1 lacks.
pub(super) const COMMITS_KEY: u64 = 4;
pub(super) const CATALOG_KEY: u64 = 5;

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

impl Identity {
    pub fn made(&self) -> Reading {
        Reading { agent: self.made_at, unix: self.made_at_unix }
    }
}

/// How far the agent has come.
#[derive(Serialize, Deserialize)]
pub(super) struct Position {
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

impl Reading {
    /// The moment at which the agent's clock says `agent`, if both clocks go on at one pace.
    pub fn at(self, agent: Time) -> Self {
        Self { agent, unix: self.unix + (agent - self.agent) - (self.agent - agent) }
    }

    pub fn wall_time(self) -> Timestamp {
        Timestamp::of_unix(self.unix)
    }

    pub fn wall_time_of(self, agent: Time) -> Timestamp {
        self.at(agent).wall_time()
    }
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
