//! The database file: locking it, and creating it whole or not at all.

use std::fs::{self, File, Permissions, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use redb::backends::FileBackend;
use redb::{BackendError, Builder, Database, StorageBackend};

use crate::store::error::{ErrorKind, Fault};

/// The machines are in memory anyway, so the cache only has to hold the inner pages.
const CACHE_BYTES: usize = 32 << 20;

/// A file that is locked for as long as a clone of this lives.
#[derive(Clone, Debug)]
pub(in crate::store) struct LockedFile(
    Arc<dyn StorageBackend>,
    #[expect(dead_code, reason = "it acts when dropped")] Option<Arc<Lock>>,
);

/// Unlocks a file. Closing it is not enough: a child process that any thread is starting just then
/// has it open too, and would keep the lock for a moment.
#[derive(Debug)]
struct Lock(File);

impl Drop for Lock {
    #[clippy::msrv = "1.90"]
    fn drop(&mut self) {
        _ = self.0.unlock();
    }
}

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

        let draft = Draft::new(&path, Some(metadata.permissions()))?;
        fill(&draft.database()?)?;
        draft.publish()
    }

    /// Opens the store at `path` only to read it, as any number of others may at the same time.
    #[clippy::msrv = "1.90"]
    pub fn read_only(path: &Path) -> Result<Self, Fault> {
        // To open a pipe would wait for a writer.
        if !path.metadata()?.is_file() {
            return Err(io::Error::other("it is not a regular file").into());
        }
        let file = File::open(path)?;
        let file = Self::locked(file.try_lock_shared(), file)?;
        if file.len()? == 0 { Err(Fault(ErrorKind::damaged("it is empty"))) } else { Ok(file) }
    }

    /// As [`open`](Self::open), on something that is no file and needs no lock.
    pub fn stand_in(
        backend: impl StorageBackend,
        fill: impl FnOnce(&Database) -> Result<(), Fault>,
    ) -> Result<Self, Fault> {
        let file = Self(Arc::new(backend), None);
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
        Self::locked(file.try_lock(), file)
    }

    #[clippy::msrv = "1.90"]
    fn locked(attempt: Result<(), TryLockError>, file: File) -> Result<Self, Fault> {
        match attempt {
            Ok(()) => {
                let lock = Lock(file.try_clone()?);
                Ok(Self(Arc::new(FileBackend::new(file)), Some(Arc::new(lock))))
            }
            Err(TryLockError::WouldBlock) => Err(Fault(ErrorKind::InUse)),
            Err(TryLockError::Error(error)) => Err(error.into()),
        }
    }

    /// The database, for writing.
    fn database(&self) -> Result<Database, Fault> {
        Ok(builder().create_with_backend(self.clone())?)
    }
}

/// A new file under another name, since redb cannot open one whose creation was cut short. It is
/// removed unless it is published.
pub(in crate::store) struct Draft {
    file: LockedFile,
    /// Its own name for as long as it has that, and the one that it is to get.
    own: Option<PathBuf>,
    path: PathBuf,
}

impl Draft {
    pub fn new(path: &Path, permissions: Option<Permissions>) -> Result<Self, Fault> {
        let path = std::path::absolute(path)?;
        let mut own = path.clone().into_os_string();
        own.push(".fsm-draft");
        let draft =
            Self { file: LockedFile::lock(own.as_ref())?, own: Some(own.clone().into()), path };
        draft.file.set_len(0)?;
        permissions.map_or(Ok(()), |it| fs::set_permissions(own, it))?;
        Ok(draft)
    }

    pub fn database(&self) -> Result<Database, Fault> {
        self.file.database()
    }

    /// Gives it its name for good. It stays locked.
    pub fn publish(mut self) -> Result<LockedFile, Fault> {
        self.own.iter().try_for_each(|own| fs::rename(own, &self.path))?;
        self.own = None;
        if let Some(directory) = self.path.parent().filter(|_| cfg!(unix)) {
            File::open(directory)?.sync_all()?;
        }
        Ok(self.file.clone())
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        self.own.iter().for_each(|own| _ = fs::remove_file(own));
    }
}

pub(super) fn builder() -> Builder {
    let mut builder = Database::builder();
    builder.set_cache_size(CACHE_BYTES);
    builder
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
