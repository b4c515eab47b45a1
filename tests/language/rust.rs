//! The Rust inside rules.

use std::num::ParseIntError;
use std::time::Duration;

use fsm_runtime::{Context, Time, fsm_script};

#[derive(Debug, PartialEq)]
enum Fault {
    NoNumber,
    Zero,
}

impl From<ParseIntError> for Fault {
    fn from(_: ParseIntError) -> Self {
        Self::NoNumber
    }
}

fsm_script! {
    Script: Meter
    Error: Fault
    States: <idle running>
    StartState: idle
    Variables: rate: u32, entries: u32, pauses: Vec<Duration> = vec![1s, 1min + 30s]
    Events: event:Start(text: String) event:Pause(is_long: bool)
    Rules:
        idle | EventReceived(Start(text)) -> {
            self.rate = text.parse()?;
            if self.rate == 0 {
                return Err(Fault::Zero);
            }
            Ok(())
        }? | running
        running | Entry -> { if self.rate > 1 { return; } self.entries += 10 }, { self.entries += 1 }
        running | EventReceived(Pause(is_long)) AND { if *is_long { return true; } self.rate > 9 }
            -> pause(2 * 500ms)
        running | Timeout(self.rate * 100ms + 1s) | idle
    Functions:
        fn pause(&mut self, length: Duration) { self.pauses.push(length) }
}

#[test]
fn a_block_is_left_by_return_and_question_mark_as_a_function_is() {
    let mut cx = Context::new();
    let mut meter = Meter::new(&mut cx);
    for (text, fault) in [("x", Fault::NoNumber), ("0", Fault::Zero)] {
        let error = meter.handle_event(MeterEvent::Start { text: text.into() }, &mut cx);
        assert_eq!(error.unwrap_err().action_error(), Some(&fault));
    }
    meter.handle_event(MeterEvent::Start { text: "5".into() }, &mut cx).unwrap();
    assert_eq!((meter.state(), meter.entries), (MeterState::Running, 1));
    let pause = |is_long| meter.handle_event(MeterEvent::Pause { is_long }, &mut cx).is_ok();
    assert_eq!([true, false].map(pause), [true, false]);
}

#[test]
fn a_duration_can_stand_anywhere_in_a_rule_or_a_value() {
    let mut cx = Context::new();
    let mut meter = Meter::new(&mut cx);
    meter.handle_event(MeterEvent::Start { text: "5".into() }, &mut cx).unwrap();
    meter.handle_event(MeterEvent::Pause { is_long: true }, &mut cx).unwrap();
    assert_eq!(meter.pauses, [1, 90, 1].map(Duration::from_secs));
    assert_eq!(meter.next_deadline(), Some(Time::from_millis(1500)));
}

fsm_script! {
    Script: Tally
    Error: Fault
    States: <counting(count: u32)>
    StartState: counting(0)
    Variables: seen: Vec<Option<u32>>
    Events: event:Add
    Rules:
        counting(count) | Entry -> { *count += 1 }, look()
        counting(count) | EventReceived(Add) -> check(*count)?, try_look()?, { *count += 1 }, look()
    Functions:
        fn check(count: u32) -> Result<(), Fault> { if count > 0 { Ok(()) } else { Err(Fault::Zero) } }
        fn try_look(&mut self) -> Result<(), Fault> { self.look(); Ok(()) }
        fn look(&mut self) {
            let count = self.state_data().map(|TallyStateData::Counting { count }| *count);
            self.seen.push(count);
        }
}

#[test]
fn state_data_is_lent_only_to_the_action_that_names_it() {
    let mut cx = Context::new();
    let mut tally = Tally::new(&mut cx);
    tally.handle_event(TallyEvent::Add, &mut cx).unwrap();
    assert_eq!(tally.seen, [Some(1), Some(1), Some(2)]);
    assert_eq!(format!("{:?}", tally.state_data()), "Some(counting)");
}

macro_rules! ensure {
    ($condition:expr $(, $fault:expr)?) => {
        if !$condition {
            return $(Err($fault))?;
        }
    };
}

