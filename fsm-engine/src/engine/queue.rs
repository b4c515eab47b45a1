//! The items that wait in a machine: delivered, parked and raised.

#[cfg(feature = "alloc")]
use alloc::boxed::Box;
use core::fmt;
use core::hash::{Hash, Hasher};
use core::marker::PhantomData;
use core::ops::Range;

use super::{Absent, Bounded, Growing, Storage};
use crate::{Input, InputOf, Item, Protocol};

/// An item that waits.
#[derive(Clone, Debug)]
pub struct Entry<I> {
    /// The event or message.
    pub item: I,
    /// A rule has looked at it, so it counts as handled.
    pub looked: bool,
    /// [`RAISED`], and the [`JoinPart::memo`](super::JoinPart::memo) of each join that it has
    /// failed with all older items. They share a byte, lest small entries grow.
    pub(super) marks: u8,
    /// Tells it from the other items that this machine has had, for `Transition`.
    pub(super) serial: u32,
}

const RAISED: u8 = 1 << 7;
/// A child has handed it back, so no child is offered it.
const RISEN: u8 = 1 << 6;

impl<I> Entry<I> {
    /// An item from outside that no rule has seen.
    #[inline(always)]
    pub const fn new(item: I) -> Self {
        Self { item, looked: false, marks: 0, serial: 0 }
    }

    /// An event that the machine has raised itself.
    #[inline(always)]
    pub(crate) const fn raised(item: I) -> Self {
        Self { item, looked: false, marks: RAISED, serial: 0 }
    }

    /// An item that a child has not taken.
    pub(crate) const fn risen(item: I) -> Self {
        Self { item, looked: false, marks: RAISED | RISEN, serial: 0 }
    }

    #[inline(always)]
    pub(crate) fn has_risen(&self) -> bool {
        self.marks & RISEN != 0
    }

    #[inline(always)]
    pub(crate) fn is_raised(&self) -> bool {
        self.marks & RAISED != 0
    }

    /// The same entry around another item, and the item that it held.
    #[inline(always)]
    pub(super) fn replace_item<T>(self, new: T) -> (Entry<T>, I) {
        let Self { item, looked, marks, serial } = self;
        (Entry { item: new, looked, marks, serial }, item)
    }
}

/// The lanes of a queue.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lane {
    /// Items from outside.
    Delivered,
    /// Items that were deferred, or that wait for the rest of a join.
    Parked,
    /// Raised events that outlived the call that raised them.
    Raised,
}

/// A machine's items, in as many lanes as its script needs.
#[derive(Clone)]
pub struct Queue<I, Lanes: ?Sized> {
    /// The parked items that are to be offered again.
    recalled: Range<usize>,
    /// Holds the [`kind_bit`] of every parked item, and perhaps of some that have left.
    parked_kinds: u64,
    serial: u32,
    item: PhantomData<fn() -> I>,
    lanes: Lanes,
}

/// Kinds past the 63rd share the last bit.
#[inline]
pub(super) fn kind_bit(kind: usize) -> u64 {
    1 << kind.min(63)
}

impl<I, L: Storage<Entry<I>>, const LANES: usize> Default for Queue<I, [L; LANES]> {
    fn default() -> Self {
        let lanes = core::array::from_fn(|_| L::new());
        Self { recalled: 0..0, parked_kinds: 0, serial: 0, item: PhantomData, lanes }
    }
}

impl<I, L: Storage<Entry<I>>> Queue<I, [L]> {
    /// How many items a lane holds.
    #[inline]
    pub fn len(&self, lane: Lane) -> usize {
        self.lanes.get(lane as usize).map_or(0, L::len)
    }

    /// The item at `index` of a lane.
    #[inline]
    pub fn get(&self, lane: Lane, index: usize) -> Option<&Entry<I>> {
        self.lanes.get(lane as usize)?.get(index)
    }

