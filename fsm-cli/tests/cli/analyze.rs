use serde_json::json;

use crate::{DOOR, ORDER, REVIEW, assert_snapshot, findings, fsmc};

#[test]
fn a_failure_shows_its_loop_and_the_payoffs() {
    let run = fsmc("analyze", REVIEW);
    run.assert(0, &[]);
    assert_snapshot("review.txt", &run.stdout);
}

#[test]
fn json_has_the_strategy_and_exact_means() {
    let script = REVIEW.replace("Rules:", "Rules: fixing | give_up() | closed");
    let found = findings("a.script", &script.replace("| draft\n", "| closed\n"));
    assert_eq!(found["progress"]["passes"], true);
    assert_eq!(found["progress"]["counterexample"], json!(null));
    assert_eq!(
        found["progress"]["strategy"][1],
        json!({ "from": "fixing", "event": "", "guard": "give_up()", "to": "closed" })
    );
    let payoffs = &found["payoffs"];
    assert_eq!(
        (&payoffs["best_case"]["mean"], &payoffs["nonnegative"]),
        (&json!(0.5), &json!(true))
    );
    assert_eq!(payoffs["worst_case"]["exact"], "-1.5");
    assert_eq!(payoffs["worst_case"]["run"]["loop"][0]["event"], "Object");
}

#[test]
fn a_machine_that_runs_forever_passes() {
    let expected =
        "Door: 2 states, 2 transitions\n  progress: passes, as no state has an odd priority\n";
    assert_eq!(fsmc("analyze", DOOR).stdout, expected);
}

#[test]
fn a_policy_need_not_finish() {
    let found = findings("a.script", r#"Script: P Policy: "stop | go (coin -> serve)*""#);
    assert_eq!((&found["cannot_finish"], &found["progress"]["losing"]), (&json!([]), &json!([])));
}

#[test]
fn calls_are_listed_with_their_states_and_their_bound() {
    let text = fsmc("analyze", ORDER).stdout;
    assert!(text.contains("  calls: at most 1 at once\n    Charge runs in charging, cancelling\n"));
    let running = json!([{ "name": "Charge", "states": ["charging", "cancelling"] }]);
    assert_eq!(findings("a.script", ORDER)["calls"], json!({ "most": 1, "running": running }));
    assert_eq!(findings("a.script", DOOR)["calls"], json!(null));
}
