//! Which rules apply, in what order, and whether their conditions hold.

use std::cmp::Reverse;

use super::step::Pick;
use super::{Case, Reference};
use crate::script::{Guard, Rule, Script, StateId, Trigger};
use crate::world::{holds, joint};

/// A rule, for one of its sources and one of its triggers.
#[derive(Clone, Copy)]
pub struct Branch<'a> {
    /// Its place in the order in which branches are tried.
    pub rank: usize,
    pub number: usize,
    pub rule: &'a Rule,
    /// `None` for a teleport.
    pub source: Option<StateId>,
    pub trigger: Trigger,
    loops: bool,
}

/// The places in a pulse for rules without input.
#[derive(Clone, Copy, PartialEq)]
pub enum Stage {
    Eager,
    Early,
    Late,
}

pub fn branches(script: &Script) -> Vec<Branch<'_>> {
    let mut branches = Vec::new();
    for (number, rule) in script.rules.iter().enumerate() {
        let teleport = rule.sources.is_empty().then_some(None);
        for source in rule.sources.iter().copied().map(Some).chain(teleport) {
            let loops = script.loops(rule, source);
            let branch = |&trigger| Branch { rank: 0, number, rule, source, trigger, loops };
            branches.extend(rule.triggers.iter().map(branch));
        }
    }
    let depth = |it: &Branch<'_>| it.source.map(|source| script.path(source).count());
    branches.sort_by_key(|it| (!it.rule.urgent, Reverse(depth(it)), it.number, it.source));
    branches.into_iter().enumerate().map(|(rank, branch)| Branch { rank, ..branch }).collect()
}

impl Branch<'_> {
    /// Whether it is an internal rule without input, for which a `Done` holds only once.
    pub fn uses_up_done(self) -> bool {
        self.trigger == Trigger::Nothing && self.rule.is_internal()
    }

    /// Whether a step needs only one of the two: they are one, or one internal rule for an item.
    pub fn repeats(self, other: Self) -> bool {
        let is_for_an_item = self.rule.is_internal() && self.trigger != Trigger::Nothing;
        self.rank == other.rank || (self.number == other.number && is_for_an_item)
    }

    /// The states that must be `Done` for it to fire.
    pub fn awaited(self) -> impl Iterator<Item = StateId> {
        self.rule.guards.iter().filter_map(move |guard| match guard {
            Guard::Done(outer) => outer.or(self.source),
            _ => None,
        })
    }
}

impl<'a> Reference<'a> {
    /// A teleport applies unless the machine is in all of its goals.
    pub(super) fn applies(&self, Branch { rule, source, .. }: Branch<'_>) -> bool {
        match source {
            Some(state) => self.active.contains(&state),
            None => {
                rule.is_internal() || rule.target.iter().any(|it| !self.active.contains(&it.state))
            }
        }
    }

    pub(super) fn applicable(&self) -> impl Iterator<Item = Branch<'a>> {
        self.branches.iter().copied().filter(|&branch| self.applies(branch))
    }

    pub(super) fn covers(&self, branch: Branch<'_>, leaf: StateId) -> bool {
        branch.source.is_none_or(|source| self.script.contains(source, leaf))
    }

    /// The number that the rule's Rust makes of its item's `id` and of its state's data.
    pub(super) fn seen(&self, Branch { rule, source, .. }: Branch<'_>, id: u32) -> u32 {
        source.filter(|_| rule.binds_data).map_or(id, |state| joint([id, self.data[&state]]))
    }

    pub(super) fn holds(&self, branch: Branch<'_>, id: u32) -> bool {
        let is_done = |outer: Option<_>| self.is_done(outer.or(branch.source).unwrap(), branch);
        branch.rule.guards.iter().all(|guard| match *guard {
            Guard::Chance(odds) => holds(self.count, branch.number, self.seen(branch, id), odds),
            Guard::Matched(..) => true, // Tested with the items of the join.
            Guard::In(state) => self.active.contains(&state),
            Guard::Elapsed(delay) => self.has_elapsed(branch.source, delay),
            Guard::NotElapsed(delay) => !self.has_elapsed(branch.source, delay),
            Guard::Done(outer) => is_done(outer),
            Guard::NotDone(outer) => !is_done(outer),
        })
    }

    pub(super) fn is_done(&self, state: StateId, asking: Branch<'_>) -> bool {
        if !self.script.can_finish(state) {
            return self.have_calls_ended(state);
        }
        self.script.is_finished(Some(state), &|it| self.active.contains(&it))
            && !(asking.uses_up_done() && self.used_up.contains(&state))
    }

    /// The rules without input that are enabled at `stage`.
    pub(super) fn idle_picks(&self, stage: Stage) -> Vec<Pick<'a>> {
        let is_blocking = self.is_blocking();
        let follows_finish = |branch: Branch<'_>| {
            branch.uses_up_done() && branch.awaited().any(|state| self.script.can_finish(state))
        };
        let stage_of = |branch: &Branch<'_>| match branch.rule.eager {
            true => Stage::Eager,
            false if is_blocking || (branch.loops && !follows_finish(*branch)) => Stage::Late,
            false => Stage::Early,
        };
        let idle = self.applicable().filter(|it| it.trigger == Trigger::Nothing);
        idle.filter(|it| stage_of(it) == stage && self.holds(*it, 0)).map(Pick::bare).collect()
    }

    pub(super) fn fire_idle(&mut self, stage: Stage) -> bool {
        let enabled = if self.idle_failed { Vec::new() } else { self.idle_picks(stage) };
        if enabled.is_empty() {
            return false;
        }
        self.meets(Case::EagerBeforeRaised, !self.raised.is_empty());
        let step = self.form_step(&enabled, None);
        self.idle_failed = !self.fire(&step);
        true
    }

    /// A parent script's hooks run first, but on exit last.
    pub(super) fn run_hooks(&mut self, source: Option<StateId>, moment: Trigger) {
        let is_due = |it: &Branch<'_>| it.trigger == moment && it.source == source;
        let mut hooks: Vec<_> = self.branches.iter().copied().filter(is_due).collect();
        if moment != Trigger::Exit {
            hooks.sort_by_key(|hook| Reverse(hook.rule.generation));
        }
        let is_mixed = hooks.windows(2).any(|it| it[0].rule.generation != it[1].rule.generation);
        self.meets(Case::HooksOfTwoGenerations, is_mixed);
        for hook in hooks {
            if self.holds(hook, 0) {
                self.act(hook, 0);
                hook.rule.calls.iter().for_each(|&kind| self.make_call(source.unwrap(), kind));
            }
        }
    }
}