fsm_script! {
    Script: Valve
    Error: Fault
    States: <shut open(flow: u32)>
    StartState: shut
    Variables: log: Vec<u32>, limit: Option<u32>, closes: Option<Time>
    Events: event:Open(text: String)
    Rules:
        shut | EventReceived(Open(text)) -> check(text.parse()?)?,
            { ensure!(text.len() < 3, Fault::NoNumber); Ok(()) }? | open(1)
        open(flow) | Entry -> { ensure!(*flow > 5); self.log.push(0) },
            note(match self.limit { Some(limit) => limit, None => return }), note(*flow)
        open | At({ Some(self.closes? + 5s) }) OR Timeout(9s) | shut
    Functions:
        fn check(flow: u32) -> Result<(), Fault> { if flow > 0 { Ok(()) } else { Err(Fault::Zero) } }
        fn note(&mut self, value: u32) { self.log.push(value) }
}

#[test]
fn a_return_in_a_macro_or_an_argument_skips_no_hook_and_no_timer() {
    let mut cx = Context::new();
    let mut valve = Valve::new(&mut cx);
    for (text, fault) in [("x", Fault::NoNumber), ("0", Fault::Zero), ("100", Fault::NoNumber)] {
        let error = valve.handle_event(ValveEvent::Open { text: text.into() }, &mut cx);
        assert_eq!(error.unwrap_err().action_error(), Some(&fault));
    }
    valve.handle_event(ValveEvent::Open { text: "7".into() }, &mut cx).unwrap();
    assert_eq!((&valve.log[..], valve.state_data().is_some()), (&[1][..], true));
    assert_eq!(valve.next_deadline(), Some(Time::from_secs(9)));
    valve.closes = Some(Time::ZERO);
    assert_eq!(valve.next_deadline(), Some(Time::from_secs(5)));
}

pub struct Pen<'a>(&'a mut String);

fsm_script! {
    Script: Stamper
    Error: Fault
    Capacity: 0
    States: <ready>
    StartState: ready
    Events:
        event:Fill(buffer: &mut [u8], byte: u8)
        msg:sign(pen: Pen<'_>, count: Option<&mut u32>)
    Rules:
        ready | EventReceived(Fill(buffer, byte)) -> stamp(buffer, byte, byte)?, { buffer[1] = byte }
        ready | MessageReceived(sign(pen, Some(count)))
            -> { pen.0.push_str(sender.agent.as_str()); **count += 1; Ok(()) }?
    Functions:
        fn stamp(&self, buffer: &mut [u8], one: &u8, other: &u8) -> Result<(), Fault> {
            *buffer.first_mut().ok_or(Fault::Zero)? = one + other;
            Ok(())
        }
}

#[test]
fn an_action_that_may_fail_can_write_through_a_borrowed_payload() {
    let mut cx = Context::new();
    let (mut stamper, mut buffer) = (Stamper::new(&mut cx), [0; 2]);
    stamper.handle_event(StamperEvent::Fill { buffer: &mut buffer, byte: 3 }, &mut cx).unwrap();
    assert_eq!(buffer, [6, 3]);
    let error = stamper.handle_event(StamperEvent::Fill { buffer: &mut [], byte: 3 }, &mut cx);
    assert_eq!(error.unwrap_err().action_error(), Some(&Fault::Zero));

    let (mut text, mut count) = (String::new(), 0);
    let sign = StamperMessage::Sign { pen: Pen(&mut text), count: Some(&mut count) };
    stamper.handle_message(fsm_runtime::Envelope::new("ann", "desk", sign), &mut cx).unwrap();
    assert_eq!((&*text, count), ("ann", 1));
}

#[deny(unused_variables)]
mod levels {
    fsm_runtime::fsm_script! {
        #[allow(unused_variables)]
        Script: Lax
        States: <over>
        StartState: over
        FinalStates: <over>
        Variables: entries: u8
        Rules: over | Entry -> { let unused = 1; self.count() }
        Functions: fn count(&mut self) { let unused = 1; self.entries += 1 }
    }

    #[test]
    fn the_level_of_a_lint_on_a_script_holds_for_its_rust() {
        assert_eq!(Lax::new(&mut fsm_runtime::Context::new()).entries, 1);
    }
}
