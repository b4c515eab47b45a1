//! `next_deadline` is due at once while a pulse is owed, and no longer.

use fsm_runtime::{Cause, Context, Machine, Time, fsm_script};

/// The tutorial's loop, without input. It gives the number of pulses.
fn run<M: Machine<Protocol = Boot>>(machine: &mut M, cx: &mut BootContext) -> usize {
    for pulses in 0..100 {
        let Some(deadline) = machine.next_deadline() else { return pulses };
        cx.set_now(deadline);
        machine.pulse(cx).unwrap();
    }
    panic!("the loop spins");
}

fsm_script! {
    Protocol: Boot
    Derive: Debug
    Events: event:Init event:Pause

    Script: Raising
    States: <boot up>
    StartState: boot
    FinalStates: <up>
    Rules:
        boot | Entry -> Raise(Init)
        boot | EventReceived(Init) | up

    Script: Passing
    Derive: Clone, PartialEq
    States: <boot warm paused[blocking] up>
    StartState: boot
    FinalStates: <up>
    Variables: is_ready: bool
    Rules:
        boot   | noCondition | warm
        warm   | { self.is_ready } | up
        warm   | EventReceived(Pause) | paused
        paused | { !self.is_ready } | warm

    Script: Watching
    States: <on<idle paused[blocking]> up>
    StartState: on
    FinalStates: <up>
    Variables: is_ready: bool
    Rules:
        on   | Timeout(1s) AND { self.is_ready } | up
        idle | EventReceived(Pause) -> { self.is_ready = true } | paused
}

#[test]
fn an_event_that_the_start_state_raises_is_due_at_once() {
    let mut cx = Context::new();
    let mut machine = Raising::new(&mut cx);
    assert_eq!(machine.next_deadline(), Some(Time::ZERO));
    assert_eq!((run(&mut machine, &mut cx), machine.final_state()), (1, true));
}

#[test]
fn a_condition_is_due_until_it_has_been_found_false() {
    let mut cx = Context::new();
    let mut machine = Boot::from(Passing::new(&mut cx));
    assert_eq!((machine.next_deadline(), machine.next_timer()), (Some(Time::ZERO), None));
    assert_eq!(run(&mut machine, &mut cx), 1);
    assert_eq!((machine.state_name(), machine.polls()), ("warm", true));
}

#[test]
fn a_delivery_a_blocking_state_and_a_single_transition_each_leave_a_pulse_owed() {
    let mut cx = Context::new();
    let mut machine = Passing::new(&mut cx);
    let first = machine.enabled_transitions(&cx).next().unwrap();
    machine.fire_transition(first, &mut cx).unwrap();
    let untried = machine.clone();
    assert_eq!(run(&mut machine, &mut cx), 1);
    assert!(machine == untried, "the mark is no part of a machine's value");

    machine.deliver_events([BootEvent::Pause], &mut cx);
    assert_eq!((run(&mut machine, &mut cx), machine.state()), (2, PassingState::Warm));
    machine.handle_event(BootEvent::Pause, &mut cx).unwrap();
    assert_eq!((run(&mut machine, &mut cx), machine.state()), (1, PassingState::Warm));
}

#[test]
fn a_held_back_timer_gets_the_try_that_a_blocking_state_put_off() {
    let mut cx = Context::new();
    let mut machine = Watching::new(&mut cx);
    assert_eq!((run(&mut machine, &mut cx), machine.final_state()), (1, false));
    machine.handle_event(BootEvent::Pause, &mut cx).unwrap();
    assert_eq!((run(&mut machine, &mut cx), machine.final_state()), (1, true));
}

fsm_script! {
    Script: Talking
    Capacity: 0 [outbox = 1]
    States: <first second over>
    StartState: first
    FinalStates: <over>
    Events: out:Word
    Rules:
        first  | noCondition -> Emit(Word) | second
        second | noCondition -> Emit(Word) | over
}

#[test]
fn a_pulse_that_lacked_room_is_owed_again() {
    let mut cx = Context::new();
    let mut machine = Talking::new(&mut cx);
    assert_eq!(machine.pulse(&mut cx).unwrap_err().cause, Cause::NoRoom);
    assert_eq!((cx.drain().count(), machine.next_deadline()), (1, Some(Time::ZERO)));
    machine.pulse(&mut cx).unwrap();
    assert_eq!((machine.final_state(), machine.next_deadline()), (true, None));
}

fsm_script! {
    Script: Asking
    States: <asking over>
    StartState: asking
    FinalStates: <over>
    Events: call:Ping
    Rules:
        asking | Entry -> Call(Ping)
        asking | Answered(Ping) | over
}

#[test]
fn calls_that_are_to_be_repeated_are_due_at_once() {
    let mut cx = Context::new();
    let mut machine = Asking::new(&mut cx);
    assert_eq!(machine.next_deadline(), None);
    machine.repeat_calls();
    assert_eq!(machine.next_deadline(), Some(Time::ZERO));
    machine.pulse(&mut cx).unwrap();
    assert_eq!((cx.drain().count(), machine.next_deadline()), (2, None));
}
