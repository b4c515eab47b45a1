//! Policies, and the checks that follow a script's rules from state to state.

mod calls;
mod children;
mod marks;
mod messages;
mod patterns;
mod policies;
mod progress;
mod regions;
mod targets;

use fsm_script::{Compilation, Goal};

/// The first line of each error and warning.
fn findings(script: &str) -> Vec<String> {
    let report = Compilation::from_text("a.script", script, Goal::Expand).report(false);
    let titles = report.lines().filter(|it| it.starts_with("error") || it.starts_with("warning"));
    titles.map(str::to_owned).collect()
}

#[track_caller]
fn assert_clean(script: &str) {
    assert_eq!(findings(script), [""; 0]);
}

#[track_caller]
fn assert_only(script: &str, part: &str) {
    let found = findings(script);
    assert!(matches!(&found[..], [one] if one.contains(part)), "wanted `{part}`, not {found:#?}");
}

#[test]
fn rustc_shows_each_finding() {
    trybuild::TestCases::new().compile_fail("checks/ui/*.rs");
}
