//! The short way for queued items: one after another, while nothing else has a turn.
//!
//! As in `handle`, whatever it cannot finish goes on in [`Pulse`].

use super::busy::{has_loose_ends, has_own_work, has_raised_earlier, has_waiting_input};
use super::firing::use_up;
use super::pulse::{Pulse, Spot};
use super::{ActionError, Choice, Entry, Line, Outcome, QueueSlot, Rules};
use crate::{Error, Host, Item};

/// Fires rules until none is enabled.
#[inline]
pub fn pulse<M: Rules<I, S>, I: Item, S>(
    machine: &mut M,
    host: &mut impl Host<M::Protocol, S>,
) -> Outcome<M, I> {
    if has_own_work(machine, host.context()) {
        return begin(machine, host);
    }
    if !has_waiting_input(machine) {
        return Ok(());
    }
    work_off(machine, false, host)
}

#[inline(never)]
fn begin<M: Rules<I, S>, I: Item, S>(
    machine: &mut M,
    host: &mut impl Host<M::Protocol, S>,
) -> Outcome<M, I> {
    Pulse::new(machine, host).begin()
}

/// Runs the rest of a pulse, whose last rule has `moved` the machine or not.
#[inline]
pub(super) fn work_off<M: Rules<I, S>, I: Item, S>(
    machine: &mut M,
    mut moved: bool,
    host: &mut impl Host<M::Protocol, S>,
) -> Outcome<M, I> {
    loop {
        let state = machine.state();
        if (moved && M::is_blocking(state))
            || has_own_work(machine, host.context())
            || has_loose_ends(machine, host.context())
            || has_raised_earlier(machine)
        {
            return go_on(machine, moved, host);
        }
        let Some(queue) = machine.queue_mut().get_mut() else { return Ok(()) };
        // Each lane has its own copy of the dispatch, which the optimiser fits to it. The item
        // leaves the queue first, so that choosing a rule and firing it become one jump.
        macro_rules! offer_first_of {
            ($line:expr) => {{
                let Some(entry) = queue.remove($line, 0) else { return Ok(()) };
                let spot = Spot::Queued($line, 0);
                match machine.select(state, &entry.item, 0, entry.looked, host.context()) {
                    Choice::Take(branch) => match take(machine, host, branch, spot, entry) {
                        Ok(has_moved) => moved = has_moved,
                        Err(failure) => return go_on_after(machine, failure, host),
                    },
                    choice => match follow(machine, choice, spot, entry, host) {
                        Some(outcome) => return outcome,
                        None => moved = false,
                    },
                }
            }};
        }
        match queue.recalled().next().filter(|_| M::USES.parking) {
            None => offer_first_of!(Line::Delivered),
            Some(0) => offer_first_of!(Line::Parked),
            Some(_) => return go_on(machine, moved, host),
        }
    }
}

/// A rule that did not fire on a queued item, and all that it takes to put that back.
pub(super) struct Failure<I, E> {
    pub spot: Spot,
    pub stub: Entry<()>,
    pub error: Error<I, E>,
}

/// Fires `branch` on an item that has left the queue, and tells whether the machine moved.
#[inline(always)]
pub(super) fn take<M: Rules<I, S>, I: Item, S>(
    machine: &mut M,
    host: &mut impl Host<M::Protocol, S>,
    branch: usize,
    spot: Spot,
    entry: Entry<I>,
) -> Result<bool, Failure<I, ActionError<M>>> {
    let (state, (stub, item)) = (machine.state(), entry.replace_item(()));
    use_up(machine, host, (branch, state), item).map_err(|error| Failure { spot, stub, error })
}

#[inline(never)]
pub(super) fn go_on<M: Rules<I, S>, I: Item, S>(
    machine: &mut M,
    moved: bool,
    host: &mut impl Host<M::Protocol, S>,
) -> Outcome<M, I> {
    Pulse::new(machine, host).go_on(moved)
}

#[cold]
fn go_on_after<M: Rules<I, S>, I: Item, S>(
    machine: &mut M,
    failure: Failure<I, ActionError<M>>,
    host: &mut impl Host<M::Protocol, S>,
) -> Outcome<M, I> {
    let mut pulse = Pulse::new(machine, host);
    pulse.recover(failure);
    pulse.run()
}

/// Follows `choice`. If it did more than park the item or hand it back, runs the rest of the pulse.
#[inline(never)]
fn follow<M: Rules<I, S>, I: Item, S>(
    machine: &mut M,
    choice: Choice,
    spot: Spot,
    entry: Entry<I>,
    host: &mut impl Host<M::Protocol, S>,
) -> Option<Outcome<M, I>> {
    let mut pulse = Pulse::new(machine, host);
    pulse.put_back(spot, entry, true);
    pulse.follow(choice, spot);
    (!pulse.is_as_new()).then(|| pulse.run())
}
