//! How often the simulator and the driver give a round to machines that poll.

use std::time::Duration;

use fsm_runtime::{Coordinator, Driver, Simulator, Time, fsm_script};
use tokio::time::sleep;

fsm_script! {
    Script: Watch
    States: <waiting seen>
    StartState: waiting
    FinalStates: <seen>
    SharedVariables: rounds: Vec<Time>, ready_at: Option<Time>
    Rules:
        waiting | During -> { let now = cx.now(); cx.shared.rounds.push(now) }
        waiting | { cx.shared.ready_at.is_some_and(|time| time <= cx.now()) } | seen
}

fn millis(count: u64) -> Duration {
    Duration::from_millis(count)
}

/// An agent with one machine, whose condition holds from 250 ms on.
fn watcher() -> Coordinator<Watch> {
    let mut agent = Coordinator::<Watch>::new("watcher");
    agent.start(Watch::new).unwrap();
    agent.shared_mut().rounds.clear();
    agent.shared_mut().ready_at = Some(Time::ZERO + millis(250));
    agent
}

fn times(all: &[u64]) -> Vec<Time> {
    all.iter().map(|&count| Time::ZERO + millis(count)).collect()
}

fsm_script! {
    Script: Lease
    Error: &'static str
    States: <held waiting saving over>
    StartState: held
    FinalStates: <over>
    SharedVariables: is_free: bool, is_open: bool, has_room: bool
    Events: event:Late
    Rules:
        held    | EventReceived(Late) AND Timeout(1ms) | over
        held    | Timeout(1s) AND { cx.shared.is_free } | waiting
        waiting | At(Some(Time::ZERO)) AND { cx.shared.is_open } | saving
        saving  | Timeout(1s) -> { cx.shared.has_room.then_some(()).ok_or("disk full") }? | over
}

#[test]
fn a_timer_that_is_held_back_is_tried_again_in_each_round() {
    let mut leases = Coordinator::<Lease>::new("lessor");
    let id = leases.start(Lease::new).unwrap();
    let round = |leases: &mut Coordinator<Lease>, pause| {
        leases.advance(millis(pause));
        (leases.get(id).map(Lease::state), leases.polls())
    };
    assert_eq!(round(&mut leases, 500), (Some(LeaseState::Held), false));
    assert_eq!(round(&mut leases, 500), (Some(LeaseState::Held), true));
    leases.shared_mut().is_free = true;
    assert_eq!(round(&mut leases, 0), (Some(LeaseState::Waiting), true));
    leases.shared_mut().is_open = true;
    assert_eq!(round(&mut leases, 0), (Some(LeaseState::Saving), false));
    assert_eq!(round(&mut leases, 1000), (Some(LeaseState::Saving), true));
    leases.shared_mut().has_room = true;
    assert_eq!(round(&mut leases, 0), (None, false));
}

#[test]
fn a_quiet_simulator_does_not_poll_without_an_interval() {
    let mut simulator = Simulator::new(0);
    simulator.add(watcher());
    simulator.run_for(millis(1000)).unwrap();
    let agent = simulator.agent("watcher");
    assert_eq!((agent.len(), &agent.shared().rounds), (1, &times(&[0])));
}

#[test]
fn a_simulator_polls_at_its_interval_while_a_machine_polls() {
    // The limit would be reached if the rounds went on after the machine's end.
    let mut simulator = Simulator::new(0).with_poll_interval(millis(100)).with_step_limit(10);
    simulator.add(watcher());
    simulator.run_for(millis(299)).unwrap();
    let agent = simulator.agent("watcher");
    assert_eq!((agent.len(), &agent.shared().rounds), (1, &times(&[0, 100, 200])));
    simulator.run_for(millis(60_000)).unwrap();
    assert!(simulator.agent("watcher").is_empty());
}

#[test]
fn polling_alone_does_not_keep_a_run_going() {
    let mut simulator = Simulator::new(0).with_poll_interval(millis(100));
    simulator.add(watcher());
    simulator.run().unwrap();
    assert_eq!((simulator.now(), simulator.agent("watcher").len()), (Time::ZERO, 1));
}

#[tokio::test(start_paused = true)]
async fn a_driver_polls_at_its_interval_however_often_it_is_called() {
    let (handle, driver) =
        Driver::with_callback(watcher(), drop).poll_interval(millis(100)).build();
    tokio::spawn(driver.run());
    for _ in 0..9 {
        sleep(millis(30)).await;
        assert_eq!(handle.inspect(Coordinator::len).await, Ok(1));
    }
    let rounds = handle.inspect(|agent| agent.shared().rounds.clone()).await;
    assert_eq!(rounds, Ok(times(&[0, 100, 200])));
    sleep(millis(40)).await;
    assert_eq!(handle.inspect(Coordinator::len).await, Ok(0));
}
