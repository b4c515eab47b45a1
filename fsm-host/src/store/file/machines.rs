//! Reading the machines' records, from a file of any format.
//!
//! A block holds records in the order of their slots. Each comes after little-endian `u64`s: how
//! far its slot is past that of the one before, or past zero; its length; and, but for format 1,
//! when its machine entered its states. A slot without a machine has the last id that it spent,
//! and a machine's record is followed by its [stays](crate::store::stays).
//!
//! Format 1 keeps each block as one LZ4 block, under a key that counts the plain bytes up to its end.

use std::ops::ControlFlow;

use redb::{ReadTransaction, ReadableTable, TableDefinition};

use super::blobs::{self, LAST};
use super::tables::{Definition, Table, format};
use crate::coordinator::Since;
use crate::store::error::Fault;

/// Format 1's tables for [`Table::Segments`] and [`Table::Changes`].
pub(super) const FIRST_TABLES: [Definition<'static>; 2] =
    [TableDefinition::new("machines"), TableDefinition::new("recent")];

pub(super) const HEADER_BYTES: usize = 24;

/// The record of one slot.
#[derive(Clone, Copy)]
pub(in crate::store) struct Slot<'a> {
    pub number: u32,
    pub since: Since,
    pub bytes: &'a [u8],
}

/// Plain records, in the order of their slots.
#[derive(Default)]
pub(super) struct Block {
    pub bytes: Vec<u8>,
    /// That of the last record.
    slot: u32,
}

impl Block {
    pub fn push(&mut self, Slot { number, since, bytes }: Slot<'_>) {
        let header = [u64::from(number - self.slot), bytes.len() as u64, since.0];
        self.bytes.extend_from_slice(header.map(u64::to_le_bytes).as_flattened());
        self.bytes.extend_from_slice(bytes);
        self.slot = number;
    }

    pub fn clear(&mut self) {
        self.bytes.clear();
        self.slot = 0;
    }
}

/// The records of a block.
pub(super) fn slots(mut block: &[u8], is_dated: bool) -> Result<Vec<Slot<'_>>, Fault> {
    let mut slots: Vec<Slot<'_>> = Vec::new();
    while !block.is_empty() {
        let slot = take_slot(&mut block, slots.last().map_or(0, |it| it.number), is_dated);
        slots.push(slot.ok_or_else(|| blobs::unreadable(Table::Segments))?);
    }
    Ok(slots)
}

fn take_slot<'a>(block: &mut &'a [u8], before: u32, is_dated: bool) -> Option<Slot<'a>> {
    let mut number = || block.split_off(..8)?.try_into().ok().map(u64::from_le_bytes);
    let (gap, len) = (u32::try_from(number()?).ok()?, usize::try_from(number()?).ok()?);
    let since = if is_dated { Since(number()?) } else { Since::UNKNOWN };
    Some(Slot { number: before.checked_add(gap)?, since, bytes: block.split_off(..len)? })
}

/// The records of `settled` and of `changes`, both in order. A change overrides.
pub(super) fn merge<'a>(
    settled: Vec<Slot<'a>>,
    changes: impl Iterator<Item = Slot<'a>>,
) -> impl Iterator<Item = Slot<'a>> {
    let (mut settled, mut changes) = (settled.into_iter().peekable(), changes.peekable());
    std::iter::from_fn(move || {
        let Some(next) = changes.peek().map(|change| change.number) else { return settled.next() };
        settled.next_if(|it| it.number < next).or_else(|| {
            settled.next_if(|it| it.number == next);
            changes.next()
        })
    })
}

/// The plain bytes of all records, with those that are overridden.
pub(in crate::store) fn plain_bytes(from: &ReadTransaction) -> Result<u64, Fault> {
    let mut sum = 0_u64;
    if format(from)? == 1 {
        for table in FIRST_TABLES {
            sum = sum.saturating_add(from.open_table(table)?.last()?.map_or(0, |it| it.0.value()));
        }
        return Ok(sum);
    }
    for table in [Table::Segments, Table::Changes] {
        for blob in blobs::read(from, table, 0..=LAST)? {
            sum += blob?.plain_len()? as u64;
        }
    }
    Ok(sum)
}

/// Visits the latest record of each slot from `first` on, in order.
pub(in crate::store) fn each(
    from: &ReadTransaction,
    first: u32,
    mut visit: impl FnMut(Slot<'_>) -> Result<ControlFlow<()>, Fault>,
) -> Result<(), Fault> {
    let is_dated = format(from)? > 1;
    let [settled, changes]: [Blocks; 2] = if is_dated {
        let start = blobs::at_or_before(from, Table::Segments, first.into())?.unwrap_or(0);
        [blocks(from, Table::Segments, start)?, blocks(from, Table::Changes, 0)?]
    } else {
        [first_blocks(from, FIRST_TABLES[0])?, first_blocks(from, FIRST_TABLES[1])?]
    };
    let blocks: Vec<_> = changes.collect::<Result<_, _>>()?;
    let mut changes = Vec::new();
    for block in blocks.iter().rev() {
        changes.append(&mut slots(block, is_dated)?);
    }
    changes.sort_by_key(|slot| slot.number);
    changes.dedup_by_key(|slot| slot.number);

    let mut changes = &changes[..];
    for block in settled.map(Some).chain([None]) {
        let block = block.transpose()?;
        let settled = slots(block.as_deref().unwrap_or_default(), is_dated)?;
        let last = settled.last().map_or(u32::MAX, |slot| slot.number);
        let own;
        (own, changes) = changes.split_at(changes.partition_point(|slot| slot.number <= last));
        for slot in merge(settled, own.iter().copied()).filter(|slot| slot.number >= first) {
            if visit(slot)?.is_break() {
                return Ok(());
            }
        }
    }
    Ok(())
}

type Blocks = Box<dyn Iterator<Item = Result<Vec<u8>, Fault>>>;

fn blocks(from: &ReadTransaction, table: Table, first: u64) -> Result<Blocks, Fault> {
    Ok(Box::new(blobs::read(from, table, first..=LAST)?.map(|blob| blob?.plain())))
}

fn first_blocks(from: &ReadTransaction, table: Definition<'_>) -> Result<Blocks, Fault> {
    let mut start = 0;
    Ok(Box::new(from.open_table(table)?.range_owned(..)?.map(move |entry| {
        let (end, block) = entry?;
        let len = end.value().wrapping_sub(std::mem::replace(&mut start, end.value()));
        let plain = usize::try_from(len).ok().and_then(|len| blobs::expand(block.value(), len));
        plain.ok_or_else(|| blobs::unreadable(Table::Segments))
    })))
}
