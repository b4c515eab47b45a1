//! Driving a machine one transition at a time.

use core::fmt;
use core::marker::PhantomData;

use super::clock::{Turn, next_due};
use super::join::completed;
use super::pulse::{Pulse, Spot};
use super::{Choice, Line, Outcome, QueueSlot, Rules, State, Timer};
use crate::{Cause, Context, Host, Item, Script};

/// A rule that can fire, from `enabled_transitions`. `S` is the script's enum of states.
#[derive(Clone, Copy)]
pub struct Transition<S> {
    script: &'static Script,
    branch: usize,
    from: S,
    trigger: Trigger,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Trigger {
    Item { line: Line, serial: u32, name: &'static str },
    Timer,
    Nothing,
}

impl<S: State> Transition<S> {
    /// The rule's `[name = ...]`, or else its text.
    pub fn name(&self) -> &'static str {
        self.script.rule(self.branch)
    }

    /// The name of the event or message that it would fire for.
    pub fn input(&self) -> Option<&'static str> {
        match self.trigger {
            Trigger::Item { name, .. } => Some(name),
            Trigger::Timer | Trigger::Nothing => None,
        }
    }

    /// The leaf that it would leave.
    pub fn source(&self) -> S {
        self.from
    }

    /// The leaf that it would enter, or the parent for `History`; `None` for an internal rule.
    pub fn target(&self) -> Option<S> {
        S::ALL.get(*self.script.targets.get(self.branch)? as usize).copied()
    }
}

impl<S: PartialEq> PartialEq for Transition<S> {
    fn eq(&self, other: &Self) -> bool {
        (self.branch, &self.from, self.trigger) == (other.branch, &other.from, other.trigger)
    }
}

impl<S: Eq> Eq for Transition<S> {}

impl<S: State> fmt::Display for Transition<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl<S: State> fmt::Debug for Transition<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Transition").field(&self.name()).finish()
    }
}

/// How far a listing has come, in the order of a pulse.
#[derive(Clone, Copy)]
enum Stage {
    Items(Line, usize),
    Timers(Option<Turn>),
    Onward,
    Last,
    Done,
}

/// What firing a listed transition takes.
enum Step {
    Item(Choice, Spot),
    Timer(Timer),
    Idle,
}

/// The iterator that `enabled_transitions` returns. It runs each guard only when it gets there.
pub struct EnabledTransitions<'a, M: Rules<I, S>, I, S> {
    machine: &'a M,
    cx: &'a Context<M::Protocol, S>,
    stage: Stage,
    /// The first branch not yet listed in this stage.
    from: usize,
    item: PhantomData<fn(I)>,
}

/// Lists the rules that could fire now.
#[inline]
pub fn enabled_transitions<'a, M: Rules<I, S>, I, S>(
    machine: &'a M,
    cx: &'a Context<M::Protocol, S>,
) -> EnabledTransitions<'a, M, I, S> {
    let finished = M::is_final(machine.state());
    let stage = if finished { Stage::Done } else { Stage::Items(Line::Raised, 0) };
    EnabledTransitions { machine, cx, stage, from: 0, item: PhantomData }
}

/// Fires one listed transition, if it is still enabled.
pub fn fire_transition<M: Rules<I, S>, I: Item, S>(
    machine: &mut M,
    transition: Transition<M::State>,
    host: &mut impl Host<M::Protocol, S>,
) -> Outcome<M, I> {
    let Some(step) = enabled_transitions(machine, host.context()).step_for(transition) else {
        return Err(Cause::NotEnabled.into());
    };
    let mut pulse = Pulse::new(machine, host);
    match step {
        Step::Item(choice, spot) => pulse.follow(choice, spot),
        Step::Timer(timer) => pulse.fire_timer(timer, transition.branch),
        Step::Idle => pulse.fire_idle_branch(transition.branch),
    }
    pulse.conclude()
}

