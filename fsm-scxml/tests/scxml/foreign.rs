//! Code in a document's own language.

use crate::compiled::{self, Case};
use crate::{assert_sample, imported};

const TILL: &str = include_str!("samples/till.scxml");

#[test]
fn the_original_stands_in_each_function() {
    assert_sample("till.script", &imported(TILL));
}

#[test]
fn a_script_compiles_only_when_all_its_functions_are_written() {
    let functions = [
        ("start_items", "self.items = vec![7]"),
        ("check_total_event_data_price_le_2", "*event == TillEvent::Scan && self.total < 2"),
        ("set_total", "self.total += 1"),
        ("run_in_full", "self.items.sort()"),
        ("for_each_items", "self.items.iter().for_each(|_| cx.raise(TillEvent::Print))"),
    ];
    let with = |functions: &[(&str, &str)]| {
        let script = functions.iter().fold(imported(TILL), |script, (name, body)| {
            script.replace(&format!("compile_error!(\"write `{name}` in Rust\")"), body)
        });
        let script = script.replace("TypeOfItems", "Vec<u8>");
        [Case { script, runs: vec![vec!["scan".to_owned(); 3]] }]
    };

    let output = compiled::output("unwritten", &with(&functions[1..]));
    assert!(!output.status.success());
    assert!(String::from_utf8_lossy(&output.stderr).contains("error: write `start_items` in Rust"));

    let steps = compiled::run("written", &with(&functions)).concat().concat();
    let leaves = Vec::from_iter(steps.iter().map(|step| step.leaves.concat()));
    assert_eq!(leaves, ["open", "open", "open", "closed"]);
}
