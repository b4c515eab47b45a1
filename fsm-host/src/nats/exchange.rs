//! A network as the wire of an agent's round: messages into parcels, and out of them.

use std::collections::VecDeque;
use std::fmt;
use std::sync::Arc;
use std::task::{Context, Poll};

use fsm_engine::{Agent, Envelope, Protocol};
use fsm_kqml::{self as kqml, Codec, Message, Value};
use tokio::sync::mpsc;
use tokio::time::Instant;

use super::claim::Holder;
use super::error::Error;
use super::inbox::Inbox;
use super::link::{Link, Standing};
use super::member::Member;
use super::network::Network;
use super::notice::Notice;
use super::outbox::Outbox;
use super::stamp::{Received, Stamp};
use super::transport::{Parcel, Transport};
use crate::round::{EnvelopeOf, Storage, Wire};

/// A round takes no further parcel once it has had this many bytes.
const ROUND_BYTES: usize = 512 << 10;
/// How many failures wait for a host that is not running its agent.
const WAITING_TROUBLES: usize = 64;
/// The key by which a store knows a message that its sender has repeated.
const MESSAGE_ID: &str = "message-id";

/// A notice, with the id of the report that it is about.
pub(super) type Noticed<S> = (Option<<S as Storage>::OutputId>, Notice<<S as Storage>::Protocol>);

/// An agent's place on a [`Network`]. It is part of the type of a driver that has joined one.
pub struct Exchange<S: Storage> {
    network: Network,
    link: Arc<Link>,
    codec: Codec<<S::Protocol as Protocol>::Message>,
    outbox: Outbox<S::OutputId>,
    inbox: Inbox,
    troubles: mpsc::Receiver<Error>,
    /// What the next round will receive.
    arrived: VecDeque<Parcel>,
    /// How many messages of the first had run when the lease ran out.
    begun: usize,
    received: Received,
    /// How many parcels have run, if any message has since the last acknowledgement.
    unacknowledged: Option<usize>,
    pub(super) notices: VecDeque<Noticed<S>>,
}

impl<S: Member> Exchange<S> {
    /// Takes the agent's name, and subscribes to its parcels.
    pub(crate) fn open<T: Transport + 'static>(
        network: &Network,
        transport: T,
        storage: &S,
    ) -> impl Future<Output = Result<Self, Error>> + use<S, T> {
        let (agent, store) = (storage.coordinator().agent(), storage.identity());
        let (network, (sender, troubles)) = (network.clone(), mpsc::channel(WAITING_TROUBLES));
        let link = Arc::new(Link::new(agent, Box::new(transport), sender));
        async move {
            let starts_afresh = network.afresh.contains(&agent);
            let holder = Holder::take(Arc::clone(&link), store, starts_afresh).await?;
            let inbox = Inbox::open(&link, holder).await?;
            Ok(Self {
                network,
                codec: Codec::with_max_bytes(link.transport.limits().payload),
                outbox: Outbox::new(Arc::clone(&link)),
                link,
                inbox,
                troubles,
                arrived: VecDeque::new(),
                begun: 0,
                received: Received::default(),
                unacknowledged: None,
                notices: VecDeque::new(),
            })
        }
    }

    pub(crate) fn close(self) -> impl Future<Output = ()> + Send + use<S> {
        self.inbox.close()
    }

    /// Runs a parcel's messages up to the end of the lease, and tells whether that was all.
    fn unpack(&mut self, parcel: &Parcel, storage: &mut S, until: Instant) -> bool {
        let stamp = parcel.id.as_deref().and_then(Stamp::of);
        if stamp.is_some_and(|stamp| self.received.has(stamp)) {
            return true;
        }
        let codec = self.codec.clone();
        for (index, item) in codec.read_all(&parcel.text).enumerate().skip(self.begun) {
            if Instant::now() >= until {
                self.begun = index;
                return false;
            }
            let mut is_new = |sender: Agent, id: Option<&Value>| {
                let id = match (id.and_then(Value::as_str), stamp) {
                    (Some(id), _) => ["nats", sender.as_str(), id].join("\0"),
                    (None, Some(stamp)) => format!("nats {} {index}", stamp.id(0)),
                    (None, None) => {
                        format!("nats {} {} {index}", parcel.sequence, parcel.published)
                    }
                };
                storage.admit(id.as_bytes())
            };
            match item {
                Ok(message) => {
                    if !S::IS_DURABLE
                        || is_new(message.envelope.from.agent, message.get(MESSAGE_ID))
                    {
                        let id = message.get(MESSAGE_ID).and_then(Value::as_str).map(String::from);
                        storage.receive(&id.unwrap_or_default(), message.envelope);
                    }
                }
                Err(error) => match error.signal() {
                    Some(signal) if !is_new(signal.from.agent, signal.get(MESSAGE_ID)) => {}
                    Some(signal) => self.notices.push_back((None, Notice::Signal(signal.clone()))),
                    None => self.notices.push_back((None, Notice::Unreadable(error))),
                },
            }
        }
        self.begun = 0;
        stamp.into_iter().for_each(|stamp| self.received.note(stamp));
        true
    }
}

