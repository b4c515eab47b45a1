//! The machines' records, in compressed blocks.
//!
//! To put a machine in a place of its own would rewrite a page for each change, and leave the names
//! that all records repeat uncompressed. So a commit appends its records to [`RECENT`], and when
//! that has grown, they are merged with the others into a new [`SETTLED`].
//!
//! A block is one LZ4 block, under a key that counts the table's uncompressed bytes up to its end.
//! It holds records in the order of their slots. Each comes after two little-endian `u64`s: how
//! far its slot is past that of the one before, or past zero, and its length.

use redb::{
    Database, ReadTransaction, ReadableDatabase, ReadableTable, TableDefinition, WriteTransaction,
};

use super::error::{ErrorKind, Fault};
use super::records::Table;

/// For each slot of the coordinator, its machine or else the last id that it spent.
const SETTLED: Table = TableDefinition::new("machines");
/// Records that override the settled ones, the later the earlier.
const RECENT: Table = TableDefinition::new("recent");

/// The recent records are merged once they have this many bytes, and a quarter of the others'.
const LEAST_MERGED: u64 = 128 << 10;
/// A block ends with the record that takes it to this size.
const BLOCK_BYTES: usize = 64 << 10;
const HEADER_BYTES: usize = 16;
/// The most that LZ4 can make of a byte.
const MOST_EXPANSION: usize = 255;

type Record<'a> = (u64, &'a [u8]);

/// Makes both tables empty.
pub(super) fn clear(transaction: &WriteTransaction) -> Result<(), Fault> {
    for table in [SETTLED, RECENT] {
        transaction.delete_table(table)?;
        transaction.open_table(table)?;
    }
    Ok(())
}

/// Saves records that come in the order of their slots, once in a transaction of `database`.
pub(super) fn put<'a>(
    database: &Database,
    transaction: &WriteTransaction,
    mut records: impl Iterator<Item = Record<'a>> + Clone,
) -> Result<(), Fault> {
    let added: u64 = records.clone().map(|(_, bytes)| (HEADER_BYTES + bytes.len()) as u64).sum();
    let settled = plain_bytes(&transaction.open_table(SETTLED)?)?;
    let mut recent = Appender::new(transaction, RECENT)?;
    if recent.end + added < LEAST_MERGED.max(settled / 4) {
        records.try_for_each(|record| recent.push(record))?;
        return recent.end_block();
    }
    drop(recent);
    // The last commit stays readable while its tables are replaced.
    let before = database.begin_read()?;
    clear(transaction)?;
    let mut merged = Appender::new(transaction, SETTLED)?;
    each_latest(&before, records, |record| merged.push(record))?;
    merged.end_block()
}

/// A number that the count of slots does not exceed.
pub(super) fn most_slots(transaction: &ReadTransaction) -> Result<usize, Fault> {
    let [settled, recent] = [SETTLED, RECENT].map(|it| plain_bytes(&transaction.open_table(it)?));
    Ok(settled?.saturating_add(recent?) as usize / HEADER_BYTES)
}

/// Visits the latest record of each slot, in the order of the slots. `newer` overrides the file.
pub(super) fn each_latest<'a>(
    transaction: &ReadTransaction,
    newer: impl Iterator<Item = Record<'a>>,
    mut visit: impl FnMut(Record<'_>) -> Result<(), Fault>,
) -> Result<(), Fault> {
    let recent: Vec<_> = blocks(transaction, RECENT)?.collect::<Result<_, _>>()?;
    let mut changes: Vec<_> = recent.iter().flat_map(|it| records(it)).collect::<Result<_, _>>()?;
    newer.for_each(|record| changes.push(record));
    changes.reverse();
    changes.sort_by_key(|&(slot, _)| slot);
    changes.dedup_by_key(|&mut (slot, _)| slot);

    let mut changes = changes.into_iter().peekable();
    for block in blocks(transaction, SETTLED)? {
        for record in records(&block?) {
            let settled = record?;
            while let Some(earlier) = changes.next_if(|change| change.0 < settled.0) {
                visit(earlier)?;
            }
            visit(changes.next_if(|change| change.0 == settled.0).unwrap_or(settled))?;
        }
    }
    changes.try_for_each(visit)
}

fn plain_bytes(table: &impl ReadableTable<u64, &'static [u8]>) -> Result<u64, Fault> {
    Ok(table.last()?.map_or(0, |(end, _)| end.value()))
}

fn unreadable() -> Fault {
    Fault(ErrorKind::damaged("a block of machines cannot be read"))
}

/// The blocks of a table, uncompressed.
fn blocks(
    transaction: &ReadTransaction,
    table: Table,
) -> Result<impl Iterator<Item = Result<Vec<u8>, Fault>> + use<>, Fault> {
    let mut start = 0;
    Ok(transaction.open_table(table)?.range_owned(..)?.map(move |entry| {
        let (end, block) = entry?;
        let (end, block) = (end.value(), block.value());
        let len = end.wrapping_sub(std::mem::replace(&mut start, end));
        let len = usize::try_from(len).ok().filter(|len| len / MOST_EXPANSION <= block.len());
        let plain = len.and_then(|len| lz4_flex::block::decompress(block, len).ok());
        plain.ok_or_else(unreadable)
    }))
}

fn records(mut block: &[u8]) -> impl Iterator<Item = Result<Record<'_>, Fault>> {
    let mut slot = 0_u64;
    std::iter::from_fn(move || {
        block.first()?;
        let Some((gap, bytes)) = take_record(&mut block) else {
            block = &[];
            return Some(Err(unreadable()));
        };
        slot = slot.wrapping_add(gap);
        Some(Ok((slot, bytes)))
    })
}

fn take_record<'a>(block: &mut &'a [u8]) -> Option<(u64, &'a [u8])> {
    let mut number = || block.split_off(..8)?.try_into().ok().map(u64::from_le_bytes);
    let (gap, len) = (number()?, usize::try_from(number()?).ok()?);
    Some((gap, block.split_off(..len)?))
}

/// Adds blocks to the end of a table.
struct Appender<'a> {
    table: redb::Table<'a, u64, &'static [u8]>,
    /// The key of the last block.
    end: u64,
    block: Vec<u8>,
    /// That of the last record in `block`.
    slot: u64,
}

impl<'a> Appender<'a> {
    fn new(transaction: &'a WriteTransaction, table: Table) -> Result<Self, Fault> {
        let table = transaction.open_table(table)?;
        Ok(Self { end: plain_bytes(&table)?, table, block: Vec::new(), slot: 0 })
    }

    fn push(&mut self, (slot, bytes): Record<'_>) -> Result<(), Fault> {
        let header = [slot.wrapping_sub(self.slot), bytes.len() as u64];
        self.block.extend_from_slice(header.map(u64::to_le_bytes).as_flattened());
        self.block.extend_from_slice(bytes);
        self.slot = slot;
        if self.block.len() < BLOCK_BYTES { Ok(()) } else { self.end_block() }
    }

    fn end_block(&mut self) -> Result<(), Fault> {
        if !self.block.is_empty() {
            self.end += self.block.len() as u64;
            self.table.insert(self.end, &lz4_flex::block::compress(&self.block)[..])?;
        }
        self.block.clear();
        self.slot = 0;
        Ok(())
    }
}
