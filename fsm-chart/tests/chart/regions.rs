//! Parallel states, completion and the kinds of history.

use fsm_chart::game::{GameError, Limits};
use fsm_chart::{Builder, Goal, History, Source, State, Statechart, Step, Timer, Transition};

use crate::building::names;

/// States from a text such as `a p|<r<b c.> s?<d>>`: `|` is parallel, `.` final, `?` environment.
pub fn tree(text: &str) -> Builder {
    tree_with(text, |state| state)
}

pub fn tree_with(text: &str, mut adjust: impl FnMut(State) -> State) -> Builder {
    let (mut chart, mut parents, mut last) = (Statechart::builder("Test"), Vec::new(), None);
    for word in text.replace('<', " < ").replace('>', " > ").split_whitespace() {
        match word {
            "<" => parents.extend(last.take()),
            ">" => _ = parents.pop(),
            _ => {
                let mut state = State::new(word.trim_end_matches(['|', '.', '?']));
                (state.parallel, state.is_final) = (word.contains('|'), word.contains('.'));
                (state.environment, state.parent) = (word.contains('?'), parents.last().cloned());
                last = Some(state.name.clone());
                chart = chart.state(adjust(state));
            }
        }
    }
    chart
}

/// Transitions from a text such as `a go b, b stop a`.
fn with(chart: Builder, rules: &str) -> Builder {
    rules.split(',').fold(chart, |chart, rule| {
        match rule.split_whitespace().collect::<Vec<_>>()[..] {
            [from, "done", to] => chart.transition(Transition::done(from, to)),
            [from, "timeout", to] => {
                chart.transition(Transition::new(from, "timeout", to).timer(Timer::Timeout))
            }
            [from, event] => chart.transition(Transition::internal(from, event)),
            ["*", event, to] => chart.transition(Transition::teleport(event, to)),
            [from, event, ref goals @ ..] => {
                chart.transition(to(from, event, goals.iter().copied()))
            }
            _ => panic!("`{rule}` is no rule"),
        }
    })
}

fn to(from: &str, event: &str, goals: impl IntoIterator<Item = impl Into<Goal>>) -> Transition {
    Transition::to_all(Source::State(from.into()), event, goals)
}

fn after(chart: &Builder, events: &str) -> String {
    let chart = chart.clone().build().unwrap();
    let end =
        events.split_whitespace().fold(chart.configuration(), |at, event| at.step(event).unwrap());
    names(&chart, end.leaves()).join(" ") + if end.is_finished() { "!" } else { "" }
}

/// The counterexample's events, as `way in (loop)`.
fn forced(chart: Builder) -> Option<String> {
    let chart = chart.build().unwrap();
    let events = |steps: &[Step]| {
        steps.iter().map(|step| chart[step.transition].event.as_str()).collect::<Vec<_>>().join(" ")
    };
    let run = chart.analyze().unwrap().progress().unwrap().counterexample?;
    Some(format!("{} ({})", events(&run.way_in), events(&run.cycle)))
}

fn traps(chart: Builder) -> Vec<String> {
    let chart = chart.build().unwrap();
    let traps = chart.analyze().unwrap().traps();
    traps.iter().map(|trap| names(&chart, trap).join(" ")).collect()
}

#[test]
fn regions_step_together_and_conflicts_have_one_winner() {
    let chart = with(
        tree("off out on|<a<a1 a2> b<b1 b2>>"),
        "off start on, off fork a2 b2, off half b2, a1 both a2, b1 both b2, on both off, \
         a1 first off, b1 first out, on inner off, b1 inner b2, a1 look, on look off, \
         b2 cross a2, on reset b1, * jump a2",
    );
    for (events, leaves) in [
        ("start", "a1 b1"),
        ("fork", "a2 b2"),
        ("half", "a1 b2"),
        ("start both", "a2 b2"),
        ("start both both", "off"),
        ("start first", "off"),
        ("start inner", "a1 b2"),
        ("start look", "off"),
        ("half cross", "a2 b1"),
        ("fork reset", "a1 b1"),
        ("half jump", "a2 b2"),
        ("jump", "a2 b1"),
    ] {
        assert_eq!(after(&chart, events), leaves, "{events}");
    }
    let urgent = chart.transition(Transition::new("b1", "first", "b2").urgent());
    assert_eq!(after(&urgent, "start first"), "a1 b2");
}

