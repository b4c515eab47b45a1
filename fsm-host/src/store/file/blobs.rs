//! Large values, compressed and cut into pieces that each fill a page.
//!
//! redb gives a value a power of two of pages, which would waste a third of the file. It also
//! verifies checksums only at an opening, so a blob has its own, lest a merge or a backup pass off
//! later damage as sound.
//!
//! A blob is two little-endian `u64`s, the checksum of the rest and the plain length, and then one
//! LZ4 block. A piece's key is the blob's number above the piece's.

use std::hash::Hasher;
use std::ops::RangeInclusive;

use redb::ReadTransaction;
use siphasher::sip::SipHasher13;

use super::edits::Edits;
use super::tables::Table;
use crate::store::error::{ErrorKind, Fault};

/// A page of 4 KiB, less room for its header and the key.
const PIECE_BYTES: usize = 4064;
const PIECE_BITS: u32 = 20;
pub(super) const LAST: u64 = u64::MAX >> PIECE_BITS;
const HEADER_BYTES: usize = 16;
/// The most that LZ4 can make of a byte.
const MOST_EXPANSION: usize = 255;

pub(super) fn checksum(key: [u64; 2], bytes: &[u8]) -> u64 {
    let mut hasher = SipHasher13::new_with_keys(key[0], key[1]);
    hasher.write(bytes);
    hasher.finish()
}

/// Adds a blob under a number that has none, and gives the bytes that it takes.
pub(super) fn put(edits: &mut Edits, table: Table, number: u64, plain: &[u8]) -> u64 {
    let header = [0, plain.len() as u64].map(u64::to_le_bytes);
    let mut bytes = [header.as_flattened(), &lz4_flex::block::compress(plain)].concat();
    let sum = checksum([0, number], &bytes[8..]);
    bytes[..8].copy_from_slice(&sum.to_le_bytes());
    for (key, piece) in (number << PIECE_BITS..).zip(bytes.chunks(PIECE_BYTES)) {
        edits.put(table, key, piece);
    }
    bytes.len() as u64
}

pub(super) fn remove(edits: &mut Edits, table: Table, numbers: RangeInclusive<u64>) {
    let keys = keys(numbers);
    edits.remove(table, *keys.start(), *keys.end());
}

fn keys(numbers: RangeInclusive<u64>) -> RangeInclusive<u64> {
    numbers.start() << PIECE_BITS..=numbers.end() << PIECE_BITS | ((1 << PIECE_BITS) - 1)
}

/// A blob as it is stored.
pub(super) struct Blob {
    pub number: u64,
    pub bytes: Vec<u8>,
    table: Table,
}

impl Blob {
    fn header(&self, position: usize) -> Option<u64> {
        Some(u64::from_le_bytes(*self.bytes.as_chunks().0.get(position)?))
    }

    pub fn verify(&self) -> Result<(), Fault> {
        let sum = self.bytes.get(8..).map(|rest| checksum([0, self.number], rest));
        sum.filter(|&sum| self.header(0) == Some(sum)).map(drop).ok_or_else(|| self.unreadable())
    }

    /// What it says its plain length is, if that can be so.
    pub fn plain_len(&self) -> Result<usize, Fault> {
        let len = self.header(1).and_then(|len| usize::try_from(len).ok());
        len.filter(|len| len / MOST_EXPANSION <= self.bytes.len()).ok_or_else(|| self.unreadable())
    }

    pub fn plain(&self) -> Result<Vec<u8>, Fault> {
        self.verify()?;
        let len = self.plain_len()?;
        expand(&self.bytes[HEADER_BYTES..], len).ok_or_else(|| self.unreadable())
    }

    fn unreadable(&self) -> Fault {
        unreadable(self.table)
    }
}

pub(super) fn unreadable(table: Table) -> Fault {
    let is_machines = matches!(table, Table::Segments | Table::Changes);
    let what = if is_machines { "machines" } else { "history" };
    Fault(ErrorKind::damaged(format_args!("a block of {what} cannot be read")))
}

/// What an LZ4 block holds, if it is one and that is at most `len` bytes.
pub(super) fn expand(block: &[u8], len: usize) -> Option<Vec<u8>> {
    (len / MOST_EXPANSION <= block.len()).then(|| lz4_flex::block::decompress(block, len).ok())?
}

/// The blobs with these numbers, in order.
pub(super) fn read(
    from: &ReadTransaction,
    table: Table,
    numbers: RangeInclusive<u64>,
) -> Result<impl Iterator<Item = Result<Blob, Fault>> + use<>, Fault> {
    let mut pieces = table.open(from)?.range_owned(keys(numbers))?.peekable();
    Ok(std::iter::from_fn(move || {
        let mut blob = match pieces.next()? {
            Ok((key, first)) => {
                Blob { number: key.value() >> PIECE_BITS, bytes: first.value().into(), table }
            }
            Err(error) => return Some(Err(error.into())),
        };
        while let Some(Ok((_, piece))) = pieces.next_if(|it| {
            it.as_ref().is_ok_and(|(key, _)| key.value() >> PIECE_BITS == blob.number)
        }) {
            blob.bytes.extend_from_slice(piece.value());
        }
        Some(Ok(blob))
    }))
}

/// The number of the last blob that is not past `number`.
pub(super) fn at_or_before(
    from: &ReadTransaction,
    table: Table,
    number: u64,
) -> Result<Option<u64>, Fault> {
    let last = table.open(from)?.range_owned(keys(0..=number.min(LAST)))?.next_back();
    Ok(last.transpose()?.map(|(key, _)| key.value() >> PIECE_BITS))
}
