//! Whether the machine needs a pulse at once.

use super::{Branch, Reference};
use crate::script::Trigger;

impl Reference<'_> {
    /// `None` if that depends on parked items, which need no pulse if they would only stay parked,
    /// or on a timer that is held back, which only a blocking state is sure to leave untried.
    pub(super) fn is_due_at_once(&self) -> Option<bool> {
        let is_untried = self.stopped && !self.is_finished;
        let has_untried_timer = is_untried && self.holds_timer_back();
        let is_due = !self.raised.is_empty()
            || !self.delivered.is_empty()
            || self.running.iter().any(|call| call.is_lost)
            || (is_untried && self.has_rules_to_try())
            || (has_untried_timer && self.is_blocking())
            || self.next_timer() == Some(0);
        let is_unsure = has_untried_timer || self.parked.iter().any(|held| held.is_due);
        (is_due || !is_unsure).then_some(is_due)
    }

    fn has_rules_to_try(&self) -> bool {
        let needs_no_input = |branch: Branch<'_>| match branch.trigger {
            Trigger::During => true,
            Trigger::Nothing => branch.awaited().all(|state| self.is_done(state, branch)),
            _ => false,
        };
        self.applicable().any(needs_no_input)
    }
}
