//! Reading the records of a file, migrating those that no longer fit, and setting aside those that
//! hold a value which cannot be read.

use std::collections::BTreeSet;
use std::{fmt, iter};

use fsm_engine::__private::snapshot::ByScript;
use fsm_engine::__private::snapshot::by_name::Extensible;
use fsm_engine::{MachineId, Observer, Time, snapshot};
use redb::{ReadTransaction, ReadableTable, TableError};
use serde::de::{DeserializeOwned, IgnoredAny};

use super::batch::Batch;
use super::error::{ErrorKind, Fault};
use super::ids::Seen;
use super::machines;
use super::records::{COMMON_KEY, CommonRecord, INPUTS, META, OUTBOX, Part, SUSPENSIONS, decode};
use super::saver::{Records, script_and_key};
use super::tree::Record;
use crate::coordinator::{Common, Saver, SlotState, Suspension, Suspensions};
use crate::snapshot::coordinator::{SavedMachine, Shared};
use crate::snapshot::{Persistent, report};
use crate::{Abort, Coordinator, Report};

pub(super) type Migration = Box<dyn FnMut(&[u8]) -> Result<Vec<u8>, snapshot::Error> + Send>;

/// The number of a report that has not been confirmed, and the report unless it is held back.
type Unconfirmed<P> = (u64, Option<Report<P>>);

