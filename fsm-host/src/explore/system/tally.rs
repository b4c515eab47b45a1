//! Which rules have fired.

use indexmap::Equivalent;

use crate::explore::explorable::Explorable;
use crate::explore::report::Rule;
use crate::explore::search::Interner;

pub(super) struct Tally {
    /// Those of every script, in order.
    rules: Interner<Rule>,
    has_fired: Vec<bool>,
    /// Those of the last step that was run.
    pub last: Vec<Rule>,
}

/// A [`Rule`] as an observer is told of it.
#[derive(Hash)]
struct Named<'a> {
    script: &'a str,
    name: &'a str,
}

impl Equivalent<Rule> for Named<'_> {
    fn equivalent(&self, rule: &Rule) -> bool {
        (self.script, self.name) == (rule.script, rule.name)
    }
}

impl Tally {
    pub fn new<P: Explorable>() -> Self {
        let scripts = P::SCRIPTS.iter();
        let rules =
            scripts.flat_map(|it| it.rules.iter().map(|name| Rule { script: it.name, name }));
        let rules: Interner<_> = rules.collect();
        Self { has_fired: vec![false; rules.len()], rules, last: Vec::new() }
    }

    pub fn note(&mut self, script: &str, name: &str) {
        if let Some((index, &rule)) = self.rules.get_full(&Named { script, name }) {
            self.has_fired[index] = true;
            self.last.push(rule);
        }
    }

    pub fn unfired(&self) -> Vec<Rule> {
        let rules = self.rules.iter().zip(&self.has_fired);
        rules.filter(|&(_, has_fired)| !has_fired).map(|(&rule, _)| rule).collect()
    }
}
