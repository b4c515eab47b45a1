//! Values and rules that go astray stop only their own machine, and nothing passes it by unseen.

use std::cell::Cell;

use fsm_runtime::store::{ErrorKind, Handled};
use fsm_runtime::{Abort, Coordinator, MachineId, Report, Store, fsm_script};
use serde::{Deserialize, Serialize};

use crate::disk::Disk;

thread_local! {
    /// Stands for a deploy that mends every bug below.
    static IS_FIXED: Cell<bool> = const { Cell::new(false) };
}

/// Reading one that is over 9 panics.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(from = "u8")]
pub struct Digit(u8);

impl From<u8> for Digit {
    fn from(number: u8) -> Self {
        assert!(number < 10 || IS_FIXED.get(), "not a digit");
        Self(number)
    }
}

fsm_script! {
    Script: Dial
    Derive: Debug, Serialize, Deserialize
    States: <on>
    StartState: on
    Key: dial
    Parameters: dial: u8
    Variables: digit: Digit, rings: u32, reading: Option<u8>
    SharedVariables: last: Digit
    InitiateBy: event:Fit(dial: u8)
    Events:
        event:Set(dial: u8, to: u8)  event:Share(dial: u8, to: u8)  event:Ring[broadcast]
        event:Jam(dial: u8)  event:Echo(dial: u8)  event:Ask(dial: u8)
        call:Read -> Option<Option<u8>>
    Capacity: [calls = 1]
    Rules:
        on | EventReceived(Set(_, to)) -> { self.digit = Digit(to) }
        on | EventReceived(Share(_, to)) -> { cx.shared.last = Digit(to) }
        on | EventReceived(Ring) -> { self.rings += 1 }
        on | EventReceived(Jam) -> { assert!(IS_FIXED.get(), "jammed") }
        on | EventReceived(Echo) AND { !IS_FIXED.get() } -> Raise(Echo(self.dial)), Raise(Echo(self.dial))
        on | EventReceived(Ask) -> Call(Read)
        on | Answered(Read(reading)) -> { self.reading = reading.flatten() }
}

use DialEvent::{Ask, Echo, Fit, Jam, Ring, Set, Share};

fn open(disk: &Disk) -> Store<Dial> {
    disk.open(Coordinator::new("panel"))
}

fn two_dials(disk: &Disk) -> (Store<Dial>, [MachineId; 2]) {
    let mut store = open(disk);
    let ids = [0, 1].map(|dial| store.coordinator_mut().handle_event(Fit { dial }).unwrap());
    (store, ids)
}

fn released(store: &mut Store<Dial>) -> Vec<Report<Dial>> {
    store.commit().unwrap();
    std::iter::from_fn(|| store.next_output()).map(|(_, report)| report).collect()
}

/// Rings once more than a suspended machine has room for, and gives whose dead letters that makes.
fn ring_past_the_room(store: &mut Store<Dial>, room: usize) -> Vec<Option<MachineId>> {
    (0..=room).for_each(|_| _ = store.coordinator_mut().handle_event(Ring));
    let dead = |report| if let Report::DeadLetter { id, .. } = report { Some(id) } else { None };
    released(store).into_iter().filter_map(dead).collect()
}

#[test]
fn a_record_whose_reading_panics_is_suspended_and_misses_no_broadcast() {
    let disk = Disk::default();
    let (mut store, [sound, broken]) = two_dials(&disk);
    store.coordinator_mut().handle_event(Set { dial: 1, to: 99 });
    store.commit().unwrap();

    let disk = disk.after_crash();
    let mut store = open(&disk);
    assert!(
        matches!(store.suspension(broken), Some(Abort::Unreadable(why)) if why.contains("digit"))
    );
    assert_eq!(ring_past_the_room(&mut store, 1024), [Some(broken)]);

    IS_FIXED.set(true);
    let mut store = open(&disk.after_crash());
    store.coordinator_mut().resume(broken).unwrap();
    assert_eq!([sound, broken].map(|id| store.get(id).unwrap().rings), [1025, 1024]);
}

#[test]
fn a_broadcast_is_a_dead_letter_for_a_machine_without_room_whichever_comes_first() {
    for dial in [0, 1] {
        let (mut store, ids) = two_dials(&Disk::default());
        store.coordinator_mut().handle_event(Jam { dial });
        assert_eq!(ring_past_the_room(&mut store, 1023), [Some(ids[usize::from(dial)])]);
    }
}

#[test]
fn shared_variables_that_could_not_be_read_back_never_reach_the_file() {
    let disk = Disk::default();
    let (mut store, _) = two_dials(&disk);
    store.coordinator_mut().handle_event(Share { dial: 0, to: 1 });
    store.commit().unwrap();
    store.coordinator_mut().handle_event(Share { dial: 0, to: 99 });
    assert!(matches!(store.commit().unwrap_err().kind(), ErrorKind::Unserializable { .. }));
    assert_eq!(open(&disk.after_crash()).shared().last.0, 1);
}

#[test]
fn rules_that_never_stop_suspend_their_machine() {
    let (mut store, [id, _]) = two_dials(&Disk::default());
    assert_eq!(store.handle("a", None, Echo { dial: 0 }), Handled::Suspended);
    assert!(matches!(store.suspension(id), Some(Abort::Spun(_))) && !store.polls());
}

#[test]
fn an_answer_that_cannot_be_saved_suspends_its_machine_which_then_calls_again() {
    let (mut store, [id, _]) = two_dials(&Disk::default());
    store.coordinator_mut().handle_event(Ask { dial: 0 });
    let [Report::Call { info, .. }] = released(&mut store)[..] else { panic!() };
    store.coordinator_mut().handle_answer(id, info.id, DialReply::Read(Some(None)));
    assert!(matches!(store.suspension(id), Some(Abort::Unsavable(_))));
    released(&mut store);

    store.coordinator_mut().resume(id).unwrap();
    let [Report::Call { info: again, .. }] = released(&mut store)[..] else { panic!() };
    assert!(again.id == info.id && again.is_repeat);
    store.coordinator_mut().handle_answer(id, info.id, DialReply::Read(Some(Some(4))));
    assert_eq!(store.get(id).unwrap().reading, Some(4));
}
