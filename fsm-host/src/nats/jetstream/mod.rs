//! The transport of a real server.

mod consumer;
mod streams;

use std::error::Error as _;
use std::sync::{Mutex, MutexGuard, PoisonError};

use async_nats::jetstream::context::PublishError;
use async_nats::jetstream::message::PublishMessage;
use async_nats::jetstream::stream::{LastRawMessageErrorKind, Stream};
use async_nats::jetstream::{self, ErrorCode};
use fsm_engine::Agent;

use self::consumer::{CLAIMED, Consumer};
use super::error::Error;
use super::network::{Network, escaped};
use super::transport::{
    Entry, Limits, Publication, Published, Reply, Subscription, Transport, Written,
};

/// The server's limit covers headers too: here, one id.
const HEADER_BYTES: usize = 128;

struct Connection {
    network: Network,
    jetstream: jetstream::Context,
    agent: Agent,
    claims: Stream,
    /// The stream of parcels as it was last seen, and whether this process has subscribed to it.
    parcels: Mutex<(Stream, bool)>,
}

impl Network {
    /// Opens the network's streams for `agent`.
    pub(crate) async fn connect(
        &self,
        jetstream: jetstream::Context,
        agent: Agent,
    ) -> Result<impl Transport + use<>, Error> {
        self.check_member(agent)?;
        let parcels = streams::open(&jetstream, streams::parcels(self)).await?;
        let replicas = parcels.cached_info().config.num_replicas;
        let claims = streams::open(&jetstream, streams::claims(self, replicas)).await?;
        let parcels = Mutex::new((parcels, false));
        Ok(Connection { network: self.clone(), jetstream, agent, claims, parcels })
    }
}

impl Connection {
    fn parcels(&self) -> MutexGuard<'_, (Stream, bool)> {
        self.parcels.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn claim_subject(&self) -> String {
        self.network.subject(self.agent) + ".claim"
    }

    /// Gives the message's number in its stream.
    async fn send(&self, subject: String, message: PublishMessage) -> Result<u64, PublishError> {
        Ok(self.jetstream.send_publish(subject, message).await?.await?.sequence)
    }
}

/// The server's reason for a refusal.
fn code(error: &PublishError) -> Option<ErrorCode> {
    Some(error.source()?.downcast_ref::<jetstream::Error>()?.error_code())
}

impl Transport for Connection {
    fn limits(&self) -> Limits {
        let parcels = self.parcels();
        let config = &parcels.0.cached_info().config;
        // A stream's limit is negative or zero if it has none.
        let limit = |it: i64| usize::try_from(it).ok().filter(|&it| it > 0).unwrap_or(usize::MAX);
        let largest = limit(config.max_message_size.into());
        let largest = self.jetstream.client().max_payload().min(largest);
        Limits { payload: largest.saturating_sub(HEADER_BYTES), stream: limit(config.max_bytes) }
    }

    fn read_claim(&self) -> Reply<'_, Option<Entry>> {
        Box::pin(async {
            let found = self.claims.get_last_raw_message_by_subject(&self.claim_subject()).await;
            match found.map_err(|error| (error.kind(), error)) {
                Ok(message) => Ok(Some(Entry {
                    text: String::from_utf8_lossy(&message.payload).into(),
                    revision: message.sequence,
                    is_outdated: message.time < self.parcels().0.cached_info().created,
                })),
                Err((LastRawMessageErrorKind::NoMessageFound, _)) => Ok(None),
                Err((LastRawMessageErrorKind::JetStream(error), _))
                    if error.error_code() == ErrorCode::STREAM_NOT_FOUND =>
                {
                    let config = self.claims.cached_info().config.clone();
                    streams::open(&self.jetstream, config).await.map(|_| None)
                }
                Err((_, error)) => {
                    Err(Error::server(format!("read the claim to `{}`", self.agent), error))
                }
            }
        })
    }

    fn write_claim(&self, text: String, replaces: u64) -> Reply<'_, Written> {
        let message = PublishMessage::build().expected_last_subject_sequence(replaces);
        Box::pin(async {
            let written = self.send(self.claim_subject(), message.payload(text.into())).await;
            written.map(Written::As).or_else(|error| match code(&error) {
                Some(
                    ErrorCode::STREAM_WRONG_LAST_SEQUENCE
                    | ErrorCode::STREAM_WRONG_LAST_SEQUENCE_CONSTANT,
                ) => Ok(Written::Overtaken),
                Some(
                    ErrorCode::ACCOUNT_RESOURCES_EXCEEDED
                    | ErrorCode::INSUFFICIENT_RESOURCES
                    | ErrorCode::STORAGE_RESOURCES_EXCEEDED,
                ) => Ok(Written::NoRoom),
                _ => Err(Error::server(format!("claim the name `{}`", self.agent), error)),
            })
        })
    }

    fn has_subscriber(&self) -> Reply<'_, bool> {
        let stream = self.parcels().0.clone();
        Box::pin(async move {
            Ok(consumer::look_up(&stream, self.agent).await?.is_some_and(|it| it.num_waiting > 0))
        })
    }

    fn subscribe(&self) -> Reply<'_, Box<dyn Subscription>> {
        let (agent, had_subscribed) = (self.agent, self.parcels().1);
        let failed =
            move |error| Error::server(format!("subscribe `{agent}` to its messages"), error);
        Box::pin(async move {
            let stream = streams::open(&self.jetstream, streams::parcels(&self.network)).await?;
            if let Some(earlier) = consumer::look_up(&stream, agent).await? {
                if had_subscribed && earlier.config.description.as_deref() != Some(CLAIMED) {
                    // A process that knows nothing of claims has taken over.
                    return Err(Error::AgentInUse(agent));
                }
                let deleted = stream.delete_consumer(&escaped(agent.as_str())).await;
                deleted.map_err(|error| failed(error.into()))?;
            }
            let (client, subject) = (self.jetstream.client(), self.network.subject(agent));
            let consumer =
                Consumer::create(client, &stream, agent, subject).await.map_err(failed)?;
            *self.parcels() = (stream, true);
            Ok(Box::new(consumer) as _)
        })
    }

    fn publish(&self, Publication { receiver, id, text }: Publication) -> Reply<'_, Published> {
        let message = PublishMessage::build().message_id(id).payload(text);
        Box::pin(async move {
            let published = self.send(self.network.subject(receiver), message).await;
            published.map(Published::As).or_else(|error| match code(&error) {
                Some(ErrorCode::STREAM_DUPLICATE_MESSAGE_CONFLICT) => Ok(Published::IdInUse),
                _ => Err(Error::server(format!("send to `{receiver}`"), error)),
            })
        })
    }
}
