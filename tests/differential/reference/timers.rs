//! `Timeout`, `Every` and `At`.

use super::{Candidate, Reference};
use crate::script::{Guard, StateId, Trigger};

/// The timer of one rule of an active state.
pub struct Clock {
    pub owner: StateId,
    rule: usize,
    trigger: Trigger,
    /// For `At`, the value that `status` is about.
    deadline: Option<u64>,
    status: Status,
}

#[derive(Clone, Copy, PartialEq)]
enum Status {
    Running,
    /// It was due, and its guard was false.
    Examined,
    Fired,
}

impl<'a> Reference<'a> {
    pub(super) fn start_clocks(&mut self, rules: &[Candidate<'_>]) {
        for &Candidate { number, rule, owner } in rules {
            let trigger = rule.triggers[0];
            if self.clocks.iter().any(|it| (it.rule, it.owner) == (number, owner)) {
                continue;
            }
            let deadline = match trigger {
                Trigger::Timeout(delay) | Trigger::Every(delay) => Some(self.now + delay),
                Trigger::ComputedTimeout => Some(self.now + self.world.delay(number)),
                Trigger::At => None,
                _ => continue,
            };
            self.clocks.push(Clock {
                owner,
                rule: number,
                trigger,
                deadline,
                status: Status::Running,
            });
        }
    }

    /// Takes the clocks of the teleports with `Every`, which the end of a leaf does not stop.
    pub(super) fn take_beats(&mut self) -> Vec<Clock> {
        let rules = &self.script.rules;
        let is_beat = |it: &mut Clock| {
            rules[it.rule].sources.is_empty() && matches!(it.trigger, Trigger::Every(_))
        };
        self.clocks.extract_if(.., is_beat).collect()
    }

    /// Hands those whose rules still apply to the new leaf.
    pub(super) fn pass_on_beats(&mut self, mut beats: Vec<Clock>) {
        let teleports = self.teleports(self.leaf);
        beats.retain(|beat| teleports.iter().any(|it| it.number == beat.rule));
        self.clocks.extend(beats.into_iter().map(|beat| Clock { owner: self.leaf, ..beat }));
    }

    /// A `Timeout` in a teleport's guard runs in every leaf, even in the teleport's target.
    pub(super) fn start_qualifiers(&mut self, state: StateId) {
        let is_leaf = self.script.is_leaf(state);
        let rules = self.script.rules.iter();
        let rules =
            rules.filter(|it| it.sources.contains(&state) || (is_leaf && it.sources.is_empty()));
        for guard in rules.flat_map(|rule| &rule.guards) {
            if let Guard::Elapsed(delay) | Guard::NotElapsed(delay) = guard {
                self.qualifiers.push((state, self.now + delay));
            }
        }
    }

    fn read(&self, clock: &Clock) -> (Option<u64>, Status) {
        if clock.trigger == Trigger::At && clock.deadline != self.alarm {
            (self.alarm, Status::Running)
        } else {
            (clock.deadline, clock.status)
        }
    }

    pub(super) fn next_timer(&self) -> Option<u64> {
        let readings = self.clocks.iter().map(|clock| self.read(clock));
        let running = readings.filter(|(_, status)| *status == Status::Running);
        let qualifiers = self.qualifiers.iter().map(|&(_, deadline)| deadline);
        running
            .filter_map(|(deadline, _)| deadline)
            .chain(qualifiers)
            .min()
            .filter(|_| !self.is_finished())
    }

    /// Whether a timer is due whose guard was false, or whose action failed.
    pub(super) fn holds_timer_back(&self) -> bool {
        self.clocks.iter().any(|clock| self.read(clock).1 == Status::Examined)
    }

    /// The due timers: those examined before in rule order, then the others, earliest first.
    fn due(&self) -> Vec<(Candidate<'a>, usize, u64)> {
        let (mut due, candidates) = (Vec::new(), self.candidates());
        // An examined timer that has failed, or that goes before one which has, waits for the
        // next pulse.
        let last_failed = candidates.iter().rposition(|it| self.failed_timers.contains(&it.number));
        for (position, candidate) in candidates.into_iter().enumerate() {
            let is_its = |it: &Clock| (it.rule, it.owner) == (candidate.number, candidate.owner);
            if let Some(index) = self.clocks.iter().position(is_its)
                && let (Some(deadline), status) = self.read(&self.clocks[index])
                && deadline <= self.now
                && (status == Status::Running
                    || (status == Status::Examined && Some(position) > last_failed))
            {
                due.push((
                    (status == Status::Running).then_some(deadline),
                    (candidate, index, deadline),
                ));
            }
        }
        due.sort_by_key(|(order, _)| *order);
        due.into_iter().map(|(_, timer)| timer).collect()
    }

    pub(super) fn fire_timer(&mut self) -> bool {
        for (candidate, index, deadline) in self.due() {
            let is_newly_due = self.read(&self.clocks[index]).1 == Status::Running;
            self.see_qualifiers_pass(is_newly_due.then_some(deadline));
            let holds = self.holds(candidate, 0);
            let clock = &mut self.clocks[index];
            if let Trigger::Every(period) = clock.trigger {
                clock.deadline = Some(self.now + period - (self.now - deadline) % period);
            } else {
                clock.deadline = Some(deadline);
                clock.status = if holds { Status::Fired } else { Status::Examined };
            }
            if holds {
                if !self.fire(candidate, 0, None) && self.clocks[index].status == Status::Fired {
                    self.clocks[index].status = Status::Examined;
                    self.failed_timers.push(candidate.number);
                }
                return true;
            }
            self.pass_over();
        }
        self.see_qualifiers_pass(Some(self.now));
        false
    }

    /// Once the turn of one has come, all that are due have been seen.
    fn see_qualifiers_pass(&mut self, turn: Option<u64>) {
        if self.qualifiers.iter().any(|&(_, deadline)| Some(deadline) <= turn) {
            self.qualifiers.retain(|&(_, deadline)| deadline > self.now);
            self.recall();
            self.pass_over();
        }
    }
}
