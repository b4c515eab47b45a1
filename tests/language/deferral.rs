//! Raised, deferred, joined and looked-at input.

use fsm_runtime::observe::Recorder;
use fsm_runtime::{Cause, Context, Reason, fsm_script};

use crate::returned;

fsm_script! {
    Script: Raiser
    States: <idle raised passing resting busy done>
    StartState: idle
    FinalStates: <done>
    Variables: laps: u32
    Events: event:Go event:Inner event:Outer event:Last event:Work event:Cancel
    Rules:
        idle    | EventReceived(Go) -> Raise(Inner) | raised
        idle    | EventReceived(Last) -> raise_inner(cx) | done
        idle    | EventReceived(Work) | busy
        raised  | EventReceived(Inner) | passing
        passing | noCondition | resting
        resting | EventReceived(Outer) | idle
        busy    | noCondition -> { self.laps += 1 } | busy
        busy    | EventReceived(Cancel) | done
    Functions:
        fn raise_inner(&self, cx: &mut RaiserContext) { cx.raise(RaiserEvent::Inner) }
}

#[test]
fn a_raised_event_follows_its_transition_and_goes_before_outside_input() {
    let mut cx = Context::new().observed_by(Recorder::new());
    let mut machine = Raiser::new(&mut cx);
    machine.deliver_events([RaiserEvent::Go, RaiserEvent::Outer], &mut cx);
    machine.pulse(&mut cx).unwrap();
    let expected = [
        "idle -> raised on Go",
        "raised -> passing on Inner",
        "passing -> resting",
        "resting -> idle on Outer",
    ];
    assert_eq!(cx.observer.take(), expected);
}

#[test]
fn what_a_finished_machine_still_holds_is_handed_back() {
    let mut cx = Context::new();
    let mut machine = Raiser::new(&mut cx);
    machine.deliver_events([RaiserEvent::Last, RaiserEvent::Go], &mut cx);
    machine.pulse(&mut cx).unwrap();
    assert_eq!(returned(&mut cx), [("Inner", Reason::Finished), ("Go", Reason::Finished)]);
}

#[test]
fn a_queued_cancel_stops_a_busy_loop() {
    let mut cx = Context::new();
    let mut machine = Raiser::new(&mut cx);
    machine.deliver_events([RaiserEvent::Work, RaiserEvent::Cancel], &mut cx);
    machine.pulse(&mut cx).unwrap();
    assert_eq!((machine.final_state(), machine.laps), (true, 0));
}

#[test]
fn a_spin_ends_in_an_error_that_names_the_cycle() {
    let mut cx = Context::new();
    let error = Raiser::new(&mut cx).handle_event(RaiserEvent::Work, &mut cx).unwrap_err();
    assert!(matches!(error.cause, Cause::Spin(_)));
    assert_eq!(
        error.to_string(),
        "the step limit was reached in the cycle `busy | noCondition | busy`"
    );
}

fsm_script! {
    Script: Parker
    States: <first second third ready>
    StartState: first
    Variables: jobs: Vec<u32>, offers: std::cell::Cell<u32>
    Events: event:Job(id: u32) event:Next event:Touch event:Ack
    Rules:
        first  | EventReceived(Job) AND offered() -> Defer
        <second third> | EventReceived(Job) -> Defer
        first  | EventReceived(Touch) -> noFunction
        first  | EventReceived(Next) | second
        second | EventReceived(Next) | third
        second | EventReceived(Ack) | ready
        third  | EventReceived(Next) | ready
        ready  | EventReceived(Job(id)) -> { self.jobs.push(id) }
    Functions:
        fn offered(&self) -> bool {
            self.offers.set(self.offers.get() + 1);
            true
        }
}

#[test]
fn the_fourth_state_gets_what_three_deferred_in_order_and_before_newer_input() {
    use ParkerEvent::{Job, Next};
    let mut cx = Context::new();
    let mut machine = Parker::new(&mut cx);
    machine
        .deliver_events([Job { id: 1 }, Next, Job { id: 2 }, Next, Next, Job { id: 3 }], &mut cx);
    machine.pulse(&mut cx).unwrap();
    assert_eq!(machine.jobs, [1, 2, 3]);
}

#[test]
fn a_rule_that_changes_nothing_does_not_offer_parked_items_again() {
    let mut cx = Context::new();
    let mut machine = Parker::new(&mut cx);
    machine.handle_event(ParkerEvent::Job { id: 1 }, &mut cx).unwrap();
    machine.handle_event(ParkerEvent::Touch, &mut cx).unwrap();
    assert_eq!(machine.offers.get(), 1);
}

#[test]
fn a_stray_acknowledgement_does_not_answer_the_next_request() {
    let mut cx = Context::new();
    let mut machine = Parker::new(&mut cx);
    machine.deliver_events([ParkerEvent::Ack, ParkerEvent::Next], &mut cx);
    machine.pulse(&mut cx).unwrap();
    assert_eq!(
        (machine.state(), returned(&mut cx)),
        (ParkerState::Second, vec![("Ack", Reason::Unhandled)])
    );
}

#[test]
fn parked_items_are_bounded_and_do_not_make_the_machine_deaf() {
    let mut cx = Context::new();
    let mut machine = Parker::new(&mut cx);
    let parked = (0..)
        .take_while(|&id| machine.handle_event(ParkerEvent::Job { id }, &mut cx).is_ok())
        .count();
    assert_eq!(parked, 4096);
    machine.deliver_events([ParkerEvent::Next, ParkerEvent::Ack], &mut cx);
    machine.pulse(&mut cx).unwrap();
    assert!(machine.jobs.iter().copied().eq(0..4096));
}

