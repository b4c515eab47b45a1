//! Many machines: the coordinator, the simulator, the explorer, and an agent's round with its
//! stores and networks.
//!
//! Depend on `fsm-runtime`, which re-exports this crate.

mod alias;
mod coordinator;
#[cfg(feature = "tokio")]
pub mod driver;
#[cfg(feature = "explore")]
pub mod explore;
#[cfg(feature = "nats")]
pub mod nats;
#[cfg(feature = "tokio")]
mod round;
#[cfg(feature = "tokio")]
mod running;
mod sequence;
pub mod simulator;
#[cfg(feature = "serde")]
pub mod snapshot;
#[cfg(feature = "store")]
pub mod store;
#[doc(hidden)]
pub mod system;

pub use coordinator::{Abort, Coordinator, Count, DeadReason, Report, StartError};
#[cfg(feature = "tokio")]
pub use driver::Driver;
pub use sequence::SequenceDiagram;
pub use simulator::Simulator;
#[cfg(feature = "store")]
pub use store::Store;
