//! Mean payoff, against Karp's algorithm.

use std::collections::HashSet;

use fastrand::Rng;
use fsm_chart::game::{Game, GameBuilder, GameError, Limits, Player};
use fsm_chart::{Payoff, PayoffError, State, Statechart, Transition};

fn game_of(vertices: impl IntoIterator<Item = Vec<(usize, i64)>>) -> Game {
    let mut game = GameBuilder::default();
    vertices.into_iter().for_each(|edges| game.add_vertex(Player::Controller, 0, edges));
    game.build(0).unwrap()
}

/// The greatest mean of `sign` times the weight, over cycles reachable from vertex 0.
fn karp(game: &Game, sign: i128) -> (i128, i128) {
    let size = game.vertex_count();
    let mut heaviest = vec![vec![None; size]; size + 1];
    heaviest[0][0] = Some(0);
    for length in 0..size {
        for from in 0..size {
            let Some(so_far) = heaviest[length][from] else { continue };
            for edge in game.edges(from) {
                let entry = &mut heaviest[length + 1][game.target(edge)];
                *entry = (*entry).max(Some(so_far + sign * i128::from(game.weight(edge))));
            }
        }
    }
    let by_value = |a: &(i128, i128), b: &(i128, i128)| (a.0 * b.1).cmp(&(b.0 * a.1));
    let bound = |vertex: usize| {
        let mean =
            |k: usize| Some((heaviest[size][vertex]? - heaviest[k][vertex]?, (size - k) as i128));
        (0..size).filter_map(mean).min_by(by_value)
    };
    (0..size).filter_map(bound).max_by(by_value).unwrap()
}

fn check_against_karp(game: &Game) {
    let limits = Limits::default();
    for (sign, found) in [(1, game.max_mean_payoff(&limits)), (-1, game.min_mean_payoff(&limits))] {
        let (found, (total, length)) = (found.unwrap(), karp(game, sign));
        let equals =
            |total, length| found.mean.numerator() * length == total * found.mean.denominator();
        assert!(equals(sign * total, length), "{} for {game:?}", found.mean);

        let weights = found.edges.iter().map(|&edge| i128::from(game.weight(edge)));
        assert!(equals(weights.sum(), found.edges.len() as i128));
        let mut visited = HashSet::new();
        for (&edge, next) in found.edges.iter().zip(found.edges.iter().cycle().skip(1)) {
            assert!(
                game.edges(game.target(edge)).contains(next) && visited.insert(game.target(edge))
            );
        }
    }
    assert_eq!(game.nonnegative_mean(&limits).unwrap(), karp(game, 1).0 >= 0);
}

#[test]
fn random_graphs_agree_with_karp() {
    let mut rng = Rng::with_seed(3);
    for round in 0..2400 {
        let size = rng.usize(1..25);
        // Ties, ordinary weights, and weights too large for the parametric search.
        let weights = [-1..=1, -1000..=1000, i64::MIN..=i64::MAX][round % 3].clone();
        let reach = [2, size][round / 3 % 2];
        check_against_karp(&game_of((0..size).map(|vertex| {
            let near = vertex.saturating_sub(reach)..size.min(vertex + reach + 1);
            let edges = 0..rng.usize(1..4);
            edges.map(|_| (rng.usize(near.clone()), rng.i64(weights.clone()))).collect()
        })));
    }
}

#[test]
fn long_paths_agree_with_karp() {
    let mut rng = Rng::with_seed(4);
    for _ in 0..12 {
        let size = 150;
        check_against_karp(&game_of((0..size).map(|i| {
            vec![((i + 1) % size, i as i64 + rng.i64(0..3)), (rng.usize(..=i), rng.i64(-900..900))]
        })));
    }
}

#[test]
fn a_long_ring_takes_few_steps() {
    let ring = game_of((0..50_000).map(|i| vec![((i + 1) % 50_000, i as i64)]));
    let limits = Limits { effort: 5, ..Limits::default() };
    assert_eq!(ring.max_mean_payoff(&limits).unwrap().mean.to_string(), "24999.5");
    assert_eq!(ring.min_mean_payoff(&limits).unwrap().edges.len(), 50_000);
}

fn earning(name: &str, payoff: &str) -> State {
    State::new(name).payoff(payoff.parse::<Payoff>().unwrap())
}

#[test]
fn decimals_are_exact() {
    let chart = Statechart::builder("Exact")
        .state(State::new("start"))
        .state(earning("a", "-0.1"))
        .state(earning("b", "-0.2"))
        .state(earning("c", "0.3"))
        .state(earning("broke", "-0.000000000000001"))
        .state(earning("unreachable", "99"))
        .on("start", "go", "a")
        .on("a", "go", "b")
        .on("b", "go", "c")
        .on("c", "go", "a")
        .on("c", "quit", "broke")
        .build()
        .unwrap();
    let analysis = chart.analyze().unwrap();
    let (best, worst) = (analysis.best_case().unwrap(), analysis.worst_case().unwrap());
    assert_eq!((best.mean, best.run.way_in.len(), best.run.cycle.len()), (0.into(), 1, 3));
    assert_eq!(worst.mean.to_string(), "-0.000000000000001");
    assert_eq!((chart[worst.run.entry].name.as_str(), worst.run.cycle.len()), ("broke", 0));
    assert!(analysis.nonnegative_mean().unwrap());
}

#[test]
fn only_states_that_are_entered_earn() {
    let chart = Statechart::builder("Nested")
        .state(earning("work", "10"))
        .state(earning("a", "1").parent("work"))
        .state(earning("b", "0").parent("work"))
        .state(earning("rest", "-1"))
        .on("a", "next", "b")
        .on("b", "stop", "rest")
        .on("rest", "start", "work")
        .transition(Transition::internal("work", "tick"))
        .build()
        .unwrap();
    let analysis = chart.analyze().unwrap();
    assert_eq!(analysis.best_case().unwrap().mean.to_string(), "10/3");
    assert_eq!(analysis.worst_case().unwrap().mean.to_string(), "0");
}

#[test]
fn payoffs_that_cannot_be_exact_are_errors() {
    let chart = Statechart::builder("Wide")
        .state(earning("tiny", "0.000000000001"))
        .state(earning("huge", "1_000_000_000_000"))
        .build()
        .unwrap();
    assert_eq!(chart.analyze().unwrap_err(), GameError::PayoffOverflow("huge".into()));
    for text in ["", "-", ".", "1e3", "--1", "1.2.3", "٣"] {
        assert_eq!(text.parse::<Payoff>(), Err(PayoffError::NotDecimal(text.into())));
    }
    assert!(matches!("1234567890.123456789".parse::<Payoff>(), Err(PayoffError::TooManyDigits(_))));
    assert_eq!("+007.50".parse::<Payoff>().unwrap().to_string(), "7.5");
}
