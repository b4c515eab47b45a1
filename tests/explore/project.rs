//! The project's own protocols.

use fsm_runtime::explore::{Explorer, Problem};
use fsm_runtime::{DeadReason, fsm_script};

use crate::failure;

fsm_script!("explore/two_phase_commit.script");

fn two_phase_commit() -> Explorer<TwoPhaseCommit> {
    let workers = ["x", "y", "z"];
    let explorer = Explorer::new(["leader", "x", "y", "z"]);
    let explorer = workers.into_iter().fold(explorer, |it, worker| it.start(worker, Worker::new));
    explorer
        .start("leader", move |cx| Leader::new(workers.map(Into::into).into(), cx))
        .answer(|_| vec![TwoPhaseCommitEvent::Staged, TwoPhaseCommitEvent::Failed])
        .at_end("all commit or none does", |world| {
            let decided = world.count(|leader: &Leader| leader.state() == LeaderState::Committed);
            world.count(|worker: &Worker| worker.state() == WorkerState::Committed) == 3 * decided
        })
        .must_terminate()
}

#[test]
fn two_phase_commit_passes_but_blocks_when_a_message_is_lost() {
    let report = two_phase_commit().check();
    report.assert_passed();
    assert_eq!(report.states, 1482, "as stateright counts for the model in benches/explore");
    assert_eq!(report.unfired_rules, []);
    failure(&two_phase_commit().losses(1).tolerate(|_, _| true), Problem::Deadlock);
}

fsm_script!("../examples/contract_net/contract_net.script");

fn contract_net() -> Explorer<ContractNet> {
    let shop = |rate, free_presses| ContractNetShared { rate, free_presses };
    let agents =
        [("manager", shop(0, 0)), ("a", shop(12, 1)), ("b", shop(9, 1)), ("c", shop(8, 0))];
    let shops = vec!["a".into(), "b".into(), "c".into()];
    let is_winner =
        |bidder: &Bidder| matches!(bidder.state(), BidderState::Printing | BidderState::Paid);
    Explorer::<ContractNet>::with_shared(agents)
        .give("manager", ContractNetEvent::Tender { posters: 50, shops })
        .answer(|_| vec![ContractNetEvent::Printed, ContractNetEvent::Jammed])
        .always("one winner", move |world| world.count(is_winner) <= 1)
        .at_end("no press is held", |world| {
            ["a", "b"].map(|it| world.shared(it).free_presses) == [1, 1]
        })
        .must_terminate()
}

#[test]
fn contract_net_passes() {
    contract_net().slow_timers().check().assert_passed();

    // Each side gives up on the other in the end, so a slow message may find nobody.
    failure(&contract_net(), Problem::Orphaned);
    let patient = || contract_net().tolerate(|_, reason| reason == DeadReason::NoSuchMachine);
    let report = patient().check();
    report.assert_passed();
    assert_eq!(report.unfired_rules, []);
    patient().losses(1).check().assert_passed();
}
