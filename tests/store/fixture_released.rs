//! Files that commit 2a6bc06 wrote, with redb 2.6. Never write them again.
//!
//! A program built on that commit made a store of [`museum`] and visitors 10 to 1499, whose blocks
//! are settled. It appended to them with a commit for each of these, as `input 0` to `input 5`:
//! `Walk(100)`, `Leave(700)`, `Admit(5000)`, `Walk(100)`, `Leave(9999)` and `Walk(5000)`. It
//! confirmed the first report, and ran `Walk(10)` as `uncommitted`. One file was copied then, as a
//! crash would leave it, and the other after the store was dropped.

use fsm_runtime::store::Handled;
use fsm_runtime::{Coordinator, Report, Store};
use serde_json::{Value, to_value};

use crate::Place;
use crate::museum::{Museum, MuseumEvent, MuseumOutput, Visitor, museum};

fn open(place: &Place) -> Store<Museum> {
    Store::open(&place.path, Coordinator::new("museum")).unwrap()
}

fn visitor(store: &Store<Museum>, number: u32) -> Option<(u64, u32)> {
    let id = store.find::<Visitor>(&number)?;
    let Museum::Visitor(visitor) = store.get(id)? else { return None };
    Some((id.get(), visitor.rooms))
}

fn hall(museum: &Coordinator<Museum>) -> Value {
    let hall = museum.machines().find(|(_, it)| matches!(it, Museum::Hall(_)));
    let Some((_, Museum::Hall(hall))) = hall else { panic!("no hall") };
    to_value(hall).unwrap()
}

fn opens_whole_and_goes_on(packed: &[u8]) {
    let place = Place::holding(packed);
    let mut store = open(&place);

    assert_eq!((store.len(), store.shared().visits), (1493, 1494));
    assert_eq!(hall(&store), hall(&museum()));
    for number in (11..1500).filter(|it| ![100, 700].contains(it)) {
        assert_eq!(visitor(&store, number), Some((u64::from(number) - 6, 0)));
    }
    assert_eq!(
        [10, 100, 700, 5000].map(|number| visitor(&store, number)),
        [Some((1 << 32 | 3, 0)), Some((94, 2)), None, Some((1 << 32 | 694, 1))]
    );

    let mut expected: Vec<_> = museum().drain().map(|it| it.to_string()).collect();
    expected.extend(
        [
            "machine 4 emits `Ticket`",
            "machine 94 emits `Ticket`",
            "machine 694 finished in `gone`",
            "machine 94 emits `Ticket`",
            "`Leave` is a dead letter: no machine listens for it, and it starts none",
            "machine 4294967990 emits `Ticket`",
        ]
        .map(String::from),
    );
    for (number, expected) in expected.iter().enumerate().skip(1) {
        let (id, report) = store.next_output().unwrap();
        assert_eq!(format!("{id} {report}"), format!("70a882813c55a51a-{number} {expected}"));
        store.confirm(id);
    }
    assert!(store.next_output().is_none());

    let walk = || MuseumEvent::Walk { number: 10 };
    for input in 0..6 {
        assert_eq!(store.handle(format!("input {input}"), None, walk()), Handled::Repeat);
    }
    assert!(matches!(store.handle("uncommitted", None, walk()), Handled::Taken(_)));
    store.commit().unwrap();
    drop(store);

    let mut store = open(&place);
    assert_eq!((store.len(), visitor(&store, 10)), (1493, Some((1 << 32 | 3, 1))));
    let ticket = store.next_output().unwrap().1;
    assert!(matches!(ticket, Report::Emit { item: MuseumOutput::Ticket { number: 10 }, .. }));
    assert!(store.next_output().is_none());
}

#[test]
fn a_closed_file_of_the_first_release_opens_whole() {
    opens_whole_and_goes_on(include_bytes!("fixtures/museum-1-closed.redb.zlib"));
}

#[test]
fn a_crashed_file_of_the_first_release_opens_whole() {
    opens_whole_and_goes_on(include_bytes!("fixtures/museum-1-crashed.redb.zlib"));
}
