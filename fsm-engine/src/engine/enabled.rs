//! Driving a machine one transition at a time.

use core::fmt;
use core::marker::PhantomData;

use super::calls::step::show_calls;
use super::clock::{Turn, next_due};
use super::join::completed;
use super::order::{Idle, in_order};
use super::owed::note_untried;
use super::pulse::{Spot, Step, fire_one};
use super::{Choice, Clock, Lane, Outcome, QueueSlot, Rules, State, Timer};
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
    Item { lane: Lane, serial: u32, name: &'static str },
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

/// A stage of `in_order!`, as a bit of a set.
#[derive(Clone, Copy)]
enum Stage {
    Raised = 1,
    Timers = 2,
    Early = 4,
    Recalled = 8,
    Delivered = 16,
    Late = 32,
}

/// A branch that can fire, what for, and how.
type Enabled = (usize, Trigger, Step);

/// The iterator that `enabled_transitions` returns. It runs each guard only when it gets there.
pub struct EnabledTransitions<'a, M: Rules<I, S>, I, S> {
    machine: &'a M,
    cx: &'a Context<M::Protocol, S>,
    /// The stages that have been listed in full.
    listed: u8,
    /// How many items of this stage have been listed in full.
    passed: usize,
    /// The last timer that was examined.
    turn: Option<Turn>,
    /// The first branch not yet listed for this item, or in this stage.
    from: usize,
    item: PhantomData<fn(I)>,
}

/// Lists the rules that could fire now.
#[inline]
pub fn enabled_transitions<'a, M: Rules<I, S>, I, S>(
    machine: &'a M,
    cx: &'a Context<M::Protocol, S>,
) -> EnabledTransitions<'a, M, I, S> {
    let finished = M::facts(machine.state()).is_final;
    let listed = if finished { u8::MAX } else { 0 };
    EnabledTransitions { machine, cx, listed, passed: 0, turn: None, from: 0, item: PhantomData }
}

/// Fires one listed transition, if it is still enabled.
#[inline]
pub fn fire_transition<M: Rules<I, S>, I: Item, S>(
    machine: &mut M,
    transition: Transition<M::State>,
    host: &mut impl Host<M::Protocol, S>,
) -> Outcome<M, I> {
    show_calls(machine, host);
    match enabled_transitions(machine, host.context()).step_for(transition) {
        Some(step) => {
            let outcome = fire_one(machine, transition.branch, step, host);
            note_untried(machine);
            outcome
        }
        None => Err(Cause::NotEnabled.into()),
    }
}

impl<M: Rules<I, S>, I: Item, S> EnabledTransitions<'_, M, I, S> {
    /// Goes straight to where `wanted` would be listed, and checks that it is.
    #[inline(always)]
    fn step_for(mut self, wanted: Transition<M::State>) -> Option<Step> {
        if wanted.from != self.machine.state() {
            return None;
        }
        self.from = wanted.branch;
        let (branch, _, step) = match wanted.trigger {
            Trigger::Item { lane, serial, .. } => {
                let queue = self.machine.queue().get()?;
                let index = queue.entries(lane).position(|entry| entry.serial == serial)?;
                if lane == Lane::Parked && !queue.recalled().contains(&index) {
                    return None;
                }
                self.next_for_item(lane, index)?
            }
            Trigger::Timer => {
                let mut found = None;
                self.machine.timers(|timer| {
                    let due = timer.reading(self.machine.clocks()).is_due(self.cx.now);
                    found = found.or((due && timer.branch == Some(wanted.branch)).then_some(timer));
                });
                self.for_timer(found?)?
            }
            Trigger::Nothing => self.next_idle(Idle { onward: true, looping: true })?,
        };
        (branch == wanted.branch).then_some(step)
    }

    #[inline(always)]
    fn next_for_item(&mut self, lane: Lane, index: usize) -> Option<Enabled> {
        let entry = self.machine.queue().get()?.get(lane, index)?;
        let (state, spot) = (self.machine.state(), Spot::Queued(lane, index));
        let mut choice = self.machine.select(state, &entry.item, self.from, entry.looked, self.cx);
        let branch = match choice {
            Choice::Take(branch) | Choice::Look(branch) | Choice::Glance(branch) => branch,
            // An item that is parked already has nowhere to go.
            Choice::Defer(branch) if lane != Lane::Parked => branch,
            Choice::Join(branch) if branch >= self.from => {
                let (branch, _) = completed(self.machine, branch, (spot, entry), self.cx).ok()?;
                choice = Choice::Join(branch);
                branch
            }
            _ => return None,
        };
        let trigger = Trigger::Item { lane, serial: entry.serial, name: entry.item.name() };
        (branch >= self.from).then_some((branch, trigger, Step::Item(choice, lane, index)))
    }

    fn for_timer(&self, timer: Timer) -> Option<Enabled> {
        let has_started = timer.reading(self.machine.clocks()) != Clock::UNSTARTED;
        let branch =
            timer.branch.filter(|&branch| has_started && self.machine.guard(branch, self.cx))?;
        Some((branch, Trigger::Timer, Step::Timer(timer)))
    }

    #[inline]
    fn next_idle(&self, rules: Idle) -> Option<Enabled> {
        let branch = self.machine.select_idle(rules.onward, rules.looping, self.from, self.cx)?;
        Some((branch, Trigger::Nothing, Step::Idle))
    }

    /// The next rule for the items of a lane that are waiting to be offered.
    #[inline(always)]
    fn next_in(&mut self, lane: Lane) -> Option<Enabled> {
        let queue = self.machine.queue().get()?;
        let waiting = if lane == Lane::Parked { queue.recalled() } else { 0..queue.len(lane) };
        while self.passed < waiting.len() {
            if let Some(found) = self.next_for_item(lane, waiting.start + self.passed) {
                return Some(found);
            }
            (self.passed, self.from) = (self.passed + 1, 0);
        }
        None
    }

    #[inline]
    fn next_timer(&mut self) -> Option<Enabled> {
        loop {
            let (turn, timer) = next_due(self.machine, self.cx.now, self.turn)?;
            self.turn = Some(turn);
            if let Some(found) = self.for_timer(timer) {
                return Some(found);
            }
        }
    }
}

impl<M: Rules<I, S>, I: Item, S> Iterator for EnabledTransitions<'_, M, I, S> {
    type Item = Transition<M::State>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let from = self.machine.state();
        // Goes on with a stage where the last call left it, unless that is listed in full.
        macro_rules! resume {
            ($stage:ident, $next:expr) => {
                if self.listed & Stage::$stage as u8 == 0 {
                    if let Some((branch, trigger, _)) = $next {
                        self.from = branch + 1;
                        return Some(Transition { script: M::SCRIPT, branch, from, trigger });
                    }
                    self.listed |= Stage::$stage as u8;
                    (self.passed, self.from) = (0, 0);
                }
            };
        }
        in_order! {
            M, self.machine;
            raised => resume!(Raised, self.next_in(Lane::Raised)),
            timers => resume!(Timers, self.next_timer()),
            early(rules) => resume!(Early, self.next_idle(rules)),
            recalled => resume!(Recalled, self.next_in(Lane::Parked)),
            delivered => resume!(Delivered, self.next_in(Lane::Delivered)),
            late(rules) => resume!(Late, self.next_idle(rules)),
        }
        None
    }
}