fsm_script! {
    Script: Joiner
    States: <waiting left>
    StartState: waiting
    Variables: log: Vec<String>
    Events: event:Paid(order: u32) event:Packed(order: u32) event:Waived event:Vote(by: char) event:Leave
    Rules:
        waiting | EventReceived(Paid(paid)) AND EventReceived(Packed(packed)) AND { paid == packed }
            -> { self.log.push(format!("ship {paid}")) }
        waiting | EventReceived(Waived) AND EventReceived(Packed(order)) -> { self.log.push(format!("gift {order}")) }
        waiting | EventReceived(Vote(first)) AND EventReceived(Vote(second)) -> { self.log.push(format!("{first}{second}")) }
        waiting | EventReceived(Leave) | left
        left    | EventReceived(Leave) | waiting
}

fn joined(
    events: impl IntoIterator<Item = JoinerEvent>,
) -> (Vec<String>, Vec<(&'static str, Reason)>) {
    let mut cx = Context::new();
    let mut machine = Joiner::new(&mut cx);
    events.into_iter().for_each(|event| machine.handle_event(event, &mut cx).unwrap());
    (machine.log, returned(&mut cx))
}

#[test]
fn joined_inputs_wait_for_a_partner_that_fits_in_either_order() {
    use JoinerEvent::{Packed, Paid};
    let (log, _) = joined([
        Paid { order: 1 },
        Paid { order: 2 },
        Packed { order: 3 },
        Packed { order: 2 },
        Paid { order: 3 },
    ]);
    assert_eq!(log, ["ship 2", "ship 3"]);
}

#[test]
fn an_input_can_complete_any_of_the_joins_that_name_it() {
    assert_eq!(joined([JoinerEvent::Waived, JoinerEvent::Packed { order: 5 }]).0, ["gift 5"]);
    assert_eq!(
        joined(['a', 'b', 'c', 'd', 'e'].map(|by| JoinerEvent::Vote { by })).0,
        ["ab", "cd"]
    );
}

#[test]
fn half_a_join_is_handed_back_when_its_state_is_left() {
    assert_eq!(
        joined([JoinerEvent::Waived, JoinerEvent::Leave]).1,
        [("Waived", Reason::Unhandled)]
    );
}

fsm_script! {
    Script: Gate
    States: <shut ajar open>
    StartState: shut
    Variables: opened: u32, banked: Vec<u32>
    Events: event:Coin(cents: u32) event:Token event:Batch
    Rules:
        shut | Event(Coin(cents)) AND { *cents > 0 } -> { self.opened += 1 } | ajar
        ajar | Event(Coin) -> { self.opened += 1 } | shut
        ajar | EventReceived(Coin(cents)) AND { *cents > 99 } -> { self.banked.push(cents) } | open
        shut | Event(Token) -> take_token(cx)
        shut | EventReceived(Batch) -> bank_all(cx)
        open | EventReceived(Token) | shut
    Functions:
        fn take_token(&mut self, cx: &mut GateContext) {
            self.opened += u32::from(self.event_received(|it| matches!(it, GateEvent::Token), cx).is_some());
        }
        fn bank_all(&mut self, cx: &mut GateContext) {
            while let Some(GateEvent::Coin { cents }) = self.event_received(|it| matches!(it, GateEvent::Coin { .. }), cx) {
                self.banked.push(cents);
            }
        }
}

#[test]
fn an_item_satisfies_one_look_and_is_then_discarded_quietly() {
    let mut cx = Context::new();
    let mut gate = Gate::new(&mut cx);
    gate.handle_event(GateEvent::Coin { cents: 5 }, &mut cx).unwrap();
    gate.pulse(&mut cx).unwrap();
    assert_eq!((gate.state(), gate.opened, returned(&mut cx)), (GateState::Ajar, 1, vec![]));
}

#[test]
fn a_following_rule_can_take_what_was_looked_at() {
    let mut cx = Context::new();
    let mut gate = Gate::new(&mut cx);
    gate.handle_event(GateEvent::Coin { cents: 100 }, &mut cx).unwrap();
    assert_eq!((gate.state(), gate.opened, gate.banked), (GateState::Open, 1, vec![100]));
}

#[test]
fn an_action_can_take_queued_items_even_the_one_looked_at() {
    let mut cx = Context::new();
    let mut gate = Gate::new(&mut cx);
    gate.handle_event(GateEvent::Token, &mut cx).unwrap();
    gate.deliver_events(
        [GateEvent::Batch, GateEvent::Coin { cents: 1 }, GateEvent::Coin { cents: 2 }],
        &mut cx,
    );
    gate.pulse(&mut cx).unwrap();
    assert_eq!((gate.state(), gate.opened, gate.banked), (GateState::Shut, 1, vec![1, 2]));
}

fsm_script! {
    Script: Counter
    Capacity: [steps = 4]
    States: <idle counting>
    StartState: idle
    Variables: count: u32
    Events: event:Add event:Added
    Rules:
        idle     | EventReceived(Add) -> Raise(Added) | counting
        counting | EventReceived(Added) -> { self.count += 1 } | idle
}

#[test]
fn the_step_limit_counts_for_each_item_of_a_batch() {
    let mut cx = Context::new();
    let mut counter = Counter::new(&mut cx);
    counter.deliver_events((0..100).map(|_| CounterEvent::Add), &mut cx);
    counter.pulse(&mut cx).unwrap();
    assert_eq!(counter.count, 100);
}
