use fsm_runtime::Time;
use fsm_runtime::behaviour::{Actions, Behaviour, Request};
use serde_json::{Value, json};

use crate::{DOOR, Folder, findings};

/// A behaviour that starts in `a`, with these transitions.
fn file(transitions: &[(&str, Value, &str)]) -> String {
    let mut file = json!({
        "machine": { "role": "clerk", "initial_state": "a", "options": {} },
        "states": { "a": {} },
        "transitions": {},
    });
    for (from, on, to) in transitions {
        file["states"][to] = json!({});
        file["states"][from] = json!({});
        let mut list = file["transitions"][from].as_array().cloned().unwrap_or_default();
        list.push(json!({ "on": on, "goto": to }));
        file["transitions"][from] = list.into();
    }
    format!("{file:#}")
}

fn ready(action: &str) -> Value {
    json!({ "action": action })
}

fn requested(action: &str) -> Value {
    json!({ "action": action, "ready": false })
}

#[test]
fn check_places_errors_and_warnings() {
    let good = file(&[("a", ready("work"), "b")]);
    let folder = Folder::with(&[
        ("all/good.json", &good),
        ("all/door.script", DOOR),
        ("all/package.json", "{}"),
        ("broken.json", &good.replace("\"b\"\n", "\"b\" x\n")),
        ("misspelt.json", &file(&[("a", json!({ "action": "work", "dealy": 1 }), "b")])),
        ("island.json", &file(&[("a", ready("work"), "b"), ("c", ready("work"), "b")])),
    ]);
    folder.run(&["check", "all"]).assert(0, &["checked 2 files: 0 errors, 0 warnings"]);
    folder.run(&["check", "broken.json"]).assert(1, &["error: ", "--> broken.json:17:"]);
    folder.run(&["check", "misspelt.json"]).assert(0, &["`delay`", "1 warning"]);
    let island = folder.run(&["check", "island.json", "--deny-warnings"]);
    island.assert(1, &["leads to `c`", "--> island.json:10:"]);
    folder.run(&["expand", "all/good.json"]).assert(1, &["no Rust to show"]);
    assert!(folder.run(&["diagram", "all/good.json"]).stdout.contains("1.work()"));
}

#[test]
fn requesters_can_force_a_loop_unless_the_agent_has_a_way_out() {
    let mut transitions = vec![
        ("a", requested("ask"), "b"),
        ("a", requested("quit"), "end"),
        ("b", ready("answer"), "a"),
    ];
    let progress = findings("a.json", &file(&transitions))["progress"].take();
    assert_eq!(progress["counterexample"]["loop"][0]["event"], "request ask");
    transitions.push(("b", json!({ "action": "nop", "delay": 5 }), "end"));
    let progress = findings("a.json", &file(&transitions))["progress"].take();
    assert_eq!(
        (&progress["passes"], &progress["strategy"][0]["to"]),
        (&json!(true), &json!("end"))
    );
}

#[test]
fn a_stray_state_does_not_give_an_endless_agent_an_end() {
    let found = findings("a.json", &file(&[("a", ready("work"), "a"), ("b", ready("work"), "c")]));
    assert_eq!((&found["progress"]["passes"], &found["cannot_finish"]), (&json!(true), &json!([])));
    assert_eq!(found["unreachable"], json!(["c", "b"]));
}

#[test]
fn a_nop_hides_nothing_since_a_request_can_pass_it() {
    let text = file(&[("a", ready("nop"), "b"), ("a", ready("work"), "c")]);
    let mut actions = Actions::<()>::new();
    actions.add("work", |()| true);
    let mut clerk = Behaviour::from_json(&text, &actions).unwrap();
    clerk.request(Request::new("boss", "1", "work"), Time::ZERO).unwrap();
    clerk.act(&mut (), Time::ZERO).unwrap();
    assert_eq!(clerk.state(), Some("c"));
    assert_eq!(findings("a.json", &text)["unreachable"], json!([]));
}
