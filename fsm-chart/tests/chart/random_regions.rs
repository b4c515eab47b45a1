//! The three ways to check a chart, against each other on random charts.

use std::collections::BTreeSet;

use fastrand::Rng;
use fsm_chart::game::Limits;
use fsm_chart::{Builder, Goal, History, Source, State, Statechart, Timer, Transition};

use crate::regions::{tree, tree_with};

const STATES: &str = "p|<a<a1 a2 a3.> b<b1 q|<c<c1 c2.> d<d1 d2.>> b2.>> rest end.";
const EVENTS: [&str; 6] = ["u", "v", "w", "x", "y", "z"];

fn random(rng: &mut Rng, has_history: bool) -> Statechart {
    let mut chart = tree(STATES);
    let states = chart.clone().build().unwrap().states().to_vec();
    for _ in 0..rng.usize(8..22) {
        let from = rng.choice(&states).unwrap();
        let is_near = rng.bool() || rng.bool();
        let near: Vec<_> =
            states.iter().filter(|it| !is_near || it.parent == from.parent).collect();
        let to = rng.choice(near).unwrap().name.clone();
        let goal = match rng.u8(..8) {
            0 if has_history => Goal::history(to, History::Deep),
            1 if has_history => Goal::history(to, History::Shallow),
            _ => to.into(),
        };
        let source =
            if rng.u8(..12) == 0 { Source::Anywhere } else { Source::State(from.name.clone()) };
        let goals = (rng.u8(..8) > 0).then_some(goal);
        let mut transition = Transition::to_all(source, rng.choice(EVENTS).unwrap(), goals);
        transition.urgent = rng.u8(..8) == 0;
        transition.awaits.extend((rng.u8(..8) == 0).then(|| from.name.clone()));
        chart = chart.transition(transition);
    }
    chart.build().unwrap()
}

fn describe(chart: &Statechart) -> String {
    let line = |it: &Transition| {
        let Transition { source, event, awaits, urgent, target, timer, .. } = it;
        format!("\n{source:?} {event} {awaits:?} {urgent} {timer:?} {target:?}")
    };
    chart.transitions().iter().map(line).collect()
}

#[test]
fn the_game_has_the_configurations_that_stepping_reaches() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..300 {
        let chart = random(&mut rng, false);
        let (mut seen, mut pending) = (BTreeSet::new(), vec![chart.configuration()]);
        while let Some(at) = pending.pop() {
            if seen.insert(at.leaves().to_vec()) {
                pending.extend(EVENTS.iter().filter_map(|event| at.step(event)));
            }
        }
        let analysis = chart.analyze().unwrap();
        let vertices = 0..analysis.game().vertex_count();
        assert_eq!(
            seen,
            vertices.map(|it| analysis.leaves(it).to_vec()).collect(),
            "{}",
            describe(&chart)
        );
    }
}

#[test]
fn checking_by_region_finds_nothing_false() {
    let (mut rng, mut found) = (Rng::with_seed(2), [0, 0]);
    for _ in 0..800 {
        let chart = random(&mut rng, true);
        let (whole, apart) =
            (chart.analyze().unwrap(), chart.analyze_by_region(Limits::default()).unwrap());
        let (unreachable, stuck) = (whole.unreachable(), whole.cannot_finish());
        for leaf in apart.unreachable() {
            assert!(unreachable.contains(&leaf), "{} in {}", chart[leaf].name, describe(&chart));
        }
        for leaf in apart.cannot_finish().into_iter().filter(|&leaf| !chart.is_final(leaf)) {
            let is_true = stuck.contains(&leaf) || unreachable.contains(&leaf);
            assert!(is_true, "{} in {}", chart[leaf].name, describe(&chart));
        }
        found[0] += usize::from(!apart.unreachable().is_empty());
        found[1] += usize::from(!apart.cannot_finish().is_empty());
    }
    assert!(found.iter().all(|&count| count > 100), "{found:?}");
}

#[test]
fn a_region_that_fails_by_itself_fails_among_the_others() {
    let (mut rng, mut failures) = (Rng::with_seed(4), 0);
    for _ in 0..600 {
        let states = "p|<a<a1 a2 a3.> b<b1 b2 b3.>> rest end.";
        let mut chart =
            tree_with(states, |state| if rng.u8(..4) == 0 { state.environment() } else { state });
        chart = chart.transition(Transition::done("p", "end")).on("rest", "back", "p");
        for (index, from) in
            ["a1", "a1", "a2", "a2", "b1", "b1", "b2", "b2", "p"].iter().enumerate()
        {
            let to = match rng.u8(..12) {
                0 => "rest".to_owned(),
                1 => "end".to_owned(),
                _ if *from == "p" => continue,
                _ => format!("{}{}", &from[..1], rng.u8(1..4)),
            };
            let mut transition = Transition::new(*from, index.to_string(), to);
            transition.timer = (rng.u8(..5) == 0).then_some(Timer::Timeout);
            chart = chart.transition(transition);
        }
        let chart = chart.build().unwrap();
        if !chart.analyze_by_region(Limits::default()).unwrap().progress().unwrap().passes() {
            failures += 1;
            assert!(!chart.analyze().unwrap().progress().unwrap().passes(), "{}", describe(&chart));
        }
    }
    assert!(failures > 50, "{failures}");
}

/// A region that nothing leaves, beside one in which nothing happens, is a plain chart.
#[test]
fn a_lone_region_makes_progress_where_a_plain_chart_does() {
    let (mut rng, mut failures) = (Rng::with_seed(3), 0);
    for _ in 0..600 {
        let seed = rng.u64(..);
        let passes = |states| {
            let (mut rng, leaves) = (Rng::with_seed(seed), ["a", "b", "c", "d", "e"]);
            let mut chart: Builder = tree_with(states, |state: State| {
                if !leaves.contains(&&*state.name) {
                    return state.priority(0);
                }
                let state = state.priority(rng.u32(1..4));
                if rng.bool() { state.environment() } else { state }
            });
            let mut target = || rng.choice(["a", "b", "c", "d", "e", "t"]).unwrap();
            for (event, from) in leaves.iter().chain(&leaves[..4]).enumerate() {
                chart = chart.on(from, &event.to_string(), target());
            }
            for timed in ["t", "b"] {
                chart = chart
                    .transition(Transition::new(timed, "time", target()).timer(Timer::Timeout));
            }
            chart.build().unwrap().analyze().unwrap().progress().unwrap().passes()
        };
        let plain = passes("r<t<a b c> d e>");
        assert_eq!(plain, passes("p|<r<t<a b c> d e> idle>"), "seed {seed}");
        failures += usize::from(!plain);
    }
    assert!((100..500).contains(&failures), "{failures} failures test one side too little");
}
