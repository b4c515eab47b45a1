//! Calls, their answers and `Done`.

use fsm_runtime::Reason;

use super::{Branch, Case, Reference};
use crate::script::{Kind, MOST_CALLS, OUTBOX, StateId, Storage};
use crate::world::{Item, STEPS, Step, fresh_id, note};

/// For a state that a step leaves, the state that goes on in its place.
type Heir<'a> = &'a dyn Fn(StateId) -> Option<StateId>;

/// A call that has been neither answered nor cancelled.
pub struct Running {
    pub number: u64,
    item: Item,
    owner: StateId,
    /// Whether the host has lost it.
    pub is_lost: bool,
}

/// What has become of a state's calls since it was entered.
#[derive(Default)]
pub struct Visit {
    /// An answer has come, and no internal `Done` rule has fired since.
    has_news: bool,
    /// An answer was handed back.
    is_spoiled: bool,
}

impl Reference<'_> {
    pub(super) fn make_call(&mut self, owner: StateId, kind: Kind) {
        self.calls_made += 1;
        let (number, item) = (self.calls_made, Item { kind, id: fresh_id(self.count) });
        self.running.push(Running { number, item, owner, is_lost: false });
        note(Step::Called { number, item, is_repeat: false });
    }

    /// An internal rule whose state another rule leaves makes only the calls that must settle.
    pub(super) fn make_calls_of(&mut self, Branch { rule, source, .. }: Branch<'_>, heir: Heir) {
        let Some(owner) = rule.target.first().map(|goal| goal.state).or(source) else { return };
        let heir = heir(owner).filter(|_| rule.is_internal());
        self.meets(Case::InternalRuleOfAStateThatIsLeft, heir.is_some());
        for &kind in &rule.calls {
            self.meets(Case::CallOfAStateThatIsLeft, heir.is_some());
            if heir.is_none() || self.script.settles(kind) {
                self.make_call(heir.unwrap_or(owner), kind);
            }
        }
    }

    /// Ends the visits to the states that are left. Calls that must settle go to the heir.
    pub(super) fn leave_calls(&mut self, heir: Heir) {
        let script = self.script;
        self.visits.retain(|&state, _| heir(state).is_none());
        self.cancel(|call| heir(call.owner).is_some() && !script.settles(call.item.kind));
        self.running
            .iter_mut()
            .for_each(|call| call.owner = heir(call.owner).unwrap_or(call.owner));
    }

    pub(super) fn cancel(&mut self, is_unwanted: impl Fn(&Running) -> bool) {
        let cancelled = self.running.extract_if(.., |call| is_unwanted(call));
        cancelled.for_each(|call| note(Step::Cancelled { number: call.number }));
    }

    pub(super) fn lose_calls(&mut self) {
        self.running.iter_mut().for_each(|call| call.is_lost = true);
    }

    pub(super) fn repeat_lost_calls(&mut self) {
        for call in self.running.iter_mut().filter(|call| call.is_lost) {
            call.is_lost = false;
            note(Step::Called { number: call.number, item: call.item, is_repeat: true });
        }
    }

    pub(super) fn have_calls_ended(&self, state: StateId) -> bool {
        self.visits.get(&state).is_some_and(|visit| visit.has_news && !visit.is_spoiled)
            && self.running.iter().all(|call| call.owner != state)
    }

    /// Gives the host's answer its turn, and tells whether there was one.
    pub(super) fn offer_answer(&mut self) -> bool {
        let Some((number, item)) = self.answer.take() else { return false };
        // A bounded outbox may fill up, so the result was kept free for the answer.
        if self.script.storage != Storage::Growing {
            self.other_failures.append(&mut self.failures);
        }
        let is_its = |call: &Running| (call.number, call.item.kind) == (number, item.kind);
        let Some(index) = self.running.iter().position(is_its) else {
            self.hand_back(item, Reason::Stale);
            return true;
        };
        let owner = self.running.remove(index).owner;
        self.visits.entry(owner).or_default().has_news = true;
        if !self.take_now(item, owner) {
            self.visits.entry(owner).or_default().is_spoiled = true;
        }
        true
    }

    /// Whether one more step might not fit a bounded script's calls or outbox.
    pub(super) fn is_near_call_bounds(&self) -> bool {
        let outputs = STEPS.with_borrow(|steps| steps.iter().filter(|it| it.is_output()).count());
        self.script.storage != Storage::Growing
            && (self.running.len() > MOST_CALLS / 2 || outputs > OUTBOX / 2)
    }
}
