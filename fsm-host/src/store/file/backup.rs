//! Copying one commit's state to a new file.

use std::fs::Permissions;
use std::io;
use std::path::Path;

use redb::{ReadTransaction, ReadableTableMetadata, TableHandle};

use super::blobs::{self, LAST};
use super::edits::seal;
use super::lock::Draft;
use super::tables::{Definition, Table};
use crate::store::error::{Error, ErrorKind, Fault};
use crate::store::progress::{Listener, Task};

/// The copy is synced after so many bytes, so that the store's own syncs never queue behind more.
const STRETCH_BYTES: usize = 8 << 20;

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

    let names: Vec<_> = from.list_tables()?.map(|table| table.name().to_owned()).collect();
    let tables = names.iter().map(|name| Ok((name, from.open_table(Definition::new(name))?)));
    let tables = tables.collect::<Result<Vec<_>, Fault>>()?;
    let total = tables.iter().map(|(_, table)| table.len()).sum::<Result<u64, _>>()?;
    let mut gauge = listener.begin(Task::BackingUp, total);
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
            gauge.advance(1);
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
