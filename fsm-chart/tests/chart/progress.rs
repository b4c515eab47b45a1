//! The progress check, with and without timeouts.

use fastrand::Rng;
use fsm_chart::game::{GameBuilder, Limits, Player};
use fsm_chart::{Builder, Progress, State, StateId, Statechart, Step, Timer, Transition};

use crate::building::names;

fn timeout(from: &str, to: &str) -> Transition {
    Transition::new(from, "after 5s", to).timer(Timer::Timeout)
}

fn check(builder: Builder) -> (Statechart, Progress) {
    let chart = builder.build().unwrap();
    let progress = chart.analyze().unwrap().progress().unwrap();
    (chart, progress)
}

/// The counterexample's events, as `way in (loop)`.
fn forced(builder: Builder) -> Option<String> {
    let (chart, progress) = check(builder);
    let events = |steps: &[Step]| {
        steps.iter().map(|step| chart[step.transition].event.as_str()).collect::<Vec<_>>().join(" ")
    };
    progress.counterexample.map(|run| format!("{} ({})", events(&run.way_in), events(&run.cycle)))
}

fn haggling() -> Builder {
    Statechart::builder("Haggling")
        .state(State::new("new"))
        .state(State::new("talks"))
        .state(State::new("offered").parent("talks").environment())
        .state(State::new("countered").parent("talks"))
        .state(State::new("done").final_state())
        .on("new", "wait", "new")
        .on("new", "open", "talks")
        .on("offered", "accept", "done")
        .on("offered", "counter", "countered")
        .on("countered", "offer", "offered")
}

#[test]
fn the_counterexample_is_the_environments_loop_not_the_controllers_idling() {
    assert_eq!(forced(haggling()).unwrap(), "open (counter offer)");
    let (chart, progress) = check(haggling());
    assert_eq!(names(&chart, &progress.losing), ["new", "offered", "countered"]);
}

#[test]
fn the_strategy_takes_the_way_out() {
    let (chart, progress) = check(haggling().on("countered", "give_up", "done"));
    let events =
        progress.strategy.iter().map(|choice| chart[choice.step.transition].event.as_str());
    assert!(progress.passes() && progress.losing.is_empty());
    assert_eq!(events.collect::<Vec<_>>(), ["open", "give_up"]);
}

#[test]
fn a_timeout_breaks_only_loops_that_do_not_restart_it() {
    let with = |transition| forced(haggling().transition(transition));
    assert_eq!(with(timeout("talks", "done")), None);
    assert_eq!(with(timeout("offered", "done")).unwrap(), "open (counter offer)");
    assert_eq!(with(timeout("talks", "talks")).unwrap(), "open (after 5s)");

    let waiting = |other| {
        let chart = Statechart::builder("Waiting").state(State::new("w").environment());
        forced(
            chart
                .state(State::new("done").final_state())
                .transition(other)
                .transition(timeout("w", "done")),
        )
    };
    assert_eq!(waiting(Transition::internal("w", "ping")), None);
    assert_eq!(waiting(Transition::new("w", "ping", "w")).unwrap(), " (ping)");
}

#[test]
fn only_a_timeout_that_is_sure_to_leave_counts() {
    let pinged = |timer: Transition| {
        let chart = Statechart::builder("Pinged").state(State::new("w").environment());
        let chart = chart.state(State::new("done").final_state()).on("w", "finish", "done");
        forced(chart.transition(Transition::internal("w", "ping")).transition(timer)).is_none()
    };
    assert!(pinged(Transition::new("w", "every 1s", "done").timer(Timer::Every)));
    assert!(pinged(Transition::teleport("after 1s", "done").timer(Timer::Timeout)));
    assert!(!pinged(timeout("w", "done").guard("tired")));
    assert!(!pinged(Transition::new("w", "at noon", "done").timer(Timer::At)));
    assert!(!pinged(Transition::internal("w", "after 1s").timer(Timer::Timeout)));
}

#[test]
fn a_timeout_breaks_the_controllers_good_loop_too() {
    let chart = Statechart::builder("Doomed")
        .state(State::new("busy").priority(2))
        .state(State::new("stuck").priority(1))
        .transition(Transition::internal("busy", "work"))
        .transition(timeout("busy", "stuck"));
    assert_eq!(forced(chart).unwrap(), "after 5s ()");
}