    /// The items of a lane, oldest first.
    #[inline]
    pub fn entries(&self, lane: Lane) -> impl Iterator<Item = &Entry<I>> {
        (0..).map_while(move |index| self.get(lane, index))
    }

    #[inline]
    pub(super) fn get_mut(&mut self, lane: Lane, index: usize) -> Option<&mut Entry<I>> {
        self.lanes.get_mut(lane as usize)?.get_mut(index)
    }

    /// The positions of the parked items that are still to be offered again.
    #[inline]
    pub fn recalled(&self) -> Range<usize> {
        self.recalled.clone()
    }

    /// Has the newest parked item offered again, for a queue that is being restored.
    #[cfg(feature = "serde")]
    pub(crate) fn recall_newest(&mut self) {
        let end = self.len(Lane::Parked);
        self.recalled = if self.recalled.is_empty() { end - 1 } else { self.recalled.start }..end;
    }

    /// Whether any item is waiting to be offered.
    #[inline]
    pub(super) fn has_waiting(&self, may_park: bool) -> bool {
        (may_park && !self.recalled.is_empty())
            || self.len(Lane::Delivered) + self.len(Lane::Raised) > 0
    }

    /// Whether any of these [`kind_bit`]s may be that of a parked item.
    #[inline]
    pub(super) fn may_have_parked(&self, kinds: u64) -> bool {
        self.parked_kinds & kinds != 0
    }

    /// Offers again the parked items from `index` on, and no others.
    #[inline]
    pub(super) fn recall_from(&mut self, index: usize) {
        self.recalled = index..self.len(Lane::Parked);
    }

    /// Notes that every parked item is of one of these `kinds`.
    #[inline]
    pub(super) fn keep_kinds(&mut self, kinds: u64) {
        self.parked_kinds &= kinds;
    }

    /// Offers the parked items again, unless the new state would only defer them all.
    #[inline]
    pub(super) fn recall(&mut self, always_deferred: u64) {
        let wanted = self.parked_kinds & !always_deferred != 0;
        self.recalled = 0..if wanted { self.len(Lane::Parked) } else { 0 };
    }

    /// Leaves the parked item at `index` where it is, until it is recalled.
    #[inline]
    pub(super) fn defer_again(&mut self, index: usize) {
        if index == self.recalled.start {
            self.recalled.start += 1;
        }
    }

    #[inline(always)]
    pub(super) fn remove(&mut self, lane: Lane, index: usize) -> Option<Entry<I>> {
        let items = self.lanes.get_mut(lane as usize)?;
        let entry = items.remove(index)?;
        if lane == Lane::Parked {
            self.recalled.start -= usize::from(index < self.recalled.start);
            self.recalled.end -= usize::from(index < self.recalled.end);
            if items.is_empty() {
                self.parked_kinds = 0;
            }
        }
        Some(entry)
    }
}

impl<I: Item, L: Storage<Entry<I>>> Queue<I, [L]> {
    /// Appends an item to a lane, unless that holds `bound` items already.
    #[inline(always)]
    pub fn push(&mut self, lane: Lane, bound: usize, mut entry: Entry<I>) -> Result<(), Entry<I>> {
        let Some(items) = self.lanes.get_mut(lane as usize) else { return Err(entry) };
        self.serial = self.serial.wrapping_add(1);
        entry.serial = self.serial;
        let kind = entry.item.kind();
        items.push_within(bound, entry)?;
        if lane == Lane::Parked {
            self.parked_kinds |= kind_bit(kind);
        }
        Ok(())
    }

