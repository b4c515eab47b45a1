//! The pulse, which fires rules in the [`order`](super::order) until none is enabled.
//!
//! It has two halves, so that the common case stays a loop around the script's `match`.
//!
//! [`advance()`] is that loop. It fires rules while each simply succeeds, and remembers only a
//! [`Pace`]: a few flags and a count of steps, which fit in registers. At anything else (a due
//! timer, a look, a join, a failure, an item that no rule takes) it stops, and returns a
//! [`Detour`] that says what has to be done.
//!
//! A [`Pulse`] is made only then. It takes the detour and calls `advance` again with the same
//! `Pace`, until that returns without one. It also holds what has no place in the machine: the
//! caller's own item, the raised event whose turn is next, and the error to return. `advance`
//! cannot reach those. [`Held`] tells it which of them exist, and it asks for a detour when one's
//! turn comes.
//!
//! A [`Spot`] is how the halves name an item: by its place in a lane, or by the field of the
//! `Pulse` that holds it. An item leaves its spot while a rule fires, and goes back to the same
//! one if it is not used up, so nothing overtakes it.
//!
//! For example, `handle_event` finds a timer due. A `Pulse` holds the event at `Spot::Own`, and
//! `advance` returns `Detour::Timers`. The `Pulse` fires the timer's rule. `advance` runs what is
//! queued, sees `Held::own`, and returns `Detour::Offer(Spot::Own)`. The `Pulse` offers the event,
//! `advance` finds nothing more, and the `Pulse` concludes.

mod advance;
mod answers;
pub(super) mod children;
mod items;
mod report;
mod timers;

use core::marker::PhantomData;

use self::advance::{Detour, Held, Pace, advance};
use super::busy::{Moment, has_work};
use super::calls::step::show_calls;
use super::deliver::obstacle;
use super::firing::{Inlined, Motion, OutOfLine, lend_reply_to, show, show_returned};
use super::owed::{note_untried, set_untried};
use super::parking::reconsider;
use super::{
    ActionError, Children, Choice, Entry, Lane, Outcome, QueueSlot, Rules, Step, StepOf, Timer,
};
use crate::observe::Happening;
use crate::{Cause, Cycle, Delivery, Error, Host, Item};

/// Where an item is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Spot {
    /// At this position of a lane.
    Queued(Lane, usize),
    /// In the pulse, as the raised event whose turn is next.
    JustRaised,
    /// In the pulse, as the caller's own.
    Own,
}

/// What firing a listed transition takes.
pub(super) enum Listed<B> {
    Item(Choice<B>, Lane, usize),
    Timer(Timer),
    Idle,
    /// The children take this item, or else do what they are waiting for.
    Children(Option<Spot>),
}

/// Fires rules until none is enabled.
#[inline]
pub fn pulse<M: Rules<I, S>, I: Item, S>(
    machine: &mut M,
    host: &mut impl Host<M::Protocol, S>,
) -> Outcome<M, I> {
    show_calls(machine, host);
    // With input, this is a delivery, and many of those in a row must not take quadratic time.
    if M::USES.reconsiders && machine.queue().get().is_some_and(|it| it.len(Lane::Delivered) == 0) {
        reconsider(machine, host.context());
    }
    if !has_work(Moment::Start, machine, host.context()) {
        return Ok(());
    }
    begin(machine, host);
    go_on(machine, Motion::Stayed, host)
}

/// What a whole pulse does before any rule.
#[inline(always)]
fn begin<M: Rules<I, S>, I: Item, S>(machine: &mut M, host: &mut impl Host<M::Protocol, S>) {
    set_untried(machine, false);
    machine.children_mut().into_iter().for_each(Children::wake);
    if !M::facts(machine.state()).is_final {
        lend_reply_to(machine, host.context());
        machine.during(host.context());
        if M::USES.releasing_hooks && M::facts(machine.state()).polls {
            reconsider(machine, host.context());
        }
    }
}

