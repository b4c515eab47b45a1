//! The fake server's state, and its answers.

use std::collections::{BTreeMap, VecDeque};
use std::task::Waker;
use std::time::Duration;

use fsm_runtime::Agent;
use fsm_runtime::nats::Error;
use fsm_runtime::nats::transport::{
    Bytes, Delivery, Entry, Limits, MOST_UNACKNOWLEDGED, Parcel, Publication, Published, Written,
};
use tokio::time::Instant;

use super::{Kind, Mishap};

const DUPLICATE_WINDOW: Duration = Duration::from_secs(120);
const ACK_WAIT: Duration = Duration::from_secs(30);

pub struct Queue {
    pub limits: Limits,
    pub kind: Kind,
    /// Counts the times that the stream was made again.
    pub stream: u64,
    /// Those that have not been acknowledged, by sequence number.
    pub parcels: BTreeMap<u64, (Agent, Parcel)>,
    /// The others, in the order of their acknowledgements.
    pub acknowledged: Vec<(Agent, Bytes)>,
    last_sequence: u64,
    /// Each with its parcel's number, or 0, and the end of its window.
    known_ids: BTreeMap<String, (u64, Instant)>,
    pub claims: BTreeMap<Agent, Entry>,
    pub consumers: BTreeMap<Agent, Consumer>,
    /// Numbers revisions and consumers.
    serial: u64,
    pub mishaps: VecDeque<Mishap>,
    pub loses_acknowledgements: bool,
    pub deliveries_to_lose: usize,
    pub has_no_room: bool,
}

#[derive(Default)]
pub struct Consumer {
    pub serial: u64,
    pub waker: Option<Waker>,
    pub is_subscribed: bool,
    /// The last parcel that was delivered for the first time.
    fetched: u64,
    deliveries: u64,
    /// When each that is not acknowledged comes again.
    pending: BTreeMap<u64, Instant>,
}

pub fn failure(action: &str, why: &str) -> Error {
    Error::Server { action: action.into(), source: why.into() }
}

impl Queue {
    pub fn new(limits: Limits) -> Self {
        Self {
            limits,
            kind: Kind::Single,
            stream: 0,
            parcels: BTreeMap::new(),
            acknowledged: Vec::new(),
            last_sequence: 0,
            known_ids: BTreeMap::new(),
            claims: BTreeMap::new(),
            consumers: BTreeMap::new(),
            serial: 0,
            mishaps: VecDeque::new(),
            loses_acknowledgements: false,
            deliveries_to_lose: 0,
            has_no_room: false,
        }
    }

    pub fn store(&mut self, receiver: Agent, id: Option<String>, text: Bytes) -> u64 {
        let sequence = self.last_sequence + 1;
        // Each stream's times are its own, and before those of the one that it replaced.
        let published = u128::from(u64::MAX - (self.stream << 32)) + u128::from(sequence);
        self.insert(receiver, Parcel { text, id, sequence, published });
        sequence
    }

    pub fn insert(&mut self, receiver: Agent, parcel: Parcel) {
        self.last_sequence = parcel.sequence;
        self.parcels.insert(parcel.sequence, (receiver, parcel));
        self.consumers.get_mut(&receiver).into_iter().for_each(Consumer::wake);
    }

    pub fn publish(&mut self, publication: Publication, refuses: bool) -> Result<Published, Error> {
        let Publication { receiver, id, text } = publication;
        assert!(text.len() <= self.limits.payload, "a parcel of {} bytes", text.len());
        let now = Instant::now();
        match self.known_ids.get(&id).filter(|(_, end)| now < *end) {
            Some((0, _)) if self.kind == Kind::Replicated2_11 => return Ok(Published::IdInUse),
            Some(&(sequence, _)) => return Ok(Published::As(sequence)),
            None => {}
        }
        let held: usize = self.parcels.values().map(|(_, it)| it.text.len()).sum();
        if refuses || self.has_no_room || held + text.len() > self.limits.stream {
            if self.kind != Kind::Single {
                self.known_ids.insert(id, (0, now + DUPLICATE_WINDOW));
            }
            return Err(failure(&format!("send to `{receiver}`"), "refused"));
        }
        let sequence = self.store(receiver, Some(id.clone()), text);
        self.known_ids.insert(id, (sequence, now + DUPLICATE_WINDOW));
        Ok(Published::As(sequence))
    }

