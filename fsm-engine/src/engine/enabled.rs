//! Driving a machine one transition at a time.

use core::fmt;
use core::marker::PhantomData;

use super::calls::step::show_calls;
use super::clock::{Turn, next_due};
use super::order::{Idle, in_order};
use super::owed::note_untried;
use super::pulse::children::{goes_to_children, has_work_for_children};
use super::pulse::{Listed, Spot, fire_one};
use super::{
    Active, Choice, Clock, Lane, Outcome, QueueSlot, Rules, Running, State, Step, StepOf, Timer,
};
use crate::{Cause, Context, Host, Item, Script};

/// A step that can be taken, from `enabled_transitions`: one rule, or with regions, one for each
/// that has a rule for the same trigger. `S` is the script's enum of states.
#[derive(Clone, Copy)]
pub struct Transition<S: State> {
    script: &'static Script,
    step: <S::Active as Active>::Step,
    /// Where it is listed among those for its trigger.
    position: usize,
    from: S::Active,
    source: S,
    trigger: Trigger,
    /// If it is a child's, the name of that one's rule.
    of_child: Option<&'static str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Trigger {
    Item { lane: Lane, serial: u32, name: &'static str },
    Timer,
    Nothing(Idle),
    Children,
}

impl<S: State> Transition<S> {
    /// The `[name = ...]` of its first rule, or else that rule's text.
    pub fn name(&self) -> &'static str {
        self.of_child.unwrap_or(self.script.rule(self.step.first()))
    }

    /// The names of all its rules, in the order in which their actions would run.
    pub fn rules(&self) -> impl Iterator<Item = &'static str> {
        let own = self.step.branches().filter(|_| self.of_child.is_none());
        own.map(|branch| self.script.rule(branch)).chain(self.of_child)
    }

    /// The name of the event or message that it would fire for.
    pub fn input(&self) -> Option<&'static str> {
        match self.trigger {
            Trigger::Item { name, .. } => Some(name),
            Trigger::Timer | Trigger::Nothing(_) | Trigger::Children => None,
        }
    }

    /// The leaf that its first rule would leave.
    pub fn source(&self) -> S {
        self.source
    }

    /// The first leaf that its first rule would enter, or the parent for a history; `None` for an
    /// internal rule.
    pub fn target(&self) -> Option<S> {
        self.script
            .target(self.step.first())
            .filter(|_| self.of_child.is_none())
            .map(|target| S::ALL[target])
    }
}

impl<S: State> PartialEq for Transition<S> {
    fn eq(&self, other: &Self) -> bool {
        (self.step, self.from, self.trigger) == (other.step, other.from, other.trigger)
    }
}

impl<S: State> Eq for Transition<S> {}

impl<S: State> fmt::Display for Transition<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl<S: State> fmt::Debug for Transition<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut tuple = f.debug_tuple("Transition");
        self.rules().for_each(|rule| _ = tuple.field(&rule));
        tuple.finish()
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
    Eager = 64,
    Children = 128,
}

/// A step that can be taken, where it is listed, what for, and how.
struct Enabled<B> {
    position: usize,
    step: B,
    trigger: Trigger,
    how: Listed<B>,
    of_child: Option<&'static str>,
}

impl<B: Step> Enabled<B> {
    fn of_child(rule: &'static str, trigger: Trigger, spot: Option<Spot>) -> Self {
        Self {
            position: 0,
            step: B::of(0),
            trigger,
            how: Listed::Children(spot),
            of_child: Some(rule),
        }
    }
}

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
    /// The first position not yet listed for this item, or in this stage.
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
        Some(how) => {
            let outcome = fire_one(machine, transition.step, how, host);
            note_untried(machine);
            outcome
        }
        None => Err(Cause::NotEnabled.into()),
    }
}

