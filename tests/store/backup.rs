//! Backups of a running store, and reports of progress.

use std::sync::mpsc;

use fsm_runtime::store::{Archive, ErrorKind, Handled, Lookup, Options, Progress, Task};
use fsm_runtime::{Coordinator, Driver, Store};

use crate::museum::Museum;
use crate::orders::{self, Order, OrderEvent};
use crate::{Account, Place, balance, deposit, open_account, outputs};

#[test]
fn a_backup_is_of_one_commit_though_others_are_made_meanwhile() {
    let (place, copy) = (Place::new(), Place::new());
    let mut store = place.open();
    (0..50).for_each(|number| _ = open_account(&mut store, number));
    store.handle("before", None, deposit(7, 1));
    store.commit().unwrap();
    let (unconfirmed, reader, mut commits) = (outputs(&mut store), store.reader(), 0);
    let commit_meanwhile = |progress: Progress| {
        assert_eq!(copy.path.exists(), progress.done == progress.total);
        (0..50).for_each(|number| {
            _ = store.handle([commits, number as u8], None, deposit(number, 10))
        });
        store.commit().unwrap();
        commits += 1;
    };
    reader.back_up(&copy.path, commit_meanwhile).unwrap();
    assert!(commits > 3);

    let mut restored = copy.open();
    assert_eq!([0, 7].map(|number| balance(&restored, number)), [Some(0), Some(1)]);
    assert_eq!(outputs(&mut restored), unconfirmed);
    assert_eq!(restored.history(Lookup::key::<Account>(&7)).unwrap().steps.len(), 2);
    assert_eq!(restored.handle("before", None, deposit(7, 1)), Handled::Repeat);
    assert!(matches!(restored.handle([0, 0], None, deposit(0, 10)), Handled::Taken(_)));
    restored.commit().unwrap();
    let (new, originals) = (outputs(&mut restored)[0].0, outputs(&mut store));
    assert!(originals.iter().all(|(id, _)| *id != new));
}

#[test]
fn a_backup_holds_no_secret_of_a_machine_that_has_ended() {
    // Compression leaves a text alone in which nothing recurs.
    const CARDS: [&str; 2] = ["QZXJ7KWV9MBYF3GH", "H5GFYB2MVW8KJXZQ"];
    let (place, copy) = (Place::new(), Place::new());
    let mut store = Store::open(&place.path, Coordinator::<Order>::new("shop")).unwrap();
    let ids = [0, 1].map(|number| {
        let card = CARDS[number as usize].into();
        store.coordinator_mut().handle_event(OrderEvent::Place { number, card }).unwrap()
    });
    store.commit().unwrap();
    store.coordinator_mut().cancel(ids[0]);
    store.commit().unwrap();
    while let Some((id, _)) = store.next_output() {
        store.confirm(id);
    }
    store.commit().unwrap();
    store.back_up(&copy.path, drop).unwrap();

    let held = |place: &Place| {
        let bytes = place.bytes();
        CARDS.map(|card| bytes.windows(card.len()).any(|it| it == card.as_bytes()))
    };
    assert_eq!((held(&place), held(&copy)), ([true, true], [false, true]));
    let mut restored = Store::open(&copy.path, Coordinator::<Order>::new("shop")).unwrap();
    assert_eq!(restored.status(ids[1]).unwrap().since, store.status(ids[1]).unwrap().since);
    orders::place(&mut restored, 2);
    restored.commit().unwrap();
    drop(restored);
    assert_eq!(Archive::open(&copy.path).unwrap().info().unwrap().machines, 2);
}

