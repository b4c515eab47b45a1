//! What an agent asks of the server. Tests put a fake in its place.

use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

pub use async_nats::Subject as Receipt;
pub use bytes::Bytes;
use fsm_engine::Agent;

use super::error::Error;

/// The pause before another attempt at something that the server failed to do.
pub(super) const RETRY_PAUSE: Duration = Duration::from_millis(250);

/// One agent's connection to a work queue, which keeps each parcel until it is acknowledged.
pub trait Transport: Send {
    /// The sizes that it takes.
    fn limits(&self) -> Limits;

    /// The agent's next parcel, in the order in which the server took them. After an interruption
    /// they start again from the oldest that has not been acknowledged.
    fn poll_arrival(&mut self, cx: &mut Context<'_>) -> Poll<Arrival>;

    /// Lets the server forget these parcels. One that it misses only comes again.
    fn acknowledge(&mut self, receipts: Vec<Receipt>);

    /// Starts to give the server a parcel, after `pause`.
    fn publish(&mut self, publication: Publication, pause: Duration);

    /// How the publication for some receiver came out. One that failed may have been stored.
    fn poll_published(&mut self, cx: &mut Context<'_>) -> Poll<(Agent, Result<(), Error>)>;

    /// Stops fetching, and gives the last acknowledgements time to leave.
    fn close(self: Box<Self>) -> Pin<Box<dyn Future<Output = ()> + Send>>;
}

/// What a server takes, in bytes.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// In one parcel.
    pub payload: usize,
    /// In all parcels that wait.
    pub stream: usize,
}

/// A parcel on its way to the server.
#[derive(Clone, Debug)]
pub struct Publication {
    /// The agent that it is for.
    pub receiver: Agent,
    /// By this the server knows a publication that is repeated.
    pub id: String,
    /// Any number of KQML messages.
    pub text: Bytes,
}

/// What comes from the server.
#[derive(Debug)]
pub enum Arrival {
    /// A parcel for the agent.
    Parcel(Parcel),
    /// Fetching has failed, and is tried again.
    Interrupted(Error),
    /// The agent cannot go on.
    Ended(Error),
}

/// The payload of one NATS message.
#[derive(Debug)]
pub struct Parcel {
    /// Any number of KQML messages.
    pub text: Bytes,
    /// Where it stands in the stream.
    pub position: Position,
    /// What acknowledges it.
    pub receipt: Option<Receipt>,
}

/// Where a parcel stands in the stream.
#[derive(Clone, Copy, Debug, Default)]
pub struct Position {
    /// Its number.
    pub sequence: u64,
    /// When the server took it, which tells apart the numbers of a stream that was made anew.
    pub published: i128,
}
