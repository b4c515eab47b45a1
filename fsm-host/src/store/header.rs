//! The start of redb's header, which no checksum covers.

use redb::StorageBackend;

use super::error::{ErrorKind, Fault};
use super::file::LockedFile;

/// The flags, the geometry, and two commits of 128 bytes each.
const LEN: usize = 320;
pub(super) const FLAGS_AT: u64 = 9;
const SECOND_IS_CURRENT: u8 = 1;
const NEEDS_RECOVERY: u8 = 2;
const TWO_PHASE: u8 = 4;
/// The size of a page, and a region's pages of header and of data: the same in every store.
const GEOMETRY: [(usize, u32); 3] = [(12, 4096), (16, 130), (20, 1 << 20)];
/// The number of each commit.
const NUMBERS_AT: [usize; 2] = [168, 296];

/// What redb should find at [`FLAGS_AT`].
pub(super) struct Flags {
    /// They have it check the current commit's own checksum, which it skips in a closed file.
    pub wary: u8,
    /// If the current commit is the older, then a bit has flipped, or else a crash cut the newer
    /// short. With these redb takes the newer, provided that all its checksums hold.
    pub for_newer: Option<u8>,
}

/// Checks the geometry, by which redb reserves memory and lays out the file.
pub(super) fn check(file: &LockedFile) -> Result<Flags, Fault> {
    let header = file.read(0, LEN)?;
    if !GEOMETRY.iter().all(|&(at, value)| header[at..].starts_with(&value.to_le_bytes())) {
        return Err(Fault(ErrorKind::damaged("its header is not that of a store")));
    }
    let [first, second] =
        NUMBERS_AT.map(|at| header[at..].first_chunk().copied().map(u64::from_le_bytes));
    let flags = header[FLAGS_AT as usize];
    let names_older = if flags & SECOND_IS_CURRENT == 0 { first < second } else { second < first };
    let wary = flags | NEEDS_RECOVERY;
    Ok(Flags { wary, for_newer: names_older.then_some(wary & !TWO_PHASE) })
}
