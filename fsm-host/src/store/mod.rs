//! A coordinator that survives a crash, in one file.
//!
//! The host works in rounds: it gives a [`Store`] input, [commits](Store::commit), acknowledges
//! that input, and then delivers and [confirms](Store::confirm) what the commit has released.

mod archive;
mod batch;
mod catalog;
mod clock;
mod error;
mod file;
mod findings;
mod former;
mod history;
mod ids;
mod journal;
mod listing;
mod loader;
mod open;
mod packed;
mod progress;
mod reader;
mod records;
mod saver;
mod secrets;
mod shapes;
mod stays;
#[cfg(feature = "tokio")]
mod storage;
mod survey;
mod timestamp;
mod tree;

use std::fmt;
use std::ops::Deref;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use fsm_engine::{InputOf, MachineId, Observer, Protocol, Time};

pub use self::archive::Archive;
pub use self::catalog::ScriptInfo;
pub use self::error::{Error, ErrorKind};
pub use self::findings::{Held, Info, RecordKind, StateCount, Unconfirmed};
pub use self::history::{Act, History, Item, ItemKind, Lookup, Retention, Step};
pub use self::ids::OutputId;
use self::journal::Journal;
pub use self::listing::{Cursor, Filter, Page, Status};
pub use self::open::Options;
pub use self::progress::{Progress, Task};
pub use self::reader::Reader;
use self::survey::Survey;
pub use self::timestamp::Timestamp;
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
            let handled = self.agent.handle_telling(id.as_ref(), to, input.into());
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
        #[cfg(feature = "metrics")]
        let began = std::time::Instant::now();
        let _has_changes = self.journal.prepare(&mut self.agent)?;
        self.journal.disk.write()?;
        #[cfg(feature = "metrics")]
        {
            if _has_changes {
                self.agent.record_commit(began);
            }
            self.agent.record_metrics();
        }
        Ok(())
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

    /// A live machine's states, since when it has been in them, and its next deadline.
    pub fn status(&self, id: MachineId) -> Option<Status> {
        self.survey().status(id)
    }

    /// A page of the live machines that `filter` admits.
    pub fn list(&self, filter: &Filter) -> Page {
        let (survey, mut page, mut rest) = (self.survey(), Page::default(), Some(filter.clone()));
        while let Some(filter) = rest {
            rest = page.add(survey.part(&filter), filter);
        }
        page
    }

    /// Runs [`Reader::history`], which knows only what has been committed.
    ///
    /// # Errors
    ///
    /// As that.
    pub fn history(&self, lookup: impl Into<Lookup>) -> Result<History, Error> {
        self.reader().history(lookup)
    }

    /// Runs [`Reader::back_up`] on this thread. To go on meanwhile, give a [`reader`](Self::reader)
    /// to another.
    ///
    /// # Errors
    ///
    /// As that.
    pub fn back_up(
        &self,
        path: impl AsRef<Path>,
        on_progress: impl FnMut(Progress) + Send,
    ) -> Result<(), Error> {
        self.reader().back_up(path, on_progress)
    }

    /// A way to read history and make backups from other threads.
    pub fn reader(&self) -> Reader {
        Reader(Arc::clone(&self.journal.disk))
    }

    fn survey(&self) -> Survey<'_, P, O> {
        let (agent, catalog) = (&self.agent, &self.journal.catalog);
        Survey { agent, catalog, clock: self.journal.clock.read_at(agent.now()) }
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

/// No lock here guards anything that a panic could leave unfit for whoever takes it next.
fn lock<T: ?Sized>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
