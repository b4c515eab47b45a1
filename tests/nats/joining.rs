//! Who may join, and with which credentials.

use std::process::Command;

use fsm_runtime::nats::async_nats::{ConnectOptions, jetstream};
use fsm_runtime::nats::{Error, Network, Notice};
use tempfile::TempDir;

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
