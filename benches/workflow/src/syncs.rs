//! A store's file that counts its syncs.

use std::sync::atomic::{AtomicU64, Ordering};

use redb::backends::FileBackend;
use redb::{BackendError, StorageBackend};

static SYNCS: AtomicU64 = AtomicU64::new(0);

/// Those of all such files so far.
pub fn count() -> u64 {
    SYNCS.load(Ordering::Relaxed)
}

#[derive(Debug)]
pub struct Counted(FileBackend);

impl Counted {
    pub fn temporary() -> Self {
        Self(FileBackend::new(tempfile::tempfile_in(".").unwrap()))
    }
}

impl StorageBackend for Counted {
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
        SYNCS.fetch_add(1, Ordering::Relaxed);
        self.0.sync_data()
    }

    fn write(&self, offset: u64, data: &[u8]) -> Result<(), BackendError> {
        self.0.write(offset, data)
    }
}
