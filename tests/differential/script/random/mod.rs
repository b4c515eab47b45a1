//! The script that a seed stands for.

mod calls;

use fastrand::Rng;

use super::{
    Effect, Guard, Kind, MESSAGE, Pattern, RAISES, Rule, Script, State, StateId, Storage, Target,
    Trigger,
};

/// What a script may use. Each leaves some out, as the engine switches off what is not used.
#[derive(Clone, Copy, PartialEq)]
enum Feature {
    Nesting,
    Hooks,
    During,
    Teleports,
    Idle,
    /// Rules without input that loop or can fail, and timers that can fail.
    Retries,
    Raise,
    Defer,
    Joins,
    Looks,
    Blocking,
    Final,
    Fallible,
    Timeout,
    Every,
    At,
    Patterns,
    Wildcards,
    /// Internal rules that make calls, which the compiler then cannot count.
    RepeatedCalls,
    Settling,
    Done,
}

struct Generator {
    rng: Rng,
    features: Vec<Feature>,
    script: Script,
}

impl Script {
    /// A script that compiles. One in sixteen has more rules than the compiler inlines.
    pub fn random(seed: u64) -> Self {
        use Feature::*;
        let mut rng = Rng::with_seed(seed);
        let storage = match (seed + seed / 16) % 8 {
            1 | 5 => Storage::Bounded,
            3 => Storage::Nothing,
            7 => Storage::NoQueue,
            _ => Storage::Growing,
        };
        let is_large = seed.is_multiple_of(16);
        let richness = if is_large { 90 } else { rng.u32(35..100) };

        let mut features = vec![Nesting, Hooks, Teleports, Idle, Looks, Final, Fallible];
        features.extend([Timeout, Every, At, Patterns, Wildcards, Done]);
        features.extend([RepeatedCalls, Settling].into_iter().filter(|_| rng.bool()));
        // With these, a batch is not the same as its items one by one.
        if is_large || !seed.is_multiple_of(3) {
            features.push(Retries);
            features.extend([During, Blocking].into_iter().filter(|_| rng.bool()));
        }
        features.extend([Raise, Defer, Joins]);
        if !storage.has_queue() {
            features.retain(|it| ![Raise, Defer, Joins, Blocking].contains(it));
        }
        let has_outbox = storage != Storage::Nothing;
        features.retain(|&it| has_outbox || it != Fallible);
        features.retain(|_| rng.u32(..100) < richness);

        let (has_filter, passes_context) = (rng.u32(..4) == 0, rng.bool() && has_outbox);
        let has_calls = has_outbox && rng.bool();
        let has_settling = has_calls && features.contains(&Settling);
        // The compiler refuses a call that must settle and might reach a final state.
        features.retain(|&it| !has_settling || it != Final);
        let script = Self {
            states: Vec::new(),
            start: 0,
            rules: Vec::new(),
            storage,
            has_filter,
            has_calls,
            has_settling,
            passes_context,
        };
        let (states, rules) =
            if is_large { (30, 170) } else { (rng.usize(3..10), rng.usize(12..30)) };
        Generator { rng, features, script }.generate(states, rules)
    }
}

impl Generator {
    fn generate(mut self, states: usize, rules: usize) -> Script {
        self.add_states(states);
        self.script.start = self.unfinished_state();
        for _ in 0..rules {
            let rule = self.rule();
            self.script.rules.push(rule);
        }
        for _ in 0..2 * states {
            let hook = self.hook();
            self.script.rules.extend(hook);
        }
        if self.script.has_calls {
            self.add_calls();
        }
        self.rng.shuffle(&mut self.script.rules);
        self.script
    }

    fn chance(&mut self, percent: u32) -> bool {
        self.rng.u32(..100) < percent
    }

    fn uses(&mut self, feature: Feature, percent: u32) -> bool {
        self.features.contains(&feature) && self.chance(percent)
    }

    fn add_states(&mut self, count: usize) {
        for state in 0..count {
            let nests = state > 0 && self.uses(Feature::Nesting, 70);
            let parent = nests.then(|| self.rng.choice(self.script.path(state - 1))).flatten();
            self.script.states.push(State { parent, ..State::default() });
        }
        for state in 0..count {
            self.script.states[state].blocking =
                self.script.is_leaf(state) && self.uses(Feature::Blocking, 30);
        }
        let last = count - 1;
        if self.script.initial_leaf(0) != last && self.uses(Feature::Final, 100) {
            self.script.states[last].is_final = true;
            self.script.states[last].blocking = false;
        }
    }

    fn unfinished_state(&mut self) -> StateId {
        let script = &self.script;
        let states = 0..script.states.len();
        let unfinished = states.filter(|&it| !script.states[script.initial_leaf(it)].is_final);
        self.rng.choice(unfinished.collect::<Vec<_>>()).unwrap()
    }

    fn sources(&mut self) -> Vec<StateId> {
        if self.uses(Feature::Teleports, 120 / self.script.states.len().max(8) as u32) {
            return Vec::new();
        }
        let (first, second) = (self.unfinished_state(), self.unfinished_state());
        let overlap = self.script.contains(first, second) || self.script.contains(second, first);
        if !overlap && self.chance(30) { vec![first, second] } else { vec![first] }
    }

    fn input(&mut self) -> Trigger {
        let kind = self.rng.usize(..=MESSAGE);
        if self.uses(Feature::Looks, 20) { Trigger::Look(kind) } else { self.taking(kind) }
    }

