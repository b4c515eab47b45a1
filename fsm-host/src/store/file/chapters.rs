//! History in the file: appending it, removing the oldest, and finding a machine's steps.
//!
//! An index of every step would rewrite a page for each. So entries are only appended, and are
//! compressed together once they fill a chapter. A chapter's record in [`Table::Index`] has the time
//! of its last entry and its stored size, as little-endian `u64`s, and then a `u16` for each id and
//! key in it. A search reads those records, and expands only the chapters that may have its subject.

use std::collections::VecDeque;
use std::ops::ControlFlow;

use fsm_engine::MachineId;
use hashbrown::HashSet;
use redb::ReadTransaction;

use super::blobs::{self, LAST};
use super::edits::Edits;
use super::tables::{Table, format, optional_meta};
use crate::store::catalog::Catalog;
use crate::store::error::Fault;
use crate::store::history::{Entry, Subject};
use crate::store::records::CATALOG_KEY;
use crate::store::{Act, Cursor, History, Lookup, Retention, Timestamp};

/// The plain size at which a chapter is full, unless little history is kept.
const CHAPTER_BYTES: u64 = 256 << 10;
/// A [`Cursor`] is a chapter's number above the position of an entry in it.
const POSITION_BITS: u32 = 20;
/// A commit removes so many chapters more than twice what it adds.
const MOST_REMOVED: usize = 16;

/// What the index says of a chapter, beside whom it tells of.
#[derive(Clone, Copy)]
struct Summary {
    number: u64,
    end: Timestamp,
    bytes: u64,
}

fn read_index(number: u64, record: &[u8]) -> Result<(Summary, &[[u8; 2]]), Fault> {
    let (header, prints) = record.split_at_checked(16).ok_or_else(unreadable)?;
    let [end, bytes] = [0, 1].map(|at| u64::from_le_bytes(header.as_chunks().0[at]));
    let bytes = bytes.saturating_add(record.len() as u64);
    Ok((Summary { number, end: Timestamp::from_unix_millis(end), bytes }, prints.as_chunks().0))
}

/// The fingerprint of an id or of a key's digest.
fn print(number: u64) -> u16 {
    (number.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 48) as u16
}

fn unreadable() -> Fault {
    blobs::unreadable(Table::Chapters)
}

fn entries(plain: &[u8]) -> Result<Vec<Entry<'_>>, Fault> {
    Entry::all(plain).map(|entry| Some(entry?.0)).collect::<Option<_>>().ok_or_else(unreadable)
}

/// The entries of the blobs with these numbers, end to end.
fn plain(from: &ReadTransaction, table: Table, first: u64, last: u64) -> Result<Vec<u8>, Fault> {
    let parts = blobs::read(from, table, first..=last)?.map(|blob| blob?.plain());
    Ok(parts.collect::<Result<Vec<_>, _>>()?.concat())
}

pub(super) struct Chapters {
    retention: Retention,
    closed: VecDeque<Summary>,
    closed_bytes: u64,
    /// The entries of the open chapter, its number, and the number of its next part.
    open: Vec<u8>,
    number: u64,
    next_part: u64,
}

impl Chapters {
    pub fn load(from: &ReadTransaction, retention: Retention) -> Result<Self, Fault> {
        let mut closed = VecDeque::new();
        Table::Index.each(from, |number, record| {
            closed.push_back(read_index(number, record)?.0);
            Ok(())
        })?;
        let open = plain(from, Table::OpenChapter, 0, LAST)?;
        entries(&open)?;
        Ok(Self {
            retention,
            closed_bytes: closed.iter().map(|it| it.bytes).sum(),
            number: closed.back().map_or(0, |it| it.number + 1),
            closed,
            open,
            next_part: blobs::at_or_before(from, Table::OpenChapter, LAST)?.map_or(0, |it| it + 1),
        })
    }

    /// Adds the entries of a commit that is made `now`, and removes what is no longer to be kept.
    pub fn put(&mut self, new: &[u8], now: Timestamp, edits: &mut Edits) -> Result<(), Fault> {
        let (Retention { bytes, age }, first) = (self.retention, self.number);
        let size = CHAPTER_BYTES.min(bytes / 4) as usize;
        let start = Entry::all(&self.open).next().flatten().map(|(entry, _)| entry.time);
        let is_old = start.zip(age).is_some_and(|(start, age)| now.since(start) > age / 8);
        if is_old || self.open.len() > size {
            self.close(edits)?;
        }
        let mut written = self.open.len();
        for entry in Entry::all(new) {
            self.open.extend_from_slice(entry.ok_or_else(unreadable)?.1);
            if self.open.len() > size {
                self.close(edits)?;
                written = 0;
            }
        }
        if self.open.len() > written {
            blobs::put(edits, Table::OpenChapter, self.next_part, &self.open[written..]);
            self.next_part += 1;
        }

        for _ in 0..MOST_REMOVED + 2 * (self.number - first) as usize {
            let is_over = self.closed_bytes + self.open.len() as u64 > bytes;
            let is_due = |it: &Summary| is_over || age.is_some_and(|age| now.since(it.end) > age);
            let Some(oldest) = self.closed.front().copied().filter(is_due) else { break };
            blobs::remove(edits, Table::Chapters, oldest.number..=oldest.number);
            edits.remove(Table::Index, oldest.number, oldest.number);
            self.closed_bytes -= oldest.bytes;
            self.closed.pop_front();
        }
        if self.closed.is_empty() {
            // As a reader will number the open chapter.
            self.number = 0;
        }
        Ok(())
    }

