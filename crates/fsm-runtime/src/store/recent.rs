//! Changed machines on their way to their table.
//!
//! To put a machine in its place rewrites a whole page, and a round's machines seldom share one.
//! So a commit appends them as one record, and they are moved in bulk, many to a page.

use std::collections::BTreeMap;
use std::vec::Vec;

use redb::{ReadableTable, ReadableTableMetadata, TableDefinition, WriteTransaction};

use super::error::{ErrorKind, Fault};
use super::records::{MACHINES, Table};

/// Runs of machine records, each after its slot and its length. They override [`MACHINES`], the
/// later the earlier. A run's key counts the records so far. The table is absent when empty.
pub(super) const RECENT: Table = TableDefinition::new("recent");

/// The records are moved once they are this many, and half as many as the table's.
const FEWEST_MOVED: u64 = 1024;

/// Saves the records of some machines, each with its slot.
pub(super) fn put<'a>(
    transaction: &WriteTransaction,
    records: impl Iterator<Item = (u64, &'a [u8])> + Clone,
) -> Result<(), Fault> {
    let (mut recent, mut machines) =
        (transaction.open_table(RECENT)?, transaction.open_table(MACHINES)?);
    let count = recent.last()?.map_or(0, |(key, _)| key.value()) + records.clone().count() as u64;
    if count < FEWEST_MOVED.max(machines.len()? / 2) {
        let mut run = Vec::new();
        for (slot, bytes) in records {
            run.extend_from_slice([slot, bytes.len() as u64].map(u64::to_le_bytes).as_flattened());
            run.extend_from_slice(bytes);
        }
        recent.insert(count, &run[..])?;
        return Ok(());
    }
    for (slot, bytes) in latest(&recent)? {
        machines.insert(slot, &bytes[..])?;
    }
    for (slot, bytes) in records {
        machines.insert(slot, bytes)?;
    }
    drop(recent);
    transaction.delete_table(RECENT)?;
    Ok(())
}

/// The latest record of each slot that has any in `recent`.
pub(super) fn latest(
    recent: &impl ReadableTable<u64, &'static [u8]>,
) -> Result<BTreeMap<u64, Vec<u8>>, Fault> {
    let mut records = BTreeMap::new();
    for run in recent.iter()? {
        let run = run?.1;
        let mut rest = run.value();
        while !rest.is_empty() {
            let cut_short = || Fault(ErrorKind::damaged("a machine's record is cut short"));
            let (slot, bytes) = take_record(&mut rest).ok_or_else(cut_short)?;
            records.insert(slot, bytes.into());
        }
    }
    Ok(records)
}

fn take_record<'a>(run: &mut &'a [u8]) -> Option<(u64, &'a [u8])> {
    let mut number = || run.split_off(..8)?.try_into().ok().map(u64::from_le_bytes);
    let (slot, len) = (number()?, usize::try_from(number()?).ok()?);
    Some((slot, run.split_off(..len)?))
}
