//! Agents in separate processes, which talk through NATS JetStream.
//!
//! Each process describes the same [`Network`] and [joins](Network::join) it with an agent. The
//! [`Node`] that it gets back runs the agent's timers and carries its messages, as KQML text.

mod error;
mod inbox;
mod member;
mod network;
mod node;
mod notice;
mod outbox;

use std::time::Duration;

/// The client library, in the version that this module takes.
pub use async_nats;
pub use error::Error;
pub use member::Member;
pub use network::Network;
pub use node::Node;
pub use notice::Notice;

/// The pause before another attempt at something that the server failed to do.
const RETRY_PAUSE: Duration = Duration::from_millis(250);
