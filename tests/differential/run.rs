//! Seeded sequences of calls for each compiled script.

use std::fmt::{Debug, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::LazyLock;

use fastrand::Rng;

use crate::compiled::{COMPILED, HAS_SERDE, Start};
use crate::reference::{Case, Reference};
use crate::script::{CALLS, MESSAGE, QUEUE, Script, Trigger};
use crate::world::{Call, Item, Outcome, Step, take_steps};

const RUNS_PER_SCRIPT: u64 = 24;
const MOST_SHOWN: usize = 8;
const ROUNDS_PER_RUN: usize = 30;

pub struct Run<'a> {
    pub script: &'a Script,
    pub start: Start,
    pub calls: Vec<Call>,
    /// What the reference makes of each call.
    pub expected: Vec<Outcome>,
    /// For each call, [`Reference::first_passed_over`].
    pub first_passed_over: Vec<Option<usize>>,
    pub cases: Vec<Case>,
    /// Whether the host also fires single transitions, of its own choice.
    pub is_stepped: bool,
}

/// How many steps were compared, or the first difference.
pub type Verdict = Result<usize, String>;

impl<'a> Run<'a> {
    fn new(script: &'a Script, start: Start, seed: u64) -> Self {
        let parks = script.rules.iter().any(|rule| rule.defers || rule.triggers == [Trigger::Join]);
        let is_stepped = script.storage.has_queue() && !parks && seed.is_multiple_of(3);
        let (calls, expected, first_passed_over, cases) = Default::default();
        let mut run = Self { script, start, calls, expected, first_passed_over, cases, is_stepped };
        let (mut rng, mut reference) = (Rng::with_seed(seed), Reference::new(script));
        // The first outcome holds what `new` did, and nothing else.
        let mut round = vec![Call::Advance(0)];
        for _ in 0..ROUNDS_PER_RUN * (1 + usize::from(script.has_calls)) {
            for call in round {
                let Some(outcome) = reference.call(call) else { return run };
                run.calls.push(call);
                run.expected.push(outcome);
                run.first_passed_over.push(reference.first_passed_over);
                run.cases.append(&mut reference.cases);
            }
            if run.expected.iter().rev().nth(4).is_some_and(|outcome| outcome.is_finished) {
                break;
            }
            let answers = script.has_calls && rng.bool();
            round = if answers { vec![run.answer(&mut rng)] } else { run.round(&mut rng) };
        }
        run
    }

    fn round(&self, rng: &mut Rng) -> Vec<Call> {
        let mut ids = self.calls.len() as u32..;
        let joins = self.script.rules.iter().filter(|rule| rule.triggers == [Trigger::Join]);
        let joined: Vec<_> = joins.flat_map(|rule| rule.joined.iter().copied()).collect();
        let mut item = |rng: &mut Rng| {
            let wanted = rng.choice(&joined).copied().filter(|_| rng.bool());
            Item { kind: wanted.unwrap_or(rng.usize(..=MESSAGE)), id: ids.next().unwrap() }
        };
        match rng.u32(..10) {
            _ if self.script.is_saved && HAS_SERDE && rng.u32(..8) == 0 => vec![Call::Restore],
            6.. if self.is_stepped => {
                vec![Call::Deliver(item(rng)), Call::FireListed(rng.usize(..60))]
            }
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
            writeln!(report, "{call:?} => {:?} {:?}", outcome.active, outcome.steps).unwrap();
        }
        Err(format!(
            "{report}{:?}\n  actual: {actual:?}\nexpected: {expected:?}",
            self.calls[index]
        ))
    }
}

/// Every run of every script, with the script's seed.
pub static RUNS: LazyLock<Vec<(u64, Run<'static>)>> = LazyLock::new(|| {
    let runs = COMPILED.iter().flat_map(|&(seed, start)| {
        let script: &Script = Box::leak(Box::new(Script::random(seed)));
        let numbers = seed * RUNS_PER_SCRIPT..(seed + 1) * RUNS_PER_SCRIPT;
        numbers.map(move |number| (seed, Run::new(script, start, number)))
    });
    runs.collect()
});

/// Checks every run, and shows the shortest report of a difference for each of a few scripts.
pub fn for_each_run(check: impl Fn(&Run<'_>) -> Verdict) {
    let (mut compared, mut differences) = (0, Vec::new());
    for (seed, run) in &*RUNS {
        // A panic has left its steps behind.
        take_steps();
        let verdict = catch_unwind(AssertUnwindSafe(|| check(run)));
        match verdict.unwrap_or_else(|_| Err(format!("a panic in {:?}", run.calls))) {
            Ok(steps) => compared += steps,
            Err(report) => differences.push((*seed, report)),
        }
    }
    differences.sort_by_key(|(seed, report)| (*seed, report.len()));
    differences.dedup_by_key(|(seed, _)| *seed);
    let seeds: Vec<_> = differences.iter().map(|(seed, _)| seed).collect();
    let shown = differences.iter().take(MOST_SHOWN);
    let shown =
        shown.map(|(seed, report)| format!("Seed {seed}:\n{}\n{report}\n", Script::random(*seed)));
    assert!(seeds.is_empty(), "runs of the seeds {seeds:?} differ\n{}", String::from_iter(shown));
    println!("compared {compared} steps of {} scripts", COMPILED.len());
    assert!(compared > 0, "the check applied to no script");
}
