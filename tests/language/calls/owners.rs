//! Whose a call is, and what leaving does to it.

use fsm_runtime::{Context, Input, Reason, Time, fsm_script};

use super::{Host, NOTHING};

#[derive(Debug, PartialEq)]
struct Declined;

fsm_script! {
    Script: Order
    States: <charging backing-off paid failed>
    StartState: charging
    FinalStates: <paid failed>
    Parameters: order: u64, cents: u32
    Variables: receipt: u64
    Events:
        call:Charge(order: u64, cents: u32) -> Result<u64, Declined>
    Rules:
        charging    | Entry -> Call(Charge(self.order, self.cents))
        charging    | Answered(Charge(Ok(receipt))) -> { self.receipt = receipt } | paid
        charging    | Answered(Charge(Err(_))) | failed
        charging    | Timeout(5s) | backing-off
        backing-off | Timeout(1s) | charging
}

#[test]
fn an_answer_ends_its_call_once() {
    let (mut cx, mut host) = (Context::new(), Host::default());
    let mut order = Order::new(7, 250, &mut cx);
    assert_eq!(host.drain(&mut cx), ["Charge"]);
    let calls: Vec<_> = order.calls().collect();
    assert!(
        matches!(calls[..], [(id, OrderCall::Charge { order: 7, cents: 250 })] if id == host.ids[0])
    );

    order.handle_answer(host.ids[0], OrderReply::Charge(Ok(99)), &mut cx).unwrap();
    assert_eq!((order.state(), order.receipt, order.calls().count()), (OrderState::Paid, 99, 0));
    assert_eq!(host.drain(&mut cx), NOTHING);
    let again = order.handle_answer(host.ids[0], OrderReply::Charge(Err(Declined)), &mut cx);
    assert_eq!(again.unwrap_err().reason(), Some(Reason::Stale));
}

#[test]
fn a_late_answer_is_never_taken_for_a_later_visits() {
    let (mut cx, mut host) = (Context::new(), Host::default());
    let mut order = Order::new(7, 250, &mut cx);
    for seconds in [5, 6] {
        cx.set_now(Time::from_secs(seconds));
        order.pulse(&mut cx).unwrap();
    }
    assert_eq!(host.drain(&mut cx), ["Charge", "cancel 0", "Charge"]);

    let late = order.handle_answer(host.ids[0], OrderReply::Charge(Ok(1)), &mut cx).unwrap_err();
    assert_eq!((late.reason(), order.state()), (Some(Reason::Stale), OrderState::Charging));
    assert!(
        matches!(late.item, Some(Input::Answer(it)) if matches!(it.reply, OrderReply::Charge(Ok(1))))
    );
    order.handle_answer(host.ids[1], OrderReply::Charge(Err(Declined)), &mut cx).unwrap();
    assert_eq!(order.state(), OrderState::Failed);
}

#[test]
fn one_machine_does_not_take_anothers_answer() {
    let (mut cx, mut host) = (Context::new(), Host::default());
    let (_first, mut second) = (Order::new(1, 1, &mut cx), Order::new(2, 2, &mut cx));
    host.drain(&mut cx);
    let crossed = second.handle_answer(host.ids[0], OrderReply::Charge(Ok(1)), &mut cx);
    assert_eq!(crossed.unwrap_err().reason(), Some(Reason::Stale));
}

fsm_script! {
    Script: Nest
    States: <idle on<first second done> away>
    StartState: idle
    FinalStates: <done>
    Events:
        event:Start  event:Next  event:Again  event:More  event:Leave  event:Back  event:Finish
        call:Outer  call:Inner  call:Extra  out:Left
    Rules:
        idle   | EventReceived(Start) -> Call(Extra) | on
        on     | Entry -> Call(Outer)
        first  | Entry -> Call(Inner)
        first  | Exit -> Emit(Left)
        first  | EventReceived(Next) -> Call(Extra) | second
        on     | EventReceived(More) -> Call(Extra)
        on     | EventReceived(Again) | first
        on     | EventReceived(Leave) | away
        away   | EventReceived(Back) | History(on)
        *      | EventReceived(Finish) | done
        on     | Answered(_) -> noFunction
}

#[test]
fn a_call_lasts_as_long_as_the_state_that_owns_it() {
    use NestEvent::*;
    let (mut cx, mut host) = (Context::new(), Host::default());
    let mut nest = Nest::new(&mut cx);
    let mut after = |event| {
        nest.handle_event(event, &mut cx).unwrap();
        host.drain(&mut cx)
    };
    // The target as written owns the rule's call: `on`, and then `second`.
    assert_eq!(after(Start), ["Extra", "Outer", "Inner"]);
    assert_eq!(after(Next), ["emit Left", "cancel 2", "Extra"]);
    // An internal rule's call belongs to its source, and not to the leaf.
    assert_eq!(after(More), ["Extra"]);
    assert_eq!(after(Again), ["cancel 3", "Inner"]);
    assert_eq!(after(Again), ["emit Left", "cancel 5", "Inner"]);
    assert_eq!(after(Leave), ["emit Left", "cancel 0", "cancel 1", "cancel 4", "cancel 6"]);
    assert_eq!(after(Back), ["Outer", "Inner"]);
    // `on` is never left, but the machine has finished.
    assert_eq!(after(Finish), ["emit Left", "cancel 8", "cancel 7"]);
}

fsm_script! {
    Script: Payment
    States: <charging cancelling<quiet loud> refunding paid cancelled>
    StartState: charging
    FinalStates: <paid cancelled>
    Events:
        event:Cancel  event:Nag
        call:Charge[settle] -> bool
        call:Refund -> () [settle]
        call:Progress
    Rules:
        charging   | Entry -> Call(Charge), Call(Progress)
        charging   | Answered(Progress) -> noFunction
        charging   | Answered(Charge) | paid
        charging   | EventReceived(Cancel) | cancelling
        quiet      | EventReceived(Nag) | loud
        loud       | EventReceived(Nag) | cancelling
        cancelling | Answered(Charge(true)) -> Call(Refund) | refunding
        cancelling | Answered(Charge(false)) | cancelled
        refunding  | Answered(Refund(())) | cancelled
}

#[test]
fn a_call_that_settles_goes_to_the_target_so_the_refund_follows_the_charge() {
    let (mut cx, mut host) = (Context::new(), Host::default());
    let mut payment = Payment::new(&mut cx);
    for event in [PaymentEvent::Cancel, PaymentEvent::Nag, PaymentEvent::Nag] {
        payment.handle_event(event, &mut cx).unwrap();
    }
    assert_eq!(host.drain(&mut cx), ["Charge", "Progress", "cancel 1"]);

    let wrong = payment.handle_answer(host.ids[0], PaymentReply::Refund(()), &mut cx);
    assert_eq!(wrong.unwrap_err().reason(), Some(Reason::Stale));
    payment.handle_answer(host.ids[0], PaymentReply::Charge(true), &mut cx).unwrap();
    assert_eq!(host.drain(&mut cx), ["Refund"]);
    payment.handle_answer(host.ids[2], PaymentReply::Refund(()), &mut cx).unwrap();
    assert_eq!(payment.state(), PaymentState::Cancelled);
}
