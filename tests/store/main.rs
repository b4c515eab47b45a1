//! The store: its guarantees, its errors, and a file of format 1.

mod backup;
#[path = "../fakes/bank.rs"]
mod bank;
mod calls;
mod clocks;
mod deploys;
#[path = "../fakes/disk.rs"]
mod disk;
mod driven;
mod failures;
mod fixture;
mod fixture_released;
mod guarantees;
mod history;
mod identity;
mod keys;
mod layout;
mod listing;
mod metrics;
mod migration;
#[path = "../snapshot/museum.rs"]
mod museum;
mod orders;
mod power;
mod strays;
mod suspension;
#[path = "../fakes/system.rs"]
mod system;
mod values;

use std::path::PathBuf;

use fsm_runtime::store::{Error, OutputId};
use fsm_runtime::{Coordinator, MachineId, Store, fsm_script};
use tempfile::TempDir;

fsm_script! {
    Script: Account
    Derive: Debug, PartialEq, Serialize, Deserialize
    States: <open closed>
    StartState: open
    FinalStates: <closed>
    Key: number
    Parameters:
        number: u64
    Variables:
        cents: u64
        reminders: u32
    SharedVariables:
        opened: u32
    InitiateBy:
        event:Open(number: u64) -> { cx.shared.opened += 1 }
    Events:
        event:Deposit(number: u64, cents: u64)
        event:Audit(number: u64)
        event:Close(number: u64)
        out:Receipt(number: u64, balance: u64)
        out:Reminder
    Rules:
        open | EventReceived(Deposit(_, cents))
            -> { self.cents += cents }, Emit(Receipt(self.number, self.cents))
        open | EventReceived(Audit) -> { assert!(self.cents > 0, "nothing to audit") }
        open | Timeout(200ms) -> { self.reminders += 1 }, Emit(Reminder)
        open | EventReceived(Close) | closed
}

/// A place for a store, which is removed with it.
struct Place {
    path: PathBuf,
    _directory: TempDir,
}

impl Place {
    fn new() -> Self {
        let directory = tempfile::tempdir().unwrap();
        Self { path: directory.path().join("the bänk.redb"), _directory: directory }
    }

    /// With a file that was compressed.
    fn holding(packed: &[u8]) -> Self {
        let place = Self::new();
        let file = miniz_oxide::inflate::decompress_to_vec_zlib(packed).unwrap();
        std::fs::write(&place.path, file).unwrap();
        place
    }

    fn try_open(&self) -> Result<Store<Account>, Error> {
        Store::open(&self.path, Coordinator::new("bank"))
    }

    #[track_caller]
    fn open(&self) -> Store<Account> {
        self.try_open().unwrap()
    }

    fn bytes(&self) -> Vec<u8> {
        std::fs::read(&self.path).unwrap()
    }
}

fn deposit(number: u64, cents: u64) -> AccountEvent {
    AccountEvent::Deposit { number, cents }
}

fn open_account(store: &mut Store<Account>, number: u64) -> MachineId {
    store.coordinator_mut().handle_event(AccountEvent::Open { number }).unwrap()
}

fn balance(bank: &Coordinator<Account>, number: u64) -> Option<u64> {
    Some(bank.get(bank.find::<Account>(&number)?)?.cents)
}

/// What has been released, without confirming it.
fn outputs(store: &mut Store<Account>) -> Vec<(OutputId, String)> {
    let released = std::iter::from_fn(|| store.next_output());
    released.map(|(id, report)| (id, report.to_string())).collect()
}
