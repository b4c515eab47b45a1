//! Spare copies of the last two commits, past the end of the database.
//!
//! After a single sync, damage to redb's last commit looks like a crash within it, and redb goes
//! back to the one before. A [seal](super::edits::seal) rules that out, at the price of a second
//! sync. So a small commit is instead written twice under one sync: to the database, and here. If
//! either copy is whole the commit stands, and if neither is, it was never acknowledged.
//!
//! The file has this trailer only while it is open, or after a crash. Its length shows that.
//!
//! A copy starts on a page, with little-endian `u64`s: a mark, a checksum of the rest under the
//! store's secret key, the commit's number and the length of its edits, which follow.

use std::io;
use std::sync::{Arc, Mutex};

use redb::{BackendError, StorageBackend};

use super::blobs::checksum;
use super::edits::Edits;
use super::lock::LockedFile;
use crate::store::error::Fault;
use crate::store::lock;

/// The length of a database is a multiple of this.
const PAGE: u64 = 4096;
/// The room for one copy.
const ROOM: u64 = 16 * PAGE;
const TRAILER: u64 = 2 * ROOM + 512;
const MARK: u64 = u64::from_le_bytes(*b"fsm copy");
const HEADER_BYTES: usize = 32;

/// A file that shows redb all but its trailer. Its clones are the same.
#[derive(Clone, Debug)]
pub(in crate::store) struct SparedFile {
    file: LockedFile,
    state: Arc<Mutex<State>>,
}

#[derive(Debug)]
struct State {
    /// That of the database.
    len: u64,
    has_trailer: bool,
    /// What each room holds, so that it can move with the end of the file.
    copies: [Vec<u8>; 2],
    /// Whether it has, since the last copy was written.
    has_moved: bool,
}

impl SparedFile {
    pub fn new(file: LockedFile) -> Result<Self, Fault> {
        let whole = file.len()?;
        let has_trailer = whole > TRAILER && (whole - TRAILER).is_multiple_of(PAGE);
        let len = if has_trailer { whole - TRAILER } else { whole };
        let state = State { len, has_trailer, copies: Default::default(), has_moved: false };
        Ok(Self { file, state: Arc::new(Mutex::new(state)) })
    }

    /// The copies that a crash has left, oldest first, with their commits' numbers.
    pub(super) fn recover(&self, key: [u64; 2]) -> Result<Vec<(u64, Edits)>, Fault> {
        let (state, mut found) = (&mut *lock(&self.state), Vec::new());
        let (mut at, mut lowest) = (if state.has_trailer { state.len + ROOM } else { 0 }, PAGE);
        // If power failed while the file grew, the copies are still where its end was.
        while at >= lowest {
            if let Some((number, copy)) = self.read_copy(at, key)? {
                lowest = if found.is_empty() { at.saturating_sub(ROOM).max(PAGE) } else { lowest };
                found.push((number, Edits(copy[HEADER_BYTES..].into())));
                state.copies[(number % 2) as usize] = copy;
            }
            at -= PAGE;
        }
        found.sort_by_key(|&(number, _)| number);
        Ok(found)
    }

    fn read_copy(&self, at: u64, key: [u64; 2]) -> Result<Option<(u64, Vec<u8>)>, Fault> {
        let mut header = [0; HEADER_BYTES];
        self.file.read(at, &mut header)?;
        let [mark, sum, number, len] =
            [0, 1, 2, 3].map(|it| u64::from_le_bytes(header.as_chunks().0[it]));
        if mark != MARK || len > ROOM - HEADER_BYTES as u64 {
            return Ok(None);
        }
        let mut copy = vec![0; HEADER_BYTES + len as usize];
        self.file.read(at, &mut copy)?;
        Ok((checksum(key, &copy[16..]) == sum).then_some((number, copy)))
    }

    /// Gives the file an empty trailer. All its commits must be sealed.
    pub(super) fn attach(&self) -> Result<(), Fault> {
        let state = &mut *lock(&self.state);
        state.copies = Default::default();
        if !state.has_trailer {
            self.file.set_len(state.len + TRAILER)?;
            state.has_trailer = true;
            self.file.sync_data()?;
        }
        Ok(())
    }

    /// Cuts the trailer off a database that has been closed, which seals its last commit.
    pub(super) fn detach(&self) -> Result<(), Fault> {
        let state = &mut *lock(&self.state);
        state.has_trailer = false;
        Ok(self.file.set_len(state.len)?)
    }

    /// Writes the copy of a commit for the next sync, if there is room for it.
    pub(super) fn keep(&self, key: [u64; 2], number: u64, edits: &Edits) -> Result<bool, Fault> {
        let state = &mut *lock(&self.state);
        if (HEADER_BYTES + edits.0.len()) as u64 > ROOM {
            return Ok(false);
        }
        let copy = &mut state.copies[(number % 2) as usize];
        copy.clear();
        copy.extend([MARK, 0, number, edits.0.len() as u64].map(u64::to_le_bytes).as_flattened());
        copy.extend_from_slice(&edits.0);
        let sum = checksum(key, &copy[16..]);
        copy[8..16].copy_from_slice(&sum.to_le_bytes());
        state.has_moved = false;
        self.file.write(state.len + number % 2 * ROOM, copy)?;
        Ok(true)
    }

    /// Whether the last copy may not be on the disk, since the end of the file has moved.
    pub(super) fn has_moved(&self) -> bool {
        lock(&self.state).has_moved
    }

    /// Spoils the copy of a commit that has failed, so that an opening needs no room for it.
    pub(super) fn retract(&self, number: u64) {
        _ = self.file.write(lock(&self.state).len + number % 2 * ROOM, &[0; HEADER_BYTES]);
    }
}

impl StorageBackend for SparedFile {
    fn len(&self) -> Result<u64, BackendError> {
        Ok(lock(&self.state).len)
    }

    fn read(&self, offset: u64, out: &mut [u8]) -> Result<(), BackendError> {
        if offset.saturating_add(out.len() as u64) > self.len()? {
            return Err(io::Error::from(io::ErrorKind::UnexpectedEof).into());
        }
        self.file.read(offset, out)
    }

    fn set_len(&self, len: u64) -> Result<(), BackendError> {
        let state = &mut *lock(&self.state);
        self.file.set_len(if state.has_trailer { len + TRAILER } else { len })?;
        (state.len, state.has_moved) = (len, true);
        let copies = [len, len + ROOM].into_iter().zip(&state.copies);
        copies
            .filter(|(_, copy)| !copy.is_empty())
            .try_for_each(|(at, copy)| self.file.write(at, copy))
    }

    fn sync_data(&self) -> Result<(), BackendError> {
        self.file.sync_data()
    }

    fn write(&self, offset: u64, data: &[u8]) -> Result<(), BackendError> {
        self.file.write(offset, data)
    }
}
