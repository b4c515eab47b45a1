//! Saved timers, and finding each one's clock again in a script that may have changed.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use super::by_name::Symbol;
use super::machine::Layout;
use super::outline::{Leaves, Outline, leaves_of};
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
    state: Option<Symbol>,
    timer: Symbol,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    target: Option<Symbol>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    name: Option<Symbol>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    rule: Option<Symbol>,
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

/// What a saved timer shares with one of the script's that has the same source and kind.
#[derive(Clone, Copy)]
struct Likeness {
    /// Unknown unless both rules have names.
    name: Option<bool>,
    /// Their rules' other conditions and actions.
    body: bool,
    /// Likewise, and there are some.
    actions: bool,
    argument: bool,
    target: bool,
}

impl Likeness {
    fn of(script: &Outline<'_>, old: &SavedTimer, new: &TimerName) -> Option<Self> {
        let is_state = |saved: &Option<Symbol>, state: Option<usize>| match saved {
            Some(name) => state.is_some() && script.state_named(name) == state,
            None => state.is_none(),
        };
        (is_state(&old.state, new.state) && kind(&old.timer) == kind(new.text)).then(|| Self {
            name: old.name.as_deref().zip(new.name).map(|(old, new)| old == new),
            body: old.rule.as_deref() == new.digest,
            actions: new.digest.is_some() && old.rule.as_deref() == new.digest,
            argument: *old.timer == *new.text,
            target: is_state(&old.target, new.target),
        })
    }
}

pub(super) fn kind(text: &str) -> &str {
    text.split_once('(').map_or(text, |(kind, _)| kind)
}

/// Which saved timer is which of the script's.
pub(super) struct Pairing<'a> {
    script: &'a Outline<'a>,
    pub pairs: Vec<(&'a SavedTimer, &'static TimerName)>,
    /// Those that have no partner.
    pub old: Vec<&'a SavedTimer>,
    pub new: Vec<&'static TimerName>,
}

impl<'a> Pairing<'a> {
    /// The pairs that are `alike`, where neither timer is so with a third.
    fn clear_pairs(
        &self,
        alike: fn(Likeness) -> bool,
    ) -> Vec<(&'a SavedTimer, &'static TimerName)> {
        let fits = |old: &SavedTimer, new: &TimerName| {
            Likeness::of(self.script, old, new).is_some_and(alike)
        };
        let pairs = self.new.iter().filter_map(|&new| {
            let old = only(self.old.iter().copied().filter(|old| fits(old, new)))?;
            only(self.new.iter().filter(|new| fits(old, new))).map(|_| (old, new))
        });
        pairs.collect()
    }

    fn pair(&mut self, (old, new): (&'a SavedTimer, &'static TimerName)) {
        self.pairs.push((old, new));
        self.old.retain(|other| !core::ptr::eq(*other, old));
        self.new.retain(|other| !core::ptr::eq(*other, new));
    }

    fn pair_clear(&mut self, alike: fn(Likeness) -> bool) {
        self.clear_pairs(alike).into_iter().for_each(|pair| self.pair(pair));
    }

    /// Rules that agree in everything may be paired in any order.
    fn pair_identical(&mut self) {
        let same = |it: Likeness| it.name != Some(false) && it.body && it.argument && it.target;
        for new in self.new.clone() {
            let old =
                self.old.iter().find(|old| Likeness::of(self.script, old, new).is_some_and(same));
            old.copied().into_iter().for_each(|old| self.pair((old, new)));
        }
    }
}

fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|_| items.next().is_none())
}

/// Follows each rule by its name, or else by what it does. A delay is what an edit most often
/// changes, so it counts only for rules that were rewritten, and only if nothing speaks against it.
#[cold]
pub(super) fn pair_up<'a>(
    script: &'a Outline<'a>,
    timers: impl Iterator<Item = &'static TimerName>,
    is_stopped: bool,
    saved: &'a [SavedTimer],
) -> Result<Pairing<'a>, String> {
    let (old, new) = (saved.iter().collect(), timers.collect());
    let mut rest = Pairing { script, pairs: Vec::new(), old, new };
    rest.pair_clear(|it| it.name == Some(true) && it.body);
    rest.pair_clear(|it| it.name == Some(true));
    rest.pair_identical();
    rest.pair_clear(|it| it.body && it.target);
    rest.pair_clear(|it| it.name != Some(false) && it.actions);

    let mut guesses = rest.clear_pairs(|it| it.name != Some(false) && it.argument && it.target);
    if guesses.len() < rest.old.len().max(rest.new.len()) {
        guesses = rest
            .clear_pairs(|it| it.name != Some(false) && (it.actions || it.argument || it.target));
        // That neither has a target is enough to raise a doubt, but not to make a pair.
        guesses.retain(|(old, new)| new.target.is_some() || *old.timer == *new.text);
    }
    guesses.iter().for_each(|&pair| rest.pair(pair));

    // What is left on one side only was removed from the script, or added to it.
    if let (Some(_), Some(new)) = (rest.old.first(), rest.new.first()) {
        let mut doubtful = rest.old.iter().copied().chain(guesses.iter().map(|pair| pair.0));
        if let Some(old) = doubtful.find(|it| it.is_running()) {
            return Err(format!(
                "the timer `{}` is running, and it is unclear whether it became `{}`; \
                 a rule that has a `[name = ...]` before and after an edit keeps its timer",
                old.describe(),
                new.describe(script),
            ));
        }
    }
    // Unlike a trigger, a test of the time cannot sit out the state: either answer may be wrong.
    match rest.new.iter().find(|new| kind(new.text) == "AND Timeout" && !is_stopped) {
        Some(new) => Err(format!(
            "`{}` is new, and the snapshot does not tell when its state was entered; \
             add it to `timers`, with a deadline or as \"overdue\"",
            new.describe(script),
        )),
        None => Ok(rest),
    }
}
