//! Listing the machines that a coordinator holds, a little at a time.

use fsm_engine::__private::snapshot::ByScript;
use fsm_engine::{MachineId, Observer};

use super::catalog::{Catalog, Saved};
use super::listing::Ages;
use super::records::Reading;
use super::saver::save;
use super::{Cursor, Filter, Page, Status, Timestamp};
use crate::Coordinator;
use crate::coordinator::Since;
use crate::snapshot::Persistent;
use crate::snapshot::coordinator::SavedMachine;

/// The work of one part of a page, where looking at a slot counts as 1. It is about a millisecond.
const EFFORT: usize = 1 << 16;
/// What it counts to save a byte of a machine, and to make a status of one.
const SAVING: usize = 1;
const DESCRIBING: usize = 2;

pub(super) struct Survey<'a, P: Persistent, O> {
    pub agent: &'a Coordinator<P, O>,
    pub catalog: &'a Catalog,
    pub clock: Reading,
}

impl<P: Persistent, O: Observer> Survey<'_, P, O> {
    pub fn status(&self, id: MachineId) -> Option<Status> {
        self.describe(id, record_of(id, self.agent.get(id)?, &mut Vec::new())?)
    }

    /// As much of a page as can be found in a short time.
    pub fn part(&self, filter: &Filter) -> Page {
        let wanted = self.wanted_states(filter);
        let (mut page, mut effort, mut bytes) = (Page::default(), 0, Vec::new());
        if self.agent.is_empty() || !wanted.iter().flatten().any(|&it| it) {
            return page;
        }
        for (slot, live) in (filter.start..).zip(self.agent.slots_from(filter.start)) {
            if effort >= EFFORT || page.machines.len() >= filter.limit {
                page.next = Some(Cursor(slot));
                break;
            }
            effort += 1;
            let Some((id, machine)) = live else { continue };
            let mut is_wanted = false;
            machine.visit_states(|leaf| is_wanted |= wanted[machine.script_index()][leaf]);
            let script = self.catalog.scripts.get(machine.script_index());
            if !is_wanted || !filter.admits_age(self.ages(id), script, self.clock.wall_time()) {
                continue;
            }
            let Some(saved) = record_of(id, machine, &mut bytes) else { continue };
            effort += SAVING * saved.whole.len();
            // The names in a record may be serde's and not the script's, so only the key is asked.
            if filter
                .key
                .as_ref()
                .is_none_or(|it| Filter::new().key(it).admits(saved, self.catalog))
            {
                effort += DESCRIBING * saved.whole.len();
                page.machines.extend(self.describe(id, saved));
            }
        }
        page
    }

    /// For each state of each script, whether the filter admits a machine that has it as a leaf.
    fn wanted_states(&self, filter: &Filter) -> Vec<Vec<bool>> {
        let scripts = self.catalog.scripts.iter().map(|script| {
            let is_wanted = filter.script.as_ref().is_none_or(|name| *name == script.name);
            let is_in = |state| filter.state.as_ref().is_none_or(|it| script.is_within(state, it));
            (0..script.states.len()).map(|state| is_wanted && is_in(state)).collect()
        });
        scripts.collect()
    }

    fn ages(&self, id: MachineId) -> Ages<'_> {
        Ages { since: self.agent.since(id), stays: self.agent.stays(id) }
    }

    fn describe(&self, id: MachineId, saved: Saved<'_>) -> Option<Status> {
        let machine = self.agent.get(id)?;
        let mut states = Vec::new();
        machine.visit_states(|leaf| states.push(machine.script().states[leaf].into()));
        let standing = (self.ages(id), self.agent.suspension(id));
        Some(Status { states, ..Status::of(saved, standing, (self.catalog, self.clock))? })
    }
}

/// When a machine entered its states, if a commit were made `now`.
pub(super) fn entered(since: Since, now: Timestamp) -> Option<Timestamp> {
    match since {
        Since::UNKNOWN => None,
        Since::UNCOMMITTED => Some(now),
        Since(millis) => Some(Timestamp::from_unix_millis(millis)),
    }
}

/// Saves a machine to `bytes`, to look at it.
pub(super) fn record_of<'a, P: Persistent>(
    id: MachineId,
    machine: &P,
    bytes: &'a mut Vec<u8>,
) -> Option<Saved<'a>> {
    save(&SavedMachine { id, standing: false, machine: ByScript(machine) }, bytes).ok()?;
    Saved::new(bytes)
}
