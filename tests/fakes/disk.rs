//! A store's file in memory, which fails on demand.

use std::io;
use std::sync::{Arc, Mutex, MutexGuard};

use fsm_runtime::snapshot::Persistent;
use fsm_runtime::store::Options;
use fsm_runtime::{Coordinator, Store};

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
    /// What a loss of power would leave.
    synced: Vec<u8>,
    /// How many more syncs succeed.
    syncs_left: Option<usize>,
}

impl Disk {
    pub fn open<P: Persistent>(&self, initial: Coordinator<P>) -> Store<P> {
        Options::new().open_on(self.clone(), initial).unwrap()
    }

    /// Another disk, with what a loss of power would leave of this one now.
    pub fn after_crash(&self) -> Self {
        let synced = self.platter().synced.clone();
        let platter = Platter { written: synced.clone(), synced, syncs_left: None };
        Self { platter: Arc::new(Mutex::new(platter)), ..Self::default() }
    }

    /// Lets `count` more syncs succeed, and fails all after them. A commit takes two.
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

    fn platter(&self) -> MutexGuard<'_, Platter> {
        self.platter.lock().unwrap()
    }
}

impl redb::StorageBackend for Disk {
    fn len(&self) -> io::Result<u64> {
        Ok(self.platter().written.len() as u64)
    }

    fn read(&self, offset: u64, len: usize) -> io::Result<Vec<u8>> {
        let bytes =
            self.platter().written.get(offset as usize..offset as usize + len).map(Vec::from);
        bytes.ok_or(io::ErrorKind::UnexpectedEof.into())
    }

    fn set_len(&self, len: u64) -> io::Result<()> {
        let written = &mut self.platter().written;
        written.truncate(len as usize);
        written.extend_from_slice(&vec![0; len as usize - written.len()]);
        Ok(())
    }

    fn sync_data(&self, _: bool) -> io::Result<()> {
        drop(self.gate.lock().unwrap());
        let Platter { written, synced, syncs_left } = &mut *self.platter();
        if let Some(left) = syncs_left {
            *left = left.checked_sub(1).ok_or(io::ErrorKind::StorageFull)?;
        }
        synced.clone_from(written);
        Ok(())
    }

    fn write(&self, offset: u64, data: &[u8]) -> io::Result<()> {
        self.platter().written[offset as usize..][..data.len()].copy_from_slice(data);
        Ok(())
    }
}
