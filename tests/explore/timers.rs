//! Timers fire at any moment, but in an order that some clock could give.

use std::time::Duration;

use fsm_runtime::explore::{Explorable, Explorer, Problem};
use fsm_runtime::{Time, fsm_script};

use crate::{alone, failure, labels};

fn unfired<P: Explorable>(explorer: &Explorer<P>) -> Vec<&'static str> {
    let report = explorer.check();
    report.assert_passed();
    report.unfired_rules.iter().map(|rule| rule.name).collect()
}

fsm_script! {
    Script: Session
    Derive: Clone, PartialEq, Eq, Hash
    States: <open closed dropped>
    StartState: open
    FinalStates: <closed dropped>
    Variables:
        warned: bool
    Rules:
        [name = close] open | Timeout(10s) AND { self.warned } | closed
        [name = drop]  open | Timeout(10s) | dropped
        [name = warn]  open | Timeout(5s) -> { self.warned = true }
}

#[test]
fn timers_that_start_together_keep_their_order() {
    assert_eq!(unfired(&alone(Session::new)), ["drop"]);
}

fsm_script! {
    Script: Download
    Derive: Clone, PartialEq, Eq, Hash
    Allow: shadowed_rule
    States: <active<connecting reading> stalled slow late>
    StartState: active
    FinalStates: <stalled slow late>
    Events:
        event:Connected
    Rules:
        [name = overall] active     | Timeout(30s) | late
        [name = connect] connecting | EventReceived(Connected) | reading
        [name = stall]   reading    | Timeout(5s) | stalled
        [name = slow]    reading    | Timeout(60s) | slow
}

#[test]
fn an_older_timer_may_fire_before_or_after_a_shorter_one() {
    let download = || alone(Download::new).may_give("a", DownloadEvent::Connected, 1);
    assert_eq!(unfired(&download()), ["slow"]);
    let explorer = download().always("reading is never cut short", |world| {
        world.count(|it: &Download| it.state() == DownloadState::Late) == 0
    });
    let steps = ["a gets Connected", "the 30s timer of a's Download fires"];
    assert!(explorer.replay(&steps).unwrap().is_some());
}

fsm_script! {
    Protocol: Heartbeat
    Derive: Clone, PartialEq, Eq, Hash
    Events:
        msg:beat

    Script: Heart
    Derive: Clone, PartialEq, Eq, Hash
    States: <beating>
    StartState: beating
    Rules:
        beating | Every(1s) -> Send("monitor", beat)

    Script: Monitor
    Derive: Clone, PartialEq, Eq, Hash
    States: <content worried>
    StartState: content
    Rules:
        <content worried> | MessageReceived(beat) | content
        content | Timeout(3s) | worried
}

#[test]
fn a_protocol_that_runs_forever_has_few_states() {
    let explorer = || {
        let agents = Explorer::<Heartbeat>::new(["heart", "monitor"]);
        agents.start("heart", Heart::new).start("monitor", Monitor::new).capacity(2)
    };
    assert_eq!(failure(&explorer(), Problem::FullQueue).steps().len(), 3);
    let report = explorer().backpressure().check();
    assert_eq!((report.passed(), report.states), (true, 3 * 2));
    let endless = failure(&explorer().backpressure().must_terminate(), Problem::Endless);
    assert_eq!(
        labels(&endless),
        ["the 1s timer of heart's Heart fires", "monitor gets Beat from heart"]
    );
    assert_eq!(explorer().slow_timers().check().states, 2 * 2);
}

fsm_script! {
    Script: Poller
    Derive: Clone, PartialEq, Eq, Hash
    States: <waiting done>
    StartState: waiting
    FinalStates: <done>
    SharedVariables:
        ready: bool
    Rules:
        waiting | Every(1s) AND { cx.shared.ready } | done
}

#[test]
fn a_timer_that_achieves_nothing_hides_no_deadlock() {
    failure(&alone(Poller::new), Problem::Deadlock);
    let ready = Explorer::<Poller>::with_shared([("a", PollerShared { ready: true })]);
    ready
        .start("a", Poller::new)
        .at_end("ready", |it| it.shared("a").ready)
        .check()
        .assert_passed();
}

fsm_script! {
    Script: Snooze
    Derive: Clone, PartialEq, Eq, Hash
    States: <asleep ringing up>
    StartState: asleep
    FinalStates: <up>
    Variables:
        alarm: Option<Time>
        rings: u8
    Events:
        out:Ring  event:Hit
    Rules:
        asleep  | Entry -> { self.alarm = Some(cx.now() + Duration::from_secs(60)) }
        asleep  | At(self.alarm) -> { self.rings += 1 }, Emit(Ring) | ringing
        ringing | EventReceived(Hit) AND { self.rings < 3 } | asleep
        ringing | EventReceived(Hit) | up
}

#[test]
fn an_alarm_moves_its_agents_clock() {
    let explorer = alone(Snooze::new).answer(|_| vec![SnoozeEvent::Hit]);
    let explorer = explorer.at_end("never up", |_| false);
    assert_eq!(
        labels(&failure(&explorer, Problem::BadEnd))[4],
        "the alarm for 180s of a's Snooze fires"
    );
}

fsm_script! {
    Script: Beacon
    Derive: Clone, PartialEq, Eq, Hash
    States: <lit>
    StartState: lit
    Events:
        out:Flash
    Rules:
        lit | Every(1s) -> Emit(Flash)
}

#[test]
fn a_timer_that_only_emits_keeps_a_run_going() {
    assert!(alone(Beacon::new).check().passed());
    let endless = failure(&alone(Beacon::new).must_terminate(), Problem::Endless);
    assert_eq!(endless.explanation(), "step 1 can repeat forever");
}
