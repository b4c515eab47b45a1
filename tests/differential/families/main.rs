//! Random machines with children and grandchildren, compiled for real, against an interpreter.
//!
//! For other scripts than the usual few:
//! `FSM_FAMILIES=100..120 cargo test -p fsm-tests --test families`.

mod compiled;
mod reference;
mod script;
mod world;

use fastrand::Rng;

use self::compiled::{COMPILED, Start};
use self::reference::Reference;
use self::script::{BROADCAST, Family};
use self::world::{Call, Item, Outcome};

const RUNS_PER_FAMILY: u32 = 60;
const CALLS_PER_RUN: usize = 40;

/// Seeded calls, each with what the reference makes of it.
fn run(family: &Family, name: u32) -> Vec<(Call, Outcome)> {
    let (mut rng, mut reference) = (Rng::with_seed(name.into()), Reference::new(family, name));
    let (mut run, mut call) = (Vec::new(), Call::Advance(0));
    while let Some(outcome) = reference.call(call).filter(|_| run.len() < CALLS_PER_RUN) {
        let children: Vec<_> = outcome.machines.iter().filter(|it| it.0 == 1).collect();
        let name = rng.choice(children).map_or(0, |child| child.1);
        let late = outcome.cancelled.first().filter(|_| rng.bool());
        let next = match (rng.u32(..10), late.or(rng.choice(&outcome.running))) {
            (0..3, Some(&call)) => Call::Handle(Item::Answer(call)),
            (3 | 4, _) => Call::Advance(rng.u64(1..4) * 5),
            (5, _) => Call::Restore,
            (6, _) => Call::Pulse,
            _ => Call::Handle(Item::Event {
                kind: rng.usize(..=BROADCAST),
                id: run.len() as u32,
                name,
            }),
        };
        run.push((std::mem::replace(&mut call, next), outcome));
    }
    run
}

/// The first difference, with the calls that led to it.
fn difference(start: Start, name: u32, run: &[(Call, Outcome)]) -> Option<String> {
    let (mut root, mut report) = (start(name), String::new());
    for (call, expected) in run {
        let actual = root(*call);
        if actual != *expected {
            return Some(format!("{report}{call:?}\n  actual: {actual:?}\nexpected: {expected:?}"));
        }
        report += &format!("{call:?} => {:?}\n", expected.machines);
    }
    None
}

#[test]
fn compiled_families_do_what_the_reference_does() {
    let (mut actions, mut with_grandchildren, mut reports) = (0, 0, Vec::new());
    for &(seed, start) in COMPILED {
        let (family, mut differences) = (Family::random(seed), Vec::new());
        for name in 0..RUNS_PER_FAMILY {
            let run = run(&family, name);
            if !run.is_empty() {
                differences.extend(difference(start, name, &run));
            }
            for (_, outcome) in run {
                actions += outcome.actions.len();
                with_grandchildren += usize::from(outcome.machines.iter().any(|it| it.0 == 2));
            }
        }
        let shortest = differences.into_iter().min_by_key(String::len);
        reports.extend(shortest.map(|report| format!("Seed {seed}:\n{family}\n{report}\n")));
    }
    assert!(reports.is_empty(), "{}", reports.concat());
    println!("compared {actions} actions; {with_grandchildren} calls left grandchildren alive");
    assert!(with_grandchildren > 0);
}
