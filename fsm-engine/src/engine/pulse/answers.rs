//! Offering the answer to a call.
//!
//! An answer is only ever the caller's own item. It is never queued: a queue may be full or absent,
//! and an id in it would tell apart machines that behave alike.

use super::advance::{Detour, take};
use super::{Pulse, Spot};
use crate::call::has_calls;
use crate::engine::firing::OutOfLine;
use crate::engine::{Choice, Offer, Rules, choose};
use crate::{Cause, Host, Item, Protocol, Reason};

impl<M: Rules<I, S>, I: Item, S, H: Host<M::Protocol, S>> Pulse<'_, M, I, S, H> {
    /// Whether the caller brought an answer that has not had its turn.
    #[inline(always)]
    pub(super) fn holds_answer(&self) -> bool {
        has_calls::<M::Protocol>()
            && self.own.as_ref().is_some_and(|own| own.item.answers().is_some())
    }

    /// Whether the call's result is kept free for that answer. If the outbox fills up, it has no
    /// other way back.
    #[inline(always)]
    pub(super) fn reserves_result(&self) -> bool {
        M::Protocol::OUTBOX_BOUND != usize::MAX && self.holds_answer()
    }

    /// Gives an answer its turn in a pulse that would have ended without it.
    pub(super) fn offer_answer_last(&mut self) {
        if self.host.context().room() == 0 {
            self.abort(Cause::NoRoom);
        } else if !(M::USES.children && self.offer_to_children(Spot::Own)) {
            self.offer_answer();
        }
    }

    /// Ends the answer's call, and fires its rule. Only lack of room leaves the call outstanding.
    pub(super) fn offer_answer(&mut self) {
        let Self { machine, host, pace, own, .. } = self;
        let Some(entry) = own.take() else { return };
        let found = entry.item.answers().zip(machine.outstanding_mut());
        let Some(ended) = found.and_then(|(id, calls)| calls.end(id, entry.item.kind())) else {
            self.own = Some(entry);
            self.hand_back(Spot::Own, Reason::Stale);
            return;
        };
        // Another region may have made the same call, and its rules are for its own answer.
        let offer = Offer { within: Some(ended.owner()), ..Offer::new(&entry.item) };
        let advanced = match choose(&**machine, offer, host.context()) {
            Choice::Take(step) => {
                take::<OutOfLine, M, I, S>(machine, *host, pace, step, (Spot::Own, entry))
            }
            Choice::Refused => Err(Detour::Follow(Choice::Refused, Spot::Own, entry)),
            _ => Err(Detour::Follow(Choice::Unhandled, Spot::Own, entry)),
        };
        if let Some(calls) = machine.outstanding_mut() {
            match &advanced {
                Err(Detour::Failed(.., error)) if matches!(error.cause, Cause::NoRoom) => {
                    calls.undo(ended);
                }
                Err(Detour::Failed(..) | Detour::Follow(..)) => calls.fail(&ended),
                _ => {}
            }
        }
        self.follow_up(advanced);
    }
}
