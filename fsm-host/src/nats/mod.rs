//! Agents in separate processes, which talk through NATS JetStream.
//!
//! Each process describes the same [`Network`], which carries messages as KQML text. An agent
//! joins it under a [driver](crate::driver::Builder::join), or as a [`Node`] that its host runs.

mod claim;
mod error;
mod exchange;
mod fetcher;
mod inbox;
mod jetstream;
mod link;
mod member;
mod network;
mod node;
mod notice;
mod outbox;
mod stamp;
#[doc(hidden)]
pub mod transport;

/// The client library, in the version that this module takes.
pub use async_nats;

pub use self::error::Error;
pub use self::exchange::Exchange;
pub use self::member::Member;
pub use self::network::Network;
pub use self::node::Node;
pub use self::notice::Notice;
