//! One agent on the network: rounds of input, timers, a commit, and output.

use std::collections::VecDeque;
use std::fmt;
use std::time::Duration;

use async_nats::jetstream;
use fsm_engine::{Agent, Envelope, Protocol, Time};
use fsm_kqml::{self as kqml, Codec, Message, Value};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::time::{Instant, sleep};

use super::inbox::{Arrival, Inbox, Parcel, Place};
use super::outbox::Outbox;
use super::{Error, Member, Network, Notice};
use crate::Report;

/// A round takes no further parcel once it has had this many bytes.
const ROUND_BYTES: usize = 512 << 10;
/// How long machines that poll wait after a round in which no rule fired.
const POLL_INTERVAL: Duration = Duration::from_millis(10);
/// The key by which a store knows a message that its sender has repeated.
const MESSAGE_ID: &str = "message-id";

type MessageOf<M> = <<M as Member>::Protocol as Protocol>::Message;
type NoticeOf<M> = Notice<<M as Member>::Protocol>;

/// An agent that has joined a [`Network`]. It runs while its host awaits [`next`](Self::next).
pub struct Node<M: Member> {
    agent: M,
    network: Network,
    inbox: Inbox,
    outbox: Outbox<Option<M::OutputId>>,
    codec: Codec<MessageOf<M>>,
    notices: VecDeque<(Option<M::OutputId>, NoticeOf<M>)>,
    /// The id of the notice that the host is dealing with.
    handed_out: Option<M::OutputId>,
    joined: (Instant, Time),
    next_poll: Time,
}

impl Network {
    /// Puts a coordinator or a store on this network, under its agent's name.
    ///
    /// # Errors
    ///
    /// If the server refuses or does not answer, if the network is described otherwise there, or
    /// if another process runs the agent, which takes a few seconds to establish.
    pub async fn join<M: Member>(
        &self,
        jetstream: jetstream::Context,
        agent: M,
    ) -> Result<Node<M>, Error> {
        let (name, now) = (agent.coordinator().agent(), agent.coordinator().now());
        self.check_member(name)?;
        let stream = self.stream(&jetstream).await?;
        let inbox = Inbox::open(self, &jetstream, &stream, name).await?;
        let outbox = Outbox::new(self.clone(), jetstream, &stream.cached_info().config);
        Ok(Node {
            agent,
            network: self.clone(),
            inbox,
            codec: Codec::with_max_bytes(outbox.largest_payload()),
            outbox,
            notices: VecDeque::new(),
            handed_out: None,
            joined: (Instant::now(), now),
            next_poll: now,
        })
    }
}

impl<M: Member<Protocol: Protocol<Message: Serialize + DeserializeOwned>>> Node<M> {
    /// The agent.
    pub fn agent(&self) -> &M {
        &self.agent
    }

    /// The agent, with its clock brought up to date, to start machines or give them events.
    /// Leave its reports to the node.
    pub fn agent_mut(&mut self) -> &mut M {
        self.advance();
        &mut self.agent
    }

    /// Runs the agent until there is something for the host. Dropping the future loses nothing.
    ///
    /// A call confirms the notice before it to a store: until the next commit, a crash brings that
    /// notice again. A commit blocks the thread.
    ///
    /// # Errors
    ///
    /// If the store cannot commit; or if, while this process was cut off, another took the agent
    /// over or made the stream otherwise.
    pub async fn next(&mut self) -> Result<Notice<M::Protocol>, Error> {
        self.confirm_handed_out();
        loop {
            // A host that always has a notice waiting must not starve the client's tasks.
            tokio::task::coop::consume_budget().await;
            if self.notices.is_empty() {
                self.advance();
                self.settle()?;
            }
            if let Some((id, notice)) = self.notices.pop_front() {
                self.handed_out = id;
                return Ok(notice);
            }
            let pause = self.pause();
            tokio::select! {
                arrival = self.inbox.next() => self.take_from(arrival)?,
                sent = self.outbox.next() => self.note_sent(sent),
                () = sleep(pause.unwrap_or_default()), if pause.is_some() => {}
            }
        }
    }

    /// The store's id for the last notice, by which the host can tell a repeat after a crash.
    pub fn output_id(&self) -> Option<M::OutputId> {
        self.handed_out
    }

    /// Waits until the server has every message that was sent, however long it is away. A host
    /// that makes messages faster than they can leave calls this between batches.
    ///
    /// # Errors
    ///
    /// If the store cannot commit.
    pub async fn flush(&mut self) -> Result<(), Error> {
        self.settle()?;
        while !self.outbox.is_empty() {
            let sent = self.outbox.next().await;
            self.note_sent(sent);
        }
        Ok(())
    }

