//! Finding the other inputs of a rule that waits for several.
//!
//! Only sets whose newest item is the one on offer are tried, so that each is tried once. Parts are
//! filled one by one, and each test runs as soon as the parts that it reads are there.

use super::pulse::Spot;
use super::queue::kind_bit;
use super::{Choice, Entry, JoinRule, Lane, QueueSlot, Rules, TipOf};
use crate::{Context, Item};

/// The most inputs that one rule can join. The compiler holds scripts to it.
pub(super) const MOST_JOINED: usize = 8;

/// The most that the rules of several regions can join in one step. Likewise.
pub(super) const MOST_IN_A_STEP: usize = 16;

/// Where each input of a join is, in the order of its parts.
type Spots = [Spot; MOST_JOINED];

/// Where the items of a step are, each with whether it is only looked at.
pub struct Partners<const N: usize> {
    list: [(Spot, bool); N],
    len: usize,
}

impl<const N: usize> Partners<N> {
    pub(super) const NONE: Self = Self { list: [(Spot::Own, false); N], len: 0 };

    pub(super) fn of(join: JoinRule, spots: Spots) -> Self {
        let mut all = Self { len: join.parts.len(), ..Self::NONE };
        for (place, part) in join.parts.iter().enumerate() {
            all.list[place] = (spots[place], part.look);
        }
        all
    }

    /// The place of the item at `spot`, which other rules may have too.
    pub(super) fn share(&mut self, spot: Spot, look: bool) -> usize {
        let place = self.all().iter().position(|it| it.0 == spot).unwrap_or(self.len);
        self.list[place] = (spot, look && (place == self.len || self.list[place].1));
        self.len = self.len.max(place + 1);
        place
    }

    pub(super) fn all(&self) -> &[(Spot, bool)] {
        &self.list[..self.len]
    }
}

/// For each part, the position of an item among those that are older than the one on offer.
type Positions = [usize; MOST_JOINED];

/// An item completes no join.
pub struct Incomplete {
    /// The [`memo`](super::JoinPart::memo)s of those that it has failed.
    pub(super) memos: u8,
}

/// The first join that `entry` completes, of `branch` and the joins that directly follow it.
pub(super) fn completed<M: Rules<I, S>, I: Item, S>(
    machine: &M,
    tip: TipOf<M>,
    mut branch: usize,
    (spot, entry): (Spot, &Entry<I>),
    cx: &Context<M::Protocol, S>,
) -> Result<(usize, Spots), Incomplete> {
    let mut memos = 0;
    loop {
        match partners_for(machine, branch, (spot, entry), cx) {
            Ok(found) => return Ok((branch, found)),
            Err(incomplete) => memos |= incomplete.memos,
        }
        match machine.select(tip, &entry.item, branch + 1, entry.looked, cx) {
            Choice::Join(next) if next > branch => branch = next,
            _ => return Err(Incomplete { memos }),
        }
    }
}

/// The items with which `entry` completes the join of `branch`.
#[inline]
pub(super) fn partners_for<M: Rules<I, S>, I: Item, S>(
    machine: &M,
    branch: usize,
    (spot, entry): (Spot, &Entry<I>),
    cx: &Context<M::Protocol, S>,
) -> Result<Spots, Incomplete> {
    let parts = M::join(branch).parts;
    let own = parts.iter().rposition(|part| part.kind == entry.item.kind());
    let own =
        own.filter(|&own| entry.marks & parts[own].memo == 0).ok_or(Incomplete { memos: 0 })?;
    let search = Search::new(machine, branch, (spot, entry), cx);
    search.and_then(|search| search.run(own, spot)).ok_or(Incomplete { memos: parts[own].memo })
}

/// The search for the oldest items that complete one join. A `u8` is a set of parts.
struct Search<'a, M: Rules<I, S>, I, S> {
    machine: &'a M,
    cx: &'a Context<M::Protocol, S>,
    branch: usize,
    join: JoinRule,
    /// How many of the older items are parked. The rest are delivered.
    parked: usize,
    older: usize,
    items: [&'a I; MOST_JOINED],
    /// For a part that is not filled, the least position that it can have.
    positions: Positions,
    oldest: Option<Positions>,
}

