//! Opening and checking a file without changing it, which redb by itself would.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, MutexGuard};
use std::{fmt, io};

use redb::{BackendError, Database, ReadTransaction, ReadableDatabase, StorageBackend};

use super::lock::{LockedFile, builder};
use super::spare::SparedFile;
use super::writer::redo;
use crate::coordinator::panic_message;
use crate::store::error::{ErrorKind, Fault};
use crate::store::lock;
use crate::store::progress::{Gauge, Listener, Task};

/// A database as of its last commit, with all its checksums verified. Nothing has reached its file.
pub(in crate::store) struct Rehearsed {
    file: SparedFile,
    len: u64,
    /// Taken to be closed.
    open: Option<(ReadTransaction, Database)>,
}

pub(in crate::store) fn open(
    file: LockedFile,
    listener: &Listener<'static>,
) -> Result<Rehearsed, Fault> {
    let (len, file) = (file.len()?, SparedFile::new(file)?);
    let gauge = Arc::new(Mutex::new(Some(listener.begin(Task::Checking, len))));
    let edits = Mutex::new(Edits { len: file.len()?, visible: file.len()?, writes: Vec::new() });
    let open = guarded(|| {
        let rehearsal = Rehearsal { file: file.clone(), edits, gauge: Arc::clone(&gauge) };
        let database =
            builder().set_check_integrity_on_open(true).create_with_backend(rehearsal)?;
        redo(&file, &database)?;
        Ok((database.begin_read()?, database))
    })?;
    lock(&gauge).take().into_iter().for_each(Gauge::finish);
    Ok(Rehearsed { file, len, open: Some(open) })
}

impl Rehearsed {
    pub fn transaction(&self) -> &ReadTransaction {
        &self.open.as_ref().expect("it is open until it is dropped").0
    }

    /// That of the whole file.
    pub fn len(&self) -> u64 {
        self.len
    }

    /// Opens the file for writing, now that all has gone well.
    pub fn into_writable(mut self) -> Result<(SparedFile, Database), Fault> {
        self.close()?;
        guarded(|| {
            let database = builder().create_with_backend(self.file.clone())?;
            redo(&self.file, &database)?;
            Ok((self.file.clone(), database))
        })
    }

    fn close(&mut self) -> Result<(), Fault> {
        // redb commits as it closes.
        guarded(|| {
            drop(self.open.take());
            Ok(())
        })
    }
}

impl Drop for Rehearsed {
    fn drop(&mut self) {
        _ = self.close();
    }
}

/// redb does not promise to find every kind of damage before it panics on it.
fn guarded<T>(call: impl FnOnce() -> Result<T, Fault>) -> Result<T, Fault> {
    catch_unwind(AssertUnwindSafe(call))
        .unwrap_or_else(|panic| Err(Fault(ErrorKind::Damaged(panic_message(panic)))))
}

/// A file whose changes stay in memory. They are few: redb's own, and a commit that is redone.
struct Rehearsal {
    file: SparedFile,
    edits: Mutex<Edits>,
    /// Counts what is read, until the check is over.
    gauge: Arc<Mutex<Option<Gauge<'static>>>>,
}

impl fmt::Debug for Rehearsal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Rehearsal").field(&self.file).finish()
    }
}

struct Edits {
    len: u64,
    /// How much of the file has not been cut off.
    visible: u64,
    writes: Vec<(u64, Vec<u8>)>,
}

impl Rehearsal {
    fn edits(&self) -> MutexGuard<'_, Edits> {
        lock(&self.edits)
    }
}

impl StorageBackend for Rehearsal {
    fn len(&self) -> Result<u64, BackendError> {
        Ok(self.edits().len)
    }

    fn read(&self, offset: u64, bytes: &mut [u8]) -> Result<(), BackendError> {
        let edits = self.edits();
        let end = offset.checked_add(bytes.len() as u64).filter(|&end| end <= edits.len);
        let end = end.ok_or(io::Error::from(io::ErrorKind::UnexpectedEof))?;
        let (in_file, past_it) =
            bytes.split_at_mut(end.min(edits.visible).saturating_sub(offset) as usize);
        if !in_file.is_empty() {
            self.file.read(offset, in_file)?;
        }
        lock(&self.gauge).iter_mut().for_each(|gauge| gauge.advance(in_file.len() as u64));
        past_it.fill(0);
        for (start, data) in &edits.writes {
            let (from, to) = (offset.max(*start), end.min(start + data.len() as u64));
            if from < to {
                let within = |origin: u64| (from - origin) as usize..(to - origin) as usize;
                bytes[within(offset)].copy_from_slice(&data[within(*start)]);
            }
        }
        Ok(())
    }

    fn set_len(&self, len: u64) -> Result<(), BackendError> {
        let mut edits = self.edits();
        (edits.len, edits.visible) = (len, edits.visible.min(len));
        Ok(())
    }

    fn sync_data(&self) -> Result<(), BackendError> {
        Ok(())
    }

    fn write(&self, offset: u64, data: &[u8]) -> Result<(), BackendError> {
        self.edits().writes.push((offset, data.into()));
        Ok(())
    }
}
