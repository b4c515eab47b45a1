//! No id is ever used for two things, and a step that changes nothing writes nothing.

use fsm_runtime::store::Handled;

use crate::disk::Disk;
use crate::*;

fn open(disk: &Disk) -> Store<Account> {
    disk.open(Coordinator::new("bank"))
}

#[test]
fn an_id_from_another_file_names_no_machine() {
    let old = open_account(&mut open(&Disk::default()), 1);
    let mut store = open(&Disk::default());
    open_account(&mut store, 1);
    assert_eq!(store.handle("late", Some(old), deposit(1, 5)), Handled::DeadLetter);
}

#[test]
fn a_restored_backup_keeps_its_old_ids_and_gives_no_later_one_again() {
    let disk = Disk::default();
    let mut store = open(&disk);
    open_account(&mut store, 1);
    store.handle("close", None, AccountEvent::Close { number: 1 });
    store.commit().unwrap();
    let (backup, before) = (disk.after_crash(), outputs(&mut store)[0].0);

    let go_on = |mut store: Store<Account>| {
        let machines = [2, 3].map(|number| open_account(&mut store, number));
        store.handle("deposit", None, deposit(2, 5));
        store.commit().unwrap();
        (machines, outputs(&mut store).into_iter().map(|(id, _)| id).collect::<Vec<_>>())
    };
    let (lost_machines, lost_outputs) = go_on(store);
    let (machines, outputs) = go_on(open(&backup));
    assert!(machines.iter().all(|id| !lost_machines.contains(id)));
    assert!(outputs[0] == before && outputs[1] != lost_outputs[0], "{outputs:?}");

    let again = crate::outputs(&mut open(&backup.after_crash()));
    assert!(again.iter().map(|(id, _)| id).eq(&outputs));
}

fsm_script! {
    Script: Waiter
    Derive: Serialize, Deserialize
    States: <waiting served>
    StartState: waiting
    FinalStates: <served>
    SharedVariables: is_ready: bool
    Rules: waiting | { cx.shared.is_ready } | served
}

#[test]
fn a_machine_that_waits_on_a_condition_is_not_written() {
    let disk = Disk::default();
    let mut store = disk.open(Coordinator::<Waiter>::new(""));
    store.coordinator_mut().start(Waiter::new).unwrap();
    store.commit().unwrap();
    disk.fail_after(0);
    for _ in 0..10 {
        store.tick();
        store.commit().unwrap();
    }
    store.coordinator_mut().shared_mut().is_ready = true;
    assert!(store.tick() && store.commit().is_err());
}
