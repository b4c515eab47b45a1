//! A network as the wire of an agent's round: messages into parcels, and out of them.

use std::collections::VecDeque;
use std::task::{Context, Poll};
use std::{fmt, mem};

use fsm_engine::{Agent, Envelope, Input, Mail, Protocol};
use fsm_kqml::{self as kqml, Codec, Message, Value};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::error::Error;
use super::member::Member;
use super::network::Network;
use super::notice::Notice;
use super::outbox::Outbox;
use super::transport::{Arrival, Parcel, Position, Receipt, Transport};
use crate::round::{EnvelopeOf, Storage, Wire};
use crate::{DeadReason, Report};

/// A round takes no further parcel once it has had this many bytes.
const ROUND_BYTES: usize = 512 << 10;
/// The key by which a store knows a message that its sender has repeated.
const MESSAGE_ID: &str = "message-id";

/// A notice, with the id of the report that it is about.
pub(super) type Noticed<S> = (Option<<S as Storage>::OutputId>, Notice<<S as Storage>::Protocol>);

/// An agent's place on a [`Network`]. It is part of the type of a driver that has joined one.
pub struct Exchange<S: Storage> {
    network: Network,
    transport: Box<dyn Transport>,
    codec: Codec<<S::Protocol as Protocol>::Message>,
    outbox: Outbox<S::OutputId>,
    /// What the next round will receive.
    arrived: Vec<Arrival>,
    /// The last parcel that was received.
    newest: Position,
    /// Of the parcels that were received since the last acknowledgement.
    receipts: Vec<Receipt>,
    pub(super) notices: VecDeque<Noticed<S>>,
}

impl<S: Member<Protocol: Protocol<Message: Serialize + DeserializeOwned>>> Exchange<S> {
    pub(crate) fn new(network: &Network, transport: impl Transport + 'static) -> Self {
        let limits = transport.limits();
        Self {
            network: network.clone(),
            transport: Box::new(transport),
            codec: Codec::with_max_bytes(limits.payload),
            outbox: Outbox::new(limits),
            arrived: Vec::new(),
            newest: Position::default(),
            receipts: Vec::new(),
            notices: VecDeque::new(),
        }
    }

    pub(crate) fn close(self) -> impl Future<Output = ()> + Send + use<S> {
        self.transport.close()
    }

    fn unpack(&mut self, parcel: Parcel, storage: &mut S) {
        self.receipts.extend(parcel.receipt);
        let Position { sequence, published } = parcel.position;
        // After an interruption, parcels come again whose acknowledgements were lost.
        if sequence <= self.newest.sequence && published <= self.newest.published {
            return;
        }
        self.newest = parcel.position;
        for (index, item) in self.codec.clone().read_all(&parcel.text).enumerate() {
            match item {
                Ok(message) => {
                    let id = || match message.get(MESSAGE_ID).and_then(Value::as_str) {
                        Some(id) => ["nats", message.envelope.from.agent.as_str(), id].join("\0"),
                        None => format!("nats {sequence} {published} {index}"),
                    };
                    if !S::IS_DURABLE || storage.admit(id().as_bytes()) {
                        storage.coordinator_mut().handle_message(message.envelope);
                    }
                }
                Err(error) => self.notices.push_back((None, Notice::Unreadable(error))),
            }
        }
    }
}

impl<S: Member<Protocol: Protocol<Message: Serialize + DeserializeOwned>>> Wire<S> for Exchange<S> {
    type Error = Error;

    fn storage_failed(error: S::Error) -> Error {
        error.into()
    }

    fn carries(&self, _: Agent, to: Agent) -> bool {
        to != Agent::HOST
    }

    fn post(&mut self, id: S::OutputId, envelope: EnvelopeOf<S>) {
        let envelope = self.network.address::<S::Protocol>(envelope);
        let Envelope { from, to, body } = &envelope;
        let line = if self.network.is_split(to.agent) {
            let cause = "it names a machine of a split agent, and not the worker that has it";
            Err(kqml::Error::new(kqml::ErrorKind::Address, cause))
        } else {
            let mut message = Message::from(Envelope::new(from, to, body));
            if S::IS_DURABLE {
                message.others.push((MESSAGE_ID.into(), Value::Word(id.to_string())));
            }
            self.codec.line(message)
        };
        match line {
            Ok(line) => self.outbox.post(to.agent, line.as_bytes(), id),
            Err(error) => {
                self.notices.push_back((Some(id), Notice::Unsendable { envelope, error }))
            }
        }
    }

    fn dispatch(&mut self) {
        self.outbox.dispatch(&mut *self.transport);
    }

    fn receive(&mut self, storage: &mut S) -> Result<(), Error> {
        for arrival in mem::take(&mut self.arrived) {
            match arrival {
                Arrival::Parcel(parcel) => self.unpack(parcel, storage),
                Arrival::Interrupted(error) => {
                    self.notices.push_back((None, Notice::Retrying(error)))
                }
                Arrival::Ended(error) => return Err(error),
            }
        }
        Ok(())
    }

    fn acknowledge(&mut self) {
        if !self.receipts.is_empty() {
            self.transport.acknowledge(mem::take(&mut self.receipts));
        }
    }

    fn has_work(&self) -> bool {
        !self.notices.is_empty()
    }

    fn is_flushed(&self) -> bool {
        self.outbox.is_empty()
    }

    fn poll_arrivals(&mut self, cx: &mut Context<'_>) -> bool {
        let mut bytes = 0;
        while bytes < ROUND_BYTES
            && let Poll::Ready(arrival) = self.transport.poll_arrival(cx)
        {
            bytes += match &arrival {
                Arrival::Parcel(parcel) => parcel.text.len(),
                Arrival::Interrupted(_) | Arrival::Ended(_) => ROUND_BYTES,
            };
            self.arrived.push(arrival);
        }
        !self.arrived.is_empty()
    }

    fn poll_dispatched(&mut self, storage: &mut S, cx: &mut Context<'_>) -> bool {
        let mut has_news = false;
        while let Poll::Ready((receiver, result)) = self.transport.poll_published(cx) {
            has_news = true;
            if let Err(error) = result {
                self.outbox.repeat(receiver, &mut *self.transport);
                self.notices.push_back((None, Notice::Retrying(error)));
            } else {
                let stored = self.outbox.stored(receiver, &mut *self.transport);
                stored.into_iter().for_each(|id| storage.confirm(id));
            }
        }
        has_news
    }

    fn report_notices(&mut self, storage: &mut S) {
        for (id, notice) in self.notices.drain(..) {
            let agent = storage.coordinator_mut();
            agent.push_report(Report::Network(notice.describe(|_| String::new())));
            if let Notice::Unsendable { envelope, .. } = notice {
                let (id, item) = (envelope.from.machine, Input::Message(Mail::seal(envelope)));
                agent.push_report(Report::DeadLetter { id, item, reason: DeadReason::Unsendable });
            }
            // One commit turns the message into its dead letter.
            id.into_iter().for_each(|id| storage.confirm(id));
        }
    }
}

impl<S: Storage> fmt::Debug for Exchange<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Exchange").field(&self.network).finish()
    }
}
