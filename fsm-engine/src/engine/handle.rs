//! The short way through a pulse: one item, given to a machine with nothing else to do.
//!
//! This inlines into the caller as little more than the script's `match`. Whatever it cannot
//! finish goes on in `pulse`.

use super::busy::{Moment, has_work};
use super::calls::step::show_calls;
use super::firing::{Firing, Inlined, show, show_returned};
use super::parking::{park, recall_after};
use super::pulse::{Pulse, go_on, in_full};
use super::{Active, ActiveOf, Choice, Entry, Offer, Outcome, Rules};
use crate::call::has_calls;
use crate::observe::Happening;
use crate::{Delivery, Error, Host, Item, Reason};

/// Delivers `item` and pulses.
#[inline(always)]
pub fn handle<M: Rules<I, S>, I: Item, S>(
    machine: &mut M,
    item: I,
    delivery: Delivery,
    host: &mut impl Host<M::Protocol, S>,
) -> Outcome<M, I> {
    show_calls(machine, host);
    let is_answer = has_calls::<M::Protocol>() && item.answers().is_some();
    if is_answer || M::USES.children || has_work(Moment::Start, machine, host.context()) {
        // Wrapping makes a copy here, so that the short way can keep the item in registers.
        return handle_when_busy(machine, Entry::new(item), delivery, host);
    }
    let state = machine.state();
    if M::USES.filters
        && !M::facts(state).is_final
        && !machine.admits(&item, delivery, host.context())
    {
        return hand_back(machine, host, item, Reason::Filtered);
    }
    show(machine, host, || Happening::Delivered { input: item.name() });
    if const { !M::IS_FLATTENED } {
        return offer(machine, state, item, host);
    }
    if const { ActiveOf::<M>::SLOTS > 1 } {
        return machine.narrowed(
            item.kind(),
            #[inline(always)]
            |machine, tips, kind| {
                if kind == Some(item.kind()) {
                    offer(machine, tips, item, host)
                } else {
                    without_rule(machine, tips, item, host)
                }
            },
        );
    }
    // A closure of its own for each kind of input keeps the optimiser from merging the arms.
    macro_rules! for_kinds {
        ($($kind:pat),*) => {
            match item.kind() {
                $($kind => M::in_leaf(state, #[inline(always)] |leaf| {
                    offer(machine, leaf, item, host)
                }),)*
            }
        };
    }
    for_kinds!(0, 1, 2, 3, 4, _)
}

#[inline(always)]
fn offer<M: Rules<I, S>, I: Item, S>(
    machine: &mut M,
    state: ActiveOf<M>,
    item: I,
    host: &mut impl Host<M::Protocol, S>,
) -> Outcome<M, I> {
    match state.choose(machine, Offer::new(&item), host.context()) {
        Choice::Take(step) => match Inlined::use_up(machine, host, (step, state), item) {
            Ok(motion) => {
                recall_after(machine, step, motion, host.context());
                if has_work(Moment::AfterOneRule, machine, host.context()) {
                    return go_on(machine, motion, host);
                }
                Ok(())
            }
            Err(error) if has_work(Moment::AfterOneRule, machine, host.context()) => {
                in_full(machine, host, move |pulse| pulse.end_with(error))
            }
            Err(error) => Err(error),
        },
        Choice::Defer(_) if M::USES.parking => match park(machine, host, Entry::new(item)) {
            Ok(()) => Ok(()),
            Err(entry) => hand_back(machine, host, entry.item, Reason::Full),
        },
        Choice::Refused => hand_back(machine, host, item, Reason::Refused),
        choice if (M::USES.looks || M::USES.parking) && choice != Choice::Unhandled => {
            let entry = Entry::new(item);
            in_full(machine, host, move |pulse| pulse.go_on_with(entry, choice))
        }
        _ => without_rule(machine, state, item, host),
    }
}

#[inline(always)]
fn without_rule<M: Rules<I, S>, I: Item, S>(
    machine: &M,
    state: ActiveOf<M>,
    item: I,
    host: &mut impl Host<M::Protocol, S>,
) -> Outcome<M, I> {
    if M::facts(state).is_final {
        return hand_back(machine, host, item, Reason::Finished);
    }
    hand_back(machine, host, item, Reason::Unhandled)
}

#[inline(always)]
fn hand_back<M: Rules<I, S>, I: Item, S>(
    machine: &M,
    host: &mut impl Host<M::Protocol, S>,
    item: I,
    reason: Reason,
) -> Outcome<M, I> {
    show_returned(machine, host, &item, reason);
    Err(Error::returned(item, reason))
}

#[cold]
#[inline(never)]
fn handle_when_busy<M: Rules<I, S>, I: Item, S>(
    machine: &mut M,
    entry: Entry<I>,
    delivery: Delivery,
    host: &mut impl Host<M::Protocol, S>,
) -> Outcome<M, I> {
    Pulse::new(machine, host).run_with(entry.item, delivery)
}
