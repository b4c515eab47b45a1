//! Policies, queues, messages, observers and async actions.

use std::pin::pin;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use fsm_runtime::behaviour::{Rejection, State, Status};
use fsm_runtime::observe::Observation;

use super::*;

#[test]
fn a_policy_chooses_and_a_filter_vetoes() {
    let mut m = machine([on("a", "go", "a"), on("a", "step", "a")]);
    m.set_policy(|_, candidates| candidates.choose(candidates.iter().len() - 1));
    assert_eq!(tick(&mut m, 0), ["step"]);
    m.set_policy_filter(|_, choice, _, _| Ok((choice.candidate == 0).then_some(choice)));
    assert_eq!(tick(&mut m, 0), ["go"]);
    m.set_policy_filter(|_, _, _, _| Err("broken".into()));
    assert_eq!(tick(&mut m, 0), ["step"]);
    m.enable(false);
    assert!(tick(&mut m, 0).is_empty());
}

#[test]
fn requests_come_back_with_a_reason() {
    let mut m = machine([on("a", "take", "a").ready(false), on("a", "go", "a")]);
    m.set_queue_capacity(1);
    m.set_ready("a", "go", true).unwrap();
    let mut reason = |request| m.request(request, Time::ZERO).err().map(|rejected| rejected.reason);
    assert_eq!(
        reason(ask("1", "take")),
        Some(Rejection::Argument("`take` needs the argument `n`".into()))
    );
    assert_eq!(reason(ask("1", "take").arg("n", 1)), None);
    assert_eq!(reason(ask("1", "take").arg("n", 2)), None);
    assert_eq!(reason(ask("2", "take").arg("n", 3)), Some(Rejection::Full));
    assert_eq!(reason(ask("3", "go")), Some(Rejection::Refused));
    assert_eq!(tick(&mut m, 0), ["take 2", "completed 1"]);
}

#[test]
fn debug_mode_is_reversible_and_observers_see_transitions() {
    let mut m = machine([on("at_home", "nop", "at_home").message("Resting")]);
    let (sender, seen) = std::sync::mpsc::channel();
    m.set_observer(move |o: Observation<'_>| sender.send(o.what.to_string()).unwrap());
    m.set_debug(true);
    assert_eq!(tick(&mut m, 0), ["📍 At home 🔴", "🚀 Nop [Resting] (unrequested)", "   ✅ "]);
    m.set_debug(false);
    assert_eq!(tick(&mut m, 1), ["Resting"]);
    assert!(seen.try_iter().eq(["at_home -> at_home"; 2]));
}

#[test]
fn async_actions_are_awaited_and_survive_cancellation() {
    let mut actions = Actions::<u32>::new();
    actions.add_async("wait", [], |polls, (): &(), _| {
        Box::pin(std::future::poll_fn(move |_| {
            *polls += 1;
            if *polls < 3 { Poll::Pending } else { Poll::Ready(true) }
        }))
    });
    let (mut m, mut polls) = (Behaviour::new(&actions), 0);
    m.add_state(State::new("a")).unwrap();
    m.add_transition(on("a", "wait", "b")).unwrap();
    assert!(m.act(&mut polls, Time::ZERO).is_err());
    for state in [None, None, Some("b")] {
        fn poll_once(future: impl Future + Send) -> bool {
            pin!(future).poll(&mut Context::from_waker(Waker::noop())).is_ready()
        }
        assert_eq!(poll_once(m.act_async(&mut polls, Time::ZERO)), state.is_some());
        assert_eq!(m.state(), state);
    }
}

#[test]
fn each_request_expires_at_its_own_time_on_whichever_queue_it_is() {
    let held = |from, to| on(from, "go", to).ready(false);
    let mut m = machine([held("a", "b"), held("b", "c"), held("x", "y"), held("y", "x")]);
    for (id, from, seconds) in
        [("served", "a", 9), ("moved", "a", 3), ("late", "x", 6), ("early", "x", 2), ("y", "y", 2)]
    {
        let timeout = std::time::Duration::from_secs(seconds);
        m.request(ask(id, "go").from(from).timeout(timeout), Time::ZERO).unwrap();
    }
    assert_eq!(tick(&mut m, 0), ["go", "completed served"]);
    m.enable(false);
    let expired: Vec<_> = (1..=9).map(|second| tick(&mut m, second).join(", ")).collect();
    let expected = ["", "expired early, expired y", "expired moved", "", "", "expired late"];
    assert_eq!(expired, [&expected[..], &[""; 3]].concat());
}

#[test]
fn a_waiting_time_holds_back_a_tick_but_not_a_phase_that_is_told_otherwise() {
    let mut m = machine([on("a", "go", "b")]);
    m.add_state(State::new("a").waiting_time(Duration::from_secs(5))).unwrap();
    assert!(tick(&mut m, 0).is_empty() && m.must_wait(Time::ZERO));
    assert_eq!(m.act_transitions(&mut vec![], Time::ZERO, true).unwrap(), Status::Failed);
    assert_eq!(m.act_transitions(&mut vec![], Time::ZERO, false).unwrap(), Status::Done);
}

#[test]
fn a_reset_keeps_what_is_known_of_the_last_transition() {
    let mut m = machine([on("a", "go", "b")]);
    tick(&mut m, 0);
    m.reset();
    assert_eq!((m.state(), m.previous_state()), (Some("a"), None));
    assert_eq!((m.last_completed_action(), m.state_changed()), (Some("go"), true));
    m.replace(m.definition().clone()).unwrap();
    assert_eq!((m.last_completed_action(), m.state_changed()), (None, false));
}
