//! The ids of output, and the memory of the ids of input.

use std::collections::VecDeque;
use std::fmt;

use hashbrown::HashSet;
use serde::{Deserialize, Serialize};
use siphasher::sip128::SipHasher13;

/// Names one report of one store. It is the same each time that the report is released, and no
/// other report has it, so a receiver can use it to spot a repeat.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct OutputId {
    /// Drawn at random when the store's file was made.
    pub store: u64,
    /// Counts the store's reports in the order in which they were made.
    pub number: u64,
}

impl fmt::Display for OutputId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}-{}", self.store, self.number)
    }
}

/// An input's id as it is kept: hashed, under a key that outsiders do not know.
pub(super) type Digest = [u8; 16];

/// The latest ids of input that was consumed.
pub(super) struct Seen {
    hasher: SipHasher13,
    /// How many to keep.
    window: usize,
    all: HashSet<Digest>,
    /// The committed ones, in one group for each commit, with the group's key in the file.
    groups: VecDeque<(u64, Vec<Digest>)>,
    /// Those since the last commit.
    pub fresh: Vec<Digest>,
}

impl Seen {
    pub fn new([first, second]: [u64; 2], window: usize) -> Self {
        let hasher = SipHasher13::new_with_keys(first, second);
        Self { hasher, window, all: HashSet::new(), groups: VecDeque::new(), fresh: Vec::new() }
    }

    /// Notes `id`, and tells whether it is new.
    #[inline]
    pub fn admit(&mut self, id: &[u8]) -> bool {
        let digest = self.hasher.hash(id).as_bytes();
        let is_new = self.all.insert(digest);
        if is_new {
            self.fresh.push(digest);
        }
        is_new
    }

    pub fn restore(&mut self, key: u64, group: Vec<Digest>) {
        self.all.extend(&group);
        self.groups.push_back((key, group));
    }

    /// The key for the group of the fresh ids.
    pub fn next_key(&self) -> u64 {
        self.groups.back().map_or(0, |(key, _)| key + 1)
    }

    /// The keys of the oldest groups, without which the window is still full.
    pub fn expired(&self) -> impl Iterator<Item = u64> + '_ {
        self.groups.iter().scan(self.all.len(), |left, (key, group)| {
            *left = left.saturating_sub(group.len());
            (*left >= self.window).then_some(*key)
        })
    }

    /// Follows a commit, which has added the fresh group and removed the expired ones.
    pub fn committed(&mut self) {
        let (expired, key) = (self.expired().count(), self.next_key());
        for digest in self.groups.drain(..expired).flat_map(|(_, group)| group) {
            self.all.remove(&digest);
        }
        if !self.fresh.is_empty() {
            self.groups.push_back((key, self.fresh.clone()));
            self.fresh.clear();
        }
    }
}
