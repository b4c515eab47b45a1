//! Each rule keeps its own timer when the script changes.

use fsm_runtime::{Context, Time};
use serde_json::json;

use crate::FORMATS;

macro_rules! rules {
    ($name:ident { $($rules:tt)* }) => {
        version!($name {
            States: <due paid lost>
            StartState: due
            Variables:
                log: Vec<String>
            Events:
                event:Pay
            Rules:
                $($rules)*
            Functions:
                #[allow(dead_code)]
                fn note(&mut self, what: &str) { self.log.push(what.into()) }
        });
    };
}

/// A machine of this version, after some seconds.
macro_rules! after {
    ($version:ident, $seconds:expr) => {{
        let mut cx = Context::new();
        let mut job = $version::Job::new(&mut cx);
        cx.set_now(Time::from_secs($seconds));
        job.pulse(&mut cx).unwrap();
        job
    }};
}

/// Checks the log at 10, 20 and 100 seconds, of a machine that is saved at 0 or at 12.
macro_rules! keeps_deadlines {
    ($old:ident => $new:ident, $expected:expr) => {
        for (format, saved_at) in FORMATS.into_iter().flat_map(|it| [(it, 0), (it, 12)]) {
            let mut job: $new::Job = format.convert(&after!($old, saved_at));
            let logs = [10, 20, 100].map(|seconds| {
                let mut cx = Context::new();
                cx.set_now(Time::from_secs(seconds));
                job.pulse(&mut cx).unwrap();
                job.log.join(" ").to_lowercase()
            });
            assert_eq!(logs, $expected, "saved at {saved_at}");
        }
    };
}

const BOTH: [&str; 3] = ["remind", "remind charge", "remind charge"];

rules!(first {
    due | Timeout(10s) -> note("remind")
    due | Timeout(20s) -> note("charge")
});
rules!(doubled {
    due | Timeout(20s) -> note("remind")
    due | Timeout(40s) -> note("charge")
});
rules!(swapped {
    due | Timeout(10s) -> note("charge")
    due | Timeout(20s) -> note("remind")
});
rules!(retargeted {
    due | Timeout(20s) -> note("remind")
    due | Timeout(40s) -> note("charge") | lost
});
rules!(shortened {
    due | Timeout(10s) -> note("charge")
});
rules!(reworded {
    due | Timeout(20s) -> note("CHARGE")
    due | Timeout(10s) -> note("REMIND")
});
rules!(rewritten {
    due | Timeout(20s) -> note("REMIND")
    due | Timeout(40s) -> note("CHARGE")
});
rules!(replaced {
    due | Timeout(20s) -> note("charge")
    due | Timeout(40s) -> note("close")
});
rules!(named {
    [name = remind] due | Timeout(10s) -> note("remind")
    [name = charge] due | Timeout(20s) -> note("charge")
});
rules!(named_and_rewritten {
    [name = charge] due | Timeout(40s) -> note("CHARGE")
    [name = remind] due | Timeout(20s) -> note("REMIND")
});

#[test]
fn a_timer_follows_its_rule_and_not_its_delay() {
    keeps_deadlines!(first => doubled, BOTH);
    keeps_deadlines!(first => swapped, BOTH);
    keeps_deadlines!(first => retargeted, BOTH);
    keeps_deadlines!(first => reworded, BOTH);
    keeps_deadlines!(first => named, BOTH);
    keeps_deadlines!(named => doubled, BOTH);
    keeps_deadlines!(named => named_and_rewritten, BOTH);
    for format in FORMATS {
        let job: shortened::Job = format.convert(&after!(first, 0));
        assert_eq!(job.next_deadline(), Some(Time::from_secs(20)));
    }
}

#[test]
fn rules_whose_delays_and_actions_all_changed_are_refused() {
    for (format, saved_at) in FORMATS.into_iter().flat_map(|it| [(it, 0), (it, 12)]) {
        let error = format.misfit::<rewritten::Job>(&after!(first, saved_at));
        assert!(error.contains("unclear whether it became"), "{error}");
    }
    for format in FORMATS {
        let error = format.misfit::<replaced::Job>(&after!(first, 0));
        assert!(error.contains("`due | Timeout(10s)` is running"), "{error}");
    }
}

