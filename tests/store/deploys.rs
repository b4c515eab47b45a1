//! What an operator sees of records that an earlier script has written.

use fsm_runtime::store::{Archive, Filter, Lookup};
use fsm_runtime::{Coordinator, Store};
use serde_json::json;

use crate::Place;

mod first {
    fsm_runtime::fsm_script! {
        Script: Job
        Derive: Serialize, Deserialize
        Allow: dead_end
        States: <idle busy>
        StartState: idle
        Key: id
        Parameters: twin: u64, id: u64, #[serde(rename = "c")] #[secret] cvv: String, pw: String
        InitiateBy: event:New(twin: u64, id: u64, cvv: String, pw: String)
        Events: event:Work(id: u64)
        Rules: idle | EventReceived(Work) | busy
    }
}

mod second {
    fsm_runtime::fsm_script! {
        #[serde(alias = "Job")]
        Script: Task
        Derive: Serialize, Deserialize
        Allow: dead_end
        States: <#[serde(alias = "idle")] ready busy>
        StartState: ready
        Key: job
        Parameters: twin: u64, #[serde(alias = "id")] job: u64, #[secret] pw: String
        Removed: c
        InitiateBy: event:New(twin: u64, job: u64, pw: String)
        Events: event:Work(job: u64)
        Rules: ready | EventReceived(Work) | busy
    }
}

/// Jobs 1 and 2 wait as the first script left them, and the second has moved job 3.
fn deployed() -> (Place, Archive) {
    let place = Place::new();
    let mut store = Store::open(&place.path, Coordinator::<first::Job>::new("works")).unwrap();
    for id in 1..=3 {
        let (cvv, pw) = ("hush-cvv".into(), "hush-pw".into());
        store.coordinator_mut().handle_event(first::JobEvent::New { twin: 1, id, cvv, pw });
    }
    store.commit().unwrap();
    drop(store);
    let open = || Store::open(&place.path, Coordinator::<second::Task>::new("works")).unwrap();
    drop(open());
    // What the first opening has learned must outlast the next.
    let mut store = open();
    store.coordinator_mut().handle_event(second::TaskEvent::Work { job: 3 });
    store.commit().unwrap();
    let history = store.history(Lookup::key::<second::Task>(&3)).unwrap();
    assert!(history.steps.len() == 2 && !json!(history).to_string().contains("hush"));
    drop(store);
    let archive = Archive::open(&place.path).unwrap();
    (place, archive)
}

#[test]
fn a_name_that_is_or_was_secret_is_hidden_in_old_records_and_old_history() {
    let (_place, archive) = deployed();
    let status = archive.list(&Filter::new()).unwrap().machines.remove(0);
    let history = archive.history(status.id).unwrap();
    assert_eq!(json!(status.variables)["c"], "<secret>");
    assert_eq!(json!(history)["steps"][0]["input"]["fields"]["pw"], "<secret>");
    assert!(!json!([json!(status), json!(history)]).to_string().contains("hush"));
}

#[test]
fn machines_that_were_saved_under_former_names_are_found_by_the_present_ones() {
    let (_place, archive) = deployed();
    let found = |filter: Filter| {
        let machines = archive.list(&filter).unwrap().machines.into_iter();
        json!(Vec::from_iter(machines.map(|it| (it.script, it.key, it.states))))
    };
    let [one, two] = [1, 2].map(|key| json!(["Task", key, ["ready"]]));
    assert_eq!(found(Filter::new().script("Task").state("ready")), json!([one, two]));
    assert_eq!(found(Filter::new().key("2")), json!([two]));
    assert_eq!(found(Filter::new().key("3")), json!([["Task", 3, ["busy"]]]));
    let counts = archive.info().unwrap().counts.into_iter();
    let counts = Vec::from_iter(counts.map(|it| (it.script, it.state, it.machines)));
    assert_eq!(json!(counts), json!([["Task", "busy", 1], ["Task", "ready", 2]]));
    let steps = archive.history(Lookup::key_text("1").script("Task")).unwrap().steps;
    assert_eq!((steps.len(), &*steps[0].script), (1, "Task"));
}
