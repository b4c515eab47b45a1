//! A store's file in memory, which fails on demand.

#![allow(dead_code, reason = "each test program uses a part")]

use std::io;
use std::sync::{Arc, Mutex, MutexGuard};

use fsm_runtime::snapshot::Persistent;
use fsm_runtime::store::Options;
use fsm_runtime::{Coordinator, Store};
use redb::BackendError;

/// Its clones are the same disk.
#[derive(Clone, Debug, Default)]
pub struct Disk {
    platter: Arc<Mutex<Platter>>,
    /// Every sync passes through this.
    gate: Arc<Mutex<()>>,
}

#[derive(Debug, Default)]
struct Platter {
    written: Vec<u8>,
    synced: Vec<u8>,
    /// What makes `written` of `synced`.
    unsynced: Vec<Change>,
    /// How many more syncs succeed.
    syncs_left: Option<usize>,
    /// How many have.
    syncs: u64,
}

/// Something done to the file, which a loss of power may undo until it is synced.
#[derive(Debug)]
pub enum Change {
    Resize(usize),
    Write { offset: usize, data: Vec<u8> },
}

impl Change {
    /// What is written past the end of the file is lost.
    fn apply(&self, file: &mut Vec<u8>) {
        match self {
            Self::Resize(len) => {
                file.truncate(*len);
                file.extend_from_slice(&vec![0; len - file.len()]);
            }
            Self::Write { offset, data } => {
                if let Some(place) = file.get_mut(*offset..offset + data.len()) {
                    place.copy_from_slice(data);
                }
            }
        }
    }
}

impl Disk {
    pub fn open<P: Persistent>(&self, initial: Coordinator<P>) -> Store<P> {
        Options::new().open_on(self.clone(), initial).unwrap()
    }

    /// A disk that holds this file.
    pub fn holding(file: Vec<u8>) -> Self {
        let platter = Platter { written: file.clone(), synced: file, ..Platter::default() };
        Self { platter: Arc::new(Mutex::new(platter)), ..Self::default() }
    }

    /// Another disk, with only what has been synced of this one.
    pub fn after_crash(&self) -> Self {
        self.after_power_failure(|_| false)
    }

    /// Another disk, with what has been synced of this one and the later changes that `survive`.
    pub fn after_power_failure(&self, mut survive: impl FnMut(&Change) -> bool) -> Self {
        let platter = self.platter();
        let mut file = platter.synced.clone();
        platter.unsynced.iter().filter(|it| survive(it)).for_each(|it| it.apply(&mut file));
        Self::holding(file)
    }

    pub fn size(&self) -> usize {
        self.platter().written.len()
    }

    pub fn bytes(&self) -> Vec<u8> {
        self.platter().written.clone()
    }

    /// How many syncs have succeeded.
    pub fn syncs(&self) -> u64 {
        self.platter().syncs
    }

    /// Lets `count` more syncs succeed, and fails all after them. A small commit takes one, and a
    /// large one two. One that grows the file takes two, and one more each time that it does.
    pub fn fail_after(&self, count: usize) {
        self.platter().syncs_left = Some(count);
    }

    /// Makes every sync block until the sender is dropped.
    pub fn stall(&self) -> std::sync::mpsc::Sender<()> {
        let ((release, released), (stalled, is_stalled)) =
            (std::sync::mpsc::channel(), std::sync::mpsc::channel());
        let gate = Arc::clone(&self.gate);
        std::thread::spawn(move || {
            let _shut = gate.lock().unwrap();
            stalled.send(()).unwrap();
            _ = released.recv();
        });
        is_stalled.recv().unwrap();
        release
    }

    fn change(&self, change: Change) -> Result<(), BackendError> {
        let mut platter = self.platter();
        change.apply(&mut platter.written);
        platter.unsynced.push(change);
        Ok(())
    }

    fn platter(&self) -> MutexGuard<'_, Platter> {
        self.platter.lock().unwrap()
    }
}

impl redb::StorageBackend for Disk {
    fn len(&self) -> Result<u64, BackendError> {
        Ok(self.size() as u64)
    }

    fn read(&self, offset: u64, out: &mut [u8]) -> Result<(), BackendError> {
        let platter = self.platter();
        let bytes = platter.written.get(offset as usize..offset as usize + out.len());
        out.copy_from_slice(bytes.ok_or(io::Error::from(io::ErrorKind::UnexpectedEof))?);
        Ok(())
    }

    fn set_len(&self, len: u64) -> Result<(), BackendError> {
        self.change(Change::Resize(len as usize))
    }

    fn sync_data(&self) -> Result<(), BackendError> {
        drop(self.gate.lock().unwrap());
        let Platter { synced, unsynced, syncs_left, syncs, .. } = &mut *self.platter();
        if let Some(left) = syncs_left {
            *left = left.checked_sub(1).ok_or(io::Error::from(io::ErrorKind::StorageFull))?;
        }
        unsynced.drain(..).for_each(|change| change.apply(synced));
        *syncs += 1;
        Ok(())
    }

    fn write(&self, offset: u64, data: &[u8]) -> Result<(), BackendError> {
        assert!(offset as usize + data.len() <= self.size(), "a write past the end");
        self.change(Change::Write { offset: offset as usize, data: data.into() })
    }
}
