//! async-nats alone, on a stream of the same kind. It sends ready-made bytes and reads none.

use std::collections::VecDeque;
use std::time::Duration;

use fsm_runtime::kqml::Message;
use fsm_runtime::nats::async_nats::jetstream::consumer::pull;
use fsm_runtime::nats::async_nats::jetstream::{Context, stream};
use futures_util::StreamExt;
use tokio_util::bytes::Bytes;

use crate::server::Server;
use crate::{elapsed, text};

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

fn line(what: &str) -> String {
    Message::from(text::envelope(what)).to_text().unwrap()
}

/// Sends `count` messages, as many to a publication as fit in `packed` bytes, and at least one.
pub async fn one_way(server: &Server, what: &str, count: u32, packed: usize) -> Duration {
    let ((sender, _), (_, mut inbox)) = (join(server, "a").await, join(server, "b").await);
    let together = (packed / line(what).len()).max(1);
    let payload = Bytes::from(line(what).repeat(together));
    let publications = (count as usize).div_ceil(together);
    let sending = async {
        let mut unconfirmed = VecDeque::new();
        for _ in 0..publications {
            unconfirmed.push_back(sender.publish("bare.b", payload.clone()).await.unwrap());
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
            inbox.next().await.unwrap().unwrap().ack().await.unwrap();
        }
    };
    elapsed(async { tokio::join!(sending, receiving) }).await
}

pub async fn rally(server: &Server, count: u32) -> Duration {
    let mut sides = [join(server, "a").await, join(server, "b").await];
    let payload = Bytes::from(line(""));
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