impl<M: Rules<I, S>, I: Item, S> EnabledTransitions<'_, M, I, S> {
    /// Goes straight to where `wanted` would be listed, and checks that it is.
    #[inline(always)]
    fn step_for(mut self, wanted: Transition<M::State>) -> Option<Listed<StepOf<M>>> {
        if wanted.from != self.machine.state() {
            return None;
        }
        self.from = wanted.position;
        let found = match wanted.trigger {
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
                    found = found.or((due && timer.branch == Some(self.from)).then_some(timer));
                });
                self.for_timer(found?)?
            }
            Trigger::Nothing(rules) => self.next_idle(rules)?,
            Trigger::Children => self.next_of_children()?,
        };
        (found.step == wanted.step).then_some(found.how)
    }

    #[inline(always)]
    fn next_for_item(&mut self, lane: Lane, index: usize) -> Option<Enabled<StepOf<M>>> {
        let entry = self.machine.queue().get()?.get(lane, index)?;
        let spot = Spot::Queued(lane, index);
        let trigger = Trigger::Item { lane, serial: entry.serial, name: entry.item.name() };
        // Position 0 is for the children.
        let skipped = usize::from(M::USES.children);
        if self.from < skipped && goes_to_children(self.machine, entry, self.cx) {
            let rule = self.machine.running().rule_for(&entry.item, self.cx);
            if let Some(rule) = rule {
                return Some(Enabled::of_child(rule, trigger, Some(spot)));
            }
        }
        let (state, from) = (self.machine.state(), self.from.saturating_sub(skipped));
        let (position, choice) = state.listed(self.machine, (spot, entry), from, self.cx)?;
        let position = position + skipped;
        // An item that is parked already has nowhere to go.
        if lane == Lane::Parked && matches!(choice, Choice::Defer(_)) {
            return None;
        }
        Some(Enabled {
            position,
            step: choice.step()?,
            trigger,
            how: Listed::Item(choice, lane, index),
            of_child: None,
        })
    }

    /// The rules for a child that has ended, or else the pulse of one that is waiting for that.
    fn next_of_children(&self) -> Option<Enabled<StepOf<M>>> {
        let waits = self.from == 0 && has_work_for_children(self.machine, self.cx.now);
        let pulse = || waits.then(|| Enabled::of_child("a child's pulse", Trigger::Children, None));
        self.next_idle(Idle::FINISHED).or_else(pulse)
    }

    fn for_timer(&self, timer: Timer) -> Option<Enabled<StepOf<M>>> {
        let has_started = timer.reading(self.machine.clocks()) != Clock::UNSTARTED;
        let branch =
            timer.branch.filter(|&branch| has_started && self.machine.guard(branch, self.cx))?;
        let (step, how) = (Step::of(branch), Listed::Timer(timer));
        Some(Enabled { position: branch, step, trigger: Trigger::Timer, how, of_child: None })
    }

    #[inline]
    fn next_idle(&self, rules: Idle) -> Option<Enabled<StepOf<M>>> {
        let (position, step) =
            self.machine.state().listed_idle(self.machine, rules, self.from, self.cx)?;
        Some(Enabled {
            position,
            step,
            trigger: Trigger::Nothing(rules),
            how: Listed::Idle,
            of_child: None,
        })
    }

    /// The next rule for the items of a lane that are waiting to be offered.
    #[inline(always)]
    fn next_in(&mut self, lane: Lane) -> Option<Enabled<StepOf<M>>> {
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
    fn next_timer(&mut self) -> Option<Enabled<StepOf<M>>> {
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
                    if let Some(Enabled { position, step, trigger, of_child, .. }) = $next {
                        self.from = position + 1;
                        let (script, source) = (M::SCRIPT, from.leaf_in(M::source(step.first())));
                        return Some(Transition {
                            script,
                            step,
                            position,
                            from,
                            source,
                            trigger,
                            of_child,
                        });
                    }
                    self.listed |= Stage::$stage as u8;
                    (self.passed, self.from) = (0, 0);
                }
            };
        }
        in_order! {
            M, self.machine;
            eager(rules) => resume!(Eager, self.next_idle(rules)),
            raised => resume!(Raised, self.next_in(Lane::Raised)),
            children => resume!(Children, self.next_of_children()),
            timers => resume!(Timers, self.next_timer()),
            early(rules) => resume!(Early, self.next_idle(rules)),
            recalled => resume!(Recalled, self.next_in(Lane::Parked)),
            delivered => resume!(Delivered, self.next_in(Lane::Delivered)),
            late(rules) => resume!(Late, self.next_idle(rules)),
        }
        None
    }
}
