//! Calls need no queue and no allocator.

#![cfg(any(feature = "alloc", feature = "heapless"))]

use std::time::Duration;

use fsm_runtime::{Context, Output, Reason, fsm_script};

fsm_script!("../src/probe.script");

#[test]
fn a_restart_cancels_both_calls_and_only_the_new_answers_count() {
    let mut cx = Context::new();
    let mut probe = Probe::new(&mut cx);
    let old: Vec<_> = probe.calls().map(|(id, _)| id).collect();
    cx.advance(Duration::from_millis(50));
    probe.pulse(&mut cx).unwrap();
    let cancelled =
        cx.drain().filter_map(|it| if let Output::Cancel(id) = it { Some(id) } else { None });
    assert_eq!(cancelled.collect::<Vec<_>>(), old);

    let late = probe.handle_answer(old[0], ProbeReply::Sample(Some(100)), &mut cx);
    assert_eq!(late.unwrap_err().reason(), Some(Reason::Stale));
    for id in probe.calls().map(|(id, _)| id).collect::<Vec<_>>() {
        probe.handle_answer(id, ProbeReply::Sample(Some(3)), &mut cx).unwrap();
    }
    assert_eq!((probe.final_state(), probe.sum), (true, 6));
}
