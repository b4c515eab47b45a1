//! Random targets: of rules, of `initial`, of histories that are unset, and the start.

use super::super::{Goal, History, StateId, Target};
use super::{Feature, Generator};

impl Generator {
    /// Mostly a state near the source, so that regions last.
    pub(super) fn target(&mut self, sources: &[StateId]) -> Target {
        let near = sources.first().and_then(|&source| {
            let is_region = |it: StateId| self.script.is_parallel(self.script.states[it].parent);
            let mut around = self.script.path(source).filter(|&it| !self.script.is_leaf(it));
            around.find(|&it| it != source || is_region(it))
        });
        let within = near.filter(|_| self.chance(if self.script.has_regions() { 70 } else { 20 }));
        self.target_in(within, true)
    }

    pub(super) fn start(&mut self) -> Target {
        loop {
            let start = self.target_in(None, true);
            let entries = self.script.entries(None, &start, &|_| None);
            let is_active = |state| entries.iter().any(|entry| entry.state == state);
            if !self.script.is_finished(None, &is_active) || self.chance(2) {
                return start;
            }
        }
    }

    pub(super) fn initial(&mut self, state: StateId) -> Target {
        let own_history = self.history(state, false).filter(|_| self.chance(30));
        own_history.map_or_else(|| self.target_in(Some(state), false), |goal| vec![goal])
    }

    /// Goals strictly inside `within`. A default can neither give a state its data nor resume one.
    fn target_in(&mut self, within: Option<StateId>, is_explicit: bool) -> Target {
        let ends = self.chance(30);
        let first = self.any_state(|it, state| {
            it.script.encloses(within, state)
                && (is_explicit || !it.script.states[state].has_data)
                && (ends || !it.script.ends_machine(state))
        });
        let parallel = self.any_state(|it, state| {
            it.script.encloses(within, state) && it.script.states[state].is_parallel
        });
        let mut states = Vec::from_iter(parallel.filter(|_| self.chance(20)).or(first));
        while !states.is_empty() && self.chance(25) {
            states.extend(self.any_state(|it, state| {
                it.script.encloses(within, state)
                    && (is_explicit || !it.script.states[state].has_data)
                    && states.iter().all(|&other| it.are_concurrent(state, other))
            }));
        }
        let goals = states.into_iter().map(|state| {
            self.history(state, is_explicit)
                .filter(|_| self.chance(55))
                .unwrap_or(Goal::plain(state))
        });
        goals.collect()
    }

    fn history(&mut self, state: StateId, may_resume: bool) -> Option<Goal> {
        let script = &self.script;
        let has_data = |it: StateId| script.states[it].has_data && script.contains(state, it);
        if script.is_leaf(state) || (0..script.states.len()).any(has_data) {
            return None;
        }
        let kinds = [History::Shallow, History::Resume, History::Resume];
        let history = self.rng.choice(&kinds[..if may_resume { 3 } else { 1 }]).copied();
        let history = history.filter(|_| self.uses(Feature::Histories, 70));
        let has_default = self.uses(Feature::Histories, 30);
        let default = if has_default { self.target_in(Some(state), false) } else { Vec::new() };
        Some(Goal { state, history: history.or(Some(History::Deep)), default })
    }

    /// Whether the two are in different regions of one parallel state.
    pub(super) fn are_concurrent(&self, one: StateId, other: StateId) -> bool {
        let common = self.script.path(one).find(|&it| self.script.contains(it, other));
        self.script.is_parallel(common) && common != Some(one) && common != Some(other)
    }
}
