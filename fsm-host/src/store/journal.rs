//! A store without its coordinator: what goes into a commit, and what follows from one.
//!
//! A commit has two steps, so that an async host can leave the slow one to another thread:
//! [`Journal::prepare`] and [`Disk::write`]. The coordinator may go on in between.

use std::collections::VecDeque;
use std::sync::Arc;

use fsm_engine::__private::snapshot::ByScript;
use fsm_engine::__private::snapshot::by_name::Extensible;
use fsm_engine::{Observer, Protocol};

use super::batch::Batch;
use super::catalog::Catalog;
use super::clock::Clock;
use super::error::{Error, Fault};
use super::file::Disk;
use super::file::machines::Slot;
use super::history::stamp;
use super::ids::{Lives, OutputId, Seen};
use super::records::{
    COMMON_KEY, CommonRecord, POSITION_KEY, Part, Position, Reading, decode, unserializable,
};
use super::saver::{SlotRecord, save};
use super::shapes::Shapes;
use super::stays;
use crate::coordinator::{Since, SlotState};
use crate::snapshot::coordinator::{SavedMachine, Shared, SharedRef};
use crate::snapshot::{Persistent, report};
use crate::{Abort, Coordinator, Report};

/// How many bytes are set aside for the history of the next commit, at most.
const MOST_KEPT_ROOM: usize = 4 << 20;

pub(super) struct Journal<P: Protocol> {
    pub disk: Arc<Disk>,
    /// The number that was drawn when the file was made.
    #[cfg(feature = "tokio")]
    pub store: u64,
    pub catalog: Catalog,
    pub clock: Clock,
    pub lives: Lives,
    pub seen: Seen,
    pub shapes: Shapes,
    pub next_output: u64,
    /// The reports of prepared commits that the host has not had.
    pub output: VecDeque<(OutputId, Report<P>)>,
    /// The numbers of the reports that were confirmed since the last commit.
    pub confirmed: Vec<u64>,
    /// The [`CommonRecord`] of the last commit, and room for that of the next.
    pub common: [Vec<u8>; 2],
}

impl<P: Protocol> Journal<P> {
    /// Takes the oldest report, if its commit is on the disk.
    pub fn next_output(&mut self) -> Option<(OutputId, Report<P>)> {
        self.output.front().filter(|(id, _)| self.disk.has_released(id.number))?;
        self.output.pop_front()
    }

