//! The pulse in full: which rule fires next, and when to stop.

mod idle;
mod items;
mod report;

use core::marker::PhantomData;

use super::busy::has_raised_earlier;
use super::deliver::obstacle;
use super::firing::{lend_reply_to, recall_parked, show, show_returned};
use super::{ActionError, Choice, Entry, Lane, Line, Outcome, QueueSlot, Rules};
use crate::observe::Happening;
use crate::{Cause, Cycle, Delivery, Error, Host, Item, Reason};

/// Where an item is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Spot {
    /// At this position of a lane.
    Queued(Line, usize),
    /// In [`Pulse::raised`].
    JustRaised,
    /// In [`Pulse::own`].
    Own,
}

/// One call on a machine.
pub(super) struct Pulse<'a, M: Rules<I, S>, I, S, H> {
    machine: &'a mut M,
    host: &'a mut H,
    /// The item that the caller brought, which comes after all that is queued.
    own: Option<Entry<I>>,
    /// Whether that item has gone to the queue to be looked at, as the only delivered one.
    own_is_queued: bool,
    /// The oldest event that was raised in this call and has not been handled.
    raised: Option<Entry<I>>,
    /// What the call will return.
    error: Option<Error<I, ActionError<M>>>,
    /// Rules fired since the last item from outside was used up.
    steps: usize,
    /// The rules fired past the step limit.
    cycle: Option<Cycle>,
    /// No timer or onward rule was enabled, and nothing has fired since.
    examined: bool,
    /// The last branch whose timer's action failed in this state, and is now overdue. It, and the
    /// overdue timers before it, get their next try in the next pulse.
    timer_failed: Option<usize>,
    /// Whether a rule without input failed in this state, and waits likewise.
    idle_failed: bool,
    halted: bool,
    shared: PhantomData<S>,
}

impl<'a, M: Rules<I, S>, I: Item, S, H: Host<M::Protocol, S>> Pulse<'a, M, I, S, H> {
    #[inline]
    pub(super) fn new(machine: &'a mut M, host: &'a mut H) -> Self {
        Self {
            halted: M::is_final(machine.state()),
            machine,
            host,
            own: None,
            own_is_queued: false,
            raised: None,
            error: None,
            steps: 0,
            cycle: None,
            examined: false,
            timer_failed: None,
            idle_failed: false,
            shared: PhantomData,
        }
    }

    /// Takes in the caller's item as a delivery would.
    pub(super) fn accept(&mut self, item: I, delivery: Delivery) {
        if let Some(reason) = obstacle(self.machine, &item, delivery, self.host.context()) {
            show_returned::<M, S>(self.host, &item, reason);
            self.report(Error::returned(item, reason), Spot::Own);
        } else {
            show::<M, S>(self.host, || Happening::Delivered { input: item.name() });
            self.own = Some(Entry::new(item));
        }
    }

    /// Runs a whole pulse.
    pub(super) fn begin(&mut self) -> Outcome<M, I> {
        if !self.halted {
            lend_reply_to(self.machine, self.host.context());
            self.machine.during(self.host.context());
        }
        self.run()
    }

    /// Runs the rest of a pulse in which one rule has fired.
    pub(super) fn go_on(&mut self, moved: bool) -> Outcome<M, I> {
        self.halted |= moved && M::is_blocking(self.machine.state());
        self.run()
    }

    /// Runs the rest of a pulse in which `choice` has been made for the caller's item.
    pub(super) fn go_on_with(&mut self, entry: Entry<I>, choice: Choice) -> Outcome<M, I> {
        self.own = Some(entry);
        self.follow(choice, Spot::Own);
        self.run()
    }

    /// Runs the rest of a pulse in which the rule for the caller's item has failed.
    #[cold]
    pub(super) fn end_with(&mut self, error: Error<I, ActionError<M>>) -> Outcome<M, I> {
        self.report(error, Spot::Own);
        self.run()
    }

    /// Whether nothing has fired or failed.
    #[inline]
    pub(super) fn is_as_new(&self) -> bool {
        self.steps == 0 && !self.halted && self.error.is_none()
    }

    /// Runs the rest of a pulse.
    pub(super) fn run(&mut self) -> Outcome<M, I> {
        while !self.halted && self.can_report() && self.step() {}
        self.conclude()
    }

    /// Does the next thing that there is to do, if there is one.
    #[inline]
    fn step(&mut self) -> bool {
        if let Some(spot) = self.next_raised() {
            self.offer(spot);
            return true;
        }
        let blocking = M::is_blocking(self.machine.state());
        if !self.examined {
            if self.fire_due_timer() || (!blocking && self.fire_idle(true, false)) {
                return true;
            }
            self.examined = true;
        }
        self.offer_from_outside() || self.fire_idle(blocking, true)
    }

    #[inline]
    fn next_raised(&mut self) -> Option<Spot> {
        if has_raised_earlier(self.machine) {
            return Some(Spot::Queued(Line::Raised, 0));
        }
        (M::USES.may_raise() && self.hold_raised()).then_some(Spot::JustRaised)
    }

    /// Makes sure that `self.raised` holds the oldest event raised in this call, if there is one.
    #[inline]
    fn hold_raised(&mut self) -> bool {
        if self.raised.is_none() {
            let Some(event) = self.host.context().raised.remove(0) else { return false };
            match M::Queue::from_event(event) {
                Some(item) => self.raised = Some(Entry { raised: true, ..Entry::new(item) }),
                None => self.host.context().overflow += 1,
            }
        }
        self.raised.is_some()
    }

    /// Each lane has its own call of `offer`, which the optimiser fits to it.
    #[inline]
    fn offer_from_outside(&mut self) -> bool {
        match self.machine.queue().get() {
            Some(queue) if M::USES.parking && !queue.recalled().is_empty() => {
                self.offer(Spot::Queued(Line::Parked, queue.recalled().start));
            }
            Some(queue) if queue.len(Line::Delivered) > 0 => {
                self.offer(Spot::Queued(Line::Delivered, 0))
            }
            _ if self.own.is_some() => self.offer(Spot::Own),
            _ => return false,
        }
        true
    }

    /// Notes that `branch` has fired.
    #[inline]
    fn fired(&mut self, branch: usize, moved: bool) {
        self.examined = false;
        if moved {
            (self.timer_failed, self.idle_failed) = (None, false);
            recall_parked(self.machine);
            let state = self.machine.state();
            self.halted = M::is_final(state) || M::is_blocking(state);
        }
        self.steps += 1;
        if self.steps > M::LIMITS.steps && !self.halted {
            self.watch_spin(branch);
        }
    }

    #[cold]
    fn watch_spin(&mut self, branch: usize) {
        if self.steps == M::LIMITS.steps + 1 {
            self.cycle = None;
        }
        let cycle = self.cycle.get_or_insert(Cycle::new(M::SCRIPT));
        if cycle.record(branch) {
            let cause = Cause::Spin(*cycle);
            self.abort(cause);
        }
    }

    /// Hands back everything that a finished machine still holds.
    fn hand_back_all(&mut self) {
        for line in [Line::Raised, Line::Parked, Line::Delivered] {
            let spot = Spot::Queued(line, 0);
            while self.entry(spot).is_some() && self.hand_back(spot, Reason::Finished) {}
            while line == Line::Raised
                && self.hold_raised()
                && self.hand_back(Spot::JustRaised, Reason::Finished)
            {}
        }
    }
}
