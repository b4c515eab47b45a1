//! Opening a store, and making it if it is new.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use fsm_engine::{Observer, snapshot};
use redb::{Database, ReadTransaction, StorageBackend};

use super::batch::Batch;
use super::catalog::Catalog;
use super::clock::Clock;
use super::error::{Error, ErrorKind, Fault};
use super::file::machines::{self, Slot};
use super::file::tables::{meta, optional_meta};
use super::file::{self, Disk, LockedFile, Writer, rehearsal};
use super::ids::{Lives, Seen};
use super::journal::{Journal, check_common, encode_common, put_reports, save_slot};
use super::loader::{Loader, Migration, Unconfirmed};
use super::progress::{Gauge, Listener};
use super::records::{
    CATALOG_KEY, COMMON_KEY, IDENTITY_KEY, Identity, Life, POSITION_KEY, Part, Position,
};
use super::shapes::Shapes;
use super::{Progress, Record, Retention, Store, Task, Timestamp};
use crate::coordinator::Since;
use crate::snapshot::Persistent;
use crate::{Coordinator, system};

/// Opens a [`Store`] with other settings than those of [`Store::open`].
#[must_use]
pub struct Options {
    window: usize,
    retention: Retention,
    migration: Option<Migration>,
    listener: Listener<'static>,
}

impl Default for Options {
    fn default() -> Self {
        let (retention, listener) = Default::default();
        Self { window: 1_000_000, retention, migration: None, listener }
    }
}

impl fmt::Debug for Options {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut options = f.debug_struct("Options");
        options.field("remembered_inputs", &self.window).field("history", &self.retention);
        options.finish_non_exhaustive()
    }
}

/// What a file holds beside the coordinator.
struct Contents<P: Persistent> {
    identity: Identity,
    catalog: Catalog,
    position: Position,
    reports: Vec<Unconfirmed<P>>,
    seen: Seen,
    /// What the opening has to write, and the gauge of a migration if there was one.
    amendments: Batch,
    migrating: Option<Gauge<'static>>,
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

    /// How much history to keep. The default is the latest 256 MiB.
    pub fn history(self, retention: Retention) -> Self {
        Self { retention, ..self }
    }

    /// Tells `on_progress` how far the opening has come.
    pub fn on_progress(self, on_progress: impl FnMut(Progress) + Send + 'static) -> Self {
        Self { listener: Listener::new(on_progress), ..self }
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
        let file = LockedFile::open(path, |database| self.create(database, &initial));
        let store = file.and_then(|file| self.open_file(path, file, initial));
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
        let file = LockedFile::stand_in(backend, |database| self.create(database, &initial));
        let store = file.and_then(|file| self.open_file(path, file, initial));
        store.map_err(|fault| Error::new(path, fault.0))
    }

    fn open_file<P: Persistent, O: Observer>(
        mut self,
        path: &Path,
        file: LockedFile,
        mut agent: Coordinator<P, O>,
    ) -> Result<Store<P, O>, Fault> {
        let rehearsal = rehearsal::open(file, &self.listener)?;
        let Contents { identity, catalog, position, reports, seen, amendments, migrating } =
            self.load(rehearsal.transaction(), &mut agent)?;
        let (file, database) = rehearsal.into_writable()?;
        let mut writer = Writer::new((file, &database), self.retention, &self.listener)?;
        if !amendments.is_empty() {
            writer.write(&database, amendments)?;
        }
        migrating.into_iter().for_each(Gauge::finish);

        let mut common = [Vec::new(), Vec::new()];
        encode_common(&agent, &mut common[0])?;
        let (mut lives, next_output) = (Lives::of(&position, &identity), position.next_output);
        let life = Life { first_output: next_output, number: system::draw() };
        lives.begin(life, reports.iter().map(|(number, _)| *number));
        let released = |(number, report): (u64, Option<_>)| Some((lives.id_of(number), report?));
        let journal = Journal {
            disk: Arc::new(Disk::new(path, (database, writer), next_output)),
            #[cfg(feature = "tokio")]
            store: identity.store,
            catalog,
            clock: Clock::resume(position.clock.unwrap_or(identity.made()), position.now),
            output: reports.into_iter().filter_map(released).collect(),
            lives,
            seen,
            shapes: Shapes::default(),
            next_output,
            confirmed: Vec::new(),
            common,
        };
        Ok(Store { agent, journal })
    }

