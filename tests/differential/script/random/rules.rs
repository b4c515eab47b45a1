//! Random rules and hooks.

use super::super::{
    Effect, Goal, Guard, Kind, MESSAGE, Pattern, RAISES, Rule, State, StateId, Storage, Trigger,
};
use super::{Feature, Generator};

/// The kind that is mostly left to joins, since an item that one region takes is parked by none.
const PARTNER: Kind = 1;

impl Generator {
    pub(super) fn rule(&mut self) -> Rule {
        let mut rule = Rule { sources: self.sources(), urgent: self.chance(15), ..Rule::default() };
        rule.pattern = self.pattern();
        if self.uses(Feature::Defer, 12) {
            let kind = self.rng.usize(..=MESSAGE);
            rule.triggers = vec![self.taking(kind)];
            rule.defers = true;
        } else {
            self.add_triggers(&mut rule);
            let retries = self.features.contains(&Feature::Retries);
            rule.fallible = (retries || rule.sees_its_item()) && self.uses(Feature::Fallible, 20);
            rule.effect = self.effect(&rule.sources);
            if self.chance(70) {
                rule.target = self.target(&rule.sources);
            }
            rule.reenters = !rule.is_internal() && !rule.sources.is_empty() && self.chance(30);
            if !retries && rule.triggers == [Trigger::Nothing] && self.script.ever_loops(&rule) {
                rule.triggers = vec![self.input()];
            }
        }
        rule.eager = rule.triggers == [Trigger::Nothing] && self.uses(Feature::Eager, 50);
        if rule.triggers == [Trigger::Join] {
            self.tie_join(&mut rule);
        }
        self.add_guards(&mut rule);
        rule
    }

    pub(super) fn hook(&mut self) -> Option<Rule> {
        let trigger = if self.uses(Feature::During, 15) {
            Trigger::During
        } else {
            self.uses(Feature::Hooks, 100).then_some(())?;
            if self.rng.bool() { Trigger::Entry } else { Trigger::Exit }
        };
        let on_final = self.any_state(|it, state| {
            let is_left = trigger == Trigger::Exit && !it.script.ends_machine(state);
            it.script.states[state].is_final && (trigger == Trigger::Entry || is_left)
        });
        let sources =
            on_final.filter(|_| self.chance(15)).map_or_else(|| self.sources(), |it| vec![it]);
        let effect = self.effect(&sources);
        let mut hook = Rule { sources, triggers: vec![trigger], effect, ..Rule::default() };
        hook.guards.extend((hook.raises() || self.chance(15)).then_some(Guard::Chance(50)));
        Some(hook)
    }

    /// Rules into the final states of regions, and rules for `Done`. Those come from the inside out,
    /// since a state that has one does not finish its parent.
    pub(super) fn add_completion_rules(&mut self) {
        for state in (0..self.script.states.len()).rev() {
            let State { parent, is_final, .. } = self.script.states[state];
            if is_final && !self.script.is_parallel(parent) && !self.script.ends_machine(state) {
                let (sources, target) = (Vec::from_iter(parent), vec![Goal::plain(state)]);
                let triggers = vec![self.input()];
                self.script.rules.push(Rule { sources, triggers, target, ..Rule::default() });
            }
            // In a third of the scripts, nothing keeps regions from finishing the machine.
            let is_asked =
                self.script.can_finish(state) && !self.script.states.len().is_multiple_of(3);
            let mut percent = if is_asked { 60 } else { 0 };
            while self.uses(Feature::Completion, percent) {
                let rule = self.completion_rule(state);
                // What such a rule has used up is one more thing for a snapshot to keep.
                self.script.is_saved |=
                    rule.as_ref().is_some_and(Rule::is_internal) && self.rng.bool();
                self.script.rules.extend(rule);
                percent = 45;
            }
        }
    }

