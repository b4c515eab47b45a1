//! The transport of a real server.

mod inbox;

use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use async_nats::jetstream;
use async_nats::jetstream::message::PublishMessage;
use fsm_engine::Agent;
use tokio::task::JoinSet;

use self::inbox::Inbox;
use super::error::Error;
use super::network::Network;
use super::transport::{Arrival, Limits, Publication, Receipt, Transport};

/// The server's limit covers headers too: here, one id.
const HEADER_BYTES: usize = 128;

struct Connection {
    network: Network,
    jetstream: jetstream::Context,
    limits: Limits,
    inbox: Inbox,
    publishing: JoinSet<(Agent, Result<(), Error>)>,
}

impl Network {
    /// Takes the place of `agent` on the server.
    pub(crate) async fn connect(
        &self,
        jetstream: jetstream::Context,
        agent: Agent,
    ) -> Result<impl Transport + use<>, Error> {
        self.check_member(agent)?;
        let stream = self.stream(&jetstream).await?;
        let inbox = Inbox::open(self, &jetstream, &stream, agent).await?;
        let config = &stream.cached_info().config;
        // A stream's limit is negative or zero if it has none.
        let limit = |it: i64| usize::try_from(it).ok().filter(|&it| it > 0).unwrap_or(usize::MAX);
        let largest = jetstream.client().max_payload().min(limit(config.max_message_size.into()));
        let limits = Limits {
            payload: largest.saturating_sub(HEADER_BYTES),
            stream: limit(config.max_bytes),
        };
        Ok(Connection {
            network: self.clone(),
            jetstream,
            limits,
            inbox,
            publishing: JoinSet::new(),
        })
    }
}

impl Transport for Connection {
    fn limits(&self) -> Limits {
        self.limits
    }

    fn poll_arrival(&mut self, cx: &mut Context<'_>) -> Poll<Arrival> {
        self.inbox.poll(cx)
    }

    fn acknowledge(&mut self, receipts: Vec<Receipt>) {
        self.inbox.acknowledge(receipts);
    }

    fn publish(&mut self, Publication { receiver, id, text }: Publication, pause: Duration) {
        let (jetstream, subject) = (self.jetstream.clone(), self.network.subject(receiver));
        self.publishing.spawn(async move {
            if !pause.is_zero() {
                tokio::time::sleep(pause).await;
            }
            let message = PublishMessage::build().message_id(id).payload(text);
            let stored = async { jetstream.send_publish(subject, message).await?.await }.await;
            (
                receiver,
                stored.map(drop).map_err(|it| Error::server(format!("send to `{receiver}`"), it)),
            )
        });
    }

    fn poll_published(&mut self, cx: &mut Context<'_>) -> Poll<(Agent, Result<(), Error>)> {
        match ready!(self.publishing.poll_join_next(cx)) {
            Some(Ok(published)) => Poll::Ready(published),
            Some(Err(error)) if error.is_panic() => std::panic::resume_unwind(error.into_panic()),
            // Nothing is on its way, or the runtime is shutting down.
            _ => Poll::Pending,
        }
    }

    fn close(self: Box<Self>) -> Pin<Box<dyn Future<Output = ()> + Send>> {
        Box::pin(self.inbox.close())
    }
}
