//! The database file: locking it, and creating it whole or not at all, and committing to it.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::Path;
use std::sync::Arc;

use redb::backends::FileBackend;
use redb::{BackendError, Builder, Database, StorageBackend, WriteTransaction};

use super::error::{ErrorKind, Fault};

/// The machines are in memory anyway, so the cache only has to hold the inner pages.
const CACHE_BYTES: usize = 32 << 20;

/// A file that is locked for as long as a clone of this lives.
#[derive(Clone, Debug)]
pub(super) struct LockedFile(Arc<dyn StorageBackend>);

impl LockedFile {
    /// Opens the store at `path`. If there is none, `fill` writes the first commit of a new one.
    pub fn open(
        path: &Path,
        fill: impl FnOnce(&Database) -> Result<(), Fault>,
    ) -> Result<Self, Fault> {
        let file = Self::lock(path)?;
        if file.len()? > 0 {
            return Ok(file);
        }
        let path = path.canonicalize()?;
        let metadata = path.metadata()?;
        if !metadata.is_file() {
            return Err(io::Error::other("it is not a regular file").into());
        } else if metadata.len() > 0 {
            // Another process has just put its new store in the place of this empty file.
            return Err(Fault(ErrorKind::InUse));
        }

        // redb cannot open a file whose creation was cut short, so it is made under another name.
        let mut draft_path = path.clone().into_os_string();
        draft_path.push(".fsm-draft");
        let draft = Self::lock(draft_path.as_ref())?;
        draft.set_len(0)?;
        fs::set_permissions(&draft_path, metadata.permissions())?;
        let made = draft.database().and_then(|database| fill(&database));
        made.inspect_err(|_| _ = fs::remove_file(&draft_path))?;
        fs::rename(&draft_path, &path)?;
        if let Some(directory) = path.parent().filter(|_| cfg!(unix)) {
            File::open(directory)?.sync_all()?;
        }
        Ok(draft)
    }

    /// As [`open`](Self::open), on something that is no file and needs no lock.
    pub fn stand_in(
        backend: impl StorageBackend,
        fill: impl FnOnce(&Database) -> Result<(), Fault>,
    ) -> Result<Self, Fault> {
        let file = Self(Arc::new(backend));
        if file.len()? == 0 {
            fill(&file.database()?)?;
        }
        Ok(file)
    }

    /// The lock is on the whole file, which every version of redb heeds, and outlives each database
    /// that is opened on it.
    #[clippy::msrv = "1.90"]
    fn lock(path: &Path) -> Result<Self, Fault> {
        let file =
            File::options().read(true).write(true).create(true).truncate(false).open(path)?;
        match file.try_lock() {
            Ok(()) => Ok(Self(Arc::new(FileBackend::new(file)))),
            Err(TryLockError::WouldBlock) => Err(Fault(ErrorKind::InUse)),
            Err(TryLockError::Error(error)) => Err(error.into()),
        }
    }

    /// The database, for writing.
    pub fn database(&self) -> Result<Database, Fault> {
        Ok(builder().create_with_backend(self.clone())?)
    }
}

pub(super) fn builder() -> Builder {
    let mut builder = Database::builder();
    builder.set_cache_size(CACHE_BYTES);
    builder
}

/// A transaction for [`commit`].
pub(super) fn begin_write(database: &Database) -> Result<WriteTransaction, Fault> {
    Ok(database.begin_write()?)
}

/// Puts a transaction on the disk, so that no later damage can undo it unnoticed.
///
/// redb keeps its last two commits, and takes damage to the newer for a crash within it. So an
/// empty commit follows, after which both hold the same. Its two-phase commit would sync as often,
/// and leave the choice between them to one bit that no checksum covers.
pub(super) fn commit(database: &Database, transaction: WriteTransaction) -> Result<(), Fault> {
    transaction.commit()?;
    Ok(database.begin_write()?.commit()?)
}

impl StorageBackend for LockedFile {
    fn len(&self) -> Result<u64, BackendError> {
        self.0.len()
    }

    fn read(&self, offset: u64, out: &mut [u8]) -> Result<(), BackendError> {
        self.0.read(offset, out)
    }

    fn set_len(&self, len: u64) -> Result<(), BackendError> {
        self.0.set_len(len)
    }

    fn sync_data(&self) -> Result<(), BackendError> {
        self.0.sync_data()
    }

    fn write(&self, offset: u64, data: &[u8]) -> Result<(), BackendError> {
        self.0.write(offset, data)
    }
}
