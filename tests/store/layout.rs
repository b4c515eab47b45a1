//! The file under load: merging a little at a time, and one sync for a small commit.

use std::collections::BTreeMap;

use fsm_runtime::store::{Archive, ErrorKind, Options, Retention};
use fsm_runtime::{Coordinator, Store};

use crate::disk::{Change, Disk};
use crate::orders::{Order, note, open, place};
use crate::{Account, balance, deposit, open_account};

fn notes(store: &Store<Order>) -> BTreeMap<u64, Vec<String>> {
    store.machines().map(|(_, order)| (order.number, order.notes.clone())).collect()
}

#[test]
fn merging_keeps_every_machine_and_the_file_near_their_size() {
    const ORDERS: u64 = 900;
    let (mut random, mut disk) = (fastrand::Rng::with_seed(1), Disk::default());
    let options = || Options::new().history(Retention::OFF);
    let held =
        |disk: &Disk| Archive::open_on(disk.after_crash()).unwrap().info().unwrap().held_bytes;
    let (mut store, mut model) = (open(&disk, options()), BTreeMap::new());
    for round in 0..150 {
        // Now and then, only the orders of one segment change.
        let reach = if round % 50 < 40 { ORDERS } else { 20 };
        for _ in 0..random.usize(1..80) {
            let number = random.u64(..reach);
            if let Some(id) = store.find::<Order>(&number) {
                store.coordinator_mut().cancel(id);
                model.remove(&number);
            }
            if random.u8(..8) > 0 {
                // Large, so that few make several segments, and quick to compress.
                let text = format!("{:x}{}", random.u128(..), " ".repeat(random.usize(..2000)));
                place(&mut store, number);
                store.coordinator_mut().handle_event(note(number, &text));
                model.insert(number, vec![text]);
            }
        }
        store.commit().unwrap();
        if round % 37 == 36 {
            disk = disk.after_crash();
            store = open(&disk, options());
            assert!(notes(&store) == model, "round {round}");
        }
    }

    let (fresh, mut shop) = (Disk::default(), Coordinator::new("shop"));
    std::mem::swap(&mut shop, open(&disk.after_crash(), options()).coordinator_mut());
    drop(options().open_on(fresh.clone(), shop).unwrap());
    assert!(held(&disk) < 2 * held(&fresh), "{} of {}", held(&disk), held(&fresh));
}

fn bank(disk: &Disk) -> Result<Store<Account>, fsm_runtime::store::Error> {
    Options::new().open_on(disk.clone(), Coordinator::new("bank"))
}

/// A store whose account 1 has had `count` deposits of 1, each in a commit.
fn with_deposits(disk: &Disk, count: u64) -> Store<Account> {
    let mut store = bank(disk).unwrap();
    open_account(&mut store, 1);
    (0..count).for_each(|_| add_one(&mut store).unwrap());
    store
}

fn add_one(store: &mut Store<Account>) -> Result<(), fsm_runtime::store::Error> {
    store.coordinator_mut().handle_event(deposit(1, 1));
    store.commit()
}

#[test]
fn a_small_commit_syncs_once() {
    let disk = Disk::default();
    let mut store = with_deposits(&disk, 20);
    let before = disk.syncs();
    (0..100).for_each(|_| add_one(&mut store).unwrap());
    // The file grows now and then.
    assert!((100..110).contains(&(disk.syncs() - before)), "{}", disk.syncs() - before);
}

#[test]
fn damage_to_any_page_of_the_last_commit_does_not_undo_it() {
    let disk = Disk::default();
    let mut store = with_deposits(&disk, 5);
    let before = disk.after_crash().bytes();
    add_one(&mut store).unwrap();
    let after = disk.after_crash().bytes();
    assert_eq!(before.len(), after.len());

    let mut mended = 0;
    for (page, (old, new)) in before.chunks(4096).zip(after.chunks(4096)).enumerate() {
        let Some(at) = old.iter().zip(new).position(|(old, new)| old != new) else { continue };
        let mut bytes = after.clone();
        bytes[page * 4096 + at] ^= 1;
        let damaged = Disk::holding(bytes.clone());
        let archive = Archive::open_on(damaged.clone()).map(|it| it.info().unwrap().unconfirmed);
        assert!(damaged.bytes() == bytes);
        match bank(&damaged) {
            Ok(store) => {
                assert_eq!((balance(&store, 1), archive.unwrap()), (Some(6), 6), "page {page}");
                assert_eq!(balance(&bank(&damaged.after_crash()).unwrap(), 1), Some(6));
                mended += 1;
            }
            Err(error) => assert!(matches!(error.kind(), ErrorKind::Damaged(_)), "{error}"),
        }
    }
    assert!(mended > 3, "{mended}");
}

#[test]
fn power_may_fail_within_any_small_commit() {
    let (mut random, mut disk) = (fastrand::Rng::with_seed(2), Disk::default());
    let (mut store, mut kept) = (with_deposits(&disk, 1), [0, 0]);
    for _ in 0..40 {
        (0..random.u8(..3)).for_each(|_| add_one(&mut store).unwrap());
        let sure = balance(&store, 1).unwrap();
        disk.fail_after(0);
        add_one(&mut store).unwrap_err();
        // A failed commit spoils its copy last of all, which a loss of power would not.
        disk = disk.after_power_failure(|change| match change {
            Change::Write { data, .. } if data.iter().all(|&byte| byte == 0) => false,
            _ => random.bool(),
        });
        store = bank(&disk).unwrap();
        let found = balance(&store, 1).unwrap();
        kept[(found - sure) as usize] += 1;
        let steps = store.history(store.find::<Account>(&1).unwrap()).unwrap().steps;
        assert_eq!(steps.len() as u64, found + 1);
    }
    assert!(kept.iter().all(|&count| count > 5), "{kept:?}");
}
