//! Seeded sequences of calls for each compiled script.

use std::fmt::{Debug, Write};

use fastrand::Rng;

use crate::compiled::{COMPILED, Start};
use crate::reference::Reference;
use crate::script::{MESSAGE, QUEUE, Script};
use crate::world::{Call, Item, Outcome};

const RUNS_PER_SCRIPT: u64 = 40;
const ROUNDS_PER_RUN: usize = 30;

pub struct Run<'a> {
    pub script: &'a Script,
    pub start: Start,
    pub calls: Vec<Call>,
    /// What the reference makes of each call.
    pub expected: Vec<Outcome>,
    /// For each call, [`Reference::first_passed_over`].
    pub first_passed_over: Vec<Option<usize>>,
}

/// How many steps were compared, or the first difference.
pub type Verdict = Result<usize, String>;

impl<'a> Run<'a> {
    fn new(script: &'a Script, start: Start, seed: u64) -> Self {
        let mut calls = random_calls(script, &mut Rng::with_seed(seed));
        let mut reference = Reference::new(script);
        let outcomes = calls
            .iter()
            .map_while(|&call| Some((reference.call(call)?, reference.first_passed_over)));
        let (expected, first_passed_over): (Vec<_>, _) = outcomes.unzip();
        calls.truncate(expected.len());
        Self { script, start, calls, expected, first_passed_over }
    }

    /// Reports a difference at call number `index`, with all that led to it.
    pub fn compare<T: PartialEq + Debug>(
        &self,
        index: usize,
        actual: &T,
        expected: &T,
    ) -> Result<(), String> {
        if actual == expected {
            return Ok(());
        }
        let mut report = String::new();
        for (call, outcome) in self.calls.iter().zip(&self.expected).take(index) {
            writeln!(report, "{call:?} => s{} {:?}", outcome.state, outcome.steps).unwrap();
        }
        Err(format!(
            "{report}{:?}\n  actual: {actual:?}\nexpected: {expected:?}",
            self.calls[index]
        ))
    }
}

fn random_calls(script: &Script, rng: &mut Rng) -> Vec<Call> {
    let has_queue = script.storage.has_queue();
    // The first outcome holds what `new` did, and nothing else.
    let mut calls = vec![Call::Advance(0)];
    for _ in 0..ROUNDS_PER_RUN {
        let mut first_id = calls.len() as u32..;
        let mut item =
            |rng: &mut Rng| Item { kind: rng.usize(..=MESSAGE), id: first_id.next().unwrap() };
        match rng.u32(..10) {
            0..3 => calls.push(Call::Advance([1, 5, 5, 10, 15, 45][rng.usize(..6)])),
            3 => calls.push(Call::Pulse),
            4..6 if has_queue => {
                let most = if rng.u32(..5) == 0 { QUEUE + 3 } else { 3 };
                calls.extend((0..rng.usize(1..=most)).map(|_| Call::Deliver(item(rng))));
                calls.extend((rng.u32(..4) > 0).then_some(Call::Pulse));
            }
            _ => calls.push(Call::Handle(item(rng))),
        }
    }
    calls
}

/// Checks every run of every script, and shows the shortest report of a difference.
pub fn for_each_run(check: impl Fn(&Run<'_>) -> Verdict) {
    let (mut compared, mut differences) = (0, Vec::new());
    for &(seed, start) in COMPILED {
        let script = Script::random(seed);
        for number in 0..RUNS_PER_SCRIPT {
            match check(&Run::new(&script, start, seed * RUNS_PER_SCRIPT + number)) {
                Ok(steps) => compared += steps,
                Err(report) => differences.push((seed, report)),
            }
        }
    }
    if let Some((seed, report)) = differences.iter().min_by_key(|(_, report)| report.len()) {
        let (count, script) = (differences.len(), Script::random(*seed));
        panic!("{count} runs differ, such as this of seed {seed}:\n{script}\n{report}");
    }
    println!("compared {compared} steps of {} scripts", COMPILED.len());
    assert!(compared > 0, "the check applied to no script");
}