    /// Undoes `remove`. A parked item is offered again only if `offer` says so.
    pub(super) fn put_back(&mut self, lane: Lane, index: usize, entry: Entry<I>, offer: bool) {
        let kind = entry.item.kind();
        let Some(items) = self.lanes.get_mut(lane as usize) else { return };
        // An action may have taken older items meanwhile, so that newer ones have moved up.
        let is_newer = |other: &Entry<I>| other.serial.wrapping_sub(entry.serial).cast_signed() > 0;
        let mut index = index.min(items.len());
        while index > 0 && items.get(index - 1).is_some_and(is_newer) {
            index -= 1;
        }
        let inserted = items.insert(index, entry).is_ok();
        debug_assert!(inserted, "a lane does not grow while a rule fires");
        if lane == Lane::Parked {
            self.parked_kinds |= kind_bit(kind);
            self.recalled.start += usize::from(index <= self.recalled.start);
            self.recalled.end += usize::from(index <= self.recalled.end);
            if offer {
                self.recalled = self.recalled.start.min(index)..self.recalled.end.max(index + 1);
            }
        }
    }
}

/// A queue that costs one pointer until an item first has to wait.
#[cfg(feature = "alloc")]
#[derive(Clone)]
pub struct OnDemand<I, L, const LANES: usize>(Option<Box<Queue<I, [L; LANES]>>>);

/// A queue inside the machine.
#[derive(Clone)]
pub struct Inline<I, L, const LANES: usize>(Queue<I, [L; LANES]>);

/// The queue of a script without `Capacity:`.
#[cfg(feature = "alloc")]
pub type GrowingQueue<I, const LANES: usize> = OnDemand<I, Growing<Entry<I>>, LANES>;
/// Stands in for a queue that is not available.
#[cfg(not(feature = "alloc"))]
pub type GrowingQueue<I, const LANES: usize> = Inline<I, Growing<Entry<I>>, LANES>;

/// The queue of a script with `Capacity:`.
#[cfg(any(feature = "heapless", not(feature = "alloc")))]
pub type BoundedQueue<I, const N: usize, const LANES: usize> =
    Inline<I, Bounded<Entry<I>, N>, LANES>;
/// The queue of a script with `Capacity:`.
#[cfg(all(feature = "alloc", not(feature = "heapless")))]
pub type BoundedQueue<I, const N: usize, const LANES: usize> =
    OnDemand<I, Bounded<Entry<I>, N>, LANES>;

/// The field in which a machine of protocol `P` keeps items of type `I`.
///
/// `I` differs from `InputOf<P>` only for borrowed payloads, which have no queue to wait in.
pub trait QueueSlot<I, P: Protocol> {
    /// The storage of each lane.
    type Storage: Storage<Entry<I>>;

    /// The queue, if it exists yet.
    fn get(&self) -> Option<&Queue<I, [Self::Storage]>>;
    /// The queue, if it exists yet.
    fn get_mut(&mut self) -> Option<&mut Queue<I, [Self::Storage]>>;
    /// The queue, if the script has one.
    fn get_or_create(&mut self) -> Option<&mut Queue<I, [Self::Storage]>>;
    /// An item from the queue, in the type that the outbox holds.
    fn to_owned(item: I) -> Option<InputOf<P>>;
    /// The other way round.
    fn from_owned(item: InputOf<P>) -> Option<I>;
    /// A raised event, in the type that the queue holds.
    fn from_event(event: P::Event) -> Option<I>;
}

impl<I, P: Protocol> QueueSlot<I, P> for Absent {
    type Storage = Self;

    #[inline(always)]
    fn get(&self) -> Option<&Queue<I, [Self]>> {
        None
    }

    #[inline(always)]
    fn get_mut(&mut self) -> Option<&mut Queue<I, [Self]>> {
        None
    }

    #[inline(always)]
    fn get_or_create(&mut self) -> Option<&mut Queue<I, [Self]>> {
        None
    }

    fn to_owned(_: I) -> Option<InputOf<P>> {
        None
    }

    #[inline]
    fn from_owned(_: InputOf<P>) -> Option<I> {
        None
    }

    fn from_event(_: P::Event) -> Option<I> {
        None
    }
}

