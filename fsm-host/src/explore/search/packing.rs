//! A state as a few words of bits.
//!
//! A state is a row of fields, each a small number. A field gets its next bit when a value first
//! needs it, wherever the row has room. That bit is zero in every earlier state, so nothing that is
//! stored has to be encoded again.

use std::iter;

use super::numbers::Id;

/// The position of a field in the row.
pub(super) type Field = usize;

/// One state, unpacked, and the packed states that have been derived from it.
pub(super) struct Packer {
    /// Words in a packed state.
    width: usize,
    /// For each bit in use, its field and its worth there.
    owners: Vec<(Field, Id)>,
    /// For each field and each value that fits it, the state that holds nothing else.
    codes: Vec<Vec<u64>>,
    loaded: Vec<u64>,
    /// The fields of `loaded`, with `changes` applied.
    values: Vec<Id>,
    /// The bits flipped in each field since the last `commit` or `undo`.
    changes: Vec<(Field, Id)>,
    successors: Vec<u64>,
}

impl Packer {
    pub fn new(fields: usize) -> Self {
        Self {
            width: 1,
            owners: Vec::new(),
            codes: vec![vec![0]; fields],
            loaded: vec![0],
            values: vec![0; fields],
            changes: Vec::new(),
            successors: Vec::new(),
        }
    }

    /// Adds a field, which is zero in every state so far.
    pub fn add_field(&mut self) -> Field {
        self.codes.push(vec![0; self.width]);
        self.values.push(0);
        self.values.len() - 1
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn values(&self) -> &[Id] {
        &self.values
    }

    /// Unpacks `state`. Only the bits in which it differs from the last one cost anything.
    pub fn load(&mut self, state: &[u64]) {
        for (index, loaded) in self.loaded.iter_mut().enumerate() {
            let word = state.get(index).copied().unwrap_or(0);
            let mut flipped = word ^ *loaded;
            *loaded = word;
            while flipped != 0 {
                let (field, worth) = self.owners[index * 64 + flipped.trailing_zeros() as usize];
                self.values[field] ^= worth;
                flipped &= flipped - 1;
            }
        }
    }

    #[inline(always)]
    pub fn set(&mut self, field: Field, value: Id) {
        while value as usize * self.width >= self.codes[field].len() {
            self.add_bit(field);
        }
        self.changes.push((field, self.values[field] ^ value));
        self.values[field] = value;
    }

    /// Appends the changed state to the successors, and returns to the loaded one.
    #[inline]
    pub fn commit(&mut self) {
        for (index, &word) in self.loaded.iter().enumerate() {
            let changed = self.changes.iter().fold(word, |word, &(field, flipped)| {
                word ^ self.codes[field][flipped as usize * self.width + index]
            });
            self.successors.push(changed);
        }
        self.undo();
    }

    /// Returns to the loaded state.
    #[inline]
    pub fn undo(&mut self) {
        for &(field, flipped) in &self.changes {
            self.values[field] ^= flipped;
        }
        self.changes.clear();
    }

    /// The committed states, `width` words each.
    pub fn successors(&self) -> &[u64] {
        &self.successors
    }

    pub fn successor_count(&self) -> usize {
        self.successors.len() / self.width
    }

    pub fn clear_successors(&mut self) {
        self.successors.clear();
    }

    pub fn bytes(&self) -> usize {
        self.codes.iter().map(|codes| size_of_val(codes.as_slice())).sum()
    }

    #[cold]
    fn add_bit(&mut self, field: Field) {
        let bit = self.owners.len();
        if bit == self.width * 64 {
            for states in self.codes.iter_mut().chain([&mut self.loaded, &mut self.successors]) {
                widen(states, self.width, self.width + 1);
            }
            self.width += 1;
        }
        let codes = &mut self.codes[field];
        let known = codes.len();
        self.owners.push((field, (known / self.width) as Id));
        codes.extend_from_within(..);
        for code in codes[known..].chunks_exact_mut(self.width) {
            code[bit / 64] |= 1 << (bit % 64);
        }
    }
}

/// Pads each state in `states` with zeros, in place.
pub(super) fn widen(states: &mut Vec<u64>, from: usize, to: usize) {
    let count = states.len() / from;
    states.extend(iter::repeat_n(0, count * (to - from)));
    for index in (0..count).rev() {
        states.copy_within(index * from..(index + 1) * from, index * to);
        states[index * to + from..(index + 1) * to].fill(0);
    }
}

/// A state without the zeros that widening has added.
pub(super) fn significant(state: &[u64]) -> Vec<u64> {
    state[..state.iter().rposition(|&word| word != 0).map_or(0, |last| last + 1)].to_vec()
}
