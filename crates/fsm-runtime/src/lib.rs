//! The runtime of fsm-script.

#![no_std]

#[cfg(feature = "alloc")]
extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

mod address;
pub mod observe;
mod reason;
mod time;

pub use address::{Address, Agent, AgentNameError, Envelope, MachineId};
pub use observe::Observer;
pub use reason::Reason;
pub use time::Time;
