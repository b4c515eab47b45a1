//! What a parent must say about its children.

use crate::{assert_clean, assert_only};

fn protocol(child_rules: &str, parent: &str) -> String {
    format!(
        "Protocol: P Allow: unused_input, unreachable_state, dead_end, cannot_finish, no_progress
         Events: event:Stop[broadcast] call:Pay[settle]
         Script: Kid States: <busy good(n: u8) bad> StartState: busy FinalStates: <good bad> Parameters: id: u8
         Rules: busy | Timeout(1s) | good(1)  busy | EventReceived(Stop) | bad  {child_rules}
         Script: Parent States: <open<a b> end> StartState: open FinalStates: <end> {parent}"
    )
}

#[test]
fn each_mistake_is_named() {
    let all = "open | Finished(Kid) -> noFunction";
    for (rules, message) in [
        (format!("a | Entry -> Spawn(Kit(1))  {all}"), "there is no script `Kit`"),
        (format!("a | Entry -> Spawn(Kid)  {all}"), "`Kid` takes 1 parameter(s), not 0"),
        (
            "a | Entry -> Spawn(Kid(1))  a | Finished(Kid::good) | b".into(),
            "no rule takes a `Kid` that finishes in `bad`",
        ),
        (
            format!("a | Entry -> Spawn(Kid(1))  {all}  a | Finished(Kid::busy) | b"),
            "does not finish in `busy`",
        ),
        (all.into(), "`Parent` never spawns `Kid`"),
        ("a | Exit -> Spawn(Kid(1))".into(), "no state would own this child"),
        ("a | Entry -> Spawn(Parent)".into(), "`Parent` would contain itself"),
        (
            "a | Entry -> Spawn(Kid(1))  a | Finished(Kid) AND EventReceived(Stop) | b".into(),
            "the one trigger",
        ),
    ] {
        let found = crate::findings(&protocol("", &format!("Rules: {rules}")));
        assert!(found.first().is_some_and(|it| it.contains(message)), "{message}: {found:#?}");
    }
}

#[test]
fn bounded_children_need_a_number() {
    let rules =
        "Rules: a | Entry -> Spawn(Kid(id) for id in 0..9)  a | Finished(Kid) -> noFunction";
    assert_only(&protocol("", &format!("Capacity: 4 {rules}")), "nothing bounds the number");
    assert_clean(&protocol("", &format!("Capacity: 4 [children = 9] {rules}")));
}

#[test]
fn a_child_whose_call_must_settle_is_waited_for() {
    let pays = "busy | Entry -> Call(Pay)  busy | Answered(Pay) | good(2)";
    let parent = |rules| {
        let script = protocol(
            pays,
            &format!(
                "Rules: open | Entry -> Spawn(Kid(1))  open | Finished(Kid) -> noFunction {rules}"
            ),
        );
        script.replace("busy | Timeout(1s) | good(1)  busy | EventReceived(Stop) | bad", "")
    };
    assert_only(&parent("a | Timeout(1s) | b  b | Timeout(1s) | end"), "must still settle");
    assert_clean(&parent("a | Done(open) | b  b | Timeout(1s) | end"));
}

fn family(rules: &str) -> String {
    format!(
        "Protocol: P Allow: unused_input, unreachable_state Events: event:Go
         Script: Try States: <trying won lost> StartState: trying FinalStates: <won lost>
         Rules: trying | EventReceived(Go) | won  trying | Timeout(1s) | lost
         Script: S States: <a b[priority = 1] end> StartState: a FinalStates: <end>
         Rules: a | Entry -> Spawn(Try) {rules}"
    )
}

#[test]
fn the_environment_chooses_how_a_child_finishes() {
    let retry = "a | Finished(Try::won) | end  a | Finished(Try::lost) | b  b | Timeout(1s) | a";
    assert_only(&family(retry), "the environment can keep `S` from making progress");
    assert_clean(&family("a | Finished(Try) | end"));
}

#[test]
fn an_event_may_be_raised_again_for_children() {
    let relay = family("a | EventReceived(Go) -> Raise(Go)  a | Finished(Try) | end");
    assert_clean(&relay.replace("[priority = 1]", ""));
}

#[test]
fn a_child_cannot_take_input_away_from_another_region() {
    let rules = "Rules: a | Entry -> Spawn(Kid(1))  a | Finished(Kid) -> noFunction  b | EventReceived(Stop) | end";
    let script = protocol("", rules).replace("open<a b>", "open[parallel]<a b>");
    assert_only(&script, "would take `Stop` away from another region");
}
