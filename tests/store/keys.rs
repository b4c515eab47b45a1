//! Keys that are computed, absent or contradicted, in steps that can be undone.

use fsm_runtime::{Coordinator, DeadReason, Report, Store, fsm_script};

use crate::Place;

fsm_script! {
    Script: Case
    Derive: Serialize, Deserialize
    States: <open>
    StartState: open
    Key: case
    Variables: case: Option<u32>
    InitiateBy:
        event:File(number: Option<u32>) -> { self.case = number }, Emit(Filed)
        event:Risk(case: Option<u32>, fails: bool) -> { assert!(!fails); self.case = case }
    Events: event:Note(case: u32) out:Filed
    Rules: open | EventReceived(Note) -> noFunction
}

fn open(place: &Place) -> Store<Case> {
    Store::open(&place.path, Coordinator::new("court")).unwrap()
}

#[test]
fn a_second_machine_with_a_computed_key_leaves_only_a_dead_letter() {
    let place = Place::new();
    let mut store = open(&place);
    let court = store.coordinator_mut();
    let ids =
        [None, None, Some(7), Some(7)].map(|number| court.handle_event(CaseEvent::File { number }));
    assert_eq!(court.handle(ids[2], CaseEvent::Note { case: 8 }), None);
    store.commit().unwrap();
    drop(store);

    let mut store = open(&place);
    let reports: Vec<_> = std::iter::from_fn(|| store.next_output()).map(|(_, it)| it).collect();
    assert!(matches!(
        reports[..],
        [
            Report::Emit { .. },
            Report::Emit { .. },
            Report::Emit { .. },
            Report::DeadLetter { reason: DeadReason::KeyInUse, .. },
            Report::DeadLetter { reason: DeadReason::WrongKey, .. },
        ]
    ));
    let court = store.coordinator_mut();
    assert_eq!((court.len(), court.handle_event(CaseEvent::Note { case: 7 })), (3, ids[2]));
}

#[test]
fn a_suspension_holds_a_key_that_is_some_and_none_that_is_none() {
    let place = Place::new();
    let mut store = open(&place);
    let court = store.coordinator_mut();
    let [_, seventh] =
        [None, Some(7)].map(|case| court.handle_event(CaseEvent::Risk { case, fails: true }));
    court.handle_event(CaseEvent::Risk { case: None, fails: false });
    assert_eq!((court.suspended().count(), court.len()), (2, 1));
    assert_eq!(court.handle_event(CaseEvent::Note { case: 7 }), seventh);
}
