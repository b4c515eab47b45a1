//! Loading, saving, drawing, and bad input.

use std::fs;

use fsm_runtime::behaviour::{Definition, ErrorKind, json};

use super::*;

/// A file with one transition, which is on its second line.
fn file(on: &str, to: &str) -> String {
    let machine = r#""machine": {"role": null, "initial_state": "a", "options": {}}, "states": {}"#;
    format!(
        "{{{machine}, \"transitions\": {{\"a\": [{{\"goto\": \"{to}\", \"on\":\n{{{on}}}}}]}}}}"
    )
}

#[test]
fn errors_name_the_cause_and_the_place() {
    for (on, column, cause) in [
        (r#""action" "go""#, 11, "broken JSON: expected `:`"),
        (r#""action": "stpe""#, 12, "no action `stpe`; did you mean `step`?"),
        (r#""action": "go", "action_kwargs": {"n": 1}"#, 36, "`go` has no parameter `n`"),
        (r#""action": "take", "action_kwargs": {"n": "é"}"#, 38, "expected u32"),
        (r#""action": "take""#, 12, "`take` needs the argument `n`"),
        (r#""action": "go", "delay": -1"#, 27, "not -1.0 seconds"),
        (r#""action": "go", "delay": 1e300"#, 27, "100 years"),
        (r#""action": "go", "delay": "<t>""#, 27, "`<t>` has no value"),
        (r#""action": "go", "action": "go""#, 18, "is repeated"),
        (r#""action": "go", "msg": 1"#, 25, "expected a string, found 1"),
    ] {
        let loaded = Behaviour::from_json(&file(on, "b"), &actions());
        let error = loaded.and_then(|mut m| m.apply_wildcards()).unwrap_err().to_string();
        assert!(error.starts_with(&format!("line 2, column {column}: ")), "{error}");
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_misspelt_state_is_reported() {
    let warnings = |from: &str, to: &str| {
        let text = format!(
            r#"{{"machine": {{"role": "door", "initial_state": "closed", "options": {{}}}},
                "states": {{"closed": {{}}, "open": {{}}, "step1": {{}}}},
                "transitions": {{"{from}": [{{"on": {{"action": "go"}}, "goto": "{to}"}}]}}}}"#
        );
        let definition = Definition::from_json(&text).unwrap();
        Vec::from_iter(definition.warnings().iter().map(|it| it.message().to_owned()))
    };
    assert_eq!(warnings("closed", "opne"), ["`opne` is not under `states`; did you mean `open`?"]);
    assert_eq!(
        warnings("close", "open"),
        ["`close` is not under `states`; did you mean `closed`?"]
    );
    assert!(warnings("closed", "step2").is_empty() && warnings("closed", "broken").is_empty());
}

#[test]
fn a_key_that_has_no_effect_in_a_state_is_reported() {
    for (member, place) in [
        (r#""delay": 1"#, "inside `on`"),
        (r#""transitions": []"#, "at the top of the file"),
        (r#""action_kwargs": {"n": 1}"#, "beside an `action`"),
    ] {
        let text = format!(
            r#"{{"machine": {{"role": "door", "initial_state": "a", "options": {{}}}},
                "states": {{"a": {{{member}}}}}, "transitions": {{}}}}"#
        );
        let definition = Definition::from_json(&text).unwrap();
        assert!(definition.warnings()[0].message().ends_with(place), "{member}");
    }
}

#[test]
fn a_misspelt_key_is_reported_and_a_failed_load_changes_nothing() {
    let definition = Definition::from_json(&file(r#""action": "run", "dealy": 1"#, "b")).unwrap();
    assert_eq!(
        definition.warnings()[0].message(),
        "the key `dealy` is ignored; did you mean `delay`?"
    );
    let mut m = machine([on("x", "go", "y")]);
    assert!(m.replace(definition).is_err());
    assert_eq!(tick(&mut m, 0), ["go"]);
}

#[test]
fn damaged_text_never_panics() {
    let text = machine([on("a", "take", "é").arg("n", 1).message("é")]).to_json();
    for (at, _) in text.trim_end().char_indices() {
        assert!(Definition::from_json(&text[..at]).unwrap_err().errors()[0].location().is_some());
    }
    let deep = format!(
        r#""action": "go", "action_kwargs": {{"id": {}{}}}"#,
        "[".repeat(99_999),
        "]".repeat(99_999)
    );
    assert!(
        Definition::from_json(&file(&deep, "b"))
            .unwrap_err()
            .to_string()
            .contains("recursion limit")
    );
}

#[test]
fn includes_are_renamed_and_checked() {
    let folder = tempfile::tempdir().unwrap();
    let (host, part) = (folder.path().join("my host.json"), folder.path().join("part.JSON"));
    let go = r#""action": "go""#;
    fs::write(&host, format!("\u{feff}{}", file(go, "part.JSON").replace('\n', "\r\n"))).unwrap();
    let missing = Definition::load(&host).unwrap_err();
    assert_eq!(missing.kind(), ErrorKind::Include);
    assert_eq!(missing.errors()[0].location().unwrap().file.as_ref(), Some(&host));
    fs::write(&part, file(go, "my host.json")).unwrap();
    assert!(Definition::load(&host).unwrap_err().to_string().contains("circular include"));
    fs::write(&part, file(go, "b")).unwrap();
    assert!(Definition::load(&host).unwrap().states().eq(["a", "a.1", "b"]));
}

#[test]
fn old_names_are_honoured() {
    let legacy = r#"{"initial_state": "a", "state": null, "prev_state": "a", "limbo_state": "b",
        "transitions": {"a": {"b": [["go", {"time": 3, "timeout": 2, "samples": 4}, true, -1]]}}}"#;
    let m = Behaviour::from_json(legacy, &actions()).unwrap();
    let go = m.transitions().next().unwrap();
    let seconds = [go.max_duration(), go.retry_timeout()].map(|time| time.unwrap().as_secs());
    assert_eq!((seconds, go.steps(), m.state()), ([3, 2], 4, Some("b")));
    let old = file(r#""action": "go", "time_to_wait_before_running": 5"#, "b");
    assert!(Definition::from_json(&old).unwrap().to_json().contains(r#""delay": 5.0"#));
}

#[test]
fn saving_is_stable_and_skips_an_unchanged_machine() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("saved.json");
    let mut m = machine([on("a", "go", "b").message("★ &amp;lt; \u{85}")]);
    assert!(m.save_if_changed(&path).unwrap() && !m.save_if_changed(&path).unwrap());
    m.hold_actions_starting_with("g");
    assert!(m.save_if_changed(&path).unwrap());
    let loaded = Behaviour::load(&path, &actions()).unwrap();
    assert_eq!(loaded.transitions().next().unwrap().message(), Some("★ &lt; \u{85}"));
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn diagrams_number_and_dash_transitions() {
    let dot = machine([on("a", "go", "b"), on("a", "take", "b").arg("n", 1).ready(false)]).to_dot();
    assert!(
        dot.contains(r#"" 1.go() ", style=solid"#)
            && dot.contains(r#"" 2.take(n=1) ", style=dashed"#)
    );
}

#[test]
#[ignore = "needs Graphviz"]
fn graphviz_makes_a_pdf() {
    let file = tempfile::NamedTempFile::new().unwrap();
    machine([on("a", "go", "b")]).save_pdf(file.path()).unwrap();
    assert!(fs::read(file.path()).unwrap().starts_with(b"%PDF"));
}

#[test]
fn only_what_loads_again_is_saved() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let nested = |depth| (0..depth).fold(json!(0), |inner, _| json!([inner]));
    let save = |depth| machine([on("a", "go", "b").arg("id", nested(depth))]).save(file.path());
    assert!(save(127).is_ok() && save(128).is_err());
    assert!(Definition::load(file.path()).is_ok());
}

#[test]
fn a_name_that_each_transition_would_copy_has_a_limit() {
    let load = |bytes| Definition::from_json(&file(r#""action": "go""#, &"n".repeat(bytes)));
    assert!(load(500).is_ok());
    assert_eq!(load(501).unwrap_err().kind(), ErrorKind::Limit);
}

#[test]
fn a_flag_is_read_by_its_truth_and_a_time_by_its_value() {
    let current = |blocking: &str, waiting: &str| {
        let state = format!(r#""blocking": {blocking}, "time_to_wait_before_acting": {waiting}"#);
        let states = format!(r#""states": {{"a": {{{state}}}}}"#);
        file(r#""action": "go""#, "end").replace(r#""states": {}"#, &states)
    };
    let legacy = |blocking: &str, waiting: &str| {
        format!(
            r#"{{"initial_state": "a", "state": "a", "prev_state": null, "limbo_state": null,
                "state_actions": {{"a": [null, null, 0.0, {blocking}, {waiting}]}},
                "transitions": {{"a": {{"b": [["go", {{}}, 1, 0]]}}}}}}"#
        )
    };
    for (blocking, waiting, expected) in [
        ("5.0", "true", (true, Some(1), 0)),
        ("0.0", "false", (false, None, 0)),
        ("-1", "2", (true, Some(2), 0)),
        ("null", "null", (true, None, 0)),
        ("\"false\"", "0", (true, None, 1)),
        ("[]", "0", (false, None, 1)),
    ] {
        for text in [current(blocking, waiting), legacy(blocking, waiting)] {
            let m = Behaviour::from_json(&text, &actions()).unwrap();
            let state = m.current().unwrap();
            let waiting = state.waiting_time().map(|time| time.as_secs());
            assert_eq!((state.is_blocking(), waiting, m.warnings().len()), expected, "{text}");
        }
    }

    let on = r#""action": "go", "ready": 0, "high_priority": 2, "delay": true"#;
    let m = Behaviour::from_json(&file(on, "b"), &actions()).unwrap();
    let go = m.transitions().next().unwrap();
    assert!(!go.is_ready() && go.is_high_priority());
    assert_eq!(go.delay().unwrap().as_secs(), 1);
}
