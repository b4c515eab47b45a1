//! Leaving and entering states.

use super::{Candidate, Reference};
use crate::script::{StateId, Target, Trigger};

impl Reference<'_> {
    pub(super) fn transition(
        &mut self,
        Candidate { rule, owner, .. }: Candidate<'_>,
        target: Target,
        actions: impl FnOnce(&mut Self),
    ) {
        let script = self.script;
        let mut kept = script.path(target.state).split_off(1);
        kept.retain(|&state| script.contains(state, owner) && !(rule.reenters && state == owner));

        let beats = self.take_beats();
        for state in script.path(self.leaf).into_iter().filter(|it| !kept.contains(it)) {
            self.layers(state).iter().rev().for_each(|layer| self.run_hooks(layer, Trigger::Exit));
            self.clocks.retain(|clock| clock.owner != state);
            self.qualifiers.retain(|&(owner, _)| owner != state);
        }
        self.leave_calls(&kept, target.state);
        actions(self);
        let remembered = self.last_leaf_in.get(&target.state).filter(|_| target.history);
        self.leaf = remembered.copied().unwrap_or(script.initial_leaf(target.state));
        self.pass_on_beats(beats);
        self.enter(&kept);
        if self.is_finished() {
            self.cancel(|_| true);
        }

        self.recall();
        self.idle_failed = false;
        self.failed_timers.clear();
        self.stopped = self.is_finished() || script.states[self.leaf].blocking;
    }

    /// Enters the current leaf and its ancestors, but for those that stayed active.
    pub(super) fn enter(&mut self, kept: &[StateId]) {
        for state in self.script.path(self.leaf).into_iter().rev() {
            self.last_leaf_in.insert(state, self.leaf);
            if !kept.contains(&state) {
                self.entered_at.insert(state, self.now);
                self.start_qualifiers(state);
                for layer in self.layers(state) {
                    self.run_hooks(&layer, Trigger::Entry);
                    self.start_clocks(&layer);
                }
            }
        }
    }

    pub(super) fn run_hooks(&mut self, rules: &[Candidate<'_>], moment: Trigger) {
        for &hook in rules {
            if hook.rule.triggers == [moment] && self.holds(hook, 0) {
                self.act(hook, 0);
            }
        }
    }
}
