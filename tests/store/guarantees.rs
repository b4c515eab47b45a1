//! What a commit keeps, and what the lack of one undoes.

use std::time::Duration;

use fsm_runtime::store::{Handled, Options};
use fsm_runtime::{Coordinator, Store, Time};

use crate::*;

#[test]
fn a_round_is_kept_or_undone_as_a_whole() {
    let place = Place::new();
    let mut store = place.open();
    let id = open_account(&mut store, 1);
    store.handle("first", None, deposit(1, 10));
    store.commit().unwrap();
    let released = outputs(&mut store);
    open_account(&mut store, 2);
    store.handle("second", None, deposit(1, 5));
    assert_eq!(outputs(&mut store), []);
    drop(store);

    let mut store = place.open();
    assert_eq!(
        (balance(&store, 1), balance(&store, 2), store.shared().opened),
        (Some(10), None, 1)
    );
    assert_eq!(outputs(&mut store), released);
    assert_eq!(store.handle("first", None, deposit(1, 10)), Handled::Repeat);
    assert_eq!(store.handle("second", None, deposit(1, 5)), Handled::Taken(id));
    assert_eq!(store.handle("second", None, deposit(1, 5)), Handled::Repeat);
    assert_eq!(store.handle("third", None, deposit(2, 5)), Handled::DeadLetter);
    assert_eq!(balance(&store, 1), Some(15));
}

#[test]
fn every_kind_of_report_comes_again_under_its_id_until_it_is_confirmed() {
    let place = Place::new();
    let mut store = place.open();
    (1..=2).for_each(|number| _ = open_account(&mut store, number));
    let (close, audit) = (AccountEvent::Close { number: 1 }, AccountEvent::Audit { number: 2 });
    for event in [deposit(1, 10), close, deposit(1, 1), audit] {
        store.coordinator_mut().handle_event(event);
    }
    store.commit().unwrap();
    let mut released = outputs(&mut store);
    assert_eq!(released.len(), 4);
    store.confirm(released.remove(1).0);
    store.confirm(OutputId { store: !released[0].0.store, ..released[0].0 });
    store.commit().unwrap();
    drop(store);

    let mut store = place.open();
    assert_eq!(outputs(&mut store), released);
    released.iter().for_each(|(id, _)| store.confirm(*id));
    store.commit().unwrap();
    drop(store);

    let mut store = place.open();
    assert!(open_account(&mut store, 1).get() > 2, "ids 1 and 2 are spent");
    store.coordinator_mut().handle_event(deposit(1, 1));
    store.commit().unwrap();
    let [(next, _)] = outputs(&mut store)[..] else { panic!("only the new receipt is left") };
    assert!(next > released[2].0);
}

#[test]
fn a_timer_that_came_due_while_the_store_was_closed_fires_once() {
    let place = Place::new();
    let mut store = place.open();
    let id = open_account(&mut store, 1);
    store.commit().unwrap();
    drop(store);
    std::thread::sleep(Duration::from_millis(200));
    for fires in [true, false] {
        let mut store = place.open();
        assert_eq!(store.tick(), fires);
        store.commit().unwrap();
        assert_eq!((store.get(id).unwrap().reminders, outputs(&mut store).len()), (1, 1));
    }
}

#[test]
fn the_initial_coordinator_counts_only_for_a_new_store() {
    let place = Place::new();
    std::fs::write(&place.path, "").unwrap();
    for number in [1, 2] {
        let mut initial = Coordinator::<Account>::new("bank");
        initial.advance_to(Time::from_secs(number));
        initial.handle_event(AccountEvent::Open { number });
        initial.handle_event(deposit(number, 7));
        let mut store = Store::open(&place.path, initial).unwrap();
        assert_eq!(
            (store.len(), balance(&store, 1), store.now()),
            (1, Some(7), Time::from_secs(1))
        );
        store.commit().unwrap();
        assert_eq!(outputs(&mut store).len(), 1);
    }
}

#[test]
fn the_latest_ids_are_remembered_and_older_ones_forgotten() {
    let place = Place::new();
    let open =
        || Options::new().remember_inputs(5).open(&place.path, Coordinator::<Account>::new("bank"));
    let mut store = open().unwrap();
    for id in 0..20_u8 {
        assert!(store.admit([id]));
        if id % 2 == 1 {
            store.commit().unwrap();
        }
    }
    let known = |mut store: Store<_>| (0..20).filter(|&id| !store.admit([id])).collect::<Vec<_>>();
    assert_eq!(known(store), [14, 15, 16, 17, 18, 19]);
    assert_eq!(known(open().unwrap()), [14, 15, 16, 17, 18, 19]);
}

