//! Runs that fire every rule.

use std::collections::HashSet;

use fsm_runtime::explore::{Cue, Explorer, Limit, Problem, Verdict};
use fsm_runtime::{Coordinator, Input, Report, fsm_script};

use crate::alone;

fsm_script! {
    Script: Order
    Derive: Clone, Debug, PartialEq, Eq, Hash
    States: <placed charging resting paid cancelled>
    StartState: placed
    FinalStates: <paid cancelled>
    Events:
        event:Pay event:Note event:Cancel
        call:Charge -> bool
    Rules:
        [name = pay]     placed   | EventReceived(Pay) | charging
        [name = cancel]  placed   | EventReceived(Cancel) | cancelled
        [name = hold]    placed   | EventReceived(Note) -> Defer
        charging | Entry -> Call(Charge)
        [name = charged] charging | Answered(Charge(true)) | paid
        [name = refused] charging | Answered(Charge(false)) | resting
        [name = slow]    charging | Timeout(5s) | resting
        [name = note]    charging | EventReceived(Note) -> noFunction
        [name = retry]   resting  | Timeout(1s) | charging
        [name = never]   resting  | EventReceived(Pay) AND { false } | paid
}

fn order() -> Explorer<Order> {
    alone(Order::new)
        .may_give("a", OrderEvent::Pay, 1)
        .may_give("a", OrderEvent::Note, 1)
        .may_give("a", OrderEvent::Cancel, 1)
        .answer_calls(|_| vec![OrderReply::Charge(true), OrderReply::Charge(false)])
        .may_wait(|order: &Order| order.state() == OrderState::Placed)
        .tolerate(|_, _| true)
}

#[test]
fn a_few_runs_fire_all_that_can_fire() {
    let runs = order().covering_runs().unwrap();
    let fired: HashSet<_> = runs.iter().flat_map(|run| run.rules()).map(|it| it.name).collect();
    let all = ["pay", "cancel", "hold", "charged", "refused", "slow", "note", "retry"];
    assert_eq!(fired, HashSet::from(all));
    // One for each ending.
    assert_eq!(runs.len(), 2, "{runs:#?}");
    for run in &runs {
        assert_eq!(order().replay(run.steps()), Ok(None));
        assert!(run.to_string().contains(".replay(&[\n    \"a gets "), "{run}");
    }
}

#[test]
fn the_cues_take_a_real_coordinator_to_the_same_end() {
    let mut ends = Vec::new();
    for run in order().covering_runs().unwrap() {
        let (mut shop, mut open) = (Coordinator::<Order>::new("a"), None);
        let id = shop.start(Order::new).unwrap();
        for (_, cue) in run.cues() {
            match cue {
                Cue::Input(Input::Event(event)) => _ = shop.handle_event_for(id, *event),
                Cue::Answer(_, reply) => {
                    _ = shop.handle_answer(id, open.take().unwrap(), reply.clone())
                }
                Cue::Timer(delay) => _ = shop.advance(*delay),
                other => panic!("{other:?}"),
            }
            while let Some(report) = shop.next_report() {
                match report {
                    Report::Call { info, .. } => open = Some(info.id),
                    Report::Finished { machine, .. } => ends.push(machine.state()),
                    _ => {}
                }
            }
        }
    }
    ends.sort_by_key(|state| *state == OrderState::Cancelled);
    assert_eq!(ends, [OrderState::Paid, OrderState::Cancelled]);
}

#[test]
fn there_are_no_runs_without_a_pass() {
    let report = order().must_terminate().covering_runs().unwrap_err();
    assert_eq!(report.problem(), Some(Problem::Endless));
    let report = order().max_states(2).covering_runs().unwrap_err();
    assert_eq!(report.verdict, Verdict::Incomplete(Limit::States(2)));
}
