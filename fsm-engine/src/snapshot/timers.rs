//! Saved timers, and giving each its clock again.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use super::by_name::Symbol;
use super::machine::Layout;
use super::outline::{Leaves, Outline, leaves_of};
use super::pairing::{Pairing, pair_up};
use crate::Time;
use crate::engine::{Clock, Timer, TimerKind};

/// How a script writes a timer, and where its clocks are.
pub struct TimerName {
    /// The source of its rule, unless that is `*`.
    pub state: Option<usize>,
    /// Such as `Timeout(30s)`.
    pub text: &'static str,
    /// The target of its rule.
    pub target: Option<usize>,
    /// The `[name = ...]` of its rule.
    pub name: Option<&'static str>,
    /// A digest of its rule's other conditions and actions, if there are any.
    pub digest: Option<&'static str>,
    /// The position of its first clock.
    pub slot: usize,
    /// Whether it is an `At`, and so has a second.
    pub is_alarm: bool,
    /// If it can be resumed, where the time that it had left is.
    pub paused: Option<usize>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename = "Timer")]
pub(super) struct SavedTimer {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub state: Option<Symbol>,
    pub timer: Symbol,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target: Option<Symbol>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<Symbol>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rule: Option<Symbol>,
    clock: Reading,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    examined: Option<Reading>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Reading {
    Off,
    Overdue,
    At(Time),
    /// Among the paused, one that will start afresh.
    Fresh,
}

impl From<Clock> for Reading {
    fn from(clock: Clock) -> Self {
        let stopped = match clock {
            Clock::OFF => Self::Off,
            Clock::NEVER_PAUSED => Self::Fresh,
            _ => Self::Overdue,
        };
        clock.deadline().map_or(stopped, Self::At)
    }
}

impl From<Reading> for Clock {
    fn from(reading: Reading) -> Self {
        match reading {
            Reading::Off => Self::OFF,
            Reading::Overdue => Self::OVERDUE,
            Reading::At(time) => Self::at(time),
            Reading::Fresh => Self::NEVER_PAUSED,
        }
    }
}

/// The timers of the `leaves`, of the states around them and of `*`.
#[inline]
pub(super) fn active<L: Leaves>(
    script: &Outline<'_>,
    leaves: L,
) -> impl Iterator<Item = &'static TimerName> + Clone + use<L> {
    let timers = script.timers;
    script.active(leaves).map(Some).chain([None]).flat_map(move |state| {
        let first = timers.partition_point(|timer| timer.state < state);
        timers[first..].iter().take_while(move |timer| timer.state == state)
    })
}

