//! Opening and checking a file without changing it, which redb by itself would.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, MutexGuard, PoisonError};

use redb::{Database, ReadTransaction, StorageBackend};

use super::error::{ErrorKind, Fault};
use super::file::{LockedFile, database};
use super::header::{self, FLAGS_AT, Flags};
use crate::coordinator::panic_message;

/// Gives `read` the database with all its checksums verified. Nothing reaches the file until all
/// has gone well; then it is opened for writing.
pub(super) fn open<T>(
    file: &LockedFile,
    read: impl FnOnce(&ReadTransaction) -> Result<T, Fault>,
) -> Result<(T, Database), Fault> {
    let Flags { wary, for_newer } = header::check(file)?;
    let rehearse = |flags: u8| {
        let writes = vec![(FLAGS_AT, vec![flags])];
        let edits = Edits { len: file.len()?, visible: file.len()?, writes };
        database(Rehearsal { file: file.clone(), edits: Mutex::new(edits) })
    };
    let (transaction, checked) = guarded(|| {
        let mut database = rehearse(wary)?;
        // Only now is it known that the current commit does not seem older through damage.
        if let Some(flags) = for_newer {
            database = rehearse(flags)?;
        }
        database.check_integrity()?;
        Ok((database.begin_read()?, database))
    })?;
    let value = read(&transaction);
    // redb commits as it closes.
    guarded(|| {
        drop((transaction, checked));
        Ok(())
    })?;
    let value = value?;
    if let Some(flags) = for_newer {
        file.write(FLAGS_AT, &[flags])?;
    }
    Ok((value, guarded(|| file.database())?))
}

/// redb takes for granted what it reads, and so panics on some kinds of damage.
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
    fn len(&self) -> io::Result<u64> {
        Ok(self.edits().len)
    }

    fn read(&self, offset: u64, len: usize) -> io::Result<Vec<u8>> {
        let edits = self.edits();
        let end = offset.checked_add(len as u64).filter(|&end| end <= edits.len);
        let end = end.ok_or(io::ErrorKind::UnexpectedEof)?;
        let mut bytes =
            self.file.read(offset, end.min(edits.visible).saturating_sub(offset) as usize)?;
        bytes.resize(len, 0);
        for (start, data) in &edits.writes {
            let (from, to) = (offset.max(*start), end.min(start + data.len() as u64));
            if from < to {
                let within = |origin: u64| (from - origin) as usize..(to - origin) as usize;
                bytes[within(offset)].copy_from_slice(&data[within(*start)]);
            }
        }
        Ok(bytes)
    }

    fn set_len(&self, len: u64) -> io::Result<()> {
        let mut edits = self.edits();
        (edits.len, edits.visible) = (len, edits.visible.min(len));
        Ok(())
    }

    fn sync_data(&self, _: bool) -> io::Result<()> {
        Ok(())
    }

    fn write(&self, offset: u64, data: &[u8]) -> io::Result<()> {
        self.edits().writes.push((offset, data.into()));
        Ok(())
    }
}
