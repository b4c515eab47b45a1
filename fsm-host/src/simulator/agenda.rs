//! Which agents need a round, so that the idle ones cost nothing.

use std::collections::BTreeSet;

use fsm_engine::Time;

/// Agents are known by their positions.
#[derive(Default)]
pub(super) struct Agenda {
    deadline_of: Vec<Option<Time>>,
    deadlines: BTreeSet<(Time, usize)>,
    polling: BTreeSet<usize>,
}

impl Agenda {
    pub fn update(&mut self, agent: usize, deadline: Option<Time>, polls: bool) {
        self.deadline_of.resize(self.deadline_of.len().max(agent + 1), None);
        if let Some(old) = std::mem::replace(&mut self.deadline_of[agent], deadline) {
            self.deadlines.remove(&(old, agent));
        }
        self.deadlines.extend(deadline.map(|deadline| (deadline, agent)));
        if polls {
            self.polling.insert(agent);
        } else {
            self.polling.remove(&agent);
        }
    }

    pub fn next_deadline(&self) -> Option<Time> {
        self.deadlines.first().map(|&(deadline, _)| deadline)
    }

    pub fn polls(&self) -> bool {
        !self.polling.is_empty()
    }

    /// The agents that poll, or have a deadline by `now`.
    pub fn due(&self, now: Time) -> BTreeSet<usize> {
        let timed = self.deadlines.range(..=(now, usize::MAX)).map(|&(_, agent)| agent);
        timed.chain(self.polling.iter().copied()).collect()
    }
}
