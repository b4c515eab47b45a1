//! What can go wrong with a store.

use std::fmt;
use std::io;
use std::path::{Path, PathBuf};

use fsm_engine::Agent;

use fsm_engine::snapshot;

/// The version of the file that this release writes. It reads every earlier one too.
pub(super) const FORMAT: u32 = 2;

/// Why a store cannot be opened or written. The file still holds every commit that succeeded.
pub struct Error {
    path: PathBuf,
    kind: ErrorKind,
}

/// What went wrong with a store.
#[derive(Debug)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The file is open already, in this process or another.
    InUse,
    /// The file cannot be read or written, as when the disk is full.
    Io(io::Error),
    /// The file is damaged, or is no store.
    Damaged(String),
    /// The file is of this format, which the release does not know.
    UnknownFormat(u32),
    /// The file is that of this other agent.
    OtherAgent(Agent),
    /// Something in the file no longer fits the script.
    Misfit {
        /// What, such as `machine 17`.
        record: String,
        /// Why.
        cause: snapshot::Error,
    },
    /// The shared variables, or the coordinator given for a new file, hold a value that cannot be
    /// saved or read back. Nothing was written, and the store can commit once it is gone.
    Unserializable {
        /// What holds it, such as `machine 17`.
        record: String,
        /// Why.
        cause: String,
    },
    /// A write failed earlier. Open the store again, to go on from its last commit.
    Stopped,
    /// The store was closed before it had been read.
    Closed,
}

impl Error {
    pub(super) fn new(path: &Path, kind: ErrorKind) -> Self {
        Self { path: path.into(), kind }
    }

    /// What went wrong.
    pub fn kind(&self) -> &ErrorKind {
        &self.kind
    }
}

impl ErrorKind {
    pub(super) fn damaged(why: impl fmt::Display) -> Self {
        Self::Damaged(why.to_string())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the store `{}` ", self.path.display())?;
        match &self.kind {
            ErrorKind::InUse => f.write_str("is open already, in this process or another"),
            ErrorKind::Io(error) => write!(f, "cannot be read or written: {error}"),
            ErrorKind::Damaged(why) => write!(f, "is damaged, or is no store: {why}"),
            ErrorKind::UnknownFormat(format) => {
                write!(f, "is of format {format}, and this release reads up to {FORMAT}")
            }
            ErrorKind::OtherAgent(agent) => write!(f, "belongs to the agent `{agent}`"),
            ErrorKind::Misfit { record, cause } => {
                write!(f, "holds {record}, which does not fit the script: {cause}")
            }
            ErrorKind::Unserializable { record, cause } => {
                write!(f, "cannot save {record}: {cause}")
            }
            ErrorKind::Stopped => f.write_str("failed to write earlier, and must be opened again"),
            ErrorKind::Closed => f.write_str("has been closed"),
        }
    }
}

// `main` and `unwrap` print this form, and a person reads it.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

/// Lets `?` take redb's errors without making them part of the public API.
pub(super) struct Fault(pub ErrorKind);

impl<E: Into<redb::Error>> From<E> for Fault {
    fn from(error: E) -> Self {
        use io::ErrorKind::{InvalidData, UnexpectedEof};

        Self(match error.into() {
            redb::Error::DatabaseAlreadyOpen => ErrorKind::InUse,
            redb::Error::Io(error) if matches!(error.kind(), InvalidData | UnexpectedEof) => {
                ErrorKind::damaged(error)
            }
            redb::Error::Io(error) => ErrorKind::Io(error),
            error @ redb::Error::ValueTooLarge(_) => {
                ErrorKind::Io(io::Error::other(error.to_string()))
            }
            other => ErrorKind::damaged(other),
        })
    }
}
