//! Timers without absolute time.
//!
//! Between steps a running clock reads [`PENDING`], which is centuries away, so one that reads
//! anything sooner was started in the last step. What stays known of it is its delay, and which of
//! the same machine's timers cannot be later. A `Resume` brings a clock back as far away as it was.

use std::time::Duration;

use fsm_engine::__private::{Clock, Inspected, TimerKind};
use fsm_engine::Time;

use super::family::{self, Seating};

const PENDING: Clock = Clock::at(Time::from_nanos(1 << 63));

/// The running timers of one machine and its children.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(in crate::explore) struct Timers {
    /// Those that run, and after them those that a `Resume` may go on with.
    timers: Vec<Running>,
    /// The earliest time of an `At`.
    alarm: Option<Time>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Running {
    slot: usize,
    /// What tells it from the other timers of its slot, if it can be resumed.
    name: Option<u32>,
    is_paused: bool,
    delay: Duration,
    /// The clocks that were started no later, with a shorter delay.
    after: Vec<usize>,
    /// The other clocks that were started in the same step with the same delay.
    with: Vec<usize>,
}

/// A timer that may be the next of its machine to fire.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::explore) enum Expiry {
    Clock { slot: usize, delay: Duration },
    Alarm(Time),
}

impl Timers {
    /// Follows the clocks through a step in which children have come or gone.
    pub fn reseat(&mut self, before: &Seating, after: &Seating) {
        let mut follow =
            |slot: &mut usize| before.moved(*slot, after).map(|it| *slot = it).is_some();
        self.timers.retain_mut(|timer| {
            timer.after.retain_mut(&mut follow);
            timer.with.retain_mut(&mut follow);
            follow(&mut timer.slot)
        });
    }

    /// Takes note of what a step at time `now` has done to the machine's clocks.
    pub fn update(&mut self, machine: &mut impl Inspected, now: Time) {
        let (mut timers, mut kept, mut started) = (Vec::new(), Vec::new(), Vec::new());
        self.alarm = None;
        family::each(machine, |member, _, first| {
            let own = timers.len();
            member.timers_and_clocks(&mut |timer| timers.push((timer, first + timer.slot, None)));
            for (timer, _, name) in &mut timers[own..] {
                *name = member.resumable(timer.slot).map(|it| it as u32);
            }
            let clocks = member.timers_and_clocks(&mut |_| {});
            for &(timer, slot, name) in &timers[own..] {
                let reading = timer.reading(clocks);
                let Some(deadline) = reading.deadline() else { continue };
                let known = || self.timers.iter().position(|it| (it.slot, it.name) == (slot, name));
                if let TimerKind::At(_) = timer.kind {
                    self.alarm = self.alarm.into_iter().chain([deadline]).min();
                    continue;
                }
                match known().filter(|_| reading >= PENDING) {
                    Some(index) => kept.push(index),
                    None => started.push((slot, name, deadline - now)),
                }
                if deadline > now {
                    clocks[timer.slot] = PENDING;
                }
            }
        });
        self.settle(&kept, |old| timers.iter().any(|it| (it.1, it.2) == (old.slot, old.name)));

        for &(slot, name, delay) in &started {
            let earlier = self.running().map(|it| (it.slot, it.delay));
            let all = earlier.chain(started.iter().map(|&(slot, _, delay)| (slot, delay)));
            let mut after: Vec<_> = all.filter(|it| it.1 < delay).map(|it| it.0).collect();
            after.sort_unstable();
            after.dedup();
            let with =
                started.iter().filter(|it| it.2 == delay && it.0 != slot).map(|it| it.0).collect();
            self.timers.push(Running { slot, name, is_paused: false, delay, after, with });
        }
        self.timers.sort_unstable_by_key(|it| (it.is_paused, it.slot, it.name));
    }

    /// Of the timers from before a step, lets those at the positions `kept` run, pauses those that
    /// can be resumed, and drops the rest.
    fn settle(&mut self, kept: &[usize], is_active: impl Fn(&Running) -> bool) {
        let fate = |(index, timer): (usize, &Running)| {
            let pauses = timer.name.is_some() && !is_active(timer);
            let is_paused =
                if kept.contains(&index) { Some(false) } else { pauses.then_some(true) };
            (timer.slot, (timer.is_paused, is_paused))
        };
        if kept.is_empty() && self.timers.iter().all(|timer| timer.name.is_none()) {
            return self.timers.clear();
        }
        let fates: Vec<_> = self.timers.iter().enumerate().map(fate).collect();
        let mut each = fates.iter();
        self.timers.retain_mut(|timer| {
            let Some(&(_, fate @ (_, Some(is_paused)))) = each.next() else { return false };
            // Timers keep their order only while they stop and go on together.
            timer.after.retain(|&slot| fates.contains(&(slot, fate)));
            timer.with.retain(|&slot| fates.contains(&(slot, fate)));
            timer.is_paused = is_paused;
            true
        });
    }

    fn running(&self) -> impl Iterator<Item = &Running> {
        self.timers.iter().filter(|timer| !timer.is_paused)
    }

    pub fn next(&self) -> impl Iterator<Item = Expiry> {
        let first = self
            .running()
            .filter(|it| it.after.is_empty() && it.with.iter().all(|&other| other > it.slot));
        let clocks = first.map(|&Running { slot, delay, .. }| Expiry::Clock { slot, delay });
        clocks.chain(self.alarm.map(Expiry::Alarm))
    }

    /// Makes a timer due, and gives the time at which to pulse.
    pub fn expire(&self, expiry: Expiry, machine: &mut impl Inspected, now: Time) -> Time {
        match expiry {
            Expiry::Alarm(time) => now.max(time),
            Expiry::Clock { slot, .. } => {
                family::each(machine, |member, _, first| {
                    let clocks = member.timers_and_clocks(&mut |_| {});
                    let due =
                        self.running().filter(|it| it.slot == slot || it.with.contains(&slot));
                    for own in due.filter_map(|it| it.slot.checked_sub(first)) {
                        if let Some(clock) = clocks.get_mut(own) {
                            *clock = Clock::at(now);
                        }
                    }
                });
                now
            }
        }
    }
}
