//! Machines that start, finish, fail and are cancelled.

use std::collections::HashSet;

use fsm_runtime::{Abort, Coordinator, Count, DeadReason, Reason, Report, StartError, fsm_script};

use crate::dead_letters;

fsm_script! {
    Script: Job
    States: <queued running done>
    StartState: queued
    FinalStates: <done>
    Error: String
    Key: number
    Parameters: number: u32
    InitiateBy: event:Submit(number: u32)
    Events: event:Run event:Finish event:Fail event:Crash[broadcast] event:Echo[broadcast] out:Started
    Rules:
        queued  | EventReceived(Run) -> Emit(Started) | running
        queued  | EventReceived(Finish) -> Defer
        queued  | EventReceived(Fail) -> fail()?
        queued  | EventReceived(Crash) AND { self.number == 1 } -> Raise(Run), crash()
        queued  | EventReceived(Crash) | running
        running | EventReceived(Echo) -> Publish(Echo)
        running | EventReceived(Finish) | done
    Functions:
        fn fail(&self) -> Result<(), String> { Err("no".into()) }
        fn crash(&self) { panic!("job {} crashed", self.number) }
}

fn submit(jobs: &mut Coordinator<Job>, number: u32) -> fsm_runtime::MachineId {
    jobs.handle_event(JobEvent::Submit { number }).unwrap()
}

#[test]
fn an_id_never_reaches_a_successor_though_its_slot_is_reused() {
    let (mut jobs, mut ids) = (Coordinator::new("jobs"), HashSet::new());
    let mut previous = None;
    for _ in 0..1000 {
        let id = submit(&mut jobs, 7);
        assert!(ids.insert(id));
        if let Some(previous) = previous {
            assert_eq!(jobs.handle_event_for(previous, JobEvent::Run), None);
            assert_eq!(dead_letters(&mut jobs), [("Run", DeadReason::NoSuchMachine)]);
        }
        jobs.handle_batch([(Some(id), JobEvent::Run), (Some(id), JobEvent::Finish)]);
        assert!(matches!(jobs.next_report(), Some(Report::Emit { id: from, .. }) if from == id));
        assert!(
            matches!(jobs.next_report(), Some(Report::Finished { machine, .. }) if machine.number == 7)
        );
        previous = Some(id);
    }
    assert!(ids.iter().all(|id| id.get() as u32 == 1), "all had the first slot");
}

#[test]
fn the_limit_refuses_until_a_machine_leaves() {
    let mut jobs = Coordinator::new("jobs").with_limit(2);
    let first = submit(&mut jobs, 1);
    assert_eq!(jobs.start(|cx| Job::new(1, cx)), Err(StartError::KeyInUse));
    submit(&mut jobs, 2);
    assert_eq!(jobs.handle_event(JobEvent::Submit { number: 3 }), None);
    assert_eq!(dead_letters(&mut jobs), [("Submit", DeadReason::AtLimit)]);
    assert_eq!(jobs.start(|cx| Job::new(3, cx)), Err(StartError::AtLimit));
    jobs.cancel(first);
    submit(&mut jobs, 3);
}

#[test]
fn cancelling_hands_back_the_machine_and_what_was_parked_in_it() {
    let mut jobs = Coordinator::new("jobs");
    let id = submit(&mut jobs, 1);
    jobs.handle_event_for(id, JobEvent::Finish);
    assert_eq!(jobs.cancel(id).map(|job| job.state()), Some(JobState::Queued));
    assert_eq!(dead_letters(&mut jobs), [("Finish", DeadReason::Returned(Reason::Finished))]);
    assert!(jobs.cancel(id).is_none() && jobs.find::<Job>(&1).is_none());
}

#[test]
fn a_failure_keeps_the_machine_and_a_panic_stops_no_other() {
    let mut jobs = Coordinator::new("jobs");
    let ids = [1, 2, 3].map(|number| submit(&mut jobs, number));
    jobs.handle_event_for(ids[0], JobEvent::Fail);
    let Some(Report::Failed { error, .. }) = jobs.next_report() else { panic!("no failure") };
    assert_eq!(error.action_error().unwrap(), "no");
    assert!(matches!(error.item, Some(fsm_runtime::Input::Event(JobEvent::Fail))));

    jobs.handle_event(JobEvent::Crash);
    let Some(Report::Aborted { id, cause, .. }) = jobs.next_report() else { panic!("no abort") };
    assert_eq!((id, cause), (ids[0], Abort::Panicked("job 1 crashed".into())));
    assert!(jobs.next_report().is_none(), "the event that it raised reaches no other machine");
    let running = Count { script: "Job", state: "running", machines: 2 };
    assert_eq!(jobs.counts().collect::<Vec<_>>(), [running]);
}

#[test]
fn publishing_without_pause_does_not_starve_input() {
    let mut jobs = Coordinator::new("jobs");
    let id = submit(&mut jobs, 1);
    jobs.handle_batch([(Some(id), JobEvent::Run), (Some(id), JobEvent::Echo)]);
    assert!(jobs.polls());
    jobs.handle_event_for(id, JobEvent::Finish);
    assert!(jobs.is_empty() && !jobs.polls());
}

fsm_script! {
    Script: Chatter
    Capacity: 2
    States: <talking quiet>
    StartState: talking
    FinalStates: <quiet>
    Variables: said: u32
    Events: out:Word
    Rules:
        talking | { self.said == 50 } | quiet
        talking | noCondition -> { self.said += 1 }, Emit(Word) | talking
}

#[test]
fn a_bounded_outbox_is_emptied_as_often_as_a_step_needs() {
    let mut agent = Coordinator::<Chatter>::new("agent");
    agent.start(Chatter::new).unwrap();
    let reports: Vec<_> = agent.drain().collect();
    assert!(reports[..50].iter().all(|report| matches!(report, Report::Emit { .. })));
    assert!(matches!(reports[50..], [Report::Finished { .. }]));
}