/// Implements everything but `Default` for a holder of a queue, given how to reach the queue.
macro_rules! queue_slot {
    ($slot:ident, |$this:ident| $get:expr, $get_mut:expr, $create:expr) => {
        impl<P: Protocol, L: Storage<Entry<InputOf<P>>>, const LANES: usize>
            QueueSlot<InputOf<P>, P> for $slot<InputOf<P>, L, LANES>
        {
            type Storage = L;

            #[inline(always)]
            fn get(&self) -> Option<&Queue<InputOf<P>, [L]>> {
                self.queue()
            }

            #[inline(always)]
            fn get_mut(&mut self) -> Option<&mut Queue<InputOf<P>, [L]>> {
                let $this = self;
                Some($get_mut)
            }

            #[inline]
            fn get_or_create(&mut self) -> Option<&mut Queue<InputOf<P>, [L]>> {
                let $this = self;
                Some($create)
            }

            #[inline]
            fn to_owned(item: InputOf<P>) -> Option<InputOf<P>> {
                Some(item)
            }

            #[inline]
            fn from_owned(item: InputOf<P>) -> Option<InputOf<P>> {
                Some(item)
            }

            #[inline]
            fn from_event(event: P::Event) -> Option<InputOf<P>> {
                Some(Input::Event(event))
            }
        }

        impl<I, L: Storage<Entry<I>>, const LANES: usize> $slot<I, L, LANES> {
            #[inline(always)]
            fn queue(&self) -> Option<&Queue<I, [L]>> {
                let $this = self;
                Some($get)
            }
        }

        impl<I: PartialEq, L: Storage<Entry<I>>, const LANES: usize> PartialEq
            for $slot<I, L, LANES>
        {
            fn eq(&self, other: &Self) -> bool {
                contents(self.queue()).eq(contents(other.queue()))
            }
        }

        impl<I: Eq, L: Storage<Entry<I>>, const LANES: usize> Eq for $slot<I, L, LANES> {}

        impl<I: Hash, L: Storage<Entry<I>>, const LANES: usize> Hash for $slot<I, L, LANES> {
            fn hash<H: Hasher>(&self, hasher: &mut H) {
                contents(self.queue()).inspect(|item| item.hash(hasher)).count().hash(hasher);
            }
        }

        impl<I: Item, L: Storage<Entry<I>>, const LANES: usize> fmt::Debug for $slot<I, L, LANES> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_list()
                    .entries(contents(self.queue()).map(|(item, ..)| item.name()))
                    .finish()
            }
        }
    };
}

#[cfg(feature = "alloc")]
queue_slot!(
    OnDemand,
    |slot| slot.0.as_deref()?,
    slot.0.as_deref_mut()?,
    &mut **slot.0.get_or_insert_default()
);
queue_slot!(Inline, |slot| &slot.0, &mut slot.0, &mut slot.0);

#[cfg(feature = "alloc")]
impl<I, L, const LANES: usize> Default for OnDemand<I, L, LANES> {
    #[inline]
    fn default() -> Self {
        Self(None)
    }
}

impl<I, L: Storage<Entry<I>>, const LANES: usize> Default for Inline<I, L, LANES> {
    fn default() -> Self {
        Self(Queue::default())
    }
}

/// All that bears on what a machine will do: each item, its lane, and whether it was looked at or
/// is recalled. A queue that was never allocated equals an empty one.
fn contents<I, L: Storage<Entry<I>>>(
    queue: Option<&Queue<I, [L]>>,
) -> impl Iterator<Item = (&I, u8, bool, bool)> {
    queue.into_iter().flat_map(|queue| {
        [Lane::Raised, Lane::Parked, Lane::Delivered].into_iter().flat_map(move |lane| {
            queue.entries(lane).enumerate().map(move |(index, entry)| {
                let recalled = lane == Lane::Parked && queue.recalled.contains(&index);
                (&entry.item, lane as u8, entry.looked, recalled)
            })
        })
    })
}
