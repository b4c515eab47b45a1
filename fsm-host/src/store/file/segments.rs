//! Writing the machines' records, so that no commit does much more than its own changes are worth.
//!
//! To put a machine in a place of its own would rewrite a page for each change, and leave the names
//! that all records repeat uncompressed. So a commit appends its records to [`Table::Changes`], and
//! leaves them in memory with their segments. It then rewrites a few segments, those with the oldest
//! changes first, and removes the oldest changes as far as no segment waits for them.
//!
//! A slot's last record among the changes is always its latest, merged or not. So a reader need not
//! know how far the merging has come.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use redb::ReadTransaction;

use super::blobs::{self, LAST};
use super::edits::Edits;
use super::machines::{Block, HEADER_BYTES, Slot, merge, slots};
use super::tables::Table;
use crate::coordinator::Since;
use crate::store::error::Fault;

/// The plain size at which segments and blobs of changes are cut.
const BLOCK_BYTES: usize = 256 << 10;
/// Nothing is merged until the changes take this many bytes, and an eighth of the segments'.
const LEAST_MERGED: u64 = 32 << 10;
/// A byte of changes pays for rewriting so many of segments. So under steady load the changes come
/// to a quarter of the segments.
const PACE: u64 = 4;
/// A commit removes so many bytes of changes more than twice what it adds, since each page that is
/// removed must be read.
const MOST_REMOVED: u64 = 64 << 10;

#[derive(Default)]
struct Segment {
    /// The changes that it does not hold yet, by slot.
    pending: Vec<(u32, Since, Box<[u8]>)>,
    pending_bytes: usize,
    /// The number of the oldest blob of changes that it waits for, if any is pending.
    oldest: u64,
}

#[derive(Default)]
pub(super) struct Segments {
    /// By their first slots. One starts at 0, even if it has no blob yet.
    all: BTreeMap<u32, Segment>,
    /// Those with pending changes, by their `oldest`.
    waiting: BTreeSet<(u64, u32)>,
    /// The number and the stored size of each blob of changes.
    changes: VecDeque<(u64, u64)>,
    next_change: u64,
    /// The stored sizes of the two tables.
    change_bytes: u64,
    segment_bytes: u64,
    /// How many bytes of segments have been paid for and not rewritten; or the reverse.
    credit: i64,
}

impl Segments {
    pub fn load(from: &ReadTransaction) -> Result<Self, Fault> {
        let mut this = Self::default();
        this.all.insert(0, Segment::default());
        for blob in blobs::read(from, Table::Segments, 0..=LAST)? {
            let blob = blob?;
            this.all.insert(blob.number as u32, Segment::default());
            this.segment_bytes += blob.bytes.len() as u64;
        }
        for blob in blobs::read(from, Table::Changes, 0..=LAST)? {
            let blob = blob?;
            this.next_change = blob.number;
            slots(&blob.plain()?, true)?.into_iter().for_each(|slot| _ = this.leave(slot));
            this.note_change(blob.bytes.len() as u64);
        }
        Ok(this)
    }

