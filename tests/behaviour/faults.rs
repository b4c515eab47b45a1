//! Twelve faults of the Python original, which this implementation does not have.

use std::time::Duration;

use fsm_runtime::behaviour::{ErrorKind, State, Status};

use super::*;

const SECOND: Duration = Duration::from_secs(1);

#[test]
fn b1_a_non_blocking_cycle_is_an_error() {
    let mut m = machine([on("a", "nop", "b"), on("b", "nop", "a")]);
    ["a", "b"].into_iter().for_each(|name| m.add_state(State::new(name).blocking(false)).unwrap());
    let error = m.act(&mut vec![], Time::ZERO).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Cycle);
    assert!(error.to_string().contains("b -> a -> b"), "{error}");
}

#[test]
fn b2_retries_end() {
    let mut m = machine([on("a", "fail", "b").retry_timeout(2 * SECOND), on("a", "go", "c")]);
    assert_eq!([0, 1, 2].map(|t| tick(&mut m, t)), [["fail"], ["fail"], ["go"]]);
}

#[test]
fn b3_the_multi_step_default_lasts_one_run() {
    let mut m = machine([on("a", "take", "a").ready(false)]);
    let saved = m.to_json();
    m.request(ask("1", "take").arg("n", 1).steps(2), Time::ZERO).unwrap();
    assert_eq!([tick(&mut m, 0), tick(&mut m, 10)], [["take 1"], ["completed 1"]]);
    m.request(ask("2", "take").arg("n", 0), Time::ZERO).unwrap();
    tick(&mut m, 11);
    assert_eq!((m.state(), m.to_json()), (Some("a"), saved));
}

#[test]
fn b4_propagation_moves_a_request() {
    let mut m = machine([on("a", "go", "b").ready(false), on("b", "go", "a").ready(false)]);
    ["1", "2"].into_iter().for_each(|id| m.request(ask(id, "go"), Time::ZERO).unwrap());
    let log = [0, 1, 2].map(|t| tick(&mut m, t)).concat();
    assert_eq!(log, ["go", "completed 1", "go", "completed 2"]);
}

#[test]
fn b5_limbo_can_be_left_and_timed() {
    let mut m = machine([on("a", "step", "b").steps(3)]);
    tick(&mut m, 0);
    assert_eq!((m.time_in_state(Time::from_secs(1)), m.step_index()), (Some(SECOND), Some(0)));
    m.set_state("a").unwrap();
    assert_eq!((m.state(), m.previous_state()), (Some("a"), Some("a")));
    tick(&mut m, 1);
    assert!(m.act_ghost_transition(&mut vec![], Time::ZERO, "nowhere").is_err() && m.is_busy());
    assert_eq!(m.act_ghost_transition(&mut vec![], Time::ZERO, "b").unwrap(), Status::Done);
    m.add_transition(on("b", "go", "a")).unwrap();
    assert_eq!(m.last_completed_action(), Some("nop"));
    assert_eq!(tick(&mut m, 2), ["go"]);
}

#[test]
fn b6_reset_forgets_candidates_and_clocks() {
    let mut m = machine([on("a", "go", "b").delay(SECOND), on("b", "step", "c").steps(3)]);
    m.request(ask("1", "step").from("b").steps(3), Time::ZERO).unwrap();
    assert_eq!([0, 2, 3].map(|t| tick(&mut m, t)).concat(), ["go", "step"]);
    m.reset();
    assert_eq!((tick(&mut m, 4), m.state()), (vec!["discarded 1".into()], Some("a")));
}

#[test]
fn b7_an_include_overwrites_nothing() {
    let (mut host, mut part) = (machine([on("a", "go", "b")]), machine([on("a", "go", "a.1")]));
    part.add_state(State::new("a").blocking(false)).unwrap();
    host.set_role("host").unwrap();
    part.set_role("part").unwrap();
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("part.json");
    part.save(&file).unwrap();
    host.add_transition(on("b", "go", file.to_str().unwrap())).unwrap();
    let states: Vec<_> = host.states().map(|state| (state.name(), state.is_blocking())).collect();
    assert_eq!(states, [("a", true), ("b", true), ("a.2", false), ("a.1", true)]);
    host.include(&part).unwrap();
    assert_eq!(host.wildcards()["<role>"], "host");
}

