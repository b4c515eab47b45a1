//! Who may join, and with which credentials.

use std::process::Command;

use fsm_runtime::nats::async_nats::{ConnectOptions, jetstream};
use fsm_runtime::nats::{Error, Network, Notice};
use futures_util::future::join_all;
use tempfile::TempDir;

use crate::disk::Disk;
use crate::server::Server;
use crate::tape::{agent, in_time, join, leave, next_line, say};

async fn refusal(server: &Server, network: &Network, name: &str) -> String {
    network.join(server.connect().await, agent(name)).await.unwrap_err().to_string()
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn a_process_that_would_misroute_messages_is_refused() {
    let server = Server::start("").await;
    let split = |workers| Network::new("n").split("ear", workers).unwrap();
    join(&server, &split(2), "ear/1").await;
    assert_eq!(
        refusal(&server, &split(3), "ann").await,
        "the stream `fsm-n` has `fsm-script network 1, \"ear\" split over 2` \
         where this process needs `fsm-script network 1, \"ear\" split over 3`"
    );
    for name in ["ear", "ear/2"] {
        let expected = format!("`{name}` is not one of the workers `ear/0` to `ear/1`");
        assert_eq!(refusal(&server, &split(2), name).await, expected);
    }
    assert_eq!(refusal(&server, &split(2), "").await, "an agent needs a name to join a network");
    assert_eq!(refusal(&server, &Network::new(""), "ann").await, "a network needs a name");
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn a_stream_that_would_drop_messages_is_refused() {
    let (server, network) = (Server::start("").await, Network::new("n"));
    join(&server, &network, "ann").await;
    let operator = server.connect().await;
    let mut config = operator.get_stream("fsm-n").await.unwrap().cached_info().config.clone();
    config.max_messages_per_subject = 5;
    operator.update_stream(config).await.unwrap();
    assert!(refusal(&server, &network, "bob").await.contains("has `max messages per subject 5`"));
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn an_agent_runs_in_one_process() {
    let (server, network) = (Server::start("").await, Network::new("n"));
    let mut first = join(&server, &network, "me").await;
    assert_eq!(refusal(&server, &network, "me").await, "another process is running the agent `me`");
    say(&mut first, "me", 0, "still here");
    assert_eq!(next_line(&mut first).await, "still here");
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn an_agent_that_was_replaced_while_it_was_cut_off_stops() {
    let (mut server, network) = (Server::start("").await, Network::new("n"));
    let slow_to_return = ConnectOptions::new().reconnect_delay_callback(|attempt| {
        std::time::Duration::from_secs(3 * u64::from(attempt > 1))
    });
    let client = slow_to_return.connect(&server.url).await.unwrap();
    let mut first = network.join(jetstream::new(client), agent("me")).await.unwrap();
    server.kill();
    tokio::time::sleep(std::time::Duration::from_millis(200)).await;
    server.restart().await;
    let mut second = join(&server, &network, "me").await;

    let end = in_time(async {
        loop {
            if let Err(error) = first.next().await {
                break error;
            }
        }
    });
    assert!(matches!(end.await, Error::AgentInUse(_)));
    say(&mut second, "me", 0, "mine");
    assert_eq!(next_line(&mut second).await, "mine");
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn an_agent_with_nothing_to_send_can_leave_while_the_server_is_away() {
    let mut server = Server::start("").await;
    let mut node = join(&server, &Network::new("n"), "me").await;
    server.kill();
    assert!(matches!(in_time(node.next()).await, Ok(Notice::Retrying(_))));
    leave(node).await;
}

#[tokio::test]
#[ignore = "needs nats-server and openssl"]
async fn the_clients_password_and_tls_are_used_also_after_a_restart() {
    let folder = TempDir::new().unwrap();
    let made = Command::new("openssl")
        .args(["req", "-x509", "-nodes", "-newkey", "rsa:2048", "-subj", "/CN=test"])
        .args(["-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE"])
        .args(["-keyout", "key.pem", "-out", "cert.pem"])
        .current_dir(&folder)
        .output();
    assert!(made.unwrap().status.success());
    let (cert, key) = (folder.path().join("cert.pem"), folder.path().join("key.pem"));
    let mut server = Server::start(&format!(
        "tls {{ cert_file: {cert:?}, key_file: {key:?} }}\n\
         authorization {{ user: ann, password: sesame }}"
    ))
    .await;
    let options = |password: &str| {
        let options = ConnectOptions::with_user_and_password("ann".into(), password.into());
        options.require_tls(true).add_root_certificates(cert.clone())
    };
    assert!(options("wrong").connect(&server.url).await.is_err());

    let client = options("sesame").connect(&server.url).await.unwrap();
    let mut node = Network::new("n").join(jetstream::new(client), agent("me")).await.unwrap();
    server.kill();
    say(&mut node, "me", 0, "secret");
    server.restart().await;
    assert_eq!(next_line(&mut node).await, "secret");
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn of_two_processes_that_join_at_once_one_is_refused() {
    let server = Server::start("").await;
    let races = (0..8).map(async |round| {
        let (network, clients) =
            (Network::new(round.to_string()), [server.connect().await, server.connect().await]);
        let joined = join_all(clients.map(|client| network.join(client, agent("me")))).await;
        let refusals: Vec<_> = joined.iter().filter_map(|it| it.as_ref().err()).collect();
        assert!(matches!(refusals[..], [Error::AgentInUse(_)]), "{refusals:?}");
    });
    join_all(races).await;
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn a_node_that_was_replaced_while_its_thread_stood_still_runs_nothing() {
    let (server, network) = (Server::start("").await, Network::new("n"));
    let mut stalled = join(&server, &network, "me").await;
    let peer = server.connect().await;
    for topic in 0..300 {
        let text = format!("(tell :content (note {topic} {topic}))");
        peer.publish("fsm.n.me", text.into()).await.unwrap().await.unwrap();
    }
    let successor = async {
        let mut node = join(&server, &network, "me").await;
        for topic in 0..100 {
            assert_eq!(next_line(&mut node).await, topic.to_string());
        }
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    std::thread::scope(|scope| _ = scope.spawn(move || runtime.block_on(successor)));
    assert!(matches!(in_time(stalled.next()).await, Err(Error::AgentInUse(_))));
    assert_eq!(stalled.agent().len(), 0);
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn a_worker_with_an_empty_store_is_refused_until_it_starts_afresh() {
    let (mut server, network) = (Server::start("").await, Network::new("n"));
    let join_anew = async |server: &Server, network: &Network| {
        let store = Disk::default().open(agent("me"));
        network.join(server.connect().await, store).await?.leave().await.map(drop)
    };
    join_anew(&server, &network).await.unwrap();
    server.kill();
    server.restart().await;
    assert_eq!(
        join_anew(&server, &network).await.unwrap_err().to_string(),
        "the agent `me` last ran on another store: open that one, or give up its machines with \
         `Network::start_afresh`"
    );
    join_anew(&server, &network.clone().start_afresh("me")).await.unwrap();
    server.connect().await.delete_stream("fsm-n").await.unwrap();
    join_anew(&server, &network).await.unwrap();
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn an_agent_joins_and_drains_a_server_whose_storage_is_full() {
    let server = Server::start("jetstream { max_file_store: 100000 }").await;
    let (network, peer) = (Network::new("n"), server.connect().await);
    leave(join(&server, &network, "me").await).await;
    let (text, mut count) = (format!("(tell :content (note 1 {}))", "x".repeat(9000)), 0);
    while peer.publish("fsm.n.me", text.clone().into()).await.unwrap().await.is_ok() {
        count += 1;
    }
    let mut node = join(&server, &network, "me").await;
    for _ in 0..count {
        assert_eq!(next_line(&mut node).await.len(), 9000);
    }
    peer.delete_stream("fsm_claims-n").await.unwrap();
    assert_eq!(refusal(&server, &network, "me").await, "another process is running the agent `me`");
    say(&mut node, "me", 0, "room again");
    assert_eq!(next_line(&mut node).await, "room again");
}