/// Runs the rest of a pulse, whose last step made this `motion`.
#[inline]
pub(super) fn go_on<M: Rules<I, S>, I: Item, S>(
    machine: &mut M,
    motion: Motion,
    host: &mut impl Host<M::Protocol, S>,
) -> Outcome<M, I> {
    let halted = motion.ends_pulse(M::facts(machine.state()));
    let mut pace = Pace { halted, ..Pace::default() };
    match advance::<Inlined, M, I, S>(machine, host, &mut pace, Held::default()) {
        Ok(()) if !has_work(Moment::End, machine, host.context()) => {
            if M::facts(machine.state()).is_blocking && pace.halted {
                note_untried(machine);
            }
            Ok(())
        }
        advanced => in_full(machine, host, move |pulse| {
            pulse.pace = pace;
            pulse.follow_up(advanced);
            pulse.run()
        }),
    }
}

/// Fires `step`, which is enabled, and no other.
#[inline(always)]
pub(super) fn fire_one<M: Rules<I, S>, I: Item, S>(
    machine: &mut M,
    step: StepOf<M>,
    listed: Listed<StepOf<M>>,
    host: &mut impl Host<M::Protocol, S>,
) -> Outcome<M, I> {
    let mut pace = Pace::default();
    let advanced = match listed {
        Listed::Item(Choice::Take(_), lane, index) => {
            let entry = machine.queue_mut().get_mut().and_then(|queue| queue.remove(lane, index));
            let taken = (Spot::Queued(lane, index), entry.ok_or(Cause::NotEnabled)?);
            advance::take::<Inlined, M, I, S>(machine, host, &mut pace, step, taken)
        }
        Listed::Idle => {
            advance::fire_idle_step::<OutOfLine, M, I, S>(machine, host, &mut pace, step)
        }
        Listed::Item(choice, lane, index) => {
            return in_full(machine, host, move |pulse| {
                pulse.follow(choice, Spot::Queued(lane, index));
                pulse.conclude()
            });
        }
        Listed::Children(_) if !M::USES.children => return Err(Cause::NotEnabled.into()),
        Listed::Children(spot) => {
            return in_full(machine, host, move |pulse| {
                match spot {
                    Some(spot) => _ = pulse.offer_to_children(spot),
                    None => pulse.tend_children(),
                }
                pulse.conclude()
            });
        }
        Listed::Timer(timer) => {
            return in_full(machine, host, move |pulse| {
                pulse.fire_timer(timer, step.first());
                pulse.conclude()
            });
        }
    };
    match advanced {
        Ok(()) if !has_work(Moment::End, machine, host.context()) => Ok(()),
        advanced => in_full(machine, host, move |pulse| {
            pulse.follow_up(advanced);
            pulse.conclude()
        }),
    }
}

/// Ends a call with a [`Pulse`], out of the way of the code that needs none.
#[cold]
#[inline(never)]
pub(super) fn in_full<M: Rules<I, S>, I: Item, S, H: Host<M::Protocol, S>, T>(
    machine: &mut M,
    host: &mut H,
    finish: impl FnOnce(&mut Pulse<'_, M, I, S, H>) -> T,
) -> T {
    finish(&mut Pulse::new(machine, host))
}

/// One call on a machine, with all that it may have to hold.
pub(super) struct Pulse<'a, M: Rules<I, S>, I, S, H> {
    machine: &'a mut M,
    host: &'a mut H,
    pace: Pace,
    /// The item that the caller brought, which comes after all that is queued.
    own: Option<Entry<I>>,
    /// How it reached the machine.
    delivery: Delivery,
    /// Whether that item has gone to the queue to be looked at, as the only delivered one.
    own_is_queued: bool,
    /// The oldest event that was raised in this call and has not been handled.
    raised: Option<Entry<I>>,
    /// What the call will return.
    error: Option<Error<I, ActionError<M>>>,
    /// The rules fired past the step limit.
    cycle: Option<Cycle>,
    shared: PhantomData<S>,
}

impl<'a, M: Rules<I, S>, I: Item, S, H: Host<M::Protocol, S>> Pulse<'a, M, I, S, H> {
    #[inline]
    pub(super) fn new(machine: &'a mut M, host: &'a mut H) -> Self {
        Self {
            pace: Pace { halted: M::facts(machine.state()).is_final, ..Pace::default() },
            machine,
            host,
            own: None,
            delivery: Delivery::Addressed,
            own_is_queued: false,
            raised: None,
            error: None,
            cycle: None,
            shared: PhantomData,
        }
    }

