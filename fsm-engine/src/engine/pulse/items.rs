//! Offering an item to the rules, and doing with it what they choose.

use super::advance::take;
use super::{Pulse, Spot};
use crate::engine::deliver::enqueue;
use crate::engine::firing::{Firing, Motion, OutOfLine, show_returned};
use crate::engine::join::{Incomplete, MOST_IN_A_STEP, MOST_JOINED};
use crate::engine::parking::park;
use crate::engine::{
    ActionError, Active, ActiveOf, Choice, Entry, Lane, Offer, QueueSlot, Rules, StepOf, choose,
};
use crate::{Cause, Error, Host, Item, Output, Reason};

impl<M: Rules<I, S>, I: Item, S, H: Host<M::Protocol, S>> Pulse<'_, M, I, S, H> {
    #[inline]
    pub(super) fn offer(&mut self, spot: Spot) {
        let Some(entry) = entry(self.machine, (&self.raised, &self.own), spot) else { return };
        let choice = choose(self.machine, Offer::of(entry), self.host.context());
        self.follow(choice, spot);
    }

    pub(super) fn follow(&mut self, choice: Choice<StepOf<M>>, spot: Spot) {
        match choice {
            Choice::Take(step) => self.take(step, spot),
            Choice::Glance(step) if M::USES.looks && M::USES.context => self.glance(step, spot),
            Choice::Look(step) | Choice::Glance(step) if M::USES.looks => {
                self.look(step, spot);
            }
            Choice::Defer(_) if M::USES.parking => self.defer(spot),
            Choice::Join(step) if M::USES.parking && ActiveOf::<M>::SLOTS > 1 => {
                self.join::<MOST_IN_A_STEP>(step, spot);
            }
            Choice::Join(step) if M::USES.parking => self.join::<MOST_JOINED>(step, spot),
            Choice::Refused => _ = self.hand_back(spot, Reason::Refused),
            _ => _ = self.hand_back(spot, Reason::Unhandled),
        }
    }

    #[inline]
    fn take(&mut self, step: StepOf<M>, spot: Spot) {
        let Some(entry) = self.remove(spot) else { return };
        let Self { machine, host, pace, .. } = self;
        if let Err(detour) = take::<OutOfLine, M, I, S>(machine, *host, pace, step, (spot, entry)) {
            self.follow_up(Err(detour));
        }
    }

    fn look(&mut self, step: StepOf<M>, spot: Spot) {
        self.fire_on::<1>(step, &[(spot, true)], spot);
    }

    /// Fires `step` on the items at these spots, each with whether it is only looked at.
    #[inline(always)]
    fn fire_on<const N: usize>(&mut self, step: StepOf<M>, spots: &[(Spot, bool)], trigger: Spot) {
        // From the back, so that taking one item does not move the next.
        let mut order: [usize; N] = core::array::from_fn(|part| part);
        let order = &mut order[..spots.len()];
        if N > 1 {
            order.sort_unstable_by_key(|&part| spots[part].0);
        }
        let mut items = [const { None }; N];
        let mut stubs = [const { Entry::new(()) }; N];
        let mut input = None;
        // A partner that is waiting for its own turn keeps that if the step fails.
        let recalled = self.machine.queue().get().map_or(0..0, |queue| queue.recalled());
        let is_recalled =
            |spot| matches!(spot, Spot::Queued(Lane::Parked, it) if recalled.contains(&it));
        for &part in order.iter().rev() {
            if let Some(entry) = self.remove(spots[part].0) {
                input = if spots[part].0 == trigger { Some(entry.item.name()) } else { input };
                let (stub, item) = entry.replace_item(());
                (stubs[part], items[part]) = (stub, Some(item));
            }
        }

        let outcome = self.fire(step, &mut items[..spots.len()], input);
        let mut failed = (Entry::new(()), None);
        for &part in order.iter() {
            let ((spot, look), stub, item) = (spots[part], stubs[part].clone(), items[part].take());
            let stays = if outcome.is_ok() { look } else { spot != trigger };
            if !stays && !stub.is_raised() {
                self.pace.steps = 0;
            }
            match item {
                Some(item) if stays => {
                    let (mut entry, ()) = stub.replace_item(item);
                    entry.looked |= outcome.is_ok();
                    self.put_back(spot, entry, outcome.is_ok() || (N > 1 && is_recalled(spot)));
                }
                item if spot == trigger => failed = (stub, item),
                _ => {}
            }
        }
        match (outcome, failed) {
            (Ok(motion), _) => self.fired(step, motion),
            // The trigger is the newest item, so its spot is valid again now that the rest are back.
            (Err(cause), (stub, item)) => self.recover(trigger, stub, Error { cause, item }),
        }
    }

    #[inline]
    pub(super) fn fire(
        &mut self,
        step: StepOf<M>,
        items: &mut [Option<I>],
        input: Option<&'static str>,
    ) -> Result<Motion, Cause<ActionError<M>>> {
        let state = self.machine.state();
        OutOfLine::fire(self.machine, self.host, (step, state), items, input)
    }

    /// Deals with the failure of any rule that took its trigger from `spot`. For lack of room the
    /// item waits there, unless it is the caller's; otherwise it leaves with the error.
    #[cold]
    pub(super) fn recover(&mut self, spot: Spot, stub: Entry<()>, error: Error<I, ActionError<M>>) {
        match error {
            Error { cause: Cause::NoRoom, item: Some(item) } if spot != Spot::Own => {
                self.put_back(spot, stub.replace_item(item).0, true);
                self.abort(Cause::NoRoom);
            }
            error => self.report(error, spot),
        }
    }

    /// Looks at an item that stays in the queue meanwhile, where `event_received` can take it.
    fn glance(&mut self, step: StepOf<M>, mut spot: Spot) {
        if let Some(own) = self.own.take_if(|_| spot == Spot::Own) {
            match enqueue(self.machine, Lane::Delivered, own) {
                Ok(()) => (spot, self.own_is_queued) = (Spot::Queued(Lane::Delivered, 0), true),
                Err(own) => self.own = Some(own),
            }
        }
        let Spot::Queued(lane, index) = spot else {
            return self.look(step, spot);
        };
        let Some((input, sender)) = self.set_looked(lane, index, true) else { return };
        if let Some((reply_to, sender)) = self.machine.reply_to_mut().zip(sender) {
            *reply_to = sender;
        }
        match self.fire(step, &mut [], Some(input)) {
            Ok(motion) => self.fired(step, motion),
            Err(cause) => {
                self.set_looked(lane, index, false);
                self.abort(cause);
            }
        }
    }

    fn set_looked(
        &mut self,
        lane: Lane,
        index: usize,
        looked: bool,
    ) -> Option<(&'static str, Option<crate::Address>)> {
        let entry = self.machine.queue_mut().get_mut()?.get_mut(lane, index)?;
        entry.looked = looked;
        Some((entry.item.name(), entry.item.sender()))
    }

    fn join<const N: usize>(&mut self, step: StepOf<M>, spot: Spot) {
        let Some(entry) = entry(self.machine, (&self.raised, &self.own), spot) else { return };
        let (state, cx) = (self.machine.state(), self.host.context());
        match state.complete::<M, I, S, N>(self.machine, step, (spot, entry), cx) {
            Ok((step, partners)) => self.fire_on::<N>(step, partners.all(), spot),
            Err(Incomplete { memos }) => {
                if let Some(entry) = self.entry_mut(spot) {
                    entry.marks |= memos;
                }
                self.defer(spot);
            }
        }
    }

    fn defer(&mut self, spot: Spot) {
        let Some(queue) = self.machine.queue_mut().get_or_create() else { return };
        if let Spot::Queued(Lane::Parked, index) = spot {
            queue.defer_again(index);
        } else if queue.len(Lane::Parked) >= M::LIMITS.parked {
            self.hand_back(spot, Reason::Full);
        } else if let Some(entry) = self.remove(spot) {
            let parked = park(self.machine, self.host, entry).is_ok();
            debug_assert!(parked, "there is room below the bound");
        }
    }

    /// Gives an item back, to the caller or through the outbox, and tells whether there was room.
    pub(super) fn hand_back(&mut self, spot: Spot, reason: Reason) -> bool {
        let was_handled = self.entry(spot).is_some_and(|entry| entry.looked);
        if spot != Spot::Own && !was_handled && self.host.context().room() == 0 {
            self.abort(Cause::NoRoom);
            return false;
        }
        let Some(Entry { item, .. }) = self.remove(spot).filter(|_| !was_handled) else {
            return true;
        };
        show_returned(self.machine, self.host, &item, reason);
        if spot == Spot::Own {
            self.report(Error::returned(item, reason), spot);
        } else if let Some(item) = M::Queue::to_owned(item) {
            self.host.context().put(Output::Returned { item, reason });
        }
        true
    }

    #[inline]
    pub(super) fn entry(&self, spot: Spot) -> Option<&Entry<I>> {
        entry(self.machine, (&self.raised, &self.own), spot)
    }

    fn entry_mut(&mut self, spot: Spot) -> Option<&mut Entry<I>> {
        match spot {
            Spot::Queued(lane, index) => self.machine.queue_mut().get_mut()?.get_mut(lane, index),
            Spot::JustRaised => self.raised.as_mut(),
            Spot::Own => self.own.as_mut(),
        }
    }

    #[inline(always)]
    pub(super) fn remove(&mut self, spot: Spot) -> Option<Entry<I>> {
        match spot {
            Spot::Queued(lane, index) => self.machine.queue_mut().get_mut()?.remove(lane, index),
            Spot::JustRaised => self.raised.take(),
            Spot::Own => self.own.take(),
        }
    }

    pub(super) fn put_back(&mut self, spot: Spot, entry: Entry<I>, offer: bool) {
        match (spot, self.machine.queue_mut().get_mut()) {
            (Spot::Queued(lane, index), Some(queue)) => queue.put_back(lane, index, entry, offer),
            (Spot::JustRaised, _) => self.raised = Some(entry),
            _ => self.own = Some(entry),
        }
    }
}

/// The item at `spot`, borrowing no more of a `Pulse` than it must.
#[inline]
pub(super) fn entry<'a, M: Rules<I, S>, I, S>(
    machine: &'a M,
    (raised, own): (&'a Option<Entry<I>>, &'a Option<Entry<I>>),
    spot: Spot,
) -> Option<&'a Entry<I>>
where
    M::Queue: 'a,
    <M::Queue as QueueSlot<I, M::Protocol>>::Storage: 'a,
{
    match spot {
        Spot::Queued(lane, index) => machine.queue().get()?.get(lane, index),
        Spot::JustRaised => raised.as_ref(),
        Spot::Own => own.as_ref(),
    }
}
