//! Errors, and the end of a call: every item is queued, returned or in the outbox.

use super::advance::next_raised;
use super::{Pulse, Spot};
use crate::engine::calls::step::send_owed;
use crate::engine::deliver::enqueue;
use crate::engine::owed::note_untried;
use crate::engine::{ActionError, Lane, Outcome, QueueSlot, Rules};
use crate::{Cause, Error, Host, Item, Output, Reason};

impl<M: Rules<I, S>, I: Item, S, H: Host<M::Protocol, S>> Pulse<'_, M, I, S, H> {
    /// Keeps the error about the caller's own item, or else the first, for the call to return.
    /// The others go to the outbox.
    #[cold]
    pub(super) fn report(&mut self, error: Error<I, ActionError<M>>, about: Spot) {
        let own = if self.own_is_queued { Spot::Queued(Lane::Delivered, 0) } else { Spot::Own };
        let displaced = if about == own || (self.error.is_none() && !self.reserves_result()) {
            self.error.replace(error)
        } else {
            Some(error)
        };
        if let Some(Error { cause, item }) = displaced {
            let item = item.and_then(M::Queue::to_owned);
            self.host.context().put(Output::Failed(Error { cause, item }));
        }
    }

    /// Reports the failure of a rule that had no item.
    pub(super) fn fail(&mut self, cause: Cause<ActionError<M>>) {
        match cause {
            Cause::NoRoom => self.abort(cause),
            _ => self.report(cause.into(), Spot::JustRaised),
        }
    }

    /// Ends the pulse. The caller gets its own item back if that has not had its turn.
    #[cold]
    pub(super) fn abort(&mut self, cause: Cause<ActionError<M>>) {
        self.pace.halted = true;
        if self.error.is_some() && self.host.context().room() == 0 {
            // Whatever stopped this pulse stops the next, which can say so.
            return;
        }
        match self.own.take_if(|own| !own.looked) {
            Some(own) => self.report(Error { cause, item: Some(own.item) }, Spot::Own),
            None => self.report(cause.into(), Spot::JustRaised),
        }
    }

    /// Puts away what the call still holds, and gives its result.
    #[inline]
    pub(super) fn conclude(&mut self) -> Outcome<M, I> {
        if self.pace.halted || !self.held().can_report(self.host.context()) {
            note_untried(self.machine);
        }
        let finished = M::facts(self.machine.state()).is_final;
        if finished {
            self.hand_back_all();
        }
        if M::USES.may_raise() {
            self.keep_raised();
        }
        if self.own.is_some() {
            self.keep_own(finished);
        }
        let cx = self.host.context();
        send_owed(self.machine, cx);
        match self.error.take() {
            Some(error) => Err(error),
            None if cx.overflow > 0 => {
                Err(Cause::Overflow(core::mem::take(&mut cx.overflow)).into())
            }
            None => Ok(()),
        }
    }

    /// Hands back everything that a finished machine still holds.
    fn hand_back_all(&mut self) {
        for lane in [Lane::Raised, Lane::Parked, Lane::Delivered] {
            let spot = Spot::Queued(lane, 0);
            while self.entry(spot).is_some() && self.hand_back(spot, Reason::Finished) {}
            while lane == Lane::Raised
                && self.hold_raised()
                && self.hand_back(Spot::JustRaised, Reason::Finished)
            {}
        }
    }

    /// Makes sure that `self.raised` holds the oldest event raised in this call, if there is one.
    #[inline]
    fn hold_raised(&mut self) -> bool {
        if self.raised.is_none() {
            self.raised = next_raised::<M, I, S>(self.host.context());
        }
        self.raised.is_some()
    }

    /// Moves the events raised in this call to the machine's own queue.
    pub(in crate::engine) fn keep_raised(&mut self) {
        while self.hold_raised() {
            let Some(entry) = self.raised.take() else { break };
            if let Err(entry) = enqueue(self.machine, Lane::Raised, entry) {
                self.raised = Some(entry);
                if !self.hand_back(Spot::JustRaised, Reason::Full) {
                    self.raised = None;
                    self.host.context().overflow += 1;
                }
            }
        }
    }

    /// Deals with the caller's item when the pulse has ended before its turn.
    #[cold]
    fn keep_own(&mut self, finished: bool) {
        let can_hand_back = self.held().can_report(self.host.context());
        if finished && can_hand_back {
            self.hand_back(Spot::Own, Reason::Finished);
            return;
        }
        let Some(own) = self.own.take() else { return };
        let Err(own) = enqueue(self.machine, Lane::Delivered, own) else { return };
        // The script has no queue, so an earlier error is about no item, and can carry this one.
        match &mut self.error {
            _ if own.looked => {}
            Some(error) if error.item.is_none() => error.item = Some(own.item),
            _ => self.report(Error::returned(own.item, Reason::Full), Spot::Own),
        }
    }
}
