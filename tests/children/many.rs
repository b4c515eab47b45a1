//! A child for each item, with keys, calls and compensation.

use fsm_runtime::{CallId, Cause, Context, Reason, fsm_script};

use crate::drained;

fsm_script! {
    Protocol: Shop
    Derive: Clone, PartialEq, Eq, Hash
    Events:
        event:Picked(item: u32)  event:Abort  event:Undo[broadcast]
        call:Reserve(item: u32) -> bool
        out:Release(item: u32)

    Script: Line
    States: <reserving reserved held out-of-stock released>
    StartState: reserving
    FinalStates: <held out-of-stock released>
    Parameters: item: u32
    Key: item
    Rules:
        reserving | Entry -> Call(Reserve(self.item))
        reserving | Answered(Reserve(true)) | reserved
        reserving | Answered(Reserve(false)) | out-of-stock
        reserving | EventReceived(Undo) -> Defer
        reserved  | EventReceived(Picked) | held
        reserved  | EventReceived(Undo) -> Emit(Release(self.item)) | released

    Script: Order
    States: <open<packing undoing> packed rejected dropped>
    StartState: open
    FinalStates: <packed rejected dropped>
    Parameters: items: Vec<u32>
    Variables: held: Vec<u32>
    Rules:
        open    | Entry -> Spawn(Line(item) for item in self.items.clone())
        open    | Finished(Line::held) -> { self.held.push(0) }
        packing | Finished(Line::out-of-stock) -> Raise(Undo) | undoing
        open    | Finished(Line(line)) -> { self.held.push(line.item) }
        packing | Done(open) | packed
        undoing | Done(open) | rejected
        open    | EventReceived(Abort) | dropped
}

fn ordered(items: &[u32]) -> (Order, ShopContext, Vec<CallId>) {
    let mut cx = Context::new();
    let mut order = Order::new(items.to_vec(), &mut cx);
    order.pulse(&mut cx).unwrap();
    let calls = drained(&mut cx).1;
    (order, cx, calls)
}

#[test]
fn answers_and_keys_find_their_child_and_done_follows_the_last() {
    let (mut order, mut cx, calls) = ordered(&[5, 6]);
    order.handle_answer(calls[1], ShopReply::Reserve(true), &mut cx).unwrap();
    let early = order.handle_event(ShopEvent::Picked { item: 5 }, &mut cx).unwrap_err();
    assert_eq!(early.reason(), Some(Reason::Unhandled));
    order.handle_event(ShopEvent::Picked { item: 6 }, &mut cx).unwrap();
    assert!(order.children::<Line>().map(|line| line.item).eq([5]));

    order.handle_answer(calls[0], ShopReply::Reserve(true), &mut cx).unwrap();
    order.handle_event(ShopEvent::Picked { item: 5 }, &mut cx).unwrap();
    assert_eq!((order.state(), order.held.len()), (OrderState::Packed, 2));
}

#[test]
fn an_empty_for_is_done_at_once() {
    assert_eq!(ordered(&[]).0.state(), OrderState::Packed);
}

#[test]
fn a_broadcast_reaches_every_child() {
    let (mut order, mut cx, calls) = ordered(&[5, 6, 7]);
    order.handle_answer(calls[0], ShopReply::Reserve(true), &mut cx).unwrap();
    order.handle_answer(calls[1], ShopReply::Reserve(false), &mut cx).unwrap();
    assert_eq!((order.state(), drained(&mut cx).0), (OrderState::Undoing, "Release".into()));
    order.handle_answer(calls[2], ShopReply::Reserve(true), &mut cx).unwrap();
    assert_eq!((order.state(), drained(&mut cx).0), (OrderState::Rejected, "Release".into()));
    assert_eq!(order.held, [5, 7]);
}

#[test]
fn leaving_cancels_the_calls_of_children() {
    let (mut order, mut cx, calls) = ordered(&[5, 6]);
    order.handle_event(ShopEvent::Abort, &mut cx).unwrap();
    assert_eq!(drained(&mut cx).0, "cancel cancel");
    let late = order.handle_answer(calls[0], ShopReply::Reserve(true), &mut cx).unwrap_err();
    assert_eq!(late.reason(), Some(Reason::Stale));
}

#[test]
fn two_children_with_one_key_are_an_error_and_never_done() {
    let mut cx = Context::new();
    let mut order = Order::new(vec![5, 5], &mut cx);
    assert!(matches!(order.pulse(&mut cx).unwrap_err().cause, Cause::ChildKeyInUse("Line")));
    let calls = drained(&mut cx).1;
    order.handle_answer(calls[0], ShopReply::Reserve(true), &mut cx).unwrap();
    order.handle_event(ShopEvent::Picked { item: 5 }, &mut cx).unwrap();
    assert_eq!((calls.len(), order.state()), (1, OrderState::Packing));
}

fsm_script! {
    Protocol: Nested
    Events: event:Fail(key: u8)  event:More

    Script: Part
    States: <working bad good>
    StartState: working
    FinalStates: <bad good>
    Parameters: key: u8
    Key: key
    Rules:
        working | EventReceived(Fail) | bad
        working | Timeout(1s) | good

    Script: Whole
    States: <open<first second> failed passed>
    StartState: open
    FinalStates: <failed passed>
    Rules:
        open   | Entry -> Spawn(Part(1))
        open   | Finished(Part::bad) | failed
        open   | Finished(Part::good) | passed
        first  | EventReceived(More) -> Spawn(Part(2)) | second
        second | Finished(Part) -> noFunction
}

#[test]
fn a_state_with_children_of_its_own_does_not_take_those_of_an_outer_state() {
    let mut cx = Context::new();
    let mut whole = Whole::new(&mut cx);
    for event in [NestedEvent::More, NestedEvent::Fail { key: 2 }, NestedEvent::Fail { key: 1 }] {
        whole.handle_event(event, &mut cx).unwrap();
    }
    assert_eq!(whole.state(), WholeState::Failed);
}
