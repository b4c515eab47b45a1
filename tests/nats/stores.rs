//! The order of commit, acknowledgement and release.

use std::path::Path;

use fsm_runtime::nats::{Network, Node, Notice};
use fsm_runtime::{Report, Store};
use tempfile::TempDir;

use crate::server::Server;
use crate::tape::{Tape, TapeEvent, TapeOutput, agent, in_time, waiting};

async fn join(server: &Server, path: &Path, name: &str) -> Node<Store<Tape>> {
    let store = Store::open(path, agent(name)).unwrap();
    Network::new("n").join(server.connect().await, store).await.unwrap()
}

async fn heard(node: &mut Node<Store<Tape>>) -> String {
    match in_time(node.next()).await.unwrap() {
        Notice::Report(Report::Emit { item: TapeOutput::Heard { text, .. }, .. }) => text,
        other => other.to_string(),
    }
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn input_is_acknowledged_only_after_the_commit() {
    let (server, folder) = (Server::start("").await, TempDir::new().unwrap());
    let (network, path) = (Network::new("n"), folder.path().join("ear"));
    let mut node = join(&server, &path, "ear").await;
    // The notice about the stray `)` comes before the round ends.
    let parcel = "(tell :content (note 1 kept)))".into();
    server.connect().await.publish("fsm.n.ear", parcel).await.unwrap().await.unwrap();
    assert!(heard(&mut node).await.starts_with("a message cannot be read"));
    assert_eq!(node.agent().len(), 1);
    assert_eq!(waiting(&server, &network, 0).await, 1);
    drop(node);

    let mut node = join(&server, &path, "ear").await;
    assert_eq!(node.agent().len(), 0);
    heard(&mut node).await;
    assert_eq!(heard(&mut node).await, "kept");
    assert_eq!(waiting(&server, &network, 0).await, 0);
    let id = node.output_id().unwrap();
    drop(node);

    let mut node = join(&server, &path, "ear").await;
    assert_eq!((heard(&mut node).await, node.output_id()), ("kept".into(), Some(id)));
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn a_message_that_its_sender_repeats_after_a_crash_runs_once() {
    let (server, folder) = (Server::start("").await, TempDir::new().unwrap());
    let [mouth, backup, ear] = ["mouth", "backup", "ear"].map(|name| folder.path().join(name));
    let say = |store: &mut Store<Tape>, text: &str| {
        let event = TapeEvent::Say { to: "ear".into(), topic: 0, text: text.into() };
        store.coordinator_mut().handle_event(event);
        store.commit().unwrap();
    };
    say(&mut Store::open(&mouth, agent("mouth")).unwrap(), "once");
    // The copy is the file as a crash would leave it after the server took the message.
    std::fs::copy(&mouth, &backup).unwrap();
    in_time(join(&server, &mouth, "mouth").await.leave()).await.unwrap();
    let mut again = join(&server, &backup, "mouth").await;
    say(again.agent_mut(), "then");
    in_time(again.leave()).await.unwrap();

    let mut node = join(&server, &ear, "ear").await;
    assert_eq!([heard(&mut node).await, heard(&mut node).await], ["once", "then"]);
}
