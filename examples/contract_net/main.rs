//! The Contract Net protocol: a manager has posters to print, and four shops may bid.
//!
//! `cargo run --example contract_net` prints the conversation, and
//! `cargo run --example contract_net -- --mermaid` draws it. The rules are in the scripts beside
//! this file, which build.rs compiles.

use std::time::Duration;

use fsm_runtime::simulator::{Link, Unsettled};
use fsm_runtime::{Agent, Coordinator, Report, Simulator};

fsm_runtime::include_script!("contract_net");

/// Each shop's name, its price for a poster, and its free presses.
const SHOPS: [(&str, u32, u32); 4] =
    [("inkwell", 12, 1), ("presto", 9, 2), ("swamped", 8, 0), ("faraway", 7, 1)];

/// Runs one tender, on a virtual clock, and gives the simulator as that leaves it.
fn negotiate(
    network: Link<ContractNetMessage>,
    seed: u64,
) -> Result<Simulator<ContractNet>, Unsettled> {
    let mut simulator = Simulator::new(seed).with_network(network).on_emit(|_shop, output| {
        let ContractNetOutput::Print { posters } = output;
        Some((Duration::from_millis(100) * *posters, ContractNetEvent::Printed))
    });

    simulator.add(Coordinator::new("manager"));
    for (name, rate, free_presses) in SHOPS {
        simulator.add(Coordinator::with_shared(name, ContractNetShared { rate, free_presses }));
    }
    // The cheapest bid will miss the manager's deadline.
    simulator.set_link("faraway", "manager", Link::new().delay(Duration::from_secs(3)));

    let shops = SHOPS.iter().map(|(name, ..)| Agent::new(name)).collect();
    simulator.schedule(Duration::ZERO, "manager", ContractNetEvent::Tender { posters: 50, shops });
    simulator.run()?;
    Ok(simulator)
}

/// Reads the result from the manager, which its coordinator hands over when it finishes.
fn outcome(simulator: &mut Simulator<ContractNet>) -> String {
    let manager = simulator.drain().find_map(|(_, report)| match report {
        Report::Finished { machine: ContractNet::Manager(manager), .. } => Some(manager),
        _ => None,
    });
    match manager {
        Some(manager) if manager.state() == ManagerState::Completed => {
            let (price, winner) = manager.bids[0];
            format!("{} printed {} posters for {price}.", winner.agent, manager.posters)
        }
        _ => "No shop reported the posters done.".to_owned(),
    }
}

fn usual_network() -> Link<ContractNetMessage> {
    Link::new().delay(Duration::from_millis(50))
}

fn main() -> Result<(), Unsettled> {
    let mut simulator = negotiate(usual_network(), 1)?;
    if std::env::args().any(|argument| argument == "--mermaid") {
        print!("{}", simulator.trace().diagram());
    } else {
        println!("A manager needs 50 posters, and gives four print shops two seconds to bid.");
        println!("`swamped` has no free press, and mail from `faraway` takes three seconds.\n");
        println!("{}", simulator.trace());
        println!("{}", outcome(&mut simulator));
    }
    Ok(())
}

#[test]
fn the_cheapest_bid_in_time_wins_and_the_late_one_is_rejected() {
    let mut simulator = negotiate(usual_network(), 1).unwrap();
    let conversation = simulator.trace().to_string();
    assert!(conversation.lines().eq(include_str!("conversation.txt").lines()), "{conversation}");
    assert_eq!(outcome(&mut simulator), "presto printed 50 posters for 450.");
}

#[test]
fn on_a_bad_network_every_conversation_ends_and_frees_its_press() {
    let mut outcomes = std::collections::HashSet::new();
    for seed in 0..200 {
        let network = Link::new().delay_between(Duration::ZERO, Duration::from_secs(1));
        let mut simulator = negotiate(network.loss(0.2).duplication(0.2), seed).unwrap();
        assert!(simulator.agent("manager").is_empty());
        for (name, _, free_presses) in SHOPS {
            assert!(simulator.agent(name).is_empty());
            assert_eq!(simulator.agent(name).shared().free_presses, free_presses);
        }
        let prints = simulator.trace().records().iter().filter(|it| it.text.starts_with("Print "));
        assert!(prints.count() <= 1, "{}", simulator.trace());
        outcomes.insert(outcome(&mut simulator));
    }
    assert_eq!(outcomes.len(), 3, "presto, inkwell or nobody: {outcomes:?}");
}
