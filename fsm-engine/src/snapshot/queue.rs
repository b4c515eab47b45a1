//! The saved items of a machine's queue.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use serde::ser::SerializeStruct;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::by_name::Extensible;
use super::is_default;
use super::machine::{Layout, path};
use crate::engine::{Entry, Lane, QueueSlot, Rules, State};
use crate::{Envelope, Input, InputOf, Item, Mail, Protocol};

/// An event or a message. It is saved as a struct of one field, as YAML has no way to write an
/// enum directly inside another.
#[derive(Deserialize)]
#[serde(try_from = "Either<E, M>")]
pub enum SavedInput<E, M> {
    /// An event.
    Event(Extensible<E>),
    /// A message.
    Message(Envelope<Extensible<M>>),
}

impl<E: Serialize, M: Serialize> Serialize for SavedInput<E, M> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let mut input = to.serialize_struct("Input", 1)?;
        match self {
            Self::Event(event) => input.serialize_field("event", event)?,
            Self::Message(envelope) => input.serialize_field("message", envelope)?,
        }
        input.end()
    }
}

#[derive(Deserialize)]
#[serde(rename = "Input", bound = "E: Deserialize<'de>, M: Deserialize<'de>")]
struct Either<E, M> {
    #[serde(default, deserialize_with = "some")]
    event: Option<Extensible<E>>,
    #[serde(default, deserialize_with = "some")]
    message: Option<Envelope<Extensible<M>>>,
}

fn some<'de, T: Deserialize<'de>, D: Deserializer<'de>>(from: D) -> Result<Option<T>, D::Error> {
    T::deserialize(from).map(Some)
}

impl<E, M> TryFrom<Either<E, M>> for SavedInput<E, M> {
    type Error = &'static str;

    fn try_from(input: Either<E, M>) -> Result<Self, Self::Error> {
        match (input.event, input.message) {
            (Some(event), None) => Ok(Self::Event(event)),
            (None, Some(envelope)) => Ok(Self::Message(envelope)),
            _ => Err("an item is either an `event` or a `message`"),
        }
    }
}

/// What is saved of a message.
pub fn save_envelope<M: Mail>(mail: &M) -> Envelope<Extensible<&M::Body>> {
    Envelope::new(mail.from(), mail.to(), Extensible(mail.body()))
}

/// The message that was saved.
pub fn restore_envelope<M>(saved: Envelope<Extensible<M>>) -> Envelope<M> {
    Envelope::new(saved.from, saved.to, saved.body.0)
}

impl<'a, E, M> SavedInput<&'a E, &'a M> {
    /// What is saved of `input`.
    pub fn new(input: &'a Input<E, impl Mail<Body = M>>) -> Self {
        match input {
            Input::Event(event) => Self::Event(Extensible(event)),
            Input::Message(mail) => Self::Message(save_envelope(mail)),
        }
    }
}

impl<E, M> SavedInput<E, M> {
    /// The input that was saved.
    pub fn restore<T: Mail<Body = M>>(self) -> Input<E, T> {
        match self {
            Self::Event(event) => Input::Event(event.0),
            Self::Message(envelope) => Input::Message(T::seal(restore_envelope(envelope))),
        }
    }
}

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
        all.extend(queue.entries(lane).enumerate().map(|(index, entry)| Waiting {
            lane,
            item: SavedInput::new(&entry.item),
            looked: entry.looked,
            raised: entry.raised,
            recalled: lane == Lane::Parked && queue.recalled().contains(&index),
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
        let mut entry = Entry::new(item.restore::<P::Mail>());
        (entry.looked, entry.raised) = (looked, raised);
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
