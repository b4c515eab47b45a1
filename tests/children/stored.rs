//! Children in a store.

use fsm_runtime::{Abort, Coordinator, Report, Store, fsm_script};

fsm_script! {
    Protocol: Batch
    Derive: Serialize, Deserialize
    Events: event:Run(batch: u8, jobs: Vec<u8>)  event:Work(batch: u8, job: u8)

    Script: Job
    States: <waiting worked>
    StartState: waiting
    FinalStates: <worked>
    Parameters: job: u8
    Key: job
    Rules: waiting | EventReceived(Work) -> { assert_ne!(self.job, 13) } | worked

    Script: Jobs
    States: <running over>
    StartState: running
    FinalStates: <over>
    Parameters: batch: u8, jobs: Vec<u8>
    Key: batch
    InitiateBy: event:Run
    Rules:
        running | Entry -> Spawn(Job(job) for job in self.jobs.clone())
        running | Done | over
}

/// Opens the store, runs the events, and gives what became of the batch.
fn life(folder: &tempfile::TempDir, events: Vec<BatchEvent>) -> Vec<String> {
    let mut store =
        Store::open(folder.path().join("batch.redb"), Coordinator::<Batch>::new("batch")).unwrap();
    events.into_iter().for_each(|event| _ = store.coordinator_mut().handle_event(event));
    store.commit().unwrap();
    let reports =
        std::iter::from_fn(|| store.next_output()).filter_map(|(_, report)| match report {
            Report::Finished { .. } => Some("finished".to_owned()),
            Report::Suspended { cause: Abort::Panicked(_), .. } => Some("panicked".to_owned()),
            Report::Suspended { cause, .. } => Some(format!("{cause:?}")),
            _ => None,
        });
    reports.collect()
}

fn work(job: u8) -> BatchEvent {
    BatchEvent::Work { batch: 1, job }
}

#[test]
fn children_commit_with_their_parent() {
    let folder = tempfile::tempdir().unwrap();
    assert!(
        life(&folder, vec![BatchEvent::Run { batch: 1, jobs: vec![4, 5] }, work(5)]).is_empty()
    );
    assert_eq!(life(&folder, vec![work(4)]), ["finished"]);
}

#[test]
fn a_childs_panic_or_a_key_given_twice_suspends_the_root() {
    for (jobs, cause) in [(vec![13], "panicked"), (vec![13, 13], "KeyInUse")] {
        let folder = tempfile::tempdir().unwrap();
        assert_eq!(life(&folder, vec![BatchEvent::Run { batch: 1, jobs }, work(13)]), [cause]);
    }
}

#[test]
fn a_parent_that_would_wait_for_children_it_never_spawned_is_refused() {
    let saved = serde_json::to_value(Jobs::new(1, vec![4], &mut BatchContext::new())).unwrap();
    let mut earlier = saved.clone();
    earlier["machine"]["Jobs"].as_object_mut().unwrap().remove("children").unwrap();
    assert!(serde_json::from_value::<Jobs>(saved).is_ok());
    let refusal = serde_json::from_value::<Jobs>(earlier).unwrap_err().to_string();
    assert!(refusal.contains("`running` now waits for children"), "{refusal}");
}
