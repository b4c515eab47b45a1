use fsm_script::{Compilation, Goal};

use crate::{assert_clean, assert_only};

fn script(rules: &str) -> String {
    format!(
        "Script: S States: <on<a b> c end> StartState: a FinalStates: <end>
         Allow: unused_input, unreachable_state, dead_end, cannot_finish
         Events: event:Go event:Stop call:Ask -> u8 call:Pay[settle] -> bool
         Rules: {rules}"
    )
}

/// The one finding must hold `message`, and point at what follows the `^`.
#[track_caller]
fn assert_at(rules: &str, message: &str) {
    let (marked, text) = (script(rules), script(&rules.replacen('^', "", 1)));
    assert_only(&text, message);
    let before = &marked[..marked.find('^').unwrap()];
    let place =
        format!(":{}:{}\n", before.lines().count(), before.lines().last().unwrap().len() + 1);
    let report = Compilation::from_text("a.script", &text, Goal::Check).report(false);
    assert!(report.contains(&place), "not at {place}{report}");
}

#[track_caller]
fn most(rules: &str) -> Option<usize> {
    assert_clean(&script(rules));
    Compilation::from_text("a.script", &script(rules), Goal::Check).charts()[0].calls.most
}

#[test]
fn a_call_needs_one_live_owner() {
    for (rule, why) in [
        ("a | Exit -> ^Call(Ask)", "its state is being left"),
        ("* | Entry -> ^Call(Ask)", "`*` is no one state"),
        ("* | EventReceived(Go) -> ^Call(Ask)", "`*` is no one state"),
        ("a | EventReceived(Go) -> ^Call(Ask) | end", "the target is final"),
        ("end | Entry -> ^Call(Ask)", "its state is final"),
    ] {
        assert_at(rule, why);
        let text = script(&rule.replace('^', ""));
        assert!(Compilation::from_text("a", &text, Goal::Check).report(false).contains("`Emit`"));
    }
    assert_clean(&script("* | EventReceived(Go) -> Call(Ask) | c  c | Answered(Ask) | end"));
    let initiator = script("InitiateBy: event:Go -> Call(Ask)");
    assert_only(&initiator.replace("StartState: a", "StartState: end"), "the start state is final");
    assert_only(&initiator, "no rule takes the answer to `Ask` in `a`");
}

#[test]
fn an_answer_needs_a_rule_wherever_it_may_come() {
    assert_at("a | Entry -> ^Call(Ask)  a | Timeout(1s) | c", "the answer to `Ask` in `a`");
    let outer = "on | Entry -> ^Call(Ask)  a | Answered(Ask) | b";
    assert_clean(&script(&outer.replace('^', "")));
    assert_at(&format!("{outer}  a | EventReceived(Go) | b"), "the answer to `Ask` in `b`");
    let resumed =
        format!("{outer}  b | EventReceived(Go) | c  c | EventReceived(Go) | History(on)");
    assert_at(&resumed, "the answer to `Ask` in `b`");
    // No input is taken in a state that is left at once.
    assert_clean(&script("on | Entry -> Call(Ask)  a | noCondition | b  b | Answered(_) | end"));
}

#[test]
fn a_call_that_settles_must_be_seen_to_its_end() {
    let paying = |more: &str| format!("a | Entry -> Call(Pay)  a | Answered(Pay) | end  {more}");
    assert_clean(&script(&paying("")));
    assert_at(&paying("a | Timeout(1s) | ^end"), "still be running in the final state `end`");
    assert_at(&paying("* | EventReceived(Stop) | ^end"), "in the final state `end`");
    assert_at(&paying("a | Timeout(1s) | ^c"), "takes over a running `Pay`, but no rule");
    assert_at(
        &paying("a | Timeout(1s) | c  c | Answered(Pay) | end  c | Timeout(1s) | ^b"),
        "no rule takes its answer in `b`",
    );
    // The second charge would outlive the first one's answer.
    assert_at(&paying("a | Timeout(1s) | a").replace("| end", "| ^end"), "in the final state");
    for more in [
        "a | Timeout(1s) | c  c | Answered(Pay) -> f()  c | Done | end",
        "* | EventReceived(Stop) | end  a | EventReceived(Stop) -> Defer  a | f() -> g()
         Events: event:Other Rules: b | EventReceived(Other) | b",
    ] {
        assert_clean(&script(&paying(more)));
    }
}

#[test]
fn rules_for_calls_that_mean_nothing() {
    for (rule, message) in [
        ("a | Entry -> Call(^Aks)", "did you mean `Ask`?"),
        ("a | Entry -> Call(^Go)", "there is no call `Go`"),
        ("a | Entry -> Call(^\"Other\")", "there is no call `Other`"),
        ("a | Entry -> Call(^Ask(1))", "has no fields, but 1 is given"),
        ("a | Entry -> Call(^{ value })", "takes the name of a call"),
        ("a | ^Answerd(Ask) | b", "there is no built-in `Answerd`"),
        ("a | Answered(Ask^(x, y)) | b", "an answer is one value"),
        ("a | Answered(^Ask) -> Defer", "cannot be deferred or joined"),
        ("a | Answered(^Ask) AND EventReceived(Go) | b", "cannot be deferred or joined"),
        ("* | ^Done | end", "`*` is no one state"),
        ("a | ^Done(c) | end", "`c` does not enclose `a`"),
        ("Events: call:^Ask -> u16", "declared twice, in different ways"),
        ("Events: call:Other[^setle]", "a call has no option `setle`"),
        ("Events: call:Other -> ^&str", "cannot borrow"),
        ("Functions: fn ^calls(&self) {}", "belongs to the generated code"),
    ] {
        let text = script(&rule.replace('^', ""));
        let report = Compilation::from_text("a.script", &text, Goal::Check).report(false);
        assert!(report.contains(message), "no `{message}` in {report}");
        assert_at(rule, "error");
    }
}

