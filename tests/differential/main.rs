//! Random scripts, compiled for real, against a reference interpreter and against themselves.
//!
//! For other scripts than the usual few:
//! `FSM_SEEDS=100..200 cargo test -p fsm-tests --test differential`.

mod compiled;
mod properties;
mod reference;
mod run;
mod script;
mod world;

use reference::Case;
use run::{RUNS, for_each_run};

#[test]
fn compiled_scripts_do_what_the_reference_does() {
    for_each_run(|run| {
        let mut machine = (run.start)();
        for (index, (&call, expected)) in run.calls.iter().zip(&run.expected).enumerate() {
            let mut actual = machine(call);
            actual.is_due_at_once = expected.is_due_at_once.and(actual.is_due_at_once);
            run.compare(index, &actual, expected)?;
        }
        Ok(run.expected.iter().map(|outcome| outcome.steps.len()).sum())
    });
}

#[test]
fn the_runs_meet_every_hard_case() {
    let mut missed = Vec::<&Case>::new();
    for case in Case::ALL {
        let count = RUNS.iter().flat_map(|(_, run)| &run.cases).filter(|&it| it == case).count();
        println!("{count:8} {case:?}");
        missed.extend((count == 0).then_some(case));
    }
    // A build with fewer features of the runtime has only some of the scripts.
    assert!(missed.is_empty() || !compiled::HAS_SERDE, "no run meets {missed:?}");
}
