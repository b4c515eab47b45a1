//! A button debouncer over embedded-hal, on a simulated pin: `cargo run --example button`.
//!
//! The crate in no-std/ builds the same script with no allocator.

use std::cell::Cell;

use embedded_hal::digital::{ErrorKind, ErrorType, InputPin};
use fsm_runtime::{Context, Output, Time};

fsm_runtime::include_script!("button");

type Level = Result<bool, ErrorKind>;

/// A pin that is low when the simulation says so.
struct Pin<'a>(&'a Cell<Level>);

impl ErrorType for Pin<'_> {
    type Error = ErrorKind;
}

impl InputPin for Pin<'_> {
    fn is_low(&mut self) -> Level {
        self.0.get()
    }

    fn is_high(&mut self) -> Level {
        self.is_low().map(|is_low| !is_low)
    }
}

/// What a button reports in two seconds, if `is_low` gives its level at each millisecond.
fn watch(is_low: impl Fn(u64) -> Level) -> Vec<String> {
    let (level, mut reports) = (Cell::new(Ok(false)), Vec::new());
    let mut cx = Context::new();
    let mut button = Button::new(Pin(&level), &mut cx);
    while let Some(now) = button.next_deadline().filter(|&it| it <= Time::from_secs(2)) {
        level.set(is_low(now.as_nanos() / 1_000_000));
        cx.set_now(now);
        if let Err(error) = button.pulse(&mut cx) {
            reports.push(format!("{now} {error}"));
        }
        while let Some(Output::Emit(report)) = cx.next_output() {
            reports.push(format!("{now} {report:?}"));
        }
    }
    reports
}

/// A long press that bounces at both ends, and once in the middle.
fn long_press(millisecond: u64) -> Level {
    Ok(matches!(millisecond, 100..104 | 106..108 | 110..600 | 610..1500 | 1504..1508))
}

fn main() {
    println!("{}", watch(long_press).join("\n"));
}

#[test]
fn bounces_neither_repeat_a_press_nor_delay_the_hold() {
    assert_eq!(watch(long_press), ["130ms Pressed", "1.13s Held", "1.528s Released"]);
}

#[test]
fn a_short_press_is_not_held() {
    assert_eq!(watch(|at| Ok((100..300).contains(&at))), ["120ms Pressed", "320ms Released"]);
}

#[test]
fn a_glitch_is_no_press_even_if_it_ends_at_the_last_moment() {
    assert_eq!(watch(|at| Ok((100..120).contains(&at))), [""; 0]);
}

#[test]
fn a_failed_reading_is_reported_and_sampling_goes_on() {
    let reports =
        watch(|at| if at == 110 { Err(ErrorKind::Other) } else { Ok((100..300).contains(&at)) });
    assert!(reports[0].starts_with("110ms rule `sample` failed"), "{reports:?}");
    assert_eq!(reports[1..], ["120ms Pressed", "320ms Released"]);
}
