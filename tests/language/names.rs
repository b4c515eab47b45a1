//! Names that could clash with Rust's, or with those of the generated code.

use fsm_runtime::{Context, fsm_script};

/// Shadows what generated code might be tempted to use unqualified.
mod hostile {
    #![expect(dead_code, reason = "they exist to be in the way")]

    pub struct Option;
    pub struct Result;
    pub struct Some;
    pub struct None;
    pub struct Ok;
    pub struct Err;
    pub struct Duration;
    pub trait Default {}
    pub trait From {}
    pub mod core {}

    fsm_runtime::fsm_script! {
        Script: state-machine
        States: <type match none some<"3-way hand shake" café> "a \"quoted\" | `name`">
        StartState: type
        Variables: error: u32, events: u32, state: u32, r#fn: u32, queue: u32 = 2 * 3, wait: ::core::time::Duration = 1.5s
        Events: event:Some(item: u32, from: u32, items: u32, type: u32) event:Option event:self-test
        Rules:
            type  | EventReceived(Some(item, from, items, kind)) AND { *item > *from }
                -> { let (branch, state) = (item + from, items + kind); self.r#fn = branch * state } | match
            match | EventReceived(Option) | none
            none  | EventReceived(self-test) OR Timeout(self.wait) | some
            some  | EventReceived(Option) | "a \"quoted\" | `name`"
            "3-way hand shake" | EventReceived(self-test) | café
            "a \"quoted\" | `name`" | noCondition | type
    }
}

use hostile::{StateMachine, StateMachineEvent, StateMachineState};

#[test]
fn keywords_and_the_generated_codes_own_words_work_as_names() {
    let mut cx = Context::new();
    let mut machine = StateMachine::new(&mut cx);
    machine
        .handle_event(StateMachineEvent::Some { item: 2, from: 1, items: 3, r#type: 4 }, &mut cx)
        .unwrap();
    assert_eq!((machine.state(), machine.r#fn, machine.queue), (StateMachineState::Match, 21, 6));
    assert_eq!(machine.wait.as_millis(), 1500);
    assert_eq!(StateMachineEvent::SelfTest.name(), "self-test");
}

#[test]
fn states_display_and_parse_as_written() {
    let names: Vec<_> = StateMachineState::ALL.iter().map(ToString::to_string).collect();
    assert_eq!(
        names,
        ["type", "match", "none", "some", "3-way hand shake", "café", "a \"quoted\" | `name`"]
    );
    assert_eq!("3-way hand shake".parse(), Ok(StateMachineState::_3WayHandShake));
    let error = "Type".parse::<StateMachineState>().unwrap_err();
    assert_eq!(error.to_string(), "`state-machine` has no state of that name");
}

macro_rules! forwarded {
    ($name:ident, $ty:ty, $step:expr, $($rules:tt)*) => {
        fsm_script! {
            Script: $name
            States: <only>
            StartState: only
            SharedVariables: total: $ty = $step
            Variables: step: $ty = 2 * $step
            Rules: $($rules)*
        }
    };
}

forwarded!(Adder, u64, 1 + 2, only | EventReceived("Add") AND { self.step > 0 } -> { cx.shared.total += self.step });

#[test]
fn a_script_can_come_through_macro_rules() {
    let mut cx = Context::new();
    Adder::new(&mut cx).handle_event(AdderEvent::Add, &mut cx).unwrap();
    assert_eq!(cx.shared.total, 3 + 2 * 3);
}

fsm_script! {
    Script: Calculator
    States: <"="[rust = Ready] "%"[rust = Percent]>
    StartState: "="
    Events: event:"%"[rust = Percent] event:"c+"(by: u8)[rust = More] event:"c-"[rust = CE]
    Rules:
        "=" | EventReceived("%") | "%"
        "%" | EventReceived("c+") OR EventReceived("c-") | "="
}

#[test]
fn a_name_of_which_rust_can_make_nothing_is_given_one() {
    let mut cx = Context::new();
    let mut calculator = Calculator::new(&mut cx);
    calculator.handle_event(CalculatorEvent::Percent, &mut cx).unwrap();
    assert_eq!((calculator.state(), calculator.state().name()), (CalculatorState::Percent, "%"));
    assert_eq!([CalculatorEvent::More { by: 1 }.name(), CalculatorEvent::CE.name()], ["c+", "c-"]);
}