    fn taking(&mut self, kind: Kind) -> Trigger {
        if self.uses(Feature::Wildcards, 10) {
            Trigger::TakeLike(kind)
        } else {
            Trigger::Take(kind)
        }
    }

    fn pattern(&mut self) -> Pattern {
        let pattern = if self.rng.bool() { Pattern::Zero } else { Pattern::NonZero };
        if self.uses(Feature::Patterns, 30) { pattern } else { Pattern::Any }
    }

    fn timer(&mut self) -> Option<Trigger> {
        if self.uses(Feature::Timeout, 15) {
            let fixed = Trigger::Timeout(self.rng.u64(0..8) * 5);
            Some(if self.chance(25) { Trigger::ComputedTimeout } else { fixed })
        } else if self.uses(Feature::Every, 10) {
            Some(Trigger::Every(self.rng.u64(1..5) * 5))
        } else {
            self.uses(Feature::At, 10).then_some(Trigger::At)
        }
    }

    fn triggers(&mut self) -> Vec<Trigger> {
        if self.uses(Feature::Idle, 10) {
            return vec![Trigger::Nothing];
        }
        if self.uses(Feature::Joins, 15) {
            let [first, second, third] = [(); 3].map(|()| self.rng.usize(..=MESSAGE));
            return vec![Trigger::Join(first, second, self.rng.bool().then_some(third))];
        }
        let mut triggers = vec![self.timer().unwrap_or_else(|| self.input())];
        let other = self.input();
        if self.chance(15) && triggers[0] != other {
            triggers.push(other);
        }
        triggers
    }

    fn target(&mut self) -> Option<Target> {
        let any = self.rng.usize(..self.script.states.len());
        let state = if self.chance(30) { any } else { self.unfinished_state() };
        let history = !self.script.is_leaf(state) && self.chance(50);
        self.chance(70).then_some(Target { state, history })
    }

    fn effect(&mut self) -> Option<Effect> {
        let raises = |rule: &&Rule| matches!(rule.effect, Some(Effect::Raise(_)));
        if self.script.rules.iter().filter(raises).count() < RAISES && self.uses(Feature::Raise, 12)
        {
            return Some(Effect::Raise(self.rng.usize(..MESSAGE)));
        }
        let delay = self.chance(80).then(|| self.rng.u64(0..6) * 5);
        self.uses(Feature::At, 20).then_some(Effect::Alarm(delay))
    }

    fn rule(&mut self) -> Rule {
        let mut rule = Rule { sources: self.sources(), urgent: self.chance(15), ..Rule::default() };
        rule.pattern = self.pattern();
        if self.uses(Feature::Defer, 12) {
            let kind = self.rng.usize(..=MESSAGE);
            rule.triggers = vec![self.taking(kind)];
            rule.defers = true;
        } else {
            rule.triggers = self.triggers();
            let retries = self.features.contains(&Feature::Retries);
            rule.fallible = (retries || rule.sees_its_item()) && self.uses(Feature::Fallible, 20);
            rule.effect = self.effect();
            rule.target = self.target();
            rule.reenters = rule.target.is_some() && !rule.sources.is_empty() && self.chance(30);
            if !retries && rule.triggers == [Trigger::Nothing] && self.script.ever_loops(&rule) {
                rule.triggers = vec![self.input()];
            }
        }

        let parts = rule.triggers[0].joined().len();
        rule.equal_tags = (0..parts).filter(|_| self.chance(40)).collect();
        while parts > 0 && self.chance(40) {
            rule.guards.push(Guard::Matched(self.rng.usize(..parts), self.rng.usize(..parts)));
        }

        // The compiler refuses a spin that it can see, so whatever could make one gets a guard.
        let is_idle = rule.triggers == [Trigger::Nothing];
        let raises_its_trigger = matches!(rule.effect, Some(Effect::Raise(kind))
            if rule.triggers.iter().any(|&it| it.takes(kind) || it == Trigger::Look(kind)));
        if is_idle && !self.only_leads_on(&rule) {
            rule.guards.push(Guard::Chance(25));
        } else if raises_its_trigger || self.chance(40) {
            rule.guards.push(Guard::Chance(50));
        }
        let on_input = |it: &Trigger| matches!(it, Trigger::Take(_) | Trigger::Look(_));
        if self.uses(Feature::Timeout, 10) {
            let delay = self.rng.u64(1..4) * 5;
            let elapsed = rule.triggers.iter().all(on_input) && self.rng.bool();
            rule.guards.push(if elapsed {
                Guard::Elapsed(delay)
            } else {
                Guard::NotElapsed(delay)
            });
        }
        rule
    }

    /// Whether the rule goes from leaves to a later state. Such rules can make no cycle.
    fn only_leads_on(&self, rule: &Rule) -> bool {
        let is_before = |target: Target| {
            rule.sources.iter().all(|&it| self.script.is_leaf(it) && it < target.state)
        };
        !rule.sources.is_empty() && rule.target.is_some_and(is_before)
    }

    fn hook(&mut self) -> Option<Rule> {
        let trigger = if self.uses(Feature::During, 15) {
            Trigger::During
        } else {
            self.uses(Feature::Hooks, 100).then_some(())?;
            if self.rng.bool() { Trigger::Entry } else { Trigger::Exit }
        };
        let last = self.script.states.len() - 1;
        let on_last = trigger == Trigger::Entry && self.chance(15);
        Some(Rule {
            sources: if on_last { vec![last] } else { self.sources() },
            triggers: vec![trigger],
            guards: self.chance(15).then_some(Guard::Chance(50)).into_iter().collect(),
            effect: self.effect(),
            ..Rule::default()
        })
    }
}
