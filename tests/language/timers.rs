//! `Timeout`, `Every` and `At`.

use std::time::Duration;

use fsm_runtime::observe::Recorder;
use fsm_runtime::{Context, Host, Machine, Reason, Time, fsm_script};

/// Pulses at each deadline up to `end`, as a driver would.
fn run_until<M: Machine>(machine: &mut M, cx: &mut impl Host<M::Protocol>, end: Time) {
    while let Some(deadline) = machine.next_deadline().filter(|&deadline| deadline <= end) {
        cx.context().set_now(deadline);
        assert!(machine.pulse(cx).is_ok());
        assert_ne!(machine.next_deadline(), Some(deadline), "the driver would spin");
    }
    cx.context().set_now(end);
}

fsm_script! {
    Script: Link
    States: <up<idle waiting> down>
    StartState: up
    FinalStates: <down>
    Variables: beats: Vec<u64>, is_ready: bool = true
    Events: event:Ask event:Extend event:Note
    Rules:
        up      | Every(10s) -> { self.beats.push(cx.now().since_origin().as_secs()) }
        idle    | EventReceived(Ask) | waiting
        idle    | Timeout(1min) AND { self.is_ready } | down
        waiting | Timeout(15s) | idle
        waiting | EventReceived(Extend) | waiting
        waiting | EventReceived(Note) AND NOT Timeout(2.5s) -> noFunction
}

#[test]
fn new_arms_the_start_state_and_a_finished_machine_has_no_deadline() {
    let mut cx = Context::new();
    cx.set_now(Time::from_secs(100));
    let mut link = Link::new(&mut cx);
    assert_eq!(link.next_deadline(), Some(Time::from_secs(110)));
    run_until(&mut link, &mut cx, Time::from_secs(1000));
    assert_eq!((link.final_state(), link.beats), (true, vec![110, 120, 130, 140, 150]));
}

#[test]
fn a_parent_keeps_its_beat_and_leaves_the_clock_of_its_child_alone() {
    let mut cx = Context::new();
    let mut link = Link::new(&mut cx);
    run_until(&mut link, &mut cx, Time::from_secs(57));
    link.handle_event(LinkEvent::Ask, &mut cx).unwrap();
    run_until(&mut link, &mut cx, Time::from_millis(71_999));
    assert_eq!(
        link.state(),
        LinkState::Waiting,
        "the timeout of a state that was left never fires"
    );
    run_until(&mut link, &mut cx, Time::from_secs(72));
    assert_eq!((link.state(), link.beats), (LinkState::Idle, vec![10, 20, 30, 40, 50, 60, 70]));
}

#[test]
fn a_loop_restarts_the_clock_and_an_internal_rule_does_not() {
    for (event, state_at_15s) in
        [(LinkEvent::Extend, LinkState::Waiting), (LinkEvent::Note, LinkState::Idle)]
    {
        let mut cx = Context::new();
        let mut link = Link::new(&mut cx);
        link.handle_event(LinkEvent::Ask, &mut cx).unwrap();
        cx.advance(Duration::from_secs(2));
        link.handle_event(event, &mut cx).unwrap();
        run_until(&mut link, &mut cx, Time::from_secs(15));
        assert_eq!(link.state(), state_at_15s);
    }
}

#[test]
fn a_timeout_can_qualify_an_input() {
    let mut cx = Context::new();
    let mut link = Link::new(&mut cx);
    link.handle_event(LinkEvent::Ask, &mut cx).unwrap();
    run_until(&mut link, &mut cx, Time::from_millis(2500));
    assert_eq!(
        link.handle_event(LinkEvent::Note, &mut cx).unwrap_err().reason(),
        Some(Reason::Refused)
    );
}

#[test]
fn a_due_timeout_with_a_false_guard_wakes_nobody_and_fires_once_the_guard_holds() {
    let mut cx = Context::new();
    let mut link = Link::new(&mut cx);
    link.is_ready = false;
    run_until(&mut link, &mut cx, Time::from_secs(65));
    assert_eq!((link.state(), link.next_deadline()), (LinkState::Idle, Some(Time::from_secs(70))));
    link.is_ready = true;
    link.pulse(&mut cx).unwrap();
    assert!(link.final_state());
}

#[test]
fn a_late_beat_fires_once_and_keeps_its_phase() {
    let mut cx = Context::new();
    let mut link = Link::new(&mut cx);
    cx.set_now(Time::from_secs(47));
    link.pulse(&mut cx).unwrap();
    assert_eq!((link.next_deadline(), link.beats), (Some(Time::from_secs(50)), vec![47]));
}

