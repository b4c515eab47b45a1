//! The project's own protocols.

use fsm_runtime::explore::{Explorer, Problem};
use fsm_runtime::fsm_script;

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
    assert_eq!(report.unfired_rules, []);
    failure(&two_phase_commit().losses(1).tolerate(|_, _| true), Problem::Deadlock);
}