rules!(extended {
    due | Timeout(10s) -> note("remind")
    due | Timeout(20s) -> note("charge")
    due | Timeout(30s + 1s * self.log.len() as u32) | lost
    *   | Every(20s) -> note("beat")
});

#[test]
fn a_timer_that_is_added_starts_at_the_first_pulse_however_often_it_is_saved_before() {
    for format in FORMATS {
        let job: extended::Job = format.convert(&after!(first, 20));
        let (mut job, mut cx): (extended::Job, _) = (format.convert(&job), Context::new());
        cx.set_now(Time::from_secs(1000));
        assert_eq!(job.enabled_transitions(&cx).count(), 0);
        let mut pulses = Vec::new();
        while let Some(next) =
            job.next_deadline().filter(|_| job.state() == extended::JobState::Due)
        {
            cx.set_now(next);
            job.pulse(&mut cx).unwrap();
            pulses.push(cx.now().as_millis() / 1000);
            job = format.convert(&job);
        }
        assert_eq!(
            (pulses, job.log.join(" ")),
            (vec![1000, 1020, 1032], "remind charge beat".into())
        );
    }
}

rules!(eager { due | { self.log.is_empty() } -> note("first") });

#[test]
fn a_restored_machine_owes_its_conditions_a_try() {
    for format in FORMATS {
        let mut job: eager::Job = format.convert(&after!(prompt, 0));
        assert_eq!(job.next_deadline(), Some(Time::ZERO));
        job.pulse(&mut Context::new()).unwrap();
        assert_eq!((job.log.len(), job.next_deadline()), (1, None));
    }
}

rules!(prompt { due | EventReceived(Pay) | paid });
rules!(patient { due | EventReceived(Pay) AND Timeout(1s) | paid });

#[test]
fn a_new_test_of_the_time_is_refused_until_the_snapshot_has_its_answer() {
    for format in FORMATS {
        let error = format.misfit::<patient::Job>(&after!(prompt, 0));
        assert!(error.contains("`due | AND Timeout(1s)` is new"), "{error}");
    }
    let mut snapshot = serde_json::to_value(after!(prompt, 0)).unwrap();
    snapshot["machine"]["Job"]["timers"] =
        json!([{ "state": "due", "timer": "AND Timeout(1s)", "clock": "overdue" }]);
    let mut job: patient::Job = serde_json::from_value(snapshot).unwrap();
    job.handle_event(patient::JobEvent::Pay, &mut Context::new()).unwrap();
    assert_eq!(job.state(), patient::JobState::Paid);
}

version!(aliased {
    States: <#[serde(rename = "ON")] on<low high> off>
    StartState: high
    Events:
        event:Flip
    Rules:
        on | EventReceived(Flip) | off
        off | Timeout(1s) | History(on)
});

#[test]
fn a_state_that_serde_renames_keeps_its_history() {
    for format in FORMATS {
        let mut cx = Context::new();
        let mut job = aliased::Job::new(&mut cx);
        job.handle_event(aliased::JobEvent::Flip, &mut cx).unwrap();
        let mut job: aliased::Job = format.convert(&job);
        cx.set_now(Time::from_secs(1));
        job.pulse(&mut cx).unwrap();
        assert_eq!(job.state(), aliased::JobState::High);
    }
}

version!(beating {
    States: <lit dark>
    StartState: lit
    Variables: fed: u32
    Rules:
        lit  | Timeout(500ms) | dark
        dark | Timeout(500ms) | lit
        *    | Every(1s) -> { self.fed += 1 }
});

#[test]
fn a_beat_under_a_star_that_the_first_release_saved_runs_on() {
    let saved = r#"{"format":1,"machine":{"Job":{"state":"lit","variables":{"fed":0},"timers":[
        {"state":"lit","timer":"Timeout(500ms)","target":"dark","clock":{"at":60500000000}},
        {"timer":"Every(1s)","rule":"dd9e5b33","clock":{"at":61000000000}}]}}}"#;
    let (mut job, mut cx) = (serde_json::from_str::<beating::Job>(saved).unwrap(), Context::new());
    while let Some(next) = job.next_deadline().filter(|&it| it <= Time::from_secs(120)) {
        cx.set_now(next);
        job.pulse(&mut cx).unwrap();
    }
    assert_eq!(job.fed, 60);
}
