//! How long a machine waits before a rule that keeps failing is tried again.

use std::hash::{DefaultHasher, Hasher};
use std::time::Duration;

use fsm_engine::__private::hosting;
use fsm_engine::{Machine, MachineId, Time};
use hashbrown::HashMap;

/// The machines whose last pulse failed. The first retry of each comes with the next round.
#[derive(Default)]
pub(super) struct Backoff(HashMap<MachineId, Retry>);

struct Retry {
    at: Time,
    next_pause: Duration,
    /// A digest of the states in which it failed.
    state: u64,
}

fn states_of(machine: &impl Machine) -> u64 {
    let mut digest = DefaultHasher::new();
    machine.visit_states(|leaf| digest.write_usize(leaf));
    digest.finish()
}

impl Backoff {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether a machine that has no timer due is to sit out a round.
    pub fn holds_back(&self, id: MachineId, machine: &impl Machine, now: Time) -> bool {
        self.0.get(&id).is_some_and(|retry| now < retry.at && retry.state == states_of(machine))
            && machine.next_timer().is_none_or(|deadline| now < deadline)
    }

    pub fn failed(&mut self, id: MachineId, machine: &impl Machine, now: Time) {
        let state = states_of(machine);
        let last = self.0.get(&id).filter(|retry| retry.state == state);
        let pause = last.map_or(Duration::ZERO, |retry| retry.next_pause);
        let next_pause = hosting::longer_pause(pause);
        self.0.insert(id, Retry { at: now + pause, next_pause, state });
    }

    pub fn succeeded(&mut self, id: MachineId) {
        self.0.remove(&id);
    }

    pub fn retain(&mut self, polls: impl Fn(MachineId) -> bool) {
        self.0.retain(|&id, _| polls(id));
    }
}
