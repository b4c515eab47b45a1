//! Parked items are offered again when their condition may have changed, and only then.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering};

use fsm_runtime::{Context, Time, fsm_script};

static IS_OPEN: AtomicBool = AtomicBool::new(false);

fsm_script! {
    Protocol: Work
    Events: event:Job(id: u32) event:Free event:Tick event:Mail

    Script: Worker
    States: <on>
    StartState: on
    Variables: is_busy: bool = true, done: Vec<u32>, ticks: u32, tests: Cell<usize>
    Rules:
        on | EventReceived(Job(id)) AND is_free() -> { self.is_busy = true; self.done.push(id) }
        on | EventReceived(Job) OR EventReceived(Mail) -> Defer
        on | EventReceived(Free) -> free()
        on | EventReceived(Tick) -> { self.ticks += 1 }
    Functions:
        fn is_free(&self) -> bool {
            self.tests.set(self.tests.get() + 1);
            !self.is_busy
        }
        fn free(&mut self) { self.is_busy = false }

    Script: Sorter
    States: <on>
    StartState: on
    Variables: next: u32
    Rules:
        on | EventReceived(Job(id)) AND { *id > self.next } -> Defer
        on | EventReceived(Job) -> { self.next += 1 }

    Script: Matcher
    States: <on>
    StartState: on
    Variables: limit: u32, done: Vec<u32>
    Rules:
        on | EventReceived(Job(id)) AND EventReceived(Mail) AND { *id < self.limit }
            -> { self.done.push(id) }
        on | EventReceived(Free) -> { self.limit += 10 }

    Script: Patient
    States: <on>
    StartState: on
    Variables: pulses: u32, done: Vec<u32>
    Rules:
        on | During -> { self.pulses += 1 }
        on | EventReceived(Job(0)) AND NOT Timeout(1s) -> Defer
        on | EventReceived(Job(1)) AND { self.pulses < 3 } -> Defer
        on | EventReceived(Job(id)) -> { self.done.push(id) }

    Script: Outsider
    States: <on>
    StartState: on
    Variables: done: u32
    Rules:
        on | EventReceived(Job) AND { !IS_OPEN.load(Ordering::Relaxed) } -> Defer
        on | EventReceived(Job) -> { self.done += 1 }
        on | EventReceived(Free) -> { IS_OPEN.store(true, Ordering::Relaxed) }
}

use WorkEvent::{Free, Job, Mail, Tick};

/// Gives a machine each event in a call of its own.
macro_rules! give {
    ($machine:ident, $cx:ident, $events:expr) => {
        $events.into_iter().for_each(|event| $machine.handle_event(event, &mut $cx).unwrap())
    };
}

#[test]
fn later_items_do_not_overtake_one_that_an_internal_rule_has_released() {
    let mut cx = Context::new();
    let mut worker = Worker::new(&mut cx);
    give!(worker, cx, [Job { id: 1 }, Job { id: 2 }, Free, Job { id: 3 }]);
    assert_eq!(worker.done, [1]);
    worker.deliver_events([Free, Job { id: 4 }, Free], &mut cx);
    worker.pulse(&mut cx).unwrap();
    assert_eq!(worker.done, [1, 2, 3]);
}

#[test]
fn a_condition_that_ignores_the_item_is_tested_a_few_times_for_each() {
    const JOBS: u32 = 2000;
    let mut cx = Context::new();
    let mut worker = Worker::new(&mut cx);
    give!(worker, cx, (0..JOBS).map(|id| Job { id }).chain([Mail]));
    give!(worker, cx, (0..JOBS).map(|_| Tick));
    assert_eq!(worker.tests.take(), JOBS as usize, "a tick changes nothing that it reads");
    give!(worker, cx, (0..JOBS).map(|_| Free));
    assert!(worker.done.iter().copied().eq(0..JOBS));
    assert!(worker.tests.get() <= 3 * JOBS as usize, "{:?}", worker.tests);
}

#[test]
fn a_condition_on_the_item_is_tested_for_each() {
    let mut cx = Context::new();
    let mut sorter = Sorter::new(&mut cx);
    give!(sorter, cx, [3, 5, 1, 2, 0].map(|id| Job { id }));
    assert_eq!(sorter.next, 4);
}

#[test]
fn a_join_fires_when_an_internal_rule_makes_its_condition_true() {
    let mut cx = Context::new();
    let mut matcher = Matcher::new(&mut cx);
    give!(matcher, cx, [Job { id: 15 }, Job { id: 5 }, Mail, Mail, Free]);
    assert_eq!(matcher.done, [5]);
    give!(matcher, cx, [Free, Job { id: 1 }]);
    assert_eq!(matcher.done, [5, 15]);
}

#[test]
fn a_during_hook_and_the_time_release_items_too() {
    let mut cx = Context::new();
    let mut patient = Patient::new(&mut cx);
    give!(patient, cx, [0, 1, 2].map(|id| Job { id }));
    assert_eq!(patient.done, [1, 2]);
    cx.set_now(Time::from_secs(1));
    give!(patient, cx, [Job { id: 3 }]);
    assert_eq!(patient.done, [1, 2, 0, 3]);
}

#[test]
fn a_pulse_without_input_notices_what_the_host_has_changed() {
    let mut cx = Context::new();
    let mut worker = Worker::new(&mut cx);
    give!(worker, cx, [Job { id: 1 }]);
    worker.is_busy = false;
    worker.pulse(&mut cx).unwrap();
    assert_eq!(worker.done, [1]);
}

#[test]
fn a_condition_on_something_outside_the_machine_is_tested_after_any_rule() {
    let mut cx = Context::new();
    let mut outsider = Outsider::new(&mut cx);
    give!(outsider, cx, [Job { id: 1 }, Free]);
    assert_eq!(outsider.done, 1);
}
