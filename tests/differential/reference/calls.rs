//! Calls, their answers and `Done`.

use fsm_runtime::Reason;

use super::{Candidate, Reference};
use crate::script::{Guard, Kind, MOST_CALLS, OUTBOX, StateId, Storage, Trigger};
use crate::world::{Item, Step};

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
        let (number, item) = (self.calls_made, Item { kind, id: self.world.fresh_id() });
        self.running.push(Running { number, item, owner, is_lost: false });
        self.world.outcome.steps.push(Step::Called { number, item, is_repeat: false });
    }

    /// Ends the visits to all states but the `kept`. Calls that must settle go to `heir`.
    pub(super) fn leave_calls(&mut self, kept: &[StateId], heir: StateId) {
        let script = self.script;
        self.visits.retain(|state, _| kept.contains(state));
        self.cancel(|call| !kept.contains(&call.owner) && !script.settles(call.item.kind));
        for call in self.running.iter_mut().filter(|call| !kept.contains(&call.owner)) {
            call.owner = heir;
        }
    }

    pub(super) fn cancel(&mut self, is_unwanted: impl Fn(&Running) -> bool) {
        let cancelled = self.running.extract_if(.., |call| is_unwanted(call));
        self.world.outcome.steps.extend(cancelled.map(|it| Step::Cancelled { number: it.number }));
    }

    pub(super) fn repeat_lost_calls(&mut self) {
        for call in self.running.iter_mut().filter(|call| call.is_lost) {
            call.is_lost = false;
            let step = Step::Called { number: call.number, item: call.item, is_repeat: true };
            self.world.outcome.steps.push(step);
        }
    }

    pub(super) fn is_done(&self, state: StateId) -> bool {
        self.visits.get(&state).is_some_and(|visit| visit.has_news && !visit.is_spoiled)
            && self.running.iter().all(|call| call.owner != state)
    }

    /// An internal rule without input fires once for each time that its `Done` comes to hold.
    pub(super) fn use_up_done(&mut self, Candidate { rule, owner, .. }: Candidate<'_>) {
        for guard in rule.guards.iter().filter(|_| rule.triggers == [Trigger::Nothing]) {
            if let Guard::Done(outer) = guard {
                self.visits.remove(&outer.unwrap_or(owner));
            }
        }
    }

    /// Gives the host's answer its turn, and tells whether there was one.
    pub(super) fn offer_answer(&mut self) -> bool {
        let Some((number, item)) = self.answer.take() else { return false };
        // A bounded outbox may fill up, so the result was kept free for the answer.
        if self.script.storage != Storage::Growing {
            self.world.outcome.other_errors.append(&mut self.failures);
        }
        let is_its = |call: &Running| (call.number, call.item.kind) == (number, item.kind);
        let Some(index) = self.running.iter().position(is_its) else {
            self.hand_back(item, Reason::Stale);
            return true;
        };
        let owner = self.running.remove(index).owner;
        self.visits.entry(owner).or_default().has_news = true;
        if !self.take_now(item) {
            self.visits.entry(owner).or_default().is_spoiled = true;
        }
        true
    }

    /// Whether one more step might not fit a bounded script's calls or outbox.
    pub(super) fn is_near_call_bounds(&self) -> bool {
        let outputs = self.world.outcome.steps.iter().filter(|step| step.is_output()).count();
        self.script.storage != Storage::Growing
            && (self.running.len() > MOST_CALLS / 2 || outputs > OUTBOX / 2)
    }
}
