//! A work queue in memory that stands in for a NATS server, and fails on demand.
//!
//! It runs on tokio's clock, and draws nothing at random. [`Post`] has the server's faults, and
//! [`Connection`] those of one process. Two connections may have one name.

#![allow(dead_code, reason = "each test program uses a part")]

#[path = "post/connection.rs"]
mod connection;
#[path = "post/queue.rs"]
mod queue;

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use fsm_runtime::Agent;
use fsm_runtime::nats::transport::{Bytes, Limits, Parcel};

pub use self::connection::Connection;
use self::queue::Queue;

/// How a publication fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mishap {
    /// The parcel is not stored.
    Refused,
    /// The parcel is stored, and its sender does not hear so.
    Unconfirmed,
    /// Its sender hears of a failure, and the parcel reaches the server this much later.
    Late(Duration),
}

/// What a stream does with the id of a publication that it has refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// It forgets the id.
    Single,
    /// It calls a repeat a duplicate, of sequence 0.
    Replicated2_10,
    /// It answers a repeat with error 10158.
    Replicated2_11,
}

/// Its clones are the same server.
#[derive(Clone)]
pub struct Post(Arc<Mutex<Queue>>);

impl Post {
    pub fn new() -> Self {
        Self::with_limits(Limits { payload: 1 << 20, stream: usize::MAX })
    }

    pub fn with_limits(limits: Limits) -> Self {
        Self(Arc::new(Mutex::new(Queue::new(limits))))
    }

    pub fn of_kind(self, kind: Kind) -> Self {
        self.queue().kind = kind;
        self
    }

    /// A new process, which is to run `agent`.
    pub fn connect(&self, agent: Agent) -> Connection {
        Connection::new(self.clone(), agent)
    }

    /// Stores a parcel, as any other client could.
    pub fn put(&self, receiver: &'static str, text: impl Into<Bytes>) {
        self.queue().store(receiver.into(), None, text.into());
    }

    /// Stores a parcel under the number and the time that it has.
    pub fn restore(&self, receiver: &'static str, parcel: Parcel) {
        self.queue().insert(receiver.into(), parcel);
    }

    /// How many parcels have not been acknowledged.
    pub fn waiting(&self) -> usize {
        self.queue().parcels.len()
    }

    /// The parcels for `receiver` that have been acknowledged, in that order.
    pub fn acknowledged(&self, receiver: Agent) -> Vec<Bytes> {
        let queue = self.queue();
        queue.acknowledged.iter().filter(|it| it.0 == receiver).map(|it| it.1.clone()).collect()
    }

    /// Calls off the failures that were ordered and have not come about.
    pub fn recover(&self) {
        let mut queue = self.queue();
        queue.mishaps.clear();
        queue.deliveries_to_lose = 0;
    }

    /// Fails the next publications.
    pub fn fail(&self, mishaps: impl IntoIterator<Item = Mishap>) {
        self.queue().mishaps.extend(mishaps);
    }

    pub fn lose_acknowledgements(&self, loses: bool) {
        self.queue().loses_acknowledgements = loses;
    }

    /// Loses the next deliveries on their way.
    pub fn lose_deliveries(&self, count: usize) {
        self.queue().deliveries_to_lose = count;
    }

    /// Delivers again at once what has not been acknowledged, as it otherwise does after 30 s.
    pub fn repeat_deliveries(&self) {
        self.queue().repeat_deliveries();
    }

    /// Ends every subscription.
    pub fn interrupt(&self) {
        self.queue().interrupt();
    }

    /// Has the server refuse every write, for lack of room.
    pub fn fill_storage(&self, is_full: bool) {
        self.queue().has_no_room = is_full;
    }

    /// Deletes the stream with its parcels, and makes it again. Its clock is set back as well.
    pub fn remake_stream(&self) {
        self.queue().remake();
    }

    /// Deletes the claims to all names.
    pub fn forget_claims(&self) {
        self.queue().claims.clear();
    }

    fn queue(&self) -> MutexGuard<'_, Queue> {
        self.0.lock().unwrap()
    }
}
