//! Each machine as its last step left it, so that the next step can be undone.

use std::time::Duration;

use fsm_engine::{InputOf, MachineId, Protocol};
use hashbrown::HashMap;

use super::chronicle::Stepped;
use super::report::Report;

/// How many buffers wait for reuse between commits.
const MOST_SPARE: usize = 8192;

/// A store's format, as steps need it. An error tells why a value cannot be saved or read.
pub(crate) trait Saver<P: Protocol>: Send + Sync {
    /// Writes a live machine's record. `check` asks to be sure that it can be read back.
    fn save_machine(
        &mut self,
        machine: (MachineId, bool, &P),
        check: bool,
        to: &mut Vec<u8>,
    ) -> Result<(), String>;
    fn load_machine(&self, bytes: &[u8]) -> Result<P, String>;
    fn save_input(&mut self, input: &InputOf<P>, to: &mut Vec<u8>) -> Result<(), String>;
    fn load_input(&self, bytes: &[u8]) -> Result<InputOf<P>, String>;
    fn check_finished(&mut self, id: MachineId, machine: &P) -> Result<(), String>;
    fn check_report(&mut self, report: &Report<P>) -> Result<(), String>;
    fn check_published(&mut self, event: &P::Event) -> Result<(), String>;
    /// Adds a step's entry to history.
    fn write_step(&mut self, step: Stepped<'_, P>, to: &mut Vec<u8>);
    /// Moves a machine's running timeouts and beats later.
    fn postpone(&self, machine: &mut P, by: Duration);
    /// The saved form of the key that a saved input carries for this script.
    fn key_in(&self, script: usize, input: &[u8]) -> Option<Vec<u8>>;
}

/// A machine's record.
pub(crate) struct Checkpoint {
    pub bytes: Vec<u8>,
    /// Whether it differs from that of the last commit.
    pub is_new: bool,
}

pub(super) struct Checkpoints<P> {
    pub saver: Box<dyn Saver<P>>,
    /// Of the machines that have had a step since the last commit.
    latest: HashMap<MachineId, Checkpoint>,
    spare: Vec<Vec<u8>>,
}

impl<P: Protocol> Checkpoints<P> {
    pub fn new(saver: Box<dyn Saver<P>>) -> Self {
        Self { saver, latest: HashMap::new(), spare: Vec::new() }
    }

    pub fn get(&self, id: MachineId) -> Option<&Checkpoint> {
        self.latest.get(&id)
    }

    /// As [`get`](Self::get), with the saver lent too.
    pub fn saver_and(&mut self, id: MachineId) -> (&mut dyn Saver<P>, Option<&Checkpoint>) {
        (&mut *self.saver, self.latest.get(&id))
    }

    /// Makes sure that a machine has a checkpoint, before its step.
    pub fn ensure(&mut self, machine: (MachineId, bool, &P)) -> Result<(), String> {
        if let hashbrown::hash_map::Entry::Vacant(entry) = self.latest.entry(machine.0) {
            let mut bytes = self.spare.pop().unwrap_or_default();
            self.saver.save_machine(machine, false, &mut bytes)?;
            entry.insert(Checkpoint { bytes, is_new: false });
        }
        Ok(())
    }

    /// Moves a machine's checkpoint to the end of its step. On an error it stays where it was.
    pub fn renew(&mut self, machine: (MachineId, bool, &P)) -> Result<(), String> {
        let mut bytes = self.spare.pop().unwrap_or_default();
        self.saver.save_machine(machine, true, &mut bytes)?;
        let latest = self.latest.entry(machine.0);
        let latest = latest.or_insert(Checkpoint { bytes: Vec::new(), is_new: true });
        latest.is_new |= latest.bytes != bytes;
        self.spare.push(std::mem::replace(&mut latest.bytes, bytes));
        Ok(())
    }

    /// The machine as of its checkpoint.
    pub fn restore(&self, id: MachineId) -> Option<P> {
        self.saver.load_machine(&self.latest.get(&id)?.bytes).ok()
    }

    /// Forgets a machine that has ended.
    pub fn forget(&mut self, id: MachineId) {
        self.spare.extend(self.latest.remove(&id).map(|it| it.bytes));
    }

    /// Forgets all, since a commit has them.
    pub fn clear(&mut self) {
        if !self.latest.is_empty() {
            // Emptying a table takes time for its capacity.
            let len = self.latest.len();
            self.spare.extend(self.latest.drain().map(|(_, it)| it.bytes));
            self.latest.shrink_to(4 * len);
            self.spare.truncate(MOST_SPARE);
        }
    }
}