fsm_script! {
    Script: Starter
    States: <booting running failed>
    StartState: booting
    FinalStates: <running failed>
    Events: event:Ready
    Rules:
        booting | Entry -> Raise(Ready)
        booting | Timeout(0s) | failed
        booting | EventReceived(Ready) | running
}

#[test]
fn an_event_raised_at_start_up_goes_before_a_zero_timeout_and_stays_with_its_machine() {
    let mut cx = Context::new().observed_by(Recorder::new());
    let machines = [Starter::new(&mut cx), Starter::new(&mut cx)];
    machines.into_iter().for_each(|mut machine| machine.pulse(&mut cx).unwrap());
    assert_eq!(cx.observer.take(), ["booting -> running on Ready"; 2]);
}

fsm_script! {
    Script: Retry
    States: <backing_off(attempt: u32) asleep>
    StartState: backing_off(0)
    Variables: alarm: Option<Time>, rings: Vec<Time>
    Events: event:Set(time: Time)
    Rules:
        backing_off(attempt) | Timeout(delay(*attempt)) AND { *attempt < 3 } | backing_off(attempt + 1)
        backing_off(attempt) | { *attempt == 3 } | asleep
        asleep | Timeout(Duration::MAX) | backing_off(0)
        *      | EventReceived(Set(time)) -> { self.alarm = Some(time) }
        asleep | At(self.alarm) -> { self.rings.push(cx.now()) }
    Functions:
        fn delay(attempt: u32) -> Duration { Duration::from_secs(1 << attempt) }
}

#[test]
fn a_computed_timeout_is_evaluated_on_entry_and_may_be_never() {
    let mut cx = Context::new();
    let mut retry = Retry::new(&mut cx);
    run_until(&mut retry, &mut cx, Time::from_millis(6999));
    assert_eq!(retry.next_deadline(), Some(Time::from_secs(1 + 2 + 4)));
    run_until(&mut retry, &mut cx, Time::from_secs(7));
    assert_eq!((retry.state(), retry.next_deadline()), (RetryState::Asleep, None));
}

#[test]
fn at_follows_its_variable_and_fires_once_for_each_value() {
    let mut cx = Context::new();
    let mut retry = Retry::new(&mut cx);
    run_until(&mut retry, &mut cx, Time::from_secs(10));
    for seconds in [50, 20] {
        retry.handle_event(RetryEvent::Set { time: Time::from_secs(seconds) }, &mut cx).unwrap();
    }
    run_until(&mut retry, &mut cx, Time::from_secs(60));
    retry.alarm = Some(Time::from_secs(70));
    run_until(&mut retry, &mut cx, Time::from_secs(100));
    assert_eq!(retry.rings, [20, 70].map(Time::from_secs));
}

fsm_script! {
    Script: Notifier
    Error: &'static str
    States: <waiting told>
    StartState: waiting
    FinalStates: <told>
    Variables: outcome: Result<(), &'static str> = Err("offline")
    Rules:
        waiting | Timeout(1s) -> { self.outcome }? | told
}

#[test]
fn a_timer_whose_action_fails_is_tried_again_in_the_next_pulse() {
    let mut cx = Context::new();
    let mut notifier = Notifier::new(&mut cx);
    cx.advance(Duration::from_secs(1));
    assert_eq!(notifier.pulse(&mut cx).unwrap_err().action_error(), Some(&"offline"));
    assert_eq!(notifier.next_deadline(), None);
    notifier.outcome = Ok(());
    notifier.pulse(&mut cx).unwrap();
    assert!(notifier.final_state());
}

fsm_script! {
    Script: Blinker
    States: <blinking<lit dark> resting off>
    StartState: blinking
    FinalStates: <off>
    Variables: fed: u32, rests: Vec<u64>
    Events: event:Stop
    Rules:
        lit     | Timeout(500ms) | dark
        dark    | Timeout(500ms) | lit
        resting | Timeout(25s) | blinking
        *       | Every(1s) -> { self.fed += 1 }
        *       | Every(10s) -> { self.rests.push(cx.now().as_secs()) } | resting
        *       | EventReceived(Stop) | off
}

#[test]
fn every_under_a_star_runs_on_through_each_state_in_which_its_rule_applies() {
    let mut cx = Context::new();
    let mut blinker = Blinker::new(&mut cx);
    run_until(&mut blinker, &mut cx, Time::from_secs(60));
    assert_eq!((blinker.fed, &blinker.rests[..]), (60, &[10, 45][..]));
    blinker.handle_event(BlinkerEvent::Stop, &mut cx).unwrap();
    assert_eq!(blinker.next_deadline(), None);
}
