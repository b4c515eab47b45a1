//! The table from the hashes of keys to slots.
//!
//! A general table keeps its control bytes apart from its entries, which is a second cache miss
//! before the machine's own. Here one cache line answers nearly every search, and holds enough of
//! each hash that the table grows without reading a machine.

const LANES: usize = 7;
/// The lowest and the highest bit of each lane's byte.
const LOW_BITS: u64 = 0x0001_0101_0101_0101;
const HIGH_BITS: u64 = LOW_BITS << 7;
/// The mean number of entries in a line at which the table doubles.
const MOST_PER_LINE: usize = 5;

/// Hints that the memory at `address`, which need not be valid, will soon be read.
#[inline(always)]
pub(super) fn prefetch<T>(address: *const T) {
    branches::prefetch_read_data::<T, 0>(address);
}

/// What the table keeps of a hash. Its high bits choose the home line.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Tag(u32);

impl Tag {
    /// Mixes once more, since a fast hash of consecutive keys may bunch in its high bits.
    #[inline(always)]
    pub fn of(hash: u64) -> Self {
        Self(((hash ^ hash >> 32).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32) as u32)
    }

    #[inline(always)]
    fn byte(self) -> u8 {
        self.0 as u8 | 0x80
    }
}

#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Line {
    /// For each lane, zero if it is vacant, or else its tag's lowest byte with the high bit set.
    /// All are compared at once, so there is no branch to mispredict for each lane.
    bytes: u64,
    entries: [(Tag, u32); LANES],
}

impl Line {
    /// The lanes with this tag, and rarely other lanes that are in use.
    #[inline(always)]
    fn candidates(&self, tag: Tag) -> impl Iterator<Item = usize> {
        let differences = self.bytes ^ (u64::from(tag.byte()) * LOW_BITS);
        lanes(differences.wrapping_sub(LOW_BITS) & !differences)
    }

    #[inline(always)]
    fn in_use(&self) -> impl Iterator<Item = usize> {
        lanes(self.bytes)
    }

    #[inline(always)]
    fn vacancy(&self) -> Option<usize> {
        lanes(!self.bytes).next()
    }

    #[inline(always)]
    fn is_full(&self) -> bool {
        self.vacancy().is_none()
    }

    #[inline(always)]
    fn put(&mut self, lane: usize, entry: (Tag, u32)) {
        self.entries[lane] = entry;
        self.set_byte(lane, entry.0.byte());
    }

    /// Writes the whole word, which the processor can hand on to the next read without waiting.
    #[inline(always)]
    fn set_byte(&mut self, lane: usize, byte: u8) {
        self.bytes = self.bytes & !(0xFF << (8 * lane)) | u64::from(byte) << (8 * lane);
    }
}

/// The lanes whose bytes have their high bit set.
#[inline(always)]
fn lanes(bytes: u64) -> impl Iterator<Item = usize> {
    let mut bits = bytes & HIGH_BITS;
    std::iter::from_fn(move || {
        let lane = (bits != 0).then(|| bits.trailing_zeros() as usize / 8)?;
        bits &= bits - 1;
        Some(lane)
    })
}

/// An entry is in its home line, or in a later one with only full lines before it.
#[derive(Default)]
pub(super) struct KeyTable {
    /// None, or a power of two.
    lines: Vec<Line>,
    len: usize,
}

impl KeyTable {
    #[inline(always)]
    fn home(&self, tag: Tag) -> usize {
        ((u64::from(tag.0) * self.lines.len() as u64) >> 32) as usize
    }

    #[inline(always)]
    fn wrap(&self, line: usize) -> usize {
        line & (self.lines.len() - 1)
    }

    /// The line, lane and slot of the entry with this tag whose slot `is_it` accepts.
    #[inline(always)]
    fn locate(&self, tag: Tag, is_it: impl Fn(u32) -> bool) -> Option<(usize, usize, u32)> {
        let mut at = self.home(tag);
        loop {
            let line = self.lines.get(at)?;
            for lane in line.candidates(tag) {
                let (other, slot) = line.entries[lane];
                if other == tag && is_it(slot) {
                    return Some((at, lane, slot));
                }
            }
            if !line.is_full() {
                return None;
            }
            at = self.wrap(at + 1);
        }
    }

