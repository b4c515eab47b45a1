//! Calls beside the rest of the language.

use fsm_runtime::observe::{Happening, Observation};
use fsm_runtime::{Context, Delivery, Input, Machine, Reason, fsm_script};

use super::Host;

fsm_script! {
    Protocol: Works
    Derive: Clone, Debug, PartialEq, Eq, Hash
    Events:
        event:Begin(job: u8)  event:Pause  event:Hurry
        call:Fetch(job: u8, path: String) -> Option<String>

    Script: Fetching
    States: <fetching(path: String) fetched(text: String)>
    Parameters: job: u8
    Rules:
        fetching(path) | Entry -> Call(Fetch(self.job, path.clone()))
        fetching(path) | Answered(Fetch(Some(text))) | fetched(path + &text)
        fetching(path) | Answered(Fetch(None)) -> Call(Fetch(self.take_job(), path.clone()))
    Functions:
        fn take_job(&mut self) -> u8 { std::mem::take(&mut self.job) }

    Script: Worker
    InheritsFrom: Fetching
    Derive: Clone, Debug, PartialEq, Eq, Hash
    States: <resting[blocking]>
    StartState: fetching("/".into())
    FinalStates: <fetched>
    InitiateBy: event:Begin -> Call(Fetch(job + 1, "early".into()))
    Rules:
        fetching | Answered(Fetch(Some(text))) AND { text.is_empty() } | resting
        fetching | EventReceived(Pause) | resting
        resting  | EventReceived(Hurry) | fetching("/again".into())

    Script: Idler
    States: <idle>
    StartState: idle
    Rules: idle | EventReceived(Pause) | idle
}

fn fetched(text: &str) -> WorksReply {
    WorksReply::Fetch(Some(text.into()))
}

#[test]
fn an_heir_has_its_parents_calls_and_an_initiators_belong_to_the_start_state() {
    let (mut cx, mut host) = (Context::new(), Host::default());
    let mut worker = Worker::initiate(WorksEvent::Begin { job: 4 }, &mut cx).unwrap();
    host.drain(&mut cx);
    worker.handle_answer(host.ids[1], WorksReply::Fetch(None), &mut cx).unwrap();
    let fetch = |job, path: &str| WorksCall::Fetch { job, path: path.into() };
    let calls: Vec<_> = worker.calls().map(|(_, call)| call.clone()).collect();
    assert_eq!((calls, worker.job), (vec![fetch(5, "early"), fetch(4, "/")], 0));

    let mut overridden = worker.clone();
    overridden.handle_answer(host.ids[0], fetched(""), &mut Context::new()).unwrap();
    assert_eq!(overridden.state(), WorkerState::Resting);
    worker.handle_answer(host.ids[0], fetched("a"), &mut cx).unwrap();
    assert_eq!(worker.state_data(), Some(&WorkerStateData::Fetched { text: "/a".into() }));
    assert_eq!(host.drain(&mut cx), ["Fetch", "cancel 2"]);
}

#[test]
fn generic_code_reaches_the_calls_of_any_script() {
    let (mut cx, mut host) = (Context::new(), Host::default());
    let [mut worker, mut idler] =
        [Works::from(Worker::new(1, &mut cx)), Idler::new(&mut cx).into()];
    worker.repeat_calls();
    worker.pulse(&mut cx).unwrap();
    assert_eq!(host.drain(&mut cx), ["Fetch", "Fetch"]);
    let mut listed = Vec::new();
    [&worker, &idler].iter().for_each(|it| it.calls(|id, _| listed.push(id)));
    assert_eq!((&listed[..], host.ids[0]), (&host.ids[..1], host.ids[1]));

    let answer = Input::Answer(fsm_runtime::Answer::new(listed[0], fetched("a")));
    let stale = idler.handle(answer.clone(), Delivery::Addressed, &mut cx).unwrap_err();
    assert_eq!(stale.reason(), Some(Reason::Stale));
    worker.handle(answer, Delivery::Addressed, &mut cx).unwrap();
    assert!(worker.final_state());
}

#[test]
fn queued_input_goes_first_and_stepping_makes_and_cancels_calls() {
    let (mut cx, mut host) = (Context::new(), Host::default());
    let mut worker = Worker::new(1, &mut cx);
    let start = worker.clone();
    host.drain(&mut cx);
    worker.deliver_events([WorksEvent::Pause], &mut cx);
    let late = worker.handle_answer(host.ids[0], fetched("a"), &mut cx).unwrap_err();
    assert_eq!(
        (late.reason(), host.drain(&mut cx)),
        (Some(Reason::Stale), vec!["cancel 0".into()])
    );

    worker.deliver_events([WorksEvent::Hurry, WorksEvent::Pause], &mut cx);
    for expected in ["Fetch", "cancel 1"] {
        let next = worker.enabled_transitions(&cx).next().unwrap();
        worker.fire_transition(next, &mut cx).unwrap();
        assert_eq!(host.drain(&mut cx), [expected]);
    }
    // Ids do not tell machines apart.
    assert_eq!(start, Worker::new(1, &mut cx));
}

#[test]
fn observers_see_calls_answers_and_cancellations() {
    let mut cx = Context::new();
    let mut worker = Worker::new(1, &mut cx);
    let mut host = Host::default();
    host.drain(&mut cx);
    let mut seen = Vec::new();
    let observer = |it: Observation<'_>| match it.what {
        Happening::Called { call } => seen.push(format!("called {call}")),
        Happening::Cancelled { call } => seen.push(format!("cancelled {call}")),
        Happening::Fired { input, .. } => seen.push(input.unwrap().into()),
        _ => {}
    };
    let mut observed = cx.observed_by(observer);
    worker.handle_answer(host.ids[0], WorksReply::Fetch(None), &mut observed).unwrap();
    worker.handle_event(WorksEvent::Pause, &mut observed).unwrap();
    assert_eq!(seen, ["called Fetch", "Fetch", "called Fetch", "Pause", "cancelled Fetch"]);
}

// The words of calls were free before there were calls, and still are.
fsm_script! {
    Script: Phone
    States: <Call Answered Done>
    StartState: Call
    FinalStates: <Done>
    Variables: call: u8, calls: u8
    Events: event:Call(number: u8) -> Done  event:Answered  event:Done  out:Call
    Rules:
        Call | EventReceived(Call(number)) AND Answered(number) -> Call(number), Emit(Call) | Answered
        Answered | EventReceived(Answered) AND NOT Done(currentevent) | Call
        Answered | EventReceived(Done) | Done
        Done | Entry -> calls()
    Functions:
        fn Call(&mut self, number: u8) { self.call = number }
        fn Answered(number: &u8) -> bool { *number > 0 }
        fn Done(_: &PhoneEvent) -> bool { true }
        fn calls(&mut self) { self.calls += 1 }
}

#[test]
fn states_events_and_functions_may_have_the_names_of_the_new_words() {
    let mut cx = Context::new();
    let mut phone = Phone::new(&mut cx);
    phone.handle_event(PhoneEvent::Call { number: 7 }, &mut cx).unwrap();
    phone.handle_event(PhoneEvent::Done, &mut cx).unwrap();
    assert_eq!((phone.state(), phone.call, phone.calls), (PhoneState::Done, 7, 1));
}
