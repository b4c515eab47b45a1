//! What an agent asks of the server and of its own process. Tests put a fake in its place.
//!
//! Each call is one request. What follows from the answers is decided elsewhere, and so is the same
//! for a fake.

use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::SystemTime;

pub use async_nats::Subject as Receipt;
pub use bytes::Bytes;
use fsm_engine::Agent;

use super::error::Error;

/// How many parcels a subscription delivers before it waits for acknowledgements.
pub const MOST_UNACKNOWLEDGED: usize = 256;

/// The server's answer. A request that fails may still have been carried out, even later.
pub type Reply<'a, T> = Pin<Box<dyn Future<Output = Result<T, Error>> + Send + 'a>>;

/// Work that goes on whether or not the host is running the agent.
pub type Task = Pin<Box<dyn Future<Output = ()> + Send>>;

/// One agent's connection to a work queue, which keeps each parcel until it is acknowledged.
pub trait Transport: Send + Sync {
    /// The sizes that it takes.
    fn limits(&self) -> Limits;

    /// The latest claim to the agent's name.
    fn read_claim(&self) -> Reply<'_, Option<Entry>>;

    /// Replaces the claim, provided that it is of this revision. No claim is revision 0.
    fn write_claim(&self, text: String, replaces: u64) -> Reply<'_, Written>;

    /// Whether some process is waiting for the agent's parcels.
    fn has_subscriber(&self) -> Reply<'_, bool>;

    /// Ends any subscription to the agent's parcels, and starts from the oldest that waits.
    fn subscribe(&self) -> Reply<'_, Box<dyn Subscription>>;

    /// Gives the server a parcel.
    fn publish(&self, publication: Publication) -> Reply<'_, Published>;

    /// Starts a task.
    fn spawn(&self, task: Task) {
        tokio::spawn(task);
    }

    /// The system's clock, which unlike tokio's goes on while the computer is suspended.
    fn system_time(&self) -> SystemTime {
        SystemTime::now()
    }
}

/// An agent's parcels, in the order in which the server took them.
pub trait Subscription: Send {
    /// When the stream was made, which tells it from an earlier one of its name.
    fn stream(&self) -> SystemTime;

    /// The next delivery. One that is not acknowledged comes again, after a long wait.
    fn poll_delivery(&mut self, cx: &mut Context<'_>) -> Poll<Result<Delivery, Error>>;

    /// Lets the server forget a parcel, and waits for no answer.
    fn acknowledge(&mut self, receipt: Receipt) -> Reply<'_, ()>;

    /// Waits until the server has acted on the acknowledgements.
    fn flush(&mut self) -> Reply<'_, ()>;
}

/// What a server takes, in bytes.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// In one parcel.
    pub payload: usize,
    /// In all parcels that wait.
    pub stream: usize,
}

/// A claim as the server keeps it.
#[derive(Clone, Debug)]
pub struct Entry {
    /// What was written.
    pub text: String,
    /// Changes with each write.
    pub revision: u64,
    /// Whether it was written before the stream of parcels was made.
    pub is_outdated: bool,
}

/// What became of a claim.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Written {
    /// It stands, as this revision.
    As(u64),
    /// Another write came first.
    Overtaken,
    /// The server's storage is full.
    NoRoom,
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

/// What the server says to a publication, short of refusing it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Published {
    /// The parcel has this number in the stream. Server 2.10 says 0 where later ones say
    /// [`IdInUse`](Self::IdInUse).
    As(u64),
    /// A replicated stream knows the id, from an attempt that is under way or that it refused.
    IdInUse,
}

/// A parcel as a subscription gives it.
#[derive(Debug)]
pub struct Delivery {
    /// Counts the subscription's deliveries from 1, so a gap shows that one was lost.
    pub count: u64,
    /// The parcel.
    pub parcel: Parcel,
    /// What acknowledges it.
    pub receipt: Receipt,
}

/// One NATS message.
#[derive(Clone, Debug)]
pub struct Parcel {
    /// Any number of KQML messages.
    pub text: Bytes,
    /// The id of its publication.
    pub id: Option<String>,
    /// Its number in the stream, which a server that has lost its newest parcels uses again.
    pub sequence: u64,
    /// When the server took it, in nanoseconds since the Unix epoch.
    pub published: u128,
}