#[inline]
fn name(script: &Outline<'_>, state: Option<usize>) -> Option<&'static str> {
    state.map(|state| script.name(state))
}

pub(super) fn save<T: Layout>(machine: &T) -> Vec<SavedTimer> {
    let (script, clocks) = (&Outline::of::<T>(), machine.clocks());
    // One that is left out is new again to whoever restores the machine.
    let started =
        active(script, leaves_of(machine)).filter(|it| clocks[it.slot] != Clock::UNSTARTED);
    let saved = started.map(|timer| SavedTimer {
        examined: timer.is_alarm.then(|| clocks[timer.slot + 1].into()),
        ..SavedTimer::new(script, timer, clocks[timer.slot])
    });
    saved.collect()
}

/// The timers that `Resume` can give the time that they had left.
pub(super) fn resumable(script: &Outline<'_>) -> impl Iterator<Item = &'static TimerName> + use<> {
    script.timers.iter().filter(|timer| timer.paused.is_some())
}

/// All of those once any has been paused, so that a changed script can tell them apart.
#[inline]
pub(super) fn save_paused<T: Layout>(machine: &T) -> Vec<SavedTimer> {
    let (script, paused) = (&Outline::of::<T>(), machine.paused());
    if paused.iter().all(|&left| left == Clock::NEVER_PAUSED) {
        return Vec::new();
    }
    resumable(script)
        .zip(paused)
        .map(|(timer, &left)| SavedTimer::new(script, timer, left))
        .collect()
}

#[inline]
pub(super) fn restore_paused<T: Layout>(
    script: &Outline<'_>,
    machine: &mut T,
    saved: &[SavedTimer],
) -> Result<(), String> {
    if !saved.is_empty() {
        for (saved, timer) in pair_up(script, resumable(script), true, saved)?.pairs {
            timer.paused.inspect(|&position| machine.paused_mut()[position] = saved.clock.into());
        }
    }
    Ok(())
}

impl SavedTimer {
    #[inline]
    fn new(script: &Outline<'_>, timer: &TimerName, clock: Clock) -> Self {
        Self {
            state: name(script, timer.state).map(Symbol::from),
            timer: timer.text.into(),
            target: name(script, timer.target).map(Symbol::from),
            name: timer.name.map(Symbol::from),
            rule: timer.digest.map(Symbol::from),
            clock: clock.into(),
            examined: None,
        }
    }

    /// Its source and its text, as in `open | Timeout(10s)`.
    pub fn describe(&self) -> String {
        format!("{:.80} | {:.80}", self.state.as_deref().unwrap_or("*"), &*self.timer)
    }

    pub fn is_running(&self) -> bool {
        !matches!(self.clock, Reading::Off | Reading::Fresh)
    }

    fn set<T: Layout>(&self, machine: &mut T, timer: &TimerName) {
        let clocks = machine.clocks_mut();
        clocks[timer.slot] = self.clock.into();
        if timer.is_alarm {
            clocks[timer.slot + 1] = self.examined.map_or(Clock::OFF, Clock::from);
        }
    }
}

impl TimerName {
    /// As [`SavedTimer::describe`].
    pub(super) fn describe(&self, script: &Outline<'_>) -> String {
        format!("{} | {}", name(script, self.state).unwrap_or("*"), self.text)
    }
}

pub(super) fn restore<T: Layout>(
    script: &Outline<'_>,
    machine: &mut T,
    saved: &[SavedTimer],
) -> Result<(), String> {
    let (timers, is_final) =
        (active(script, leaves_of(machine)), T::facts(machine.state()).is_final);
    let is_unchanged = |(saved, timer): (&SavedTimer, &TimerName)| {
        *saved.timer == *timer.text
            && saved.state.as_deref() == name(script, timer.state)
            && saved.target.as_deref() == name(script, timer.target)
            && saved.name.as_deref() == timer.name
            && saved.rule.as_deref() == timer.digest
    };
    if timers.clone().count() != saved.len() || !saved.iter().zip(timers.clone()).all(is_unchanged)
    {
        let Pairing { pairs, new: added, .. } = pair_up(script, timers, is_final, saved)?;
        pairs.into_iter().for_each(|(saved, timer)| saved.set(machine, timer));
        start_at_next_pulse(machine, |timer| added.iter().any(|it| it.slot == timer.slot));
    } else {
        saved.iter().zip(timers).for_each(|(saved, timer)| saved.set(machine, timer));
    }
    // An `Every` never ends, so one that is off did not apply under the script that saved it.
    start_at_next_pulse(machine, |timer| matches!(timer.kind, TimerKind::Every));
    Ok(())
}

/// Marks the `wanted` timers that apply in the current state and are off. A snapshot has no time
/// from which they could count.
fn start_at_next_pulse<T: Layout>(machine: &mut T, wanted: impl Fn(Timer) -> bool) {
    loop {
        let mut found = None;
        machine.timers(|timer| {
            let has_clock = !matches!(timer.kind, TimerKind::At(_));
            if has_clock && wanted(timer) && machine.clocks()[timer.slot] == Clock::OFF {
                found = Some(timer.slot);
            }
        });
        let Some(slot) = found else { return };
        machine.clocks_mut()[slot] = Clock::UNSTARTED;
    }
}
