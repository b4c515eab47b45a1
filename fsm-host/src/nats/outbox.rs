//! Publishes an agent's messages, in order for each receiver, until the server has them.
//!
//! One parcel is on its way to each receiver at a time, so a repeated one cannot be overtaken.
//! What is posted meanwhile gathers in the next, which keeps that rule from costing throughput.

use std::collections::{HashMap, VecDeque};
use std::hash::{BuildHasher, RandomState};
use std::mem;
use std::time::Duration;

use async_nats::jetstream::context::PublishError;
use async_nats::jetstream::message::PublishMessage;
use async_nats::jetstream::stream;
use async_nats::{Subject, jetstream};
use bytes::Bytes;
use fsm_engine::Agent;
use tokio::task::JoinSet;

use super::{Error, Network, RETRY_PAUSE};

/// Messages share a parcel up to this size. It is what a receiver gets in one round trip to the
/// server, and with parcels much smaller the server spends most of its time collecting garbage.
const PARCEL_BYTES: usize = 1 << 20;
/// The server's limit covers headers too: here, one id.
const HEADER_BYTES: usize = 128;

/// `T` is what the caller wants back when a message has been stored.
pub(super) struct Outbox<T> {
    network: Network,
    jetstream: jetstream::Context,
    largest_payload: usize,
    /// The size up to which messages share a parcel.
    room: usize,
    /// The receivers for which something is waiting or on its way.
    lanes: HashMap<Agent, VecDeque<Parcel<T>>>,
    /// Those among them for which nothing is on its way.
    idle: Vec<Agent>,
    flights: JoinSet<(Flight<T>, Result<(), PublishError>)>,
    /// With a count, this makes the ids by which the server knows a repeated parcel.
    session: u64,
    launched: u64,
}

struct Parcel<T> {
    text: Vec<u8>,
    tokens: Vec<T>,
}

struct Flight<T> {
    receiver: Agent,
    subject: Subject,
    message: PublishMessage,
    tokens: Vec<T>,
}

impl<T: Send + 'static> Outbox<T> {
    pub fn new(network: Network, jetstream: jetstream::Context, stream: &stream::Config) -> Self {
        // A stream's limit is negative or zero if it has none.
        let limit = |it: i64| usize::try_from(it).ok().filter(|&it| it > 0).unwrap_or(usize::MAX);
        let largest = jetstream.client().max_payload().min(limit(stream.max_message_size.into()));
        let largest_payload = largest.saturating_sub(HEADER_BYTES);
        Self {
            network,
            jetstream,
            largest_payload,
            // A parcel that is larger than the stream would be refused for ever.
            room: PARCEL_BYTES.min(largest_payload).min(limit(stream.max_bytes) / 4),
            lanes: HashMap::new(),
            idle: Vec::new(),
            flights: JoinSet::new(),
            session: RandomState::new().hash_one(()),
            launched: 0,
        }
    }

    pub fn largest_payload(&self) -> usize {
        self.largest_payload
    }

    pub fn is_empty(&self) -> bool {
        self.lanes.is_empty()
    }

    pub fn post(&mut self, receiver: Agent, text: &[u8], token: T) {
        let lane = self.lanes.entry(receiver).or_insert_with(|| {
            self.idle.push(receiver);
            VecDeque::new()
        });
        match lane.back_mut() {
            Some(parcel) if parcel.text.len() + text.len() <= self.room => {
                parcel.text.extend_from_slice(text);
                parcel.tokens.push(token);
            }
            _ => lane.push_back(Parcel { text: text.into(), tokens: Vec::from([token]) }),
        }
    }

    /// Sends off what has been posted to receivers for which nothing is on its way.
    pub fn dispatch(&mut self) {
        for receiver in mem::take(&mut self.idle) {
            self.launch_next(receiver);
        }
    }

    /// Waits until the server has a parcel, and gives its tokens; or until an attempt fails, which
    /// is then repeated. Nothing is lost if the future is dropped.
    pub async fn next(&mut self) -> Result<Vec<T>, Error> {
        let Some(Ok((flight, result))) = self.flights.join_next().await else {
            return std::future::pending().await;
        };
        match result {
            Ok(()) => {
                self.launch_next(flight.receiver);
                Ok(flight.tokens)
            }
            Err(error) => {
                let error = Error::server(format!("send to `{}`", flight.receiver), error);
                self.launch(flight, RETRY_PAUSE);
                Err(error)
            }
        }
    }

    fn launch_next(&mut self, receiver: Agent) {
        let Some(parcel) = self.lanes.get_mut(&receiver).and_then(VecDeque::pop_front) else {
            self.lanes.remove(&receiver);
            return;
        };
        self.launched += 1;
        let id = format!("{:016x}-{}", self.session, self.launched);
        let message = PublishMessage::build().message_id(id).payload(Bytes::from(parcel.text));
        let subject = self.network.subject(receiver).into();
        self.launch(Flight { receiver, subject, message, tokens: parcel.tokens }, Duration::ZERO);
    }

    fn launch(&mut self, flight: Flight<T>, pause: Duration) {
        let jetstream = self.jetstream.clone();
        self.flights.spawn(async move {
            if !pause.is_zero() {
                tokio::time::sleep(pause).await;
            }
            let (subject, message) = (flight.subject.clone(), flight.message.clone());
            let stored = async { jetstream.send_publish(subject, message).await?.await };
            let result = stored.await.map(drop);
            (flight, result)
        });
    }
}
