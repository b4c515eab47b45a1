//! `Done`, and what keeps it from holding.

use fsm_runtime::{Context, Machine, Reason, fsm_script};

use super::Host;

fsm_script! {
    Script: Trip
    Error: &'static str
    States: <booking<asking waiting> booked>
    StartState: booking
    FinalStates: <booked>
    Variables: total: u32, is_open: bool = true
    Events:
        event:Restart  event:Check
        call:Hotel -> u32
        call:Seat(row: u8) -> Result<u32, ()>
    Rules:
        booking | Entry -> Call(Hotel)
        asking  | Entry -> Call(Seat(1)), Call(Seat(2))
        booking | Answered(Hotel(price)) AND { *price < 100 } -> { self.total += price }
        asking  | Answered(Seat(Ok(price))) -> afford(*price)?, { self.total += price }
        asking  | Answered(Seat(Err(()))) -> Call(Seat(3))
        asking  | Done | waiting
        waiting | Done(booking) AND { self.is_open } | booked
        booking | EventReceived(Restart) | booking
        booking | EventReceived(Check) AND NOT Done -> { self.total += 1000 }
    Functions:
        fn afford(price: u32) -> Result<(), &'static str> { if price < 100 { Ok(()) } else { Err("dear") } }
}

fn started() -> (Trip, TripContext, Host) {
    let (mut cx, mut host) = (Context::new(), Host::default());
    let trip = Trip::new(&mut cx);
    assert_eq!(host.drain(&mut cx), ["Hotel", "Seat", "Seat"]);
    (trip, cx, host)
}

#[test]
fn it_holds_when_the_last_call_of_that_state_has_ended() {
    let (mut trip, mut cx, mut host) = started();
    trip.handle_answer(host.ids[2], TripReply::Seat(Ok(2)), &mut cx).unwrap();
    trip.handle_answer(host.ids[1], TripReply::Seat(Err(())), &mut cx).unwrap();
    assert_eq!((trip.state(), host.drain(&mut cx)), (TripState::Asking, vec!["Seat".into()]));
    trip.handle_answer(host.ids[3], TripReply::Seat(Ok(3)), &mut cx).unwrap();
    assert_eq!(trip.state(), TripState::Waiting);
    trip.handle_event(TripEvent::Check, &mut cx).unwrap();
    trip.handle_answer(host.ids[0], TripReply::Hotel(50), &mut cx).unwrap();
    assert_eq!((trip.state(), trip.total), (TripState::Booked, 1055));
}

#[test]
fn nobody_polls_for_it_until_it_holds() {
    let (mut trip, mut cx, host) = started();
    trip.is_open = false;
    for seat in [1, 2] {
        assert!(!trip.polls());
        trip.handle_answer(host.ids[seat], TripReply::Seat(Ok(1)), &mut cx).unwrap();
    }
    assert!(!trip.polls());
    trip.handle_answer(host.ids[0], TripReply::Hotel(1), &mut cx).unwrap();
    assert!(trip.polls());
    trip.is_open = true;
    trip.pulse(&mut cx).unwrap();
    assert!(trip.final_state() && !trip.polls());
}

#[test]
fn an_answer_that_is_handed_back_spoils_it_for_that_visit() {
    let (mut trip, mut cx, mut host) = started();
    let failed = trip.handle_answer(host.ids[1], TripReply::Seat(Ok(500)), &mut cx).unwrap_err();
    assert_eq!((failed.action_error(), failed.item.is_some()), (Some(&"dear"), true));
    trip.handle_answer(host.ids[2], TripReply::Seat(Ok(1)), &mut cx).unwrap();
    assert_eq!(trip.state(), TripState::Asking);

    trip.handle_event(TripEvent::Restart, &mut cx).unwrap();
    assert_eq!(host.drain(&mut cx), ["cancel 0", "Hotel", "Seat", "Seat"]);
    let refused = trip.handle_answer(host.ids[3], TripReply::Hotel(500), &mut cx).unwrap_err();
    assert_eq!(refused.reason(), Some(Reason::Refused));
    for seat in [4, 5] {
        trip.handle_answer(host.ids[seat], TripReply::Seat(Ok(1)), &mut cx).unwrap();
    }
    assert_eq!((trip.state(), trip.calls().count()), (TripState::Waiting, 0));
}

fsm_script! {
    Script: Batches
    States: <working>
    StartState: working
    Parameters: starts: bool
    Variables: rounds: u8, lasts: u8
    Events: event:More  call:Job
    Rules:
        working | Entry AND { self.starts } OR EventReceived(More) -> Call(Job), Call(Job)
        working | Answered(Job) AND Done -> { self.lasts += 1 }
        working | Answered(Job) -> noFunction
        working | Done -> { self.rounds += 1 }
}

#[test]
fn a_rule_that_stays_fires_once_for_each_completion() {
    let (mut cx, mut host) = (Context::new(), Host::default());
    let mut batches = Batches::new(false, &mut cx);
    batches.pulse(&mut cx).unwrap();
    for round in 0..2 {
        batches.handle_event(BatchesEvent::More, &mut cx).unwrap();
        host.drain(&mut cx);
        for &id in &host.ids[2 * usize::from(round)..] {
            assert_eq!((batches.rounds, batches.lasts), (round, round));
            batches.handle_answer(id, BatchesReply::Job(()), &mut cx).unwrap();
        }
    }
    assert_eq!((batches.rounds, batches.lasts, batches.polls()), (2, 2, false));
}
