//! Publishes an agent's messages, in order for each receiver, until the server has them.
//!
//! One parcel is on its way to each receiver at a time, so a repeated one cannot be overtaken.
//! What is posted meanwhile gathers in the next, which keeps that rule from costing throughput.

use std::collections::{HashMap, VecDeque};
use std::mem;
use std::sync::Arc;
use std::task::{Context, Poll};

use fsm_engine::Agent;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::time::sleep;

use super::error::Error;
use super::link::{Link, RETRY_PAUSE};
use super::stamp::Stamp;
use super::transport::{Bytes, Publication, Published};

/// Messages share a parcel up to this size. It is what a receiver gets in one round trip to the
/// server, and with parcels much smaller the server spends most of its time collecting garbage.
const PARCEL_BYTES: usize = 1 << 20;

/// `T` is what the caller wants back when a message has been stored.
pub(super) struct Outbox<T> {
    /// The size up to which messages share a parcel.
    room: usize,
    /// The receivers for which something is waiting or on its way.
    lanes: HashMap<Agent, Lane<T>>,
    /// Those among them for which nothing is on its way.
    idle: Vec<Agent>,
    link: Arc<Link>,
    /// That of the last parcel.
    stamp: Stamp,
    /// Each parcel's task gives its receiver here, once the server has it.
    stored: (UnboundedSender<Agent>, UnboundedReceiver<Agent>),
}

struct Lane<T> {
    on_its_way: Vec<T>,
    waiting: VecDeque<(Vec<u8>, Vec<T>)>,
}

impl<T> Outbox<T> {
    pub fn new(link: Arc<Link>) -> Self {
        let limits = link.transport.limits();
        Self {
            // A parcel that is larger than the stream would be refused for ever.
            room: PARCEL_BYTES.min(limits.payload).min(limits.stream / 4),
            lanes: HashMap::new(),
            idle: Vec::new(),
            link,
            stamp: Stamp::first(),
            stored: unbounded_channel(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.lanes.is_empty()
    }

    /// How many the server does not have yet.
    #[cfg(feature = "metrics")]
    pub fn messages(&self) -> usize {
        let of_lane = |lane: &Lane<T>| {
            lane.on_its_way.len()
                + lane.waiting.iter().map(|(_, tokens)| tokens.len()).sum::<usize>()
        };
        self.lanes.values().map(of_lane).sum()
    }

    pub fn post(&mut self, receiver: Agent, text: &[u8], token: T) {
        let lane = self.lanes.entry(receiver).or_insert_with(|| {
            self.idle.push(receiver);
            Lane { on_its_way: Vec::new(), waiting: VecDeque::new() }
        });
        match lane.waiting.back_mut() {
            Some((parcel, tokens)) if parcel.len() + text.len() <= self.room => {
                parcel.extend_from_slice(text);
                tokens.push(token);
            }
            _ => lane.waiting.push_back((text.into(), vec![token])),
        }
    }

    /// Sends off what has been posted to receivers for which nothing is on its way.
    pub fn dispatch(&mut self) {
        for receiver in mem::take(&mut self.idle) {
            self.launch_next(receiver);
        }
    }

    /// Follows a parcel that the server has taken with the next, and gives its tokens.
    pub fn poll_stored(&mut self, cx: &mut Context<'_>) -> Option<Vec<T>> {
        let Poll::Ready(Some(receiver)) = self.stored.1.poll_recv(cx) else { return None };
        let tokens = self.lanes.get_mut(&receiver).map(|lane| mem::take(&mut lane.on_its_way));
        self.launch_next(receiver);
        tokens
    }

    fn launch_next(&mut self, receiver: Agent) {
        let Some(lane) = self.lanes.get_mut(&receiver) else { return };
        let Some((text, tokens)) = lane.waiting.pop_front() else {
            self.lanes.remove(&receiver);
            return;
        };
        lane.on_its_way = tokens;
        self.stamp.number += 1;
        let (link, stamp, stored) = (Arc::clone(&self.link), self.stamp, self.stored.0.clone());
        self.link.transport.spawn(Box::pin(async move {
            tokio::select! {
                biased;
                () = stored.closed() => {}
                () = publish(&link, receiver, stamp, text.into()) => stored.send(receiver).unwrap_or(()),
            }
        }));
    }
}

/// Repeats a parcel until the server has it.
async fn publish(link: &Link, receiver: Agent, stamp: Stamp, text: Bytes) {
    let mut attempt = 0;
    loop {
        link.held().await;
        let publication = Publication { receiver, id: stamp.id(attempt), text: text.clone() };
        let trouble = match link.transport.publish(publication).await {
            Ok(Published::As(1..)) => return,
            // The id may never be taken now. If it is after all, the receiver knows the stamp.
            Ok(Published::As(0) | Published::IdInUse) => {
                attempt += 1;
                let why = "the stream has not stored an earlier attempt";
                Error::server(format!("send to `{receiver}`"), why)
            }
            Err(error) => error,
        };
        link.troubles.send(trouble).await.ok();
        sleep(RETRY_PAUSE).await;
    }
}
