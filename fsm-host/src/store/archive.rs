//! Reading a store's file without its script.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use fsm_engine::MachineId;
use redb::{ReadTransaction, ReadableTableMetadata};

use super::catalog::{Catalog, Saved, ScriptInfo};
use super::error::{Error, ErrorKind, Fault};
use super::file::machines::{self, Slot};
use super::file::rehearsal::{self, Rehearsed};
use super::file::tables::{Table, format, meta, optional_meta};
use super::file::{LockedFile, backup, chapters};
use super::findings::{Held, Info, RecordKind, StateCount, Unconfirmed};
use super::ids::Lives;
use super::listing::Ages;
use super::progress::{Listener, Task};
use super::records::{
    CATALOG_KEY, COMMON_KEY, IDENTITY_KEY, Identity, POSITION_KEY, Position, Reading, decode,
};
use super::{
    Cursor, Filter, History, Item, Lookup, Page, Progress, Status, Timestamp, packed, stays,
};
use crate::coordinator::{KeptInput, Stay, Suspension, slot_of};

/// A store's file, of any format and any script, as of its last commit.
///
/// No byte of the file changes, even if its process crashed. Any number of archives can have a file
/// open at once, and no [`Store`](super::Store) can meanwhile. Values that are marked as secret are
/// hidden. Each method fails only if the file cannot be read.
pub struct Archive {
    path: PathBuf,
    file: Rehearsed,
    catalog: Catalog,
    identity: Identity,
    lives: Lives,
    /// That of the last commit.
    clock: Reading,
    suspensions: BTreeMap<MachineId, Suspension>,
    listener: Listener<'static>,
}

