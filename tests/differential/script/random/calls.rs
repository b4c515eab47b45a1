//! Adding calls to a random script: who makes them, who takes their answers, and `Done`.

use super::super::{CALLS, Guard, Rule, StateId, Trigger};
use super::{Feature, Generator};

impl Generator {
    pub(super) fn add_calls(&mut self) {
        for _ in 0..self.script.states.len().isqrt() + 2 {
            let sources = vec![self.unfinished_state()];
            let hook = Rule { sources, triggers: vec![Trigger::Entry], ..Rule::default() };
            let (answer, done) = (self.answer_rule(), self.done_rule());
            self.script.rules.extend([hook, answer].into_iter().chain(done));
        }
        for number in 0..self.script.rules.len() {
            let rule = &self.script.rules[number];
            // Each active state adds its calls, and they must stay within the bound.
            let on_entry = (600 / self.script.states.len() as u32).min(50);
            let percent = if rule.triggers == [Trigger::Entry] { on_entry } else { 20 };
            let (most, sources) = (if self.may_call(rule) { 2 } else { 0 }, rule.sources.clone());
            let count = (0..most).take_while(|_| self.chance(percent)).count();
            self.script.rules[number].calls = (0..count).map(|_| self.rng.usize(CALLS)).collect();
            if let Some(about) = self.about(&sources).filter(|_| self.uses(Feature::Done, 8)) {
                let guard = if self.rng.bool() { Guard::Done } else { Guard::NotDone };
                self.script.rules[number].guards.push(guard(about));
            }
        }

        // Some rule must name each answer, wherever it comes.
        let triggers = match self.features.contains(&Feature::Wildcards) {
            true => vec![Trigger::TakeLike(CALLS.start)],
            false => CALLS.map(Trigger::Take).collect(),
        };
        self.script.rules.extend(triggers.into_iter().map(|trigger| Rule {
            triggers: vec![trigger],
            guards: vec![Guard::Chance(85)],
            ..Rule::default()
        }));
    }

    fn answer_rule(&mut self) -> Rule {
        let kind = self.rng.usize(CALLS);
        let mut triggers = vec![self.taking(kind)];
        if self.chance(15) {
            triggers.push(Trigger::Take(self.rng.usize(..CALLS.end)));
            triggers.dedup();
        }
        let sources = self.sources();
        Rule {
            urgent: self.chance(15),
            triggers,
            pattern: self.pattern(),
            guards: self.chance(30).then_some(Guard::Chance(50)).into_iter().collect(),
            fallible: self.uses(Feature::Fallible, 25),
            target: if self.chance(45) { self.target(&sources) } else { Vec::new() },
            sources,
            ..Rule::default()
        }
    }

    fn done_rule(&mut self) -> Option<Rule> {
        let sources = vec![self.unfinished_state()];
        let mut rule = Rule { sources, triggers: vec![Trigger::Nothing], ..Rule::default() };
        rule.guards = vec![Guard::Done(self.about(&rule.sources)?)];
        rule.guards.extend(self.chance(25).then_some(Guard::Chance(50)));
        if self.chance(70) {
            rule.target = self.target(&rule.sources);
        }
        let retries = self.features.contains(&Feature::Retries);
        rule.fallible = retries && self.uses(Feature::Fallible, 15);
        (self.uses(Feature::Done, 80) && (retries || !self.script.ever_loops(&rule)))
            .then_some(rule)
    }

    /// What `Done` may name in a rule of `sources`, without a change to which states finish: now
    /// and then a state that holds them all, and else none.
    fn about(&mut self, sources: &[StateId]) -> Option<Option<StateId>> {
        let outer = self
            .any_state(|it, state| sources.iter().all(|&inner| it.script.contains(state, inner)));
        let outer = outer.filter(|_| self.chance(60));
        let script = &self.script;
        let may_ask = |&state: &StateId| match script.can_finish(state) {
            true => script.has_done_rule(state),
            false => !script.states[state].is_parallel && !script.states[state].is_final,
        };
        let asked = if outer.is_some() { outer.as_slice() } else { sources };
        (!sources.is_empty() && asked.iter().all(may_ask)).then_some(outer)
    }

    /// Whether a state that lives on would own the rule's calls.
    fn may_call(&self, rule: &Rule) -> bool {
        let script = &self.script;
        if !rule.is_internal() {
            let entries = script.entries(None, &rule.target, &|_| None);
            return rule.target.len() == 1
                && entries.iter().all(|it| !script.states[it.state].is_final);
        }
        let runs_once = matches!(rule.triggers[..], [Trigger::Entry | Trigger::Timeout(_)]);
        (runs_once || self.features.contains(&Feature::RepeatedCalls))
            && !rule.defers
            && rule.triggers != [Trigger::Exit]
            && !rule.sources.is_empty()
            && rule.sources.iter().all(|&it| !script.states[it].is_final)
    }
}
