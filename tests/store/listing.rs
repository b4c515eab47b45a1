//! Which machines there are and since when: from a store, from a handle and from a file.

use std::ops::ControlFlow;
use std::time::Duration;

use fsm_runtime::store::{
    Archive, ErrorKind, Filter, Lookup, Options, Page, Retention, Status, Timestamp,
};
use fsm_runtime::{Abort, Coordinator, Driver, Store};
use serde_json::{json, to_value};
use tokio::time::advance;

use crate::Place;
use crate::disk::Disk;
use crate::museum::{Museum, MuseumEvent};
use crate::orders::{CARD, Order, OrderEvent, note, open, outline, pay, place};
use crate::system::System;

const MINUTE: Duration = Duration::from_secs(60);

fn keys(machines: &[Status]) -> Vec<u64> {
    machines.iter().map(|it| it.key.as_ref().unwrap().get("").unwrap()).collect()
}

/// The keys on all pages.
fn paged(filter: Filter, list: impl Fn(&Filter) -> Page) -> Vec<u64> {
    let (mut page, mut all) = (list(&filter), Vec::new());
    loop {
        all.extend(keys(&page.machines));
        let Some(next) = page.next else { return all };
        page = list(&filter.clone().after(next));
    }
}

#[tokio::test(start_paused = true)]
async fn since_when_moves_only_with_the_state_and_outlives_the_process() {
    let (_system, disk) = (System::install(1), Disk::default());
    let (start, mut store) =
        (Timestamp::now(), open(&disk, Options::new().history(Retention::OFF)));
    let [idle, paying] = [1, 2].map(|number| place(&mut store, number));
    assert_eq!(store.status(idle).unwrap().since, Some(start));
    store.commit().unwrap();
    advance(MINUTE).await;
    store.tick();
    store.coordinator_mut().handle_event(note(1, "internal"));
    store.coordinator_mut().handle_event(OrderEvent::Nudge { number: 1 });
    pay(&mut store, 2);
    advance(MINUTE).await;

    let again = open(&disk.after_crash(), Options::new());
    let archive = Archive::open_on(disk.after_crash()).unwrap();
    for (id, state, since, deadline) in [(idle, "placed", 0, 3600), (paying, "charging", 60, 65)] {
        let status = store.status(id).unwrap();
        let seconds = |time: Option<Timestamp>| time.unwrap().since(start).as_secs();
        let found = (&*status.states[0], seconds(status.since), seconds(status.deadline));
        assert_eq!(found, (state, since, deadline));
        assert_eq!(again.status(id).as_ref(), Some(&status));
        assert_eq!(archive.status(id).unwrap().as_ref(), Some(&status));
        assert!(!to_value(&status).unwrap().to_string().contains(CARD));
    }
    let variables = to_value(store.status(idle).unwrap().variables).unwrap();
    assert_eq!(variables, json!({"no": 1, "card": "<secret>", "notes": ["internal"]}));
}