impl<M: Rules<I, S>, I: Item, S> EnabledTransitions<'_, M, I, S> {
    /// Goes straight to where `wanted` would be listed, and checks that it is.
    #[inline]
    fn step_for(mut self, wanted: Transition<M::State>) -> Option<Step> {
        if wanted.from != self.machine.state() {
            return None;
        }
        self.from = wanted.branch;
        let (branch, _, step) = match wanted.trigger {
            Trigger::Item { line, serial, .. } => {
                let queue = self.machine.queue().get()?;
                let index = queue.entries(line).position(|entry| entry.serial == serial)?;
                if line == Line::Parked && !queue.recalled().contains(&index) {
                    return None;
                }
                self.next_for_item(line, index)?
            }
            Trigger::Timer => {
                let mut found = None;
                self.machine.timers(|timer| {
                    let due = timer.reading(self.machine.clocks()).is_due(self.cx.now);
                    found = found.or((due && timer.branch == Some(wanted.branch)).then_some(timer));
                });
                self.for_timer(found?)?
            }
            Trigger::Nothing => self.next_idle(true, true)?,
        };
        (branch == wanted.branch).then_some(step)
    }

    #[inline]
    fn next_for_item(&mut self, line: Line, index: usize) -> Option<(usize, Trigger, Step)> {
        let entry = self.machine.queue().get()?.get(line, index)?;
        let (state, spot) = (self.machine.state(), Spot::Queued(line, index));
        let mut choice = self.machine.select(state, &entry.item, self.from, entry.looked, self.cx);
        let branch = match choice {
            Choice::Take(branch) | Choice::Look(branch) | Choice::Glance(branch) => branch,
            // An item that is parked already has nowhere to go.
            Choice::Defer(branch) if line != Line::Parked => branch,
            Choice::Join(branch) if branch >= self.from => {
                let (branch, _) = completed(self.machine, branch, (spot, entry), self.cx)?;
                choice = Choice::Join(branch);
                branch
            }
            _ => return None,
        };
        let trigger = Trigger::Item { line, serial: entry.serial, name: entry.item.name() };
        (branch >= self.from).then_some((branch, trigger, Step::Item(choice, spot)))
    }

    fn for_timer(&self, timer: Timer) -> Option<(usize, Trigger, Step)> {
        let branch = timer.branch.filter(|&branch| self.machine.guard(branch, &[], self.cx))?;
        Some((branch, Trigger::Timer, Step::Timer(timer)))
    }

    #[inline]
    fn next_idle(&self, onward: bool, looping: bool) -> Option<(usize, Trigger, Step)> {
        let branch = self.machine.select_idle(onward, looping, self.from, self.cx)?;
        Some((branch, Trigger::Nothing, Step::Idle))
    }

    /// The stage after `Items(line, index)`.
    #[inline]
    fn after_item(&self, line: Line, index: usize) -> Stage {
        let end = self.machine.queue().get().map_or(0, |queue| match line {
            Line::Parked => queue.recalled().end,
            _ => queue.len(line),
        });
        match line {
            _ if index + 1 < end => Stage::Items(line, index + 1),
            Line::Raised => Stage::Timers(None),
            Line::Parked => Stage::Items(Line::Delivered, 0),
            Line::Delivered => Stage::Last,
        }
    }

    /// The first stage for parked and delivered items.
    #[inline]
    fn first_from_outside(&self) -> Stage {
        match self.machine.queue().get().and_then(|queue| queue.recalled().next()) {
            Some(index) => Stage::Items(Line::Parked, index),
            None => Stage::Items(Line::Delivered, 0),
        }
    }
}

impl<M: Rules<I, S>, I: Item, S> Iterator for EnabledTransitions<'_, M, I, S> {
    type Item = Transition<M::State>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let from = self.machine.state();
        let blocking = M::is_blocking(from);
        loop {
            let (found, next_stage) = match self.stage {
                Stage::Items(line, index) => {
                    (self.next_for_item(line, index), self.after_item(line, index))
                }
                Stage::Timers(after) => match next_due(self.machine, self.cx.now, after) {
                    Some((turn, timer)) => {
                        self.stage = Stage::Timers(Some(turn));
                        (self.for_timer(timer), self.stage)
                    }
                    None => (None, Stage::Onward),
                },
                Stage::Onward => (self.next_idle(!blocking, false), self.first_from_outside()),
                Stage::Last => (self.next_idle(blocking, true), Stage::Done),
                Stage::Done => return None,
            };
            if let Some((branch, trigger, _)) = found {
                self.from = branch + 1;
                return Some(Transition { script: M::SCRIPT, branch, from, trigger });
            }
            (self.stage, self.from) = (next_stage, 0);
        }
    }
}