impl<'a, M: Rules<I, S>, I: Item, S> Search<'a, M, I, S> {
    fn new(
        machine: &'a M,
        branch: usize,
        (spot, entry): (Spot, &'a Entry<I>),
        cx: &'a Context<M::Protocol, S>,
    ) -> Option<Self> {
        let (queue, join) = (machine.queue().get()?, M::join(branch));
        let (parked, delivered) = match spot {
            Spot::Queued(Lane::Parked, index) => (index, 0),
            Spot::Queued(Lane::Delivered, index) => (queue.len(Lane::Parked), index),
            _ => (queue.len(Lane::Parked), 0),
        };
        let is_there = |kind| kind == entry.item.kind() || queue.may_have_parked(kind_bit(kind));
        (delivered > 0 || join.parts.iter().all(|part| is_there(part.kind))).then_some(Self {
            machine,
            cx,
            branch,
            join,
            parked,
            older: parked + delivered,
            items: [&entry.item; MOST_JOINED],
            positions: [0; MOST_JOINED],
            oldest: None,
        })
    }

    /// The oldest set in which the item on offer, which is at `spot`, fills the part `own`.
    fn run(mut self, own: usize, spot: Spot) -> Option<Spots> {
        let filled = 1 << own;
        self.positions[own] = self.older;
        self.passes(|reads| reads & !filled == 0).then_some(())?;
        // A part that no item can fill ends the search before any pairs are made.
        for part in (0..self.join.parts.len()).filter(|&part| part != own) {
            self.positions[part] = (0..self.older).find(|&it| self.fills(part, it, filled))?;
        }
        if self.join.parts.len() == 2 {
            self.oldest = Some(self.positions);
        } else {
            self.fill_rest(filled);
        }
        let mut partners = self.oldest?.map(|position| self.spot(position));
        partners[own] = spot;
        Some(partners)
    }

    fn fill_rest(&mut self, filled: u8) {
        let Some(part) = self.next_part(filled) else {
            self.oldest = Some(self.positions);
            return;
        };
        let least = self.positions[part];
        for position in least..self.older {
            self.positions[part] = position;
            if self.oldest.is_some_and(|oldest| self.positions >= oldest) {
                break;
            }
            if self.fills(part, position, filled) {
                self.fill_rest(filled | 1 << part);
            }
        }
        self.positions[part] = least;
    }

    /// The part to fill next: if there is one, the first that a test ties to those that are filled.
    fn next_part(&self, filled: u8) -> Option<usize> {
        let mut open = (0..self.join.parts.len()).filter(|part| filled >> part & 1 == 0);
        let is_tied = |&part: &usize| {
            self.join.tests.iter().any(|reads| reads & !filled == 1 << part && reads & filled != 0)
        };
        open.clone().find(is_tied).or_else(|| open.next())
    }

    /// Puts the item at `position` in `part`, and tells whether it goes with the `filled` parts.
    #[inline]
    fn fills(&mut self, part: usize, position: usize, filled: u8) -> bool {
        let Spot::Queued(lane, index) = self.spot(position) else { return false };
        let (parts, queue) = (self.join.parts, self.machine.queue().get());
        let Some(entry) = queue.and_then(|queue| queue.get(lane, index)) else { return false };
        if entry.item.kind() != parts[part].kind || (parts[part].look && entry.looked) {
            return false;
        }
        let is_twin =
            |&other: &usize| filled >> other & 1 == 1 && parts[other].kind == parts[part].kind;
        let mut twins = (0..parts.len()).filter(is_twin);
        self.items[part] = &entry.item;
        twins.all(|twin| self.positions[twin].cmp(&position) == twin.cmp(&part))
            && self.passes(|reads| reads & !filled == 1 << part)
    }

    /// Runs the tests that are `wanted` for the parts that they read, in the order written.
    #[inline]
    fn passes(&self, wanted: impl Fn(u8) -> bool) -> bool {
        let mut tests = self.join.tests.iter().enumerate().filter(|&(_, &reads)| wanted(reads));
        tests.all(|(test, _)| self.machine.join_test(self.branch, test, &self.items, self.cx))
    }

    #[inline]
    fn spot(&self, position: usize) -> Spot {
        match position.checked_sub(self.parked) {
            None => Spot::Queued(Lane::Parked, position),
            Some(index) => Spot::Queued(Lane::Delivered, index),
        }
    }
}
