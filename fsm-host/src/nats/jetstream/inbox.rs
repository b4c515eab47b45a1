//! Fetches an agent's parcels in the order in which the server took them, whatever is interrupted.
//!
//! JetStream repeats an unacknowledged message only after a wait, by when newer ones have passed
//! it. So after any interruption the consumer is replaced: a work queue keeps what was not
//! acknowledged, and a new consumer starts from the oldest.

use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::Ordering;
use std::task::{Context, Poll};
use std::time::Duration;

use async_nats::jetstream::consumer::{AckPolicy, pull};
use async_nats::jetstream::context::ConsumerInfoErrorKind;
use async_nats::jetstream::stream::Stream;
use async_nats::{Client, Subject, jetstream};
use bytes::Bytes;
use fsm_engine::Agent;
use futures_util::StreamExt;
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, timeout};

use crate::nats::error::Error;
use crate::nats::network::{Network, escaped};
use crate::nats::transport::{Arrival, Parcel, Position, RETRY_PAUSE};

const MOST_UNACKNOWLEDGED: usize = 256;
/// Up to one and a half times this many parcels are on their way at once. At the default payload
/// limit of 1 MiB that stays under the 64 MiB at which the server drops a slow client.
const PARCELS_PER_PULL: usize = 32;
const PULL_LIFETIME: Duration = Duration::from_secs(4);
const HEARTBEAT: Duration = Duration::from_secs(2);
/// Only an acknowledgement that was lost on a live connection is waited for this long.
const ACK_WAIT: Duration = Duration::from_secs(30);
/// How long the last acknowledgements get to leave, when the server may be away.
const CLOSING_WAIT: Duration = Duration::from_secs(3);

pub(super) struct Inbox {
    arrivals: mpsc::Receiver<Arrival>,
    receipts: mpsc::UnboundedSender<Vec<Subject>>,
    fetching: JoinSet<()>,
    acknowledging: JoinSet<()>,
    client: Client,
}

impl Inbox {
    pub async fn open(
        network: &Network,
        jetstream: &jetstream::Context,
        stream: &Stream,
        agent: Agent,
    ) -> Result<Self, Error> {
        let (sender, arrivals) = mpsc::channel(MOST_UNACKNOWLEDGED);
        let fetcher = Fetcher {
            network: network.clone(),
            jetstream: jetstream.clone(),
            agent,
            owner: format!("process {:016x}", RandomState::new().hash_one(agent)),
            arrivals: sender,
        };
        fetcher.wait_for_vacancy(stream).await?;
        let attachment = fetcher.attach(stream).await?;

        let (receipts, to_send) = mpsc::unbounded_channel();
        let (mut fetching, mut acknowledging) = (JoinSet::new(), JoinSet::new());
        fetching.spawn(fetcher.run(attachment));
        acknowledging.spawn(send_receipts(jetstream.client(), to_send));
        let client = jetstream.client();
        Ok(Self { arrivals, receipts, fetching, acknowledging, client })
    }

    pub fn poll(&mut self, cx: &mut Context<'_>) -> Poll<Arrival> {
        let stopped = || Arrival::Ended(Error::server("receive", "the agent has left the network"));
        self.arrivals.poll_recv(cx).map(|arrival| arrival.unwrap_or_else(stopped))
    }

    pub fn acknowledge(&mut self, receipts: Vec<Subject>) {
        // An acknowledgement that goes nowhere only brings the parcel again.
        self.receipts.send(receipts).ok();
    }

    pub async fn close(mut self) {
        self.fetching.shutdown().await;
        drop(self.receipts);
        let sent = async {
            self.acknowledging.join_all().await;
            self.client.flush().await
        };
        timeout(CLOSING_WAIT, sent).await.ok();
    }
}

async fn send_receipts(client: Client, mut receipts: mpsc::UnboundedReceiver<Vec<Subject>>) {
    while let Some(batch) = receipts.recv().await {
        for receipt in batch {
            client.publish(receipt, Bytes::new()).await.ok();
        }
    }
}

struct Fetcher {
    network: Network,
    jetstream: jetstream::Context,
    agent: Agent,
    /// The description of the consumers that this process makes.
    owner: String,
    arrivals: mpsc::Sender<Arrival>,
}

struct Attachment {
    parcels: pull::Stream,
    /// How often the client had connected when the consumer was made.
    connections: u64,
}

