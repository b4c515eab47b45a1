//! What commit 2a6bc06 left on a server and in stores. Never write these files again.
//!
//! A program built on that commit ran three agents of [`Tape`](crate::tape::Tape) on server 2.9.
//! `plain`, without a store, sent three notes in parcel 1. `mouth` sent two in parcel 2; its store
//! was copied before that, as a crash would leave it. `ear` ran both parcels on a store, and left.
//! Then `plain` sent parcel 3. The parcels and the settings are as the server gave them.

use std::time::Duration;

use fsm_runtime::nats::transport::Parcel;
use fsm_runtime::nats::{Member, Network, Node, Notice};
use fsm_runtime::{Report, Store};
use serde_json::{Value, json};
use tokio::time::timeout;

use crate::disk::Disk;
use crate::post::Post;
use crate::server::Server;
use crate::tape::{Tape, TapeOutput, agent, in_time, join, leave, next_line, waiting};

const NOTES: [&str; 6] = ["one", "two \"quoted\" \\ é\n(", "three", "four", "five", "six"];

fn recorded() -> Value {
    serde_json::from_str(include_str!("fixtures/stream-1.json")).unwrap()
}

fn parcels() -> Vec<Parcel> {
    let parcel = |it: &Value| Parcel {
        text: it["text"].as_str().unwrap().to_owned().into(),
        id: it["id"].as_str().map(String::from),
        sequence: it["sequence"].as_u64().unwrap(),
        published: it["published"].as_u64().unwrap().into(),
    };
    recorded()["parcels"].as_array().unwrap().iter().map(parcel).collect()
}

fn store(name: &str, packed: &[u8]) -> Store<Tape> {
    Disk::holding(miniz_oxide::inflate::decompress_to_vec_zlib(packed).unwrap()).open(agent(name))
}

/// All that `ear` hears of the parcels, and of what `mouth` sends again.
async fn heard(ear: impl Member<Protocol = Tape>) -> Vec<String> {
    let (post, network) = (Post::new(), Network::new("n"));
    parcels().into_iter().for_each(|parcel| post.restore("ear", parcel));
    let mouth = store("mouth", include_bytes!("fixtures/mouth-1.redb.zlib"));
    let mouth = network.join_through(post.connect("mouth".into()), mouth).await.unwrap();
    in_time(mouth.leave()).await.unwrap();
    assert_eq!(post.waiting(), 4);

    let mut ear: Node<_> = network.join_through(post.connect("ear".into()), ear).await.unwrap();
    let mut heard = Vec::new();
    while let Ok(notice) = timeout(Duration::from_secs(1), ear.next()).await {
        match notice.unwrap() {
            Notice::Report(Report::Emit { item: TapeOutput::Heard { text, .. }, .. }) => {
                heard.push(text);
            }
            other => panic!("{other}"),
        }
    }
    assert_eq!(post.waiting(), 0);
    heard
}

#[tokio::test(start_paused = true)]
async fn its_parcels_run_whole_and_once() {
    assert_eq!(heard(Disk::default().open(agent("ear"))).await, NOTES);
    assert_eq!(heard(agent("ear")).await, [&NOTES[..], &["four", "five"]].concat());
}

#[tokio::test(start_paused = true)]
async fn its_store_knows_the_parcels_that_it_has_run() {
    assert_eq!(heard(store("ear", include_bytes!("fixtures/ear-1.redb.zlib"))).await, ["six"]);
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn its_stream_is_joined_once_its_process_has_gone() {
    let (server, network) = (Server::start("").await, Network::new("n"));
    let old = server.connect().await;
    let _: Value = old.request("STREAM.CREATE.fsm-n", &recorded()["stream"]).await.unwrap();
    let consumer = json!({ "stream_name": "fsm-n", "config": recorded()["consumer"] });
    let _: Value = old.request("CONSUMER.DURABLE.CREATE.fsm-n.ear", &consumer).await.unwrap();
    for Parcel { text, id, .. } in parcels() {
        let message = fsm_runtime::nats::async_nats::jetstream::message::PublishMessage::build();
        let message = message.message_id(id.unwrap()).payload(text);
        old.send_publish("fsm.n.ear", message).await.unwrap().await.unwrap();
    }

    // A live process has a request for parcels waiting.
    let client = old.client();
    let mut deliveries = client.subscribe("old").await.unwrap();
    let (next, request) = ("$JS.API.CONSUMER.MSG.NEXT.fsm-n.ear", r#"{"batch":32}"#);
    client.publish_with_reply(next, "old", request.into()).await.unwrap();
    let refusal = network.join(server.connect().await, agent("ear")).await.unwrap_err();
    assert_eq!(refusal.to_string(), "another process is running the agent `ear`");
    deliveries.unsubscribe().await.unwrap();

    let mut ear = join(&server, &network, "ear").await;
    for expected in NOTES {
        assert_eq!(next_line(&mut ear).await, expected);
    }
    leave(ear).await;
    assert_eq!(waiting(&server, &network, 0).await, 0);
}
