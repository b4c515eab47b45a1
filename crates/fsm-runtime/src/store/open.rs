//! Making a new store, and reading one back into a coordinator.

use std::boxed::Box;
use std::collections::{BTreeMap, VecDeque};
use std::fmt;
use std::hash::{BuildHasher, RandomState};
use std::path::Path;
use std::string::ToString;
use std::sync::Arc;
use std::time::{Instant, UNIX_EPOCH};
use std::vec::Vec;

use redb::{Database, ReadTransaction, ReadableTable, ReadableTableMetadata};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::error::{Error, ErrorKind, Fault};
use super::file::{LockedFile, begin_write};
use super::ids::{OutputId, Seen};
use super::journal::{Disk, Journal, encode_common, put_changes, put_reports};
use super::recent::{self, RECENT};
use super::records::*;
use super::{FORMAT, Store};
use crate::coordinator::slab::Change;
use crate::snapshot::by_name::Extensible;
use crate::snapshot::coordinator::{Member, Refill, Shared};
use crate::snapshot::{self, Persistent, report};
use crate::{Coordinator, Observer, Time};

type Migration = Box<dyn FnMut(&[u8]) -> Result<Vec<u8>, snapshot::Error> + Send>;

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

    /// Has `edit` change each record that no longer fits the script, as a tree of type `V`, such
    /// as `serde_json::Value`. The edited records are written back, but only if they all fit.
    pub fn migrate<V: Serialize + DeserializeOwned>(
        self,
        mut edit: impl FnMut(&mut V) + Send + 'static,
    ) -> Self {
        let migration = move |bytes: &[u8]| {
            let mut tree = decode(bytes)?;
            edit(&mut tree);
            rmp_serde::to_vec_named(&tree).map_err(snapshot::Error::new)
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
        self.open_file(path, initial).map_err(|fault| Error::new(path, fault.0))
    }

    fn open_file<P: Persistent, O: Observer>(
        self,
        path: &Path,
        mut agent: Coordinator<P, O>,
    ) -> Result<Store<P, O>, Fault> {
        let file = LockedFile::open(path, |database| create(database, &agent))?;
        let rehearsal = file.rehearse()?;
        let mut reader = Reader {
            transaction: rehearsal.begin_read()?,
            migration: self.migration,
            migrated: Batch::default(),
        };
        match reader.meta(FORMAT_KEY, "its format")? {
            FORMAT => {}
            other => return Err(Fault(ErrorKind::UnknownFormat(other))),
        }
        let identity: Identity = reader.meta(IDENTITY_KEY, "its identity")?;
        if identity.agent != agent.agent() {
            return Err(Fault(ErrorKind::OtherAgent(identity.agent)));
        }
        let Progress { now, next_output } = reader.meta(PROGRESS_KEY, "the time")?;
        reader.refill(&mut agent, now)?;
        let mut released = VecDeque::new();
        reader.each(Part::Outbox, |reader, number, bytes| {
            let key = (Part::Outbox, number);
            let saved = reader.decode(key, bytes, &format_args!("report {number}"))?;
            released
                .push_back((OutputId { store: identity.store, number }, report::restore(saved)));
            Ok(())
        })?;
        let mut seen = Seen::new(identity.digest_key, self.window);
        reader.each(Part::Inputs, |_, key, bytes| {
            seen.restore(key, bytes.as_chunks().0.to_vec());
            Ok(())
        })?;
        let Reader { transaction, migrated, .. } = reader;
        drop((transaction, rehearsal));

        let database = file.database()?;
        if !migrated.is_empty() {
            migrated.write(&database)?;
        }
        let mut common = [Vec::new(), Vec::new()];
        encode_common(&agent, &mut common[0])?;
        let by_the_system = identity.made_at + (unix_time() - identity.made_at_unix);
        let journal = Journal {
            disk: Arc::new(Disk { path: path.into(), database, has_failed: false.into() }),
            store: identity.store,
            seen,
            next_output,
            released,
            confirmed: Vec::new(),
            common,
            opened: (Instant::now(), now.max(by_the_system)),
        };
        Ok(Store { agent, journal })
    }
}

fn unix_time() -> Time {
    UNIX_EPOCH.elapsed().unwrap_or_default().into()
}

