//! Real drivers, stores and network logic under seeded faults, on fakes and a virtual clock.
//!
//! docs/simulation.md tells how to run more seeds, and how to replay one.

mod audit;
mod book;
mod clients;
#[path = "../fakes/disk.rs"]
mod disk;
mod ending;
mod facts;
mod faults;
mod history;
mod host;
#[path = "../fakes/post.rs"]
mod post;
mod process;
mod run;
mod shop;
#[path = "../fakes/system.rs"]
mod system;
mod world;

use std::collections::BTreeMap;
use std::ops::Range;

use self::run::run;

const USUAL_SEEDS: Range<u64> = 0..4;

/// Those in `SEEDS`, which is one number or a range.
fn chosen_seeds() -> Option<Range<u64>> {
    let text = std::env::var("SEEDS").ok()?;
    let number = |it: &str| it.parse::<u64>().expect("SEEDS is such as `7` or `0..1000`");
    Some(match text.split_once("..") {
        Some((start, end)) => number(start)..number(end),
        None => number(&text)..number(&text) + 1,
    })
}

#[test]
fn the_guarantees_hold() {
    let seeds = chosen_seeds().unwrap_or(USUAL_SEEDS);
    let (mut tally, mut failures) = (BTreeMap::<_, u64>::new(), 0);
    for seed in seeds.clone() {
        let record = run(seed);
        if seeds == (seed..seed + 1) {
            print!("{}", record.log);
        }
        if let Some(breach) = record.breach {
            println!("SEEDS={seed} breaks the rule that {breach}");
            failures += 1;
        }
        record.tally.into_iter().for_each(|(what, count)| *tally.entry(what).or_default() += count);
    }
    println!("seeds {seeds:?}: {tally:?}");
    assert!(failures == 0 && tally.contains_key("rounds"), "{failures} of the seeds failed");
}

#[test]
fn a_seed_replays_exactly() {
    for seed in chosen_seeds().unwrap_or(USUAL_SEEDS.end..USUAL_SEEDS.end + 1) {
        let (first, second) = (run(seed).log, run(seed).log);
        let difference = first.lines().zip(second.lines()).find(|(first, second)| first != second);
        assert_eq!((difference, first.len()), (None, second.len()), "SEEDS={seed}");
    }
}