#[test]
fn a_backup_replaces_no_file_and_leaves_nothing_if_it_fails() {
    let (place, copy) = (Place::new(), Place::new());
    let store = place.open();
    let before = place.bytes();
    let error = store.back_up(&place.path, drop).unwrap_err();
    assert!(error.to_string().ends_with("a backup replaces no file") && place.bytes() == before);
    let error = store.back_up(copy.path.join("nowhere"), drop).unwrap_err();
    assert!(error.to_string().contains("nowhere"), "{error}");

    let (reader, (begun, has_begun)) = (store.reader(), mpsc::channel());
    let closer = std::thread::spawn(move || has_begun.recv().map(|()| drop(store)));
    let wait_for_the_close = |_| {
        _ = begun.send(());
        while reader.is_open() {
            std::thread::yield_now();
        }
    };
    let error = reader.back_up(&copy.path, wait_for_the_close).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::Closed), "{error}");
    closer.join().unwrap().unwrap();
    assert_eq!(copy.path.parent().unwrap().read_dir().unwrap().count(), 0);
    place.open();
}

#[cfg(unix)]
#[tokio::test]
async fn a_handle_backs_up_all_that_it_sent_and_as_privately() {
    use std::os::unix::fs::PermissionsExt;

    let (place, copy) = (Place::new(), Place::new());
    let mut store = place.open();
    std::fs::set_permissions(&place.path, PermissionsExt::from_mode(0o600)).unwrap();
    open_account(&mut store, 1);
    let (bank, driver) = Driver::with_store(store, |_, _| {}).build();
    let path = copy.path.clone();
    let operator = async move {
        bank.send(deposit(1, 5)).await.unwrap();
        bank.back_up(path, drop).await.unwrap().unwrap();
    };
    tokio::join!(driver.run(), operator).0.unwrap();
    assert_eq!(balance(&copy.open(), 1), Some(5));
    assert_eq!(copy.path.metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

/// The tasks that `work` reports, in order. Each must move forward, and the last must end.
fn tasks(work: impl FnOnce(Box<dyn FnMut(Progress) + Send>)) -> Vec<Task> {
    let (tell, told) = mpsc::channel();
    work(Box::new(move |progress| tell.send(progress).unwrap()));
    let told: Vec<_> = told.try_iter().collect();
    let by_task = told.chunk_by(|first, second| first.task == second.task);
    for reports in by_task.clone() {
        assert!(reports.is_sorted_by_key(|it| it.done) && reports.len() <= 202, "{reports:?}");
    }
    assert!(told.iter().any(|it| 0 < it.done && it.done < it.total));
    assert_eq!(told.last().map(|it| it.done), told.last().map(|it| it.total));
    by_task.map(|reports| reports[0].task).collect()
}

mod later {
    fsm_runtime::fsm_script! {
        Script: Account
        Derive: Serialize, Deserialize
        Allow: dead_end
        States: <open>
        StartState: open
        Variables: number: u64
        SharedVariables: opened: u32
    }
}

#[test]
fn long_work_reports_its_progress() {
    use Task::{BackingUp, Checking, Creating, Loading, Migrating, Upgrading};

    let (place, mut bank) = (Place::new(), Coordinator::<Account>::new("bank"));
    (0..300).for_each(|number| _ = bank.handle_event(crate::AccountEvent::Open { number }));
    let created = tasks(|it| drop(Options::new().on_progress(it).open(&place.path, bank).unwrap()));
    assert_eq!(created, [Creating, Checking, Loading]);
    let copy = Place::new();
    assert_eq!(tasks(|it| place.open().back_up(&copy.path, it).unwrap()), [BackingUp]);
    assert_eq!(tasks(|it| drop(Archive::open_with_progress(&copy.path, it).unwrap())), [Checking]);

    let migrating = Options::new().migrate(|record| {
        record.remove("machine.Account.variables.cents")?;
        record.remove("machine.Account.variables.reminders")
    });
    let bank = Coordinator::<later::Account>::new("bank");
    let migrated = tasks(|it| drop(migrating.on_progress(it).open(&place.path, bank).unwrap()));
    assert_eq!(migrated, [Checking, Loading, Migrating]);

    let old = Place::holding(include_bytes!("fixtures/museum-1.redb.zlib"));
    let museum = Coordinator::<Museum>::new("museum");
    let upgraded =
        tasks(|it| drop(Options::new().on_progress(it).open(&old.path, museum).unwrap()));
    assert_eq!(upgraded, [Checking, Loading, Upgrading]);
}
