//! One agent on the network: rounds of input, timers and output.

use std::collections::VecDeque;
use std::fmt;
use std::time::Duration;
use std::vec::Vec;

use async_nats::jetstream;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::time::{Instant, sleep};
use tokio_util::bytes::BytesMut;
use tokio_util::codec::Decoder;

use super::inbox::{Arrival, Inbox, Parcel};
use super::outbox::Outbox;
use super::{Error, Network};
use crate::kqml::{self, Codec, Message};
use crate::{Agent, Coordinated, Coordinator, Envelope, Item, Protocol, Report, Time};

/// A round takes no further parcel once it has had this many bytes.
const ROUND_BYTES: usize = 512 << 10;
/// How long machines that poll wait after a round in which no rule fired.
const POLL_INTERVAL: Duration = Duration::from_millis(10);

/// Something that a [`Node`] hands to its host.
pub enum Notice<P: Protocol> {
    /// What the coordinator reports. The only messages here are those for the host.
    Report(Report<P>),
    /// Something arrived that is no message of this protocol. It will not come again.
    Unreadable(kqml::Error),
    /// A message cannot be sent, now or later.
    Unsendable {
        /// The message.
        envelope: Envelope<P::Message>,
        /// Why, such as its size.
        error: kqml::Error,
    },
    /// The server failed to do something, which the node will try again. Nothing is lost.
    Retrying(Error),
}

/// An agent that has joined a [`Network`]. It runs while its host awaits [`next`](Self::next).
pub struct Node<P: Protocol> {
    agent: Coordinator<P>,
    network: Network,
    inbox: Inbox,
    outbox: Outbox<()>,
    codec: Codec<P::Message>,
    notices: VecDeque<Notice<P>>,
    joined: (Instant, Time),
    next_poll: Time,
}

impl Network {
    /// Puts an agent on this network, under its coordinator's name.
    ///
    /// # Errors
    ///
    /// If the server refuses or does not answer, if the network is described otherwise there, or
    /// if another process runs the agent, which takes a few seconds to establish.
    pub async fn join<P: Coordinated>(
        &self,
        jetstream: jetstream::Context,
        agent: Coordinator<P>,
    ) -> Result<Node<P>, Error> {
        self.check_member(agent.agent())?;
        let stream = self.stream(&jetstream).await?;
        let inbox = Inbox::open(self, &jetstream, &stream, agent.agent()).await?;
        let stream_limit = stream.cached_info().config.max_message_size;
        let outbox = Outbox::new(self.clone(), jetstream, stream_limit);
        Ok(Node {
            joined: (Instant::now(), agent.now()),
            next_poll: agent.now(),
            agent,
            network: self.clone(),
            inbox,
            codec: Codec::with_max_bytes(outbox.largest_payload()),
            outbox,
            notices: VecDeque::new(),
        })
    }
}

impl<P: Coordinated<Message: Serialize + DeserializeOwned>> Node<P> {
    /// The agent.
    pub fn agent(&self) -> &Coordinator<P> {
        &self.agent
    }

    /// The agent, with its clock brought up to date, to start machines or give them events.
    pub fn agent_mut(&mut self) -> &mut Coordinator<P> {
        self.advance();
        &mut self.agent
    }

    /// Runs the agent until there is something for the host. Dropping the future loses nothing.
    ///
    /// # Errors
    ///
    /// If, while this process was cut off, another took the agent over or made the stream otherwise.
    pub async fn next(&mut self) -> Result<Notice<P>, Error> {
        loop {
            // A host that always has a notice waiting must not starve the client's tasks.
            tokio::task::coop::consume_budget().await;
            self.advance();
            self.settle();
            if let Some(notice) = self.notices.pop_front() {
                return Ok(notice);
            }
            let pause = self.pause();
            tokio::select! {
                arrival = self.inbox.next() => self.take_from(arrival)?,
                sent = self.outbox.next() => self.notices.extend(sent.err().map(Notice::Retrying)),
                () = sleep(pause.unwrap_or_default()), if pause.is_some() => {}
            }
        }
    }