#[test]
fn only_what_has_changed_is_written() {
    let place = Place::new();
    let mut store = place.open();
    (0..3000).for_each(|number| _ = open_account(&mut store, number));
    store.commit().unwrap();
    let before = place.bytes();
    store.coordinator_mut().advance(Duration::from_millis(1));
    store.commit().unwrap();
    assert!(place.bytes() == before);

    store.handle("one", None, deposit(7, 1));
    store.commit().unwrap();
    let after = place.bytes();
    let pages = after.chunks(4096).zip(before.chunks(4096)).filter(|(new, old)| new != old).count();
    assert!((1..20).contains(&pages), "{pages} pages");
}

#[test]
fn a_store_that_is_reopened_at_random_agrees_with_a_coordinator_that_never_stopped() {
    let (place, mut random) = (Place::new(), fastrand::Rng::with_seed(3));
    let (mut store, mut model) = (place.open(), Coordinator::<Account>::new("bank"));
    let mut uncommitted = Vec::new();
    for _ in 0..600 {
        let number = random.u64(..12);
        let choice = random.u8(..4);
        let event = move || match choice {
            0 => AccountEvent::Open { number },
            1 => AccountEvent::Close { number },
            _ => deposit(number, 1),
        };
        store.coordinator_mut().handle_event(event());
        uncommitted.push(event());
        match random.u8(..60) {
            0 => {
                drop(store);
                store = place.open();
                uncommitted.clear();
            }
            1..8 => {
                store.commit().unwrap();
                uncommitted.drain(..).for_each(|event| _ = model.handle_event(event));
            }
            _ => continue,
        }
        assert!((0..12).all(|number| balance(&store, number) == balance(&model, number)));
        assert_eq!(store.shared(), model.shared());
    }
}

#[test]
fn the_latest_change_wins_before_and_after_changes_are_moved_in_bulk() {
    let place = Place::new();
    let mut store = place.open();
    (0..300).for_each(|number| _ = open_account(&mut store, number));
    for cents in 1..=9 {
        store.coordinator_mut().handle_batch((0..300).map(|number| (None, deposit(number, 1))));
        store.coordinator_mut().drain().for_each(drop);
        store.commit().unwrap();
        drop(store);
        store = place.open();
        assert!((0..300).all(|number| balance(&store, number) == Some(cents)));
    }
}

#[test]
fn scattered_changes_are_merged_with_the_machines_between_them() {
    let (place, mut random) = (Place::new(), fastrand::Rng::with_seed(5));
    let (mut store, mut model) = (place.open(), Coordinator::<Account>::new("bank"));
    for round in 1..=30 {
        for _ in 0..400 {
            let (number, choice) = (random.u64(..100 * round), random.u8(..5));
            for agent in [store.coordinator_mut(), &mut model] {
                agent.handle_event(match choice {
                    0 | 1 => AccountEvent::Open { number },
                    2 => AccountEvent::Close { number },
                    _ => deposit(number, round),
                });
                agent.drain().for_each(drop);
            }
        }
        store.commit().unwrap();
        if round % 3 == 0 {
            drop(store);
            store = place.open();
            assert!((0..3000).all(|number| balance(&store, number) == balance(&model, number)));
        }
    }
}

fsm_script! {
    Script: Album
    Derive: Serialize, Deserialize
    States: <open>
    StartState: open
    Variables:
        text: String
    Rules:
        open | EventReceived("Write") -> { self.text = noise() }
}

fn noise() -> String {
    std::iter::repeat_with(fastrand::alphanumeric).take(100_000).collect()
}

#[test]
fn old_versions_of_a_large_machine_do_not_pile_up() {
    let place = Place::new();
    let mut store = Store::open(&place.path, Coordinator::<Album>::new("shelf")).unwrap();
    store.coordinator_mut().start(Album::new).unwrap();
    for _ in 0..60 {
        store.coordinator_mut().handle_event(AlbumEvent::Write).unwrap();
        store.commit().unwrap();
    }
    assert!(place.bytes().len() < 3 << 20, "{}", place.bytes().len());
}

#[test]
fn a_file_does_not_repeat_the_names_for_each_machine() {
    let (place, mut bank) = (Place::new(), Coordinator::<Account>::new("bank"));
    (0..20_000).for_each(|number| _ = bank.handle_event(AccountEvent::Open { number }));
    drop(Store::open(&place.path, bank).unwrap());
    let mentions = place.bytes().windows(9).filter(|it| it == b"reminders").count();
    assert!((1..200).contains(&mentions), "{mentions}");
}
