//! Calls under `Capacity:`.

use fsm_runtime::{Cause, Context, Time, fsm_script};

use super::{Host, NOTHING};

fsm_script! {
    Script: Poller
    Capacity: 0 [calls = 2, outbox = 4]
    States: <polling resting>
    StartState: polling
    Variables: sum: usize
    Events: event:Now(label: &str)  event:Restart  event:Note  call:Read(size: usize) -> usize  out:Noted
    Rules:
        polling | Every(1s) -> Call(Read(0))
        polling | EventReceived(Now(label)) -> Call(Read(label.len()))
        polling | EventReceived(Restart) -> Call(Read(0)) | polling
        polling | EventReceived(Note) -> Emit(Noted)
        polling | Answered(Read(0)) | resting
        polling | Answered(Read(size)) -> { self.sum += size }
        polling | Timeout(10s) | resting
        resting | Timeout(1s) | polling
}

fn full() -> (Poller, PollerContext, Host) {
    let (mut cx, mut host) = (Context::new(), Host::default());
    let mut poller = Poller::new(&mut cx);
    for _ in 0..2 {
        poller.handle_event(PollerEvent::Now { label: &String::from("a") }, &mut cx).unwrap();
    }
    assert_eq!(host.drain(&mut cx), ["Read", "Read"]);
    (poller, cx, host)
}

#[test]
fn a_rule_whose_call_does_not_fit_fails_and_changes_nothing() {
    let (mut poller, mut cx, mut host) = full();
    let error = poller.handle_event(PollerEvent::Now { label: "" }, &mut cx).unwrap_err();
    assert_eq!((&error.cause, error.item.is_some()), (&Cause::TooManyCalls, true));
    assert_eq!(host.drain(&mut cx), NOTHING);
    // What a rule cancels makes room for what it calls.
    poller.handle_event(PollerEvent::Restart, &mut cx).unwrap();
    assert_eq!(host.drain(&mut cx), ["cancel 0", "cancel 1", "Read"]);
}

#[test]
fn such_a_rule_holds_up_neither_answers_nor_timeouts() {
    let (mut poller, mut cx, mut host) = full();
    cx.set_now(Time::from_secs(1));
    poller.handle_answer(host.ids[0], PollerReply::Read(5), &mut cx).unwrap();
    assert_eq!((poller.sum, poller.next_deadline()), (5, Some(Time::from_secs(2))));
    assert_eq!(host.drain(&mut cx), ["other"]);

    cx.set_now(Time::from_secs(2));
    poller.pulse(&mut cx).unwrap();
    cx.set_now(Time::from_secs(10));
    assert_eq!(poller.pulse(&mut cx).unwrap_err().cause, Cause::TooManyCalls);
    assert_eq!(poller.state(), PollerState::Resting);
}

#[test]
fn a_step_waits_until_its_cancellations_fit_in_the_outbox() {
    let (mut poller, mut cx, mut host) = full();
    for _ in 0..2 {
        poller.handle_event(PollerEvent::Note, &mut cx).unwrap();
    }
    let error = poller.handle_event(PollerEvent::Restart, &mut cx).unwrap_err();
    assert_eq!((error.cause, poller.calls().count()), (Cause::NoRoom, 2));

    for _ in 0..2 {
        poller.handle_event(PollerEvent::Note, &mut cx).unwrap();
    }
    let error = poller.handle_answer(host.ids[0], PollerReply::Read(0), &mut cx).unwrap_err();
    assert_eq!((error.cause, poller.calls().count()), (Cause::NoRoom, 2));
    host.drain(&mut cx);
    poller.handle_answer(host.ids[0], PollerReply::Read(0), &mut cx).unwrap();
    assert_eq!(host.drain(&mut cx), ["cancel 1"]);
}