    /// Takes in the caller's item as a delivery would, and runs a whole pulse.
    pub(super) fn run_with(&mut self, item: I, delivery: Delivery) -> Outcome<M, I> {
        if let Some(reason) = obstacle(self.machine, &item, delivery, self.host.context()) {
            show_returned(self.machine, self.host, &item, reason);
            self.report(Error::returned(item, reason), Spot::Own);
        } else {
            show(self.machine, self.host, || Happening::Delivered { input: item.name() });
            (self.own, self.delivery) = (Some(Entry::new(item)), delivery);
        }
        begin(self.machine, self.host);
        self.run()
    }

    /// Runs the rest of a pulse in which `choice` has been made for the caller's item.
    pub(super) fn go_on_with(
        &mut self,
        entry: Entry<I>,
        choice: Choice<StepOf<M>>,
    ) -> Outcome<M, I> {
        self.own = Some(entry);
        self.follow(choice, Spot::Own);
        self.run()
    }

    /// Runs the rest of a pulse in which the rule for the caller's item has failed.
    pub(super) fn end_with(&mut self, error: Error<I, ActionError<M>>) -> Outcome<M, I> {
        self.report(error, Spot::Own);
        self.run()
    }

    fn run(&mut self) -> Outcome<M, I> {
        loop {
            let held = self.held();
            match advance::<OutOfLine, M, I, S>(self.machine, self.host, &mut self.pace, held) {
                Ok(()) if self.holds_answer() => self.offer_answer_last(),
                Ok(()) => return self.conclude(),
                detour => self.follow_up(detour),
            }
        }
    }

    #[inline]
    fn held(&self) -> Held {
        let error = self.error.is_some() || self.reserves_result();
        Held { own: self.own.is_some(), raised: self.raised.is_some(), error }
    }

    /// Takes the detour, if there is one.
    #[inline(always)]
    fn follow_up(&mut self, advanced: Result<(), Detour<M, I>>) {
        match advanced {
            Ok(()) => {}
            Err(Detour::Reoffer(spot, entry)) if M::USES.children => {
                self.put_back(spot, entry, true);
                self.follow_up_children(spot);
            }
            Err(Detour::Offer(spot)) if M::USES.children => self.follow_up_children(spot),
            Err(Detour::Children) if M::USES.children => self.tend_children(),
            Err(Detour::Reoffer(..) | Detour::Children) => {}
            Err(Detour::Offer(Spot::Own)) if self.holds_answer() => self.offer_answer(),
            Err(Detour::Offer(spot)) => self.offer(spot),
            Err(Detour::Follow(choice, spot, entry)) => {
                self.put_back(spot, entry, true);
                self.follow(choice, spot);
            }
            Err(Detour::Failed(spot, stub, error)) => self.recover(spot, stub, error),
            Err(Detour::IdleFailed(cause)) => {
                self.pace.idle_failed = true;
                self.fail(cause);
            }
            Err(Detour::Timers) => self.pace.timers_examined = !self.fire_due_timer(),
            Err(Detour::Spin(branch)) => self.watch_spin(branch),
        }
    }

    /// Offers an item to the children, and then to the machine's own rules.
    fn follow_up_children(&mut self, spot: Spot) {
        match spot {
            _ if self.offer_to_children(spot) => {}
            Spot::Own if self.holds_answer() => self.offer_answer(),
            _ => self.offer(spot),
        }
    }

    /// Notes that `step` has fired.
    #[inline]
    fn fired(&mut self, step: StepOf<M>, motion: Motion) {
        if self.pace.fired(self.machine, step, motion, self.host.context()) {
            self.watch_spin(step.first());
        }
    }

    #[cold]
    fn watch_spin(&mut self, branch: usize) {
        if self.pace.steps == M::LIMITS.steps + 1 {
            self.cycle = None;
        }
        let cycle = self.cycle.get_or_insert(Cycle::new(M::SCRIPT));
        if cycle.record(branch) {
            let cause = Cause::Spin(*cycle);
            self.abort(cause);
        }
    }
}
