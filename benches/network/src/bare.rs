//! async-nats alone, on a stream of the same kind.

use std::collections::VecDeque;
use std::time::Duration;

use fsm_runtime::Envelope;
use fsm_runtime::nats::async_nats::jetstream::consumer::pull;
use fsm_runtime::nats::async_nats::jetstream::{Context, stream};
use futures_util::StreamExt;
use tokio_util::bytes::Bytes;

use crate::elapsed;
use crate::loads::{Load, envelope, line};
use crate::nodes::TradeMessage;
use crate::server::Server;

/// How many bytes may be unconfirmed, in at most a thousand publications.
const WINDOW: usize = 4 << 20;

async fn join(server: &Server, name: &str) -> (Context, pull::Stream) {
    let jetstream = server.connect().await;
    let stream = jetstream.get_or_create_stream(stream::Config {
        name: "bare".into(),
        subjects: vec!["bare.*".into()],
        retention: stream::RetentionPolicy::WorkQueue,
        ..Default::default()
    });
    let config = pull::Config {
        durable_name: Some(name.into()),
        filter_subject: format!("bare.{name}"),
        ..Default::default()
    };
    let consumer = stream.await.unwrap().create_consumer(config).await.unwrap();
    (jetstream, consumer.messages().await.unwrap())
}

#[derive(Clone, Copy, PartialEq)]
pub enum Sending {
    /// Bytes that were made beforehand, and are not read.
    ReadyMade,
    /// The same, with as many messages to a publication as fit in 64 KiB.
    Packed,
    /// Each message is made, written as JSON, and read.
    Json,
}

pub async fn one_way(server: &Server, load: &Load, count: u32, how: Sending) -> Duration {
    let ((sender, _), (_, mut inbox)) = (join(server, "a").await, join(server, "b").await);
    let together = if how == Sending::Packed { (64 << 10) / line(load).len() } else { 1 };
    let payload = Bytes::from(line(load).repeat(together));
    let publications = (count as usize).div_ceil(together);
    let sending = async {
        let mut unconfirmed = VecDeque::new();
        for _ in 0..publications {
            let bytes = match how {
                Sending::Json => serde_json::to_vec(&envelope(load)).unwrap().into(),
                _ => payload.clone(),
            };
            unconfirmed.push_back(sender.publish("bare.b", bytes).await.unwrap());
            if unconfirmed.len() > (WINDOW / payload.len()).min(1_000) {
                unconfirmed.pop_front().unwrap().await.unwrap();
            }
        }
        for confirmation in unconfirmed {
            confirmation.await.unwrap();
        }
    };
    let receiving = async {
        for _ in 0..publications {
            let message = inbox.next().await.unwrap().unwrap();
            if how == Sending::Json {
                serde_json::from_slice::<Envelope<TradeMessage>>(&message.payload).unwrap();
            }
            message.ack().await.unwrap();
        }
    };
    elapsed(async { tokio::join!(sending, receiving) }).await
}

pub async fn rally(server: &Server, count: u32) -> Duration {
    let mut sides = [join(server, "a").await, join(server, "b").await];
    let payload = Bytes::from(line(&Load::Text(String::new())));
    elapsed(async {
        for turn in 0..count as usize {
            let subject = ["bare.b", "bare.a"][turn % 2];
            let stored = sides[turn % 2].0.publish(subject, payload.clone()).await.unwrap();
            sides[1 - turn % 2].1.next().await.unwrap().unwrap().ack().await.unwrap();
            stored.await.unwrap();
        }
    })
    .await
}