impl Fetcher {
    async fn run(mut self, mut attachment: Attachment) {
        loop {
            let mut error = self.forward(attachment).await;
            attachment = loop {
                if !matches!(error, Error::Server { .. }) {
                    self.arrivals.send(Arrival::Ended(error)).await.ok();
                    return;
                }
                self.arrivals.send(Arrival::Interrupted(error)).await.ok();
                sleep(RETRY_PAUSE).await;
                match self.attach_again().await {
                    Ok(attachment) => break attachment,
                    Err(next) => error = next,
                }
            };
        }
    }

    /// Hands parcels on for as long as none can be missing.
    async fn forward(&mut self, Attachment { mut parcels, connections }: Attachment) -> Error {
        let interrupted = |why: async_nats::Error| Error::server("receive", why);
        let mut checks = tokio::time::interval(RETRY_PAUSE);
        let mut deliveries = 0;
        loop {
            let message = tokio::select! {
                message = parcels.next() => match message {
                    Some(Ok(message)) => message,
                    Some(Err(error)) => return interrupted(error.into()),
                    None => return interrupted("the subscription ended".into()),
                },
                _ = checks.tick() => match self.connections() == connections {
                    true => continue,
                    false => return interrupted("the connection was lost".into()),
                },
            };
            deliveries += 1;
            let position = match message.info() {
                Ok(info) if info.consumer_sequence == deliveries => Position {
                    sequence: info.stream_sequence,
                    published: info.published.unix_timestamp_nanos(),
                },
                Ok(_) => return interrupted("a delivery was lost".into()),
                Err(error) => return interrupted(error),
            };
            let async_nats::Message { payload, reply, .. } = message.message;
            let parcel = Parcel { text: payload, position, receipt: reply };
            self.arrivals.send(Arrival::Parcel(parcel)).await.ok();
        }
    }

    fn connections(&self) -> u64 {
        self.jetstream.client().statistics().connects.load(Ordering::Relaxed)
    }

    fn consumer_name(&self) -> String {
        escaped(self.agent.as_str())
    }

    async fn consumer(&self, stream: &Stream) -> Result<Option<jetstream::consumer::Info>, Error> {
        match stream.consumer_info(self.consumer_name()).await {
            Ok(info) => Ok(Some(info)),
            Err(error) if error.kind() == ConsumerInfoErrorKind::NotFound => Ok(None),
            Err(error) => Err(Error::server(format!("look up `{}`", self.agent), error)),
        }
    }

    /// A live process keeps a pull waiting. That of a dead one is gone within its lifetime.
    async fn wait_for_vacancy(&self, stream: &Stream) -> Result<(), Error> {
        let limit = Instant::now() + PULL_LIFETIME + HEARTBEAT;
        let mut idle_looks = 0;
        while let Some(consumer) = self.consumer(stream).await? {
            // A live process has a short gap between two pulls.
            idle_looks = if consumer.num_waiting == 0 { idle_looks + 1 } else { 0 };
            if idle_looks == 2 {
                break;
            } else if idle_looks == 0 && Instant::now() > limit {
                return Err(Error::AgentInUse(self.agent));
            }
            sleep(RETRY_PAUSE / 2).await;
        }
        Ok(())
    }

    async fn attach_again(&self) -> Result<Attachment, Error> {
        let stream = self.network.stream(&self.jetstream).await?;
        match self.consumer(&stream).await? {
            Some(consumer) if consumer.config.description.as_ref() != Some(&self.owner) => {
                Err(Error::AgentInUse(self.agent))
            }
            _ => self.attach(&stream).await,
        }
    }

    async fn attach(&self, stream: &Stream) -> Result<Attachment, Error> {
        let failed = |error: async_nats::Error| {
            Error::server(format!("subscribe `{}` to its messages", self.agent), error)
        };
        let connections = self.connections();
        if self.consumer(stream).await?.is_some() {
            stream.delete_consumer(&self.consumer_name()).await.map_err(|e| failed(e.into()))?;
        }
        let config = pull::Config {
            durable_name: Some(self.consumer_name()),
            description: Some(self.owner.clone()),
            filter_subject: self.network.subject(self.agent),
            ack_policy: AckPolicy::Explicit,
            ack_wait: ACK_WAIT,
            max_ack_pending: MOST_UNACKNOWLEDGED as i64,
            ..pull::Config::default()
        };
        let consumer = stream.create_consumer(config).await.map_err(|e| failed(e.into()))?;
        let pulls = consumer.stream().max_messages_per_batch(PARCELS_PER_PULL);
        let parcels = pulls.expires(PULL_LIFETIME).heartbeat(HEARTBEAT).messages().await;
        Ok(Attachment { parcels: parcels.map_err(|e| failed(e.into()))?, connections })
    }
}
