//! A coordinator that survives a crash, in one file.
//!
//! The host works in rounds: it gives a [`Store`] input, [commits](Store::commit), acknowledges
//! that input, and then delivers and [confirms](Store::confirm) what the commit has released.

mod batch;
mod clock;
mod disk;
mod error;
mod file;
mod ids;
mod journal;
mod machines;
mod open;
mod reader;
mod records;
mod rehearsal;
mod saver;
mod shapes;
#[cfg(feature = "tokio")]
mod storage;
mod tree;

use std::fmt;
use std::ops::Deref;
use std::path::Path;

use fsm_engine::{InputOf, MachineId, Observer, Protocol, Time};

pub use self::error::{Error, ErrorKind};
pub use self::ids::OutputId;
use self::journal::Journal;
pub use self::open::Options;
pub use self::tree::Record;
pub use crate::coordinator::{Handled, ResumeError, Suspended};
use crate::snapshot::Persistent;
use crate::{Coordinator, Report};

/// A [`Coordinator`] whose machines, output and input ids are kept in a file.
///
/// What happens after the last [`commit`](Self::commit) is undone when the store is dropped or
/// its process dies. The coordinator's methods that only look are the store's too.
pub struct Store<P: Protocol, O = ()> {
    agent: Coordinator<P, O>,
    journal: Journal<P>,
}

impl<P: Persistent, O: Observer> Store<P, O> {
    /// Opens the store at `path` as of its last commit, running no hooks. Reports that were not
    /// confirmed are released again.
    ///
    /// If there is no file, or an empty one, a new store starts as `initial`. Otherwise `initial`
    /// gives only the agent's name, its limit and its observer.
    ///
    /// # Errors
    ///
    /// If the file is in use, damaged, another agent's, or no longer fits the script. It is then
    /// left as it was.
    pub fn open(path: impl AsRef<Path>, initial: Coordinator<P, O>) -> Result<Self, Error> {
        Options::new().open(path, initial)
    }

    /// Runs input as [`Coordinator::handle`] does, unless its `id` has been seen before.
    pub fn handle(
        &mut self,
        id: impl AsRef<[u8]>,
        to: Option<MachineId>,
        input: impl Into<InputOf<P>>,
    ) -> Handled {
        self.journal.seen.admit(id.as_ref()).unwrap_or_else(|| {
            let handled = self.agent.handle_telling(to, input.into());
            self.journal.seen.conclude(handled);
            handled
        })
    }

    /// Notes the id of input that the caller is about to give to the coordinator, and tells
    /// whether it is new. One id may stand for several items, if they are in one commit.
    #[must_use = "input whose id is not new must be left out"]
    pub fn admit(&mut self, id: impl AsRef<[u8]>) -> bool {
        self.journal.seen.admit(id.as_ref()).is_none()
    }

    /// The coordinator, for all else that changes it, such as `cancel` and `resume`; that is
    /// committed too. Leave its reports alone: those that are taken from it pass the store by.
    pub fn coordinator_mut(&mut self) -> &mut Coordinator<P, O> {
        &mut self.agent
    }

    /// The agent's time by the system's clock, which went on while the store was closed.
    pub fn clock(&self) -> Time {
        self.journal.clock.read().agent
    }

    /// Runs a round at the time of [`clock`](Self::clock), as [`Coordinator::advance_to`] does.
    pub fn tick(&mut self) -> bool {
        self.agent.advance_to(self.clock())
    }

    /// Writes all that has changed as one transaction, waits for the disk, and releases the
    /// reports. With no change it writes nothing.
    ///
    /// # Errors
    ///
    /// If the disk fails, or the shared variables cannot be saved. Then nothing is released, and the input
    /// must not be acknowledged.
    pub fn commit(&mut self) -> Result<(), Error> {
        self.journal.prepare(&mut self.agent)?;
        self.journal.disk.write()
    }

    /// Takes the oldest report that has been committed. Until it is
    /// [confirmed](Self::confirm), it comes again each time that the store is opened.
    pub fn next_output(&mut self) -> Option<(OutputId, Report<P>)> {
        self.journal.next_output()
    }

    /// Says that a report has been dealt with, so that the next commit removes it from the file.
    pub fn confirm(&mut self, id: OutputId) {
        self.journal.confirm(id);
    }
}

impl<P: Protocol, O> Deref for Store<P, O> {
    type Target = Coordinator<P, O>;

    fn deref(&self) -> &Coordinator<P, O> {
        &self.agent
    }
}

impl<P: Persistent, O: Observer> fmt::Debug for Store<P, O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Store").field(&self.journal.disk.path()).field(&self.agent).finish()
    }
}
