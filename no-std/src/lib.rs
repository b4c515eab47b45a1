//! Firmware with no `std` and no allocator, which reports a button's presses over a radio, and
//! logs a sensor. That it builds is the test.

#![no_std]
#![forbid(unsafe_code)]

pub mod sensor;

use core::convert::Infallible;

use embedded_hal::digital::InputPin;
use fsm_runtime::{Context, Output, Time, fsm_script};

fsm_script!("../examples/button/button.script");
fsm_script!("src/probe.script");
fsm_script!("src/rounds.script");
fsm_script!("src/uplink.script");

/// What the firmware needs of its hardware.
pub trait Board {
    /// Sleeps until the deadline or an acknowledgement, and tells whether one came.
    fn sleep(&mut self, deadline: Option<Time>) -> bool;
    /// The time since the start.
    fn now(&self) -> Time;
    /// Puts a byte on the air.
    fn transmit(&mut self, value: u8);
    /// Lights the lamp that shows that something was lost.
    fn show_fault(&mut self);
}

/// The main loop. It is not generic, so that all of it is compiled into the library.
pub fn run(pin: &mut dyn InputPin<Error = Infallible>, board: &mut dyn Board) -> ! {
    let (mut button_cx, mut uplink_cx) = (Context::new(), Context::new());
    let mut button = Button::new(pin, &mut button_cx);
    let mut uplink = Uplink::new(&mut uplink_cx);
    loop {
        let deadline = button.next_deadline().into_iter().chain(uplink.next_deadline()).min();
        let is_acknowledged = board.sleep(deadline);
        button_cx.set_now(board.now());
        uplink_cx.set_now(board.now());

        let mut is_faulty = button.pulse(&mut button_cx).is_err();
        let readings = button_cx.drain().filter_map(|output| match output {
            Output::Emit(ButtonOutput::Pressed) => Some(UplinkEvent::Reading { value: 1 }),
            Output::Emit(ButtonOutput::Held) => Some(UplinkEvent::Reading { value: 2 }),
            _ => None,
        });
        let acknowledgement = is_acknowledged.then_some(UplinkEvent::Acknowledged);
        uplink.deliver_events(acknowledgement.into_iter().chain(readings), &mut uplink_cx);
        is_faulty |= uplink.pulse(&mut uplink_cx).is_err();
        for output in uplink_cx.drain() {
            match output {
                Output::Emit(UplinkOutput::Transmit { value }) => board.transmit(value),
                _ => is_faulty = true,
            }
        }
        if is_faulty {
            board.show_fault();
        }
    }
}

#[panic_handler]
fn halt(_: &core::panic::PanicInfo<'_>) -> ! {
    loop {
        core::hint::spin_loop();
    }
}
