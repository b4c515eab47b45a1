//! Tests of machines that are built or loaded at run time.

mod corpus;
mod faults;
mod files;
mod joining;
mod running;

use fsm_runtime::Time;
use fsm_runtime::behaviour::{Actions, Behaviour, Notice, Request, Transition};

/// What the actions and the listener saw, in order.
type Log = Vec<String>;

/// `go` and `step` succeed, `fail` fails, and `take(n)` succeeds unless `n` is 0.
fn actions() -> Actions<Log> {
    let mut actions = Actions::<Log>::new();
    for name in ["go", "step", "fail"] {
        actions.add(name, move |log| {
            log.push(name.into());
            name != "fail"
        });
    }
    actions.add_with("take", ["n"], |log, &(n,): &(u32,), _| {
        log.push(format!("take {n}"));
        n > 0
    });
    actions
}

fn machine(transitions: impl IntoIterator<Item = Transition>) -> Behaviour<Log> {
    let mut machine = Behaviour::new(&actions());
    transitions.into_iter().for_each(|transition| machine.add_transition(transition).unwrap());
    machine.set_listener(|log: &mut Log, notice| match notice {
        Notice::Message(text) => log.push(text.into()),
        Notice::Completed { request, .. } => log.push(format!("completed {}", request.id)),
        Notice::Expired(request) => log.push(format!("expired {}", request.id)),
        Notice::Discarded(request) => log.push(format!("discarded {}", request.id)),
        _ => {}
    });
    machine
}

fn on(from: &str, action: &str, to: &str) -> Transition {
    Transition::new(from, action, to)
}

fn ask(id: &str, action: &str) -> Request {
    Request::new("peer", id, action)
}

fn tick(machine: &mut Behaviour<Log>, second: u64) -> Log {
    let mut log = Log::new();
    machine.act(&mut log, Time::from_secs(second)).unwrap();
    log
}

/// Every transition in candidate order, with whether it is a teleport.
fn outline<H>(machine: &Behaviour<H>) -> Vec<String> {
    machine
        .transitions()
        .map(|t| format!("{t} {} {}", t.is_teleport(), t.is_high_priority()))
        .collect()
}
