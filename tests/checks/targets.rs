//! Targets and options that have no meaning.

use fsm_script::{Compilation, Goal};

/// The one error of a script with these states and this rule, and the text that it points at.
fn error(states: &str, rule: &str) -> (String, String) {
    let script = format!(
        "Script: S States: <off on[parallel]<x<a b> y<c d(n: u8)>> {states}> StartState: off\nRules: {rule}"
    );
    let report = Compilation::from_text("a.script", &script, Goal::Expand).report(false);
    let lines: Vec<_> = report.lines().skip_while(|it| !it.starts_with("error: ")).collect();
    assert_eq!(lines.iter().filter(|it| it.starts_with("error: ")).count(), 1, "{report}");
    let marks = lines.iter().position(|it| it.contains('^')).unwrap();
    let marked = lines[marks - 1].chars().zip(lines[marks].chars()).filter(|it| it.1 == '^');
    (lines[0]["error: ".len()..].to_owned(), marked.map(|it| it.0).collect())
}

#[test]
fn each_is_an_error_on_its_own_token() {
    let go = |target: &str| format!("off | Timeout(1s) | {target}");
    for (states, rule, message, token) in [
        ("", go("<b a>"), "`a` and `b` cannot be active together", "a"),
        ("", go("<a off>"), "`off` and `a` cannot be active together", "off"),
        ("", go("<a x>"), "`a` is inside `x`", "x"),
        ("", go("<c c>"), "`c` is a target twice", "c"),
        ("", go("ShallowHistory(a)"), "`a` has no children, so it has no history", "a"),
        ("", go("History(x, c)"), "`c` is not inside `x`", "c"),
        ("", go("History(on, Resume(x))"), "`Resume` cannot be a default; `History` can", "x"),
        ("", go("Resume(on)"), "this may enter `d`, with no value for its data", "Resume(on)"),
        ("p[parallel]<q r(m: u8)>", go("q"), "this may enter `r`, with no value for its data", "q"),
        ("p[parallel]", go("on"), "a parallel state needs regions", "parallel"),
        ("p[initial = a]<q>", go("on"), "`a` is not inside `p`", "a"),
        (
            "",
            format!("[eager] {}", go("on")),
            "only a rule without input, timer or hook can be `eager`",
            "eager",
        ),
    ] {
        assert_eq!(error(states, &rule), (message.to_owned(), token.to_owned()));
    }
}

#[test]
fn too_many_regions_are_refused() {
    let regions: Vec<_> = (0..64).map(|number| format!("r{number}")).collect();
    let (message, _) = error(&format!("p[parallel]<{}>", regions.join(" ")), "");
    assert_eq!(message, "at most 63 regions can be active at once");
}

#[test]
fn generated_code_grows_with_the_rules_as_written() {
    let size = |regions: usize| {
        let state = |region, state| format!("s{region}-{}", state % 10);
        let each = |write: &dyn Fn(usize, usize) -> String, region| {
            (0..10).map(|it| write(region, it)).collect::<Vec<_>>().join(" ")
        };
        let rule = |region, it| {
            let (from, to) = (state(region, it), state(region, it + 1));
            format!("{from} | EventReceived(\"Tick\") | {to} {from} | Entry -> {{ self.n += 1 }}")
        };
        let states: String =
            (0..regions).map(|it| format!("r{it}<{}> ", each(&state, it))).collect();
        let rules: String = (0..regions).map(|it| each(&rule, it) + " ").collect();
        let script = format!(
            "Script: S States: <on[parallel]<{states}>> StartState: on Variables: n: u32 Rules: {rules}"
        );
        let compilation = Compilation::from_text("a.script", &script, Goal::Expand);
        assert_eq!(compilation.errors(), 0);
        compilation.code().unwrap().to_string().len()
    };
    let (ten, twenty) = (size(10), size(20));
    assert!(ten < twenty && twenty < ten * 21 / 10, "{ten}, {twenty}");
}
