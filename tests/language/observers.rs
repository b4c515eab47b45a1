//! Observers: closures, the recorder and `tracing`.

use std::sync::{Arc, Mutex};

use fsm_runtime::observe::{Key, Observation, Tracer};
use fsm_runtime::{Context, Host, Time, fsm_script};
use tracing::span::{Attributes, Id, Record};

fsm_script! {
    Script: Door
    States: <shut open>
    StartState: shut
    Events: event:Pull event:Enter
    Rules:
        [name = unlatch] shut | EventReceived(Pull) | open
        shut | EventReceived(Enter) -> Defer
        open | EventReceived(Enter) -> noFunction
}

fn visit(cx: &mut impl Host<Door>) {
    let mut door = Door::new(cx.context());
    cx.context().set_now(Time::from_secs(3));
    door.deliver_events([DoorEvent::Enter], cx);
    door.handle_event(DoorEvent::Pull, cx).unwrap();
    door.handle_event(DoorEvent::Pull, cx).unwrap_err();
}

#[test]
fn an_observer_sees_every_delivery_transition_and_refusal() {
    let mut seen = Vec::new();
    let observer =
        |it: Observation<'_>| seen.push(format!("{} {}: {}", it.time, it.script, it.what));
    visit(&mut Context::new().observed_by(observer));
    let expected = [
        "Enter delivered",
        "Pull delivered",
        "Enter deferred",
        "shut -> open on Pull",
        "open stays on Enter",
        "Pull delivered",
        "Pull handed back: unhandled",
    ];
    assert_eq!(seen, expected.map(|what| format!("3s Door: {what}")));
}

/// Keeps the events at `DEBUG` and above.
#[derive(Clone, Default)]
struct Lines(Arc<Mutex<Vec<String>>>);

impl tracing::Subscriber for Lines {
    fn enabled(&self, metadata: &tracing::Metadata<'_>) -> bool {
        *metadata.level() <= tracing::Level::DEBUG
    }

    fn event(&self, event: &tracing::Event<'_>) {
        let mut line = event.metadata().level().to_string();
        event.record(&mut |field: &tracing::field::Field, value: &dyn std::fmt::Debug| {
            line += &format!(" {field}={value:?}")
        });
        self.0.lock().unwrap().push(line);
    }

    fn new_span(&self, _: &Attributes<'_>) -> Id {
        Id::from_u64(1)
    }

    fn record(&self, _: &Id, _: &Record<'_>) {}
    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn enter(&self, _: &Id) {}
    fn exit(&self, _: &Id) {}
}

#[test]
fn the_tracer_reports_transitions_and_warns_of_refusals() {
    let lines = Lines::default();
    tracing::subscriber::with_default(lines.clone(), || {
        visit(&mut Context::new().observed_by(Tracer))
    });
    let lines = lines.0.lock().unwrap();
    assert_eq!(
        lines[1],
        r#"DEBUG message=shut -> open on Pull script="Door" time=3s rule="unlatch""#
    );
    assert_eq!(lines[3..], [r#"WARN message=Pull handed back: unhandled script="Door" time=3s"#]);
}

macro_rules! keyed {
    ($($script:ident by $key:ty),*) => {$(
        fsm_script! {
            Script: $script
            States: <new seen>
            StartState: new
            FinalStates: <seen>
            Key: name
            Parameters: name: $key
            Rules: new | noCondition | seen
        }
    )*};
}

/// A key that cannot be printed.
#[derive(PartialEq, Eq, Hash)]
pub struct Opaque;

keyed!(Named by String, Paired by (u8, u8), Late by Option<u32>, Mute by Opaque);

#[test]
fn observations_carry_a_key_that_can_be_printed() {
    macro_rules! key_of {
        ($script:ident, $key:expr) => {{
            let mut keys = Vec::new();
            let observer = |it: Observation<'_>| keys.push(it.key.map(|key| key.to_string()));
            let mut cx = Context::new().observed_by(observer);
            $script::new($key, &mut cx).pulse(&mut cx).unwrap();
            drop(cx);
            keys.pop().unwrap()
        }};
    }
    assert_eq!(key_of!(Named, "ann\nWARN".to_owned()).unwrap(), r"ann\nWARN");
    assert_eq!(key_of!(Paired, (1, 2)).unwrap(), "(1, 2)");
    assert_eq!([key_of!(Late, Some(7)), key_of!(Late, None)], [Some("7".to_owned()), None]);
    assert_eq!(key_of!(Mute, Opaque), None);
}

#[test]
fn keys_are_equal_if_their_texts_are() {
    let texts = [0, 63, 64, 65, 200].map(|length| "é".repeat(length));
    for (one, other) in texts.iter().flat_map(|one| texts.iter().map(move |other| (one, other))) {
        assert_eq!(Key::new(one) == Key::new(other), one == other);
    }
    assert_eq!(Key::new(&7), Key::new(&"7"));
}

#[test]
fn the_tracer_gives_the_key() {
    let lines = Lines::default();
    tracing::subscriber::with_default(lines.clone(), || {
        let mut cx = Context::new().observed_by(Tracer);
        Late::new(Some(1007), &mut cx).pulse(&mut cx).unwrap();
    });
    assert!(lines.0.lock().unwrap()[0].contains(r#"script="Late" key=1007 time="#));
}