    fn completion_rule(&mut self, state: StateId) -> Option<Rule> {
        let inner = self.any_state(|it, inner| {
            it.script.contains(state, inner) && !it.script.states[inner].is_final
        });
        let source = inner.filter(|_| self.chance(25));
        let mut rule = Rule { sources: vec![source.unwrap_or(state)], ..Rule::default() };
        if self.chance(25) {
            rule.triggers = vec![self.input()];
            rule.guards = vec![if self.rng.bool() { Guard::Done } else { Guard::NotDone }(
                source.and(Some(state)),
            )];
        } else {
            rule.triggers = vec![Trigger::Nothing];
            rule.guards = vec![Guard::Done(source.and(Some(state)))];
            rule.eager = self.uses(Feature::Eager, 30);
        }
        if self.chance(55) {
            rule.target = self.target(&rule.sources);
        }
        let loops = rule.triggers == [Trigger::Nothing] && self.script.ever_loops(&rule);
        let is_beyond = |goal: &Goal| {
            state < goal.state
                && !self.script.contains(state, goal.state)
                && !self.are_concurrent(state, goal.state)
        };
        if !rule.target.iter().all(is_beyond) || self.chance(15) {
            rule.guards.push(Guard::Chance(50));
        }
        (!loops || self.features.contains(&Feature::Retries)).then_some(rule)
    }

    pub(super) fn sources(&mut self) -> Vec<StateId> {
        if self.uses(Feature::Teleports, 100 / self.script.states.len().max(8) as u32) {
            return Vec::new();
        }
        let (first, second) = (self.unfinished_state(), self.unfinished_state());
        let overlap = self.script.contains(first, second) || self.script.contains(second, first);
        if !overlap && self.chance(25) { vec![first, second] } else { vec![first] }
    }

    fn kind(&mut self) -> Kind {
        let kind = self.rng.usize(..=MESSAGE);
        if kind == PARTNER && self.uses(Feature::Joins, 90) { self.kind() } else { kind }
    }

    fn input(&mut self) -> Trigger {
        let kind = self.kind();
        // Whether an action can fetch the item that its rule looks at is left to other tests.
        let looks = self.script.fetched != Some(kind) && self.uses(Feature::Looks, 20);
        if looks { Trigger::Look(kind) } else { self.taking(kind) }
    }

    pub(super) fn taking(&mut self, kind: Kind) -> Trigger {
        if self.uses(Feature::Wildcards, self.seldom(8)) {
            Trigger::TakeLike(if kind < MESSAGE { 0 } else { kind })
        } else {
            Trigger::Take(kind)
        }
    }

    pub(super) fn pattern(&mut self) -> Pattern {
        let pattern = if self.rng.bool() { Pattern::Zero } else { Pattern::NonZero };
        if self.uses(Feature::Patterns, 30) { pattern } else { Pattern::Any }
    }

    /// For rules that would crowd out all others, if many were active at once.
    fn seldom(&self, percent: u32) -> u32 {
        if self.script.has_regions() {
            percent.min(150 / self.script.states.len() as u32)
        } else {
            percent
        }
    }

    fn timer(&mut self) -> Option<Trigger> {
        if self.uses(Feature::Timeout, 15) {
            let fixed = Trigger::Timeout(self.rng.u64(0..8) * 5);
            Some(if self.chance(25) { Trigger::ComputedTimeout } else { fixed })
        } else if self.uses(Feature::Every, 10) {
            Some(Trigger::Every(self.rng.u64(1..5) * 5))
        } else {
            self.uses(Feature::At, self.seldom(8)).then_some(Trigger::At)
        }
    }

    /// Often those of a rule in another region, so that the two meet in a step.
    fn add_triggers(&mut self, rule: &mut Rule) {
        let is_beside = |other: &&Rule| {
            let sources = rule.sources.first().zip(other.sources.first());
            sources.is_some_and(|(&one, &other)| self.are_concurrent(one, other))
        };
        let beside = self.script.rules.iter().filter(is_beside);
        let beside: Vec<_> = beside.map(|it| (it.triggers.clone(), it.joined.clone())).collect();
        (rule.triggers, rule.joined) = match self.rng.choice(beside).filter(|_| self.chance(35)) {
            Some((triggers, joined)) if triggers != [Trigger::Join] || self.chance(60) => {
                (triggers, joined)
            }
            Some((_, joined)) => (vec![Trigger::Take(joined[0])], joined),
            None => {
                let parts = if self.uses(Feature::LongJoins, 100) {
                    self.rng.usize(4..=8)
                } else {
                    2 + usize::from(self.chance(30))
                };
                let first = self.kind();
                let others =
                    (1..parts).map(|_| if self.chance(65) { PARTNER } else { self.kind() });
                let joined = [first].into_iter().chain(others).collect();
                (self.triggers(), joined)
            }
        };
    }

