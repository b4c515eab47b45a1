//! Parking items, and finding when they are to be offered again.

use super::firing::{Motion, show};
use super::join::MOST_IN_A_STEP;
use super::pulse::Spot;
use super::queue::kind_bit;
use super::{Active, Choice, Entry, Lane, Offer, QueueSlot, Rules, Step, StepOf, choose};
use crate::observe::Happening;
use crate::{Context, Host, Item};

/// Parks an item that is not in the queue, unless too many are parked.
#[inline]
pub(super) fn park<M: Rules<I, S>, I: Item, S>(
    machine: &mut M,
    host: &mut impl Host<M::Protocol, S>,
    entry: Entry<I>,
) -> Result<(), Entry<I>> {
    let input = entry.item.name();
    let Some(queue) = machine.queue_mut().get_or_create() else { return Err(entry) };
    queue.push(Lane::Parked, M::LIMITS.parked, entry)?;
    show(machine, host, || Happening::Deferred { input });
    Ok(())
}

/// Recalls the parked items for which the firing of `step` may have changed something.
#[inline(always)]
pub(super) fn recall_after<M: Rules<I, S>, I: Item, S>(
    machine: &mut M,
    step: StepOf<M>,
    motion: Motion,
    cx: &Context<M::Protocol, S>,
) {
    if M::USES.parking && motion != Motion::Stayed {
        // A child may take what its parent always defers.
        let always_deferred =
            if M::USES.children { 0 } else { M::facts(machine.state()).always_defers };
        if let Some(queue) = machine.queue_mut().get_mut() {
            queue.recall(always_deferred);
        }
    } else if M::USES.reconsiders && step.branches().any(M::may_release) {
        reconsider(machine, cx);
    }
}

/// Recalls the oldest parked item that the rules would no longer leave parked, and those after it.
#[inline(always)]
pub(super) fn reconsider<M: Rules<I, S>, I: Item, S>(
    machine: &mut M,
    cx: &Context<M::Protocol, S>,
) {
    if M::USES.reconsiders {
        let kinds = M::facts(machine.state()).reconsiders;
        if machine.queue().get().is_some_and(|queue| queue.may_have_parked(kinds)) {
            recall_released(machine, cx);
        }
    }
}

#[inline(never)]
fn recall_released<M: Rules<I, S>, I: Item, S>(machine: &mut M, cx: &Context<M::Protocol, S>) {
    let Some(queue) = machine.queue().get() else { return };
    let (facts, recalled) = (M::facts(machine.state()), queue.recalled());
    // The kinds of which every item is known to stay, and those that have been passed.
    let mut staying = if recalled.is_empty() { !facts.reconsiders } else { facts.always_defers };
    let (mut passed, mut released) = (0, queue.len(Lane::Parked));
    for (index, entry) in queue.entries(Lane::Parked).enumerate() {
        let kind = kind_bit(entry.item.kind());
        if !queue.may_have_parked(!staying) {
            passed = u64::MAX;
            break;
        }
        if kind & !staying != 0 && (kind & facts.reconsiders != 0 || recalled.contains(&index)) {
            if !stays_parked(machine, index, entry, cx) {
                (passed, released) = (u64::MAX, index);
                break;
            }
            staying |= kind & facts.parks_alike;
        }
        passed |= kind;
    }
    if let Some(queue) = machine.queue_mut().get_mut() {
        queue.recall_from(released);
        // Else a kind that has left would make each later search go to the end.
        queue.keep_kinds(passed);
    }
}

fn stays_parked<M: Rules<I, S>, I: Item, S>(
    machine: &M,
    index: usize,
    entry: &Entry<I>,
    cx: &Context<M::Protocol, S>,
) -> bool {
    match choose(machine, Offer::of(entry), cx) {
        Choice::Defer(_) => true,
        Choice::Join(step) => {
            let trigger = (Spot::Queued(Lane::Parked, index), entry);
            machine.state().complete::<M, I, S, MOST_IN_A_STEP>(machine, step, trigger, cx).is_err()
        }
        _ => false,
    }
}
