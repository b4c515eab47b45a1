//! Opening and checking a file without changing it, which redb by itself would.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, MutexGuard, PoisonError};

use redb::{BackendError, Database, ReadTransaction, ReadableDatabase, StorageBackend};

use super::error::{ErrorKind, Fault};
use super::file::{LockedFile, builder};
use crate::coordinator::panic_message;

/// Gives `read` the database with all its checksums verified. Nothing reaches the file until all
/// has gone well; then it is opened for writing.
pub(super) fn open<T>(
    file: &LockedFile,
    read: impl FnOnce(&ReadTransaction) -> Result<T, Fault>,
) -> Result<(T, Database), Fault> {
    let edits = Mutex::new(Edits { len: file.len()?, visible: file.len()?, writes: Vec::new() });
    let (transaction, checked) = guarded(|| {
        let rehearsal = Rehearsal { file: file.clone(), edits };
        let database =
            builder().set_check_integrity_on_open(true).create_with_backend(rehearsal)?;
        Ok((database.begin_read()?, database))
    })?;
    let value = read(&transaction);
    // redb commits as it closes.
    guarded(|| {
        drop((transaction, checked));
        Ok(())
    })?;
    Ok((value?, guarded(|| file.database())?))
}

/// redb does not promise to find every kind of damage before it panics on it.
fn guarded<T>(call: impl FnOnce() -> Result<T, Fault>) -> Result<T, Fault> {
    catch_unwind(AssertUnwindSafe(call))
        .unwrap_or_else(|panic| Err(Fault(ErrorKind::Damaged(panic_message(panic)))))
}

/// A file whose changes stay in memory. They are few: redb's header and its map of free pages.
#[derive(Debug)]
struct Rehearsal {
    file: LockedFile,
    edits: Mutex<Edits>,
}

#[derive(Debug)]
struct Edits {
    len: u64,
    /// How much of the file has not been cut off.
    visible: u64,
    writes: Vec<(u64, Vec<u8>)>,
}

impl Rehearsal {
    fn edits(&self) -> MutexGuard<'_, Edits> {
        self.edits.lock().unwrap_or_else(PoisonError::into_inner)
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
