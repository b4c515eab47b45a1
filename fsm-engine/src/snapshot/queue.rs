//! The saved items of a machine's queue.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use super::input::SavedInput;
use super::is_default;
use super::machine::Layout;
use super::outline::{Leaves, Outline, leaves_of};
use crate::engine::{Entry, Lane, QueueSlot, Rules};
use crate::{InputOf, Item, Protocol};

/// An item in a queue.
#[derive(Serialize, Deserialize)]
pub struct Waiting<E, M> {
    #[serde(with = "SavedLane")]
    pub(super) lane: Lane,
    pub(super) item: SavedInput<E, M>,
    #[serde(default, skip_serializing_if = "is_default")]
    looked: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    raised: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    risen: bool,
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
                risen: entry.has_risen(),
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
    for Waiting { lane, item, looked, raised, risen, recalled } in items {
        let item = item.queueable::<P::Reply>().ok_or("an answer cannot wait in a queue")?;
        let item = item.restore::<P::Mail>();
        let mut entry = if risen {
            Entry::risen(item)
        } else if raised {
            Entry::raised(item)
        } else {
            Entry::new(item)
        };
        entry.looked = looked;
        let name = entry.item.name();
        let (room, leaves) = (Room::in_lane(&Outline::of::<T>(), lane), leaves_of(machine));
        let lane = room.lane;
        let queue = machine.queue_mut().get_or_create().ok_or_else(|| room.lacking(name))?;
        queue.push(lane, room.bound, entry).map_err(|_| room.lacking(name))?;
        if lane == Lane::Parked && (recalled || !may_park::<T>(leaves, name)) {
            queue.recall_newest();
        }
    }
    Ok(())
}

/// Where the items of a saved lane go.
pub(super) struct Room {
    pub lane: Lane,
    pub bound: usize,
    what: &'static str,
}

impl Room {
    /// An item whose lane the script no longer has is offered to the rules like any other.
    #[inline]
    pub fn in_lane(script: &Outline<'_>, lane: Lane) -> Self {
        let (lane, what, bound) = match lane {
            Lane::Parked if script.parks => (lane, "parked", script.limits.parked),
            Lane::Raised if script.raises => (lane, "raised", script.limits.queue),
            _ => (Lane::Delivered, "queued", script.limits.queue),
        };
        Self { lane, bound, what }
    }

    /// Why the item of this name does not fit.
    pub fn lacking(&self, name: &str) -> String {
        match (self.what, self.bound) {
            (what, 0) => format!("`{name}` is {what}, and the script keeps no {what} items"),
            (what, bound) => {
                format!("`{name}` is {what}, past the {bound} such items that `Capacity:` allows")
            }
        }
    }
}

/// Whether a rule can have left an item of this name parked in these `leaves`.
fn may_park<T: Layout>(leaves: impl Leaves, item: &str) -> bool {
    let mut sources = Outline::of::<T>().active(leaves).map(Some).chain([None]);
    sources.any(|source| T::PARKING.binary_search(&(source, item)).is_ok())
}