    /// [Flushes](Self::flush), and gives the agent back with the notices that the host has not
    /// had, which a store also keeps for its next opening. Further input waits on the server.
    ///
    /// # Errors
    ///
    /// If the store cannot commit.
    pub async fn leave(mut self) -> Result<(M, Vec<NoticeOf<M>>), Error> {
        self.confirm_handed_out();
        self.flush().await?;
        self.agent.commit()?;
        self.inbox.close().await;
        Ok((self.agent, self.notices.into_iter().map(|(_, notice)| notice).collect()))
    }

    fn now(&self) -> Time {
        self.agent.clock().unwrap_or_else(|| self.joined.1 + self.joined.0.elapsed())
    }

    /// Moves the clock, and runs due timers and polling machines.
    fn advance(&mut self) {
        let now = self.now();
        let polls = now >= self.next_poll;
        if !self.agent.coordinator_mut().run_round(now, polls) && polls {
            self.next_poll = now + POLL_INTERVAL;
        }
    }

    /// How long the agent can do without a round, if no input comes.
    fn pause(&self) -> Option<Duration> {
        let agent = self.agent.coordinator();
        let poll = agent.polls().then_some(self.next_poll);
        agent.next_deadline().into_iter().chain(poll).min().map(|wake| wake - self.now())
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
                Arrival::Interrupted(error) => self.tell(Notice::Retrying(error)),
                Arrival::Ended(error) => return Err(error),
            }
            next = if bytes < ROUND_BYTES { self.inbox.try_next() } else { None };
        }
        Ok(())
    }

    fn unpack(&mut self, parcel: &Parcel) {
        let Place { sequence, published } = parcel.place;
        for (index, item) in self.codec.clone().read_all(&parcel.text).enumerate() {
            match item {
                Ok(message) => {
                    let id = || match message.get(MESSAGE_ID).and_then(Value::as_str) {
                        Some(id) => ["nats", message.envelope.from.agent.as_str(), id].join("\0"),
                        None => format!("nats {sequence} {published} {index}"),
                    };
                    if self.agent.admit(id) {
                        self.agent.coordinator_mut().handle_message(message.envelope);
                    }
                }
                Err(error) => self.tell(Notice::Unreadable(error)),
            }
        }
    }

    /// Ends a round. Input is acknowledged, and output released, only after the commit.
    fn settle(&mut self) -> Result<(), Error> {
        self.agent.commit()?;
        self.inbox.acknowledge();
        while let Some((id, report)) = self.agent.released() {
            match report {
                Report::Send(mail) if mail.to.agent != Agent::HOST => self.send(id, mail),
                report => self.notices.push_back((id, Notice::Report(report))),
            }
        }
        self.outbox.dispatch();
        Ok(())
    }

    fn send(&mut self, id: Option<M::OutputId>, envelope: Envelope<MessageOf<M>>) {
        let envelope = self.network.address::<M::Protocol>(envelope);
        let Envelope { from, to, body } = &envelope;
        let line = if self.network.is_split(to.agent) {
            let cause = "it names a machine of a split agent, and not the worker that has it";
            Err(kqml::Error::new(kqml::ErrorKind::Address, cause))
        } else {
            let mut message = Message::from(Envelope::new(from, to, body));
            message.others.extend(id.map(|id| (MESSAGE_ID.into(), Value::Word(id.to_string()))));
            self.codec.line(message)
        };
        match line {
            Ok(line) => self.outbox.post(to.agent, line.as_bytes(), id),
            Err(error) => self.notices.push_back((id, Notice::Unsendable { envelope, error })),
        }
    }

    fn note_sent(&mut self, sent: Result<Vec<Option<M::OutputId>>, Error>) {
        match sent {
            Ok(ids) => ids.into_iter().flatten().for_each(|id| self.agent.confirm(id)),
            Err(error) => self.tell(Notice::Retrying(error)),
        }
    }

    fn confirm_handed_out(&mut self) {
        if let Some(id) = self.handed_out.take() {
            self.agent.confirm(id);
        }
    }

    fn tell(&mut self, notice: Notice<M::Protocol>) {
        self.notices.push_back((None, notice));
    }
}

impl<M: Member + fmt::Debug> fmt::Debug for Node<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Node").field("agent", &self.agent).finish_non_exhaustive()
    }
}
