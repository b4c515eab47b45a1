//! Moving a coordinator's clock, and pulsing the machines that need it.

use std::time::Duration;

use fsm_engine::{Coordinated, MachineId, Observer, Time};

use super::slab::{GROUP, slot_of};
use super::{Coordinator, Report};

impl<P: Coordinated, O: Observer> Coordinator<P, O> {
    /// Moves the clock to `now`, if that is later, and runs a round: one pulse for each machine
    /// with a due timer, earliest first, and for each that polls. Tells whether any rule fired.
    pub fn advance_to(&mut self, now: impl Into<Time>) -> bool {
        self.run_round(now.into(), true)
    }

    /// Moves the clock forward and runs a round, as [`advance_to`](Self::advance_to) does.
    pub fn advance(&mut self, by: Duration) -> bool {
        self.advance_to(self.now() + by)
    }

    /// Runs a round at the current time, as [`advance_to`](Self::advance_to) does.
    pub fn pulse(&mut self) -> bool {
        self.advance_to(self.now())
    }

    /// When the next round is needed for a timer; `None` if no machine has a deadline.
    ///
    /// This is the earliest deadline. Among many machines it may be sooner, so that the answer
    /// never takes a search; a round at that time brings the next answer closer.
    pub fn next_deadline(&self) -> Option<Time> {
        self.machines.next_deadline()
    }

    /// Whether a round may do something with no timer due: a machine polls, or published events
    /// are waiting.
    pub fn polls(&self) -> bool {
        self.machines.polls() || !self.router.published.is_empty()
    }

    /// Moves the clock to `now`, if that is later, and runs nothing.
    pub(crate) fn set_now(&mut self, now: Time) {
        self.router.set_now(now);
    }

    /// A round, which leaves out the machines that only poll unless `poll` says otherwise.
    pub(crate) fn run_round(&mut self, now: Time, poll: bool) -> bool {
        let fired = self.router.stage.fired;
        self.router.route_published(&mut self.machines);
        self.set_now(now);
        let mut round = std::mem::take(&mut self.round);
        self.machines.list_round(self.now(), poll, &mut round);
        for group in round.chunks(GROUP) {
            group.iter().for_each(|&(_, id)| self.machines.prefetch_slot(slot_of(id)));
            group.iter().for_each(|&(_, id)| self.pulse_or_back_off(id));
        }
        round.clear();
        round.shrink_to(4096);
        self.round = round;
        if poll && !self.backoff.is_empty() {
            self.backoff.retain(|id| self.machines.get(id).is_some_and(P::polls));
        }
        self.router.route_published(&mut self.machines);
        self.router.stage.fired > fired
    }

    #[inline]
    fn pulse_or_back_off(&mut self, id: MachineId) {
        let (now, first) = (self.now(), self.router.reports.len());
        let may_wait = !self.backoff.is_empty();
        if may_wait && self.get(id).is_some_and(|it| self.backoff.holds_back(id, it, now)) {
            return;
        }
        #[cfg(feature = "metrics")]
        self.record_lateness(id);
        self.router.pulse(&mut self.machines, id);
        let has_failed =
            self.router.reports.range(first..).any(|it| matches!(it, Report::Failed { .. }));
        if has_failed && let Some(machine) = self.machines.get(id) {
            self.backoff.failed(id, machine, now);
        } else if may_wait {
            self.backoff.succeeded(id);
        }
    }
}