#[tokio::test(start_paused = true)]
async fn a_store_and_its_file_give_the_same_pages() {
    let (_system, disk) = (System::install(1), Disk::default());
    let mut store = open(&disk, Options::new());
    let ids: Vec<_> = (0..9).map(|number| place(&mut store, number)).collect();
    pay(&mut store, 1);
    advance(MINUTE).await;
    store.coordinator_mut().cancel(ids[2]);
    _ = [4, 7].map(|number| pay(&mut store, number));

    let archive = Archive::open_on(disk.after_crash()).unwrap();
    assert_eq!((store.status(ids[2]), archive.status(ids[2]).unwrap()), (None, None));
    let all = [0, 1, 3, 4, 5, 6, 7, 8];
    for (filter, expected) in [
        (Filter::new(), &all[..]),
        (Filter::new().script("Order").state("open"), &all),
        (Filter::new().state("charging"), &[1, 4, 7]),
        (Filter::new().state("charging").older_than(MINUTE), &[1]),
        (Filter::new().older_than(2 * MINUTE), &[]),
        (Filter::new().key("5"), &[5]),
        (Filter::new().script("Other"), &[]),
        (Filter::new().state("other"), &[]),
    ] {
        let filter = filter.limit(2);
        assert_eq!(keys(&store.list(&filter).machines), expected[..expected.len().min(2)]);
        assert_eq!(paged(filter.clone(), |it| store.list(it)), expected, "{filter:?}");
        assert_eq!(paged(filter.clone(), |it| archive.list(it).unwrap()), expected, "{filter:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_handle_answers_while_input_goes_on() {
    let _system = System::install(1);
    let mut store = open(&Disk::default(), Options::new());
    (0..600).for_each(|number| _ = place(&mut store, number));
    let (shop, driver) = Driver::with_store(store, |_, _| {}).build();
    let questions = async move {
        // The first part of the page is over before the last order is reached.
        let (page, _) = tokio::join!(shop.list(Filter::new().limit(1000)), async {
            tokio::task::yield_now().await;
            shop.send(note(599, "meanwhile")).await.unwrap();
        });
        let page = page.unwrap();
        assert_eq!((keys(&page.machines), page.next), (Vec::from_iter(0..600), None));
        assert_eq!(
            page.machines[599].variables.get::<Vec<String>>("notes").unwrap(),
            ["meanwhile"]
        );

        let order = shop.get::<Order>(&599).await.unwrap().unwrap();
        assert_eq!((&*order.card, order.notes.len()), (CARD, 1));
        assert!(shop.get::<Order>(&600).await.unwrap().is_none());
        let status = shop.status::<Order>(&599).await.unwrap().unwrap();
        assert_eq!(shop.status_of(status.id).await.unwrap(), Some(status));
        shop.send(note(599, "not awaited")).await.unwrap();
        let history = shop.history(Lookup::key::<Order>(&599)).await.unwrap().unwrap();
        assert_eq!(
            outline(&history),
            ["Place: started", "Note: placed stays", "Note: placed stays"]
        );
    };
    tokio::join!(driver.run(), questions).0.unwrap();
}

#[test]
fn a_file_is_read_without_its_script_and_no_byte_changes() {
    let (live, crashed) = (Place::new(), Place::new());
    assert!(matches!(Archive::open(&live.path).unwrap_err().kind(), ErrorKind::Io(_)));
    let mut store = Store::open(&live.path, Coordinator::<Order>::new("shop")).unwrap();
    let [id, _] = [1, 2].map(|number| place(&mut store, number));
    store.coordinator_mut().handle_event(note(1, "bug"));
    store.coordinator_mut().handle_event(OrderEvent::Place { number: 2, card: CARD.into() });
    store.commit().unwrap();
    let outputs = Vec::from_iter(std::iter::from_fn(|| Some(store.next_output()?.0)));
    assert!(matches!(Archive::open(&live.path).unwrap_err().kind(), ErrorKind::InUse));
    std::fs::write(&crashed.path, live.bytes()).unwrap();
    drop(store);

    for place in [live, crashed] {
        let before = place.bytes();
        let [archive, _second] = [(); 2].map(|()| Archive::open(&place.path).unwrap());
        let error = Store::open(&place.path, Coordinator::<Order>::new("shop")).unwrap_err();
        assert!(matches!(error.kind(), ErrorKind::InUse));
        let info = archive.info().unwrap();
        assert_eq!((info.format, info.machines, info.suspended, info.unconfirmed), (2, 2, 1, 2));
        assert_eq!((&*info.counts[0].state, info.counts[0].machines), ("placed", 2));
        let status = archive.status(id).unwrap().unwrap();
        assert_eq!(
            (status.suspension, status.deadline),
            (Some(Abort::Panicked("a bug".into())), None)
        );
        let held = archive.suspended().unwrap().remove(0);
        let input = r#"event Note {"number": 1, "text": "bug"}"#;
        assert_eq!((held.id, held.inputs[0].to_string()), (id, input.into()));
        let unconfirmed = archive.unconfirmed().unwrap();
        assert_eq!(Vec::from_iter(unconfirmed.iter().map(|it| it.id)), outputs);
        let card = unconfirmed[1].report.get::<String>("dead_letter.item.event.Place.card");
        assert_eq!(card.unwrap(), "<secret>");
        assert_eq!(archive.history(id).unwrap().steps.len(), 2);
        drop(archive);
        assert!(place.bytes() == before);
    }
}

#[test]
fn a_file_of_format_1_is_read_as_it_is_and_its_machines_have_no_age() {
    let place = Place::holding(include_bytes!("fixtures/museum-1-crashed.redb.zlib"));
    let (before, archive) = (place.bytes(), Archive::open(&place.path).unwrap());
    let info = archive.info().unwrap();
    assert_eq!((info.format, info.machines, info.scripts.len()), (1, 1493, 0));
    let mut found = Vec::new();
    let filter = Filter::new().script("Visitor").key("5000").older_than(MINUTE);
    let visit = |status| {
        found.push(status);
        ControlFlow::Continue(())
    };
    archive.each(&filter, visit).unwrap();
    let [visitor] = &found[..] else { panic!("{found:?}") };
    assert_eq!(
        (visitor.variables.get("rooms").ok(), &visitor.key, visitor.since),
        (Some(1), &None, None)
    );
    assert!(archive.history(visitor.id).unwrap().steps.is_empty());
    drop(archive);
    assert!(place.bytes() == before);

    let mut store = Store::open(&place.path, Coordinator::<Museum>::new("museum")).unwrap();
    store.coordinator_mut().handle_event(MuseumEvent::Admit { number: 6000 });
    store.commit().unwrap();
    drop(store);
    let archive = Archive::open(&place.path).unwrap();
    let since = |key| archive.list(&Filter::new().key(key)).unwrap().machines.remove(0).since;
    assert_eq!((since("5000"), since("6000").is_some()), (None, true));
}

fsm_runtime::fsm_script! {
    Script: Car
    Derive: Serialize, Deserialize
    Allow: dead_end
    States: <on[parallel]<drive<stopped moving> door<shut ajar>>>
    StartState: on
    Events: event:Go  event:Open  event:Reset
    Rules:
        stopped | EventReceived(Go) | moving
        shut    | EventReceived(Open) | ajar
        on      | EventReceived(Reset) | <stopped shut>
}

#[tokio::test(start_paused = true)]
async fn a_machine_with_regions_shows_every_leaf_and_moves_with_any() {
    let (_system, disk) = (System::install(1), Disk::default());
    let mut store = disk.open(Coordinator::<Car>::new("garage"));
    let id = store.coordinator_mut().start(Car::new).unwrap();
    for (event, door) in [(CarEvent::Open, "ajar"), (CarEvent::Reset, "shut")] {
        advance(MINUTE).await;
        store.coordinator_mut().handle_event_for(id, event);
        store.commit().unwrap();
        let archive = Archive::open_on(disk.after_crash()).unwrap();
        let (status, filter) = (store.status(id).unwrap(), Filter::new().state(door));
        assert_eq!(status.states, ["stopped", door]);
        assert_eq!(status.since, Some(Timestamp::now()));
        assert_eq!(store.history(id).unwrap().steps.last().unwrap().states, status.states);
        assert_eq!(archive.list(&filter).unwrap(), store.list(&filter));
        assert_eq!(store.list(&filter).machines, [status]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_state_has_its_own_age_whatever_other_regions_do() {
    let (_system, mut disk) = (System::install(1), Disk::default());
    let (start, mut store) = (Timestamp::now(), disk.open(Coordinator::<Car>::new("garage")));
    let id = store.coordinator_mut().start(Car::new).unwrap();
    store.commit().unwrap();
    let steps = [
        (CarEvent::Open, [("on", 1), ("stopped", 1), ("ajar", 0)]),
        (CarEvent::Go, [("on", 2), ("moving", 0), ("ajar", 1)]),
        (CarEvent::Reset, [("on", 3), ("stopped", 0), ("shut", 0)]),
    ];
    for (event, ages) in steps {
        advance(MINUTE).await;
        store.coordinator_mut().handle_event_for(id, event);
        store.commit().unwrap();
        let archive = Archive::open_on(disk.after_crash()).unwrap();
        for (state, minutes) in ages {
            for (age, count) in [(minutes, 1), (minutes + 1, 0)] {
                let filter = Filter::new().state(state).older_than(age * MINUTE);
                assert_eq!(store.list(&filter).machines.len(), count, "{filter:?}");
                assert_eq!(archive.list(&filter).unwrap(), store.list(&filter));
            }
        }
        assert_eq!(store.list(&Filter::new().older_than(MINUTE)).machines, []);
        disk = disk.after_crash();
        store = disk.open(Coordinator::<Car>::new("garage"));
        assert_eq!(store.status(id).unwrap().stays["on"], Some(start));
    }
    store.coordinator_mut().cancel(id);
    let next = store.coordinator_mut().start(Car::new).unwrap();
    assert!(store.status(next).unwrap().stays.is_empty());
}