    fn triggers(&mut self) -> Vec<Trigger> {
        if self.uses(Feature::Idle, self.seldom(10)) {
            return vec![Trigger::Nothing];
        }
        if self.uses(Feature::Joins, 24) {
            return vec![Trigger::Join];
        }
        let mut triggers = vec![self.timer().unwrap_or_else(|| self.input())];
        let other = self.input();
        if self.chance(15) && triggers[0] != other {
            triggers.push(other);
        }
        triggers
    }

    fn tie_join(&mut self, rule: &mut Rule) {
        let parts = rule.joined.len();
        rule.equal_tags = (0..parts).filter(|_| self.rng.usize(..=parts) == 0).collect();
        while self.chance(40) {
            rule.guards.push(Guard::Matched(self.rng.usize(..parts), self.rng.usize(..parts)));
        }
    }

    fn effect(&mut self, sources: &[StateId]) -> Option<Effect> {
        // In regions, one with several sources may run several times in a step.
        let is_counted = sources.len() == 1
            || self.script.storage == Storage::Growing
            || !self.script.has_regions();
        let may_raise =
            is_counted && self.script.rules.iter().filter(|it| it.raises()).count() < RAISES;
        if may_raise && self.uses(Feature::Raise, 15) {
            Some(Effect::Raise(self.rng.usize(..MESSAGE)))
        } else if self.uses(Feature::Fetch, 15) {
            Some(Effect::Fetch)
        } else if self.uses(Feature::Emit, 20) {
            Some(Effect::Emit)
        } else {
            let delay = self.chance(80).then(|| self.rng.u64(0..6) * 5);
            self.uses(Feature::At, 25).then_some(Effect::Alarm(delay))
        }
    }

    fn add_guards(&mut self, rule: &mut Rule) {
        // The compiler refuses a spin that it can see, so whatever could make one gets a guard.
        let is_instant =
            [Trigger::At, Trigger::Timeout(0)].contains(&rule.triggers[0]) && !rule.is_internal();
        if (rule.triggers == [Trigger::Nothing] || is_instant) && !self.only_leads_on(rule) {
            rule.guards.push(Guard::Chance(25));
        } else if rule.raises() || self.chance(35) {
            rule.guards.push(Guard::Chance(50));
        }
        let beside = self.any_state(|it, state| {
            rule.sources.first().is_none_or(|&source| it.are_concurrent(source, state))
        });
        rule.guards.extend(beside.filter(|_| self.chance(12)).map(Guard::In));
        // Whether a pulse that ends early has seen such a `Timeout` pass is of no consequence.
        if self.uses(Feature::Timeout, 10) && !self.features.contains(&Feature::Blocking) {
            let on_input = |it: &Trigger| matches!(it, Trigger::Take(_) | Trigger::Look(_));
            let elapsed = rule.triggers.iter().all(on_input) && self.rng.bool();
            let guard = if elapsed { Guard::Elapsed } else { Guard::NotElapsed };
            rule.guards.push(guard(self.rng.u64(1..4) * 5));
        }
    }

    /// Whether the rule goes from leaves to later states, in no other region. Such rules can make
    /// no cycle.
    fn only_leads_on(&self, rule: &Rule) -> bool {
        let leads_on = |&source: &StateId| {
            let is_later = |goal| source < goal && !self.are_concurrent(source, goal);
            self.script.is_leaf(source) && rule.target.iter().all(|goal| is_later(goal.state))
        };
        !rule.sources.is_empty() && !rule.is_internal() && rule.sources.iter().all(leads_on)
    }
}
