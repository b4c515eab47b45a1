//! Parity games: the random ones, and shapes that are hard on a recursive solver.

use bench_support::{SplitMix64, cpu_time};
use fsm_chart::game::{GameBuilder, Limits, Player};

/// A vertex's priority, owner and successors.
type Vertex = (usize, usize, Vec<usize>);

pub fn run(size: usize) {
    for priorities in [2, 8] {
        let won = time(&format!("random, {priorities} priorities"), size, |i, rng| {
            random(i, rng, size, priorities)
        });
        let known = [(100_000, 50_335), (1_000_000, 499_897)];
        assert!(known.iter().all(|&(at, expected)| at != size || won == Some(expected)));
    }
    time("random, 100 priorities", size, |i, rng| random(i, rng, size, 100));
    time("random, a priority each", size, |i, rng| random(i, rng, size, size));
    time("chain with self-loops", size, |i, _| (i, i + 1, vec![i, i.saturating_sub(1)]));
    time("ring", size, |i, _| (i, i, vec![(i + 1) % size]));
    time("two-way ring", size, |i, rng| {
        (rng.below(size), rng.below(2), vec![(i + 1) % size, (i + size - 1) % size])
    });
    time("chain of 5-vertex components", size, |i, rng| {
        let first = i - i % 5;
        let near = (first + rng.below(8)).min(size - 1);
        (rng.below(size), rng.below(2), vec![(first + (i + 1) % 5).min(size - 1), near])
    });
}

fn random(vertex: usize, rng: &mut SplitMix64, size: usize, priorities: usize) -> Vertex {
    let (priority, owner, degree) = (rng.below(priorities), rng.below(2), 2 + rng.below(4));
    let mut targets = Vec::new();
    while targets.len() < degree {
        let target = rng.below(size);
        if target != vertex && !targets.contains(&target) {
            targets.push(target);
        }
    }
    (priority, owner, targets)
}

/// Solves the game, and gives the number of vertices that the controller wins.
fn time(
    name: &str,
    size: usize,
    vertex: impl Fn(usize, &mut SplitMix64) -> Vertex,
) -> Option<usize> {
    let mut rng = SplitMix64(1);
    let mut game = GameBuilder::default();
    for index in 0..size {
        let (priority, owner, targets) = vertex(index, &mut rng);
        let owner = [Player::Controller, Player::Environment][owner % 2];
        game.add_vertex(owner, priority as u32, targets.into_iter().map(|target| (target, 0)));
    }
    let game = game.build(0).expect("a valid game");
    let (solution, time) = cpu_time(|| game.solve_parity(&Limits::default()));
    let won = solution.map(|solution| solution.region(Player::Controller).count());
    println!("{name:32} {:8.3} s   the controller wins {won:?}", time.as_secs_f64());
    won.ok()
}