    fn close(&mut self, edits: &mut Edits) -> Result<(), Fault> {
        let entries = entries(&self.open)?;
        let subjects = entries.iter().flat_map(|it| [Some(it.machine.get()), it.key_digest()]);
        let mut prints: Vec<_> = subjects.flatten().map(print).collect();
        prints.sort_unstable();
        prints.dedup();
        let end = entries.last().map_or(0, |entry| entry.time.unix_millis());
        let bytes = blobs::put(edits, Table::Chapters, self.number, &self.open);
        let mut record = [end, bytes].map(u64::to_le_bytes).concat();
        record.extend(prints.into_iter().flat_map(u16::to_le_bytes));
        edits.put(Table::Index, self.number, &record);
        if std::mem::take(&mut self.next_part) > 0 {
            blobs::remove(edits, Table::OpenChapter, 0..=LAST);
        }
        let summary = read_index(self.number, &record)?.0;
        self.closed.push_back(summary);
        self.closed_bytes += summary.bytes;
        self.number += 1;
        self.open.clear();
        Ok(())
    }
}

/// How many bytes history takes, and the time of its first step.
pub(in crate::store) fn extent(from: &ReadTransaction) -> Result<(u64, Option<Timestamp>), Fault> {
    if format(from)? == 1 {
        return Ok((0, None));
    }
    let Chapters { closed, mut closed_bytes, open, .. } = Chapters::load(from, Retention::OFF)?;
    Table::OpenChapter.each(from, |_, piece| {
        closed_bytes += piece.len() as u64;
        Ok(())
    })?;
    let first = closed.front().map(|it| plain(from, Table::Chapters, it.number, it.number));
    let first = first.unwrap_or(Ok(open))?;
    Ok((closed_bytes, entries(&first)?.first().map(|entry| entry.time)))
}

/// Answers a lookup. `go_on` is asked now and then, and may end the search with its error.
pub(in crate::store) fn find(
    from: &ReadTransaction,
    lookup: &Lookup,
    go_on: &dyn Fn() -> Result<(), Fault>,
) -> Result<History, Fault> {
    let mut history = History::default();
    if format(from)? == 1 {
        return Ok(history);
    }
    let catalog: Catalog = optional_meta(from, CATALOG_KEY)?.unwrap_or_default();
    // A machine may have steps from before it had its key, so a key only leads to machines.
    let mut machines = match lookup.subject {
        Subject::Machine(id) => HashSet::from_iter([id]),
        Subject::Key(digest) => holders((from, &catalog), (digest, lookup), go_on)?,
    };
    let (prints, mut oldest) = (machines.iter().map(|id| print(id.get())).collect(), 0);
    search(from, prints, go_on, |position, entry| {
        if position >= lookup.end || !machines.contains(&entry.machine) {
            return Ok(ControlFlow::Continue(()));
        } else if history.steps.len() == lookup.limit {
            history.earlier = Some(Cursor(oldest));
            return Ok(ControlFlow::Break(()));
        }
        let step = entry.to_step(&catalog).ok_or_else(unreadable)?;
        if step.acts.contains(&Act::Started) {
            machines.remove(&step.machine);
        }
        history.steps.push(step);
        oldest = position;
        Ok(if machines.is_empty() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    })?;
    history.steps.reverse();
    Ok(history)
}

/// The latest machines that have had a key: enough for the steps that `lookup` asks for.
fn holders(
    (from, catalog): (&ReadTransaction, &Catalog),
    (digest, lookup): (u64, &Lookup),
    go_on: &dyn Fn() -> Result<(), Fault>,
) -> Result<HashSet<MachineId>, Fault> {
    let (mut machines, mut steps) = (HashSet::new(), 0);
    search(from, vec![print(digest)], go_on, |position, entry| {
        let script = || str::from_utf8(entry.script).map(|it| catalog.script_name(it));
        let is_of_script = lookup.script.as_deref().is_none_or(|it| script() == Ok(it));
        if is_of_script && entry.key_digest() == Some(digest) {
            machines.insert(entry.machine);
            steps += usize::from(position < lookup.end);
        }
        Ok(if steps > lookup.limit { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    })?;
    Ok(machines)
}

/// Visits, newest first, the entries of the chapters that may have one of these fingerprints.
fn search(
    from: &ReadTransaction,
    mut prints: Vec<u16>,
    go_on: &dyn Fn() -> Result<(), Fault>,
    mut visit: impl FnMut(u64, Entry<'_>) -> Result<ControlFlow<()>, Fault>,
) -> Result<(), Fault> {
    prints.sort_unstable();
    prints.dedup();
    let mut is_done = |number: u64, plain: Vec<u8>| {
        for (position, entry) in entries(&plain)?.into_iter().enumerate().rev() {
            if visit(number << POSITION_BITS | position as u64, entry)?.is_break() {
                return Ok::<_, Fault>(true);
            }
        }
        Ok(false)
    };
    let open = blobs::at_or_before(from, Table::Chapters, LAST)?.map_or(0, |last| last + 1);
    if prints.is_empty() || is_done(open, plain(from, Table::OpenChapter, 0, LAST)?)? {
        return Ok(());
    }
    for record in Table::Index.open(from)?.range_owned(..)?.rev() {
        go_on()?;
        let (number, record) = record?;
        let (number, (_, held)) = (number.value(), read_index(number.value(), record.value())?);
        let is_held =
            |print| held.binary_search_by_key(print, |it| u16::from_le_bytes(*it)).is_ok();
        if prints.iter().any(is_held)
            && is_done(number, plain(from, Table::Chapters, number, number)?)?
        {
            break;
        }
    }
    Ok(())
}
