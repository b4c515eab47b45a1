//! Random documents against the interpreter. `SCXML_SEEDS=100..400` tries others.

use std::ops::Range;

use fastrand::Rng;
use fsm_scxml::Severity;

use crate::compiled::{self, Case};
use crate::{Step, exported, random, reference};

/// All that these documents may be refused for.
const REFUSALS: [&str; 3] = ["cannot be carried over", "may come after", "fire for ever"];

struct Sample {
    seed: u64,
    document: String,
    case: Case,
    expected: Vec<Vec<Step>>,
}

fn seeds(usual: Range<u64>) -> Range<u64> {
    let Ok(range) = std::env::var("SCXML_SEEDS") else { return usual };
    let (start, end) = range.split_once("..").unwrap();
    start.parse().unwrap()..end.parse().unwrap()
}

/// `None` if the document is refused, or spins from the start.
fn sample(seed: u64) -> Option<Sample> {
    let (document, mut rng) = (random::document(seed), Rng::with_seed(seed));
    let import = fsm_scxml::import(document.as_bytes(), "Chart");
    for note in import.notes.iter().filter(|it| it.severity == Severity::Error) {
        assert!(
            REFUSALS.iter().any(|it| note.message.contains(it)),
            "{seed}: {note:?}\n{document}"
        );
    }
    let (mut case, mut expected) = (Case { script: import.script?, runs: Vec::new() }, Vec::new());
    for _ in 0..6 {
        let mut inputs = random::inputs(&mut rng);
        let steps = reference::run(&document, &inputs);
        inputs.truncate(steps.len().checked_sub(1)?);
        case.runs.push(inputs);
        expected.push(steps);
    }
    Some(Sample { seed, document, case, expected })
}

impl Sample {
    #[track_caller]
    fn check(&self, actual: &[Vec<Step>], translation: &str) {
        let Self { seed, document, case, expected } = self;
        for ((inputs, expected), actual) in case.runs.iter().zip(expected).zip(actual) {
            for (index, step) in expected.iter().enumerate() {
                let inputs = &inputs[..index];
                assert_eq!(
                    actual.get(index),
                    Some(step),
                    "seed {seed}, after {inputs:?}\n{document}\n{translation}"
                );
            }
        }
    }
}

fn check_compiled(name: &str, samples: &[Sample]) {
    let cases: Vec<_> = samples.iter().map(|it| it.case.clone()).collect();
    for (sample, actual) in samples.iter().zip(compiled::run(name, &cases)) {
        sample.check(&actual, &sample.case.script);
    }
    println!("{} documents agree", samples.len());
}

#[test]
fn imported_scripts_do_what_their_documents_do() {
    let seeds = seeds(0..40);
    let samples: Vec<_> = seeds.clone().filter_map(sample).collect();
    assert!(samples.len() > seeds.count() / 2, "only {} were imported", samples.len());
    check_compiled("random", &samples);
}

#[test]
fn scripts_with_regions_do_the_same_in_a_release_build() {
    let samples = seeds(40..52).filter_map(sample).filter(|it| it.document.contains("<parallel"));
    let samples: Vec<_> = samples.collect();
    assert!(!samples.is_empty());
    check_compiled(compiled::AS_IN_RELEASE, &samples);
}

#[test]
fn documents_keep_their_behaviour_through_an_import_and_an_export() {
    let (seeds, mut count) = (seeds(0..150), 0);
    for sample in seeds.clone().filter_map(sample) {
        let export = exported(&sample.case.script);
        // The interpreter cannot run Rust.
        if !export.document.contains("<script>") {
            assert_eq!(export.warnings, [""; 0], "seed {}\n{}", sample.seed, sample.case.script);
            let runs =
                sample.case.runs.iter().map(|inputs| reference::run(&export.document, inputs));
            sample.check(&Vec::from_iter(runs), &export.document);
            count += 1;
        }
    }
    assert!(count > seeds.count() / 5, "only {count} were free of Rust");
}