    pub fn write_claim(&mut self, agent: Agent, text: String, replaces: u64) -> Written {
        if self.has_no_room {
            return Written::NoRoom;
        } else if self.claims.get(&agent).map_or(0, |it| it.revision) != replaces {
            return Written::Overtaken;
        }
        self.serial += 1;
        self.claims.insert(agent, Entry { text, revision: self.serial, is_outdated: false });
        Written::As(self.serial)
    }

    /// Gives the serial number of the agent's new consumer.
    pub fn subscribe(&mut self, agent: Agent) -> u64 {
        self.serial += 1;
        let consumer = Consumer { serial: self.serial, is_subscribed: true, ..Consumer::default() };
        self.consumers.insert(agent, consumer).iter_mut().for_each(Consumer::wake);
        self.serial
    }

    /// The next delivery, or else the time at which one is repeated.
    pub fn deliver(&mut self, agent: Agent) -> Result<Delivery, Option<Instant>> {
        let (consumer, now) = (self.consumers.get_mut(&agent).ok_or(None)?, Instant::now());
        consumer.pending.retain(|sequence, _| self.parcels.contains_key(sequence));
        loop {
            let repeat = consumer.pending.iter().find(|(_, due)| **due <= now).map(|it| *it.0);
            let mut fresh = self.parcels.range(consumer.fetched + 1..).filter(|it| it.1.0 == agent);
            let has_room = consumer.pending.len() < MOST_UNACKNOWLEDGED;
            let next = repeat.or_else(|| fresh.next().filter(|_| has_room).map(|it| *it.0));
            let sequence = next.ok_or_else(|| consumer.pending.values().min().copied())?;
            consumer.fetched = consumer.fetched.max(sequence);
            consumer.deliveries += 1;
            consumer.pending.insert(sequence, now + ACK_WAIT);
            if self.deliveries_to_lose == 0 {
                let (parcel, receipt) = (self.parcels[&sequence].1.clone(), sequence.to_string());
                return Ok(Delivery {
                    count: consumer.deliveries,
                    parcel,
                    receipt: receipt.into(),
                });
            }
            self.deliveries_to_lose -= 1;
        }
    }

    /// As server 2.9 does, it asks neither whose parcel this is, nor which consumer delivered it.
    pub fn acknowledge(&mut self, agent: Agent, sequence: u64) {
        if let Some(consumer) = self.consumers.get_mut(&agent)
            && !self.loses_acknowledgements
        {
            let removed = self.parcels.remove(&sequence);
            self.acknowledged.extend(removed.map(|(receiver, parcel)| (receiver, parcel.text)));
            consumer.wake();
        }
    }

    pub fn repeat_deliveries(&mut self) {
        for consumer in self.consumers.values_mut() {
            consumer.pending.values_mut().for_each(|due| *due = Instant::now());
            consumer.wake();
        }
    }

    pub fn interrupt(&mut self) {
        self.consumers.values_mut().for_each(Consumer::wake);
        self.consumers.clear();
    }

    pub fn remake(&mut self) {
        self.interrupt();
        self.parcels.clear();
        self.known_ids.clear();
        self.claims.values_mut().for_each(|claim| claim.is_outdated = true);
        (self.stream, self.last_sequence) = (self.stream + 1, 0);
    }
}

impl Consumer {
    fn wake(&mut self) {
        self.waker.take().into_iter().for_each(Waker::wake);
    }
}
