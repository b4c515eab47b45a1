//! Two negotiations over loopback with an agent that shares no code with this one.

use std::time::Duration;

use fsm_runtime::kqml::Codec;
use fsm_runtime::{Address, Coordinator, Report};
use futures_util::{SinkExt, StreamExt};
use tokio::net::TcpListener;
use tokio::process::Command;
use tokio_util::codec::Framed;

use crate::market::{Manager, Market, MarketShared};

const WHAT: &str = "paint the \"café\" (twice) :receiver #2\"";

#[tokio::test]
#[ignore = "needs Python with pykqml; .ci/network runs it"]
async fn each_side_wins_a_task_from_the_other() {
    tokio::time::timeout(Duration::from_secs(60), negotiate()).await.unwrap();
}

async fn negotiate() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let mut python = Command::new("python3")
        .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/kqml/agent.py"))
        .arg(listener.local_addr().unwrap().port().to_string())
        .kill_on_drop(true)
        .spawn()
        .unwrap();
    let socket = tokio::select! {
        accepted = listener.accept() => accepted.unwrap().0,
        status = python.wait() => panic!("the Python agent did not connect: {status:?}"),
    };
    let mut wire = Framed::new(socket, Codec::new());

    let mut agent = Coordinator::<Market>::with_shared("rust", MarketShared { fee: 100 });
    agent.start(|cx| Manager::new(1, WHAT.into(), vec![Address::new("python")], cx)).unwrap();
    let mut log = Vec::new();
    loop {
        while let Some(report) = agent.next_report() {
            match report {
                Report::Send(envelope) => wire.send(envelope.into()).await.unwrap(),
                Report::Emit { item, .. } => log.push(item.line()),
                Report::Finished { .. } => {}
                other => panic!("{other}"),
            }
        }
        match wire.next().await.transpose().unwrap() {
            Some(Ok(message)) => _ = agent.handle_message(message.envelope),
            Some(Err(error)) => log.push(error.to_string()),
            None => break,
        }
    }

    assert!(python.wait().await.unwrap().success());
    assert!(log[0].starts_with("invalid value: `cheap`, expected u32"), "{log:?}");
    assert_eq!(log[1..], ["1 completed for 42", "2 won"]);
    assert!(agent.is_empty());
}
