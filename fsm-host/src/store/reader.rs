//! Reading the records of a file, and migrating those that no longer fit.

use std::collections::VecDeque;
use std::{fmt, iter};

use fsm_engine::{Observer, Time};
use redb::{ReadTransaction, ReadableTable};
use serde::de::{DeserializeOwned, IgnoredAny};

use super::batch::Batch;
use super::error::{ErrorKind, Fault};
use super::ids::{OutputId, Seen};
use super::machines;
use super::records::{COMMON_KEY, CommonRecord, INPUTS, META, OUTBOX, Part, decode};
use crate::coordinator::{Common, SlotState};
use crate::snapshot::coordinator::{SavedMachine, Shared};
use crate::snapshot::{Persistent, report};
use crate::{Coordinator, Report};
use fsm_engine::__private::snapshot::ByScript;
use fsm_engine::__private::snapshot::by_name::Extensible;
use fsm_engine::snapshot;

pub(super) type Migration = Box<dyn FnMut(&[u8]) -> Result<Vec<u8>, snapshot::Error> + Send>;

pub(super) struct Reader<'a> {
    pub transaction: &'a ReadTransaction,
    pub migration: Option<Migration>,
    /// The records that the migration has edited.
    pub migrated: Batch,
}

impl Reader<'_> {
    /// Replaces all that `agent` holds, but for its limit and its observer.
    pub fn refill<P: Persistent, O: Observer>(
        &mut self,
        agent: &mut Coordinator<P, O>,
        now: Time,
    ) -> Result<(), Fault> {
        let CommonRecord::<Shared<P>, Extensible<_>> { shared, published } =
            self.meta(COMMON_KEY, "the record of the shared variables")?;
        agent.reset(shared.0);
        let published = published.into_iter().map(|event| event.0).collect();
        let common = Common { now, published, reports: Vec::new() };
        let mut refill = agent.refill(common, machines::most_slots(self.transaction)?);
        machines::each_latest(self.transaction, iter::empty(), |(slot, bytes)| {
            let name = MachineName(bytes);
            let SavedMachine { id, standing, machine } =
                self.decode((Part::Machines, slot), bytes, &name)?;
            let state = match machine {
                Some(ByScript(machine)) => SlotState::Live { id, machine, standing },
                None => SlotState::Spent(id),
            };
            refill.put(state).map_err(|cause| misfit(&name, cause))
        })?;
        agent.mark_saved();
        Ok(())
    }

    pub fn meta<T: DeserializeOwned>(&mut self, key: u64, name: &str) -> Result<T, Fault> {
        let missing = || Fault(ErrorKind::damaged(format_args!("{name} is missing")));
        let record = self.transaction.open_table(META)?.get_owned(key)?.ok_or_else(missing)?;
        self.decode((Part::Meta, key), record.value(), &name)
    }

    /// The reports that have not been confirmed, of the store with this number.
    pub fn reports<P: Persistent>(
        &mut self,
        store: u64,
    ) -> Result<VecDeque<(OutputId, Report<P>)>, Fault> {
        let mut reports = VecDeque::new();
        for record in self.transaction.open_table(OUTBOX)?.iter()? {
            let (key, bytes) = record?;
            let (number, bytes) = (key.value(), bytes.value());
            let key = (Part::Outbox, number);
            let saved = self.decode(key, bytes, &format_args!("report {number}"))?;
            reports.push_back((OutputId { store, number }, report::restore(saved)));
        }
        Ok(reports)
    }

    pub fn recall_inputs(&self, seen: &mut Seen) -> Result<(), Fault> {
        for record in self.transaction.open_table(INPUTS)?.iter()? {
            let (key, digests) = record?;
            seen.restore(key.value(), digests.value().as_chunks().0.to_vec());
        }
        Ok(())
    }

    fn decode<T: DeserializeOwned>(
        &mut self,
        key: (Part, u64),
        bytes: &[u8],
        name: &dyn fmt::Display,
    ) -> Result<T, Fault> {
        let decoded = decode(bytes).or_else(|error| {
            let edited = self.migration.as_mut().ok_or(error)?(bytes)?;
            self.migrated.put_bytes(key, &edited);
            decode(&edited)
        });
        decoded.map_err(|cause| misfit(name, cause))
    }
}

fn misfit(record: &dyn fmt::Display, cause: snapshot::Error) -> Fault {
    Fault(ErrorKind::Misfit { record: record.to_string(), cause })
}

/// Names a machine by the id in its record, which is read only if an error needs it.
struct MachineName<'a>(&'a [u8]);

impl fmt::Display for MachineName<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match decode::<SavedMachine<IgnoredAny>>(self.0) {
            Ok(saved) => write!(f, "machine {}", saved.id),
            Err(_) => f.write_str("a machine"),
        }
    }
}
