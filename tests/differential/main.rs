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

use run::for_each_run;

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
