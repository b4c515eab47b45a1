//! Corners that random scripts reach too seldom to guard, each in its smallest script.

use fsm_runtime::{Context, Input, Output, fsm_script};

fsm_script! {
    Script: Busy
    Capacity: [steps = 20]
    States: <job<first second> cancelled>
    StartState: first
    FinalStates: <cancelled>
    Events:
        event:Next
        event:Cancel
    Rules:
        first  | noCondition | job
        first  | EventReceived(Next) | second
        second | noCondition | History(job)
        job    | EventReceived(Cancel) | cancelled
}

#[test]
fn a_loop_through_a_parent_or_through_history_lets_input_go_first() {
    let mut cx = Context::new();
    let mut busy = Busy::new(&mut cx);
    busy.deliver_events([BusyEvent::Next, BusyEvent::Cancel], &mut cx);
    busy.pulse(&mut cx).unwrap();
    assert!(busy.final_state());
}

fsm_script! {
    Script: Failing
    Error: &'static str
    Derive: PartialEq
    States: <waiting looked done>
    StartState: waiting
    FinalStates: <done>
    Allow: cannot_finish
    Variables:
        ready: bool
    Events:
        event:Ask
    Rules:
        waiting | Timeout(0s) -> { Err::<(), _>("timer") }?
        waiting | Timeout(0s) AND { self.ready } | done
        waiting | Event(Ask) -> touch(cx) | looked
        looked  | EventReceived(Ask) -> { Err::<(), _>("ask") }?
    Functions:
        fn touch(&self, _: &mut FailingContext) {}
}

#[test]
fn a_timer_that_keeps_failing_does_not_hold_back_another() {
    let mut cx = Context::new();
    let mut machine = Failing::new(&mut cx);
    machine.pulse(&mut cx).unwrap_err();
    machine.ready = true;
    machine.pulse(&mut cx).unwrap_err();
    assert!(machine.final_state());
}

#[test]
fn the_caller_gets_the_error_about_its_item_after_a_look_at_it() {
    let mut cx = Context::new();
    let error = Failing::new(&mut cx).handle_event(FailingEvent::Ask, &mut cx).unwrap_err();
    assert_eq!(error.item, Some(Input::Event(FailingEvent::Ask)));
    assert!(
        matches!(cx.next_output(), Some(Output::Failed(it)) if it.action_error() == Some(&"timer"))
    );
}

fsm_script! {
    Script: Pausing
    States: <idle paused[blocking] over>
    StartState: idle
    FinalStates: <over>
    Events:
        event:Pause
        event:Resume
    Rules:
        idle   | EventReceived(Pause) -> Raise(Resume) | paused
        paused | EventReceived(Resume) | over
}

#[test]
fn an_item_that_leads_straight_to_a_blocking_state_ends_the_pulse() {
    let mut cx = Context::new();
    let mut machine = Pausing::new(&mut cx);
    machine.handle_event(PausingEvent::Pause, &mut cx).unwrap();
    assert_eq!(machine.state(), PausingState::Paused);
    machine.pulse(&mut cx).unwrap();
    assert!(machine.final_state());
}

fsm_script! {
    Script: Looking
    States: <shut open>
    StartState: shut
    Variables:
        looks: u32
    Events:
        event:Coin
        event:Open
    Rules:
        shut | EventReceived(Coin) -> Defer
        shut | EventReceived(Open) | open
        open | Event(Coin) -> count(cx)
    Functions:
        fn count(&mut self, _: &mut LookingContext) { self.looks += 1 }
}

#[test]
fn a_parked_item_satisfies_one_look() {
    let mut cx = Context::new();
    let mut machine = Looking::new(&mut cx);
    machine.handle_event(LookingEvent::Coin, &mut cx).unwrap();
    machine.handle_event(LookingEvent::Open, &mut cx).unwrap();
    assert_eq!(machine.looks, 1);
}

fsm_script! {
    Script: Pairing
    Error: &'static str
    States: <shut open taken>
    StartState: shut
    FinalStates: <taken>
    Events:
        event:Coin
        event:Open
        event:Token
    Rules:
        shut | EventReceived(Coin) -> Defer
        shut | EventReceived(Open) -> Raise(Token) | open
        open | EventReceived(Coin) | taken
        open | EventReceived(Token) AND EventReceived(Coin) -> { Err::<(), _>("jammed") }?
}

#[test]
fn a_parked_item_keeps_its_turn_when_a_join_with_it_fails() {
    let mut cx = Context::new();
    let mut machine = Pairing::new(&mut cx);
    machine.handle_event(PairingEvent::Coin, &mut cx).unwrap();
    machine.handle_event(PairingEvent::Open, &mut cx).unwrap_err();
    assert!(machine.final_state());
}

fsm_script! {
    Script: Sorting
    States: <sorting>
    StartState: sorting
    Allow: unused_input
    Variables:
        taken: Vec<u32>
    Events:
        event:Junk
        event:Letter(number: u32)
    Rules:
        sorting | Event(Letter(number)) AND { *number == 1 } -> clear(number, cx)
        sorting | EventReceived(Letter(number)) -> { self.taken.push(number) }
    Functions:
        fn clear(&mut self, _: &u32, cx: &mut SortingContext) {
            self.event_received(|event| matches!(event, SortingEvent::Junk), cx);
        }
}

#[test]
fn an_item_keeps_its_place_when_a_look_at_it_takes_an_older_one() {
    let mut cx = Context::new();
    let mut machine = Sorting::new(&mut cx);
    let [first, second] = [1, 2].map(|number| SortingEvent::Letter { number });
    machine.deliver_events([SortingEvent::Junk, first, second], &mut cx);
    let look = machine.enabled_transitions(&cx).next().unwrap();
    machine.fire_transition(look, &mut cx).unwrap();
    machine.pulse(&mut cx).unwrap();
    assert_eq!(machine.taken, [1, 2]);
}
