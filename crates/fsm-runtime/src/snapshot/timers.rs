//! Saved timers, and finding each one's clock again in a script that may have changed.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::by_name::Symbol;
use super::machine::{Layout, path};
use super::state_named;
use crate::Time;
use crate::engine::{Clock, State};

/// How a script writes a timer, and where its clocks are.
pub struct TimerName {
    /// The source of its rule, unless that is `*`.
    pub state: Option<usize>,
    /// Such as `Timeout(30s)`.
    pub text: &'static str,
    /// The target of its rule.
    pub target: Option<usize>,
    /// The position of its first clock.
    pub slot: usize,
    /// Whether it is an `At`, and so has a second.
    pub is_alarm: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(rename = "Timer")]
pub(super) struct SavedTimer {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    state: Option<Symbol>,
    timer: Symbol,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    target: Option<Symbol>,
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
}

impl From<Clock> for Reading {
    fn from(clock: Clock) -> Self {
        let stopped = if clock == Clock::OFF { Self::Off } else { Self::Overdue };
        clock.deadline().map_or(stopped, Self::At)
    }
}

impl From<Reading> for Clock {
    fn from(reading: Reading) -> Self {
        match reading {
            Reading::Off => Self::OFF,
            Reading::Overdue => Self::OVERDUE,
            Reading::At(time) => Self::at(time),
        }
    }
}

/// The timers of `leaf`, of the states around it and of `*`.
fn active<T: Layout>(leaf: T::State) -> impl Iterator<Item = &'static TimerName> + Clone {
    path::<T>(leaf.index()).map(Some).chain([None]).flat_map(|state| {
        let first = T::TIMERS.partition_point(|timer| timer.state < state);
        T::TIMERS[first..].iter().take_while(move |timer| timer.state == state)
    })
}

fn name<T: Layout>(state: Option<usize>) -> Option<&'static str> {
    state.map(|state| T::SCRIPT.state(state))
}

pub(super) fn save<T: Layout>(machine: &T) -> Vec<SavedTimer> {
    let clocks = machine.clocks();
    let saved = active::<T>(machine.state()).map(|timer| SavedTimer {
        state: name::<T>(timer.state).map(Symbol::from),
        timer: timer.text.into(),
        target: name::<T>(timer.target).map(Symbol::from),
        clock: clocks[timer.slot].into(),
        examined: timer.is_alarm.then(|| clocks[timer.slot + 1].into()),
    });
    saved.collect()
}

impl SavedTimer {
    fn set<T: Layout>(&self, machine: &mut T, timer: &TimerName) {
        let clocks = machine.clocks_mut();
        clocks[timer.slot] = self.clock.into();
        if timer.is_alarm {
            clocks[timer.slot + 1] = self.examined.map_or(Clock::OFF, Clock::from);
        }
    }
}

pub(super) fn restore<T: Layout<State: DeserializeOwned>>(
    machine: &mut T,
    saved: &[SavedTimer],
) -> Result<(), String> {
    let timers = active::<T>(machine.state());
    let is_unchanged = |(saved, timer): (&SavedTimer, &TimerName)| {
        *saved.timer == *timer.text
            && saved.state.as_deref() == name::<T>(timer.state)
            && saved.target.as_deref() == name::<T>(timer.target)
    };
    if timers.clone().count() != saved.len() || !saved.iter().zip(timers.clone()).all(is_unchanged)
    {
        return restore_changed(machine, saved);
    }
    saved.iter().zip(timers).for_each(|(saved, timer)| saved.set(machine, timer));
    Ok(())
}

/// Pairs the timers that agree in source, text and target; then those whose argument differs, and
/// then those whose target does, as long as no other would fit as well.
#[cold]
fn restore_changed<T: Layout<State: DeserializeOwned>>(
    machine: &mut T,
    saved: &[SavedTimer],
) -> Result<(), String> {
    let is_state = |saved: &Option<Symbol>, state: Option<usize>| match saved {
        Some(name) => state_named::<T::State>(name).is_some_and(|it| Some(it.index()) == state),
        None => state.is_none(),
    };
    let mut saved: Vec<_> = saved.iter().collect();
    let mut timers: Vec<_> = active::<T>(machine.state()).collect();
    for (same_argument, same_target) in [(true, true), (false, true), (true, false)] {
        let fits = |saved: &SavedTimer, timer: &TimerName| {
            is_state(&saved.state, timer.state)
                && saved.timer.split('(').next() == timer.text.split('(').next()
                && (!same_argument || *saved.timer == *timer.text)
                && (!same_target || is_state(&saved.target, timer.target))
        };
        let is_exact = same_argument && same_target;
        for timer in timers.clone() {
            let Some(index) = saved.iter().position(|it| fits(it, timer)) else { continue };
            let rivals = saved.iter().filter(|it| fits(it, timer)).count()
                + timers.iter().filter(|it| fits(saved[index], it)).count();
            if is_exact || rivals == 2 {
                saved.remove(index).set(machine, timer);
                timers.retain(|other| other.slot != timer.slot);
            }
        }
    }
    // What is left on one side only was removed from the script, or added to it.
    let running = saved.iter().find(|it| !matches!(it.clock, Reading::Off));
    let (Some(old), Some(new)) = (running, timers.first()) else { return Ok(()) };
    Err(format!(
        "the timer `{:.80} | {:.80}` is running, and it is unclear whether it became `{} | {}`",
        old.state.as_deref().unwrap_or("*"),
        &*old.timer,
        name::<T>(new.state).unwrap_or("*"),
        new.text,
    ))
}
