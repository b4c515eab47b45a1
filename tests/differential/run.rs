//! Seeded sequences of calls for each compiled script.

use std::fmt::{Debug, Write};
use std::sync::LazyLock;

use fastrand::Rng;

use crate::compiled::{COMPILED, Start};
use crate::reference::Reference;
use crate::script::{CALLS, MESSAGE, QUEUE, Script};
use crate::world::{Call, Item, Outcome, Step};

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
        let (calls, expected, first_passed_over) = Default::default();
        let mut run = Self { script, start, calls, expected, first_passed_over };
        let (mut rng, mut reference) = (Rng::with_seed(seed), Reference::new(script));
        // The first outcome holds what `new` did, and nothing else.
        let mut round = vec![Call::Advance(0)];
        for _ in 0..ROUNDS_PER_RUN * (1 + usize::from(script.has_calls)) {
            for call in round {
                let Some(outcome) = reference.call(call) else { return run };
                run.calls.push(call);
                run.expected.push(outcome);
                run.first_passed_over.push(reference.first_passed_over);
            }
            let answers = script.has_calls && rng.bool();
            round = if answers { vec![run.answer(&mut rng)] } else { run.round(&mut rng) };
        }
        run
    }

    fn round(&self, rng: &mut Rng) -> Vec<Call> {
        let mut ids = self.calls.len() as u32..;
        let mut item =
            |rng: &mut Rng| Item { kind: rng.usize(..=MESSAGE), id: ids.next().unwrap() };
        match rng.u32(..10) {
            0..3 => vec![Call::Advance([1, 5, 5, 10, 15, 45][rng.usize(..6)])],
            3 if self.script.has_calls && rng.bool() => vec![Call::Forget],
            3 => vec![Call::Pulse],
            4..6 if self.script.storage.has_queue() => {
                let most = if rng.u32(..5) == 0 { QUEUE + 3 } else { 3 };
                let pulse = (rng.u32(..4) > 0).then_some(Call::Pulse);
                (0..rng.usize(1..=most)).map(|_| Call::Deliver(item(rng))).chain(pulse).collect()
            }
            _ => vec![Call::Handle(item(rng))],
        }
    }

    /// Mostly an answer to a running call, which is late if a timer or queued input ends that
    /// first. Else one to a recent call that may be answered or cancelled, or of the wrong kind.
    fn answer(&self, rng: &mut Rng) -> Call {
        let steps = self.expected.iter().flat_map(|outcome| &outcome.steps);
        let made = steps.filter_map(|step| match *step {
            Step::Called { number, item, is_repeat: false } => Some((number, item.kind)),
            _ => None,
        });
        let made: Vec<_> = made.collect();
        let running = &self.expected[self.expected.len() - 1].running;
        let running: Vec<_> = made.iter().filter(|(number, _)| running.contains(number)).collect();
        let recent = rng.choice(made.iter().rev().take(6));
        let chosen = rng.choice(running).filter(|_| rng.u32(..5) > 0).or(recent);
        let (number, kind) = chosen.copied().unwrap_or((1, CALLS.start));
        let kind = if rng.u32(..20) == 0 { rng.usize(CALLS) } else { kind };
        Call::Answer(number, Item { kind, id: self.calls.len() as u32 })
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

/// Every run of every script, with the script's seed.
static RUNS: LazyLock<Vec<(u64, Run<'static>)>> = LazyLock::new(|| {
    let runs = COMPILED.iter().flat_map(|&(seed, start)| {
        let script: &Script = Box::leak(Box::new(Script::random(seed)));
        let numbers = seed * RUNS_PER_SCRIPT..(seed + 1) * RUNS_PER_SCRIPT;
        numbers.map(move |number| (seed, Run::new(script, start, number)))
    });
    runs.collect()
});

/// Checks every run, and shows the shortest report of a difference.
pub fn for_each_run(check: impl Fn(&Run<'_>) -> Verdict) {
    let (mut compared, mut differences) = (0, Vec::new());
    for (seed, run) in &*RUNS {
        match check(run) {
            Ok(steps) => compared += steps,
            Err(report) => differences.push((*seed, report)),
        }
    }
    if let Some((seed, report)) = differences.iter().min_by_key(|(_, report)| report.len()) {
        let (count, script) = (differences.len(), Script::random(*seed));
        panic!("{count} runs differ, such as this of seed {seed}:\n{script}\n{report}");
    }
    println!("compared {compared} steps of {} scripts", COMPILED.len());
    assert!(compared > 0, "the check applied to no script");
}
