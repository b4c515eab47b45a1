//! Published conformance cases: each `.scxml` has a `.json` with the leaves after each event.

use std::fs;
use std::path::PathBuf;

use serde_json::Value;

use crate::compiled::{self, Case};
use crate::{Step, exported, imported, reference};

struct Expected {
    path: PathBuf,
    events: Vec<String>,
    leaves: Vec<Vec<String>>,
}

fn cases() -> Vec<Expected> {
    let folder = PathBuf::from(std::env::var_os("FSM_CORPUS").expect("FSM_CORPUS is not set"));
    let paths = fsm_script::find_files(&folder.join("scxml"), &["scxml"]).unwrap();
    assert!(!paths.is_empty(), "no case in {}", folder.display());
    let read = |path: PathBuf| {
        let json: Value = fs::read_to_string(path.with_extension("json")).unwrap().parse().unwrap();
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        let sorted = |list: &Value| {
            let mut leaves: Vec<_> = list.as_array().unwrap().iter().map(text).collect();
            leaves.sort();
            leaves
        };
        let steps = json["events"].as_array().unwrap();
        let later = steps.iter().map(|step| &step["nextConfiguration"]);
        Expected {
            path,
            events: steps.iter().map(|step| text(&step["event"]["name"])).collect(),
            leaves: [&json["initialConfiguration"]].into_iter().chain(later).map(sorted).collect(),
        }
    };
    paths.into_iter().map(read).collect()
}

impl Expected {
    fn script(&self) -> String {
        imported(&fs::read_to_string(&self.path).unwrap())
    }

    fn failure(&self, steps: &[Step]) -> Option<String> {
        let leaves: Vec<_> = steps.iter().map(|step| step.leaves.clone()).collect();
        let (path, expected) = (self.path.display(), &self.leaves);
        (leaves != *expected).then(|| format!("{path}: {leaves:?}, not {expected:?}\n"))
    }
}

#[test]
#[ignore = "needs FSM_CORPUS"]
fn corpus_cases_run_as_imported() {
    let expected = cases();
    let cases =
        expected.iter().map(|it| Case { script: it.script(), runs: vec![it.events.clone()] });
    let results = compiled::run("corpus", &Vec::from_iter(cases));
    let failures = expected.iter().zip(results).filter_map(|(case, runs)| case.failure(&runs[0]));
    let failures: String = failures.collect();
    assert!(failures.is_empty(), "{failures}");
    println!("{} cases pass", expected.len());
}

/// This also holds the interpreter of the other tests to the published answers.
#[test]
#[ignore = "needs FSM_CORPUS"]
fn corpus_cases_survive_an_import_and_an_export() {
    let failures = cases().into_iter().flat_map(|case| {
        let documents =
            [fs::read_to_string(&case.path).unwrap(), exported(&case.script()).document];
        documents.map(|document| case.failure(&reference::run(&document, &case.events)))
    });
    let failures: String = failures.flatten().collect();
    assert!(failures.is_empty(), "{failures}");
}
