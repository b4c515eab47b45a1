//! Reading a store's file while the store runs.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use super::file::Disk;
use super::progress::Listener;
use super::{Error, History, Lookup, Progress};

/// Reads what a [`Store`](super::Store) has committed, on any thread, without holding it up.
///
/// It does not keep the store open: once that is dropped, work under way ends with an error.
#[derive(Clone)]
pub struct Reader(pub(super) Arc<Disk>);

impl Reader {
    /// Whether the store is still open.
    pub fn is_open(&self) -> bool {
        self.0.go_on().is_ok()
    }

    /// The steps of a machine, live or ended, as far as they are [kept](super::Retention).
    ///
    /// # Errors
    ///
    /// If the file cannot be read, or the store has been closed.
    pub fn history(&self, lookup: impl Into<Lookup>) -> Result<History, Error> {
        self.0.history(&lookup.into())
    }

    /// Copies the store, as of its last commit, to a new file, and waits for the disk. The copy is
    /// a store, and appears at `path` only when it is whole.
    ///
    /// # Errors
    ///
    /// If something is at `path` already, either file fails, or the store has been closed.
    pub fn back_up(
        &self,
        path: impl AsRef<Path>,
        on_progress: impl FnMut(Progress) + Send,
    ) -> Result<(), Error> {
        self.0.back_up(path.as_ref(), &Listener::new(on_progress))
    }
}

impl fmt::Debug for Reader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Reader").field(&self.0.path()).finish()
    }
}
