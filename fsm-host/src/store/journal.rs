//! A store without its coordinator: what goes into a commit, and what follows from one.
//!
//! A commit has three steps, so that an async host can leave the slow one to another thread:
//! `prepare`, `Disk::write`, and then `committed`, with the coordinator untouched in between.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use fsm_engine::{Coordinated, Observer, Protocol, Time};
use redb::Database;

use super::batch::Batch;
use super::error::{Error, ErrorKind, Fault};
use super::ids::{OutputId, Seen};
use super::records::{COMMON_KEY, Common, PROGRESS_KEY, Part, Progress, encode};
use super::shapes::Shapes;
use crate::coordinator::slab::{Change, slot_of};
use crate::snapshot::coordinator::{Member, Shared, SharedRef};
use crate::snapshot::{Persistent, report};
use crate::{Coordinator, Report};
use fsm_engine::__private::snapshot::ByScript;
use fsm_engine::__private::snapshot::by_name::Extensible;

pub(crate) struct Journal<P: Protocol> {
    pub disk: Arc<Disk>,
    pub(super) store: u64,
    pub(super) seen: Seen,
    pub(super) shapes: Shapes,
    pub(super) next_output: u64,
    /// Committed reports that the host has not had.
    pub released: VecDeque<(OutputId, Report<P>)>,
    /// The numbers of the reports that were confirmed since the last commit.
    pub(super) confirmed: Vec<u64>,
    /// The record [`Common`] as the file has it, and as the commit under way does.
    pub(super) common: [Vec<u8>; 2],
    /// The agent's time when the store was opened.
    pub(super) opened: (Instant, Time),
}

pub(crate) struct Disk {
    pub(super) path: PathBuf,
    pub(super) database: Database,
    /// After a failed write it is not known what the file holds.
    pub(super) has_failed: AtomicBool,
}

impl Disk {
    pub fn write(&self, batch: Batch) -> Result<(), Error> {
        if self.has_failed.swap(true, Ordering::Relaxed) {
            return Err(Error::new(&self.path, ErrorKind::Stopped));
        }
        batch.write(&self.database).map_err(|fault| Error::new(&self.path, fault.0))?;
        self.has_failed.store(false, Ordering::Relaxed);
        Ok(())
    }
}

impl<P: Protocol> Journal<P> {
    pub fn clock(&self) -> Time {
        self.opened.1 + self.opened.0.elapsed()
    }

    pub fn admit(&mut self, id: &[u8]) -> bool {
        self.seen.admit(id)
    }

    pub fn confirm(&mut self, id: OutputId) {
        if id.store == self.store && id.number < self.next_output {
            self.confirmed.push(id.number);
        }
    }
}

impl<P: Persistent> Journal<P> {
    /// All that has changed since the last commit. The time alone is no change.
    pub fn prepare<O: Observer>(&mut self, agent: &Coordinator<P, O>) -> Result<Batch, Error> {
        self.gather(agent).map_err(|fault| Error::new(&self.disk.path, fault.0))
    }

    fn gather<O: Observer>(&mut self, agent: &Coordinator<P, O>) -> Result<Batch, Fault> {
        let mut batch = Batch::default();
        put_changes(&mut batch, &mut self.shapes, agent.machines.changes())?;
        batch.remove(Part::Outbox, self.confirmed.iter().copied());
        let next_output = put_reports(&mut batch, &mut self.shapes, agent, self.next_output)?;
        if !self.seen.fresh.is_empty() {
            batch.put_bytes((Part::Inputs, self.seen.next_key()), self.seen.fresh.as_flattened());
            batch.remove(Part::Inputs, self.seen.expired());
        }
        let [written, current] = &mut self.common;
        encode_common(&mut self.shapes, agent, current)?;
        if current != written {
            batch.put_bytes((Part::Meta, COMMON_KEY), current);
        }
        if !batch.is_empty() || next_output != self.next_output {
            let progress = Progress { now: agent.now(), next_output };
            batch.put((Part::Meta, PROGRESS_KEY), &progress, "the time")?;
        }
        Ok(batch)
    }
}

impl<P: Coordinated> Journal<P> {
    /// Releases the reports of the batch that has just been written.
    pub fn committed<O: Observer>(&mut self, agent: &mut Coordinator<P, O>) {
        agent.machines.forget_changes();
        self.confirmed.clear();
        if !self.seen.fresh.is_empty() {
            self.seen.committed();
        }
        self.common.swap(0, 1);
        for report in agent.drain() {
            let id = OutputId { store: self.store, number: self.next_output };
            self.released.push_back((id, report));
            self.next_output += 1;
        }
    }
}

pub(super) fn put_changes<'a, P: Persistent + 'a>(
    batch: &mut Batch,
    shapes: &mut Shapes,
    changes: impl Iterator<Item = Change<'a, P>>,
) -> Result<(), Fault> {
    for change in changes {
        let member = match change {
            Change::Live { id, machine, standing } => {
                Member { id, standing, machine: Some(ByScript(machine)) }
            }
            Change::Spent(id) => Member { id, standing: false, machine: None },
        };
        let key = (Part::Machines, slot_of(member.id).into());
        let bytes = batch.put(key, &member, format_args!("machine {}", member.id))?;
        shapes.check::<Member<Option<ByScript<P>>>>(
            &member,
            bytes,
            format_args!("machine {}", member.id),
        )?;
    }
    Ok(())
}

/// Numbers the coordinator's reports from `first`, and gives the number that follows.
pub(super) fn put_reports<P: Persistent, O>(
    batch: &mut Batch,
    shapes: &mut Shapes,
    agent: &Coordinator<P, O>,
    first: u64,
) -> Result<u64, Fault> {
    let reports = &agent.router.reports;
    for (number, report) in (first..).zip(reports) {
        let Some(saved) = report::save(report) else { continue };
        let bytes = batch.put((Part::Outbox, number), &saved, format_args!("report {number}"))?;
        shapes.check::<report::Owned<P>>(&saved, bytes, format_args!("report {number}"))?;
    }
    Ok(first + reports.len() as u64)
}

pub(super) fn encode_common<P: Persistent, O: Observer>(
    shapes: &mut Shapes,
    agent: &Coordinator<P, O>,
    bytes: &mut Vec<u8>,
) -> Result<(), Fault> {
    let published = agent.router.published.iter().map(Extensible).collect();
    bytes.clear();
    let (common, record) =
        (Common { shared: SharedRef::<P>(agent.shared()), published }, "the shared variables");
    encode(&common, bytes, record)?;
    shapes.check::<Common<Shared<P>, Extensible<P::Event>>>(&common, bytes, record)
}
