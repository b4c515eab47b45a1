//! Copying one commit's state to a new file.

use std::fs::Permissions;
use std::io;
use std::ops::ControlFlow;
use std::path::Path;

use redb::{Database, ReadTransaction, ReadableTableMetadata, TableHandle};

use super::blobs::{self, LAST};
use super::edits::{Edits, seal};
use super::lock::Draft;
use super::machines;
use super::segments::Filler;
use super::tables::{Definition, Table, format};
use crate::store::error::{Error, ErrorKind, Fault};
use crate::store::progress::{Gauge, Listener, Task};

/// The copy is synced after so many bytes, so that the store's own syncs never queue behind more.
const STRETCH_BYTES: usize = 8 << 20;
/// For progress, a record that is copied as it is counts as so many bytes of machines.
const RECORD_WEIGHT: u64 = 1024;
const MACHINE_TABLES: [Table; 2] = [Table::Segments, Table::Changes];

/// Writes all that `from` sees of the store at `source` to a new file at `path`, whole or not at
/// all. `go_on` is asked now and then, and may end the work with its error.
pub(in crate::store) fn write(
    (source, from): (&Path, &ReadTransaction),
    path: &Path,
    listener: &Listener<'_>,
    go_on: &dyn Fn() -> Result<(), Fault>,
) -> Result<(), Error> {
    let permissions = source.metadata().ok().map(|it| it.permissions());
    copy(from, (path, permissions), listener, go_on).map_err(|Fault(kind)| match kind {
        ErrorKind::Io(_) | ErrorKind::InUse => Error::new(path, kind),
        _ => Error::new(source, kind),
    })
}

fn copy(
    from: &ReadTransaction,
    (path, permissions): (&Path, Option<Permissions>),
    listener: &Listener<'_>,
    go_on: &dyn Fn() -> Result<(), Fault>,
) -> Result<(), Fault> {
    let is_free = || match path.symlink_metadata() {
        Ok(_) => Err(io::Error::new(io::ErrorKind::AlreadyExists, "a backup replaces no file")),
        Err(_) => Ok(()),
    };
    is_free()?;
    let draft = Draft::new(path, permissions)?;
    let database = draft.database()?;

    // A copy keeps its format, and only the present one can be written anew.
    let is_merged = format(from)? > 1;
    let mut names: Vec<_> = from.list_tables()?.map(|table| table.name().to_owned()).collect();
    names.retain(|name| !is_merged || MACHINE_TABLES.iter().all(|it| it.name() != name));
    let tables = names.iter().map(|name| Ok((name, from.open_table(Definition::new(name))?)));
    let tables = tables.collect::<Result<Vec<_>, Fault>>()?;
    let total = tables.iter().map(|(_, table)| table.len()).sum::<Result<u64, _>>()?;
    let machine_bytes = if is_merged { machines::plain_bytes(from)? } else { 0 };
    let mut gauge = listener.begin(Task::BackingUp, total * RECORD_WEIGHT + machine_bytes);
    if is_merged {
        copy_machines(from, &database, &mut gauge, go_on)?;
    }
    let (mut transaction, mut bytes) = (database.begin_write()?, 0);
    for (name, table) in tables {
        if let Some(table) = Table::ALL.into_iter().find(|it| it.name() == name && it.holds_blobs())
        {
            blobs::read(from, table, 0..=LAST)?.try_for_each(|blob| go_on().and(blob?.verify()))?;
        }
        let mut to = transaction.open_table(Definition::new(name))?;
        for record in table.range_owned(..)? {
            let (key, value) = record?;
            go_on()?;
            to.insert(key.value(), value.value())?;
            gauge.advance(RECORD_WEIGHT);
            bytes += value.value().len();
            if bytes >= STRETCH_BYTES {
                drop(to);
                transaction.commit()?;
                (transaction, bytes) = (database.begin_write()?, 0);
                to = transaction.open_table(Definition::new(name))?;
            }
        }
    }
    transaction.commit()?;
    seal(&database)?;
    database.close()?;
    is_free()?;
    draft.publish()?;
    gauge.finish();
    Ok(())
}

/// Copies only the latest record of each slot. Those that it overrides may hold the secrets of
/// machines that have ended.
fn copy_machines(
    from: &ReadTransaction,
    to: &Database,
    gauge: &mut Gauge<'_>,
    go_on: &dyn Fn() -> Result<(), Fault>,
) -> Result<(), Fault> {
    let commit = |edits: &Edits| {
        let transaction = to.begin_write()?;
        for table in MACHINE_TABLES {
            transaction.open_table(table.definition())?;
        }
        edits.apply(&transaction)?;
        Ok::<_, Fault>(transaction.commit()?)
    };
    let mut edits = Edits::default();
    let mut filler = Filler::new(&mut edits);
    machines::each(from, 0, |slot| {
        go_on()?;
        filler.push(slot);
        gauge.advance(slot.bytes.len() as u64);
        filler.take_edits(STRETCH_BYTES).iter().try_for_each(commit)?;
        Ok(ControlFlow::Continue(()))
    })?;
    filler.finish();
    commit(&edits)
}
