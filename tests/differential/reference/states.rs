//! Leaving and entering states.

use super::{Branch, Case, Reference};
use crate::script::{Goal, History, StateId, Trigger};
use crate::world::States;

impl Reference<'_> {
    pub(super) fn visible(&self) -> States {
        self.active.iter().copied().collect()
    }

    /// The active leaves in a state or in the whole machine, in the order written.
    pub(super) fn leaves(&self, within: Option<StateId>) -> Vec<StateId> {
        let leaves = self.active.iter().copied().filter(|&it| self.script.is_leaf(it));
        leaves.filter(|&it| within.is_none_or(|outer| self.script.contains(outer, it))).collect()
    }

    /// The innermost active state that is in no region.
    pub(super) fn state(&self) -> StateId {
        let is_last = |&it: &StateId| self.script.is_leaf(it) || self.script.states[it].is_parallel;
        self.active.iter().copied().find(is_last).unwrap()
    }

    pub(super) fn is_blocking(&self) -> bool {
        self.active.iter().any(|&state| self.script.states[state].blocking)
    }

    /// The state inside which a rule with a target leaves everything.
    pub(super) fn domain(&self, Branch { rule, source, .. }: Branch<'_>) -> Option<StateId> {
        let script = self.script;
        let Some(source) = source else {
            return script.path(rule.target[0].state).find(|&state| {
                self.active.contains(&state)
                    && !script.states[state].is_parallel
                    && rule.target.iter().all(|goal| script.encloses(Some(state), goal.state))
            });
        };
        script.domain(rule, source)
    }

    pub(super) fn exits(&self, branch: Branch<'_>) -> Vec<StateId> {
        if branch.rule.is_internal() {
            return Vec::new();
        }
        let domain = self.domain(branch);
        self.active.iter().copied().filter(|&it| self.script.encloses(domain, it)).collect()
    }

    pub(super) fn start(&mut self) {
        let start = &self.script.start;
        self.enter(vec![(None, start)], start.iter().map(|goal| (goal.state, 0)).collect());
        self.stopped = true;
    }

    /// Runs the exits. The states count as active until the next are entered.
    pub(super) fn leave(&mut self, is_left: &dyn Fn(StateId) -> bool) {
        let script = self.script;
        for state in self.active.clone().into_iter().rev().filter(|&it| is_left(it)) {
            self.history.insert(state, self.leaves(Some(state)));
            if script.is_leaf(state) {
                self.run_hooks(None, Trigger::Exit);
            }
            self.run_hooks(Some(state), Trigger::Exit);
            self.pause_clocks(state);
            if script.states[state].is_final {
                self.meets(Case::FinalStateLeft, true);
                self.used_up.retain(|&outer| !script.contains(outer, state));
            }
        }
    }

    /// Replaces what is active in each domain by what its target enters. Of the goals in `values`,
    /// those that have data get theirs.
    pub(super) fn enter(
        &mut self,
        targets: Vec<(Option<StateId>, &[Goal])>,
        values: Vec<(StateId, u32)>,
    ) {
        let (script, mut entries) = (self.script, Vec::new());
        for (domain, goals) in targets {
            self.active.retain(|&state| !script.encloses(domain, state));
            entries.extend(script.entries(domain, goals, &|it| self.history.get(&it).cloned()));
            self.meets(Case::SeveralGoals, goals.len() > 1);
            let is_unset =
                |it: &Goal| !it.default.is_empty() && !self.history.contains_key(&it.state);
            self.meets(Case::HistoryDefault, goals.iter().any(is_unset));
            let has_initial =
                |it: &Goal| it.history.is_none() && !script.states[it.state].initial.is_empty();
            self.meets(Case::Initial, goals.iter().any(has_initial));
        }
        entries.sort_by_key(|entry| entry.state);
        self.data.retain(|state, _| self.active.contains(state));
        self.data.extend(values.into_iter().filter(|&(state, _)| script.states[state].has_data));
        self.active.extend(entries.iter().map(|entry| entry.state));
        self.is_finished = script.is_finished(None, &|it| self.active.contains(&it));

        for entry in &entries {
            let (state, recalled_by) = (entry.state, entry.recalled_by);
            self.run_hooks(Some(state), Trigger::Entry);
            self.start_clocks(state, recalled_by == Some(History::Resume));
            if script.is_leaf(state) && !self.is_finished {
                self.run_hooks(None, Trigger::Entry);
            }
            let is_deep = recalled_by == Some(History::Deep);
            self.meets(Case::DeepHistoryOfRegions, is_deep && script.states[state].is_parallel);
            self.meets(Case::ShallowHistory, recalled_by == Some(History::Shallow));
        }
        self.restart_teleport_clocks();
        self.meets(Case::FinishedByRegions, self.is_finished && self.leaves(None).len() > 1);
        self.stopped =
            self.is_finished || entries.iter().any(|it| script.states[it.state].blocking);
    }
}
