//! Ticks and loading of behaviours: on rings, on the files given as arguments, and on three of the
//! folder that `FSM_CORPUS` names.

use std::alloc::System;
use std::collections::BTreeMap;
use std::hint::black_box;
use std::task::{Context, Waker};
use std::time::Duration;
use std::{env, fs, pin::pin};

use bench_support::{SplitMix64, cpu_time};
use fsm_runtime::Time;
use fsm_runtime::behaviour::{Actions, Behaviour, Definition, Request, Transition, Value};
use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

/// Prints the best of five rounds, and the allocations of the last.
fn measure(name: &str, count: u64, mut work: impl FnMut(u64)) -> f64 {
    let (mut best, mut allocations) = (f64::MAX, 0);
    for round in 0..5 {
        let region = Region::new(ALLOCATOR);
        let ((), time) = cpu_time(|| (round * count..(round + 1) * count).for_each(&mut work));
        allocations = region.change().allocations + region.change().reallocations;
        best = best.min(time.as_nanos() as f64 / count as f64);
    }
    println!("{name:44} {best:12.1} ns {:12.3} allocations", allocations as f64 / count as f64);
    allocations as f64
}

fn ring(states: usize) {
    const TICKS: u64 = 1_000_000;
    let mut actions = Actions::<u64>::new();
    actions.add_with("add", ["n"], |sum, (n,): &(u64,), _| {
        *sum += n;
        true
    });
    let mut ring = Behaviour::new(&actions);
    for state in 0..states {
        let next =
            Transition::new(format!("s{state}"), "add", format!("s{}", (state + 1) % states));
        ring.add_transition(next.arg("n", "<n>")).unwrap();
    }
    ring.set_wildcard("<n>", 1);
    ring.apply_wildcards().unwrap();

    let mut sum = 0;
    let allocations = measure(&format!("ring of {states}: act"), TICKS, |tick| {
        black_box(&mut ring).act(&mut sum, Time::from_millis(tick)).unwrap();
    });
    assert_eq!((sum, allocations), (5 * TICKS, 0.0));
    measure(&format!("ring of {states}: act_async"), TICKS, |tick| {
        let tick = pin!(black_box(&mut ring).act_async(&mut sum, Time::from_millis(tick)));
        assert!(tick.poll(&mut Context::from_waker(Waker::noop())).is_ready());
    });
    // Each request expires five ticks later, before the machine comes round to it.
    let now = |tick| Time::from_millis(5 * TICKS + tick);
    let behind = |tick: u64| (tick as usize + states - 1) % states;
    measure(&format!("ring of {states}: act, and a request expires"), 20_000, |tick| {
        let request = Request::new("peer", "1", "add").from(format!("s{}", behind(tick)));
        ring.request(request.timeout(Duration::from_millis(5)), now(tick)).unwrap();
        ring.act(&mut sum, now(tick)).unwrap();
    });
    let text = ring.to_json();
    measure(
        &format!("ring of {states}: load {} bytes", text.len()),
        10_000 / states as u64,
        |_| {
            black_box(Behaviour::from_json(&text, &actions).unwrap());
        },
    );
}

/// Gathers each action with its arguments.
fn survey(value: &Value, params: &mut BTreeMap<String, Vec<String>>) {
    if let (Some(action), Some(args)) =
        (value["action"].as_str(), value["action_kwargs"].as_object())
    {
        params.entry(action.into()).or_default().extend(args.keys().cloned());
    }
    let members = value.as_object().into_iter().flat_map(|members| members.values());
    members.chain(value.as_array().into_iter().flatten()).for_each(|part| survey(part, params));
}

/// A real file, whose actions succeed half of the time.
fn file(path: &str) {
    let text = fs::read_to_string(path).unwrap();
    let saved = Definition::from_json(&text).unwrap().to_json();
    let (mut params, mut actions) = (BTreeMap::new(), Actions::<SplitMix64>::new());
    survey(&saved.parse().unwrap(), &mut params);
    for (action, params) in &params {
        let params: Vec<_> = params.iter().map(String::as_str).collect();
        actions.add_untyped(action, &params, |random, _, _| random.below(2) == 0);
    }
    println!("{path}");
    measure(&format!("  load {} bytes", text.len()), 200, |_| {
        black_box(Behaviour::from_json(&text, &actions).unwrap());
    });

    let mut machine = Behaviour::from_json(&text, &actions).unwrap();
    for (name, _) in saved.split('<').skip(1).filter_map(|rest| rest.split_once('>')) {
        machine.set_wildcard(format!("<{name}>"), "3");
    }
    machine.apply_wildcards().unwrap();
    let requests: Vec<_> = (machine.transitions().enumerate())
        .map(|(id, t)| Request::new("peer", id.to_string(), t.action()).from(t.from()).to(t.to()))
        .collect();
    let mut random = SplitMix64(42);
    measure("  a request and a tick", 100_000, |tick| {
        let now = Time::from_millis(250 * tick);
        let mut request = requests[random.below(requests.len())].clone();
        request.requester.push(char::from(b'0' + random.below(10) as u8));
        machine.request(request, now).unwrap();
        if machine.current().is_some_and(|state| state.transitions().len() == 0) {
            let initial = machine.initial_state().unwrap().to_owned();
            machine.set_state(&initial).unwrap();
        }
        machine.act(&mut random, now).unwrap();
    });
    println!("  {} requests queued", machine.transitions().flat_map(|t| t.requests()).count());
}

fn main() {
    [10, 10_000].into_iter().for_each(ring);
    if let Ok(corpus) = env::var("FSM_CORPUS") {
        for name in ["animal_school-teacher", "social_learning-teacher", "turing-guest"] {
            file(&format!("{corpus}/behaviour/machines/head__{name}.json"));
        }
    }
    env::args().skip(1).for_each(|path| file(&path));
}
