//! Imports and exports, checked as text and by running them.

mod compiled;
mod corpus;
mod differential;
mod export;
mod foreign;
mod import;
mod random;
mod reference;
mod refusals;
mod sample;

use std::path::Path;

use fsm_script::{Compilation, Goal};

/// The active leaves, sorted, and what was logged on the way to them.
#[derive(Clone, Debug, PartialEq)]
struct Step {
    leaves: Vec<String>,
    log: Vec<String>,
}

#[track_caller]
fn imported(document: &str) -> String {
    let import = fsm_scxml::import(document.as_bytes(), "Chart");
    import.script.unwrap_or_else(|| panic!("{:#?}\n{document}", import.notes))
}

/// A document of these states.
fn chart(states: &str) -> String {
    format!("<scxml xmlns='http://www.w3.org/2005/07/scxml' version='1.0'>\n{states}\n</scxml>")
}

/// Each line of `wanted` must be in the `text`, however that is spaced.
#[track_caller]
fn assert_has(text: &str, wanted: &str) {
    let squeezed = |text: &str| Vec::from_iter(text.split_whitespace()).join(" ");
    for line in wanted.lines() {
        assert!(squeezed(text).contains(&squeezed(line)), "no `{}` in:\n{text}", line.trim());
    }
}

/// Compares with a file in `samples/`, which `BLESS=1` writes.
#[track_caller]
fn assert_sample(name: &str, actual: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/scxml/samples").join(name);
    if std::env::var_os("BLESS").is_some() {
        std::fs::write(&path, actual).unwrap();
    }
    let expected = std::fs::read_to_string(path).unwrap().replace("\r\n", "\n");
    assert!(actual == expected, "{name} differs; if this is right, run with BLESS=1:\n{actual}");
}

#[track_caller]
fn exported(script: &str) -> fsm_scxml::Export {
    let compilation = Compilation::from_text("a.script", script, Goal::Check);
    assert_eq!(compilation.errors(), 0, "{}", compilation.report(false));
    fsm_scxml::export(&compilation.outlines()[0])
}
