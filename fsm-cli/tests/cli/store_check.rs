//! `fsmc store check`, against what opening the store really does.
//!
//! Each version of a script is both compiled and given to `fsmc` as text. Its store is then checked
//! against, and opened with, every version.

use std::collections::BTreeSet;
use std::path::Path;

use fsm_runtime::snapshot::Persistent;
use fsm_runtime::store::{Archive, Error, ErrorKind, Filter, Status};
use fsm_runtime::{Coordinator, Store};
use serde_json::Value;

use crate::{Folder, Run};

/// The id of a machine, and the text of a timer in it.
type Timers = BTreeSet<(String, String)>;

struct Version {
    name: &'static str,
    text: &'static str,
    /// Starts two machines, and gives the second `Go` twice.
    fill: fn(&Path),
    open: fn(&Path) -> Result<Vec<Status>, Error>,
}

/// The machines, once the timers that are new have started.
fn open<P: Persistent<Shared: Default>>(file: &Path) -> Result<Vec<Status>, Error> {
    let mut store = Store::open(file, Coordinator::<P>::new("agent"))?;
    // Not by the wall clock, by which a new timer could get the very deadline of an old one.
    store.coordinator_mut().advance(std::time::Duration::from_secs(1));
    Ok(store.list(&Filter::new()).machines)
}

macro_rules! versions {
    ($($name:ident { $($script:tt)* })*) => {
        versions!(@each {
            Script: Job
            Derive: Serialize, Deserialize
            Allow: unreachable_state, shadowed_rule, dead_end, unused_input, no_progress
            Parameters: number: u32
            InitiateBy: event:Start(number: u32)
            Events: event:Go(number: u32)
        } $($name { $($script)* })*);
    };
    (@each $common:tt $($name:ident $script:tt)*) => {
        $(versions!(@one $name $common $script);)*
        const VERSIONS: &[Version] = &[$($name::VERSION),*];
    };
    (@one $name:ident { $($common:tt)* } { $($script:tt)* }) => {
        mod $name {
            fsm_runtime::fsm_script! { $($common)* $($script)* }

            pub const VERSION: super::Version = super::Version {
                name: stringify!($name),
                text: stringify!($($common)* $($script)*),
                fill: |file| {
                    let agent = fsm_runtime::Coordinator::<Job>::new("agent");
                    let mut store = fsm_runtime::Store::open(file, agent).unwrap();
                    store.handle("1", None, JobEvent::Start { number: 1 });
                    store.handle("2", None, JobEvent::Start { number: 2 });
                    store.handle("3", None, JobEvent::Go { number: 2 });
                    store.handle("4", None, JobEvent::Go { number: 2 });
                    store.commit().unwrap();
                },
                open: super::open::<Job>,
            };
        }
    };
}

versions! {
    plain {
        Key: number States: <a b> StartState: a
        Rules: a | EventReceived(Go) | b
    }
    timed {
        Key: number States: <a b> StartState: a
        Rules: a | EventReceived(Go) | b   a | Timeout(1h) | b   * | Every(2h) | b
    }
    retimed {
        Key: number States: <a b> StartState: a
        Rules: a | EventReceived(Go) | b   a | Timeout(3h) | b   b | Timeout(4h) | a
    }
    unclear {
        Key: number States: <a b> StartState: a
        Rules: a | EventReceived(Go) AND NOT Timeout(1h) | b   a | Timeout(5h) | a
    }
    renamed {
        Key: number States: <a #[serde(alias = "b")] c> StartState: a
        Variables: #[serde(alias = "tries")] attempts: u16, names: Vec<(String, Option<i8>)>
        Rules: a | EventReceived(Go) | c
    }
    valued {
        Key: number States: <a b> StartState: a
        Variables: tries: u32 = 300, names: Vec<(String, Option<i8>)> = vec![("x".into(), Some(-1))]
        SharedVariables: total: u8
        Rules: a | EventReceived(Go) | b
    }
    retyped {
        Key: number States: <a b> StartState: a
        Variables: tries: u8, names: Vec<(String, Option<u8>)>
        Removed: shared.total
        Rules: a | EventReceived(Go) | b
    }
    pruned {
        Key: number States: <a b> StartState: a
        Variables: since: Option<u64> = Some(cx.now().as_millis())
        Removed: tries, names, attempts, shared.total
        Rules: a | EventReceived(Go) | b
    }
    rekeyed {
        Key: group States: <a b> StartState: a
        Variables: group: Option<u8>
        Events: event:Join(group: u8) event:Go[broadcast]
        Rules: a | EventReceived(Go) -> { self.group = Some(self.number as u8) } | b
    }
    clashing {
        Key: group States: <a b> StartState: a
        Variables: group: u8
        Events: event:Join(group: u8) event:Go[broadcast]
        Rules: a | EventReceived(Go) | b
    }
    holding {
        Key: number States: <a b(size: u8)> StartState: a
        Events: out:Made(size: u8)
        Rules: a | EventReceived(Go) -> Emit(Made(1)) | b(1)
    }
    calling {
        Key: number States: <a b c> StartState: a FinalStates: <c>
        Events: call:Ask(size: u8)
        Rules: a | EventReceived(Go) | b   b | Entry -> Call(Ask(1))   b | Answered(Ask) | c
    }
    parking {
        Key: number States: <a b> StartState: a
        Rules: a | EventReceived(Go) | b   b | EventReceived(Go) -> Defer
    }
    unqueued {
        Key: number Capacity: 0 States: <a b> StartState: a FinalStates: <b>
        Rules: a | EventReceived(Go) | b
    }
    regions {
        Key: number States: <both[parallel]<left<a b> right<c d>>> StartState: both
        Rules: a | EventReceived(Go) | b   c | Timeout(6h) | d
    }
}

