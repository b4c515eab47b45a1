//! Building, stepping, reachability and the import of automata.

use fsm_chart::game::{GameError, Limits};
use fsm_chart::{
    Builder, Dfa, DfaState, Source, State, StateId, Statechart, Target, Transition, TransitionId,
};

pub fn names(chart: &Statechart, states: &[StateId]) -> Vec<String> {
    states.iter().map(|&state| chart[state].name.clone()).collect()
}

fn player() -> Builder {
    Statechart::builder("Player")
        .state(State::new("normal").parent("playing"))
        .state(State::new("paused").parent("playing"))
        .state(State::new("playing").initial())
        .state(State::new("idle"))
        .state(State::new("off").final_state())
        .on("normal", "pause", "paused")
        .on("paused", "stop", "normal")
        .on("playing", "stop", "idle")
        .transition(Transition::internal("playing", "tick"))
        .transition(Transition::teleport("play", "playing"))
        .transition(Transition::teleport("pause", "off"))
}

#[test]
fn stepping_tries_the_innermost_transition_first() {
    let step = |chart: &Statechart, from, event| {
        chart.step(chart.find(from).unwrap(), event).map(|to| chart[to].name.clone())
    };
    let chart = player().build().unwrap();
    assert_eq!(chart[chart.start()].name, "normal");
    for (from, event, to) in [
        ("normal", "stop", Some("idle")),
        ("paused", "stop", Some("normal")),
        ("paused", "tick", Some("paused")),
        ("normal", "pause", Some("paused")),
        ("idle", "pause", Some("off")),
        ("idle", "play", Some("normal")),
        ("paused", "play", None),
        ("idle", "unknown", None),
        ("off", "play", None),
    ] {
        assert_eq!(step(&chart, from, event).as_deref(), to, "{event} in {from}");
    }
    let urgent = player().transition(Transition::teleport("stop", "off").urgent()).build().unwrap();
    assert_eq!(step(&urgent, "paused", "stop").as_deref(), Some("off"));
}

#[test]
fn mistakes_are_named() {
    let message = |builder: Builder| builder.build().unwrap_err().to_string();
    let with = |state| message(player().state(state));
    assert_eq!(message(Statechart::builder("Empty")), "the chart has no states");
    assert_eq!(with(State::new("idle")), "two states are called `idle`");
    assert_eq!(with(State::new("x").initial()), "both `playing` and `x` are the initial state");
    assert_eq!(with(State::new("x").parent("y")), "the parent of `x` is `y`, which is not a state");
    assert_eq!(with(State::new("x").parent("x")), "`x` is nested inside itself");
    assert_eq!(
        message(player().on("idle", "eject", "open")),
        "the transition on `eject` names `open`, which is not a state"
    );
    let nest =
        |chart: Builder, n: u32| chart.state(State::new(n.to_string()).parent((n - 1).to_string()));
    let deep = (1..300).fold(Statechart::builder("Deep").state(State::new("0")), nest);
    assert_eq!(message(deep), "`256` is nested over 256 levels deep");
}

#[test]
fn the_game_loops_only_where_there_is_no_way_out() {
    let chart = player().build().unwrap();
    let analysis = chart.analyze().unwrap();
    let transitions = |vertex| -> Vec<_> {
        let edges = analysis.game().edges(vertex);
        edges.map(|edge| analysis.transition(edge).map(|TransitionId(index)| index)).collect()
    };
    assert_eq!(transitions(0), [Some(0), Some(2), Some(3)], "the teleport on `pause` is hidden");
    assert_eq!((chart[analysis.state(3)].name.as_str(), transitions(3)), ("off", vec![None]));

    let small = Limits { max_size: 5, ..Limits::default() };
    assert_eq!(chart.analyze_within(small).unwrap_err(), GameError::TooLarge { limit: 5 });
}

#[test]
fn traps_and_unreachable_states_are_found() {
    let resume =
        Transition::between(Source::State("break".into()), "back", Target::History("work".into()));
    let chart = Statechart::builder("Job")
        .state(State::new("work"))
        .state(State::new("first").parent("work"))
        .state(State::new("second").parent("work"))
        .state(State::new("never").parent("work"))
        .state(State::new("break"))
        .state(State::new("spin"))
        .state(State::new("done").final_state())
        .transition(Transition::new("first", "next", "spin").guard("broken"))
        .on("first", "next", "second")
        .on("first", "next", "never")
        .on("second", "finish", "done")
        .on("work", "pause", "break")
        .on("spin", "again", "spin")
        .transition(resume)
        .build()
        .unwrap();
    let analysis = chart.analyze().unwrap();
    assert_eq!(names(&chart, &analysis.unreachable()), ["never"]);
    assert_eq!(names(&chart, &analysis.cannot_finish()), ["spin"]);
    assert_eq!(analysis.game().edges(3).len(), 2, "history resumes `first` or `second`");

    let endless =
        Statechart::builder("Endless").state(State::new("a")).on("a", "x", "a").build().unwrap();
    assert_eq!(endless.analyze().unwrap().cannot_finish(), []);
    assert!(endless.analyze().unwrap().progress().unwrap().passes());
}

#[test]
fn an_automaton_loses_its_reject_state() {
    let state =
        |a, b| DfaState { next: vec![("a".into(), a), ("b".into(), b)], ..DfaState::default() };
    let mut dfa =
        Dfa { states: vec![state(0, 0), state(2, 0), state(0, 0)], start: 1, reject: Some(0) };
    let chart = dfa.to_statechart("Imported").unwrap();
    let states: Vec<_> = chart.states().iter().map(|it| (it.name.as_str(), it.priority)).collect();
    assert_eq!(states, [("s1", Some(1)), ("s2", Some(2))]);
    assert_eq!(
        (chart.step(chart.start(), "a"), chart.step(chart.start(), "b")),
        (chart.find("s2"), None)
    );

    dfa.states[1].next.push(("a".into(), 1));
    let message = |dfa: &Dfa| dfa.to_statechart("Broken").unwrap_err().to_string();
    assert_eq!(message(&dfa), "`s1` has more than one transition on `a`");
    assert_eq!(message(&Dfa::default()), "the start state `s0` is not in the chart");
}
