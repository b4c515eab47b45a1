//! What a driver asks of a protocol.

use fsm_engine::Coordinated;

use crate::alias::trait_alias;

trait_alias! {
    /// A protocol whose machines and items can move between threads.
    pub trait Drivable = Coordinated<Event: Send, Mail: Send, Output: Send, Call: Send, Reply: Send> + Send + 'static
}
