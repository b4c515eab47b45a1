//! Each bound is the script's, and not that of the storage behind it.

#![cfg(any(feature = "alloc", feature = "heapless"))]

use std::time::Duration;

use fsm_runtime::{Cause, Context, Input, Output, OutputOf, Reason, fsm_script};

fsm_script!("../src/uplink.script");

fn reading(value: u8) -> UplinkEvent {
    UplinkEvent::Reading { value }
}

fn transmit(value: u8) -> OutputOf<Uplink> {
    Output::Emit(UplinkOutput::Transmit { value })
}

fn full(value: u8) -> OutputOf<Uplink> {
    Output::Returned { item: Input::Event(reading(value)), reason: Reason::Full }
}

#[test]
fn a_delivery_fills_the_queue_and_the_outbox_and_leaves_the_rest() {
    let mut cx = Context::new();
    let mut uplink = Uplink::new(&mut cx);
    let left: Vec<_> = uplink.deliver_events((1..=6).map(reading), &mut cx).collect();
    assert_eq!(left, [reading(5), reading(6)]);
    assert_eq!(cx.drain().collect::<Vec<_>>(), [full(3), full(4)]);
}

#[test]
fn parked_items_have_their_own_bound_and_keep_their_order() {
    let mut cx = Context::new();
    let mut uplink = Uplink::new(&mut cx);
    for value in 1..=4 {
        uplink.handle_event(reading(value), &mut cx).unwrap();
    }
    assert_eq!(uplink.handle_event(reading(5), &mut cx).unwrap_err().reason(), Some(Reason::Full));
    for value in 1..=4 {
        assert_eq!(cx.next_output(), Some(transmit(value)));
        uplink.handle_event(UplinkEvent::Acknowledged, &mut cx).unwrap();
    }
    assert_eq!((uplink.state(), cx.next_output()), (UplinkState::Idle, None));
}

#[test]
fn a_full_outbox_holds_a_timer_back_until_it_is_drained() {
    let mut cx = Context::new();
    let mut uplink = Uplink::new(&mut cx);
    uplink.handle_event(reading(1), &mut cx).unwrap();
    cx.advance(Duration::from_millis(100));
    uplink.pulse(&mut cx).unwrap();
    cx.advance(Duration::from_millis(100));
    assert_eq!(uplink.pulse(&mut cx).unwrap_err().cause, Cause::NoRoom);
    assert_eq!(cx.drain().collect::<Vec<_>>(), [transmit(1), transmit(1)]);
    uplink.pulse(&mut cx).unwrap();
    assert_eq!(cx.drain().collect::<Vec<_>>(), [transmit(1)]);
}
