//! Generics, lifetimes, private types and scripts in files.

use std::collections::HashMap;
use std::fmt::Display;

use fsm_runtime::{Context, Output, fsm_script};

fsm_script! {
    Script: Cache<'key, 'log, V: Clone, F, const LIMIT: usize>
    where
        V: Display + 'static,
        F: Fn(&V) -> bool,
    SharedVariables: &'log mut Vec<String>
    States: <filling full(last: V)>
    StartState: filling
    FinalStates: <full>
    Parameters: accepts: F
    Variables: entries: HashMap<&'key str, V> = HashMap::with_capacity(LIMIT)
    Events: event:Put(key: &'key str, value: V) out:Count(entries: usize)
    Rules:
        filling | EventReceived(Put(_, value)) AND { self.entries.len() == LIMIT } -> Emit(Count(LIMIT)) | full(value)
        filling | EventReceived(Put(key, value)) AND { (self.accepts)(value) }
            -> { cx.shared.push(format!("{key}={value}")) }, { self.entries.insert(key, value) }
}

#[test]
fn generics_with_two_lifetimes_a_constant_and_a_where_clause_compile() {
    let (key, mut log) = (String::from("pi"), Vec::new());
    let mut cx = Context::with_shared(&mut log);
    let mut cache = Cache::<_, _, 1>::new(|value: &f64| *value > 0.0, &mut cx);
    for value in [-1.0, 3.25, 9.0] {
        let outcome = cache.handle_event(CacheEvent::Put { key: &key, value }, &mut cx);
        assert_eq!(outcome.is_ok(), value > 0.0);
    }
    assert!(matches!(cx.next_output(), Some(Output::Emit(CacheOutput::Count { entries: 1 }))));
    assert!(matches!(cache.state_data(), Some(CacheStateData::Full { last: 9.0 })));
    assert_eq!(log, ["pi=3.25"]);
}

fsm_script! {
    Protocol: Relay<T: Default>
    Events: msg:carry(load: T)
    SharedVariables: last: Option<T>

    Script: Sink
    States: <open>
    StartState: open
    Rules: open | MessageReceived(carry(load)) -> { cx.shared.last = Some(load) }

    Script: Source
    Derive: Debug
    States: <ready spent>
    StartState: ready
    FinalStates: <spent>
    Rules: ready | noCondition -> Send("sink", carry(T::default())) | spent
}

#[test]
fn the_scripts_of_a_protocol_share_its_generics() {
    let mut cx = RelayContext::<u8>::new();
    Source::new(&mut cx).pulse(&mut cx).unwrap();
    let Some(Output::Send(envelope)) = cx.next_output() else { panic!("nothing was sent") };
    let mut sink = Sink::new(&mut cx);
    sink.handle_message(envelope, &mut cx).unwrap();
    assert_eq!(
        (cx.shared.last, format!("{sink:?}")),
        (Some(0), "Sink { state: Open, .. }".to_owned())
    );
}

fsm_script!("language/scripts/lift.script");

#[test]
fn a_file_and_the_file_that_it_includes_compile_through_the_macro() {
    let mut cx = Context::new();
    let mut lift = Lift::new(&mut cx);
    lift.handle_event(LiftEvent::Call { floor: 3 }, &mut cx).unwrap();
    lift.handle_event(LiftEvent::Fault, &mut cx).unwrap();
    assert_eq!(
        (lift.state(), lift.log),
        (LiftState::Stopped, vec!["to 3 /* 'x' */".to_owned(), "} \"stop\" at 0ns".to_owned()])
    );
}

fsm_script! {
    Script: Gate
    States: <shut open>
    StartState: shut
    FinalStates: <open>
    Events: msg:knock
    Rules: shut | MessageReceived(knock) AND { sender.agent == "partner" } | open
}

#[test]
fn an_agent_compares_with_text() {
    let mut cx = Context::new();
    let mut gate = Gate::new(&mut cx);
    let knock = |from| fsm_runtime::Envelope::new(from, "gate", GateMessage::Knock);
    assert!(gate.handle_message(knock("partners"), &mut cx).is_err());
    assert!(gate.handle_message(knock("partner"), &mut cx).is_ok());

    let (agent, name) = (fsm_runtime::Agent::new("ann"), String::from("ann"));
    assert_eq!([agent == name, name == agent, "ann" == agent, agent == *"ann"], [true; 4]);
    assert!(agent != "an" && agent != "ann\0" && agent != "a".repeat(41));
}

#[test]
fn a_time_is_made_from_and_read_in_each_unit() {
    let time = fsm_runtime::Time::from_micros(2_003_004);
    let units = (time.as_secs(), time.as_millis(), time.as_micros(), time.as_nanos());
    assert_eq!(units, (2, 2_003, 2_003_004, 2_003_004_000));
    assert_eq!(fsm_runtime::Time::from_micros(u64::MAX), fsm_runtime::Time::MAX);
}

fsm_runtime::include_script!("till");

#[test]
fn a_file_that_build_rs_includes_may_define_macros() {
    let mut cx = Context::new();
    let mut till = Till::new(&mut cx);
    till.handle_event(TillEvent::Sell { cents: 6 }, &mut cx).unwrap();
    assert_eq!(till.label(), "$7 $");
}
