//! Publishes an agent's messages, in order for each receiver, until the server has them.
//!
//! One parcel is on its way to each receiver at a time, so a repeated one cannot be overtaken.
//! What is posted meanwhile gathers in the next, which keeps that rule from costing throughput.

use std::collections::{HashMap, VecDeque};
use std::hash::{BuildHasher, RandomState};
use std::mem;
use std::time::Duration;

use fsm_engine::Agent;

use super::transport::{Limits, Publication, RETRY_PAUSE, Transport};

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
    /// With a count, this makes the ids by which the server knows a repeated parcel.
    session: u64,
    launched: u64,
}

struct Lane<T> {
    on_its_way: Option<(Publication, Vec<T>)>,
    waiting: VecDeque<(Vec<u8>, Vec<T>)>,
}

impl<T> Outbox<T> {
    pub fn new(limits: Limits) -> Self {
        Self {
            // A parcel that is larger than the stream would be refused for ever.
            room: PARCEL_BYTES.min(limits.payload).min(limits.stream / 4),
            lanes: HashMap::new(),
            idle: Vec::new(),
            session: RandomState::new().hash_one(()),
            launched: 0,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.lanes.is_empty()
    }

    pub fn post(&mut self, receiver: Agent, text: &[u8], token: T) {
        let lane = self.lanes.entry(receiver).or_insert_with(|| {
            self.idle.push(receiver);
            Lane { on_its_way: None, waiting: VecDeque::new() }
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
    pub fn dispatch(&mut self, transport: &mut dyn Transport) {
        for receiver in mem::take(&mut self.idle) {
            self.launch_next(receiver, transport);
        }
    }

    /// Follows a parcel that the server has taken with the next, and gives its tokens.
    pub fn stored(&mut self, receiver: Agent, transport: &mut dyn Transport) -> Vec<T> {
        let stored = self.lanes.get_mut(&receiver).and_then(|lane| lane.on_its_way.take());
        self.launch_next(receiver, transport);
        stored.map(|(_, tokens)| tokens).unwrap_or_default()
    }

    /// Repeats a parcel that the server may not have taken.
    pub fn repeat(&mut self, receiver: Agent, transport: &mut dyn Transport) {
        if let Some(Lane { on_its_way: Some((publication, _)), .. }) = self.lanes.get(&receiver) {
            transport.publish(publication.clone(), RETRY_PAUSE);
        }
    }

    fn launch_next(&mut self, receiver: Agent, transport: &mut dyn Transport) {
        let Some(lane) = self.lanes.get_mut(&receiver) else { return };
        let Some((text, tokens)) = lane.waiting.pop_front() else {
            self.lanes.remove(&receiver);
            return;
        };
        self.launched += 1;
        let id = format!("{:016x}-{}", self.session, self.launched);
        let publication = Publication { receiver, id, text: text.into() };
        transport.publish(publication.clone(), Duration::ZERO);
        lane.on_its_way = Some((publication, tokens));
    }
}