    /// Saves records that come in the order of their slots. `before` is the file as it stands.
    pub fn put<'a>(
        &mut self,
        before: &ReadTransaction,
        records: impl Iterator<Item = Slot<'a>>,
        edits: &mut Edits,
    ) -> Result<(), Fault> {
        let bytes = self.change_bytes;
        let (mut records, mut block) = (records.peekable(), Block::default());
        let mut overfull = Vec::new();
        while let Some(slot) = records.next() {
            block.push(slot);
            overfull.extend(self.leave(slot).filter(|first| overfull.last() != Some(first)));
            if block.bytes.len() >= BLOCK_BYTES || records.peek().is_none() {
                self.note_change(blobs::put(edits, Table::Changes, self.next_change, &block.bytes));
                block.clear();
            }
        }
        let added = self.change_bytes - bytes;
        if self.change_bytes > LEAST_MERGED.max(self.segment_bytes / 8) {
            self.credit += (PACE * added) as i64;
        }
        // A segment is rewritten once at most, since that leaves nothing pending for it.
        for first in overfull {
            self.rewrite(before, first, edits)?;
        }
        while let Some(&(_, first)) = self.waiting.first().filter(|_| self.credit > 0) {
            self.credit -= self.rewrite(before, first, edits)? as i64;
        }
        self.credit = self.credit.min(0);
        self.remove_merged(MOST_REMOVED + 2 * added, edits);
        Ok(())
    }

    fn note_change(&mut self, bytes: u64) {
        self.changes.push_back((self.next_change, bytes));
        self.next_change += 1;
        self.change_bytes += bytes;
    }

    /// Leaves a record of the next blob of changes with its segment. Gives that if it should be
    /// rewritten at once, which keeps every rewrite short.
    fn leave(&mut self, Slot { number, since, bytes }: Slot<'_>) -> Option<u32> {
        let (&first, segment) = self.all.range_mut(..=number).next_back()?;
        if segment.pending.is_empty() {
            segment.oldest = self.next_change;
            self.waiting.insert((segment.oldest, first));
        }
        segment.pending_bytes += HEADER_BYTES + bytes.len();
        let record = (number, since, bytes.into());
        match segment.pending.binary_search_by_key(&number, |it| it.0) {
            Ok(at) => {
                let (.., old) = std::mem::replace(&mut segment.pending[at], record);
                segment.pending_bytes -= HEADER_BYTES + old.len();
            }
            Err(at) => segment.pending.insert(at, record),
        }
        (segment.pending_bytes > BLOCK_BYTES).then_some(first)
    }

    /// Merges a segment with its changes, and gives the bytes that it then takes.
    fn rewrite(
        &mut self,
        before: &ReadTransaction,
        first: u32,
        edits: &mut Edits,
    ) -> Result<u64, Fault> {
        let Segment { pending, oldest, .. } = self.all.remove(&first).unwrap_or_default();
        self.waiting.remove(&(oldest, first));
        let number = u64::from(first);
        let blob = blobs::read(before, Table::Segments, number..=number)?.next().transpose()?;
        let plain = blob.as_ref().map(|blob| blob.plain()).transpose()?.unwrap_or_default();
        blobs::remove(edits, Table::Segments, number..=number);

        let changes = pending.iter().map(|it| Slot { number: it.0, since: it.1, bytes: &it.2 });
        let merged: Vec<_> = merge(slots(&plain, true)?, changes).collect();
        // Equal parts, so that a segment which grows a little sheds no crumbs.
        let total: usize = merged.iter().map(|slot| HEADER_BYTES + slot.bytes.len()).sum();
        let mut filler =
            Filler::starting(first, total.div_ceil((total / BLOCK_BYTES).max(1)), edits);
        merged.into_iter().for_each(|slot| filler.push(slot));
        let written = filler.finish();
        self.all.extend(written.iter().map(|&(first, _)| (first, Segment::default())));
        let bytes = written.iter().map(|(_, bytes)| bytes).sum();
        self.segment_bytes += bytes;
        self.segment_bytes -= blob.map_or(0, |blob| blob.bytes.len() as u64);
        Ok(bytes)
    }

    fn remove_merged(&mut self, most: u64, edits: &mut Edits) {
        let needed = self.waiting.first().map_or(u64::MAX, |&(oldest, _)| oldest);
        let (mut removed, mut last) = (0, None);
        while let Some(&(number, bytes)) = self.changes.front()
            && number < needed
            && removed < most
        {
            (removed, last) = (removed + bytes, Some(number));
            self.changes.pop_front();
        }
        self.change_bytes -= removed;
        last.into_iter().for_each(|last| blobs::remove(edits, Table::Changes, 0..=last));
    }
}

/// Makes segments of records that come in the order of their slots.
pub(in crate::store) struct Filler<'a> {
    edits: &'a mut Edits,
    /// The plain size at which a segment is full.
    size: usize,
    block: Block,
    /// The first slot of the segment in `block`.
    first: u32,
    /// The first slot and the stored size of each that is done.
    written: Vec<(u32, u64)>,
}

impl<'a> Filler<'a> {
    /// For a file that has no machines yet.
    pub(super) fn new(edits: &'a mut Edits) -> Self {
        Self::starting(0, BLOCK_BYTES, edits)
    }

    fn starting(first: u32, size: usize, edits: &'a mut Edits) -> Self {
        Self { edits, size, block: Block::default(), first, written: Vec::new() }
    }

    pub fn push(&mut self, slot: Slot<'_>) {
        if self.block.bytes.len() >= self.size {
            self.end_segment();
            self.first = slot.number;
        }
        self.block.push(slot);
    }

    /// Takes the edits so far, once they come to so many bytes.
    pub(super) fn take_edits(&mut self, least: usize) -> Option<Edits> {
        (self.edits.0.len() >= least).then(|| std::mem::take(self.edits))
    }

    fn end_segment(&mut self) {
        let bytes = blobs::put(self.edits, Table::Segments, self.first.into(), &self.block.bytes);
        self.written.push((self.first, bytes));
        self.block.clear();
    }

    pub(super) fn finish(mut self) -> Vec<(u32, u64)> {
        if !self.block.bytes.is_empty() {
            self.end_segment();
        }
        self.written
    }
}