#[test]
fn a_strategy_remembers_what_it_has_seen_before_a_timeout() {
    let chart = Statechart::builder("Shift")
        .state(State::new("shift").priority(1))
        .state(State::new("desk").parent("shift"))
        .state(State::new("work").parent("shift").priority(2))
        .state(State::new("scolded").priority(3))
        .on("desk", "start", "work")
        .on("work", "finish", "desk")
        .on("desk", "leave", "shift")
        .on("scolded", "back", "shift")
        .transition(timeout("shift", "scolded"));
    let (chart, progress) = check(chart);
    let at_desk = progress.strategy.iter().filter(|choice| chart[choice.step.from].name == "desk");
    let lines: Vec<_> =
        at_desk.map(|it| (it.highest_seen, chart[it.step.transition].event.as_str())).collect();
    assert_eq!(lines, [(Some(1), "start"), (Some(2), "leave")]);
}

#[test]
fn a_parents_rule_into_its_own_child_does_not_restart_its_clock() {
    let with = |target| {
        let chart = haggling().transition(timeout("talks", "done"));
        forced(chart.on("talks", "again", target))
    };
    assert_eq!(with("offered"), None);
    assert_eq!(with("talks").unwrap(), "open (again)");
}

#[test]
fn a_timeout_into_its_own_child_fires_once() {
    let escalating = || {
        Statechart::builder("Ticket")
            .state(State::new("open").environment())
            .state(State::new("waiting").parent("open"))
            .state(State::new("escalated").parent("open"))
            .state(State::new("done").final_state())
            .on("waiting", "ping", "waiting")
            .transition(timeout("open", "escalated"))
    };
    let solved = || escalating().on("escalated", "solve", "done");
    assert_eq!(forced(solved()), None);
    assert_eq!(forced(escalating()).unwrap(), "after 5s ()");
    assert_eq!(
        forced(solved().on("escalated", "calm", "waiting")).unwrap(),
        "after 5s calm (ping)"
    );
    assert!(forced(solved().on("escalated", "reopen", "open")).unwrap().contains("reopen"));
}

#[test]
fn a_deferred_event_is_no_move_but_hides_later_ones() {
    let waiting = |event| {
        Statechart::builder("Waiting")
            .state(State::new("w").environment())
            .state(State::new("done").final_state())
            .transition(Transition::internal("w", event).defers())
            .on("w", "finish", "done")
    };
    assert_eq!(forced(waiting("ping")), None);
    assert_eq!(forced(waiting("finish")).unwrap(), " ()");
}

#[test]
fn traps_leave_out_the_states_that_only_lead_to_them() {
    let states = ["slope", "ping", "pong", "pit", "island"].map(State::new);
    let chart = (states.into_iter().fold(haggling(), Builder::state))
        .on("new", "slip", "slope")
        .on("slope", "left", "pong")
        .on("slope", "right", "pit")
        .on("ping", "hit", "pong")
        .on("pong", "hit", "ping");
    let chart = chart.build().unwrap();
    let traps = chart.analyze().unwrap().traps();
    let traps: Vec<_> = traps.iter().map(|trap| names(&chart, trap)).collect();
    assert_eq!(traps, [vec!["ping", "pong"], vec!["pit"]]);
}

/// Leaves 0 to 3 are inside a timed parent, and 4 and 5 outside.
struct Model {
    owners: [Player; 6],
    priorities: [u32; 6],
    /// Each leaf's targets. 6 is the parent, which restarts the clock.
    targets: [Vec<usize>; 6],
    /// One that leads to a leaf inside the parent fires only once for each entry.
    timeout: usize,
}

impl Model {
    fn random(rng: &mut Rng) -> Self {
        Self {
            owners: std::array::from_fn(|_| {
                [Player::Controller, Player::Environment][rng.usize(..2)]
            }),
            priorities: std::array::from_fn(|_| rng.u32(1..4)),
            targets: std::array::from_fn(|_| {
                (0..rng.usize(1..3)).map(|_| rng.usize(..7)).collect()
            }),
            timeout: rng.usize(2..7),
        }
    }

    fn chart(&self) -> Builder {
        let mut chart = Statechart::builder("Model");
        for leaf in 0..6 {
            let mut state = State::new(leaf.to_string()).priority(self.priorities[leaf]);
            state.environment = self.owners[leaf] == Player::Environment;
            state.parent = (leaf < 4).then(|| "6".into());
            chart = chart.state(state);
            for (event, to) in self.targets[leaf].iter().enumerate() {
                chart = chart.on(&leaf.to_string(), &event.to_string(), &to.to_string());
            }
        }
        chart.state(State::new("6")).transition(timeout("6", &self.timeout.to_string()))
    }

