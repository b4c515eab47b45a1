//! Agents on a virtual clock and a seeded network.

use std::time::Duration;

use fsm_runtime::simulator::{Link, What};
use fsm_runtime::{Agent, Coordinator, DeadReason, Simulator, Time, fsm_script};

fsm_script! {
    Protocol: Echo
    Derive: Clone, Debug
    Events: msg:ping(text: &'static str) msg:pong

    Script: Caller
    States: <calling answered>
    StartState: calling
    FinalStates: <answered>
    InitiateBy: event:Call(to: Agent)
    Parameters: to: Agent
    Rules:
        calling | Entry -> Send(self.to, ping("a;b"))
        calling | MessageReceived(pong) | answered
        [name = retry] calling | Timeout(3600s) | calling

    Script: Callee
    States: <over>
    StartState: over
    FinalStates: <over>
    InitiateBy: msg:ping -> Reply(pong)
}

fn call(seed: u64, to: &str, network: Link<EchoMessage>) -> Simulator<Echo> {
    let mut simulator = Simulator::new(seed).with_network(network).with_step_limit(5000);
    simulator.add(Coordinator::new("a"));
    simulator.add(Coordinator::new("b"));
    simulator.schedule(Duration::ZERO, "a", EchoEvent::Call { to: Agent::new(to) });
    simulator
}

#[test]
fn a_run_is_drawn_as_a_sequence_diagram() {
    let mut simulator = call(0, "b", Link::new().delay(Duration::from_secs(1)));
    simulator.set_link("b", "a", Link::new().loss(1.0));
    simulator.run_for(Duration::from_secs(60)).unwrap();
    simulator.set_link("b", "a", Link::new());
    simulator.run().unwrap();
    assert_eq!(simulator.now(), Time::from_secs(3601));
    let expected = [
        "sequenceDiagram",
        "participant p0 as a",
        "participant p1 as b",
        "Note over p0: gets Call { to: #34;b#34; }",
        "p0->>p1: ping { text: #34;a#59;b#34; }",
        "p1--xp0: pong",
        "Note over p1: finishes: over",
        "Note over p0: 3600s: retry",
        "p0->>p1: ping { text: #34;a#59;b#34; }",
        "Note over p1: finishes: over",
        "p1->>p0: pong",
        "Note over p0: finishes: answered",
    ];
    let diagram = simulator.trace().diagram().to_string();
    assert_eq!(diagram.lines().map(str::trim).collect::<Vec<_>>(), expected);
}

#[test]
fn a_seed_decides_the_run() {
    let run = |seed| {
        let network = Link::new().delay_between(Duration::ZERO, Duration::from_secs(9));
        let mut simulator = call(seed, "b", network.loss(0.5).duplication(0.5));
        simulator.run().unwrap();
        simulator.trace().clone()
    };
    assert_eq!(run(1), run(1));
    assert_ne!(run(1), run(2));
    let second_answer = What::DeadLetter(DeadReason::NoSuchMachine);
    assert!((0..20).any(|seed| run(seed).records().iter().any(|it| it.what == second_answer)));
}

#[test]
fn a_run_that_never_settles_is_an_error() {
    let mut simulator = call(0, "nobody", Link::new());
    assert_eq!(simulator.run().unwrap_err().steps, 5000);
    assert_eq!(simulator.trace().records()[2].what, What::DeadLetter(DeadReason::NoSuchAgent));
}
