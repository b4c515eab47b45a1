//! Timers without absolute time.
//!
//! Between steps a running clock reads [`PENDING`], so one that reads anything else was started in
//! the last step. What stays known of it is its delay, and which of the same machine's timers
//! cannot be later.

use std::time::Duration;

use fsm_engine::__private::{Clock, Inspected, TimerKind};
use fsm_engine::Time;

const PENDING: Clock = Clock::at(Time::MAX);

/// The running timers of one machine.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(in crate::explore) struct Timers {
    running: Vec<Running>,
    /// The earliest time of an `At`.
    alarm: Option<Time>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Running {
    slot: usize,
    delay: Duration,
    /// The clocks that were started no later, with a shorter delay.
    after: Vec<usize>,
    /// The clocks that were started in the same step with the same delay, its own among them.
    with: Vec<usize>,
}

/// A timer that may be the next of its machine to fire.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::explore) enum Expiry {
    Clock { slot: usize, delay: Duration },
    Alarm(Time),
}

impl Timers {
    /// Takes note of what a step at time `now` has done to the machine's clocks.
    pub fn update(&mut self, machine: &mut impl Inspected, now: Time) {
        let mut timers = Vec::new();
        let clocks = machine.inside().timers_and_clocks(&mut |timer| timers.push(timer));
        let (mut kept, mut started) = (Vec::new(), Vec::new());
        self.alarm = None;
        for timer in timers {
            let reading = timer.reading(clocks);
            let Some(deadline) = reading.deadline() else { continue };
            match timer.kind {
                TimerKind::At(_) => self.alarm = self.alarm.into_iter().chain([deadline]).min(),
                _ if reading == PENDING => kept.push(timer.slot),
                _ => started.push((timer.slot, deadline - now)),
            }
        }

        self.running.retain(|running| kept.contains(&running.slot));
        for running in &mut self.running {
            running.after.retain(|slot| kept.contains(slot));
            running.with.retain(|slot| kept.contains(slot));
        }
        let mut all: Vec<_> = self.running.iter().map(|it| (it.slot, it.delay)).collect();
        all.extend(&started);
        all.sort_unstable();
        for &(slot, delay) in &started {
            let after = all.iter().filter(|it| it.1 < delay).map(|it| it.0).collect();
            let with = started.iter().filter(|it| it.1 == delay).map(|it| it.0).collect();
            self.running.push(Running { slot, delay, after, with });
            if !delay.is_zero() {
                clocks[slot] = PENDING;
            }
        }
        self.running.sort_unstable_by_key(|running| running.slot);
    }

    pub fn next(&self) -> impl Iterator<Item = Expiry> {
        let first = self.running.iter().filter(|it| it.after.is_empty() && it.with[0] == it.slot);
        let clocks = first.map(|&Running { slot, delay, .. }| Expiry::Clock { slot, delay });
        clocks.chain(self.alarm.map(Expiry::Alarm))
    }

    /// Makes a timer due, and gives the time at which to pulse.
    pub fn expire(&self, expiry: Expiry, machine: &mut impl Inspected, now: Time) -> Time {
        match expiry {
            Expiry::Alarm(time) => now.max(time),
            Expiry::Clock { slot, .. } => {
                let clocks = machine.inside().timers_and_clocks(&mut |_| {});
                for running in self.running.iter().filter(|it| it.with.contains(&slot)) {
                    clocks[running.slot] = Clock::at(now);
                }
                now
            }
        }
    }
}
