//! A store without its coordinator: what goes into a commit, and what follows from one.
//!
//! A commit has two steps, so that an async host can leave the slow one to another thread:
//! [`Journal::prepare`] and [`Disk::write`]. The coordinator may go on in between.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Instant;

use fsm_engine::__private::snapshot::ByScript;
use fsm_engine::__private::snapshot::by_name::Extensible;
use fsm_engine::{Observer, Protocol, Time};

use super::batch::Batch;
use super::disk::Disk;
use super::error::{Error, Fault};
use super::ids::{OutputId, Seen};
use super::records::{COMMON_KEY, CommonRecord, PROGRESS_KEY, Part, Progress, encode};
use super::shapes::Shapes;
use crate::coordinator::SlotState;
use crate::snapshot::coordinator::{SavedMachine, Shared, SharedRef};
use crate::snapshot::{Persistent, report};
use crate::{Coordinator, Report};

pub(super) struct Journal<P: Protocol> {
    pub disk: Arc<Disk>,
    pub store: u64,
    pub seen: Seen,
    pub shapes: Shapes,
    pub next_output: u64,
    /// The reports of prepared commits that the host has not had.
    pub output: VecDeque<(OutputId, Report<P>)>,
    /// The numbers of the reports that were confirmed since the last commit.
    pub confirmed: Vec<u64>,
    /// The [`CommonRecord`] of the last commit, and room for that of the next.
    pub common: [Vec<u8>; 2],
    /// The agent's time when the store was opened.
    pub opened: (Instant, Time),
}

impl<P: Protocol> Journal<P> {
    pub fn clock(&self) -> Time {
        self.opened.1 + self.opened.0.elapsed()
    }

    /// Takes the oldest report, if its commit is on the disk.
    pub fn next_output(&mut self) -> Option<(OutputId, Report<P>)> {
        self.output.front().filter(|(id, _)| self.disk.has_released(id.number))?;
        self.output.pop_front()
    }

    pub fn confirm(&mut self, id: OutputId) {
        if id.store == self.store && self.disk.has_released(id.number) {
            self.confirmed.push(id.number);
        }
    }
}

impl<P: Protocol> Drop for Journal<P> {
    fn drop(&mut self) {
        self.disk.close();
    }
}

impl<P: Persistent> Journal<P> {
    /// Leaves all that has changed for the disk's next write, and tells whether there is any. The
    /// time alone is no change.
    pub fn prepare<O: Observer>(&mut self, agent: &mut Coordinator<P, O>) -> Result<bool, Error> {
        self.disk.check()?;
        let batch = self.gather(agent).map_err(|fault| self.disk.error(fault.0))?;
        if batch.is_empty() {
            return Ok(false);
        }
        agent.mark_saved();
        self.confirmed.clear();
        if !self.seen.fresh.is_empty() {
            self.seen.committed();
        }
        self.common.swap(0, 1);
        for report in agent.drain() {
            let id = OutputId { store: self.store, number: self.next_output };
            self.output.push_back((id, report));
            self.next_output += 1;
        }
        self.disk.enqueue(batch, self.next_output);
        Ok(true)
    }

    fn gather<O: Observer>(&mut self, agent: &Coordinator<P, O>) -> Result<Batch, Fault> {
        let mut batch = Batch::default();
        put_slots(&mut batch, &mut self.shapes, agent.changed_slots())?;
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

pub(super) fn put_slots<'a, P: Persistent + 'a>(
    batch: &mut Batch,
    shapes: &mut Shapes,
    slots: impl Iterator<Item = SlotState<&'a P>>,
) -> Result<(), Fault> {
    for state in slots {
        let (id, key) = (state.id(), (Part::Machines, state.slot().into()));
        let saved = match state {
            SlotState::Live { machine, standing, .. } => {
                SavedMachine { id, standing, machine: Some(ByScript(machine)) }
            }
            SlotState::Spent(_) => SavedMachine { id, standing: false, machine: None },
        };
        let bytes = batch.put(key, &saved, format_args!("machine {id}"))?;
        shapes.check::<SavedMachine<Option<ByScript<P>>>>(
            &saved,
            bytes,
            format_args!("machine {id}"),
        )?;
    }
    Ok(())
}

/// Numbers the coordinator's reports from `first`, and gives the number that follows.
pub(super) fn put_reports<P: Persistent, O: Observer>(
    batch: &mut Batch,
    shapes: &mut Shapes,
    agent: &Coordinator<P, O>,
    first: u64,
) -> Result<u64, Fault> {
    for (number, report) in (first..).zip(agent.reports()) {
        let Some(saved) = report::save(report) else { continue };
        let bytes = batch.put((Part::Outbox, number), &saved, format_args!("report {number}"))?;
        shapes.check::<report::Owned<P>>(&saved, bytes, format_args!("report {number}"))?;
    }
    Ok(first + agent.reports().len() as u64)
}

pub(super) fn encode_common<P: Persistent, O: Observer>(
    shapes: &mut Shapes,
    agent: &Coordinator<P, O>,
    bytes: &mut Vec<u8>,
) -> Result<(), Fault> {
    let published = agent.published().map(Extensible).collect();
    bytes.clear();
    let (common, record) = (
        CommonRecord { shared: SharedRef::<P>(agent.shared()), published },
        "the shared variables",
    );
    encode(&common, bytes, record)?;
    shapes.check::<CommonRecord<Shared<P>, Extensible<P::Event>>>(&common, bytes, record)
}
