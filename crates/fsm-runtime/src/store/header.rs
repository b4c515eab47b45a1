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

/// Checks the geometry, by which redb reserves memory and lays out the file. Gives the flags to
/// open it with, if they are not the file's own.
pub(super) fn check(file: &LockedFile) -> Result<Option<u8>, Fault> {
    let header = file.read(0, LEN)?;
    if !GEOMETRY.iter().all(|&(at, value)| header[at..].starts_with(&value.to_le_bytes())) {
        return Err(Fault(ErrorKind::damaged("its header is not that of a store")));
    }
    // One bit says which commit is current. If it names the older, then it has flipped, or else a
    // crash cut the newer short. With these flags redb takes the newer if its checksums hold.
    let [first, second] =
        NUMBERS_AT.map(|at| header[at..].first_chunk().copied().map(u64::from_le_bytes));
    let flags = header[FLAGS_AT as usize];
    let names_older = if flags & SECOND_IS_CURRENT == 0 { first < second } else { second < first };
    Ok(names_older.then_some(flags & !TWO_PHASE | NEEDS_RECOVERY))
}
