//! Regions with deferral, joins, looks, `blocking` and bounds.

use fsm_runtime::{Cause, Context, fsm_script};

use super::names;

fsm_script! {
    Script: Desk
    Allow: dead_end
    States: <open[parallel]<clerk<busy free> porter<out back> till<counting asleep[blocking]>>>
    StartState: open
    Variables: log: Vec<String>
    Events:
        event:Parcel(label: String)  event:Order(id: u32)  event:Paid(id: u32, note: String)
        event:Free  event:Back  event:Sleep  event:Bell
    Rules:
        busy     | EventReceived(Parcel) -> Defer
        busy     | EventReceived(Free) | free
        free     | EventReceived(Parcel(label)) -> { self.log.push(label + " filed") }
        out      | EventReceived(Back) | back
        back     | EventReceived(Parcel(label)) -> { self.log.push(label + " carried") }
        counting | EventReceived(Order(id)) AND EventReceived(Paid(id, note)) -> { self.log.push(format!("{id} {note}")) }
        back     | EventReceived(Paid(_, note)) -> { self.log.push(note + " seen") }
        counting | EventReceived(Sleep) | asleep
        porter   | Event(Bell) -> { self.log.push("heard".into()) }
        busy     | EventReceived(Bell) -> Defer
        free     | EventReceived(Bell) -> { self.log.push("answered".into()) }
}

fn desk_after<const N: usize>(events: [DeskEvent; N]) -> Desk {
    let mut cx = Context::new();
    let mut desk = Desk::new(&mut cx);
    desk.deliver_events(events, &mut cx);
    desk.pulse(&mut cx).unwrap();
    assert_eq!(cx.drain().count(), 0);
    desk
}

fn parcel(label: &str) -> DeskEvent {
    DeskEvent::Parcel { label: label.into() }
}

#[test]
fn a_deferred_item_waits_unless_another_region_takes_it() {
    use DeskEvent::{Back, Free};
    assert_eq!(desk_after([parcel("a"), Free]).log, ["a filed"]);
    assert_eq!(desk_after([parcel("a"), Back, parcel("b"), Free]).log, ["a carried", "b carried"]);
    assert_eq!(desk_after([Back, Free, parcel("a")]).log, ["a filed", "a carried"]);
}

#[test]
fn a_complete_join_fires_in_one_step_with_other_regions() {
    let paid = DeskEvent::Paid { id: 1, note: "cash".into() };
    let desk = desk_after([DeskEvent::Back, DeskEvent::Order { id: 1 }, paid]);
    assert_eq!(desk.log, ["cash seen", "1 cash"]);
}

#[test]
fn a_look_leaves_the_item_to_the_other_regions() {
    assert_eq!(desk_after([DeskEvent::Free, DeskEvent::Bell]).log, ["answered", "heard"]);
    assert_eq!(desk_after([DeskEvent::Bell]).log, ["heard"]);
}

#[test]
fn only_entering_a_blocking_leaf_ends_the_pulse() {
    let mut desk = desk_after([DeskEvent::Sleep, DeskEvent::Free, DeskEvent::Back]);
    assert_eq!(names(desk.states()), "busy out asleep");
    desk.pulse(&mut Context::new()).unwrap();
    assert_eq!(names(desk.states()), "free back asleep");
}

fsm_script! {
    Script: Pair
    Capacity: 0 [outbox = 3]
    States: <both[parallel]<left<l1 l2> right<r1 r2>>>
    StartState: both
    Events: out:Note
    Rules:
        l1 | EventReceived("Go") -> Emit(Note) | l2
        r1 | EventReceived("Go") | r2
        r1 | Exit -> Emit(Note)
        r2 | Entry -> Emit(Note)
        both | EventReceived("Fill") -> Emit(Note)
}

#[test]
fn a_step_needs_room_for_all_its_rules_and_hooks() {
    let mut cx = Context::new();
    let mut pair = Pair::new(&mut cx);
    pair.handle_event(PairEvent::Fill, &mut cx).unwrap();
    assert!(matches!(pair.handle_event(PairEvent::Go, &mut cx).unwrap_err().cause, Cause::NoRoom));
    assert_eq!((names(pair.states()), cx.drain().count()), ("l1 r1".into(), 1));
    pair.handle_event(PairEvent::Go, &mut cx).unwrap();
    assert_eq!((cx.drain().count(), size_of::<Pair>()), (3, 3));
}
