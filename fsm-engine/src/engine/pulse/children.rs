//! What a pulse does for a machine's children: their input, their own pulses, and their ends.

use super::advance::{Detour, fire_idle_step};
use super::{Pulse, Spot};
use crate::engine::children::{Offered, is_for_parent};
use crate::engine::clock::next_own_timer;
use crate::engine::firing::OutOfLine;
use crate::engine::{
    ActionError, Active, Children, Definition, Entry, Idle, Lane, Offer, QueueSlot, Rules, Running,
    Step, Storage, choose,
};
use crate::{Cause, Context, Delivery, Error, Host, Item, Output, Reason, Time};

/// The time up to which the timers of a machine's children go before its own.
#[inline]
fn horizon<M: Definition>(machine: &M, now: Time) -> Time {
    next_own_timer(machine).map_or(now, |deadline| deadline.min(now))
}

#[inline(always)]
pub(in crate::engine) fn has_work_for_children<M: Definition>(machine: &M, now: Time) -> bool {
    machine.children().has_work(horizon(machine, now), now)
}

/// Whether the children get an item before the machine's own rules do.
pub(in crate::engine) fn goes_to_children<M: Rules<I, S>, I: Item, S>(
    machine: &M,
    entry: &Entry<I>,
    cx: &Context<M::Protocol, S>,
) -> bool {
    let is_urgent = || {
        let step = choose(machine, Offer::of(entry), cx).step();
        step.is_some_and(|step| step.branches().any(|branch| branch < M::URGENT))
    };
    let may_be_urgent = M::URGENT > 0
        && entry.item.answers().is_none()
        && cx.child_addressed(&entry.item).is_none();
    !(entry.has_risen() || entry.looked || may_be_urgent && is_urgent())
}

impl<M: Rules<I, S>, I: Item, S, H: Host<M::Protocol, S>> Pulse<'_, M, I, S, H> {
    /// Offers the item at `spot` to the children, and tells whether it is gone.
    pub(super) fn offer_to_children(&mut self, spot: Spot) -> bool {
        let cx = self.host.context();
        let Some(entry) = super::items::entry(self.machine, (&self.raised, &self.own), spot) else {
            return true;
        };
        if !goes_to_children(self.machine, entry, cx) {
            return false;
        }
        let tag = cx.child_addressed(&entry.item);
        if tag.is_some_and(|tag| !self.machine.children().has_claim(crate::engine::Claim::Tag(tag)))
        {
            self.hand_back(spot, Reason::Stale);
            return true;
        }
        let Some((stub, item)) = self.remove(spot).map(|entry| entry.replace_item(())) else {
            return true;
        };
        let delivery = if spot == Spot::Own { self.delivery } else { Delivery::Addressed };
        let mark = self.host.context().outbox.len();
        let offered = match self.machine.running_mut() {
            Some(children) => children.offer((item, delivery), self.host),
            None => Offered::Passed(item),
        };
        let is_gone = match offered {
            Offered::Passed(item) => {
                self.put_back(spot, stub.replace_item(item).0, true);
                false
            }
            Offered::Taken(outcome) => {
                self.pace.steps = if stub.is_raised() { self.pace.steps + 1 } else { 0 };
                outcome.err().into_iter().for_each(|error| self.recover(spot, stub.clone(), error));
                true
            }
        };
        self.take_risen(mark);
        is_gone
    }

    /// Does the next thing that a child is waiting for.
    pub(super) fn tend_children(&mut self) {
        if let Some(cause) = self.machine.running_mut().and_then(|it| it.take_failure()) {
            return self.fail(cause);
        }
        if self.machine.children().ended_script().is_some() {
            return self.claim_ended();
        }
        let until = horizon(self.machine, self.host.context().now);
        let mark = self.host.context().outbox.len();
        let outcome = self.machine.running_mut().and_then(|it| it.pulse_next(until, self.host));
        match outcome {
            Some(Err(Error { cause: cause @ (Cause::NoRoom | Cause::Spin(_)), .. })) => {
                self.abort(cause)
            }
            Some(Err(error)) => self.report(error, Spot::JustRaised),
            _ => {}
        }
        self.take_risen(mark);
    }

    /// Fires the rule for a child that has ended. If none fires, the child has failed its owner.
    fn claim_ended(&mut self) {
        let Self { machine, host, pace, .. } = self;
        let step = machine.state().choose_idle(&**machine, Idle::FINISHED, host.context());
        let failure =
            match step.map(|it| fire_idle_step::<OutOfLine, M, I, S>(machine, *host, pace, it)) {
                Some(Err(Detour::IdleFailed(Cause::NoRoom))) => return self.abort(Cause::NoRoom),
                Some(Err(Detour::IdleFailed(cause))) => Some(cause),
                Some(advanced) => return self.follow_up(advanced),
                None => None,
            };
        let has_rules = self.machine.awaits_ended();
        let unclaimed = self.machine.running_mut().and_then(|it| it.give_up(has_rules));
        // `Done` may hold now.
        self.pace.onward_examined = false;
        failure.or(unclaimed).into_iter().for_each(|cause: Cause<ActionError<M>>| self.fail(cause));
    }

    /// Makes the machine's own what its children have handed back, from `position` of the outbox on.
    fn take_risen(&mut self, mut position: usize) {
        (self.pace.timers_examined, self.pace.onward_examined) = (false, false);
        while let Some(output) = self.host.context().outbox.get(position) {
            let has_room =
                |queue: &crate::engine::Queue<I, [_]>| queue.len(Lane::Raised) < M::LIMITS.queue;
            if !matches!(output, Output::Returned { reason, .. } if is_for_parent(*reason)) {
                position += 1;
                continue;
            }
            // Events that the machine raised earlier keep their turn.
            self.keep_raised();
            let Some(queue) = self.machine.queue_mut().get_or_create().filter(|it| has_room(it))
            else {
                return;
            };
            let Some(Output::Returned { item, .. }) = self.host.context().outbox.remove(position)
            else {
                return;
            };
            let entry = M::Queue::from_owned(item).map(Entry::risen);
            let is_queued =
                entry.is_some_and(|it| queue.push(Lane::Raised, M::LIMITS.queue, it).is_ok());
            debug_assert!(is_queued, "a parent has a lane for raised events");
        }
    }
}
