//! The loop that fires rules for as long as each simply succeeds.

use super::Spot;
use super::children::has_work_for_children;
use crate::engine::busy::has_raised_earlier;
use crate::engine::clock::any_due;
use crate::engine::firing::{Firing, Motion};
use crate::engine::order::{Idle, in_order};
use crate::engine::parking::recall_after;
use crate::engine::{
    ActionError, Active, Choice, Definition, Entry, Lane, Offer, QueueSlot, Rules, Step, StepOf,
    Storage, choose,
};
use crate::{Cause, Context, Error, Host, Item, Protocol};

/// How far a pulse has come.
#[derive(Clone, Copy, Default)]
pub(super) struct Pace {
    /// Rules fired since the last item from outside was used up.
    pub steps: usize,
    /// No due timer was enabled, and nothing has fired since.
    pub timers_examined: bool,
    /// No onward rule was enabled, and nothing has fired since.
    pub onward_examined: bool,
    /// The last branch whose timer's action failed in this state, and is now overdue. It, and the
    /// overdue timers before it, get their next try in the next pulse.
    pub timer_failed: Option<usize>,
    /// Whether a rule without input failed in this state, and waits likewise.
    pub idle_failed: bool,
    /// The pulse is over, whatever is enabled.
    pub halted: bool,
}

impl Pace {
    /// Notes that `step` has fired, and tells whether that is past the step limit.
    #[inline(always)]
    pub fn fired<M: Rules<I, S>, I: Item, S>(
        &mut self,
        machine: &mut M,
        step: StepOf<M>,
        motion: Motion,
        cx: &Context<M::Protocol, S>,
    ) -> bool {
        (self.timers_examined, self.onward_examined) = (false, false);
        recall_after(machine, step, motion, cx);
        if motion != Motion::Stayed {
            (self.timer_failed, self.idle_failed) = (None, false);
            self.halted = motion.ends_pulse(M::facts(machine.state()));
        }
        self.steps += 1;
        self.steps > M::LIMITS.steps && !self.halted
    }
}

/// What the call holds outside the machine and the context.
#[derive(Clone, Copy, Default)]
pub(super) struct Held {
    /// An item at [`Spot::Own`].
    pub own: bool,
    /// An item at [`Spot::JustRaised`].
    pub raised: bool,
    /// The error that the call will return.
    pub error: bool,
}

impl Held {
    /// Whether one more error would have somewhere to go. Without an outbox there are no `?`
    /// actions and no queued items, and so no more errors to come.
    #[inline(always)]
    pub fn can_report<P: Protocol, S>(self, cx: &Context<P, S>) -> bool {
        !self.error || P::OUTBOX_BOUND == 0 || cx.room() > 0
    }
}

/// The next thing to do, if that is more than firing a rule that succeeds.
pub(in crate::engine) enum Detour<M: Definition, I> {
    /// Offer this item where it is.
    Offer(Spot),
    /// Put this item back, and offer it there.
    Reoffer(Spot, Entry<I>),
    /// Put this item back, and do with it what the rules chose.
    Follow(Choice<StepOf<M>>, Spot, Entry<I>),
    /// A rule failed on the item from this spot, which the error holds apart from its entry.
    Failed(Spot, Entry<()>, Error<I, ActionError<M>>),
    /// A rule without input failed.
    IdleFailed(Cause<ActionError<M>>),
    /// Do what a child is waiting for.
    Children,
    /// Try the due timers.
    Timers,
    /// This branch has fired past the step limit.
    Spin(usize),
}

type Advance<M, I, T = ()> = Result<T, Detour<M, I>>;

/// Fires rules, in the way of `F`, until the pulse is over or needs a detour.
#[inline(always)]
pub(super) fn advance<F: Firing, M: Rules<I, S>, I: Item, S>(
    machine: &mut M,
    host: &mut impl Host<M::Protocol, S>,
    pace: &mut Pace,
    held: Held,
) -> Advance<M, I> {
    while !pace.halted && held.can_report(host.context()) {
        in_order! {
            M, machine;
            eager(rules) => if fire_idle::<F, M, I, S>(machine, host, pace, rules)? {
                continue;
            },
            raised => {
                if has_raised_earlier(machine) {
                    return Err(Detour::Offer(Spot::Queued(Lane::Raised, 0)));
                }
                if held.raised {
                    return Err(Detour::Offer(Spot::JustRaised));
                }
                if let Some(entry) = next_raised::<M, I, S>(host.context()) {
                    offer::<F, M, I, S>(machine, host, pace, Spot::JustRaised, entry)?;
                    continue;
                }
            },
            children => if has_work_for_children(machine, host.context().now) {
                return Err(Detour::Children);
            },
            timers => if !pace.timers_examined && any_due(machine, host.context().now) {
                return Err(Detour::Timers);
            },
            early(rules) => if !pace.onward_examined {
                if fire_idle::<F, M, I, S>(machine, host, pace, rules)? {
                    continue;
                }
                pace.onward_examined = true;
            },
            recalled => if offer_recalled::<F, M, I, S>(machine, host, pace)? {
                continue;
            },
            delivered => {
                if offer_delivered::<F, M, I, S>(machine, host, pace)? {
                    continue;
                }
                if held.own {
                    return Err(Detour::Offer(Spot::Own));
                }
            },
            late(rules) => if !fire_idle::<F, M, I, S>(machine, host, pace, rules)? {
                break;
            },
        }
    }
    Ok(())
}

