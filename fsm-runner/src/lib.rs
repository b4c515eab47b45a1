//! The async loop for one machine: its input, timers, calls and output, on any executor.
//!
//! A [`Runner`] spawns nothing and allocates nothing. It needs a [`Clock`]; the features
//! `runner-tokio` and `runner-embassy` each add one.

#![no_std]

mod alarm;
mod clock;
mod input;
mod runner;
mod running;
mod slots;
mod stepper;
mod turns;

pub use clock::Clock;
#[cfg(feature = "embassy")]
pub use clock::embassy::EmbassyClock;
#[cfg(feature = "tokio")]
pub use clock::tokio::TokioClock;
pub use input::NoInput;
pub use runner::Runner;
pub use running::RunningCalls;
pub use slots::FewCalls;