/// Writes all of `agent` to an empty database.
fn create<P: Persistent, O: Observer>(
    database: &Database,
    agent: &Coordinator<P, O>,
) -> Result<(), Fault> {
    let transaction = begin_write(database)?;
    TABLES.into_iter().try_for_each(|table| transaction.open_table(table).map(drop))?;
    transaction.commit()?;

    let random = || RandomState::new().hash_one(());
    let identity = Identity {
        agent: agent.agent(),
        store: random(),
        digest_key: [random(), random()],
        made_at: agent.now(),
        made_at_unix: unix_time(),
    };
    let (mut batch, mut common, slab) = (Batch::default(), Vec::new(), &agent.machines);
    let live = slab.iter().map(|(id, machine, standing)| Change::Live { id, machine, standing });
    put_changes(&mut batch, live.chain(slab.spent_ids().map(Change::Spent)))?;
    let progress = Progress { now: agent.now(), next_output: put_reports(&mut batch, agent, 0)? };
    encode_common(agent, &mut common)?;
    batch.put((Part::Meta, FORMAT_KEY), &FORMAT, "its format")?;
    batch.put((Part::Meta, IDENTITY_KEY), &identity, "its identity")?;
    batch.put((Part::Meta, PROGRESS_KEY), &progress, "the time")?;
    batch.put_bytes((Part::Meta, COMMON_KEY), &common);
    batch.write(database)
}

struct Reader {
    transaction: ReadTransaction,
    migration: Option<Migration>,
    migrated: Batch,
}

impl Reader {
    /// Replaces all that `agent` holds, but for its limit and its observer.
    fn refill<P: Persistent, O: Observer>(
        &mut self,
        agent: &mut Coordinator<P, O>,
        now: Time,
    ) -> Result<(), Fault> {
        let common: Common<Shared<_>, Extensible<_>> =
            self.meta(COMMON_KEY, "the record of the shared variables")?;
        let empty = Coordinator::<P>::with_shared(agent.agent(), common.shared.0);
        let empty = empty.with_limit(agent.machines.limit);
        (agent.machines, agent.router.stage.cx) = (empty.machines, empty.router.stage.cx);
        agent.router.stage.cx.set_now(now);
        agent.router.reports.clear();
        agent.router.published = common.published.into_iter().map(|event| event.0).collect();

        let count = self.transaction.open_table(MACHINES)?.len()?;
        let recent = match self.transaction.open_table(RECENT) {
            Err(redb::TableError::TableDoesNotExist(_)) => BTreeMap::new(),
            table => recent::latest(&table?)?,
        };
        let mut refill = Refill::new(agent, count as usize + recent.len());
        let mut restore = |reader: &mut Self, slot, bytes: &[u8]| {
            let name = MachineName(bytes);
            let Member { id, standing, machine } =
                reader.decode((Part::Machines, slot), bytes, &name)?;
            let restored = match machine {
                Some(machine) => refill.machine(Member { id, standing, machine }),
                None => refill.spent(id),
            };
            restored.map_err(|cause| misfit(&name, cause))
        };
        self.each(Part::Machines, |reader, slot, bytes| {
            if recent.contains_key(&slot) { Ok(()) } else { restore(reader, slot, bytes) }
        })?;
        recent.iter().try_for_each(|(&slot, bytes)| restore(self, slot, bytes))?;
        agent.machines.track_changes();
        Ok(())
    }

    fn meta<T: DeserializeOwned>(&mut self, key: u64, name: &str) -> Result<T, Fault> {
        let missing = || Fault(ErrorKind::damaged(format_args!("{name} is missing")));
        let record = self.transaction.open_table(META)?.get(key)?.ok_or_else(missing)?;
        self.decode((Part::Meta, key), record.value(), &name)
    }

    fn each(
        &mut self,
        part: Part,
        mut visit: impl FnMut(&mut Self, u64, &[u8]) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        for record in self.transaction.open_table(TABLES[part as usize])?.iter()? {
            let (key, value) = record?;
            visit(self, key.value(), value.value())?;
        }
        Ok(())
    }

    fn decode<T: DeserializeOwned>(
        &mut self,
        key: (Part, u64),
        bytes: &[u8],
        name: &dyn fmt::Display,
    ) -> Result<T, Fault> {
        let decoded = decode(bytes).or_else(|error| {
            let edited = self.migration.as_mut().ok_or(error)?(bytes)?;
            self.migrated.put_bytes(key, &edited);
            decode(&edited)
        });
        decoded.map_err(|cause| misfit(name, cause))
    }
}

fn misfit(record: &dyn fmt::Display, cause: snapshot::Error) -> Fault {
    Fault(ErrorKind::Misfit { record: record.to_string(), cause })
}

/// Names a machine by the id in its record, which is read only if an error needs it.
struct MachineName<'a>(&'a [u8]);

impl fmt::Display for MachineName<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match decode::<Member<serde::de::IgnoredAny>>(self.0) {
            Ok(member) => write!(f, "machine {}", member.id),
            Err(_) => f.write_str("a machine"),
        }
    }
}
