//! Opening a store, and making it if it is new.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use fsm_engine::{Observer, snapshot};
use redb::{Database, StorageBackend};

use super::batch::Batch;
use super::clock::Clock;
use super::disk::Disk;
use super::error::{Error, ErrorKind, FORMAT, Fault};
use super::file::{LockedFile, begin_write};
use super::ids::{Lives, Seen};
use super::journal::{Journal, check_common, encode_common, put_reports, put_slot};
use super::reader::{Migration, Reader};
use super::records::{
    COMMON_KEY, FORMAT_KEY, IDENTITY_KEY, INPUTS, Identity, Life, OUTBOX, PROGRESS_KEY, Part,
    Progress, Reading,
};
use super::shapes::Shapes;
use super::{Record, Store, machines, rehearsal};
use crate::snapshot::Persistent;
use crate::{Coordinator, system};

/// Opens a [`Store`] with other settings than those of [`Store::open`].
#[must_use]
pub struct Options {
    window: usize,
    migration: Option<Migration>,
}

impl Default for Options {
    fn default() -> Self {
        Self { window: 1_000_000, migration: None }
    }
}

impl fmt::Debug for Options {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Options").field("remembered_inputs", &self.window).finish_non_exhaustive()
    }
}

impl Options {
    /// The default settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// How many of the latest input ids are sure to be remembered. The default is 1,000,000.
    pub fn remember_inputs(self, count: usize) -> Self {
        Self { window: count.max(1), ..self }
    }

    /// Has `edit` change each record that no longer fits the script. The edited records are
    /// written back, but only if they all fit and `edit` never fails.
    pub fn migrate(
        self,
        mut edit: impl FnMut(&mut Record) -> Result<(), snapshot::Error> + Send + 'static,
    ) -> Self {
        let migration = move |bytes: &[u8]| {
            let mut record = Record::from_bytes(bytes)?;
            edit(&mut record)?;
            record.to_bytes()
        };
        Self { migration: Some(Box::new(migration)), ..self }
    }

    /// As [`Store::open`].
    ///
    /// # Errors
    ///
    /// As [`Store::open`].
    pub fn open<P: Persistent, O: Observer>(
        self,
        path: impl AsRef<Path>,
        initial: Coordinator<P, O>,
    ) -> Result<Store<P, O>, Error> {
        let path = path.as_ref();
        let file = LockedFile::open(path, |database| create(database, &initial));
        let store = file.and_then(|file| self.open_file(path, &file, initial));
        store.map_err(|fault| Error::new(path, fault.0))
    }

    /// Opens a store on something that stands in for its file, for the project's own tests.
    #[doc(hidden)]
    pub fn open_on<P: Persistent, O: Observer>(
        self,
        backend: impl StorageBackend,
        initial: Coordinator<P, O>,
    ) -> Result<Store<P, O>, Error> {
        let path = Path::new("in memory");
        let file = LockedFile::stand_in(backend, |database| create(database, &initial));
        let store = file.and_then(|file| self.open_file(path, &file, initial));
        store.map_err(|fault| Error::new(path, fault.0))
    }

    fn open_file<P: Persistent, O: Observer>(
        self,
        path: &Path,
        file: &LockedFile,
        mut agent: Coordinator<P, O>,
    ) -> Result<Store<P, O>, Fault> {
        let (contents, database) = rehearsal::open(file, |transaction| {
            let mut reader =
                Reader { transaction, migration: self.migration, migrated: Batch::default() };
            let format = reader.meta(FORMAT_KEY, "its format")?;
            if !(1..=FORMAT).contains(&format) {
                return Err(Fault(ErrorKind::UnknownFormat(format)));
            }
            let identity: Identity = reader.meta(IDENTITY_KEY, "its identity")?;
            if identity.agent != agent.agent() {
                return Err(Fault(ErrorKind::OtherAgent(identity.agent)));
            }
            let progress: Progress = reader.meta(PROGRESS_KEY, "the time")?;
            reader.refill(&mut agent, progress.now)?;
            let reports = reader.reports(&mut agent)?;
            let mut seen = Seen::new(identity.digest_key, self.window);
            reader.recall_inputs(&mut seen)?;
            Ok((format, identity, progress, reports, seen, reader.migrated))
        })?;
        let (
            format,
            identity,
            Progress { now, next_output, clock, mut lives },
            reports,
            seen,
            migrated,
        ) = contents;
        if !migrated.is_empty() {
            migrated.write(&database)?;
        }
        let mut common = [Vec::new(), Vec::new()];
        let shapes = Shapes::default();
        encode_common(&agent, &mut common[0])?;
        if lives.is_empty() {
            lives.push(Life { first_output: 0, number: identity.store });
        }
        let mut lives = Lives(lives);
        let life = Life { first_output: next_output, number: system::draw() };
        lives.begin(life, reports.iter().map(|(number, _)| *number));
        let released = |(number, report): (u64, Option<_>)| Some((lives.id_of(number), report?));
        let made = Reading { agent: identity.made_at, unix: identity.made_at_unix };
        let journal = Journal {
            disk: Arc::new(Disk::new(path, database, next_output)),
            #[cfg(feature = "tokio")]
            store: identity.store,
            format,
            clock: Clock::resume(clock.unwrap_or(made), now),
            output: reports.into_iter().filter_map(released).collect(),
            lives,
            seen,
            shapes,
            next_output,
            confirmed: Vec::new(),
            common,
        };
        Ok(Store { agent, journal })
    }
}

/// Writes all of `agent` to an empty database.
fn create<P: Persistent, O: Observer>(
    database: &Database,
    agent: &Coordinator<P, O>,
) -> Result<(), Fault> {
    let transaction = begin_write(database)?;
    [OUTBOX, INPUTS].into_iter().try_for_each(|table| transaction.open_table(table).map(drop))?;
    machines::clear(&transaction)?;
    transaction.commit()?;

    let identity = Identity {
        agent: agent.agent(),
        store: system::draw(),
        digest_key: [system::draw(), system::draw()],
        made_at: agent.now(),
        made_at_unix: system::clocks().1,
    };
    let (mut batch, mut common) = (Batch::default(), Vec::new());
    let shapes = &mut Shapes::default();
    agent.slots().try_for_each(|state| put_slot(&mut batch, shapes, state))?;
    let next_output = put_reports(&mut batch, shapes, agent, 0)?;
    let progress = Progress { now: agent.now(), next_output, clock: None, lives: Vec::new() };
    encode_common(agent, &mut common)?;
    check_common::<P>(&common)?;
    batch.put((Part::Meta, FORMAT_KEY), &FORMAT, "its format")?;
    batch.put((Part::Meta, IDENTITY_KEY), &identity, "its identity")?;
    batch.put((Part::Meta, PROGRESS_KEY), &progress, "the time")?;
    batch.put_bytes((Part::Meta, COMMON_KEY), &common);
    batch.write(database)
}
