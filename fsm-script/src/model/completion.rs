//! Which states finish when a final state is entered, and which final states end the machine.

use super::{Branch, Moment, StateId, States, Trigger};
use crate::diagnostic::Diagnostics;

impl States<'_> {
    /// `branches` are all the rules and hooks.
    pub(super) fn settle_completion(&mut self, branches: &[Branch<'_>]) {
        for (state, _) in branches.iter().flat_map(Branch::dones) {
            self.list[state].has_done_rule = true;
        }
        for id in (0..self.len()).rev() {
            let state = &self[id];
            let can_finish = if state.is_parallel {
                self.children(Some(id)).all(|region| self[region].can_finish)
            } else {
                state.is_final || self.children(Some(id)).any(|it| self.finishes_parent(it))
            };
            let ends_machine =
                state.is_final && state.slot == 0 && self.path(id).all(|it| self.passes_on(it));
            (self.list[id].can_finish, self.list[id].ends_machine) = (can_finish, ends_machine);
        }
    }

    fn passes_on(&self, id: StateId) -> bool {
        self[id].is_final || !self[id].has_done_rule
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
