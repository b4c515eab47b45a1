//! Nested final states, and `Done`.

use fsm_runtime::{Context, Machine, Reason, fsm_script};

use super::names;

fsm_script! {
    Script: Launch
    States: <
        checks[parallel]<fuel<filling fuelled> crew<boarding seated>>
        flight[parallel]<stage<burning spent> radio<talking silent>>
    >
    StartState: checks
    FinalStates: <fuelled seated spent silent>
    Variables: cheers: u32, is_cleared: bool, left_final: bool
    Rules:
        filling  | EventReceived("Full") | fuelled
        boarding | EventReceived("Sit") | seated
        fuel     | EventReceived("Leak") | filling
        fuelled  | Exit -> { self.left_final = true }
        fuel     | Done -> { self.cheers += 1 }
        checks   | Done AND { self.is_cleared } | flight
        burning  | Timeout(1s) | spent
        talking  | EventReceived("Bye") | silent
        flight   | Every(1min) -> noFunction
}

#[test]
fn a_parallel_state_is_done_when_all_its_regions_are() {
    let mut cx = Context::new();
    let mut launch = Launch::new(&mut cx);
    launch.is_cleared = true;
    launch.handle_event(LaunchEvent::Full, &mut cx).unwrap();
    assert_eq!((launch.state(), launch.polls()), (LaunchState::Checks, false));
    launch.handle_event(LaunchEvent::Sit, &mut cx).unwrap();
    assert_eq!((names(launch.states()), launch.left_final), ("burning talking".into(), true));
}

#[test]
fn an_internal_rule_fires_once_each_time_that_its_state_finishes() {
    let mut cx = Context::new();
    let mut launch = Launch::new(&mut cx);
    for event in [LaunchEvent::Full, LaunchEvent::Sit, LaunchEvent::Leak, LaunchEvent::Full] {
        launch.handle_event(event, &mut cx).unwrap();
    }
    assert_eq!((launch.cheers, launch.final_state(), launch.polls()), (2, false, true));
    launch.is_cleared = true;
    launch.pulse(&mut cx).unwrap();
    assert_eq!(launch.state(), LaunchState::Flight);
}

#[test]
fn without_a_done_rule_the_machine_finishes() {
    let mut cx = Context::new();
    let mut launch = Launch::new(&mut cx);
    launch.is_cleared = true;
    launch.deliver_events([LaunchEvent::Full, LaunchEvent::Sit, LaunchEvent::Bye], &mut cx);
    launch.pulse(&mut cx).unwrap();
    assert!(!launch.final_state());

    cx.advance(std::time::Duration::from_secs(1));
    launch.deliver_events([LaunchEvent::Leak], &mut cx);
    launch.pulse(&mut cx).unwrap();
    assert_eq!((launch.final_state(), launch.next_deadline()), (true, None));
    assert_eq!(crate::returned(&mut cx), [("Leak", Reason::Finished)]);
}

fsm_script! {
    Script: Nest
    States: <outer<middle<inner<working through>> again> end>
    StartState: outer
    FinalStates: <through end>
    Rules:
        working | EventReceived("Go") | through
        middle  | Done | again
        again   | EventReceived("Go") | end
}

#[test]
fn finishing_rises_to_the_first_state_with_a_done_rule() {
    let mut cx = Context::new();
    let mut nest = Nest::new(&mut cx);
    nest.handle_event(NestEvent::Go, &mut cx).unwrap();
    assert_eq!((nest.state(), nest.final_state()), (NestState::Again, false));
}

fsm_script! {
    Script: Duet
    States: <both[parallel]<left<l1 l2> right<r1 r2>> bowed>
    StartState: both
    FinalStates: <l2 r2 bowed>
    Variables: cheers: u32
    Rules:
        l1           | EventReceived("Left") OR EventReceived("Both") | l2
        r1           | EventReceived("Right") OR EventReceived("Both") | r2
        <left right> | Done -> { self.cheers += 1 }
        <l1 r1>      | EventReceived("Clap") -> { self.cheers += 10 }
        both         | Done | bowed
}

fn duet_after<const N: usize>(events: [DuetEvent; N]) -> Duet {
    let mut cx = Context::new();
    let mut duet = Duet::new(&mut cx);
    duet.deliver_events(events, &mut cx);
    duet.pulse(&mut cx).unwrap();
    duet
}

#[test]
fn the_rules_of_regions_that_finish_last_still_fire() {
    for duet in [duet_after([DuetEvent::Left, DuetEvent::Right]), duet_after([DuetEvent::Both])] {
        assert_eq!((duet.state(), duet.cheers), (DuetState::Bowed, 2));
    }
}

#[test]
fn a_rule_with_sources_in_two_regions_fires_once_for_an_item() {
    assert_eq!(duet_after([DuetEvent::Clap]).cheers, 10);
}

fsm_script! {
    Script: Race
    States: <both[parallel]<left<l1 l2> right<r1 r2>> won>
    StartState: both
    FinalStates: <l2 r2 won>
    Rules:
        l1   | EventReceived("Left") | l2
        r1   | EventReceived("Right") | r2
        left | Done | won
}

#[test]
fn a_regions_done_rule_keeps_the_machine_from_finishing_without_it() {
    let mut cx = Context::new();
    let mut race = Race::new(&mut cx);
    race.handle_event(RaceEvent::Right, &mut cx).unwrap();
    race.handle_event(RaceEvent::Left, &mut cx).unwrap();
    assert_eq!(race.state(), RaceState::Won);
}
