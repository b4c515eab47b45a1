//! What one transaction does to the tables, as bytes that can be copied and applied again.
//!
//! Each edit is a byte for its table, a byte for its kind, and two little-endian `u64`s: a key, and
//! the length of the value that follows, or the last key that is removed.

use redb::{Database, WriteTransaction};

use super::tables::Table;
use crate::store::error::{ErrorKind, Fault};

const PUT: u8 = 0;
const REMOVE: u8 = 1;

#[derive(Default)]
pub(super) struct Edits(pub Vec<u8>);

impl Edits {
    pub fn put(&mut self, table: Table, key: u64, value: &[u8]) {
        self.push(table, PUT, [key, value.len() as u64]);
        self.0.extend_from_slice(value);
    }

    /// Removes the keys from `first` to `last`, with both.
    pub fn remove(&mut self, table: Table, first: u64, last: u64) {
        self.push(table, REMOVE, [first, last]);
    }

    fn push(&mut self, table: Table, kind: u8, numbers: [u64; 2]) {
        self.0.extend([table as u8, kind]);
        self.0.extend(numbers.map(u64::to_le_bytes).as_flattened());
    }

    pub fn apply(&self, transaction: &WriteTransaction) -> Result<(), Fault> {
        let unreadable = || Fault(ErrorKind::damaged("the copy of a commit cannot be read"));
        let (mut tables, mut rest) = (Table::ALL.map(|_| None), &self.0[..]);
        while !rest.is_empty() {
            let (table, kind, [key, other]) = take_header(&mut rest).ok_or_else(unreadable)?;
            let table = match &mut tables[table as usize] {
                Some(open) => open,
                closed => closed.insert(transaction.open_table(table.definition())?),
            };
            if kind == PUT {
                table.insert(key, rest.split_off(..other as usize).ok_or_else(unreadable)?)?;
            } else if key == other {
                table.remove(key)?;
            } else {
                table.retain_in(key..=other, |_, _| false)?;
            }
        }
        Ok(())
    }

    /// Makes these edits a transaction of their own, and [seals](seal) it.
    pub fn commit_sealed(&self, database: &Database) -> Result<(), Fault> {
        let transaction = database.begin_write()?;
        self.apply(&transaction)?;
        transaction.commit()?;
        seal(database)
    }
}

fn take_header(bytes: &mut &[u8]) -> Option<(Table, u8, [u64; 2])> {
    let &[table, kind] = bytes.split_off(..2)? else { return None };
    let mut number = || bytes.split_off(..8)?.try_into().ok().map(u64::from_le_bytes);
    Some((*Table::ALL.get(usize::from(table))?, kind, [number()?, number()?]))
}

/// Makes sure that no later damage can undo the last commit unnoticed.
///
/// redb keeps its last two commits, and takes damage to the newer for a crash within it. After an
/// empty commit both hold the same. Its two-phase commit would sync as often, and leave the choice
/// between them to one bit that no checksum covers.
pub(super) fn seal(database: &Database) -> Result<(), Fault> {
    Ok(database.begin_write()?.commit()?)
}
