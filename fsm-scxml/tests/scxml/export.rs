//! Scripts as SCXML. Round trips of documents are in `differential` and `corpus`.

use crate::{assert_has, exported, imported, reference};

const WASHER: &str = "
    Script: Washer
    States: <off on[parallel]<job<run<fill wash done> held> door<shut open>> broken>
    StartState: off
    FinalStates: <done broken>
    Events: event:Start event:Stop event:Open event:Close event:Fault out:Beep
    Rules:
        off  | EventReceived(Start) | <fill shut>
        fill | Timeout(90s) | wash
        wash | Timeout(1500ms) | done
        run  | Done | off
        run  | EventReceived(Open) OR EventReceived(Stop) | held
        held | EventReceived(Start) AND NOT is_in(WasherState::Open) | History(run)
        held | Entry -> Emit(Beep)
        shut | EventReceived(Open) | open
        open | EventReceived(Close) | shut
        *    | EventReceived(Fault) | broken";

#[test]
fn the_document_does_what_the_script_does() {
    let export = exported(WASHER);
    assert_eq!(export.warnings, [""; 0]);
    let inputs = "Start +90000 Open Start Close Start +1499 +1 Fault Start";
    let steps =
        reference::run(&export.document, &Vec::from_iter(inputs.split(' ').map(str::to_owned)));
    let leaves = Vec::from_iter(steps.iter().map(|step| step.leaves.join(" "))).join(", ");
    let expected = "off, fill shut, shut wash, held open, held open, held shut, shut wash, \
        shut wash, off, broken, broken";
    assert_eq!(leaves, expected);
}

#[test]
fn the_rules_come_back() {
    let wanted = "States: <off on[parallel]<job<run<fill wash done> held> door<shut open>> broken>
        off  | EventReceived(Start) | <fill shut>
        fill | Timeout(90s) | wash
        wash | Timeout(1500ms) | done
        run  | EventReceived(Open) OR EventReceived(Stop) | held
        held | EventReceived(Start) AND NOT is_in(WasherState::Open) | History(run)
        held | Entry -> Emit(Beep)
        on   | EventReceived(Fault) | broken";
    assert_has(&imported(&exported(WASHER).document), wanted);
}

#[test]
fn rust_and_names_stay_text() {
    let script = r#"Script: A States: <"a b" a_b "1<"> StartState: "a b" Variables: n: u8 = 3
        Rules:
            "a b" | EventReceived("x y") AND { self.n < 2 && f("\"") } -> { self.n &= 1 } | a_b
            a_b | EventReceived(x_y) | "1<"
        Events: event:x_y[rust = Other]"#;
    let script = script.replace(r#"<"a b" a_b"#, r#"<"a b"[rust = Spaced] a_b"#);
    let document = exported(&script).document;
    let wanted = r#"datamodel="rust" initial="a_b_2"
        <data id="n" expr="3"/>
        <transition event="x_y" cond="self.n &lt; 2 &amp;&amp; f(&quot;\&quot;&quot;)" target="a_b">
        <script>self.n &amp;= 1</script>
        <transition event="x_y_2" target="_1_"/>"#;
    assert_has(&document, wanted);
    assert_has(&imported(&document), r#"// self.n < 2 && f("\"")"#);
}

#[test]
fn each_difference_gets_a_warning() {
    for (rules, words) in [
        ("a | EventReceived(X) -> Defer", "cannot put an event off"),
        ("a | EventReceived(X) AND EventReceived(Y) | b", "the event `X_and_Y` stands for it"),
        ("a | During -> f()", "no such trigger"),
        ("a | Timeout(1s) AND f() | b", "tests the condition once"),
        ("[urgent] p | EventReceived(X) | b", "inner states go first"),
        ("a | EventReceived(X) | History(p)", "on the way to its own history"),
        ("b | EventReceived(X) | Resume(p)", "timers start afresh"),
        ("* | Every(1s) -> f()", "each outermost state"),
        ("a | f() -> g()", "as if `eager`"),
        ("a | EventReceived(X) | b  b | EventReceived(\"X.more\") | a", "also takes `X.more`"),
        ("a | EventReceived(X) | z  FinalStates: <z>", "a finished state waits"),
    ] {
        let script = format!(
            "Script: A States: <p<a z> b> StartState: p Events: event:X event:Y Rules: {rules}"
        );
        let warnings = exported(&script).warnings;
        assert!(matches!(&warnings[..], [it] if it.contains(words)), "{rules}: {warnings:?}");
    }
}
