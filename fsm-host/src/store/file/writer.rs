//! Putting batches in the file; and making a file, or bringing one up to date.

use std::ops::ControlFlow;

use redb::{Database, ReadTransaction, ReadableDatabase};

use super::chapters::Chapters;
use super::edits::{Edits, seal};
use super::machines::{self, FIRST_TABLES};
use super::segments::{Filler, Segments};
use super::spare::SparedFile;
use super::tables::{Table, format, meta, optional_meta};
use crate::store::Retention;
use crate::store::batch::Batch;
use crate::store::error::{ErrorKind, FORMAT, Fault};
use crate::store::progress::{Listener, Task};
use crate::store::records::{COMMITS_KEY, FORMAT_KEY, IDENTITY_KEY, Identity, Part};

pub(in crate::store) struct Writer {
    file: SparedFile,
    /// The key of the checksums of spare copies.
    key: [u64; 2],
    commits: u64,
    segments: Segments,
    chapters: Chapters,
}

impl Writer {
    /// Goes on with a file that has been found sound.
    pub fn new(
        (file, database): (SparedFile, &Database),
        retention: Retention,
        listener: &Listener<'_>,
    ) -> Result<Self, Fault> {
        if format(&database.begin_read()?)? < FORMAT {
            upgrade(database, listener)?;
        }
        file.attach()?;
        let from = database.begin_read()?;
        Ok(Self {
            file,
            key: meta::<Identity>(&from, IDENTITY_KEY)?.digest_key,
            commits: commits(&from)?,
            segments: Segments::load(&from)?,
            chapters: Chapters::load(&from, retention)?,
        })
    }

    /// Makes all the changes or none, and waits for the disk. It is of no use after an error.
    pub fn write(&mut self, database: &Database, mut batch: Batch) -> Result<(), Fault> {
        let mut edits = Edits::default();
        self.commits += 1;
        batch.put((Part::Meta, COMMITS_KEY), &self.commits, "the count of commits")?;
        batch.sort();
        put_records(&batch, &mut edits);
        self.segments.put(&database.begin_read()?, batch.slots(), &mut edits)?;
        if let Some((entries, now)) = &batch.history {
            self.chapters.put(entries, *now, &mut edits)?;
        }
        drop(batch);

        let transaction = database.begin_write()?;
        edits.apply(&transaction)?;
        let is_copied = self.file.keep(self.key, self.commits, &edits)?;
        transaction.commit().inspect_err(|_| self.file.retract(self.commits))?;
        if is_copied && !self.file.has_moved() { Ok(()) } else { seal(database) }
    }

    /// Leaves a plain database, if that closes well.
    pub fn close(&self, database: Database) {
        if database.close().is_ok() {
            _ = self.file.detach();
        }
    }
}

fn commits(from: &ReadTransaction) -> Result<u64, Fault> {
    Ok(optional_meta(from, COMMITS_KEY)?.unwrap_or(0))
}

fn put_records(batch: &Batch, edits: &mut Edits) {
    let mut records = batch.records().peekable();
    while let Some((part, key, bytes)) = records.next() {
        if let Some(bytes) = bytes {
            edits.put(Table::of(part), key, bytes);
            continue;
        }
        let mut last = key;
        while records.next_if(|&next| next == (part, last.wrapping_add(1), None)).is_some() {
            last += 1;
        }
        edits.remove(Table::of(part), key, last);
    }
}

/// Makes again the commits that only their spare copies have kept.
pub(super) fn redo(file: &SparedFile, database: &Database) -> Result<(), Fault> {
    let from = database.begin_read()?;
    format(&from)?;
    let (key, made) = (meta::<Identity>(&from, IDENTITY_KEY)?.digest_key, commits(&from)?);
    drop(from);
    let missing = file.recover(key)?.into_iter().filter(|&(number, _)| number > made);
    for (next, (number, edits)) in (made + 1..).zip(missing) {
        if number != next {
            return Err(Fault(ErrorKind::damaged("some of its last commits are lost")));
        }
        edits.commit_sealed(database)?;
    }
    Ok(())
}

/// Writes the first commit of a file: the machines that `fill` gives, and its other records.
pub(in crate::store) fn create(
    database: &Database,
    fill: impl FnOnce(&mut Filler<'_>) -> Result<Batch, Fault>,
) -> Result<(), Fault> {
    let mut edits = Edits::default();
    let mut filler = Filler::new(&mut edits);
    let mut batch = fill(&mut filler)?;
    filler.finish();
    batch.put((Part::Meta, FORMAT_KEY), &FORMAT, "its format")?;
    put_records(&batch, &mut edits);

    let transaction = database.begin_write()?;
    FIRST_TABLES.into_iter().try_for_each(|table| transaction.delete_table(table).map(drop))?;
    Table::ALL.into_iter().try_for_each(|it| transaction.open_table(it.definition()).map(drop))?;
    edits.apply(&transaction)?;
    transaction.commit()?;
    seal(database)
}

/// Format 1 differs only in how it keeps its machines, and in what it lacks.
fn upgrade(database: &Database, listener: &Listener<'_>) -> Result<(), Fault> {
    let from = database.begin_read()?;
    let mut gauge = listener.begin(Task::Upgrading, machines::plain_bytes(&from)?);
    create(database, |filler| {
        machines::each(&{ from }, 0, |slot| {
            gauge.advance(slot.bytes.len() as u64);
            filler.push(slot);
            Ok(ControlFlow::Continue(()))
        })?;
        Ok(Batch::default())
    })?;
    gauge.finish();
    Ok(())
}
