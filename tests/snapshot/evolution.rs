//! Snapshots restored into a script that has changed.

use fsm_runtime::{Context, Coordinator, Time};

use crate::FORMATS;

#[derive(Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum Size {
    Small,
    Large,
}

#[derive(Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum ReorderedSize {
    Huge,
    Large,
    Tiny,
    Small,
}

version!(first {
    States: <waiting(low: u32, high: u32) running done>
    StartState: waiting(1, 2)
    Variables:
        tries: u32
        cost: u32
        size: super::Size = super::Size::Small
    Events:
        event:Go
        event:Pay(cents: u32, tip: u32)
        event:Note
    Rules:
        waiting | EventReceived(Pay) OR EventReceived(Note) -> Defer
        waiting | EventReceived(Go) | running
        waiting | Timeout(10s) | running
        waiting | Timeout(20s) | done
});

fn saved() -> first::Job {
    let mut cx = Context::new();
    let mut job = first::Job::new(&mut cx);
    (job.tries, job.cost) = (3, 4);
    job.handle_event(first::JobEvent::Pay { cents: 50, tip: 5 }, &mut cx).unwrap();
    job.handle_event(first::JobEvent::Note, &mut cx).unwrap();
    job
}

version!(grown {
    States: <fresh done running waiting(high: u32, #[serde(default)] middle: u32, low: u32)>
    StartState: fresh
    SharedVariables:
        total: u32 = 8
    Variables:
        added: u32 = 7
        size: super::ReorderedSize = super::ReorderedSize::Huge
        cost: u32
        tries: u32
        log: Vec<(u32, u32)>
    Events:
        msg:hello
        event:Note(text: Option<String>)
        event:Pay(note: Option<String>, tip: u32, cents: u32)
        event:Go
    Rules:
        waiting | Timeout(1s) | fresh
        waiting | Timeout(20s) | done
        waiting(high, _, low) | Timeout(10s) -> { self.log.push((low, high)) } | running
        waiting | EventReceived(Pay) OR EventReceived(Note) -> Defer
        running | EventReceived(Pay(_, tip, cents)) -> { self.log.push((cents, tip)) }
        running | EventReceived(Note) -> { self.log.push((0, 0)) }
});

#[test]
fn reordering_and_adding_change_no_meaning() {
    for format in FORMATS {
        let mut job: grown::Job = format.convert(&saved());
        assert_eq!((job.tries, job.cost, job.added), (3, 4, 7));
        assert_eq!(job.size, ReorderedSize::Small);
        // The two timers that were added start now, and the saved one keeps its deadline.
        let mut cx = Context::new();
        cx.set_now(Time::from_millis(9_500));
        job.pulse(&mut cx).unwrap();
        assert_eq!(job.next_deadline(), Some(Time::from_secs(10)));
        cx.set_now(Time::from_secs(10));
        job.pulse(&mut cx).unwrap();
        assert_eq!(job.state(), grown::JobState::Running);
        assert_eq!(job.log, [(1, 2), (50, 5), (0, 0)]);
    }
}

#[test]
fn a_coordinator_may_gain_its_first_shared_variable() {
    let mut jobs = Coordinator::<first::Job>::new("jobs");
    jobs.start(first::Job::new).unwrap();
    for format in FORMATS {
        let jobs: Coordinator<grown::Job> = format.convert(&jobs);
        assert_eq!((jobs.len(), jobs.shared().total), (1, 8));
    }
}

version!(renamed {
    States: <#[serde(alias = "waiting")] queued(low: u32, high: u32) running done>
    StartState: running
    Variables:
        #[serde(alias = "tries")]
        attempts: u32
        #[serde(skip_serializing)]
        cost: u32
        size: super::Size = super::Size::Large
    Events:
        #[serde(alias = "Pay")]
        event:Settle(#[serde(alias = "cents")] amount: u32, tip: u32)
        event:Note
    Rules:
        queued | EventReceived(Settle) OR EventReceived(Note) -> Defer
        queued | Timeout(99s) | running
});

#[test]
fn aliases_follow_renames_and_a_timer_keeps_its_deadline_when_its_delay_changes() {
    for format in FORMATS {
        let job: renamed::Job = format.convert(&saved());
        assert_eq!((job.state(), job.attempts), (renamed::JobState::Queued, 3));
        assert_eq!(job.next_deadline(), Some(Time::from_secs(10)));
    }
}

version!(bare {
    States: <running done>
    StartState: running
});

#[test]
fn a_state_that_is_gone_is_an_error_that_names_machine_and_state() {
    let mut jobs = Coordinator::<first::Job>::new("jobs");
    jobs.start(first::Job::new).unwrap();
    for format in FORMATS {
        let error = format.misfit::<bare::Job>(&saved());
        assert!(error.starts_with("at `machine.Job.state`: `waiting` no longer exists"), "{error}");
        let error = format.misfit::<Coordinator<bare::Job>>(&jobs);
        assert!(error.starts_with("at `machines.0.machine.Job.state`: `waiting`"), "{error}");
    }
}

#[test]
fn any_other_change_is_migrated_by_editing_the_snapshot() {
    let mut snapshot = serde_json::to_value(saved()).unwrap();
    snapshot["machine"]["Job"] = serde_json::json!({ "state": "done", "variables": {} });
    let job: bare::Job = serde_json::from_value(snapshot).unwrap();
    assert_eq!(job.state(), bare::JobState::Done);
}

#[test]
fn every_misfit_names_its_cause() {
    use serde_json::json;

    let cases = [
        ("/format", json!(2), "at `format`: the snapshot is of format 2"),
        ("/machine/Job/variables", json!({ "price": 1 }), "no field `price`"),
        ("/machine/Job/variables/cost", json!("four"), "at `machine.Job.variables.cost`: invalid"),
        ("/machine/Job/data", json!(null), "`waiting` holds data"),
        ("/machine/Job/state", json!("done"), "the data is of `waiting`"),
        ("/machine/Job/data/waiting", json!({ "low": 1 }), "`high` has no value"),
        ("/machine/Job/queue/0/item/event", json!({ "Refund": {} }), "`Refund` no longer exists"),
        ("/machine/Job/queue/0/item", json!({}), "either an `event` or a `message`"),
        ("/machine/Job/data", json!({ "done": {} }), "`done` no longer holds data"),
        ("/machine/Job/data", json!({ "gone": {} }), "`gone` no longer exists"),
        ("/machine/Job/timers/0/timer", json!("Every(1s)"), "unclear whether it became"),
    ];
    for (pointer, value, expected) in cases {
        let mut snapshot = serde_json::to_value(saved()).unwrap();
        *snapshot.pointer_mut(pointer).unwrap() = value;
        let error = serde_json::from_value::<first::Job>(snapshot).unwrap_err().to_string();
        assert!(error.contains(expected), "{pointer}: {error}");
    }
}

version!(twins {
    States: <waiting done>
    StartState: waiting
    Variables:
        ready: bool
    Rules:
        waiting | Timeout(1s) AND { self.ready } -> { self.ready = false }
        waiting | Timeout(1s) -> { self.ready = true }, { assert!(cx.now().as_nanos() > 0) }
});

#[test]
fn timers_that_differ_only_in_their_rules_are_told_apart() {
    let mut cx = Context::new();
    let job = twins::Job::new(&mut cx);
    let mut snapshot = serde_json::to_value(job).unwrap();
    let timers = snapshot["machine"]["Job"]["timers"].as_array_mut().unwrap();
    timers[0]["clock"] = "off".into();
    timers.reverse();
    let mut job: twins::Job = serde_json::from_value(snapshot).unwrap();
    cx.set_now(Time::from_secs(1));
    job.pulse(&mut cx).unwrap();
    assert!(job.ready);
}

macro_rules! taking {
    ($name:ident { $($rules:tt)* }) => {
        version!($name {
            States: <waiting(low: u32, high: u32) running done>
            StartState: done
            Variables:
                tries: u32  cost: u32  size: super::Size = super::Size::Small
            Events:
                event:Pay(cents: u32, tip: u32)
                event:Note
            Rules:
                $($rules)*
        });
    };
}

taking!(takes_all {
    waiting | EventReceived(Pay(cents, _)) -> { self.cost += cents }
    waiting | EventReceived(Note) -> { self.cost *= 2 }
});
taking!(takes_some {
    waiting | EventReceived(Pay(cents, _)) -> { self.cost += cents }
    waiting | EventReceived(Note) -> Defer
});

#[test]
fn a_parked_item_is_offered_to_the_rules_once_its_state_no_longer_defers_it() {
    for format in FORMATS {
        let mut job: takes_all::Job = format.convert(&saved());
        job.pulse(&mut Context::new()).unwrap();
        assert_eq!(job.cost, 108);

        let mut job: takes_some::Job = format.convert(&saved());
        job.pulse(&mut Context::new()).unwrap();
        assert_eq!(job.cost, 54);
        let snapshot = serde_json::to_value(job).unwrap();
        let parked = serde_json::json!([{ "lane": "parked", "item": { "event": { "Note": {} } } }]);
        assert_eq!(snapshot["machine"]["Job"]["queue"], parked);
    }
}
