//! The protocols as scripts, for the explorer.

use std::collections::BTreeSet;

use fsm_runtime::explore::{Explorer, Report};
use fsm_runtime::{Address, Agent, fsm_script};

fsm_script!("contract_net.script");
fsm_script!("../../tests/explore/two_phase_commit.script");

const MEMORY: usize = 8 << 30;

fn agents(count: usize) -> Vec<Agent> {
    (0..count).map(|index| format!("peer{index}").parse().expect("a short name")).collect()
}

pub fn contract_net(bidders: usize) -> Report {
    let bidders = agents(bidders);
    Explorer::<ContractNet>::new(bidders.iter().copied().chain(["manager".into()]))
        .start("manager", move |cx| Manager::new(bidders.iter().map(|&it| it.into()).collect(), cx))
        .answer(|_| vec![ContractNetEvent::Yes, ContractNetEvent::No])
        .always("one winner", |world| {
            world.count(|bidder: &Bidder| bidder.is_in(BidderState::Awarded)) <= 1
        })
        .max_memory(MEMORY)
        .check()
}

pub fn two_phase_commit(workers: usize) -> Report {
    let workers = agents(workers);
    let explorer = Explorer::new(workers.iter().copied().chain(["leader".into()]));
    let explorer: Explorer<TwoPhaseCommit> =
        workers.iter().fold(explorer, |explorer, &worker| explorer.start(worker, Worker::new));
    explorer
        .start("leader", move |cx| Leader::new(workers.iter().map(|&it| it.into()).collect(), cx))
        .answer(|_| vec![TwoPhaseCommitEvent::Staged, TwoPhaseCommitEvent::Failed])
        .always("agreement", |world| {
            let any = |state| world.machines::<Worker>().any(|worker| worker.state() == state);
            !(any(WorkerState::Committed) && any(WorkerState::Aborted))
        })
        .max_memory(MEMORY)
        .check()
}

fsm_script! {
    Script: Counter
    Derive: Clone, PartialEq, Eq, Hash
    States: <counting done>
    StartState: counting
    FinalStates: <done>
    Parameters:
        left: usize
    Rules:
        counting | Timeout(1s) AND { self.left > 0 } -> { self.left -= 1 } | counting
        counting | { self.left == 0 } | done
}

/// A lone machine, whose every state is new.
pub fn counter(states: usize) -> Report {
    let explorer = Explorer::<Counter>::new(["counter"]);
    explorer.start("counter", move |cx| Counter::new(states - 1, cx)).max_memory(MEMORY).check()
}
