//! `Timeout`, `Every` and `At`.

use super::step::Pick;
use super::{Branch, Case, Reference};
use crate::script::{Guard, StateId, Trigger};
use crate::world::delay;

#[derive(Clone, Copy)]
pub struct Clock<'a> {
    /// `None` for a teleport's.
    source: Option<StateId>,
    /// `None` for a `Timeout` in a guard.
    branch: Option<Branch<'a>>,
    trigger: Trigger,
    /// For `At`, the value that `status` is about.
    deadline: Option<u64>,
    status: Status,
}

#[derive(Clone, Copy, PartialEq)]
enum Status {
    Running,
    /// It was due, and fired nothing.
    Examined,
    Fired,
}

impl Clock<'_> {
    fn identity(&self) -> (Option<StateId>, Option<usize>, Trigger) {
        (self.source, self.branch.map(|branch| branch.rank), self.trigger)
    }
}

impl<'a> Reference<'a> {
    /// A `Timeout` in a teleport's guard runs even in the teleport's target.
    fn fresh_clocks(&self, source: Option<StateId>) -> Vec<Clock<'a>> {
        let mut clocks = Vec::new();
        let mut add = |branch, trigger, delay: Option<u64>| {
            let deadline = delay.map(|delay| self.now + delay);
            clocks.push(Clock { source, branch, trigger, deadline, status: Status::Running });
        };
        for &branch in self.branches.iter().filter(|branch| branch.source == source) {
            for guard in &branch.rule.guards {
                if let Guard::Elapsed(delay) | Guard::NotElapsed(delay) = *guard {
                    add(None, Trigger::Timeout(delay), Some(delay));
                }
            }
            let delay = match branch.trigger {
                _ if !self.applies(branch) => continue,
                Trigger::Timeout(delay) | Trigger::Every(delay) => Some(delay),
                Trigger::ComputedTimeout => {
                    Some(delay(self.count, branch.number, self.seen(branch, 0)))
                }
                Trigger::At => None,
                _ => continue,
            };
            add(Some(branch), branch.trigger, delay);
        }
        clocks
    }

    pub(super) fn start_clocks(&mut self, state: StateId, resumes: bool) {
        for fresh in self.fresh_clocks(Some(state)) {
            let paused = self.paused.iter().find(|it| resumes && it.identity() == fresh.identity());
            let resumed = paused.filter(|paused| match paused.branch {
                _ if paused.trigger == Trigger::At => false,
                Some(branch) if paused.status == Status::Fired => {
                    !self.exits(branch).contains(&state)
                }
                _ => true,
            });
            let resumed = resumed
                .map(|it| Clock { deadline: it.deadline.map(|left| self.now + left), ..*it });
            self.meets(Case::ClockResumed, resumed.is_some_and(|it| it.deadline < fresh.deadline));
            self.meets(
                Case::SpentClockResumed,
                resumed.is_some_and(|it| it.status == Status::Fired),
            );
            self.clocks.push(resumed.unwrap_or(fresh));
        }
    }

    pub(super) fn pause_clocks(&mut self, state: StateId) {
        self.paused.retain(|clock| clock.source != Some(state));
        for clock in self.clocks.extract_if(.., |clock| clock.source == Some(state)) {
            let deadline = clock.deadline.map(|deadline| deadline.saturating_sub(self.now));
            self.paused.push(Clock { deadline, ..clock });
        }
    }

    /// After a transition. An `Every` runs on for as long as its rule applies.
    pub(super) fn restart_teleport_clocks(&mut self) {
        let old: Vec<_> = self.clocks.extract_if(.., |clock| clock.source.is_none()).collect();
        for fresh in self.fresh_clocks(None) {
            let is_beat = matches!(fresh.trigger, Trigger::Every(_));
            let kept = old.iter().find(|it| is_beat && it.identity() == fresh.identity());
            self.clocks.push(kept.copied().unwrap_or(fresh));
        }
    }

    pub(super) fn has_elapsed(&self, source: Option<StateId>, delay: u64) -> bool {
        let is_its = |it: &&Clock<'_>| it.identity() == (source, None, Trigger::Timeout(delay));
        self.clocks.iter().find(is_its).unwrap().deadline <= Some(self.now)
    }

    /// The clocks as they stand, with each `At` read afresh.
    fn readings(&self) -> impl Iterator<Item = Clock<'a>> {
        self.clocks.iter().map(|&clock| match clock.trigger {
            Trigger::At if clock.deadline != self.alarm => {
                Clock { deadline: self.alarm, status: Status::Running, ..clock }
            }
            _ => clock,
        })
    }

    pub(super) fn next_timer(&self) -> Option<u64> {
        let running = self.readings().filter(|clock| clock.status == Status::Running);
        running.filter_map(|clock| clock.deadline).min().filter(|_| !self.is_finished)
    }

    /// Whether a timer is due whose guard was false, or whose action failed.
    pub(super) fn holds_timer_back(&self) -> bool {
        self.readings().any(|clock| clock.branch.is_some() && clock.status == Status::Examined)
    }

    /// The due timers: those examined before in rule order, then the others, earliest first.
    pub(super) fn due(&self) -> Vec<Branch<'a>> {
        let due = self.readings().filter_map(|clock| {
            let (branch, deadline) = (clock.branch?, clock.deadline.filter(|&it| it <= self.now)?);
            match clock.status {
                Status::Running => Some((Some(deadline), branch)),
                // One that has failed, or that goes before one which has, waits for the next pulse.
                Status::Examined if Some(branch.rank) > self.failed_timer => Some((None, branch)),
                _ => None,
            }
        });
        let mut due: Vec<_> = due.collect();
        due.sort_by_key(|(deadline, branch)| (*deadline, branch.rank));
        due.into_iter().map(|(_, branch)| branch).collect()
    }

    pub(super) fn fire_timer(&mut self) -> bool {
        self.see_qualifiers_pass();
        for branch in self.due() {
            if self.holds(branch, 0) {
                self.ring(branch);
                return true;
            }
            self.pass(branch, Status::Examined);
            self.pass_over();
        }
        false
    }

    /// Fires the rule of a due timer, as a step of its own.
    pub(super) fn ring(&mut self, branch: Branch<'a>) {
        self.pass(branch, Status::Fired);
        if !self.fire(&[Pick::bare(branch)]) && !matches!(branch.trigger, Trigger::Every(_)) {
            self.pass(branch, Status::Examined);
            self.failed_timer = self.failed_timer.max(Some(branch.rank));
        }
    }

    /// Moves an `Every` to its next beat, and gives any other timer this status.
    fn pass(&mut self, branch: Branch<'_>, status: Status) {
        let is_its = |(_, it): &(_, Clock<'_>)| it.identity().1 == Some(branch.rank);
        let (index, mut clock) = self.readings().enumerate().find(is_its).unwrap();
        if let (Trigger::Every(period), Some(deadline)) = (clock.trigger, clock.deadline) {
            clock.deadline = Some(self.now + period - (self.now - deadline) % period);
        } else {
            clock.status = status;
        }
        self.clocks[index] = clock;
    }

    /// Notes the `Timeout`s in guards that have come to hold.
    fn see_qualifiers_pass(&mut self) {
        let now = self.now;
        let is_due = |clock: &Clock<'_>| {
            clock.branch.is_none() && clock.status == Status::Running && clock.deadline <= Some(now)
        };
        while let Some(index) = self.clocks.iter().position(is_due) {
            self.clocks[index].status = Status::Examined;
            self.recall();
            self.pass_over();
        }
    }
}