    /// Replaces the contents of `agent` with those of the file.
    fn load<P: Persistent, O: Observer>(
        &mut self,
        transaction: &ReadTransaction,
        agent: &mut Coordinator<P, O>,
    ) -> Result<Contents<P>, Fault> {
        let identity: Identity = meta(transaction, IDENTITY_KEY)?;
        if identity.agent != agent.agent() {
            return Err(Fault(ErrorKind::OtherAgent(identity.agent)));
        }
        let position: Position = meta(transaction, POSITION_KEY)?;
        let bytes = machines::plain_bytes(transaction)?;
        let earlier: Catalog = optional_meta(transaction, CATALOG_KEY)?.unwrap_or_default();
        let mut catalog = Catalog::of::<P>();
        let has_new_names = catalog.succeed(&earlier);
        let mut loader = Loader {
            transaction,
            catalog,
            has_new_names,
            migration: self.migration.take(),
            migrated: Batch::default(),
            gauge: self.listener.begin(Task::Loading, bytes),
        };
        loader.refill(agent, (position.now, bytes), self.retention)?;
        let reports = loader.reports(agent)?;
        let mut seen = Seen::new(identity.digest_key, self.window);
        loader.recall_inputs(&mut seen)?;

        let (mut amendments, mut migrating) = (loader.migrated, Some(loader.gauge));
        migrating.take_if(|_| amendments.is_empty()).into_iter().for_each(Gauge::finish);
        let catalog = loader.catalog;
        if catalog != earlier {
            amendments.put((Part::Meta, CATALOG_KEY), &catalog, "the names of the scripts")?;
        }
        Ok(Contents { identity, catalog, position, reports, seen, amendments, migrating })
    }

    /// Writes all of `agent` to an empty database.
    fn create<P: Persistent, O: Observer>(
        &self,
        database: &Database,
        agent: &Coordinator<P, O>,
    ) -> Result<(), Fault> {
        let identity = Identity {
            agent: agent.agent(),
            store: system::draw(),
            digest_key: [system::draw(), system::draw()],
            made_at: agent.now(),
            made_at_unix: system::clocks().1,
        };
        let since = Since(Timestamp::of_unix(identity.made_at_unix).unix_millis());
        let mut gauge = self.listener.begin(Task::Creating, agent.len() as u64);
        file::create(database, |filler| {
            let (mut batch, mut bytes) = (Batch::default(), Vec::new());
            let shapes = &mut Shapes::default();
            for state in agent.slots() {
                let number = state.slot();
                save_slot(state, shapes, &mut bytes)?;
                filler.push(Slot { number, since, bytes: &bytes });
                gauge.advance(1);
            }
            let next_output = put_reports(&mut batch, shapes, agent, 0)?;
            let position =
                Position { now: agent.now(), next_output, clock: None, lives: Vec::new() };
            encode_common(agent, &mut bytes)?;
            check_common::<P>(&bytes)?;
            batch.put_bytes((Part::Meta, COMMON_KEY), &bytes);
            batch.put((Part::Meta, IDENTITY_KEY), &identity, "its identity")?;
            batch.put((Part::Meta, POSITION_KEY), &position, "the time")?;
            batch.put(
                (Part::Meta, CATALOG_KEY),
                &Catalog::of::<P>(),
                "the names of the scripts",
            )?;
            Ok(batch)
        })?;
        gauge.finish();
        Ok(())
    }
}
