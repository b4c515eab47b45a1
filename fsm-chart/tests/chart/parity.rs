//! Parity games. Strategies that verify for both players prove the regions right.

use std::path::PathBuf;

use fastrand::Rng;
use fsm_chart::game::Player::{Controller, Environment};
use fsm_chart::game::{Game, GameBuilder, GameError, Limits, Player, Solution};

fn player(bit: usize) -> Player {
    [Controller, Environment][bit % 2]
}

fn game_of(vertices: impl IntoIterator<Item = (Player, u32, Vec<usize>)>) -> Game {
    let mut game = GameBuilder::default();
    for (owner, priority, targets) in vertices {
        game.add_vertex(owner, priority, targets.into_iter().map(|target| (target, 0)));
    }
    game.build(0).unwrap()
}

/// Checks that no play leaves a region, and that none in it has a cycle that the opponent wins.
fn verify(game: &Game, solution: &Solution) -> Result<(), String> {
    let mut moves = Vec::new();
    for vertex in 0..game.vertex_count() {
        let winner = solution.winner(vertex);
        let mut next: Vec<_> = game.edges(vertex).map(|edge| game.target(edge)).collect();
        match solution.strategy(vertex) {
            Some(chosen) if game.owner(vertex) == winner && next.contains(&chosen) => {
                next = vec![chosen];
            }
            None if game.owner(vertex) != winner => {}
            other => return Err(format!("vertex {vertex} has the strategy {other:?}")),
        }
        if next.iter().any(|&target| solution.winner(target) != winner) {
            return Err(format!("a play leaves the region at vertex {vertex}"));
        }
        moves.push(next);
    }
    let mut seen_from = vec![usize::MAX; moves.len()];
    for top in 0..moves.len() {
        if player(game.priority(top) as usize) == solution.winner(top) {
            continue;
        }
        let mut pending = moves[top].clone();
        while let Some(vertex) = pending.pop() {
            if vertex == top {
                return Err(format!("the loser can loop through vertex {top}"));
            }
            if game.priority(vertex) <= game.priority(top) && seen_from[vertex] != top {
                seen_from[vertex] = top;
                pending.extend(&moves[vertex]);
            }
        }
    }
    Ok(())
}

fn solved(game: &Game) -> Solution {
    let solution = game.solve_parity(&Limits::default()).unwrap();
    verify(game, &solution).unwrap();
    solution
}

/// Edges go at most `reach` vertices back, so a short reach gives chains of components.
fn random_game(rng: &mut Rng, size: usize, priorities: u32, reach: usize) -> Game {
    game_of((0..size).map(|vertex| {
        let near = vertex.saturating_sub(reach)..size.min(vertex + reach + 2);
        let targets = (0..rng.usize(1..4)).map(|_| rng.usize(near.clone())).collect();
        (player(rng.usize(..)), rng.u32(..priorities), targets)
    }))
}

/// Each vertex must be settled before the one above it can be: plain Zielonka's quadratic case.
fn staircase(size: usize) -> Vec<(Player, u32, Vec<usize>)> {
    let stair = |i: usize| (player(i + 1), i as u32, vec![i, i.saturating_sub(1)]);
    (0..size).map(stair).collect()
}

#[test]
fn random_games_have_verified_strategies() {
    let mut rng = Rng::with_seed(1);
    for round in 0..1500 {
        let size = rng.usize(1..if round % 25 == 0 { 600 } else { 30 });
        let priorities = [2, 4, 9, 1000][round % 4];
        solved(&random_game(&mut rng, size, priorities, [1, 2, 5, size][round / 4 % 4]));
    }
}

#[test]
fn the_verifier_refuses_another_games_solution() {
    let looping = |priority| game_of([(Controller, priority, vec![0])]);
    assert!(verify(&looping(1), &solved(&looping(2))).is_err());
}

#[test]
fn long_games_take_few_steps_and_no_stack() {
    let size = 20_000;
    let limits = Limits { effort: 100, ..Limits::default() };
    let mut with_hub = staircase(size);
    with_hub.iter_mut().step_by(2).for_each(|(_, _, targets)| targets.push(size));
    with_hub.push((Controller, 2 * size as u32, vec![size - 1]));
    for vertices in [staircase(size), with_hub] {
        let game = game_of(vertices);
        let solution = game.solve_parity(&limits).unwrap();
        assert_eq!(solution.region(Controller).count(), game.vertex_count());
    }
    let ring = game_of((0..size).map(|i| (player(i), i as u32, vec![(i + 1) % size])));
    assert_eq!(ring.solve_parity(&limits).unwrap().region(Environment).count(), size);
}

