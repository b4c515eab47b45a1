//! Rules that fire without input: timers and plain conditions.

use super::Pulse;
use crate::engine::clock::next_due;
use crate::engine::firing::fire;
use crate::engine::{ActionError, Clock, Rules, Timer, TimerKind};
use crate::{Cause, Host, Item};

impl<M: Rules<I, S>, I: Item, S, H: Host<M::Protocol, S>> Pulse<'_, M, I, S, H> {
    /// Fires the earliest due timer whose other conditions hold.
    #[inline]
    pub(super) fn fire_due_timer(&mut self) -> bool {
        let mut after = self.timer_failed.map(|branch| (Clock::OVERDUE, Some(branch)));
        while let Some((turn, timer)) = next_due(self.machine, self.host.context().now, after) {
            after = Some(turn);
            match timer.branch {
                Some(branch) if self.machine.guard(branch, &[], self.host.context()) => {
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
            let Some(timer) = due else { return };
            self.pass(timer, Clock::OVERDUE);
        }
    }

    /// Moves a repeating timer to its next beat, and gives any other this reading.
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

    pub(in crate::engine) fn fire_timer(&mut self, timer: Timer, branch: usize) {
        let before = self.machine.clocks()[timer.slot];
        // Before the rule, which may enter this state again and restart the clock.
        self.pass(timer, Clock::OFF);
        let Err(cause) = self.fire_without_input(branch) else { return };
        match (&cause, timer.kind) {
            (Cause::NoRoom, TimerKind::At(_)) => {
                self.machine.clocks_mut()[timer.slot..][..2].fill(Clock::OFF);
            }
            (Cause::NoRoom, _) => self.machine.clocks_mut()[timer.slot] = before,
            (_, TimerKind::Every) => {}
            _ => {
                timer.mark(self.machine.clocks_mut(), Clock::OVERDUE);
                self.timer_failed = self.timer_failed.max(Some(branch));
            }
        }
        self.fail(cause);
    }

    /// Fires the first enabled rule without input among those that lead `onward` or are `looping`.
    #[inline]
    pub(super) fn fire_idle(&mut self, onward: bool, looping: bool) -> bool {
        if self.idle_failed {
            return false;
        }
        let branch = self.machine.select_idle(onward, looping, 0, self.host.context());
        branch.inspect(|&branch| self.fire_idle_branch(branch)).is_some()
    }

    pub(in crate::engine) fn fire_idle_branch(&mut self, branch: usize) {
        if let Err(cause) = self.fire_without_input(branch) {
            self.idle_failed = true;
            self.fail(cause);
        }
    }

    fn fire_without_input(&mut self, branch: usize) -> Result<(), Cause<ActionError<M>>> {
        let moved = self.fire(branch, &mut [], None)?;
        self.fired(branch, moved);
        Ok(())
    }

    /// The one copy of the script's actions that the whole of a `Pulse` calls.
    #[inline(never)]
    pub(super) fn fire(
        &mut self,
        branch: usize,
        items: &mut [Option<I>],
        input: Option<&'static str>,
    ) -> Result<bool, Cause<ActionError<M>>> {
        let state = self.machine.state();
        fire(self.machine, self.host, (branch, state), items, input)
    }
}
