//! What a network asks of an agent.

use super::error::Error;
use crate::alias::trait_alias;
use crate::round::Storage;

trait_alias! {
    /// What can join a [`Network`](super::Network): a [`Coordinator`](crate::Coordinator), or a
    /// `Store` around one.
    pub trait Member = Storage<Error: Into<Error>>
}
