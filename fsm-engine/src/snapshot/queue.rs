//! The saved items of a machine's queue.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use super::input::SavedInput;
use super::is_default;
use super::machine::{Layout, path};
use crate::engine::{Entry, Lane, QueueSlot, Rules, State};
use crate::{InputOf, Item, Protocol};

/// An item in a queue.
#[derive(Serialize, Deserialize)]
pub struct Waiting<E, M> {
    #[serde(with = "SavedLane")]
    lane: Lane,
    item: SavedInput<E, M>,
    #[serde(default, skip_serializing_if = "is_default")]
    looked: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    raised: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    recalled: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Lane", rename = "Lane", rename_all = "snake_case")]
enum SavedLane {
    Delivered,
    Parked,
    Raised,
}

/// The items in the queue of `machine`.
#[inline]
pub fn waiting<'a, P: Protocol + 'a, T: Rules<InputOf<P>, P::Shared, Protocol = P>>(
    machine: &'a T,
) -> Vec<Waiting<&'a P::Event, &'a P::Message>> {
    let mut all = Vec::new();
    let Some(queue) = machine.queue().get() else { return all };
    for lane in [Lane::Raised, Lane::Parked, Lane::Delivered] {
        all.extend(queue.entries(lane).enumerate().filter_map(|(index, entry)| {
            Some(Waiting {
                lane,
                item: SavedInput::new(&entry.item).queueable()?,
                looked: entry.looked,
                raised: entry.is_raised(),
                recalled: lane == Lane::Parked && queue.recalled().contains(&index),
            })
        }));
    }
    all
}

/// Puts `items` in the empty queue of `machine`, or tells why they do not fit.
#[inline]
pub fn enqueue<P: Protocol, T: Layout + Rules<InputOf<P>, P::Shared, Protocol = P>>(
    machine: &mut T,
    items: Vec<Waiting<P::Event, P::Message>>,
) -> Result<(), String> {
    for Waiting { lane, item, looked, raised, recalled } in items {
        let item = item.queueable::<P::Reply>().ok_or("an answer cannot wait in a queue")?;
        let item = item.restore::<P::Mail>();
        let mut entry = if raised { Entry::raised(item) } else { Entry::new(item) };
        entry.looked = looked;
        let name = entry.item.name();
        // An item whose lane the script no longer has is offered to the rules like any other.
        let (lane, what, bound) = match lane {
            Lane::Parked if T::USES.parking => (lane, "parked", T::LIMITS.parked),
            Lane::Raised if T::USES.may_raise() => (lane, "raised", T::LIMITS.queue),
            _ => (Lane::Delivered, "queued", T::LIMITS.queue),
        };
        let state = machine.state().index();
        let Some(queue) = machine.queue_mut().get_or_create() else {
            return Err(format!("`{name}` is {what}, and the script keeps no {what} items"));
        };
        queue.push(lane, bound, entry).map_err(|_| {
            format!("`{name}` is {what}, past the {bound} such items that `Capacity:` allows")
        })?;
        if lane == Lane::Parked && (recalled || !may_park::<T>(state, name)) {
            queue.recall_newest();
        }
    }
    Ok(())
}

/// Whether a rule can have left an item of this name parked in `leaf`.
fn may_park<T: Layout>(leaf: usize, item: &str) -> bool {
    let mut sources = path::<T>(leaf).map(Some).chain([None]);
    sources.any(|source| T::PARKING.binary_search(&(source, item)).is_ok())
}
