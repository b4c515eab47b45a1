//! What a network asks of an agent.

use fsm_engine::Protocol;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::error::Error;
use crate::alias::trait_alias;
use crate::round::Storage;

trait_alias! {
    /// What can join a [`Network`](super::Network): a [`Coordinator`](crate::Coordinator), or a
    /// `Store` around one, whose messages have `Serialize` and `Deserialize`.
    pub trait Member =
        Storage<Error: Into<Error>, Protocol: Protocol<Message: Serialize + DeserializeOwned>>
}
