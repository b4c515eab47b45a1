//! Firing the rules of due timers.

use super::Pulse;
use crate::engine::clock::next_due;
use crate::engine::parking::reconsider;
use crate::engine::{Clock, Rules, Step, Timer, TimerKind};
use crate::{Cause, Host, Item};

impl<M: Rules<I, S>, I: Item, S, H: Host<M::Protocol, S>> Pulse<'_, M, I, S, H> {
    /// Fires the earliest due timer whose other conditions hold.
    #[inline]
    pub(super) fn fire_due_timer(&mut self) -> bool {
        let mut after = self.pace.timer_failed.map(|branch| (Clock::OVERDUE, Some(branch)));
        while let Some((turn, timer)) = next_due(self.machine, self.host.context().now, after) {
            after = Some(turn);
            match timer.branch {
                Some(branch) if M::USES.restored_timers && turn.0 == Clock::UNSTARTED => {
                    self.machine.start_clock(branch, self.host.context());
                }
                Some(branch) if self.machine.guard(branch, self.host.context()) => {
                    self.fire_timer(timer, branch);
                    return true;
                }
                Some(_) => self.pass(timer, Clock::OVERDUE),
                None => self.pass_qualifiers(),
            }
        }
        false
    }

    /// Marks the due timers that trigger nothing as examined. They may share a turn.
    fn pass_qualifiers(&mut self) {
        let now = self.host.context().now;
        loop {
            let mut due = None;
            self.machine.timers(|timer| {
                let deadline = timer.reading(self.machine.clocks()).deadline();
                if timer.branch.is_none() && deadline.is_some_and(|deadline| deadline <= now) {
                    due = Some(timer);
                }
            });
            let Some(timer) = due else { return reconsider(self.machine, self.host.context()) };
            self.pass(timer, Clock::OVERDUE);
        }
    }

    /// Moves a repeating timer to its next beat, and gives any other this reading.
    #[inline]
    fn pass(&mut self, timer: Timer, reading: Clock) {
        if let (TimerKind::Every, Some(branch)) = (timer.kind, timer.branch) {
            let cx = self.host.context();
            let period = self.machine.period(branch, cx);
            let clock = &mut self.machine.clocks_mut()[timer.slot];
            *clock = clock.next_beat(cx.now, period);
        } else {
            timer.mark(self.machine.clocks_mut(), reading);
        }
    }

    pub(super) fn fire_timer(&mut self, timer: Timer, branch: usize) {
        let before = self.machine.clocks()[timer.slot];
        // Before the rule, which may enter this state again and restart the clock.
        self.pass(timer, Clock::OFF);
        let step = Step::of(branch);
        let cause = match self.fire(step, &mut [], None) {
            Ok(motion) => return self.fired(step, motion),
            Err(cause) => cause,
        };
        match (&cause, timer.kind) {
            (Cause::NoRoom, TimerKind::At(_)) => {
                self.machine.clocks_mut()[timer.slot..][..2].fill(Clock::OFF);
            }
            (Cause::NoRoom, _) => self.machine.clocks_mut()[timer.slot] = before,
            (_, TimerKind::Every) => {}
            _ => {
                timer.mark(self.machine.clocks_mut(), Clock::OVERDUE);
                self.pace.timer_failed = self.pace.timer_failed.max(Some(branch));
            }
        }
        self.fail(cause);
    }
}