impl<S: Member> Wire<S> for Exchange<S> {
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
            let cause = match to.machine {
                Some(_) => "it names a machine of a split agent, and not the worker that has it",
                None => "it is a broadcast to a split agent; send it to each of the workers",
            };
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
        self.outbox.dispatch();
    }

    fn poll_permit(&mut self, cx: &mut Context<'_>) -> Poll<Result<(), Error>> {
        match self.link.watch(cx) {
            Standing::Held { .. } => Poll::Ready(Ok(())),
            // Another process may be running the same parcels.
            Standing::CutOff if self.unacknowledged.is_some() => Poll::Pending,
            Standing::CutOff => Poll::Ready(Ok(())),
            Standing::Unknown => Poll::Pending,
            Standing::Ended(error) => Poll::Ready(Err(error)),
        }
    }

    fn receive(&mut self, storage: &mut S) -> Result<(), Error> {
        while !self.arrived.is_empty()
            && let Standing::Held { until } = self.link.standing()
            && let Some(parcel) = self.arrived.pop_front()
        {
            let is_done = self.unpack(&parcel, storage, until);
            *self.unacknowledged.get_or_insert(0) += usize::from(is_done);
            if !is_done {
                self.arrived.push_front(parcel);
                break;
            }
        }
        Ok(())
    }

    fn acknowledge(&mut self) {
        if let Some(count) = self.unacknowledged.take() {
            self.inbox.acknowledge(count);
        }
    }

    fn has_work(&self) -> bool {
        !self.notices.is_empty()
    }

    fn is_flushed(&self) -> bool {
        self.outbox.is_empty()
    }

    #[cfg(feature = "metrics")]
    fn backlog(&self) -> usize {
        self.outbox.messages()
    }

    fn poll_arrivals(&mut self, cx: &mut Context<'_>) -> bool {
        let mut bytes: usize = self.arrived.iter().map(|parcel| parcel.text.len()).sum();
        while bytes < ROUND_BYTES
            && let Some(parcel) = self.inbox.poll_parcel(cx)
        {
            bytes += parcel.text.len();
            self.arrived.push_back(parcel);
        }
        !self.arrived.is_empty() && self.link.poll_held(cx).is_ready()
    }

    fn poll_dispatched(&mut self, storage: &mut S, cx: &mut Context<'_>) -> bool {
        let mut has_news = false;
        while let Some(stored) = self.outbox.poll_stored(cx) {
            has_news = true;
            stored.into_iter().for_each(|id| storage.confirm(id));
        }
        while let Poll::Ready(Some(trouble)) = self.troubles.poll_recv(cx) {
            has_news = true;
            self.notices.push_back((None, Notice::Retrying(trouble)));
        }
        has_news
    }

    fn report_notices(&mut self, storage: &mut S) {
        for (id, notice) in self.notices.drain(..) {
            notice.into_reports(|report| storage.coordinator_mut().push_report(report));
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