    /// Waits until the server has every message that was sent, however long it is away. Gives the
    /// agent back, with the notices that the host has not had. Further input waits on the server.
    pub async fn leave(mut self) -> (Coordinator<P>, Vec<Notice<P>>) {
        self.settle();
        while !self.outbox.is_empty() {
            self.notices.extend(self.outbox.next().await.err().map(Notice::Retrying));
        }
        self.inbox.close().await;
        (self.agent, self.notices.into())
    }

    fn now(&self) -> Time {
        self.joined.1 + self.joined.0.elapsed()
    }

    /// Moves the clock, and runs due timers and polling machines.
    fn advance(&mut self) {
        let now = self.now();
        let polls = now >= self.next_poll;
        if !self.agent.run_round(now, polls) && polls {
            self.next_poll = now + POLL_INTERVAL;
        }
    }

    /// How long the agent can do without a round, if no input comes.
    fn pause(&self) -> Option<Duration> {
        let poll = self.agent.polls().then_some(self.next_poll);
        self.agent.next_deadline().into_iter().chain(poll).min().map(|wake| wake - self.now())
    }

    /// Runs `first`, and what has arrived behind it.
    fn take_from(&mut self, first: Arrival) -> Result<(), Error> {
        self.advance();
        let (mut next, mut bytes) = (Some(first), 0);
        while let Some(arrival) = next {
            match arrival {
                Arrival::Parcel(parcel) => {
                    bytes += parcel.text.len();
                    self.unpack(&parcel);
                }
                Arrival::Interrupted(error) => self.notices.push_back(Notice::Retrying(error)),
                Arrival::Ended(error) => return Err(error),
            }
            next = if bytes < ROUND_BYTES { self.inbox.try_next() } else { None };
        }
        Ok(())
    }

    fn unpack(&mut self, parcel: &Parcel) {
        let _ = parcel.place;
        let mut codec = self.codec.clone();
        let mut text = BytesMut::from(&parcel.text[..]);
        while let Ok(Some(item)) = codec.decode_eof(&mut text) {
            match item {
                Ok(message) => _ = self.agent.handle_message(message.envelope),
                Err(error) => self.notices.push_back(Notice::Unreadable(error)),
            }
        }
    }

    /// Ends a round: acknowledges its input, and releases its output.
    fn settle(&mut self) {
        self.inbox.acknowledge();
        while let Some(report) = self.agent.next_report() {
            match report {
                Report::Send(envelope) if envelope.to.agent != Agent::HOST => self.send(envelope),
                report => self.notices.push_back(Notice::Report(report)),
            }
        }
        self.outbox.dispatch();
    }

    fn send(&mut self, envelope: Envelope<P::Message>) {
        let envelope = self.network.address::<P>(envelope);
        let Envelope { from, to, body } = &envelope;
        let line = if self.network.is_split(to.agent) {
            let cause = "it names a machine of a split agent, and not the worker that has it";
            Err(kqml::Error::new(kqml::ErrorKind::Address, cause))
        } else {
            self.codec.line(Message::from(Envelope::new(from, to, body)))
        };
        match line {
            Ok(line) => self.outbox.post(to.agent, line.as_bytes(), ()),
            Err(error) => self.notices.push_back(Notice::Unsendable { envelope, error }),
        }
    }
}

impl<P: Coordinated> fmt::Debug for Node<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Node").field("agent", &self.agent).finish_non_exhaustive()
    }
}

/// One line for a log.
impl<P: Coordinated<Error: fmt::Display>> fmt::Display for Notice<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Report(report) => report.fmt(f),
            Self::Unreadable(error) => write!(f, "a message cannot be read: {error}"),
            Self::Unsendable { envelope: Envelope { to, body, .. }, error } => {
                write!(f, "`{}` cannot be sent to {to}: {error}", body.name())
            }
            Self::Retrying(error) => write!(f, "{error}; trying again"),
        }
    }
}
