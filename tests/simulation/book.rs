//! The audit's record of one store: all that it is known to have committed.
//!
//! A backup of the store takes a copy of its book. So when a backup is restored, the book forgets
//! just what the store may forget, and every rule holds as before.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use fsm_runtime::store::{Handled, OutputId};
use fsm_runtime::{Agent, MachineId};

use crate::facts::{Cause, Moment, Serial, Token};

#[derive(Clone)]
pub struct Book {
    pub agent: Agent,
    pub released: BTreeSet<OutputId>,
    /// The machine of each step.
    pub steps: BTreeMap<Serial, MachineId>,
    /// The last step of each machine that has not finished.
    pub live: BTreeMap<MachineId, Serial>,
    /// The step that each input made, or `None` if it was refused.
    pub outcomes: BTreeMap<Cause, Option<Serial>>,
    /// What a repeat of each acknowledged request must be told.
    pub answers: BTreeMap<Token, Handled>,
    /// The machines that the operator has tried to cancel.
    pub given_up: BTreeSet<MachineId>,
    /// The parcels that another copy of the store took from the server.
    pub missed: Vec<String>,
    /// The last moment at which the store is known to have read the system's clock.
    pub clock_read: Moment,
    /// How far its clock may have run ahead, by steps of the system's that it could not see.
    pub lead: Duration,
}

impl Book {
    pub fn new(agent: Agent, now: Moment) -> Self {
        Self {
            agent,
            released: BTreeSet::new(),
            steps: BTreeMap::new(),
            live: BTreeMap::new(),
            outcomes: BTreeMap::new(),
            answers: BTreeMap::new(),
            given_up: BTreeSet::new(),
            missed: Vec::new(),
            clock_read: now,
            lead: Duration::ZERO,
        }
    }

    /// A store cannot tell a step of the clock since its last commit from time spent closed.
    pub fn open(&mut self, now: Moment) {
        self.lead += now.set_forward - self.clock_read.set_forward;
    }

    pub fn last_step(&self) -> Serial {
        self.steps.last_key_value().map_or(0, |(serial, _)| *serial)
    }

    /// Whether the machine is sure to be there.
    pub fn holds(&self, id: MachineId) -> bool {
        self.live.contains_key(&id) && !self.given_up.contains(&id)
    }
}
