//! Adding calls to a random script: who makes them, who takes their answers, and `Done`.

use super::super::{CALLS, Guard, Rule, StateId, Trigger};
use super::{Feature, Generator};

impl Generator {
    pub(super) fn add_calls(&mut self) {
        let states = self.script.states.len();
        for _ in 0..states {
            let sources = vec![self.unfinished_state()];
            let hook = Rule { sources, triggers: vec![Trigger::Entry], ..Rule::default() };
            let (answer, done) = (self.answer_rule(), self.done_rule());
            self.script.rules.extend([hook, answer].into_iter().chain(done));
        }
        let mut rules = std::mem::take(&mut self.script.rules);
        for rule in &mut rules {
            let percent = if rule.triggers == [Trigger::Entry] { 50 } else { 20 };
            while rule.calls.len() < 2 && self.may_call(rule) && self.chance(percent) {
                rule.calls.push(self.rng.usize(CALLS));
            }
            if !rule.sources.is_empty() && self.uses(Feature::Done, 8) {
                let state = self.enclosing(rule);
                let guard = if self.rng.bool() { Guard::Done } else { Guard::NotDone };
                rule.guards.push(guard(state));
            }
        }
        self.script.rules = rules;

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
        Rule {
            sources: self.sources(),
            urgent: self.chance(15),
            triggers,
            pattern: self.pattern(),
            guards: self.chance(30).then_some(Guard::Chance(50)).into_iter().collect(),
            fallible: self.uses(Feature::Fallible, 25),
            target: self.target().filter(|_| self.chance(60)),
            ..Rule::default()
        }
    }

    fn done_rule(&mut self) -> Option<Rule> {
        let sources = vec![self.unfinished_state()];
        let mut rule = Rule { sources, triggers: vec![Trigger::Nothing], ..Rule::default() };
        rule.guards = vec![Guard::Done(self.enclosing(&rule))];
        rule.guards.extend(self.chance(25).then_some(Guard::Chance(50)));
        rule.target = self.target();
        let retries = self.features.contains(&Feature::Retries);
        rule.fallible = retries && self.uses(Feature::Fallible, 15);
        (self.uses(Feature::Done, 80) && (retries || !self.script.ever_loops(&rule)))
            .then_some(rule)
    }

    /// Now and then, a state that holds all of the rule's sources.
    fn enclosing(&mut self, rule: &Rule) -> Option<StateId> {
        let mut outer = self.script.path(rule.sources[0]);
        outer.retain(|&it| rule.sources.iter().all(|&source| self.script.contains(it, source)));
        self.rng.choice(outer).filter(|_| self.chance(60))
    }

    /// Whether a state that lives on would own the rule's calls.
    fn may_call(&self, rule: &Rule) -> bool {
        let script = &self.script;
        if let Some(target) = rule.target {
            return !script.states[script.initial_leaf(target.state)].is_final;
        }
        let runs_once = matches!(rule.triggers[..], [Trigger::Entry | Trigger::Timeout(_)]);
        (runs_once || self.features.contains(&Feature::RepeatedCalls))
            && !rule.defers
            && rule.triggers != [Trigger::Exit]
            && !rule.sources.is_empty()
            && rule.sources.iter().all(|&it| !script.states[it].is_final)
    }
}