    pub fn confirm(&mut self, id: OutputId) {
        if self.lives.id_of(id.number) == id && self.disk.has_released(id.number) {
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
        let reading = self.clock.read();
        let batch = self.free_outputs(agent).and_then(|()| self.gather(agent, reading));
        let mut batch = batch.map_err(|fault| self.disk.error(fault.0))?;
        let now = reading.wall_time();
        agent.date_moves(Since(now.unix_millis()));
        agent.mark_saved();
        if batch.is_empty() {
            return Ok(false);
        }
        batch.history = agent.chronicle_mut().map(|chronicle| {
            let room = Vec::with_capacity(chronicle.entries.len().min(MOST_KEPT_ROOM));
            let mut entries = std::mem::replace(&mut chronicle.entries, room);
            stamp(&mut entries, now);
            (entries, now)
        });
        agent.suspensions_mut().into_iter().for_each(|it| it.changes = Default::default());
        self.confirmed.clear();
        self.seen.committed();
        self.common.swap(0, 1);
        self.clock.note(reading);
        for report in agent.drain() {
            self.output.push_back((self.lives.id_of(self.next_output), report));
            self.next_output += 1;
        }
        self.disk.enqueue(batch, self.next_output);
        Ok(true)
    }

    /// Releases the reports that suspensions have held back. A resumed machine's keep their ids.
    fn free_outputs<O: Observer>(&mut self, agent: &mut Coordinator<P, O>) -> Result<(), Fault> {
        let freed = agent.suspensions_mut().map(|it| std::mem::take(&mut it.changes.freed_outputs));
        for freed in freed.unwrap_or_default() {
            let (id, number) = (freed.machine, freed.number);
            let Some(bytes) = self.disk.report(number)? else { continue };
            let read = decode(&bytes).map_err(|error| Abort::Unreadable(error.to_string()));
            match (read.map(report::restore), freed.is_resumed) {
                (Ok(report), true) => self.output.push_back((self.lives.id_of(number), report)),
                (Err(cause), true) => agent.suspend(id, cause, Some(number)),
                (read, false) => {
                    self.confirmed.push(number);
                    agent.push_report(match read {
                        // Its handler would only panic again.
                        Ok(Report::Emit { id, item }) => Report::Unhandled { id, item },
                        Ok(report) => report,
                        Err(cause) => Report::Aborted { id, machine: None, cause },
                    });
                }
            }
        }
        Ok(())
    }

    fn gather<O: Observer>(
        &mut self,
        agent: &Coordinator<P, O>,
        reading: Reading,
    ) -> Result<Batch, Fault> {
        let mut batch = Batch::default();
        let (now, mut bytes) = (Since(reading.wall_time().unix_millis()), Vec::new());
        for state in agent.changed_slots() {
            let (number, since) = (state.slot(), agent.since(state.id()));
            let has_moved = since == Since::UNCOMMITTED;
            let (stays, states) = match &state {
                SlotState::Live { id, machine, .. } => {
                    (agent.stays(*id), P::SCRIPTS[machine.script_index()].states)
                }
                SlotState::Spent(_) => Default::default(),
            };
            let bytes = match (&state, agent.checkpoint(state.id())) {
                (SlotState::Live { .. }, Some(it)) if it.is_new || has_moved => &it.bytes,
                (SlotState::Live { .. }, Some(_)) => continue,
                // What is saved of it is sounder than what is in memory.
                (SlotState::Live { id, .. }, None) if agent.suspension(*id).is_some() => continue,
                _ => save_slot(state, &mut self.shapes, &mut bytes).map(|()| &bytes)?,
            };
            let slot = Slot { number, since: if has_moved { now } else { since }, bytes };
            batch.put_slot_and(slot, |to| stays::write(stays, states, to));
        }
        batch.remove(Part::Outbox, self.confirmed.iter().copied());
        put_suspensions(&mut batch, agent)?;
        let next_output = put_reports(&mut batch, &mut self.shapes, agent, self.next_output)?;
        if self.seen.has_fresh() {
            self.seen
                .fresh_groups()
                .for_each(|(key, it)| batch.put_bytes((Part::Inputs, key), &it));
            batch.remove(Part::Inputs, self.seen.expired());
        }
        let [written, current] = &mut self.common;
        encode_common(agent, current)?;
        if current != written {
            check_common::<P>(current)?;
            batch.put_bytes((Part::Meta, COMMON_KEY), current);
        }
        let has_news = next_output != self.next_output || agent.has_new_history();
        if !batch.is_empty() || has_news || self.clock.has_drifted(reading) {
            let (now, lives) = (agent.now(), self.lives.0.clone());
            let clock = Some(Reading { agent: now.max(reading.agent), ..reading });
            let position = Position { now, next_output, clock, lives };
            batch.put((Part::Meta, POSITION_KEY), &position, "the time")?;
        }
        Ok(batch)
    }
}

/// Replaces `bytes` with the record of a slot.
pub(super) fn save_slot<P: Persistent>(
    state: SlotState<&P>,
    shapes: &mut Shapes,
    bytes: &mut Vec<u8>,
) -> Result<(), Fault> {
    let id = state.id();
    let saved = match state {
        SlotState::Live { machine, standing, .. } => {
            SavedMachine { id, standing, machine: Some(ByScript(machine)) }
        }
        SlotState::Spent(_) => SavedMachine { id, standing: false, machine: None },
    };
    let checked = save(&saved, bytes).and_then(|()| shapes.check::<SlotRecord<P>>(&saved, bytes));
    checked.map_err(|cause| unserializable(format_args!("machine {id}"), cause))
}

fn put_suspensions<P: Persistent, O: Observer>(
    batch: &mut Batch,
    agent: &Coordinator<P, O>,
) -> Result<(), Fault> {
    let Some(suspensions) = agent.suspensions() else { return Ok(()) };
    for &id in &suspensions.changes.machines {
        match suspensions.get(id) {
            Some(it) => batch.put((Part::Suspensions, id.get()), it, "a suspension")?,
            None => batch.remove(Part::Suspensions, [id.get()].into_iter()),
        }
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
    let mut bytes = Vec::new();
    for (number, report) in (first..).zip(agent.reports()) {
        let Some(saved) = report::save(report) else { continue };
        let is_input = matches!(report, Report::DeadLetter { .. } | Report::Failed { .. });
        // Steps have checked their own output.
        let is_checked = !is_input && agent.suspensions().is_some();
        let written = save(&saved, &mut bytes).and_then(|()| match is_checked {
            true => Ok(()),
            false => shapes.check::<report::Owned<P>>(&saved, &bytes),
        });
        match written {
            Ok(()) => batch.put_bytes((Part::Outbox, number), &bytes),
            // Input that cannot be saved is reported once, and must not stop every commit.
            Err(_) if is_input => {}
            Err(cause) => return Err(unserializable(format_args!("report {number}"), cause)),
        }
    }
    Ok(first + agent.reports().len() as u64)
}

pub(super) fn encode_common<P: Persistent, O: Observer>(
    agent: &Coordinator<P, O>,
    bytes: &mut Vec<u8>,
) -> Result<(), Fault> {
    let published = agent.published().map(Extensible).collect();
    let common = CommonRecord { shared: SharedRef::<P>(agent.shared()), published };
    save(&common, bytes).map_err(|cause| unserializable("the shared variables", cause))
}

/// No file opens without this record, so each value of it is read back, and not only each shape.
pub(super) fn check_common<P: Persistent>(bytes: &[u8]) -> Result<(), Fault> {
    decode::<CommonRecord<Shared<P>, Extensible<P::Event>>>(bytes).map(drop).map_err(|error| {
        unserializable("the shared variables", format_args!("it could not be read back: {error}"))
    })
}
