use crate::{assert_clean, assert_only, findings};

const REVIEW: &str = r#"
Script: Review
States: <open<review[environment] fixing> merged>
StartState: open
FinalStates: <merged>
Rules:
    review | EventReceived("approve") | merged
    review | EventReceived("object") | fixing
    fixing | EventReceived("push") | review
"#;
const FORCED: &str = "warning: the environment can keep `Review` from making progress";

/// The script with no options, and with a loop that has no way out.
fn trapped() -> String {
    REVIEW.replace("[environment]", "").replace("\"push\") | review", "\"push\") | fixing")
}

#[test]
fn a_forced_loop_needs_a_way_out_or_a_deadline_around_it() {
    assert_only(REVIEW, FORCED);
    assert_clean(&format!("{REVIEW} Allow: no_progress"));
    assert_clean(&REVIEW.replace("[environment]", ""));
    assert_clean(&REVIEW.replace("fixing>", "fixing[priority = 2]>"));
    for rule in
        ["fixing | gives_up() | merged", "open | Timeout(7d) | merged", "open | Every(1h) | merged"]
    {
        assert_clean(&format!("{REVIEW} {rule}"));
    }
    for rule in [
        "review | Timeout(7d) | merged",
        "open | Timeout(7d) AND tired() | merged",
        "open | Timeout(7d) -> close()? | merged Error: E",
        "open | At(self.end) | merged",
        "open | Timeout(7d) -> remind()",
    ] {
        // In `fixing`, the rules of `open` would be a way out for the controller.
        let script = REVIEW.replace("fixing>", "fixing[environment]>");
        assert_only(&format!("{script} {rule}"), FORCED);
    }
}

#[test]
fn a_rule_of_the_parent_restarts_its_clock_only_by_entering_it() {
    let with = |target| {
        format!("{REVIEW} open | Timeout(7d) | merged  open | EventReceived(\"redo\") | {target}")
    };
    assert_clean(&with("review"));
    assert_only(&with("open"), FORCED);
}

#[test]
fn what_only_puts_an_input_off_or_looks_at_it_misleads_nothing() {
    let once = REVIEW.replace("\"push\") | review", "\"push\") | merged");
    assert_clean(&format!("{once} review | EventReceived(\"push\") -> Defer"));
    let looking = trapped().replace("EventReceived(\"push\")", "Event(\"push\")");
    assert_clean(&format!("{looking} fixing | EventReceived(\"push\") | merged"));
}

#[test]
fn a_machine_that_runs_forever_gets_no_warning() {
    let endless = REVIEW.replace(" merged>\nS", ">\nS").replace("FinalStates: <merged>", "");
    let endless = endless.replace("| merged", "| review");
    assert_clean(&endless);
    assert_only(&endless.replace("fixing>", "fixing[priority = 1]>"), FORCED);
}

#[test]
fn a_trap_is_one_warning_unless_its_priority_is_even() {
    assert_only(&trapped(), "no final state can be reached from `fixing`");
    assert_only(&trapped().replace("<review", "<review[environment]"), "no final state");
    assert_clean(&format!("{} Allow: cannot_finish", trapped()));
    assert_clean(&trapped().replace("fixing>", "fixing[priority = 0]>"));
}

#[test]
fn earlier_findings_have_no_follow_on() {
    let push = "fixing | EventReceived(\"push\") | review";
    assert_only(&REVIEW.replace(push, ""), "`fixing` is a dead end");
    assert_only(&REVIEW.replace("| merged", "| mergd"), "no state `mergd`");
    assert_only(&REVIEW.replace("| merged", "merged"), "error");
    assert_only(&REVIEW.replace("| merged", "| review"), "never reach the state `merged`");
    assert_only(&REVIEW.replace("environment", "enviroment"), "no option `enviroment`");
    assert_only(&format!("{} fixing | EventReceived(\"push\") | merged", trapped()), "never fire");
}

#[test]
fn an_allowed_dead_end_still_loses_the_game() {
    let stuck = REVIEW.replace("fixing | EventReceived(\"push\") | review", "Allow: dead_end");
    assert_only(&stuck, "the environment can strand `Review` in `fixing`");
    assert_clean(&stuck.replace("[environment]", ""));
}

#[test]
fn an_heir_overrides_an_option() {
    let parent = REVIEW.replace("fixing>", "fixing[priority = 1]>").replace("StartState: open", "");
    let heir = "Script: Kind InheritsFrom: Review StartState: open States: <fixing[priority = 2]>";
    assert_clean(&format!("{parent} {heir}"));
}

#[test]
fn values_are_checked() {
    let with = |options: &str| REVIEW.replace("environment", options);
    assert_clean(&with("priority = 1_000, payoff = -0.25"));
    for wrong in ["-1", "1.5", "high", "4294967296"] {
        assert_only(&with(&format!("priority = {wrong}")), "a priority is a whole number");
    }
    assert_only(&with("payoff = 1e3"), "the payoff `1e3` is not a number");
    assert_only(&with("payoff = 1, payoff = 2"), "`payoff` is given twice");
    let mixed = with("payoff = 100000000000000000").replace("fixing>", "fixing[payoff = 0.001]>");
    assert_only(&mixed, "error: the payoff for entering `review`");
}

#[test]
fn a_long_loop_gives_a_short_message() {
    let states: String = (0..500).map(|it| format!("s{it} ")).collect();
    let rules = (0..500).map(|it| format!("s{it} | EventReceived(\"on\") | s{}\n", (it + 1) % 500));
    let script = format!(
        "Script: Ring States: <ring[priority = 1]<{states}>> StartState: ring Rules:\n{}",
        rules.collect::<String>()
    );
    assert_eq!(findings(&script), ["warning: `Ring` ends up in a loop that makes no progress"]);
    let report = fsm_script::Compilation::from_text("a", &script, fsm_script::Goal::Check);
    assert!(report.report(false).contains("s7 -> (492 more) -> s0"));
}
