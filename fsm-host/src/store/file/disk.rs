//! Writing a store's commits, in the order in which they were prepared, and reading what they have
//! left; both from any thread.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError, RwLock};

use redb::{Database, ReadTransaction, ReadableDatabase};

use super::tables::Table;
use super::writer::Writer;
use super::{backup, chapters};
use crate::store::batch::Batch;
use crate::store::error::{Error, ErrorKind, Fault};
use crate::store::progress::Listener;
use crate::store::{History, Lookup, lock};

pub(in crate::store) struct Disk {
    path: PathBuf,
    /// Shared by the writer and the readers, and gone once the store is closed.
    database: RwLock<Option<Database>>,
    /// Locked during a write, and gone with the database.
    writer: Mutex<Option<Writer>>,
    /// Each batch that waits, with the number of the first report that it does not hold.
    prepared: Mutex<VecDeque<(Batch, u64)>>,
    /// The reports with lesser numbers are on the disk.
    released: AtomicU64,
    /// After a failed write it is not known what the file holds.
    has_failed: AtomicBool,
    /// Tells readers to give up.
    is_closing: AtomicBool,
}

impl Disk {
    pub fn new(path: &Path, (database, writer): (Database, Writer), next_output: u64) -> Self {
        Self {
            path: path.into(),
            database: RwLock::new(Some(database)),
            writer: Mutex::new(Some(writer)),
            prepared: Mutex::default(),
            released: next_output.into(),
            has_failed: false.into(),
            is_closing: false.into(),
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn error(&self, kind: ErrorKind) -> Error {
        Error::new(&self.path, kind)
    }

    /// Fails if a write has.
    pub fn check(&self) -> Result<(), Error> {
        match self.has_failed.load(Ordering::Acquire) || self.writer.is_poisoned() {
            true => Err(self.error(ErrorKind::Stopped)),
            false => Ok(()),
        }
    }

    /// Leaves a batch for the next [`write`](Self::write).
    pub fn enqueue(&self, batch: Batch, next_output: u64) {
        lock(&self.prepared).push_back((batch, next_output));
    }

    /// Returns once every batch that was left is on the disk, whichever thread has written it.
    pub fn write(&self) -> Result<(), Error> {
        let mut writer = lock(&self.writer);
        self.check()?;
        let database = self.database.read().unwrap_or_else(PoisonError::into_inner);
        let open = writer.as_mut().zip(database.as_ref());
        let (writer, database) = open.ok_or_else(|| self.error(ErrorKind::Closed))?;
        let next = || lock(&self.prepared).pop_front();
        while let Some((batch, next_output)) = next() {
            if let Err(fault) = writer.write(database, batch) {
                self.has_failed.store(true, Ordering::Release);
                return Err(self.error(fault.0));
            }
            self.released.store(next_output, Ordering::Release);
        }
        Ok(())
    }

    /// Fails once the store is being closed.
    pub fn go_on(&self) -> Result<(), Fault> {
        if self.is_closing.load(Ordering::Relaxed) { Err(Fault(ErrorKind::Closed)) } else { Ok(()) }
    }

    /// Looks at the last commit, while later ones are made.
    fn read<T>(&self, read: impl FnOnce(&ReadTransaction) -> Result<T, Fault>) -> Result<T, Fault> {
        self.go_on()?;
        let database = self.database.read().unwrap_or_else(PoisonError::into_inner);
        read(&database.as_ref().ok_or(Fault(ErrorKind::Closed))?.begin_read()?)
    }

    /// The record of a report that has not been confirmed.
    pub fn report(&self, number: u64) -> Result<Option<Vec<u8>>, Fault> {
        self.read(|from| Table::Outbox.get(from, number))
    }

    pub fn history(&self, lookup: &Lookup) -> Result<History, Error> {
        self.check()?;
        let found = self.read(|from| chapters::find(from, lookup, &|| self.go_on()));
        found.map_err(|fault| self.error(fault.0))
    }

    pub fn back_up(&self, path: &Path, listener: &Listener<'_>) -> Result<(), Error> {
        self.check()?;
        let go_on = || self.go_on();
        let written =
            self.read(|from| Ok(backup::write((&self.path, from), path, listener, &go_on)));
        written.map_err(|fault| self.error(fault.0))?
    }

    /// Whether the report with this number is on the disk.
    pub fn has_released(&self, number: u64) -> bool {
        number < self.released.load(Ordering::Acquire)
    }

    /// Waits for a write that is under way and for readers to give up, and unlocks the file.
    pub fn close(&self) {
        self.is_closing.store(true, Ordering::Relaxed);
        let writer = lock(&self.writer).take();
        let database = self.database.write().unwrap_or_else(PoisonError::into_inner).take();
        if let Some((writer, database)) = writer.zip(database).filter(|_| self.check().is_ok()) {
            writer.close(database);
        }
    }
}
