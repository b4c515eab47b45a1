//! A pull consumer as an agent's subscription.

use std::sync::atomic::Ordering;
use std::task::{Context, Poll};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use async_nats::header::NATS_MESSAGE_ID;
use async_nats::jetstream::consumer::{AckPolicy, Info, pull};
use async_nats::jetstream::context::ConsumerInfoErrorKind;
use async_nats::jetstream::stream::Stream;
use async_nats::{Client, jetstream};
use bytes::Bytes;
use fsm_engine::Agent;
use futures_util::StreamExt;
use tokio::time::{Interval, MissedTickBehavior, interval};

use crate::nats::error::Error;
use crate::nats::link::RETRY_PAUSE;
use crate::nats::network::escaped;
use crate::nats::transport::{Delivery, MOST_UNACKNOWLEDGED, Parcel, Receipt, Reply, Subscription};

/// Up to one and a half times this many parcels are on their way at once. At the default payload
/// limit of 1 MiB that stays under the 64 MiB at which the server drops a slow client.
const PARCELS_PER_PULL: usize = 32;
const PULL_LIFETIME: Duration = Duration::from_secs(4);
const HEARTBEAT: Duration = Duration::from_secs(2);
/// Only an acknowledgement that was lost on a live connection is waited for this long.
const ACK_WAIT: Duration = Duration::from_secs(30);
/// The description of the consumers of a process that has claimed its name.
pub(super) const CLAIMED: &str = "made under a claim";

pub(super) struct Consumer {
    client: Client,
    messages: pull::Stream,
    stream: SystemTime,
    /// How often the client had connected when the consumer was made.
    connections: u64,
    checks: Interval,
    last_receipt: Option<Receipt>,
}

/// The agent's consumer, whichever process made it.
pub(super) async fn look_up(stream: &Stream, agent: Agent) -> Result<Option<Info>, Error> {
    match stream.consumer_info(escaped(agent.as_str())).await {
        Ok(info) => Ok(Some(info)),
        Err(error) if error.kind() == ConsumerInfoErrorKind::NotFound => Ok(None),
        Err(error) => Err(Error::server(format!("look up `{agent}`"), error)),
    }
}

impl Consumer {
    /// Makes the agent's consumer, which must not exist.
    pub async fn create(
        client: Client,
        stream: &Stream,
        agent: Agent,
        subject: String,
    ) -> Result<Self, async_nats::Error> {
        let connections = connections(&client);
        let config = pull::Config {
            durable_name: Some(escaped(agent.as_str())),
            description: Some(CLAIMED.into()),
            filter_subject: subject,
            ack_policy: AckPolicy::Explicit,
            ack_wait: ACK_WAIT,
            max_ack_pending: MOST_UNACKNOWLEDGED as i64,
            ..pull::Config::default()
        };
        let consumer = stream.create_consumer(config).await?;
        let pulls = consumer.stream().max_messages_per_batch(PARCELS_PER_PULL);
        let messages = pulls.expires(PULL_LIFETIME).heartbeat(HEARTBEAT).messages().await?;
        let mut checks = interval(RETRY_PAUSE);
        checks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let stream = stream.cached_info().created.into();
        Ok(Self { client, messages, stream, connections, checks, last_receipt: None })
    }

    fn poll_message(&mut self, cx: &mut Context<'_>) -> Poll<Result<Delivery, async_nats::Error>> {
        if let Poll::Ready(message) = self.messages.poll_next_unpin(cx) {
            return Poll::Ready(delivery(message.ok_or("the subscription ended")??));
        }
        while self.checks.poll_tick(cx).is_ready() {
            if connections(&self.client) != self.connections {
                return Poll::Ready(Err("the connection was lost".into()));
            }
        }
        Poll::Pending
    }
}

impl Subscription for Consumer {
    fn stream(&self) -> SystemTime {
        self.stream
    }

    fn poll_delivery(&mut self, cx: &mut Context<'_>) -> Poll<Result<Delivery, Error>> {
        self.poll_message(cx).map_err(|error| Error::server("receive", error))
    }

    fn acknowledge(&mut self, receipt: Receipt) -> Reply<'_, ()> {
        self.last_receipt = Some(receipt.clone());
        let sent = self.client.publish(receipt, Bytes::new());
        Box::pin(async { sent.await.map_err(|error| Error::server("acknowledge", error)) })
    }

    fn flush(&mut self) -> Reply<'_, ()> {
        Box::pin(async {
            // The server takes acknowledgements in order, and answers one that asks for it.
            let Some(receipt) = self.last_receipt.take() else { return Ok(()) };
            let answer = self.client.request(receipt, Bytes::new()).await;
            answer.map(drop).map_err(|error| Error::server("acknowledge", error))
        })
    }
}

fn connections(client: &Client) -> u64 {
    client.statistics().connects.load(Ordering::Relaxed)
}

fn delivery(message: jetstream::Message) -> Result<Delivery, async_nats::Error> {
    let info = message.info()?;
    let (count, sequence) = (info.consumer_sequence, info.stream_sequence);
    // The client's type of time depends on its features, which any crate of a build may turn on.
    let published = SystemTime::from(info.published).duration_since(UNIX_EPOCH)?.as_nanos();
    let async_nats::Message { payload: text, reply, headers, .. } = message.message;
    let id = headers.and_then(|headers| Some(headers.get(NATS_MESSAGE_ID)?.as_str().into()));
    let receipt = reply.ok_or("a delivery cannot be acknowledged")?;
    Ok(Delivery { count, parcel: Parcel { text, id, sequence, published }, receipt })
}
