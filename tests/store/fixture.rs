//! A file of format 1, which every release must open. Never write it again.
//!
//! It was made of [`initial`], and has had a commit for each of [`ROUNDS`], with the number as the
//! input's id. Its first report is confirmed. So it has settled and recent machines, every kind of
//! report, and input ids.

use std::collections::BTreeMap;

use fsm_runtime::store::Handled;
use fsm_runtime::{Coordinator, Store};
use serde_json::{Value, to_value};

use crate::Place;
use crate::museum::{Museum, MuseumEvent, museum};

const ROUNDS: [fn() -> MuseumEvent; 4] = [
    || MuseumEvent::Walk { number: 100 },
    || MuseumEvent::Leave { number: 1500 },
    || MuseumEvent::Walk { number: 100 },
    || MuseumEvent::Walk { number: 2000 },
];

/// Enough machines for several blocks.
fn initial() -> Coordinator<Museum> {
    let mut museum = museum();
    (10..2500).for_each(|number| _ = museum.handle_event(MuseumEvent::Admit { number }));
    museum
}

/// Its snapshot, with the order of the machines left out.
fn tree(museum: &Coordinator<Museum>) -> (BTreeMap<String, Value>, Value) {
    let mut tree = to_value(museum).unwrap();
    let Value::Array(machines) = tree["machines"].take() else { panic!("no list of machines") };
    (machines.into_iter().map(|it| (it["id"].to_string(), it)).collect(), tree)
}

#[test]
fn a_file_of_format_1_opens() {
    let place = Place::holding(include_bytes!("fixtures/museum-1.redb.zlib"));
    let mut store = Store::open(&place.path, Coordinator::<Museum>::new("museum")).unwrap();

    let mut model = initial();
    for (id, event) in (0..).zip(ROUNDS) {
        model.handle_event(event());
        assert_eq!(store.handle([id], None, event()), Handled::Repeat);
    }
    let expected: Vec<_> = (0..).zip(model.drain().map(|it| it.to_string())).skip(1).collect();
    let released = std::iter::from_fn(|| store.next_output());
    assert_eq!(released.map(|(id, it)| (id.number, it.to_string())).collect::<Vec<_>>(), expected);
    assert!(tree(&store) == tree(&model));

    assert!(matches!(store.handle("new", None, ROUNDS[0]()), Handled::Taken(_)));
    store.commit().unwrap();
    assert_eq!(store.next_output().unwrap().0.number, expected.len() as u64 + 1);
}
