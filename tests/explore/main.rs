//! The explorer: known verdicts, seeded bugs, and agreement with a naive search.

mod calls;
mod children;
mod covering;
mod emits;
mod environment;
mod fairness;
mod limits;
mod naive;
mod payments;
mod problems;
mod project;
mod published;
mod regions;
mod timers;

use fsm_runtime::Context;
use fsm_runtime::explore::{Counterexample, Explorable, Explorer, Problem, Step};

/// The counterexample for `problem`, which must be found, and must come back when it is replayed.
#[track_caller]
fn failure<P: Explorable>(explorer: &Explorer<P>, problem: Problem) -> Counterexample {
    let report = explorer.check();
    assert_eq!(report.problem(), Some(problem), "{report}");
    let found = report.counterexample().unwrap();
    assert_eq!(explorer.replay(found.steps()).unwrap().as_ref(), Some(found));
    found.clone()
}

fn labels(counterexample: &Counterexample) -> Vec<&str> {
    counterexample.steps().iter().map(Step::label).collect()
}

/// One agent, `a`, with one machine.
fn alone<P: Explorable<Shared: Default> + 'static>(build: fn(&mut Context<P>) -> P) -> Explorer<P> {
    Explorer::new(["a"]).start("a", build)
}
