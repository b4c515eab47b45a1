//! A set of slots that is walked in order, at a cost of one bit for each slot.

/// A bit for each slot, and a bit for each word of those that is not empty, so that a walk over
/// few members among a million slots reads 256 words.
#[derive(Default)]
pub(super) struct SlotSet {
    words: Vec<u64>,
    summary: Vec<u64>,
    len: usize,
}

impl SlotSet {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Adds a slot that is not a member.
    #[inline]
    pub fn insert(&mut self, slot: u32) {
        let word = slot as usize / 64;
        if word >= self.words.len() {
            self.words.resize(word + 1, 0);
            self.summary.resize(word / 64 + 1, 0);
        }
        self.words[word] |= 1 << (slot % 64);
        self.summary[word / 64] |= 1 << (word % 64);
        self.len += 1;
    }

    /// Removes a member.
    #[inline]
    pub fn remove(&mut self, slot: u32) {
        let word = slot as usize / 64;
        self.words[word] &= !(1 << (slot % 64));
        self.summary[word / 64] &= !(u64::from(self.words[word] == 0) << (word % 64));
        self.len -= 1;
    }

    /// The first member that is `from` or later.
    #[inline]
    pub fn first_from(&self, from: u32) -> Option<u32> {
        if self.is_empty() {
            return None;
        }
        let word = from as usize / 64;
        let in_word = first_bit(self.words.get(..=word)?, from as usize);
        let slot = in_word.or_else(|| {
            let word = first_bit(&self.summary, word + 1)?;
            first_bit(&self.words, word * 64)
        })?;
        Some(slot as u32)
    }

    pub fn iter(&self) -> impl Iterator<Item = u32> + '_ {
        std::iter::successors(self.first_from(0), |slot| self.first_from(slot + 1))
    }
}

/// The position of the first bit that is set, at `from` or later.
#[inline]
pub(super) fn first_bit(words: &[u64], from: usize) -> Option<usize> {
    let mut mask = u64::MAX << (from % 64);
    (from / 64..words.len()).find_map(|index| {
        let bits = words[index] & std::mem::replace(&mut mask, u64::MAX);
        (bits != 0).then(|| index * 64 + bits.trailing_zeros() as usize)
    })
}
