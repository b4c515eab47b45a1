//! Delivery through a real server.

use std::time::Duration;

use fsm_runtime::nats::async_nats::jetstream::{Message, stream};
use fsm_runtime::nats::{Network, Notice};
use fsm_runtime::{Driver, Report};
use futures_util::StreamExt;
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;

use crate::server::Server;
use crate::tape::{TapeEvent, TapeNode, agent, in_time, join, leave, next_line, say, waiting};

async fn until_retrying(node: &mut TapeNode, start: &str) -> String {
    loop {
        if let Notice::Retrying(error) = in_time(node.next()).await.unwrap()
            && error.to_string().starts_with(start)
        {
            return error.to_string();
        }
    }
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn messages_wait_for_their_agent_and_no_name_is_a_wildcard() {
    let (server, network) = (Server::start("").await, Network::new("odd *.>"));
    let names = ["*", ">", "a", "A", "a.b", "a~2Eb", "a b\r\nPUB", "é/..", "%s%d"];
    let mut speaker = join(&server, &network, "speaker").await;
    for name in names {
        say(&mut speaker, name, 0, name);
    }
    leave(speaker).await;

    for (heard, name) in (1..).zip(names) {
        let mut listener = join(&server, &network, name).await;
        assert_eq!(next_line(&mut listener).await, name);
        leave(listener).await;
        let left = names.len() as u64 - heard;
        assert_eq!(waiting(&server, &network, left).await, left);
    }
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn order_holds_and_nothing_comes_twice_while_the_server_is_killed() {
    const COUNT: u32 = 3_000;
    let (mut server, network) = (Server::start("").await, Network::new("n"));
    let mut speaker = join(&server, &network, "speaker").await;
    let mut listener = join(&server, &network, "listener").await;
    let speaking = async {
        for number in 0..COUNT {
            say(&mut speaker, "listener", number % 7, number.to_string());
            let run = async { while speaker.next().await.is_ok() {} };
            tokio::time::timeout(Duration::from_millis(1), run).await.unwrap_err();
        }
        leave(speaker).await;
    };
    let listening = async {
        for number in 0..COUNT {
            assert_eq!(next_line(&mut listener).await, number.to_string());
            if number == 100 || number == 1_500 {
                server.kill();
                server.restart().await;
            }
        }
    };
    tokio::join!(speaking, listening);
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn input_that_was_fetched_and_not_run_comes_again_at_once() {
    let (server, network) = (Server::start("").await, Network::new("n"));
    let mut speaker = join(&server, &network, "speaker").await;
    say(&mut speaker, "listener", 0, "first");
    leave(speaker).await;

    let idle = join(&server, &network, "listener").await;
    let stream = server.connect().await.get_stream(network.stream_name()).await.unwrap();
    in_time(async {
        while stream.consumer_info("listener").await.unwrap().num_ack_pending == 0 {}
    })
    .await;
    drop(idle);

    let mut speaker = join(&server, &network, "speaker").await;
    say(&mut speaker, "listener", 0, "second");
    leave(speaker).await;
    let mut listener = join(&server, &network, "listener").await;
    assert_eq!(next_line(&mut listener).await, "first");
    assert_eq!(next_line(&mut listener).await, "second");
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn what_cannot_be_sent_comes_back_and_the_rest_fits_the_payload_limit() {
    let server = Server::start("max_payload: 2048").await;
    let mut node = join(&server, &Network::new("n"), "me").await;
    let mut refused = 0;
    for length in 1_700..2_000 {
        say(&mut node, "me", 0, "x".repeat(length));
        let line = next_line(&mut node).await;
        if line.len() != length {
            assert_eq!(line, "`note` cannot be sent to me: the message is longer than 1920 bytes");
            refused += 1;
        }
    }
    assert!((100..250).contains(&refused), "{refused}");

    (0..200).for_each(|number| say(&mut node, "me", 0, number.to_string()));
    for number in 0..200 {
        assert_eq!(next_line(&mut node).await, number.to_string());
    }
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn a_full_stream_holds_the_sender_back_and_drops_nothing() {
    let (server, network) = (Server::start("").await, Network::new("n"));
    let mut speaker = join(&server, &network, "speaker").await;
    let operator = server.connect().await;
    let config = operator.get_stream("fsm-n").await.unwrap().cached_info().config.clone();
    assert_eq!(config.duplicate_window, Duration::from_secs(120));
    operator.update_stream(stream::Config { max_messages: 1, ..config }).await.unwrap();

    let texts = ["a", "b"].map(|letter| letter.repeat(600_000));
    texts.iter().for_each(|text| say(&mut speaker, "listener", 0, text));
    let complaint = until_retrying(&mut speaker, "could not send to `listener`").await;
    assert!(complaint.contains("maximum messages exceeded"), "{complaint}");

    let mut listener = join(&server, &network, "listener").await;
    let listening = async { [next_line(&mut listener).await, next_line(&mut listener).await] };
    assert!(tokio::join!(leave(speaker), listening).1 == texts);
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn messages_are_not_packed_past_the_size_of_their_stream() {
    let (server, network) = (Server::start("").await, Network::new("n"));
    let mut listener = join(&server, &network, "listener").await;
    let operator = server.connect().await;
    let config = operator.get_stream("fsm-n").await.unwrap().cached_info().config.clone();
    operator.update_stream(stream::Config { max_bytes: 20_000, ..config }).await.unwrap();

    let mut speaker = join(&server, &network, "speaker").await;
    (0..300).for_each(|number| say(&mut speaker, "listener", 0, number.to_string()));
    let listening = async {
        for number in 0..300 {
            assert_eq!(next_line(&mut listener).await, number.to_string());
        }
    };
    tokio::join!(leave(speaker), listening);
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn a_stream_that_was_deleted_is_made_again() {
    let (server, network) = (Server::start("").await, Network::new("n"));
    let mut node = join(&server, &network, "me").await;
    say(&mut node, "me", 0, "before");
    assert_eq!(next_line(&mut node).await, "before");
    server.connect().await.delete_stream("fsm-n").await.unwrap();
    say(&mut node, "me", 0, "after");
    assert_eq!(next_line(&mut node).await, "after");
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn a_driver_joins_and_leaves_with_all_sent() {
    let (server, network) = (Server::start("").await, Network::new("n"));
    let driver = Driver::with_callback(agent("speaker"), |report| {
        assert!(matches!(report, Report::Finished { .. }), "{report}");
    });
    let (speaker, driver) = driver.join(&network, server.connect().await).await.unwrap().build();
    speaker
        .send(TapeEvent::Say { to: "ear".into(), topic: 0, text: "hello".into() })
        .await
        .unwrap();
    drop(speaker);
    in_time(tokio::spawn(driver.run())).await.unwrap().unwrap();
    assert_eq!(next_line(&mut join(&server, &network, "ear").await).await, "hello");
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn parcels_of_a_deleted_stream_acknowledge_nothing_in_its_successor() {
    let (server, network) = (Server::start("").await, Network::new("n"));
    let (mut node, peer) = (join(&server, &network, "me").await, server.connect().await);
    let put = async |subject: &'static str| {
        for _ in 0..5 {
            let text = "(tell :content (note 1 held))";
            peer.publish(subject, text.into()).await.unwrap().await.unwrap();
        }
    };
    let until_pending = async |count| {
        let stream = peer.get_stream_no_info("fsm-n").await.unwrap();
        while !stream.consumer_info("me").await.is_ok_and(|it| it.num_ack_pending == count) {}
    };
    put("fsm.n.me").await;
    in_time(until_pending(5)).await;
    peer.delete_stream("fsm-n").await.unwrap();
    in_time(until_pending(0)).await;
    put("fsm.n.other").await;
    for _ in 0..5 {
        assert_eq!(next_line(&mut node).await, "held");
    }
    leave(node).await;
    assert_eq!(waiting(&server, &network, 0).await, 5);
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn a_header_with_a_carriage_return_stops_nobody() {
    let (server, network) = (Server::start("").await, Network::new("n"));
    let mut node = join(&server, &network, "me").await;
    // The client library would not send it.
    let mut peer = TcpStream::connect(server.url.trim_start_matches("nats://")).await.unwrap();
    let (head, text) = ("NATS/1.0\r\nX: a\rb\r\n\r\n", "(tell :content (note 1 heard))");
    let sizes = format!("{} {}", head.len(), head.len() + text.len());
    let lines =
        format!("CONNECT {{\"headers\":true}}\r\nHPUB fsm.n.me {sizes}\r\n{head}{text}\r\n");
    peer.write_all(lines.as_bytes()).await.unwrap();
    assert_eq!(next_line(&mut node).await, "heard");
}

/// Server 2.9 cannot be made to use these, so the client is given one in a message of its own.
#[tokio::test]
#[ignore = "needs nats-server"]
async fn the_client_reads_acknowledgement_subjects_of_version_2() {
    let server = Server::start("").await;
    let context = server.connect().await;
    let mut inbox = context.client().subscribe("inbox").await.unwrap();
    context.client().publish("inbox", "".into()).await.unwrap();
    let mut message = in_time(inbox.next()).await.unwrap();
    message.reply = Some("$JS.ACK._.account.fsm-n.me.1.7.3.1700000000000000000.0".into());
    let message = Message { message, context };
    let info = message.info().unwrap();
    assert_eq!((info.stream_sequence, info.consumer_sequence), (7, 3));
}
