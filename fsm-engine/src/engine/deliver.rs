//! Putting input in a machine's queue without running it.

use core::iter::Peekable;

use super::firing::{show, show_returned};
use super::{Entry, Lane, QueueSlot, Rules};
use crate::observe::Happening;
use crate::{Context, Delivery, Host, InputOf, Item, Output, Protocol, Reason};

/// The items that a delivery did not reach, because both the queue and the outbox were full.
///
/// It is empty unless the script has a `Capacity:`. Dropping one that is not empty loses its
/// items, so the next pulse reports [`Cause::Overflow`](crate::Cause::Overflow) either way.
pub struct Undelivered<T: Iterator>(Peekable<T>);

impl<T: Iterator> Iterator for Undelivered<T> {
    type Item = T::Item;

    fn next(&mut self) -> Option<T::Item> {
        self.0.next()
    }
}

/// Queues each of `items` that passes its filter, and hands the others back through the context.
#[inline(always)]
pub fn deliver<P, M, S, T>(
    machine: &mut M,
    items: T,
    to_input: impl Fn(T::Item) -> InputOf<P>,
    host: &mut impl Host<P, S>,
) -> Undelivered<T::IntoIter>
where
    P: Protocol,
    M: Rules<InputOf<P>, S, Protocol = P>,
    T: IntoIterator,
{
    let mut items = items.into_iter().peekable();
    while items.peek().is_some() {
        let may_come_back =
            M::USES.filters || M::facts(machine.state()).is_final || is_full(machine);
        if may_come_back && host.context().room() == 0 {
            host.context().overflow += items.size_hint().0;
            break;
        }
        let Some(item) = items.next().map(&to_input) else { break };
        let (item, reason) = match obstacle(machine, &item, Delivery::Addressed, host.context()) {
            Some(reason) => (item, reason),
            None => {
                show(machine, host, || Happening::Delivered { input: item.name() });
                match enqueue(machine, Lane::Delivered, Entry::new(item)) {
                    Ok(()) => continue,
                    Err(entry) => (entry.item, Reason::Full),
                }
            }
        };
        show_returned(machine, host, &item, reason);
        host.context().put(Output::Returned { item, reason });
    }
    Undelivered(items)
}

/// Why `item` cannot be delivered, if it cannot. An answer needs no room, and is judged in its turn.
#[inline]
pub(super) fn obstacle<M: Rules<I, S>, I: Item, S>(
    machine: &M,
    item: &I,
    delivery: Delivery,
    cx: &Context<M::Protocol, S>,
) -> Option<Reason> {
    if item.answers().is_some() {
        None
    } else if M::facts(machine.state()).is_final {
        Some(Reason::Finished)
    } else if !machine.admits(item, delivery, cx) {
        Some(Reason::Filtered)
    } else {
        is_full(machine).then_some(Reason::Full)
    }
}

#[inline]
fn is_full<M: Rules<I, S>, I, S>(machine: &M) -> bool {
    M::LIMITS.queue != usize::MAX
        && machine.queue().get().is_some_and(|queue| queue.len(Lane::Delivered) >= M::LIMITS.queue)
}

/// Appends to the lane of delivered items or of raised events.
#[inline]
pub(super) fn enqueue<M: Rules<I, S>, I: Item, S>(
    machine: &mut M,
    lane: Lane,
    entry: Entry<I>,
) -> Result<(), Entry<I>> {
    match machine.queue_mut().get_or_create() {
        Some(queue) => queue.push(lane, M::LIMITS.queue, entry),
        None => Err(entry),
    }
}