#[test]
fn waiting_for_a_call_that_is_not_running_is_a_warning() {
    let asks = "a | Entry -> Call(Ask)  a | Answered(Ask) | b  a | Timeout(1s) | c";
    assert_at(&format!("{asks}  c | Answered(^Ask) | end"), "no such call can be running");
    assert_at(&format!("{asks}  b | ^Done(on) | end"), "`on` owns no call, so it is never `Done`");
    assert_clean(&script(&format!("{asks}  c | Answered(Ask) | end  Allow: never_called")));
    let unused = script("a | Timeout(1s) | end").replace("unused_input,", "");
    assert_only(
        &unused.replace("event:Go event:Stop call:Ask -> u8", ""),
        "no rule makes the call",
    );
}

#[test]
fn the_most_calls_at_once_are_counted_where_the_rules_bound_them() {
    let asks = "a | Entry -> Call(Ask)  a | Answered(Ask) | c";
    assert_eq!(most(asks), Some(1));
    assert_eq!(most(&format!("{asks}  a | Timeout(1s) | a")), Some(1));
    assert_eq!(most(&format!("{asks}  a | Timeout(1s) -> Call(Ask)")), Some(2));
    assert_eq!(most(&format!("{asks}  on | Entry -> Call(Ask), Call(Ask)")), Some(3));
    assert_eq!(most("a | Entry -> Call(Ask)  a | Answered(Ask) -> Call(Ask)"), Some(1));
    let batches = "a | Entry OR Done -> Call(Ask), Call(Ask)  a | Answered(Ask) -> f()";
    assert_eq!(most(batches), Some(2));
    for trigger in ["Every(1s)", "EventReceived(Go)", "During"] {
        let endless = format!("{asks}  a | {trigger} -> Call(Ask)");
        assert_eq!(most(&endless), None);
        assert_eq!(most(&format!("{endless}  Capacity: [calls = 5]")), Some(5));
    }
}

#[test]
fn answers_run_out_and_are_not_the_machines_choice() {
    let order = |rules: &str| {
        format!(
            "Script: S States: <a end[priority = 2]> StartState: a FinalStates: <end>
             Events: call:Ask -> bool Rules: a | Entry -> Call(Ask)  {rules}"
        )
    };
    assert_only(&order("a | Answered(Ask) -> f() Allow: unreachable_state"), "after its answers");
    assert_clean(&order("a | Answered(Ask) -> f()  a | Done | end"));
    for again in ["| a", "-> Call(Ask)"] {
        let retries = format!("a | Answered(Ask(true)) | end  a | Answered(Ask(false)) {again}");
        assert_only(&order(&retries), "the environment can keep `S` from making progress");
    }
}

fn in_regions(rules: &str) -> String {
    format!(
        "Script: S States: <p[parallel]<a<a1 a2> b<b1 b2>> z e> StartState: p FinalStates: <a2 b2 e>
         Allow: unreachable_state, unused_input, dead_end, cannot_finish, no_progress Capacity: 4
         Events: call:C[settle] event:X Rules: {rules}"
    )
}

#[test]
fn regions_cannot_finish_the_machine_while_a_call_settles() {
    let calling = "p | Entry -> Call(C)  a1 | EventReceived(X) | a2";
    let both_go_on =
        format!("{calling}  p | Answered(C) -> noFunction  b1 | EventReceived(X) | b2");
    assert_only(&in_regions(&both_go_on), "`C` must settle, but may still be running");
    assert_clean(&in_regions(&format!(
        "{calling}  p | Answered(C) -> noFunction  b1 | Answered(C) | b2"
    )));
}

#[test]
fn the_calls_that_several_regions_hand_over_add_up() {
    let calling =
        "<a1 b1> | Entry -> Call(C)  <a1 b1> | Answered(C) -> noFunction  p | EventReceived(X) | z";
    assert_only(&in_regions(&format!("{calling}  z | Answered(C) | e")), "`C` must settle");
    assert_clean(&in_regions(&format!("{calling}  z | Answered(C) -> noFunction  z | Done | e")));
}

#[test]
fn a_parallel_state_that_waits_for_a_regions_sake_needs_a_rule() {
    let script =
        "Script: S States: <p[parallel]<a<a1 a2> b<b1 b2>>> StartState: p FinalStates: <a2 b2>
        Rules: a1 | Timeout(1s) | a2  b1 | Timeout(1s) | b2  a | Done -> noFunction";
    assert_only(script, "`p` waits when it has finished");
}
