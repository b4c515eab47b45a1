//! The ids of output, and the memory of the ids of input.

use std::cmp::Ordering;
use std::collections::{BTreeSet, VecDeque};
use std::fmt;

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};
use siphasher::sip128::SipHasher13;

use super::records::{Identity, Life, Position};
use crate::coordinator::Handled;

/// Names one report of one store. It is the same each time that the report is released, and no
/// other report has it, so a receiver can use it to spot a repeat.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct OutputId {
    /// Drawn at random for the opening of the store in which the report was made, so that a
    /// restored backup gives no id to a second report.
    pub store: u64,
    /// Counts the store's reports in the order in which they were made.
    pub number: u64,
}

/// In the order in which one store made its reports.
impl Ord for OutputId {
    fn cmp(&self, other: &Self) -> Ordering {
        (self.number, self.store).cmp(&(other.number, other.store))
    }
}

impl PartialOrd for OutputId {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for OutputId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}-{}", self.store, self.number)
    }
}

/// The openings of a store that have reports in it, oldest first.
pub(super) struct Lives(pub Vec<Life>);

impl Lives {
    pub fn of(position: &Position, identity: &Identity) -> Self {
        let first = [Life { first_output: 0, number: identity.store }];
        Self(if position.lives.is_empty() { first.into() } else { position.lives.clone() })
    }

    pub fn id_of(&self, number: u64) -> OutputId {
        let life = self.0.partition_point(|life| life.first_output <= number).saturating_sub(1);
        OutputId { store: self.0.get(life).map_or(0, |life| life.number), number }
    }

    /// Begins a life, and forgets those that none of the `unconfirmed` reports is from.
    pub fn begin(&mut self, life: Life, unconfirmed: impl Iterator<Item = u64>) {
        let needed: BTreeSet<_> = unconfirmed.map(|number| self.id_of(number).store).collect();
        self.0.retain(|life| needed.contains(&life.number));
        self.0.push(life);
    }
}

/// An input's id as it is kept: hashed, under a key that outsiders do not know.
type Digest = [u8; 15];
/// A digest, and then the position in [`ANSWERS`] of what a repeat of its input is told.
type Entry = [u8; 16];

const ANSWERS: [Handled; 4] =
    [Handled::Repeat, Handled::DeadLetter, Handled::Failed, Handled::Suspended];
/// Ends a group of entries. One of format 1 lacks it, and has more of the hash in place of answers.
const WITH_ANSWERS: u8 = 1;
/// So many entries fill a page of the file.
const MOST_IN_GROUP: usize = 253;

/// The latest ids of input that was consumed.
pub(super) struct Seen {
    hasher: SipHasher13,
    /// How many to keep.
    window: usize,
    all: HashMap<Digest, u8>,
    /// The committed ones, in groups from one commit each, with the group's key in the file.
    groups: VecDeque<(u64, Vec<Entry>)>,
    /// Those since the last commit.
    fresh: Vec<Entry>,
}

fn split([digest @ .., answer]: Entry) -> (Digest, u8) {
    (digest, answer)
}

impl Seen {
    pub fn new([first, second]: [u64; 2], window: usize) -> Self {
        let hasher = SipHasher13::new_with_keys(first, second);
        Self { hasher, window, all: HashMap::new(), groups: VecDeque::new(), fresh: Vec::new() }
    }

    /// Notes `id` if it is new, and otherwise gives the answer for a repeat.
    #[inline]
    pub fn admit(&mut self, id: &[u8]) -> Option<Handled> {
        let mut entry = self.hasher.hash(id).as_bytes();
        entry[15] = 0;
        if let Err(seen) = self.all.try_insert(split(entry).0, 0) {
            return Some(*ANSWERS.get(usize::from(*seen.entry.get())).unwrap_or(&Handled::Repeat));
        }
        self.fresh.push(entry);
        None
    }

    /// Notes what became of the input that was just admitted.
    #[inline]
    pub fn conclude(&mut self, handled: Handled) {
        let answer = ANSWERS.iter().position(|&it| it == handled);
        if let Some((answer, entry)) = answer.zip(self.fresh.last_mut()) {
            entry[15] = answer as u8;
            self.all.extend([split(*entry)]);
        }
    }

    pub fn restore(&mut self, key: u64, bytes: &[u8]) {
        let (group, end) = bytes.as_chunks();
        let answer = |entry: &Entry| if end == [WITH_ANSWERS] { entry[15] } else { 0 };
        self.all.extend(group.iter().map(|entry| (split(*entry).0, answer(entry))));
        self.groups.push_back((key, group.to_vec()));
    }

    /// The key and the record of each group of fresh ids.
    pub fn fresh_groups(&self) -> impl Iterator<Item = (u64, Vec<u8>)> {
        let record = |group: &[Entry]| [group.as_flattened(), &[WITH_ANSWERS]].concat();
        (self.next_key()..).zip(self.fresh.chunks(MOST_IN_GROUP).map(record))
    }

    pub fn has_fresh(&self) -> bool {
        !self.fresh.is_empty()
    }

    fn next_key(&self) -> u64 {
        self.groups.back().map_or(0, |(key, _)| key + 1)
    }

    /// The keys of the oldest groups, without which the window is still full.
    pub fn expired(&self) -> impl Iterator<Item = u64> + '_ {
        self.groups.iter().scan(self.all.len(), |left, (key, group)| {
            *left = left.saturating_sub(group.len());
            (*left >= self.window).then_some(*key)
        })
    }

    /// Follows a commit, which has added any fresh group and then removed the expired ones.
    pub fn committed(&mut self) {
        if self.fresh.is_empty() {
            return;
        }
        let (expired, key) = (self.expired().count(), self.next_key());
        for entry in self.groups.drain(..expired).flat_map(|(_, group)| group) {
            self.all.remove(&split(entry).0);
        }
        self.groups.extend((key..).zip(self.fresh.chunks(MOST_IN_GROUP).map(Vec::from)));
        self.fresh.clear();
    }
}