    /// Decides the game with explicit clocks. Inside the parent the environment has `TURNS` moves
    /// in all and the controller `TURNS` in a row, after which each has to leave.
    fn winners(&self) -> Vec<Player> {
        const TURNS: usize = 12;
        const PENDING: usize = 6 * TURNS * TURNS;
        let number =
            |leaf: usize, theirs: usize, ours: usize| leaf % 6 + 6 * (theirs + TURNS * ours);
        let spent_or_outside = |to| if to < 4 { PENDING + to } else { number(to, 0, 0) };
        let mut game = GameBuilder::default();
        for vertex in 0..PENDING {
            let (leaf, theirs, ours) = (vertex % 6, vertex / 6 % TURNS, vertex / 6 / TURNS);
            let (theirs, ours) = match self.owners[leaf] {
                Player::Environment => (theirs + 1, 0),
                Player::Controller => (theirs, ours + 1),
            };
            let edges = self.targets[leaf].iter().filter_map(|&to| match leaf < 4 && to < 4 {
                true => (theirs.max(ours) < TURNS).then(|| number(to, theirs, ours)),
                false => Some(number(to, 0, 0)),
            });
            let edges = edges.chain((leaf < 4).then(|| spent_or_outside(self.timeout)));
            game.add_vertex(self.owners[leaf], self.priorities[leaf], edges.map(|to| (to, 0)));
        }
        for leaf in 0..4 {
            let edges = self.targets[leaf].iter().map(|&to| (spent_or_outside(to), 0));
            game.add_vertex(self.owners[leaf], self.priorities[leaf], edges);
        }
        let solution = game.build(0).unwrap().solve_parity(&Limits::default()).unwrap();
        (0..6).map(|leaf| solution.winner(leaf)).collect()
    }
}

#[test]
fn random_timed_charts_agree_with_explicit_clocks() {
    let mut rng = Rng::with_seed(7);
    let mut failures = 0;
    for _ in 0..400 {
        let model = Model::random(&mut rng);
        let ((chart, progress), winners) = (check(model.chart()), model.winners());
        let unreachable = chart.analyze().unwrap().unreachable();
        let is_losing =
            |leaf: &StateId| winners[leaf.0] == Player::Environment && !unreachable.contains(leaf);
        assert_eq!(progress.losing, (0..6).map(StateId).filter(is_losing).collect::<Vec<_>>());
        assert_eq!(progress.passes(), winners[0] == Player::Controller);

        let Some(run) = progress.counterexample else { continue };
        failures += 1;
        let follow = |from, steps: &[Step]| {
            steps.iter().fold(from, |at, step| {
                assert_eq!(
                    (step.from, chart.step(at, &chart[step.transition].event)),
                    (at, Some(step.to))
                );
                step.to
            })
        };
        assert_eq!(follow(chart.start(), &run.way_in), run.entry);
        assert_eq!(follow(run.entry, &run.cycle), run.entry);
        assert_eq!(run.cycle.iter().map(|step| chart.priority(step.to)).max().unwrap() % 2, 1);
        let parent = fsm_chart::Target::State("6".into());
        assert!(
            model.timeout < 4
                || run
                    .cycle
                    .iter()
                    .any(|step| step.to.0 >= 4 || chart[step.transition].target == parent)
        );
    }
    assert!((100..350).contains(&failures), "{failures} failures test one side too little");
}

#[test]
fn a_loop_restarts_the_clocks_of_all_states_below_its_source() {
    let nested = |again: Transition| {
        let chart = Statechart::builder("Nested")
            .state(State::new("on").environment())
            .state(State::new("handshake").parent("on"))
            .state(State::new("hello").parent("handshake"))
            .state(State::new("done").final_state());
        forced(chart.transition(timeout("handshake", "done")).transition(again))
    };
    let from = |source| Transition::new(source, "again", "hello");
    assert_eq!(nested(from("handshake")), None);
    assert_eq!(nested(from("handshake").reenters()).unwrap(), " (again)");
    assert_eq!(nested(from("on")).unwrap(), " (again)");
}

#[test]
fn a_teleports_every_outlasts_the_leaves_and_its_timeout_does_not() {
    let with = |timer| {
        let chart = Statechart::builder("Rally")
            .state(State::new("ping").environment())
            .state(State::new("pong").environment())
            .state(State::new("done").final_state())
            .on("ping", "hit", "pong")
            .on("pong", "hit", "ping");
        forced(chart.transition(Transition::teleport("time", "done").timer(timer)))
    };
    assert_eq!(with(Timer::Every), None);
    assert_eq!(with(Timer::Timeout).unwrap(), " (hit hit)");
}