#[test]
fn a_state_starts_where_it_says() {
    let chart = tree_with("off p<x q|<a<a1 a2> b<b1 b2>>> r<r1 r2>", |state| match &*state.name {
        "p" => state.starts_in(["a2", "b2"]),
        "r" => state.starts_in([Goal::history("r", History::Deep).or(["r2"])]),
        _ => state,
    });
    let chart = with(chart, "off p p, off q q, off r r");
    let chart = chart.transition(to("off", "h", [Goal::history("p", History::Shallow).or(["x"])]));
    let ends = ["p", "q", "r", "h"].map(|event| after(&chart, event));
    assert_eq!(ends, ["a2 b2", "a1 b1", "r2", "x"]);
    assert_eq!(after(&chart.starts_in(["b2", "a1"]), ""), "a1 b2");
}

#[test]
fn finishing_goes_outwards_until_a_state_is_awaited() {
    let chart = with(tree("job<p|<a<a1 a2.> b<b1 b2.>>> next"), "a1 a a2, b1 b b2, p ping");
    assert_eq!(after(&chart, "a ping"), "a2 b1");
    assert_eq!(after(&chart, "a b"), "a2 b2!");
    for awaited in ["p", "job"] {
        let chart = chart.clone().transition(Transition::done(awaited, "next"));
        assert_eq!(after(&chart, "a b ping"), "a2 b2");
        let chart = chart.build().unwrap();
        let half = chart.configuration().step("a").unwrap();
        assert!(half.step("").is_none() && !chart.can_finish());
        assert!(half.step("b").unwrap().step("").unwrap().is_in(chart.find("next").unwrap()));
    }
}

#[test]
fn goals_that_have_no_meaning_are_named() {
    let states = || tree("off p|<a<a1 a2> b<b1>>");
    let message = |chart: Builder| chart.build().unwrap_err().to_string();
    for pair in [["a1", "a2"], ["a", "a1"], ["off", "b1"], ["b1", "b1"], ["p", "b"]] {
        let [first, second] = pair;
        assert_eq!(
            message(states().transition(to("off", "x", pair))),
            format!(
                "`{first}` and `{second}` are entered together, but are not in different regions"
            )
        );
    }
    let stray = Goal::history("a", History::Deep).or(["b1"]);
    assert_eq!(
        message(states().starts_in([stray])),
        "`a` cannot start in `b1`, which is not inside it"
    );
    let own = State::new("c").starts_in(["c"]);
    assert_eq!(message(states().state(own)), "`c` cannot start in `c`, which is not inside it");
    assert_eq!(message(states().starts_in(["x"])), "a start names `x`, which is not a state");
}

#[test]
fn what_regions_rule_out_for_each_other_is_unreachable() {
    // `x` takes `a` out of `a1` whenever it takes `b` to `b2`.
    let chart = tree("p|<a<a1 a2.> b<b1 b2 b3>> out");
    let chart = with(chart, "a1 x a2, b1 x b2, b2 y b3");
    let chart = chart.transition(Transition::new("b1", "z", "out").awaits("a")).build().unwrap();
    assert_eq!(names(&chart, &chart.analyze().unwrap().unreachable()), ["out"]);
    assert_eq!(chart.analyze_by_region(Limits::default()).unwrap().unreachable(), []);
}

#[test]
fn a_shallow_history_enters_the_child_afresh() {
    let unreachable = |states, kind| {
        let chart = with(tree(states), "off in deep, p out off");
        let chart =
            chart.transition(to("off", "back", [Goal::history("p", kind)])).build().unwrap();
        names(&chart, &chart.analyze().unwrap().unreachable())
    };
    for states in ["off p<first c<fresh deep>>", "off p<first c|<r<fresh deep> s>>"] {
        assert_eq!(unreachable(states, History::Deep), ["fresh"]);
        assert_eq!(unreachable(states, History::Shallow), [""; 0]);
    }
}

#[test]
fn a_trap_names_the_region_that_is_stuck() {
    let chart = || {
        let states = tree("p|<work<busy ping pong ok.> lamp<dark lit gone.>> end.");
        let rules = "busy finish ok, busy slip ping, ping hit pong, pong hit ping, \
                     dark flip lit, lit flip dark, dark quit gone, p done end";
        with(states, rules)
    };
    assert_eq!(traps(chart()), ["ping pong"]);
    assert_eq!(traps(with(chart(), "lit abort end")), ["ping pong"], "`gone` cannot abort");
    assert_eq!(traps(with(chart(), "p abort end")), [""; 0]);
    let chart = chart().build().unwrap();
    assert_eq!(names(&chart, &chart.analyze().unwrap().cannot_finish()), ["ping", "pong"]);
}