#[test]
fn b8_odd_machines_do_not_crash() {
    let mut m = machine([]);
    m.add_state(State::new("alone")).unwrap();
    assert!(tick(&mut m, 0).is_empty());
    let mut m =
        machine([on("a", "go", "b").steps(0), on("b", "go", "c").steps("<n>").delay("<t>")]);
    tick(&mut m, 0);
    assert_eq!(m.act(&mut vec![], Time::ZERO).unwrap_err().kind(), ErrorKind::Wildcard);
    m.set_wildcard("<n>", 2);
    m.set_wildcard("<t>", 0);
    m.apply_wildcards().unwrap();
    assert_eq!(([1, 2, 3].map(|t| tick(&mut m, t)).concat().len(), m.state()), (2, Some("c")));
}

#[test]
fn b9_saving_keeps_placeholders_and_the_welcome() {
    let mut m = machine([on("a", "take", "b").arg("n", "<agent>")]);
    m.set_welcome_message(Some("Hello <agent>"));
    m.set_wildcard("<agent>", 7);
    let saved = m.to_json();
    m.apply_wildcards().unwrap();
    assert_eq!(tick(&mut m, 0), ["Hello 7", "take 7"]);
    assert_eq!(m.to_json(), saved);
}

#[test]
fn b10_all_is_not_a_state_and_adds_no_loop() {
    let mut m = machine([on("a", "go", "b"), Transition::global_teleport("step", "a")]);
    assert_eq!(outline(&m), ["a --> b go() false false", "b --> a step() true false"]);
    assert_eq!(m.add_state(State::new("all")).unwrap_err().kind(), ErrorKind::State);
    assert!(m.add_transition(on("new", "go", "all")).is_err() && m.states().len() == 2);
}

#[test]
fn b11_saving_keeps_every_teleport_in_its_place() {
    // Every sequence of four additions.
    let choices = [
        on("a", "go", "b"),
        on("b", "go", "c"),
        Transition::teleport("a", "step", "a"),
        Transition::teleport("a", "step", "c").high_priority(),
        Transition::teleport("b", "step", "c"),
        Transition::global_teleport("fail", "b"),
        Transition::global_teleport("fail", "c"),
    ];
    for number in 0..7usize.pow(4) {
        let picks = [1, 7, 49, 343].map(|place| number / place % 7);
        if (1..4).all(|at| !picks[..at].contains(&picks[at])) {
            let built = machine(picks.map(|pick| choices[pick].clone()));
            let loaded = Behaviour::from_json(&built.to_json(), &actions()).unwrap();
            assert_eq!((outline(&loaded), loaded.to_json()), (outline(&built), built.to_json()));
        }
    }
}

#[test]
fn b11_new_actions_reach_existing_transitions() {
    let (mut m, mut other) = (machine([on("a", "go", "b")]), Actions::new());
    assert_eq!(m.set_actions(&other).unwrap_err().kind(), ErrorKind::Action);
    other.add("go", |_| false);
    m.set_actions(&other).unwrap();
    assert_eq!((tick(&mut m, 0).len(), m.state()), (0, Some("a")));
}

#[test]
fn b12_only_serviceable_requests_are_served() {
    let mut m = machine([on("a", "go", "b").ready(false)]);
    m.set_serviceable(|_, request| request.id == "2");
    ["1", "2"].into_iter().for_each(|id| m.request(ask(id, "go"), Time::ZERO).unwrap());
    assert_eq!(tick(&mut m, 0), ["go", "completed 2"]);

    let slow = on("a", "fail", "b").high_priority().retry_timeout(5 * SECOND);
    let mut m = machine([slow, on("a", "go", "c").high_priority().ready(false)]);
    m.request(ask("1", "go").timeout(SECOND), Time::ZERO).unwrap();
    assert_eq!([0, 1, 5].map(|t| tick(&mut m, t)).concat(), ["fail", "fail", "expired 1"]);
}
