//! The database file: locking it, and creating it whole or not at all.

use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::sync::Arc;

use redb::backends::FileBackend;
use redb::{Database, StorageBackend, WriteTransaction};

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

    fn lock(path: &Path) -> Result<Self, Fault> {
        let file =
            File::options().read(true).write(true).create(true).truncate(false).open(path)?;
        Ok(Self(Arc::new(FileBackend::new(file)?)))
    }

    /// The database, for writing.
    pub fn database(&self) -> Result<Database, Fault> {
        database(self.clone())
    }
}

pub(super) fn database(backend: impl StorageBackend) -> Result<Database, Fault> {
    let mut builder = Database::builder();
    // Version 3 is the one that later releases of redb read.
    builder.create_with_file_format_v3(true).set_cache_size(CACHE_BYTES);
    Ok(builder.create_with_backend(backend)?)
}

/// A transaction that is on the disk when its commit returns.
pub(super) fn begin_write(database: &Database) -> Result<WriteTransaction, Fault> {
    let mut transaction = database.begin_write()?;
    // Otherwise redb takes damage to the last commit for a crash within it, and undoes it.
    transaction.set_two_phase_commit(true);
    Ok(transaction)
}

impl StorageBackend for LockedFile {
    fn len(&self) -> io::Result<u64> {
        self.0.len()
    }

    fn read(&self, offset: u64, len: usize) -> io::Result<Vec<u8>> {
        self.0.read(offset, len)
    }

    fn set_len(&self, len: u64) -> io::Result<()> {
        self.0.set_len(len)
    }

    fn sync_data(&self, eventual: bool) -> io::Result<()> {
        self.0.sync_data(eventual)
    }

    fn write(&self, offset: u64, data: &[u8]) -> io::Result<()> {
        self.0.write(offset, data)
    }
}
