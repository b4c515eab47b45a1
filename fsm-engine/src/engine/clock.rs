//! Deadlines, held in the machine so that none is ever stale.

use core::time::Duration;

use super::{Children, Definition};
use crate::Time;
use crate::time::nanos;

/// One timer's deadline. One comparison tells whether it is due.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Clock(u64);

impl Clock {
    /// Not running, or fired already.
    pub const OFF: Self = Self(u64::MAX);
    /// Due and examined, but its rule has not fired. It wakes nobody.
    pub const OVERDUE: Self = Self(0);
    /// Added to the script after the machine was saved. It is due, so that the next pulse starts it.
    pub(crate) const UNSTARTED: Self = Self(1);

    /// Due at `time`.
    #[inline]
    pub const fn at(time: Time) -> Self {
        Self(time.as_nanos() + 2)
    }

    /// Due `delay` after `now`; never, if that is past the end of time.
    #[inline]
    pub fn after(now: Time, delay: Duration) -> Self {
        Self(Self::at(now).0.saturating_add(nanos(delay)))
    }

    /// Whether its time has come.
    #[inline]
    pub fn is_due(self, now: Time) -> bool {
        self <= Self::at(now)
    }

    /// Its time, if it is running.
    #[inline]
    pub fn deadline(self) -> Option<Time> {
        (self != Self::OFF && self > Self::UNSTARTED).then(|| Time::from_nanos(self.0 - 2))
    }

    /// What a timer of a state that has never been left holds for `Resume`.
    pub const NEVER_PAUSED: Self = Self::UNSTARTED;

    /// The time that it has left at `now`, as a deadline that counts from zero.
    #[inline]
    pub fn paused(self, now: Time) -> Self {
        self.deadline().map_or(self, |deadline| Self::after(Time::ZERO, deadline - now))
    }

    /// As `paused`, for a timer that must run again after it has fired, since it leaves its state.
    #[inline]
    pub fn paused_unless_spent(self, now: Time) -> Self {
        if self == Self::OFF { Self::NEVER_PAUSED } else { self.paused(now) }
    }

    /// Gives a clock that has just been started the time that was left when it was `paused`.
    #[inline]
    pub fn resume(&mut self, paused: Self, now: Time) {
        if paused != Self::NEVER_PAUSED {
            *self = paused.deadline().map_or(paused, |left| Self::after(now, left - Time::ZERO));
        }
    }

    /// The first beat after `now` of a due clock. Beats that were missed are not made up for.
    pub(super) fn next_beat(self, now: Time, period: Duration) -> Self {
        let (period, now) = (nanos(period).max(1), Self::at(now).0);
        Self(now.saturating_add(period - now.saturating_sub(self.0) % period))
    }
}

/// A timer of an active state.
#[derive(Clone, Copy, Debug)]
pub struct Timer {
    /// The branch that it triggers; `None` for a `Timeout` that only qualifies another trigger.
    pub branch: Option<usize>,
    /// The position of its clock.
    pub slot: usize,
    /// How it runs.
    pub kind: TimerKind,
}

/// How a timer runs.
#[derive(Clone, Copy, Debug)]
pub enum TimerKind {
    /// Once for each entry.
    Timeout,
    /// Again and again.
    Every,
    /// At this time, read afresh from the machine. Its first clock holds the last time for which
    /// it fired, and its second the last time for which it was examined.
    At(Option<Time>),
}

/// The order in which due timers are tried: the earliest, and then by branch.
pub(super) type Turn = (Clock, Option<usize>);

impl Timer {
    /// The clock that this timer amounts to.
    #[inline]
    pub fn reading(self, clocks: &[Clock]) -> Clock {
        match self.kind {
            TimerKind::Timeout | TimerKind::Every => clocks[self.slot],
            TimerKind::At(time) => match time.map(Clock::at) {
                Some(clock) if clock == clocks[self.slot] => Clock::OFF,
                Some(clock) if clock == clocks[self.slot + 1] => Clock::OVERDUE,
                clock => clock.unwrap_or(Clock::OFF),
            },
        }
    }

    /// Changes the clocks so that this timer reads [`Clock::OFF`] or [`Clock::OVERDUE`].
    #[inline]
    pub(super) fn mark(self, clocks: &mut [Clock], reading: Clock) {
        match self.kind {
            TimerKind::At(time) => {
                let time = time.map_or(Clock::OFF, Clock::at);
                clocks[self.slot] = if reading == Clock::OFF { time } else { Clock::OFF };
                clocks[self.slot + 1] = time;
            }
            TimerKind::Timeout | TimerKind::Every => clocks[self.slot] = reading,
        }
    }
}

/// The earliest deadline of a machine and its children.
#[inline]
pub(crate) fn next_timer<M: Definition>(machine: &M) -> Option<Time> {
    let own = next_own_timer(machine);
    if M::USES.children {
        own.into_iter().chain(machine.children().next_timer()).min()
    } else {
        own
    }
}

/// The earliest deadline that has not been examined; at once, if a timer is still to be started.
#[inline]
pub(super) fn next_own_timer<M: Definition>(machine: &M) -> Option<Time> {
    let mut earliest = Clock::OFF;
    machine.timers(|timer| {
        let reading = timer.reading(machine.clocks());
        if reading != Clock::OVERDUE {
            earliest = earliest.min(reading);
        }
    });
    if M::USES.restored_timers && earliest == Clock::UNSTARTED {
        return Some(Time::ZERO);
    }
    earliest.deadline()
}

/// The due timer whose turn follows `after`.
#[inline]
pub(super) fn next_due<M: Definition>(
    machine: &M,
    now: Time,
    after: Option<Turn>,
) -> Option<(Turn, Timer)> {
    let mut next: Option<(Turn, Timer)> = None;
    machine.timers(|timer| {
        let turn = (timer.reading(machine.clocks()), timer.branch);
        if turn.0.is_due(now) && Some(turn) > after && next.is_none_or(|(best, _)| turn < best) {
            next = Some((turn, timer));
        }
    });
    next
}

/// A quick test that never misses a due timer.
#[inline(always)]
pub(super) fn any_due<M: Definition>(machine: &M, now: Time) -> bool {
    if M::facts(machine.state()).has_alarm {
        return next_due(machine, now, None).is_some();
    }
    machine.clocks().iter().any(|clock| clock.is_due(now))
}

/// Whether a timer's rule is due but held back, by a false condition or a failed action.
#[inline]
pub(super) fn any_held_back<M: Definition>(machine: &M) -> bool {
    let mut found = false;
    if M::facts(machine.state()).has_alarm || machine.clocks().contains(&Clock::OVERDUE) {
        machine.timers(|timer| {
            found |= timer.branch.is_some() && timer.reading(machine.clocks()) == Clock::OVERDUE;
        });
    }
    found
}
