//! Which rules make a step, and the order of its parts.

use fsm_runtime::observe::Recorder;
use fsm_runtime::{Cause, Context, Reason, fsm_script};

use super::{names, told};

fsm_script! {
    Script: Car
    Error: &'static str
    Allow: shadowed_rule
    States: <off on[parallel]<drive<stopped moving> door<shut open> lamp<dark lit>>>
    StartState: on
    Variables: log: Vec<&'static str>, is_jammed: bool
    Rules:
        on      | Entry -> { self.log.push("+on") }
        on      | Exit -> { self.log.push("-on") }
        stopped | Entry -> { self.log.push("+stopped") }
        stopped | Exit -> { self.log.push("-stopped") }
        moving  | Entry -> { self.log.push("+moving") }
        door    | Exit -> { self.log.push("-door") }
        shut    | Exit -> { self.log.push("-shut") }
        dark    | Exit -> { self.log.push("-dark") }
        lit     | Entry -> { self.log.push("+lit") }

        [name = go] stopped | EventReceived("Go") -> { self.log.push("go") } | moving
        [name = light] dark | EventReceived("Go") -> unjam()?, { self.log.push("light") } | lit
        [name = note] on    | EventReceived("Go") AND { self.is_in(CarState::Open) } -> { self.log.push("ajar") }
        shut    | EventReceived("Open") AND { self.is_in(CarState::Stopped) } | open

        [name = crash] door | EventReceived("Crash") | off
        [name = flash] dark | EventReceived("Crash") | lit
        [name = tow] on     | EventReceived("Park") | off
        [name = park] dark  | EventReceived("Park") | lit
        stopped             | EventReceived("Cut") | moving
        [urgent] lamp       | EventReceived("Cut") | off
        on                  | EventReceived("Reset") | open
        *                   | EventReceived("Flash") | lit
        off                 | EventReceived("Go") | <moving lit>
    Functions:
        fn unjam(&self) -> Result<(), &'static str> { if self.is_jammed { Err("jam") } else { Ok(()) } }
}

fn after(events: &[CarEvent]) -> (Car, CarContext) {
    let mut cx = Context::new();
    let mut car = Car::new(&mut cx);
    for &event in events {
        car.log.clear();
        car.handle_event(event, &mut cx).unwrap();
    }
    (car, cx)
}

#[test]
fn all_regions_are_active() {
    let (mut car, _) = after(&[]);
    assert_eq!((car.state(), names(car.states())), (CarState::On, "stopped shut dark".into()));
    assert!(car.is_in(CarState::Door) && car.is_in(CarState::On) && !car.is_in(CarState::Off));
    assert_eq!(told(&mut car.log), "+on +stopped");
    assert_eq!(format!("{car:?}"), "Car { state: [Stopped, Shut, Dark], .. }");
}

#[test]
fn exits_come_before_all_actions_and_entries_after() {
    let (mut car, _) = after(&[CarEvent::Go]);
    assert_eq!(told(&mut car.log), "-dark -stopped go light +moving +lit");
}

#[test]
fn an_outer_rule_acts_in_the_turn_of_the_first_leaf_that_picks_it() {
    let (mut car, _) = after(&[CarEvent::Open, CarEvent::Go]);
    assert_eq!(told(&mut car.log), "-dark -stopped go ajar light +moving +lit");
}

#[test]
fn a_failed_attempt_in_one_region_stops_the_whole_step() {
    let (mut car, mut cx) = after(&[]);
    (car.is_jammed, car.log) = (true, Vec::new());
    let error = car.handle_event(CarEvent::Go, &mut cx).unwrap_err();
    assert!(matches!(error.cause, Cause::Action { rule: "light", error: "jam" }));
    assert!(error.item.is_some());
    assert_eq!((names(car.states()), car.log.len()), ("stopped shut dark".into(), 0));
}

#[test]
fn a_conflict_goes_to_urgency_then_depth_then_the_earlier_region() {
    let (mut car, _) = after(&[CarEvent::Crash]);
    assert_eq!(told(&mut car.log), "-dark -shut -door -stopped -on");
    assert_eq!(names(after(&[CarEvent::Park]).0.states()), "stopped shut lit");
    assert_eq!(names(after(&[CarEvent::Cut]).0.states()), "off");
}

#[test]
fn a_rule_into_its_own_regions_restarts_them_all_and_stays() {
    let (mut car, _) = after(&[CarEvent::Go, CarEvent::Reset]);
    assert_eq!(told(&mut car.log), "-shut -door +stopped");
    assert_eq!(names(car.states()), "stopped open dark");
}

#[test]
fn a_teleport_leaves_as_little_as_it_can() {
    let (mut car, mut cx) = after(&[CarEvent::Open, CarEvent::Flash]);
    assert_eq!(
        (told(&mut car.log), names(car.states())),
        ("-dark +lit".into(), "stopped open lit".into())
    );
    let again = car.handle_event(CarEvent::Flash, &mut cx).unwrap_err();
    assert!(matches!(again.cause, Cause::Returned(Reason::Unhandled)));
    assert_eq!(names(after(&[CarEvent::Cut, CarEvent::Flash]).0.states()), "stopped shut lit");
}

#[test]
fn a_target_may_name_several_regions() {
    assert_eq!(names(after(&[CarEvent::Cut, CarEvent::Go]).0.states()), "moving shut lit");
}

#[test]
fn a_transition_is_a_whole_step_and_hidden_rules_follow_it() {
    let (mut car, mut cx) = after(&[]);
    car.deliver_events([CarEvent::Go, CarEvent::Park], &mut cx);
    let listed: Vec<_> = car.enabled_transitions(&cx).collect();
    let rules: Vec<_> = listed.iter().map(|it| names(it.rules())).collect();
    assert_eq!(rules, ["go light", "park", "tow"]);
    assert_eq!((listed[1].source(), listed[1].target()), (CarState::Dark, Some(CarState::Lit)));

    car.fire_transition(listed[0], &mut cx).unwrap();
    assert_eq!(names(car.states()), "moving shut lit");
    assert!(matches!(
        car.fire_transition(listed[1], &mut cx).unwrap_err().cause,
        Cause::NotEnabled
    ));
}

#[test]
fn an_observer_sees_each_rule_with_its_own_leaves() {
    let (mut car, cx) = after(&[]);
    let mut cx = cx.observed_by(Recorder::default());
    car.handle_event(CarEvent::Go, &mut cx).unwrap();
    let seen = cx.observer.take().join("\n");
    assert!(
        seen.contains("stopped -> moving on Go") && seen.contains("dark -> lit on Go"),
        "{seen}"
    );
}

fsm_script! {
    Script: Relay
    Allow: dead_end, shadowed_rule
    States: <a b c lost>
    StartState: a
    Rules:
        a         | EventReceived("Go") -> Raise("Late") | b
        b         | EventReceived("Late") | lost
        [eager] b | { true } | c
        c         | EventReceived("Late") -> noFunction
}

#[test]
fn an_eager_rule_goes_ahead_of_raised_events() {
    let mut cx = Context::new();
    let mut relay = Relay::new(&mut cx);
    relay.handle_event(RelayEvent::Go, &mut cx).unwrap();
    assert_eq!((relay.state(), cx.drain().count()), (RelayState::C, 0));
}
