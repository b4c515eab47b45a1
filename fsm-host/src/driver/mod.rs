//! A coordinator as one tokio task, with real timers and async work.

mod builder;
mod callers;
mod calls;
mod drivable;
#[cfg(feature = "store")]
mod durable;
mod handle;
mod handlers;
#[cfg(feature = "store")]
mod inquiry;
#[cfg(feature = "nats")]
mod joined;
mod pace;
mod run;
mod sink;
mod span;
mod tasks;

pub use self::builder::Builder;
pub use self::callers::Ending;
pub use self::drivable::Drivable;
#[cfg(feature = "store")]
pub use self::durable::{DurableBuilder, DurableDriver, DurableHandle};
pub use self::handle::{Closed, Handle, NotSent};
pub use self::run::{Driver, Stopped};