    /// The slot with this tag that `is_it` accepts.
    #[inline(always)]
    pub fn find(&self, tag: Tag, is_it: impl Fn(u32) -> bool) -> Option<u32> {
        self.locate(tag, is_it).map(|(_, _, slot)| slot)
    }

    /// Starts to fetch the tag's home line.
    #[inline(always)]
    pub fn prefetch(&self, tag: Tag) {
        prefetch(self.lines.as_ptr().wrapping_add(self.home(tag)));
    }

    #[inline]
    pub fn insert(&mut self, tag: Tag, slot: u32) {
        if self.len == self.lines.len() * MOST_PER_LINE {
            self.grow();
        }
        self.place(tag, slot);
        self.len += 1;
    }

    #[inline(always)]
    fn place(&mut self, tag: Tag, slot: u32) {
        let mut at = self.home(tag);
        loop {
            match self.lines[at].vacancy() {
                Some(lane) => return self.lines[at].put(lane, (tag, slot)),
                None => at = self.wrap(at + 1),
            }
        }
    }

    /// Lines are in the order of their tags, so this reads and writes memory in order.
    #[cold]
    fn grow(&mut self) {
        let larger = vec![Line::default(); (2 * self.lines.len()).max(1)];
        for line in std::mem::replace(&mut self.lines, larger) {
            for (tag, slot) in line.in_use().map(|lane| line.entries[lane]) {
                self.place(tag, slot);
            }
        }
    }

    /// Removes the entry, if it is there.
    #[inline]
    pub fn remove(&mut self, tag: Tag, slot: u32) {
        let Some((at, lane, _)) = self.locate(tag, |other| other == slot) else { return };
        self.len -= 1;
        if self.lines[at].is_full() {
            self.close_gap(at, lane);
        } else {
            self.lines[at].set_byte(lane, 0);
        }
    }

    /// Empties a lane of a full line, and moves back entries that a search would no longer reach.
    #[inline(never)]
    fn close_gap(&mut self, mut gap: usize, mut gap_lane: usize) {
        let mut at = gap;
        while self.lines[at].is_full() {
            at = self.wrap(at + 1);
            let line = self.lines[at];
            let distance = |from: usize| self.wrap(at.wrapping_sub(from));
            let passed_gap = |&it: &usize| distance(self.home(line.entries[it].0)) >= distance(gap);
            if let Some(lane) = line.in_use().find(passed_gap) {
                self.lines[gap].put(gap_lane, line.entries[lane]);
                (gap, gap_lane) = (at, lane);
            }
        }
        self.lines[gap].set_byte(gap_lane, 0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Few distinct tags make long runs of full lines, and those near the top wrap around.
    #[test]
    fn finds_exactly_the_entries_that_are_in_it() {
        for (seed, distinct) in [(1, 1), (2, 3), (3, 20), (4, 1000)] {
            let mut random = fastrand::Rng::with_seed(seed);
            let tags: Vec<_> = (0..distinct).map(|_| Tag::of(random.u64(..))).collect();
            let tag_of = |slot: u32| match slot % 5 {
                0 => Tag(u32::MAX),
                _ => tags[slot as usize % distinct],
            };
            let (mut table, mut is_in) = (KeyTable::default(), [false; 90]);
            for _ in 0..600 {
                let slot = random.u32(..90);
                if is_in[slot as usize] || random.u8(..8) == 0 {
                    table.remove(tag_of(slot), slot);
                    is_in[slot as usize] = false;
                } else {
                    table.insert(tag_of(slot), slot);
                    is_in[slot as usize] = true;
                }
                for (slot, is_in) in (0..).zip(is_in) {
                    assert_eq!(table.find(tag_of(slot), |it| it == slot), is_in.then_some(slot));
                }
                assert_eq!(table.len, is_in.iter().filter(|&&it| it).count());
            }
        }
    }
}
