//! Reading the records of a file, migrating those that no longer fit, and setting aside those that
//! hold a value which cannot be read.

use std::collections::BTreeSet;
use std::fmt;
use std::ops::ControlFlow;

use fsm_engine::__private::snapshot::ByScript;
use fsm_engine::__private::snapshot::by_name::Extensible;
use fsm_engine::{MachineId, Observer, Time, snapshot};
use redb::ReadTransaction;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::batch::Batch;
use super::catalog::{Catalog, Saved};
use super::error::{ErrorKind, Fault};
use super::file::machines::{self, Slot};
use super::file::tables::Table;
use super::history::write_happening;
use super::ids::Seen;
use super::progress::Gauge;
use super::records::{COMMON_KEY, CommonRecord, Part, decode};
use super::saver::{Records, SlotRecord, script_and_key};
use super::{Record, Retention, Task, stays};
use crate::coordinator::{Chronicle, Common, Saver, SlotState, Suspension, Suspensions};
use crate::snapshot::coordinator::{SavedMachine, Shared};
use crate::snapshot::{Persistent, report};
use crate::{Abort, Coordinator, Report};

pub(super) type Migration = Box<dyn FnMut(&[u8]) -> Result<Vec<u8>, snapshot::Error> + Send>;

/// The number of a report that has not been confirmed, and the report unless it is held back.
pub(super) type Unconfirmed<P> = (u64, Option<Report<P>>);

/// What a machine's record takes in a block, beside itself.
const LEAST_RECORD_BYTES: u64 = 16;

/// Stands for the machine of a report that names none.
const NO_MACHINE: MachineId = MachineId::new(u64::MAX).expect("it is not zero");

pub(super) struct Loader<'a> {
    pub transaction: &'a ReadTransaction,
    pub catalog: Catalog,
    /// Whether records may have names that the catalog has yet to learn.
    pub has_new_names: bool,
    pub migration: Option<Migration>,
    /// The records that the migration has edited.
    pub migrated: Batch,
    pub gauge: Gauge<'static>,
}

impl Loader<'_> {
    /// Replaces all that `agent` holds, but for its limit and its observer. The records of
    /// the machines take at most so many `bytes`.
    pub fn refill<P: Persistent, O: Observer>(
        &mut self,
        agent: &mut Coordinator<P, O>,
        (now, bytes): (Time, u64),
        retention: Retention,
    ) -> Result<(), Fault> {
        let CommonRecord::<Shared<P>, Extensible<_>> { shared, published } = self.common()?;
        agent.reset(shared.0);
        let published = published.into_iter().map(|event| event.0).collect();
        let common = Common { now, published, reports: Vec::new() };
        let mut refill = agent.refill(common, (bytes / LEAST_RECORD_BYTES) as usize);
        let (mut unreadable, mut chronicle) = (Vec::new(), Chronicle::new(P::TREES));
        machines::each(self.transaction, 0, |slot @ Slot { bytes, .. }| {
            self.gauge.advance(LEAST_RECORD_BYTES + bytes.len() as u64);
            let name = MachineName(bytes);
            let decoded = self.decode_slot::<P>(slot);
            let filled = match decoded {
                Ok(SavedMachine { id, standing, machine: Some(ByScript(machine)) }) => {
                    let script = &self.catalog.scripts[machine.script_index()];
                    refill.put(SlotState::Live { id, machine, standing }).map(|()| {
                        chronicle.set_since(id, slot.since);
                        chronicle.set_stays(id, stays::read(bytes, script));
                    })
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
            filled.map(ControlFlow::Continue).map_err(|cause| misfit(&name, cause))
        })?;

        let saver = Records::new(self.catalog.clone());
        let suspensions = self.suspensions::<P>(&saver)?;
        // Several new refusals, and no machine that fits, are the doing of a changed type.
        let mut new = unreadable.iter().filter(|(id, ..)| suspensions.get(*id).is_none());
        if let Some((id, _, error)) = new.nth(1).filter(|_| agent.is_empty()) {
            return Err(misfit(&format_args!("machine {id}"), error.clone()));
        }
        let write = retention.is_on().then_some(write_happening as _);
        agent.undo_with(Box::new(saver), (suspensions, chronicle), write);
        agent.mark_saved();
        for (id, script_and_key, error) in unreadable {
            agent.suspend_unreadable(id, script_and_key, error.to_string());
        }
        Ok(())
    }

    #[inline]
    fn decode_slot<P: Persistent>(
        &mut self,
        slot: Slot<'_>,
    ) -> Result<SlotRecord<P>, snapshot::Error> {
        let (record, edited) = self.decode_or_edit::<SlotRecord<P>>(slot.bytes)?;
        if let Some(bytes) = &edited {
            self.migrated
                .put_slot_and(Slot { bytes, ..slot }, |to| to.extend(stays::saved(slot.bytes)));
        }
        if self.has_new_names
            && let Some(ByScript(machine)) = &record.machine
            && let Some(saved) = Saved::new(edited.as_deref().unwrap_or(slot.bytes))
        {
            self.catalog.scripts[machine.script_index()].learn(saved, record.id, machine);
        }
        Ok(record)
    }

    fn suspensions<P: Persistent>(&mut self, saver: &Records) -> Result<Suspensions, Fault> {
        let mut suspensions = Suspensions::default();
        Table::Suspensions.each(self.transaction, |key, bytes| {
            let id = MachineId::new(key).unwrap_or(NO_MACHINE);
            let name = format!("the suspension of machine {id}");
            let mut suspension: Suspension = decode(bytes).map_err(|it| misfit(&name, it))?;
            if self.migrate_inputs::<P>(&mut suspension).map_err(|it| misfit(&name, it))? {
                self.migrated.put((Part::Suspensions, id.get()), &suspension, &name)?;
            }
            let unstarted = suspension.unstarted.as_deref();
            if let Some(script) = P::SCRIPTS.iter().position(|it| Some(it.name) == unstarted)
                && let Some(trigger) = suspension.inputs.first()
            {
                let key = Saver::<P>::key_in(saver, script, &trigger.bytes);
                suspensions.stand_in(id, script, key);
            }
            suspensions.restore(id, suspension);
            Ok(())
        })?;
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

    fn common<T: DeserializeOwned>(&mut self) -> Result<T, Fault> {
        let name = "the record of the shared variables";
        let missing = || Fault(ErrorKind::damaged(format_args!("{name} is missing")));
        let record = Table::Meta.get(self.transaction, COMMON_KEY)?.ok_or_else(missing)?;
        self.decode((Part::Meta, COMMON_KEY), &record).map_err(|cause| misfit(&name, cause))
    }

    pub fn reports<P: Persistent, O: Observer>(
        &mut self,
        agent: &mut Coordinator<P, O>,
    ) -> Result<Vec<Unconfirmed<P>>, Fault> {
        let suspensions = agent.suspensions().into_iter().flat_map(Suspensions::iter);
        let held: BTreeSet<_> =
            suspensions.flat_map(|(_, it)| it.outputs.iter().copied()).collect();
        let mut reports = Vec::new();
        Table::Outbox.each(self.transaction, |number, bytes| {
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
            Ok(())
        })?;
        Ok(reports)
    }

    pub fn recall_inputs(&self, seen: &mut Seen) -> Result<(), Fault> {
        Table::Inputs.each(self.transaction, |key, group| {
            seen.restore(key, group);
            Ok(())
        })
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
            let value = decode(&edited)?;
            self.gauge.turn_to(Task::Migrating);
            Ok((value, Some(edited)))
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