/// Each running timer, as its machine's id, its deadline and its text.
fn running(machines: &[Status]) -> Vec<(String, String, String)> {
    let mut all = Vec::new();
    for status in machines {
        let machine = serde_json::to_value(&status.machine).unwrap();
        for timer in
            machine["timers"].as_array().into_iter().flatten().filter(|it| it["clock"] != "off")
        {
            let text = timer["timer"].as_str().unwrap().into();
            all.push((status.id.to_string(), timer["clock"].to_string(), text));
        }
    }
    all
}

/// Those of `one` that `other` lacks. A timer that was edited has kept its deadline.
fn missing(one: &[Status], other: &[Status]) -> Timers {
    let other = running(other);
    let lacking = running(one)
        .into_iter()
        .filter(|it| !other.iter().any(|to| (&to.0, &to.1) == (&it.0, &it.1)));
    lacking.map(|(id, _, text)| (id, text)).collect()
}

fn foreseen(verdict: &Value, change: &str) -> Timers {
    let timers = verdict["timers"].as_array().unwrap().iter().filter(|it| it["change"] == change);
    let each = timers.flat_map(|timer| {
        let text = timer["timer"].as_str().unwrap().split_once(" | ").unwrap().1;
        let machines = timer["machines"].as_array().unwrap().iter();
        machines.map(move |it| (it["id"].to_string(), text.to_owned()))
    });
    each.collect()
}

#[test]
fn the_check_agrees_with_opening_for_every_pair_of_versions() {
    let (mut refusals, mut started, mut vanished) = (0, 0, 0);
    for old in VERSIONS {
        let folder = Folder::with(&[]);
        let [file, copy, script] =
            ["old.redb", "copy.redb", "new.script"].map(|it| folder.0.path().join(it));
        (old.fill)(&file);
        let before = Archive::open(&file).unwrap().list(&Filter::new()).unwrap().machines;
        for new in VERSIONS {
            std::fs::write(&script, new.text).unwrap();
            let run = folder.run(&["store", "check", "old.redb", "new.script", "--json"]);
            let context = format!("{} to {}: {}{}", old.name, new.name, run.stdout, run.stderr);
            let verdict: Value = run.stdout.parse().expect(&context);
            assert_eq!(verdict["unchecked_types"], serde_json::json!([]), "{context}");

            std::fs::copy(&file, &copy).unwrap();
            let opened = (new.open)(&copy);
            assert_eq!(run.code, Some(opened.is_err().into()), "{context}{opened:?}");
            match opened.as_ref().map_err(Error::kind) {
                Ok(after) => {
                    assert_eq!(foreseen(&verdict, "starts"), missing(after, &before), "{context}");
                    assert_eq!(
                        foreseen(&verdict, "vanishes"),
                        missing(&before, after),
                        "{context}"
                    );
                    started += missing(after, &before).len();
                    vanished += missing(&before, after).len();
                }
                Err(ErrorKind::Misfit { record, .. }) => {
                    let mut refused = verdict["refused"].as_array().unwrap().iter();
                    let is_it = |it: &Value| match record.strip_prefix("machine ") {
                        Some(id) => it["machine"]["id"].as_u64() == id.parse().ok(),
                        None => it["machine"].is_null(),
                    };
                    assert!(refused.any(is_it), "{context}{opened:?}");
                    refusals += 1;
                }
                Err(other) => panic!("{context}{other:?}"),
            }
        }
    }
    assert!(refusals > 50 && started > 10 && vanished > 10, "{refusals} {started} {vanished}");
}

/// Checks a store of the version `old` against a script, which may be one that no version has.
fn check(old: &Version, script: &str) -> Run {
    let folder = Folder::with(&[("new.script", script)]);
    (old.fill)(&folder.0.path().join("old.redb"));
    folder.run(&["store", "check", "old.redb", "new.script"])
}

#[test]
fn the_text_names_machines_by_their_keys() {
    let run = check(&timed::VERSION, retimed::VERSION.text);
    let expected = [
        "`b | Timeout(4h)` would start in 1 machine: Job 2",
        "`* | Every(2h)` would vanish in 1 machine: Job 1",
        "the script fits the store and its 2 machines",
    ];
    assert_eq!(Vec::from_iter(run.stdout.lines()), expected);

    let run = check(&renamed::VERSION, valued::VERSION.text);
    assert!(
        run.stdout.starts_with(
            "refused: Job 1: at `machine.Job.variables`: there is no field `attempts`"
        )
    );
    assert!(
        run.stdout.ends_with("would not open: the script refuses 2 records\n"),
        "{}",
        run.stdout
    );
}

#[test]
fn what_cannot_be_checked_is_said() {
    let run = check(&valued::VERSION, &valued::VERSION.text.replace("i8", "Level"));
    assert!(
        run.stdout.starts_with("only the program can check the values of `Level`\n"),
        "{run:?}"
    );
    check(&plain::VERSION, crate::DOOR).assert(1, &["`Door` cannot be stored"]);
    check(&plain::VERSION, "Script: Job States: <a> StartState: b").assert(1, &["no state `b`"]);
}
