//! Real files, and what the Python original does with them. `FSM_CORPUS` names their folder.

use std::collections::{BTreeMap, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use fsm_runtime::Time;
use fsm_runtime::behaviour::{Actions, Behaviour, Definition, Notice, Request, Value, json};

fn folder(name: &str) -> PathBuf {
    Path::new(&std::env::var_os("FSM_CORPUS").expect("FSM_CORPUS")).join("behaviour").join(name)
}

fn files(name: &str) -> Vec<PathBuf> {
    let mut files: Vec<_> =
        fs::read_dir(folder(name)).unwrap().map(|f| f.unwrap().path()).collect();
    files.retain(|file| file.extension().is_some_and(|ending| ending == "json"));
    assert!(!files.is_empty());
    files.sort();
    files
}

fn read(path: &Path) -> Value {
    fs::read_to_string(path).unwrap().parse().unwrap()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn by_value(value: &Value) -> Value {
    match value {
        Value::Number(number) => number.as_f64().into(),
        Value::Array(items) => items.iter().map(by_value).collect(),
        Value::Object(members) => members.iter().map(|(k, v)| (k.clone(), by_value(v))).collect(),
        _ => value.clone(),
    }
}

#[derive(Default)]
struct Host {
    results: VecDeque<bool>,
    calls: Vec<Value>,
    statuses: String,
    expired: Vec<String>,
    messages: Vec<String>,
}

fn load(trace: &Value) -> Behaviour<Host> {
    let mut actions = Actions::<Host>::new();
    for (name, declared) in trace["actions"].as_object().unwrap() {
        let params: Vec<_> = list(&declared["params"]).iter().filter_map(Value::as_str).collect();
        let called = name.clone();
        let action = actions.add_untyped(name, &params, move |host, args, call| {
            let id = call.request().map(|request| &request.id);
            host.calls.push(json!([{ "action": called, "args": args }, id]));
            host.results.pop_front().unwrap_or(false)
        });
        if declared["takes_request"] == true {
            action.needs_request();
        }
    }
    Behaviour::load(folder(trace["machine"].as_str().unwrap()), &actions).unwrap()
}

#[test]
#[ignore = "needs FSM_CORPUS"]
fn corpus_files_load_and_save_stably() {
    for file in files("machines") {
        let definition = Definition::load(&file).unwrap();
        assert!(definition.warnings().is_empty(), "{:?}", definition.warnings());
        let saved = definition.to_json();
        assert_eq!(Definition::from_json(&saved).unwrap().to_json(), saved, "{file:?}");
        assert!(!saved.contains("time_to_wait_before_running"));
        assert_eq!(definition.to_statechart().unwrap().states().len(), definition.states().len());
    }
}

#[test]
#[ignore = "needs FSM_CORPUS"]
fn corpus_normalised_forms_match() {
    for file in files("normalised") {
        let machine = load(&read(&folder("traces").join(file.file_name().unwrap())));
        let [mut ours, mut theirs] =
            [machine.to_json().parse().unwrap(), read(&file)].map(|v| by_value(&v));
        let names =
            |file: &Value| Vec::from_iter(file["states"].as_object().unwrap().keys().cloned());
        assert_eq!(names(&ours), names(&theirs), "{file:?}");
        for saved in [&mut ours, &mut theirs] {
            // The original writes the default of a multi-step run into its transition.
            for list in saved["transitions"].as_object_mut().unwrap().values_mut() {
                for on in list.as_array_mut().unwrap().iter_mut().map(|entry| &mut entry["on"]) {
                    if !on["action_kwargs"]["num_steps"].is_null() && on["retry_timeout"] == 0.0 {
                        on["retry_timeout"] = json!(10.0);
                    }
                }
            }
            // It also reorders teleports to different destinations.
            for list in saved["teleports"].as_object_mut().unwrap().values_mut() {
                list.as_array_mut().unwrap().sort_by_key(|entry| entry["goto"].to_string());
            }
        }
        for part in ["machine", "states", "transitions", "teleports"] {
            assert!(ours[part] == theirs[part], "{file:?}\n{}\n{}", ours[part], theirs[part]);
        }
    }
}

fn request(recorded: &Value) -> Request {
    let text = |key| recorded[key].as_str().map(String::from);
    let mut request =
        Request::new(text("by").unwrap(), text("id").unwrap(), text("action").unwrap());
    request.args = recorded["args"].as_object().cloned().unwrap_or_default();
    (request.from, request.to) = (text("from"), text("to"));
    request.steps = recorded["num_steps"].as_u64();
    request.timeout = recorded["timeout"].as_f64().map(Duration::from_secs_f64);
    request
}

#[test]
#[ignore = "needs FSM_CORPUS"]
fn corpus_traces_replay() {
    let mut replayed = BTreeMap::new();
    for file in files("traces") {
        let trace = read(&file);
        let mut machine = load(&trace);
        for pair in list(&trace["wildcards"]) {
            machine.set_wildcard(pair[0].as_str().unwrap(), pair[1].clone());
        }
        machine.apply_wildcards().unwrap();
        machine.set_listener(|host: &mut Host, notice| match notice {
            Notice::Attempted { status, .. } => host.statuses += &(status as u8).to_string(),
            Notice::Expired(request) => host.expired.push(request.id.clone()),
            Notice::Message(text) => host.messages.push(text.into()),
            _ => {}
        });
        let ticks = list(&trace["ticks"]);
        let has_messages = ticks.iter().any(|tick| !tick["msgs"].is_null());
        let end = trace["diverges"].as_object().unwrap().values().filter_map(Value::as_u64).min();
        for (index, tick) in ticks.iter().enumerate().take(end.unwrap_or(u64::MAX) as usize) {
            let at = format!("{file:?}, tick {index}");
            let now = Time::from(Duration::from_secs_f64(tick["t"].as_f64().unwrap()));
            for recorded in list(&tick["requests"]) {
                let accepted = machine.request(request(recorded), now).is_ok();
                assert_eq!(accepted, recorded["ok"] == true, "{at}");
            }
            let calls = list(&tick["calls"]).iter();
            let mut host = Host {
                results: calls.clone().map(|call| call[1] == 1).collect(),
                ..Host::default()
            };
            let changed = machine.act(&mut host, now).unwrap();

            let calls = calls.map(|call| {
                json!([trace["call_table"][call[0].as_u64().unwrap() as usize], call[2]])
            });
            assert_eq!(by_value(&host.calls.into()), by_value(&calls.collect()), "{at}");
            assert_eq!(host.statuses, tick["st"].as_str().unwrap_or(""), "{at}");
            assert_eq!(machine.state(), tick["state"].as_str(), "{at}");
            assert_eq!(machine.limbo_state(), tick["limbo"].as_str(), "{at}");
            assert_eq!(changed, tick["ch"] == 1, "{at}");
            let mut expired: Vec<_> =
                list(&tick["expired"]).iter().filter_map(Value::as_str).collect();
            expired.sort();
            host.expired.sort();
            assert_eq!(host.expired, expired, "{at}");
            assert!(
                !has_messages || list(&tick["msgs"]) == host.messages,
                "{at}: {:?}",
                host.messages
            );
            *replayed.entry(file.clone()).or_insert(0) += 1;
        }
    }
    println!("{} ticks of {} traces", replayed.values().sum::<usize>(), replayed.len());
}

#[test]
#[ignore = "needs FSM_CORPUS"]
fn corpus_diagrams_have_the_same_labels_and_dashes() {
    /// Each label without its spacing, and whether it is dashed.
    fn labels(dot: &str) -> Vec<(String, bool)> {
        let label = |rest: &str| {
            let (text, rest) = match rest.strip_prefix('"') {
                Some(quoted) => quoted.split_once('"').unwrap(),
                None => rest.split_once(' ').unwrap(),
            };
            let text: String = text.replace("\\n", "").split_whitespace().collect();
            // The original writes the default of a multi-step run into its transition.
            let text = text.replace(",retry_timeout=10.0", "").replace("[retry_timeout=10.0]", "");
            (text, rest.lines().next().unwrap().contains("dashed"))
        };
        dot.split("label=").skip(1).map(label).collect()
    }
    let drawn = files("normalised").into_iter().filter(|file| file.with_extension("dot").exists());
    let compare = |file: PathBuf| {
        let machine = load(&read(&folder("traces").join(file.file_name().unwrap())));
        let theirs = fs::read_to_string(file.with_extension("dot")).unwrap();
        let [mut ours, mut theirs] = [labels(&machine.to_dot()), labels(&theirs)];
        ours.sort();
        theirs.sort();
        assert_eq!(ours, theirs, "{file:?}");
    };
    assert!(drawn.map(compare).count() > 0);
}
