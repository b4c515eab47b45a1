//! A hierarchical timer wheel of slots, which holds no deadlines.
//!
//! A slot is filed no later than its machine's deadline, and the machine is asked for the real one
//! when the bucket comes up. So a deadline that is cancelled, or moves later, costs nothing.

use fsm_engine::Time;

use super::slot_set::first_bit;

/// Each level tells apart six more bits of a time in nanoseconds.
const LEVELS: usize = 11;

/// A span of time. Of two buckets, the lesser is the earlier.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Bucket(u16);

impl Bucket {
    /// Later than all others, for a slot that is not filed.
    pub const NEVER: Self = Self(u16::MAX);
}

#[derive(Default)]
pub(super) struct Wheel {
    /// The time from which buckets are measured.
    cursor: u64,
    /// Grows to the latest bucket in use, so that an agent without timers pays nothing.
    buckets: Vec<Vec<u32>>,
    occupied: [u64; LEVELS],
    len: usize,
}

impl Wheel {
    /// How many entries there are, stale ones included.
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// The bucket for `time`: the highest digit in which it differs from the cursor.
    #[inline]
    pub fn bucket(&self, time: Time) -> Bucket {
        let time = time.as_nanos().max(self.cursor);
        let level = ((time ^ self.cursor) | 1).ilog2() / 6;
        Bucket((level * 64) as u16 + (time >> (level * 6)) as u16 % 64)
    }

    /// When a bucket's span begins.
    pub fn start(&self, bucket: Bucket) -> Time {
        let shift = bucket.0 / 64 * 6;
        Time::from_nanos((self.cursor >> shift & !63 | u64::from(bucket.0 % 64)) << shift)
    }

    #[inline]
    pub fn push(&mut self, bucket: Bucket, slot: u32) {
        let index = usize::from(bucket.0);
        if index >= self.buckets.len() {
            self.buckets.resize_with(index + 1, Vec::new);
        }
        self.buckets[index].push(slot);
        self.occupied[index / 64] |= 1 << (index % 64);
        self.len += 1;
    }

    /// The buckets in use, earliest first.
    pub fn iter(&self) -> impl Iterator<Item = (Bucket, &[u32])> {
        let first = |from| first_bit(&self.occupied, from);
        let indices = std::iter::successors(first(0), move |index| first(index + 1));
        indices.map(|index| (Bucket(index as u16), &self.buckets[index][..]))
    }

    /// Moves the cursor to `now`, and hands over the entries of every bucket that has begun. The
    /// other buckets keep their meaning.
    #[inline]
    pub fn advance(&mut self, now: Time, mut visit: impl FnMut(Bucket, &[u32])) {
        let last = usize::from(self.bucket(now).0);
        while let Some(index) = first_bit(&self.occupied, 0).filter(|&index| index <= last) {
            let entries = &mut self.buckets[index];
            visit(Bucket(index as u16), entries);
            self.len -= entries.len();
            self.occupied[index / 64] &= !(1 << (index % 64));
            entries.clear();
            entries.shrink_to(64);
        }
        self.cursor = self.cursor.max(now.as_nanos());
    }

    /// Forgets every entry.
    pub fn clear(&mut self) {
        *self = Self { cursor: self.cursor, ..Self::default() };
    }
}