#[test]
fn a_two_way_ring_with_many_priorities_is_solved() {
    let (mut rng, size) = (Rng::with_seed(8), 20_000);
    solved(&game_of((0..size).map(|i| {
        (player(rng.usize(..)), rng.u32(..), vec![(i + 1) % size, (i + size - 1) % size])
    })));
}

#[test]
fn limits_and_broken_games_are_errors() {
    let game = game_of(staircase(10));
    let solve = |limits| game.solve_parity(&limits).unwrap_err();
    assert_eq!(solve(Limits { max_size: 29, effort: 9 }), GameError::TooLarge { limit: 29 });
    assert_eq!(solve(Limits { max_size: 30, effort: 0 }), GameError::TooHard { steps: 0 });

    let build = |targets: &[usize], start| {
        let mut game = GameBuilder::default();
        game.add_vertex(Controller, 0, targets.iter().map(|&target| (target, 0)));
        game.build(start).unwrap_err()
    };
    assert_eq!(build(&[], 0), GameError::NoEdge(0));
    assert_eq!(build(&[usize::MAX], 0), GameError::NoSuchVertex(usize::MAX));
    assert_eq!(build(&[0], 1), GameError::NoSuchVertex(1));
    assert_eq!(game.attractor(Controller, &[10], &[]), Err(GameError::NoSuchVertex(10)));
}

#[test]
fn the_attractor_is_the_least_fixed_point() {
    let mut rng = Rng::with_seed(2);
    for round in 0..500 {
        let (game, mover) = (random_game(&mut rng, 12, 2, 12), player(round));
        let universe: Vec<_> = (0..12).filter(|_| rng.usize(..5) > 0).collect();
        let target: Vec<_> = (0..2).map(|_| rng.usize(..12)).collect();
        let mut expected = Vec::new();
        for _ in 0..=12 {
            let joins = |&vertex: &usize| {
                let targets = game.edges(vertex).map(|edge| game.target(edge));
                let mut inside = targets.filter(|to| universe.contains(to));
                let is_in = |to| expected.contains(&to);
                target.contains(&vertex)
                    || if game.owner(vertex) == mover {
                        inside.any(is_in)
                    } else {
                        inside.all(is_in)
                    }
            };
            expected = universe.iter().copied().filter(joins).collect();
        }
        assert_eq!(game.attractor(mover, &universe, &target).unwrap(), expected);
    }
}

/// Reads PGSolver's format: after a header, `id priority owner successors "label";` on each line.
fn read_game(text: &str) -> Game {
    game_of(text.lines().skip(1).filter(|line| !line.trim().is_empty()).map(|line| {
        let fields = line.split(['"', ';']).next().unwrap().split([' ', ',']);
        let numbers: Vec<usize> =
            fields.filter(|field| !field.is_empty()).map(|field| field.parse().unwrap()).collect();
        (player(numbers[2]), numbers[1] as u32, numbers[3..].to_vec())
    }))
}

#[test]
#[ignore = "reads the games in $FSM_CORPUS/parity"]
fn corpus_games_have_the_known_winners() {
    let folder = PathBuf::from(std::env::var_os("FSM_CORPUS").expect("FSM_CORPUS")).join("parity");
    let read = |file| std::fs::read_to_string(folder.join(file)).unwrap();
    let table = read("expected.tsv");
    let mut games = 0;
    for row in table.lines().skip(1) {
        let [file, _, expected] = row.split('\t').collect::<Vec<_>>()[..] else { panic!("{row}") };
        let game = read_game(&read(file));
        let solution = game.solve_parity(&Limits::default()).expect(file);
        let digit = |vertex| if solution.winner(vertex) == Controller { '0' } else { '1' };
        assert!((0..game.vertex_count()).map(digit).eq(expected.chars()), "winners of {file}");
        verify(&game, &solution).expect(file);
        games += 1;
    }
    assert!(games > 0, "no games in {}", folder.display());
    println!("{games} games");
}