/// Stands for the machine of a report that names none.
const NO_MACHINE: MachineId = MachineId::new(u64::MAX).expect("it is not zero");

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
        let mut unreadable = Vec::new();
        machines::each_latest(self.transaction, iter::empty(), |(slot, bytes)| {
            let name = MachineName(bytes);
            let filled = match self.decode((Part::Machines, slot), bytes) {
                Ok(SavedMachine { id, standing, machine: Some(ByScript(machine)) }) => {
                    refill.put(SlotState::Live { id, machine, standing })
                }
                Ok(SavedMachine { id, .. }) => refill.put(SlotState::Spent(id)),
                Err(error) => match name.id().filter(|_| error.is_about_a_value()) {
                    Some(id) => {
                        unreadable.push((id, script_and_key::<P>(bytes), error));
                        refill.hold(id)
                    }
                    None => Err(error),
                },
            };
            filled.map_err(|cause| misfit(&name, cause))
        })?;

        let suspensions = self.suspensions::<P>()?;
        // Several new refusals, and no machine that fits, are the doing of a changed type.
        let mut new = unreadable.iter().filter(|(id, ..)| suspensions.get(*id).is_none());
        if let Some((id, _, error)) = new.nth(1).filter(|_| agent.is_empty()) {
            return Err(misfit(&format_args!("machine {id}"), error.clone()));
        }
        agent.undo_with(Box::new(Records::default()), suspensions);
        agent.mark_saved();
        for (id, script_and_key, error) in unreadable {
            agent.suspend_unreadable(id, script_and_key, error.to_string());
        }
        Ok(())
    }

    fn suspensions<P: Persistent>(&mut self) -> Result<Suspensions, Fault> {
        let mut suspensions = Suspensions::default();
        let table = match self.transaction.open_table(SUSPENSIONS) {
            Err(TableError::TableDoesNotExist(_)) => return Ok(suspensions),
            table => table?,
        };
        for record in table.iter()? {
            let (key, bytes) = record?;
            let id = MachineId::new(key.value()).unwrap_or(NO_MACHINE);
            let name = format!("the suspension of machine {id}");
            let mut suspension: Suspension =
                decode(bytes.value()).map_err(|it| misfit(&name, it))?;
            if self.migrate_inputs::<P>(&mut suspension).map_err(|it| misfit(&name, it))? {
                self.migrated.put((Part::Suspensions, id.get()), &suspension, &name)?;
            }
            let unstarted = suspension.unstarted.as_deref();
            if let Some(script) = P::SCRIPTS.iter().position(|it| Some(it.name) == unstarted)
                && let Some(trigger) = suspension.inputs.first()
            {
                let key = Saver::<P>::key_in(&Records::default(), script, &trigger.bytes);
                suspensions.stand_in(id, script, key);
            }
            suspensions.restore(id, suspension);
        }
        Ok(suspensions)
    }

    /// Makes the input that waits for a machine fit the script, and tells whether it edited any.
    fn migrate_inputs<P: Persistent>(
        &mut self,
        suspension: &mut Suspension,
    ) -> Result<bool, snapshot::Error> {
        let mut has_edited = false;
        for input in &mut suspension.inputs {
            match self.decode_or_edit::<report::Owned<P>>(&input.bytes) {
                Ok((_, Some(edited))) => (input.bytes, has_edited) = (edited, true),
                Err(error) if !error.is_about_a_value() => return Err(error),
                _ => {}
            }
        }
        Ok(has_edited)
    }

    pub fn meta<T: DeserializeOwned>(&mut self, key: u64, name: &str) -> Result<T, Fault> {
        let missing = || Fault(ErrorKind::damaged(format_args!("{name} is missing")));
        let record = self.transaction.open_table(META)?.get_owned(key)?.ok_or_else(missing)?;
        self.decode((Part::Meta, key), record.value()).map_err(|cause| misfit(&name, cause))
    }

    pub fn reports<P: Persistent, O: Observer>(
        &mut self,
        agent: &mut Coordinator<P, O>,
    ) -> Result<Vec<Unconfirmed<P>>, Fault> {
        let suspensions = agent.suspensions().into_iter().flat_map(Suspensions::iter);
        let held: BTreeSet<_> =
            suspensions.flat_map(|(_, it)| it.outputs.iter().copied()).collect();
        let mut reports = Vec::new();
        for record in self.transaction.open_table(OUTBOX)?.iter()? {
            let (key, bytes) = record?;
            let (number, bytes) = (key.value(), bytes.value());
            let report = match self.decode((Part::Outbox, number), bytes) {
                Err(error) if !error.is_about_a_value() => {
                    return Err(misfit(&format_args!("report {number}"), error));
                }
                _ if held.contains(&number) => None,
                Ok(saved) => Some(report::restore(saved)),
                Err(error) => {
                    let cause = Abort::Unreadable(error.to_string());
                    agent.suspend(machine_of(bytes).unwrap_or(NO_MACHINE), cause, Some(number));
                    None
                }
            };
            reports.push((number, report));
        }
        Ok(reports)
    }

    pub fn recall_inputs(&self, seen: &mut Seen) -> Result<(), Fault> {
        for record in self.transaction.open_table(INPUTS)?.iter()? {
            let (key, group) = record?;
            seen.restore(key.value(), group.value());
        }
        Ok(())
    }

    #[inline]
    fn decode<T: DeserializeOwned>(
        &mut self,
        key: (Part, u64),
        bytes: &[u8],
    ) -> Result<T, snapshot::Error> {
        let (value, edited) = self.decode_or_edit(bytes)?;
        edited.iter().for_each(|edited| self.migrated.put_bytes(key, edited));
        Ok(value)
    }

    /// The value of a record, and its new bytes if it took the migration to read it.
    #[inline]
    fn decode_or_edit<T: DeserializeOwned>(
        &mut self,
        bytes: &[u8],
    ) -> Result<(T, Option<Vec<u8>>), snapshot::Error> {
        decode(bytes).map(|value| (value, None)).or_else(|error| {
            let edited = self.migration.as_mut().ok_or(error)?(bytes)?;
            Ok((decode(&edited)?, Some(edited)))
        })
    }
}

fn misfit(record: &dyn fmt::Display, cause: snapshot::Error) -> Fault {
    Fault(ErrorKind::Misfit { record: record.to_string(), cause })
}

/// The machine that made a report which cannot be read.
fn machine_of(report: &[u8]) -> Option<MachineId> {
    let record = Record::from_bytes(report).ok()?;
    ["emit.id", "finished.id", "send.from.machine"].iter().find_map(|path| record.get(path).ok())
}

/// Names a machine by the id in its record, which is read only if an error needs it.
#[derive(Clone, Copy)]
struct MachineName<'a>(&'a [u8]);

impl MachineName<'_> {
    fn id(self) -> Option<MachineId> {
        Some(decode::<SavedMachine<IgnoredAny>>(self.0).ok()?.id)
    }
}

impl fmt::Display for MachineName<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.id() {
            Some(id) => write!(f, "machine {id}"),
            None => f.write_str("a machine"),
        }
    }
}