/// Takes the oldest event that was raised in this call out of the context.
#[inline(always)]
pub(super) fn next_raised<M: Rules<I, S>, I, S>(
    cx: &mut Context<M::Protocol, S>,
) -> Option<Entry<I>> {
    if !M::USES.may_raise() {
        return None;
    }
    let item = M::Queue::from_event(cx.raised.remove(0)?);
    cx.overflow += usize::from(item.is_none());
    Some(Entry::raised(item?))
}

/// Offers the oldest recalled item, and tells whether there was one.
#[inline(always)]
fn offer_recalled<F: Firing, M: Rules<I, S>, I: Item, S>(
    machine: &mut M,
    host: &mut impl Host<M::Protocol, S>,
    pace: &mut Pace,
) -> Advance<M, I, bool> {
    let Some(queue) = machine.queue_mut().get_mut() else { return Ok(false) };
    let Some(index) = queue.recalled().next() else { return Ok(false) };
    let spot = Spot::Queued(Lane::Parked, index);
    if index > 0 {
        return Err(Detour::Offer(spot));
    }
    let Some(entry) = queue.remove(Lane::Parked, 0) else { return Ok(false) };
    offer::<F, M, I, S>(machine, host, pace, spot, entry)?;
    Ok(true)
}

/// Offers the oldest delivered item, and tells whether there was one.
#[inline(always)]
fn offer_delivered<F: Firing, M: Rules<I, S>, I: Item, S>(
    machine: &mut M,
    host: &mut impl Host<M::Protocol, S>,
    pace: &mut Pace,
) -> Advance<M, I, bool> {
    let Some(queue) = machine.queue_mut().get_mut() else { return Ok(false) };
    let Some(entry) = queue.remove(Lane::Delivered, 0) else { return Ok(false) };
    offer::<F, M, I, S>(machine, host, pace, Spot::Queued(Lane::Delivered, 0), entry)?;
    Ok(true)
}

/// Offers an item that has left its spot already, so that choosing a rule and firing it become
/// one jump.
#[inline(always)]
fn offer<F: Firing, M: Rules<I, S>, I: Item, S>(
    machine: &mut M,
    host: &mut impl Host<M::Protocol, S>,
    pace: &mut Pace,
    spot: Spot,
    entry: Entry<I>,
) -> Advance<M, I> {
    if M::USES.children {
        return Err(Detour::Reoffer(spot, entry));
    }
    match choose(machine, Offer::of(&entry), host.context()) {
        Choice::Take(step) => take::<F, M, I, S>(machine, host, pace, step, (spot, entry)),
        choice => Err(Detour::Follow(choice, spot, entry)),
    }
}

/// Fires `step` on an item that has left its spot.
#[inline(always)]
pub(super) fn take<F: Firing, M: Rules<I, S>, I: Item, S>(
    machine: &mut M,
    host: &mut impl Host<M::Protocol, S>,
    pace: &mut Pace,
    step: StepOf<M>,
    (spot, entry): (Spot, Entry<I>),
) -> Advance<M, I> {
    let (stub, item) = entry.replace_item(());
    if !(M::USES.may_raise() && stub.is_raised()) {
        pace.steps = 0;
    }
    match F::use_up(machine, host, (step, machine.state()), item) {
        Ok(motion) if pace.fired(machine, step, motion, host.context()) => {
            Err(Detour::Spin(step.first()))
        }
        Ok(_) => Ok(()),
        Err(error) => Err(Detour::Failed(spot, stub, error)),
    }
}

/// Fires the first enabled rule without input of those chosen, and tells whether there was one.
#[inline(always)]
fn fire_idle<F: Firing, M: Rules<I, S>, I: Item, S>(
    machine: &mut M,
    host: &mut impl Host<M::Protocol, S>,
    pace: &mut Pace,
    rules: Idle,
) -> Advance<M, I, bool> {
    if pace.idle_failed {
        return Ok(false);
    }
    let Some(step) = machine.state().choose_idle(machine, rules, host.context()) else {
        return Ok(false);
    };
    fire_idle_step::<F, M, I, S>(machine, host, pace, step).map(|()| true)
}

/// Fires `step`, which has no input.
#[inline(always)]
pub(super) fn fire_idle_step<F: Firing, M: Rules<I, S>, I: Item, S>(
    machine: &mut M,
    host: &mut impl Host<M::Protocol, S>,
    pace: &mut Pace,
    step: StepOf<M>,
) -> Advance<M, I> {
    match F::fire(machine, host, (step, machine.state()), &mut [], None) {
        Ok(motion) if pace.fired(machine, step, motion, host.context()) => {
            Err(Detour::Spin(step.first()))
        }
        Ok(_) => Ok(()),
        Err(cause) => Err(Detour::IdleFailed(cause)),
    }
}
