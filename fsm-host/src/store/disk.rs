//! Writing a store's commits, in the order in which they were prepared and from any thread.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use redb::{Database, ReadableDatabase};

use super::batch::Batch;
use super::error::{Error, ErrorKind, Fault};
use super::records::OUTBOX;

pub(super) struct Disk {
    path: PathBuf,
    /// Locked during a write, and gone once the store is closed.
    database: Mutex<Option<Database>>,
    /// Each batch that waits, with the number of the first report that it does not hold.
    prepared: Mutex<VecDeque<(Batch, u64)>>,
    /// The reports with lesser numbers are on the disk.
    released: AtomicU64,
    /// After a failed write it is not known what the file holds.
    has_failed: AtomicBool,
}

impl Disk {
    pub fn new(path: &Path, database: Database, next_output: u64) -> Self {
        Self {
            path: path.into(),
            database: Mutex::new(Some(database)),
            prepared: Mutex::default(),
            released: next_output.into(),
            has_failed: false.into(),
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
        match self.has_failed.load(Ordering::Acquire) || self.database.is_poisoned() {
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
        let database = lock(&self.database);
        self.check()?;
        let database = database.as_ref().ok_or_else(|| self.error(ErrorKind::Stopped))?;
        let next = || lock(&self.prepared).pop_front();
        while let Some((batch, next_output)) = next() {
            if let Err(fault) = batch.write(database) {
                self.has_failed.store(true, Ordering::Release);
                return Err(self.error(fault.0));
            }
            self.released.store(next_output, Ordering::Release);
        }
        Ok(())
    }

    /// The record of a report that has not been confirmed.
    pub fn report(&self, number: u64) -> Result<Option<Vec<u8>>, Fault> {
        let database = lock(&self.database);
        let transaction = database.as_ref().ok_or(Fault(ErrorKind::Stopped))?.begin_read()?;
        Ok(transaction.open_table(OUTBOX)?.get_owned(number)?.map(|record| record.value().to_vec()))
    }

    /// Whether the report with this number is on the disk.
    pub fn has_released(&self, number: u64) -> bool {
        number < self.released.load(Ordering::Acquire)
    }

    /// Waits for a write that is under way, and unlocks the file.
    pub fn close(&self) {
        lock(&self.database).take();
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