impl Archive {
    /// Opens the file at `path`, and verifies its checksums.
    ///
    /// # Errors
    ///
    /// If it is missing, in use by a store, damaged, or of a later format.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::open_with_progress(path, drop)
    }

    /// As [`open`](Self::open), and tells `on_progress` how far that has come, and later how far
    /// each pass over the machines has.
    pub fn open_with_progress(
        path: impl AsRef<Path>,
        on_progress: impl FnMut(Progress) + Send + 'static,
    ) -> Result<Self, Error> {
        let path = path.as_ref();
        let archive =
            LockedFile::read_only(path).and_then(|file| Self::of(path, file, on_progress));
        archive.map_err(|fault| Error::new(path, fault.0))
    }

    /// Opens something that stands in for a file, for the project's own tests.
    #[doc(hidden)]
    pub fn open_on(backend: impl redb::StorageBackend) -> Result<Self, Error> {
        let path = Path::new("in memory");
        let file = LockedFile::stand_in(backend, |_| Err(Fault(ErrorKind::damaged("it is empty"))));
        file.and_then(|file| Self::of(path, file, drop)).map_err(|fault| Error::new(path, fault.0))
    }

    fn of(
        path: &Path,
        file: LockedFile,
        on_progress: impl FnMut(Progress) + Send + 'static,
    ) -> Result<Self, Fault> {
        let listener = Listener::new(on_progress);
        let file = rehearsal::open(file, &listener)?;
        let from = file.transaction();
        let (identity, position): (Identity, Position) =
            (meta(from, IDENTITY_KEY)?, meta(from, POSITION_KEY)?);
        let mut suspensions = BTreeMap::new();
        Table::Suspensions.each(from, |id, bytes| {
            let suspension = MachineId::new(id).zip(decode(bytes).ok());
            suspensions.extend([suspension.ok_or_else(|| unreadable("a suspension"))?]);
            Ok(())
        })?;
        Ok(Self {
            path: path.into(),
            catalog: optional_meta(from, CATALOG_KEY)?.unwrap_or_default(),
            lives: Lives::of(&position, &identity),
            clock: position.clock.unwrap_or(identity.made().at(position.now)),
            identity,
            suspensions,
            listener,
            file,
        })
    }

    fn read<T>(&self, read: impl FnOnce(&ReadTransaction) -> Result<T, Fault>) -> Result<T, Error> {
        read(self.file.transaction()).map_err(|fault| Error::new(&self.path, fault.0))
    }

    /// Visits the live machines, from slot `first` on.
    fn walk(
        &self,
        first: u64,
        mut visit: impl FnMut(Slot<'_>, Saved<'_>) -> Result<ControlFlow<()>, Fault>,
    ) -> Result<(), Error> {
        self.read(|from| {
            let mut gauge = self.listener.begin(Task::Loading, machines::plain_bytes(from)?);
            machines::each(from, first.try_into().unwrap_or(u32::MAX), |slot| {
                gauge.advance(slot.bytes.len() as u64);
                Saved::new(slot.bytes).map_or(Ok(ControlFlow::Continue(())), |it| visit(slot, it))
            })?;
            gauge.finish();
            Ok(())
        })
    }

    fn stays(&self, slot: Slot<'_>, saved: Saved<'_>) -> Vec<Stay> {
        self.catalog.script(saved.script).map_or(Vec::new(), |it| stays::read(slot.bytes, it))
    }

    fn describe(&self, slot: Slot<'_>, saved: Saved<'_>) -> Result<Status, Fault> {
        let suspension = saved.id().and_then(|id| Some(&self.suspensions.get(&id)?.cause));
        let stays = self.stays(slot, saved);
        let ages = Ages { since: slot.since, stays: &stays };
        let status = Status::of(saved, (ages, suspension), (&self.catalog, self.clock));
        status.ok_or_else(|| unreadable("a machine"))
    }

    /// The scripts of the program that last opened the file. A file of format 1 names none.
    pub fn scripts(&self) -> &[ScriptInfo] {
        &self.catalog.scripts
    }

    /// What the file holds. It reads every machine, to count them.
    pub fn info(&self) -> Result<Info, Error> {
        let (mut counts, mut machines) = (BTreeMap::<_, usize>::new(), 0);
        self.walk(0, |_, saved| {
            machines += 1;
            let script = self.catalog.script_name(saved.script);
            for state in self.catalog.leaves(saved) {
                *counts.entry((script.to_owned(), state.to_owned())).or_default() += 1;
            }
            Ok(ControlFlow::Continue(()))
        })?;
        let counts = counts.into_iter();
        self.read(|from| {
            let common = Table::Meta.get(from, COMMON_KEY)?;
            let shared = common.and_then(|bytes| self.catalog.show(&bytes)?.part("shared"));
            let (history_bytes, history_since) = chapters::extent(from)?;
            let mut held_bytes = 0;
            for table in from.list_tables()? {
                held_bytes += from.open_untyped_table(table)?.stats()?.stored_bytes();
            }
            Ok(Info {
                format: format(from)?,
                agent: self.identity.agent,
                created: self.identity.made().wall_time(),
                last_commit: self.clock.wall_time(),
                file_bytes: self.file.len(),
                held_bytes,
                scripts: self.catalog.scripts.clone(),
                counts: counts
                    .map(|((script, state), machines)| StateCount { script, state, machines })
                    .collect(),
                machines,
                suspended: self.suspensions.len(),
                unconfirmed: Table::Outbox.open(from)?.len()? as usize,
                history_bytes,
                history_since,
                shared: shared.ok_or_else(|| unreadable("the record of the shared variables"))?,
            })
        })
    }

    /// Visits the machines that `filter` admits, in one pass and without its limit.
    pub fn each(
        &self,
        filter: &Filter,
        mut visit: impl FnMut(Status) -> ControlFlow<()>,
    ) -> Result<(), Error> {
        let now = Timestamp::now();
        self.walk(filter.start, |slot, saved| {
            let is_admitted = filter.admits(saved, &self.catalog) && {
                let stays = self.stays(slot, saved);
                let ages = Ages { since: slot.since, stays: &stays };
                filter.admits_age(ages, self.catalog.script(saved.script), now)
            };
            Ok(if is_admitted {
                visit(self.describe(slot, saved)?)
            } else {
                ControlFlow::Continue(())
            })
        })
    }

    /// One page of those machines.
    pub fn list(&self, filter: &Filter) -> Result<Page, Error> {
        let mut page = Page::default();
        self.each(filter, |status| {
            if page.machines.len() == filter.limit {
                page.next = Some(Cursor(slot_of(status.id).into()));
                return ControlFlow::Break(());
            }
            page.machines.push(status);
            ControlFlow::Continue(())
        })?;
        Ok(page)
    }

    /// A machine, if it is live.
    pub fn status(&self, id: MachineId) -> Result<Option<Status>, Error> {
        let mut status = None;
        self.walk(slot_of(id).into(), |slot, saved| {
            status = Some(self.describe(slot, saved)?).filter(|it| it.id == id);
            Ok(ControlFlow::Break(()))
        })?;
        Ok(status)
    }

    /// As [`Reader::history`](super::Reader::history). A file of format 1 has none.
    pub fn history(&self, lookup: impl Into<Lookup>) -> Result<History, Error> {
        self.read(|from| chapters::find(from, &lookup.into(), &|| Ok(())))
    }

    /// The machines that are suspended.
    pub fn suspended(&self) -> Result<Vec<Held>, Error> {
        let input = |KeptInput { bytes, id, .. }: &KeptInput| {
            let item = self.catalog.show(packed::find(bytes, &["dead_letter", "item"])?)?;
            Item::input(item, id)
        };
        let held = self.suspensions.iter().map(|(&id, it)| {
            Some(Held {
                id,
                cause: it.cause.clone(),
                since: self.clock.wall_time_of(it.since),
                inputs: it.inputs.iter().map(input).collect::<Option<_>>()?,
                outputs: it.outputs.iter().map(|&number| self.lives.id_of(number)).collect(),
                unstarted: it.unstarted.clone(),
            })
        });
        self.read(|_| held.collect::<Option<_>>().ok_or_else(|| unreadable("a suspension")))
    }

    /// The reports that the host has not confirmed, oldest first.
    pub fn unconfirmed(&self) -> Result<Vec<Unconfirmed>, Error> {
        let mut all = Vec::new();
        self.read(|from| {
            Table::Outbox.each(from, |number, bytes| {
                let report = self.catalog.show(bytes).ok_or_else(|| unreadable("a report"))?;
                all.push(Unconfirmed { id: self.lives.id_of(number), report });
                Ok(())
            })
        })?;
        Ok(all)
    }

    /// As [`Reader::back_up`](super::Reader::back_up). The copy has the file's format, and none of
    /// its free space.
    pub fn back_up(
        &self,
        path: impl AsRef<Path>,
        on_progress: impl FnMut(Progress) + Send,
    ) -> Result<(), Error> {
        let source = (&*self.path, self.file.transaction());
        backup::write(source, path.as_ref(), &Listener::new(on_progress), &|| Ok(()))
    }

    /// Visits each record that must fit a script, as MessagePack and with its secrets.
    #[doc(hidden)]
    pub fn each_record(
        &self,
        mut visit: impl FnMut(RecordKind, &[u8]) -> ControlFlow<()>,
    ) -> Result<(), Error> {
        let mut flow = ControlFlow::Continue(());
        let mut visit = |kind, bytes: &[u8]| {
            flow = if flow.is_break() { flow } else { visit(kind, bytes) };
            flow
        };
        let common = self.read(|from| Table::Meta.get(from, COMMON_KEY))?;
        common.into_iter().for_each(|bytes| _ = visit(RecordKind::Shared, &bytes));
        self.walk(0, |slot, _| Ok(visit(RecordKind::Machine, slot.bytes)))?;
        for (&id, suspension) in &self.suspensions {
            suspension
                .inputs
                .iter()
                .for_each(|it| _ = visit(RecordKind::WaitingInput(id), &it.bytes));
        }
        self.read(|from| {
            Table::Outbox.each(from, |number, bytes| {
                _ = visit(RecordKind::Report(number), bytes);
                Ok(())
            })
        })
    }
}

fn unreadable(what: &str) -> Fault {
    Fault(ErrorKind::damaged(format_args!("{what} cannot be read")))
}

impl fmt::Debug for Archive {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Archive").field(&self.path).finish()
    }
}
