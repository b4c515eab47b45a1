//! Rules of different regions that meet: their order, and the room that they need together.

use fsm_runtime::{Cause, Context, Output, Time, fsm_script};

fsm_script! {
    Script: Kitchen
    States: <open[parallel]<stove<cooking> sink<washing>>>
    StartState: open
    Variables: served: Vec<&'static str>
    Events: event:Order  event:Steak  event:Salad  event:Soup
    Rules:
        cooking | EventReceived(Order) AND EventReceived(Steak) -> { self.served.push("steak") }
        stove   | EventReceived(Order) AND EventReceived(Soup) -> { self.served.push("soup") }
        open    | EventReceived(Order) AND EventReceived(Salad) -> { self.served.push("salad") }
        washing | EventReceived(Order) AND EventReceived(Soup) -> { self.served.push("bowl") }
}

fn served(events: [KitchenEvent; 2]) -> Vec<&'static str> {
    let mut cx = Context::new();
    let mut kitchen = Kitchen::new(&mut cx);
    events.into_iter().for_each(|event| kitchen.handle_event(event, &mut cx).unwrap());
    kitchen.served
}

#[test]
fn a_join_that_is_not_complete_gives_way_to_one_outside_its_region() {
    use KitchenEvent::{Order, Salad, Soup};
    assert_eq!(served([Salad, Order]), ["salad"]);
    assert_eq!(served([Soup, Order]), ["soup", "bowl"]);
}

fsm_script! {
    Script: Restless
    Capacity: [steps = 20]
    Allow: unreachable_state
    States: <on[parallel]<left<waiting> right<dark lit>> off>
    StartState: on
    FinalStates: <off>
    Events: event:Stop
    Rules:
        waiting | noCondition | lit
        on      | EventReceived(Stop) | off
}

#[test]
fn a_rule_that_comes_back_through_another_region_lets_input_go_first() {
    let mut cx = Context::new();
    let mut restless = Restless::new(&mut cx);
    restless.handle_event(RestlessEvent::Stop, &mut cx).unwrap();
    assert!(restless.final_state());
}

fsm_script! {
    Script: Closing
    Capacity: 1 [outbox = 2, calls = 1]
    States: <shop[parallel]<till<counting counted> door<open shut>>>
    StartState: <counted open>
    FinalStates: <counted shut>
    Allow: unreachable_state, dead_end
    Events: event:Close  out:Filler  call:Report
    Rules:
        till | EventReceived(Close) -> Call(Report)
        till | Answered(Report) -> noFunction
        open | EventReceived(Close) | shut
}

#[test]
fn a_call_that_the_same_step_cancels_needs_room_for_both() {
    let mut cx = Context::new();
    let mut machine = Closing::new(&mut cx);
    cx.emit(ClosingOutput::Filler);
    let error = machine.handle_event(ClosingEvent::Close, &mut cx).unwrap_err();
    assert!(matches!(error.cause, Cause::NoRoom) && !machine.final_state());

    assert_eq!(cx.drain().count(), 1);
    machine.handle_event(ClosingEvent::Close, &mut cx).unwrap();
    assert!(matches!(cx.drain().collect::<Vec<_>>()[..], [Output::Call { .. }, Output::Cancel(_)]));
}

fsm_script! {
    Script: Prepared
    States: <job<working ready> over>
    StartState: ready
    FinalStates: <ready over>
    Allow: unreachable_state, dead_end
    Rules: job | Done | over
}

#[test]
fn a_machine_that_starts_with_a_state_finished_is_owed_a_pulse() {
    let mut cx = Context::new();
    let mut machine = Prepared::new(&mut cx);
    assert_eq!(machine.next_deadline(), Some(Time::ZERO));
    machine.pulse(&mut cx).unwrap();
    assert!(machine.final_state());
}
