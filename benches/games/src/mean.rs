//! Mean payoff: the random graph, also against LEMON, and graphs with long paths.

use std::process::Command;

use bench_support::{SplitMix64, cpu_time, peak_resident_bytes};
use fsm_chart::Payoff;
use fsm_chart::game::{GameBuilder, Limits, Player};

type Edges = Vec<(usize, i64)>;

pub fn run(size: usize) {
    time("random", size, |_, rng| random(rng, size));
    println!("peak memory, with the game: {} bytes a vertex", peak_resident_bytes() / size);
    let next = |i: usize| (i + 1) % size;
    time("random, weights -1 to 1", size, |_, rng| {
        (0..4).map(|_| (rng.below(size), rng.below(3) as i64 - 1)).collect()
    });
    time("chain with self-loops", size, |i, _| vec![(i, -(i as i64)), (next(i).max(i), 0)]);
    time("ring, random weights", size, |i, rng| vec![(next(i), weight(rng))]);
    time("ring with resets, falling weights", size, |i, _| vec![(next(i), -(i as i64)), (0, 0)]);
    time("ring with skips", size, |i, rng| {
        vec![(next(i), weight(rng)), (next(i + 1), weight(rng))]
    });
    time("two-way ring", size, |i, rng| {
        vec![(next(i), weight(rng)), ((i + size - 1) % size, weight(rng))]
    });
    let side = size.isqrt();
    time("grid", size, |i, rng| {
        [1, side, size - 1, size - side].map(|step| ((i + step) % size, weight(rng))).to_vec()
    });
    time("chain of 5-vertex components", size, |i, rng| {
        let around = (i - i % 5 + (i + 1) % 5).min(size - 1);
        vec![(around, weight(rng)), ((i + 5).min(size - 1), weight(rng))]
    });
}

/// Compiles and runs `lemon.cpp`, and checks that the two answers are the same.
pub fn against_lemon(size: usize) {
    let program = std::env::current_exe().expect("this program's path").with_file_name("lemon");
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/lemon.cpp");
    let mut compiler = Command::new("g++");
    let status = compiler.args(["-O3", "-DNDEBUG", source, "-llemon", "-o"]).arg(&program).status();
    assert!(status.expect("g++").success(), "the driver needs LEMON (liblemon-dev)");

    let (mean, ours) = time("random", size, |_, rng| random(rng, size));
    let output = Command::new(program).arg(size.to_string()).output().expect("the driver");
    let output = String::from_utf8_lossy(&output.stdout);
    let numbers: Vec<f64> = output.split_whitespace().flat_map(str::parse).collect();
    let [total, length, theirs] = numbers[..] else { panic!("the driver printed {output:?}") };
    assert_eq!(mean.numerator() * length as i128, total as i128 * mean.denominator());
    println!("{:34} {theirs:8.3} s   {:.1} times as long", "LEMON's Howard", theirs / ours);
}

fn weight(rng: &mut SplitMix64) -> i64 {
    1 + rng.below(10_000) as i64
}

fn random(rng: &mut SplitMix64, size: usize) -> Edges {
    (0..4).map(|_| (rng.below(size), weight(rng))).collect()
}

/// The least mean, and the seconds that finding it took.
fn time(name: &str, size: usize, edges: impl Fn(usize, &mut SplitMix64) -> Edges) -> (Payoff, f64) {
    let mut rng = SplitMix64(1);
    let mut game = GameBuilder::default();
    (0..size).for_each(|index| game.add_vertex(Player::Controller, 0, edges(index, &mut rng)));
    let game = game.build(0).expect("a valid game");
    let (cycle, time) = cpu_time(|| game.min_mean_payoff(&Limits::default()));
    let (mean, seconds) = (cycle.expect("a solution").mean, time.as_secs_f64());
    println!("{name:34} {seconds:8.3} s   least mean {mean}");
    (mean, seconds)
}
