//! A work queue in memory that stands in for a NATS server, and fails on demand.

use std::collections::{BTreeMap, HashSet, VecDeque};
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard};
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use fsm_runtime::Agent;
use fsm_runtime::nats::Error;
use fsm_runtime::nats::transport::{
    Arrival, Bytes, Limits, Parcel, Position, Publication, Receipt, Transport,
};
use tokio::time::{Sleep, sleep};

/// How a publication fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mishap {
    /// The parcel is not stored.
    Refused,
    /// The parcel is stored, and its sender does not hear so.
    Unconfirmed,
}

/// Its clones are the same server.
#[derive(Clone)]
pub struct Post(Arc<Mutex<Queue>>);

struct Queue {
    limits: Limits,
    /// Those that have not been acknowledged, by sequence number.
    parcels: BTreeMap<u64, (Agent, Bytes)>,
    last_sequence: u64,
    known_ids: HashSet<String>,
    mishaps: VecDeque<Mishap>,
    loses_acknowledgements: bool,
    interruptions: u64,
    wakers: Vec<Waker>,
}

impl Post {
    pub fn new() -> Self {
        Self::with_limits(Limits { payload: 1 << 20, stream: usize::MAX })
    }

    pub fn with_limits(limits: Limits) -> Self {
        Self(Arc::new(Mutex::new(Queue {
            limits,
            parcels: BTreeMap::new(),
            last_sequence: 0,
            known_ids: HashSet::new(),
            mishaps: VecDeque::new(),
            loses_acknowledgements: false,
            interruptions: 0,
            wakers: Vec::new(),
        })))
    }

    pub fn connect(&self, agent: Agent) -> Connection {
        let interruptions = self.queue().interruptions;
        Connection { post: self.clone(), agent, fetched: 0, interruptions, publishing: Vec::new() }
    }

    /// Stores a parcel, as any other client could.
    pub fn put(&self, receiver: &'static str, text: impl Into<Bytes>) {
        self.queue().store(receiver.into(), text.into());
    }

    /// How many parcels have not been acknowledged.
    pub fn waiting(&self) -> usize {
        self.queue().parcels.len()
    }

    /// Fails the next publications.
    pub fn fail(&self, mishaps: impl IntoIterator<Item = Mishap>) {
        self.queue().mishaps.extend(mishaps);
    }

    pub fn lose_acknowledgements(&self, loses: bool) {
        self.queue().loses_acknowledgements = loses;
    }

    /// Has every connection start again from its oldest parcel.
    pub fn interrupt(&self) {
        let mut queue = self.queue();
        queue.interruptions += 1;
        queue.wakers.drain(..).for_each(Waker::wake);
    }

    fn queue(&self) -> MutexGuard<'_, Queue> {
        self.0.lock().unwrap()
    }
}

impl Queue {
    fn store(&mut self, receiver: Agent, text: Bytes) {
        self.last_sequence += 1;
        self.parcels.insert(self.last_sequence, (receiver, text));
        self.wakers.drain(..).for_each(Waker::wake);
    }

    fn take(&mut self, Publication { receiver, id, text }: Publication) -> Result<(), Error> {
        assert!(text.len() <= self.limits.payload, "a parcel of {} bytes", text.len());
        let held: usize = self.parcels.values().map(|(_, text)| text.len()).sum();
        let is_full = held + text.len() > self.limits.stream;
        let mishap = self.mishaps.pop_front().or(is_full.then_some(Mishap::Refused));
        if !is_full && mishap != Some(Mishap::Refused) && self.known_ids.insert(id) {
            self.store(receiver, text);
        }
        mishap
            .map_or(Ok(()), |it| Err(failure(&format!("send to `{receiver}`"), &format!("{it:?}"))))
    }
}

fn failure(action: &str, why: &str) -> Error {
    Error::Server { action: action.into(), source: why.into() }
}

pub struct Connection {
    post: Post,
    agent: Agent,
    /// The last parcel that was handed out.
    fetched: u64,
    interruptions: u64,
    publishing: Vec<(Publication, Pin<Box<Sleep>>)>,
}

impl Transport for Connection {
    fn limits(&self) -> Limits {
        self.post.queue().limits
    }

    fn poll_arrival(&mut self, cx: &mut Context<'_>) -> Poll<Arrival> {
        let mut queue = self.post.queue();
        if self.interruptions != queue.interruptions {
            (self.interruptions, self.fetched) = (queue.interruptions, 0);
            return Poll::Ready(Arrival::Interrupted(failure("receive", "interrupted")));
        }
        let next = queue.parcels.range(self.fetched + 1..).find(|(_, it)| it.0 == self.agent);
        let Some((&sequence, (_, text))) = next else {
            queue.wakers.push(cx.waker().clone());
            return Poll::Pending;
        };
        self.fetched = sequence;
        Poll::Ready(Arrival::Parcel(Parcel {
            text: text.clone(),
            position: Position { sequence, published: sequence.into() },
            receipt: Some(sequence.to_string().into()),
        }))
    }

    fn acknowledge(&mut self, receipts: Vec<Receipt>) {
        let mut queue = self.post.queue();
        if !queue.loses_acknowledgements {
            receipts.iter().for_each(|it| _ = queue.parcels.remove(&it.parse().unwrap()));
        }
    }

    fn publish(&mut self, publication: Publication, pause: Duration) {
        self.publishing.push((publication, Box::pin(sleep(pause))));
    }

    fn poll_published(&mut self, cx: &mut Context<'_>) -> Poll<(Agent, Result<(), Error>)> {
        let due = self.publishing.iter_mut().position(|it| it.1.as_mut().poll(cx).is_ready());
        let Some((publication, _)) = due.map(|index| self.publishing.remove(index)) else {
            return Poll::Pending;
        };
        Poll::Ready((publication.receiver, self.post.queue().take(publication)))
    }

    fn close(self: Box<Self>) -> Pin<Box<dyn Future<Output = ()> + Send>> {
        Box::pin(async {})
    }
}
