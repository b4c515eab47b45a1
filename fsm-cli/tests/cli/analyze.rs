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

#[test]
fn regions_are_followed_together_until_they_combine_in_too_many_ways() {
    let script = |count: usize| {
        let regions: String =
            (0..count).map(|r| format!("r{r}[environment]<a{r} b{r} c{r}> ")).collect();
        let finals: String = (0..count).map(|r| format!("c{r} ")).collect();
        let rule = |r| format!("a{r} | go({r}) | b{r}\nb{r} | go({r}) | c{r}\n");
        let rules: String = (0..count).map(rule).collect();
        format!(
            "Script: Wide States: <p[parallel]<{regions}> end> StartState: p \
             FinalStates: <{finals} end>\nRules: {rules} p | Done | end\nb1 | again() | a1"
        )
    };
    for (count, by_region) in [(2, false), (20, true)] {
        let found = findings("a.script", &script(count));
        assert_eq!(
            (&found["by_region"], &found["progress"]["by_region"]),
            (&json!(by_region), &json!(by_region))
        );
        let steps = found["progress"]["counterexample"]["loop"].as_array().unwrap();
        assert!(
            steps.contains(&json!({ "from": "b1", "event": "", "guard": "again()", "to": "a1" }))
        );
        assert_eq!(fsmc("analyze", &script(count)).stdout.contains("too many ways"), by_region);
    }
}
