//! Which states finish when a final state is entered, and which final states end the machine.

use super::{Branch, Moment, StateId, States, Trigger};
use crate::diagnostic::Diagnostics;

impl States<'_> {
    /// `branches` are all the rules and hooks.
    pub(super) fn settle_completion(&mut self, branches: &mut [Branch<'_>]) {
        for (state, _) in branches.iter().flat_map(Branch::dones) {
            self.list[state].has_done_rule = true;
        }
        for id in (0..self.len()).rev() {
            // Else the region that finishes last would end the machine before its rule had a turn.
            let is_held = self[id].is_parallel && self.children(Some(id)).any(|it| self[it].waits);
            self.list[id].waits = self[id].has_done_rule || is_held;
            let state = &self[id];
            let can_finish = if state.is_parallel {
                self.children(Some(id)).all(|region| self[region].can_finish)
            } else {
                state.is_final || self.children(Some(id)).any(|it| self.finishes_parent(it))
            };
            self.list[id].can_finish = can_finish;
        }
        for id in 0..self.len() {
            self.list[id].ends_machine = self[id].is_final
                && self[id].slot == 0
                && self.path(id).all(|it| self.passes_on(it));
        }
        // It fires only once, so it need not give way, and what follows a finish may leave its state.
        for branch in branches.iter_mut().filter(|branch| branch.uses_up_done()) {
            branch.comes_back &=
                !branch.awaited().into_iter().any(|it| self.finishes_by_states(it));
        }
    }

    fn passes_on(&self, id: StateId) -> bool {
        self[id].is_final || !self[id].waits
    }

    /// Whether it can finish, and a parent that is not parallel then finishes too.
    pub fn finishes_parent(&self, id: StateId) -> bool {
        self[id].can_finish && self.passes_on(id)
    }

    /// Whether `Done` about it asks about its regions or final states, and not about its calls.
    pub fn finishes_by_states(&self, id: StateId) -> bool {
        self[id].is_parallel || self[id].can_finish
    }

    pub fn can_end_machine(&self) -> bool {
        self.children(None).any(|top| self.finishes_parent(top))
    }

    /// Reports a rule that is written for a final state, and can never fire there.
    pub(super) fn check_final(&self, branch: &Branch<'_>, diagnostics: &mut Diagnostics) -> bool {
        let Some(state) = branch.source.map(|it| &self[it]).filter(|it| it.is_final) else {
            return true;
        };
        let hooks = match branch.trigger {
            Trigger::Hook(Moment::Entry) => return true,
            _ if state.ends_machine => "`Entry`",
            Trigger::Hook(Moment::Exit) => return true,
            _ => "`Entry` and `Exit`",
        };
        let message =
            format!("`{}` is final, so no rule but {hooks} can fire in it", state.name.text);
        diagnostics.error(branch.rule.syntax.sources_place, message);
        false
    }
}
