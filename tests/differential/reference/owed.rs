//! Whether the machine needs a pulse at once.

use super::{Candidate, Reference};
use crate::script::{Guard, Trigger};

impl Reference<'_> {
    /// `None` if that depends on parked items, which need no pulse if they would only stay parked.
    pub(super) fn is_due_at_once(&self) -> Option<bool> {
        let is_due = !self.raised.is_empty()
            || !self.delivered.is_empty()
            || self.running.iter().any(|call| call.is_lost)
            || (self.stopped && !self.is_finished() && self.has_rules_to_try())
            || self.next_timer() == Some(0);
        (is_due || !self.parked.iter().any(|held| held.is_due)).then_some(is_due)
    }

    fn has_rules_to_try(&self) -> bool {
        let needs_no_input = |Candidate { rule, owner, .. }| match rule.triggers[..] {
            [Trigger::During] => true,
            [Trigger::Nothing] => rule.guards.iter().all(|guard| match guard {
                Guard::Done(outer) => self.is_done(outer.unwrap_or(owner)),
                _ => true,
            }),
            _ => false,
        };
        self.holds_timer_back() || self.candidates().into_iter().any(needs_no_input)
    }
}