#[test]
fn regions_that_undo_each_other_are_a_trap() {
    let chart = tree("p|<a<a1 a2> b<b1 b2>> end.");
    let chart = with(chart, "a1 x a2, a2 x a1, b1 x b2, b2 x b1, a1 slip a2");
    assert_eq!(traps(with(chart.clone(), "a1 leave end")), [""; 0]);
    // In `b1` and `b2` alike, the inner rule wins.
    assert_eq!(traps(with(chart, "p x end")), ["a1 a2 b1 b2"]);
}

#[test]
fn no_region_starves_another() {
    let chart = |work| {
        let states = format!("p|<{work}<w1 w2 w3.> door?<shut ajar>> end.");
        with(tree(&states), "w1 a w2, w2 b w3, work done end, shut open ajar, ajar close shut")
    };
    assert_eq!(forced(chart("work")), None);
    assert_eq!(forced(chart("work?")), None);
    assert_eq!(forced(with(chart("work"), "w2 back w1")), None);
    assert!(forced(with(chart("work?"), "w2 back w1")).unwrap().contains("back"));
    assert!(forced(with(chart("work"), "ajar slam p")).unwrap().contains("slam"));
}

#[test]
fn the_controller_may_wait_for_the_environment() {
    let chart = tree("p|<pay?<waiting paid.> panel<idle>> end. lost");
    assert_eq!(forced(with(chart, "waiting pay paid, pay done end, idle break lost")), None);
}

#[test]
fn a_timeout_in_one_region_breaks_the_loop_of_another() {
    let chart = |rules| {
        let states = tree("p|<talk?<offer counter> clock?<ticking>> end.");
        forced(with(with(states, "offer no counter, counter no offer"), rules))
    };
    assert_eq!(chart("ticking timeout end"), None);
    assert_eq!(chart("p timeout end"), None);
    assert_eq!(chart("offer timeout end").unwrap(), " (no no)");
    assert!(chart("ticking timeout end, ticking no ticking").is_some());
}

#[test]
fn a_finished_state_is_left_before_any_input() {
    for states in ["p?<a b.> end.", "p|?<r<a b.> s.> end."] {
        let chart = || with(tree(states), "a go b, a ping b, p done end");
        let pinged =
            |ping| forced(chart().transition(Transition::new("a", "never", "b")).transition(ping));
        let ping = || Transition::internal("p", "pong").awaits("p");
        assert_eq!(pinged(ping()), None, "{states}");
        assert!(pinged(ping().raised()).unwrap().ends_with("(pong)"), "{states}");
    }
}

#[test]
fn a_step_earns_what_all_its_regions_enter() {
    let payoff = |state: State| match &*state.name {
        "p" => state.payoff(100),
        "a2" | "b2" => state.payoff(3),
        _ => state,
    };
    let chart = tree_with("p|<a<a1 a2> b<b1 b2>>", payoff);
    let chart = with(chart, "a1 x a2, a2 x a1, b1 x b2, b2 x b1").build().unwrap();
    let best = chart.analyze().unwrap().best_case().unwrap();
    assert_eq!((best.mean.to_string(), best.run.cycle.len()), ("3".to_owned(), 4));
}

/// 20 regions that each go through 10 states.
fn wide(environment: &str) -> Builder {
    let region = |r| {
        let leaves: String = (0..9).map(|s| format!("s{r}_{s} ")).collect();
        format!("r{r}{environment}<{leaves} s{r}_9.> ")
    };
    let chart = tree(&format!("p|<{}> end.", (0..20).map(region).collect::<String>()));
    let rules =
        (0..180).map(|it| (it / 9, it % 9)).map(|(r, s)| format!("s{r}_{s} e{r} s{r}_{},", s + 1));
    with(chart, &(rules.collect::<String>() + "p done end"))
}

#[test]
fn a_product_that_is_too_large_is_checked_by_region() {
    let chart = wide("").build().unwrap();
    let analysis = chart.analyze().unwrap();
    assert!(analysis.is_by_region() && analysis.unreachable().is_empty());
    assert_eq!(analysis.best_case().unwrap_err(), GameError::TooManyConfigurations);
    let progress = analysis.progress().unwrap();
    assert!(progress.passes() && progress.by_region);

    let pit = || with(wide("").state(State::new("pit").parent("r13")), "s13_2 fall pit");
    assert_eq!(traps(pit()), ["pit"]);
    assert_eq!(traps(with(pit(), "s4_0 abort end")), [""; 0]);
    assert_eq!(forced(with(wide("?"), "s17_1 back s17_0")).unwrap(), " (e17 back)");
    assert_eq!(forced(with(wide("?"), "s17_1 back s17_0, p timeout end")), None);
}
