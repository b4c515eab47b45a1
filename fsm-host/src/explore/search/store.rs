//! Every state that has been reached, whole, in the order of discovery.
//!
//! The index is open addressing of our own because a search spends its time waiting for memory:
//! here the slots of a whole batch can be fetched at once, which no library table allows.

use std::hint::black_box;

use super::numbers::Id;
use super::packing::widen;

/// The most states whose numbers fit in a slot.
pub(in crate::explore) const MOST_STATES: usize = 1 << 30;

pub(super) struct Store {
    width: usize,
    states: Vec<u64>,
    /// The state from which each was first reached.
    parents: Vec<Id>,
    /// A power of two of them. Zero is free; else the bits that could number a slot hold a state's
    /// number plus one, and the others a part of its hash.
    slots: Vec<u32>,
    hashes: Vec<u64>,
}

impl Store {
    pub fn new(root: &[u64]) -> Self {
        let mut store = Self {
            width: root.len(),
            states: root.to_vec(),
            parents: vec![0],
            slots: Vec::new(),
            hashes: Vec::new(),
        };
        store.reindex(1024);
        store
    }

    pub fn len(&self) -> usize {
        self.parents.len()
    }

    #[inline]
    pub fn state(&self, number: Id) -> &[u64] {
        &self.states[number as usize * self.width..][..self.width]
    }

    /// A shortest path from the first state to this one, both included.
    pub fn path_to(&self, number: Id) -> Vec<Id> {
        let parent = |&state: &Id| (state != 0).then(|| self.parents[state as usize]);
        let mut path: Vec<Id> = std::iter::successors(Some(number), parent).collect();
        path.reverse();
        path
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.states) + size_of_val(&*self.parents) + size_of_val(&*self.slots)
    }

    /// Makes room for states of `width` words.
    pub fn fit(&mut self, width: usize) {
        if width > self.width {
            widen(&mut self.states, self.width, width);
            self.width = width;
        }
    }

    /// Adds those of `states` that are new, and tells `added` their positions there.
    pub fn add(&mut self, states: &[u64], parents: &[Id], mut added: impl FnMut(usize)) {
        let needed = (self.len() + parents.len()) * 3 / 2;
        if needed > self.slots.len() {
            self.reindex(needed.next_power_of_two());
        }
        self.hashes.clear();
        self.hashes.extend(states.chunks_exact(self.width).map(hash));
        self.fetch_slots();

        for (index, (state, &parent)) in states.chunks_exact(self.width).zip(parents).enumerate() {
            let hash = self.hashes[index];
            if let Err(free) = self.probe(state, hash) {
                self.slots[free] = self.tag(hash) | (self.len() as u32 + 1);
                self.states.extend_from_slice(state);
                self.parents.push(parent);
                added(index);
            }
        }
    }

    /// The numbers of those of `states` that are stored.
    pub fn numbers(&self, states: &[u64]) -> impl Iterator<Item = Option<Id>> {
        states.chunks_exact(self.width).map(|state| self.probe(state, hash(state)).ok())
    }

    /// Reads the home slots of `hashes`, with no branch between the reads, so that they overlap.
    fn fetch_slots(&self) {
        black_box(self.hashes.iter().fold(0, |all, &hash| all ^ self.slots[self.home(hash)]));
    }

    /// The state's number, or else the free slot for it.
    #[inline]
    fn probe(&self, state: &[u64], hash: u64) -> Result<Id, usize> {
        let (mask, tag) = (self.slots.len() - 1, self.tag(hash));
        let mut position = self.home(hash);
        loop {
            let slot = self.slots[position];
            if slot == 0 {
                return Err(position);
            }
            let untagged = slot ^ tag;
            if untagged as usize <= mask && self.state(untagged - 1).iter().eq(state) {
                return Ok(untagged - 1);
            }
            position = (position + 1) & mask;
        }
    }

    #[inline]
    fn home(&self, hash: u64) -> usize {
        (hash >> 32) as usize & (self.slots.len() - 1)
    }

    #[inline]
    fn tag(&self, hash: u64) -> u32 {
        hash as u32 & !((self.slots.len() - 1) as u32)
    }

    #[cold]
    fn reindex(&mut self, slots: usize) {
        // The old index goes first, so that the two never take up memory together.
        self.slots = Vec::new();
        self.slots.resize(slots, 0);
        let mut number = 0;
        for batch in self.states.chunks(self.width * 256) {
            self.hashes.clear();
            self.hashes.extend(batch.chunks_exact(self.width).map(hash));
            self.fetch_slots();
            for &hash in &self.hashes {
                let mut position = self.home(hash);
                while self.slots[position] != 0 {
                    position = (position + 1) & (slots - 1);
                }
                number += 1;
                self.slots[position] = self.tag(hash) | number;
            }
        }
    }
}

/// Trailing zeros make no difference to it, so the index stays right when states get wider.
#[inline]
fn hash(state: &[u64]) -> u64 {
    let mix = |bits: u64| {
        let product = u128::from(bits) * 0x9e37_79b9_7f4a_7c15;
        product as u64 ^ (product >> 64) as u64
    };
    mix(state.iter().rev().fold(0, |hash, &word| mix(hash ^ word)))
}
