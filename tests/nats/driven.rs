//! A driver on a network, with and without a store.

use std::future::pending;
use std::time::Duration;

use fsm_runtime::nats::Network;
use fsm_runtime::nats::transport::Limits;
use fsm_runtime::{Driver, Report};
use tokio::sync::mpsc::unbounded_channel;

use crate::disk::Disk;
use crate::post::{Mishap, Post};
use crate::tape::{TapeEvent, TapeOutput, agent, in_time, join_fake, next_line};

fn say(to: &'static str, text: &str) -> TapeEvent {
    TapeEvent::Say { to: to.into(), topic: 0, text: text.into() }
}

#[tokio::test]
async fn an_item_whose_handler_was_killed_is_handled_again() {
    let (post, network, mut disk) = (Post::new(), Network::new("n"), Disk::default());
    post.put("ear", "(tell :content (note 1 once))");
    let (sender, mut started) = unbounded_channel();
    let mut lives = Vec::new();
    for finishes in [false, true] {
        let sender = sender.clone();
        let (ear, driver) = Driver::with_store(disk.open(agent("ear")), |_, _| {})
            .join_through(&network, post.connect("ear".into()))
            .await
            .unwrap()
            .on_emit(move |id, _, TapeOutput::Heard { text, .. }| {
                sender.send((id, text)).unwrap();
                async move { if finishes { None } else { pending().await } }
            })
            .build();
        let driver = tokio::spawn(driver.run());
        lives.push(in_time(started.recv()).await.unwrap());
        if finishes {
            ear.shutdown().await;
            driver.await.unwrap().unwrap();
        } else {
            // Later rounds must not confirm the item either.
            ear.submit("nothing", None, say("", "")).await.unwrap();
            driver.abort();
        }
        disk = disk.after_crash();
    }
    assert_eq!((&lives[0], lives[0].1.as_str(), post.waiting()), (&lives[1], "once", 0));
    assert!(disk.open(agent("ear")).next_output().is_none());
}

#[tokio::test(start_paused = true)]
async fn without_a_store_a_driver_stops_only_when_the_server_has_its_messages() {
    let (post, network) = (Post::new(), Network::new("n"));
    post.fail([Mishap::Refused; 100]);
    let (sender, mut reports) = unbounded_channel();
    let (mouth, driver) = Driver::with_callback(agent("mouth"), move |it| drop(sender.send(it)))
        .join_through(&network, post.connect("mouth".into()))
        .await
        .unwrap()
        .build();
    mouth.send(say("ear", "late")).await.unwrap();
    drop(mouth);
    tokio::spawn(driver.run()).await.unwrap().unwrap();

    assert_eq!(next_line(&mut join_fake(&post, &network, "ear").await).await, "late");
    let reports = std::iter::from_fn(|| reports.try_recv().ok());
    assert_eq!(reports.filter(|it| matches!(it, Report::Network(_))).count(), 100);
}

#[tokio::test]
async fn with_a_store_what_the_server_has_not_taken_is_sent_by_the_next_driver() {
    let (post, network, disk) = (Post::new(), Network::new("n"), Disk::default());
    let away = Post::with_limits(Limits { payload: 1000, stream: 0 });
    for (post, grace) in [(&away, 0), (&post, 30)] {
        let (mouth, driver) = Driver::with_store(disk.open(agent("mouth")), |_, _| {})
            .grace(Duration::from_secs(grace))
            .join_through(&network, post.connect("mouth".into()))
            .await
            .unwrap()
            .build();
        let driver = tokio::spawn(driver.run());
        mouth.submit("the only", None, say("ear", "kept")).await.unwrap();
        mouth.shutdown().await;
        driver.await.unwrap().unwrap();
    }
    assert_eq!((away.waiting(), post.waiting()), (0, 1));
    assert_eq!(next_line(&mut join_fake(&post, &network, "ear").await).await, "kept");
}

#[tokio::test]
async fn what_cannot_be_read_or_sent_is_reported() {
    let post = Post::with_limits(Limits { payload: 200, stream: usize::MAX });
    post.put("me", "{}");
    let (sender, mut reports) = unbounded_channel();
    let on_report = move |_, report: Report<_>| sender.send(report.to_string()).unwrap();
    let (me, driver) = Driver::with_store(Disk::default().open(agent("me")), on_report)
        .join_through(&Network::new("n"), post.connect("me".into()))
        .await
        .unwrap()
        .build();
    tokio::spawn(driver.run());
    assert!(in_time(reports.recv()).await.unwrap().starts_with("a message cannot be read"));
    me.send(say("ear", &"x".repeat(200))).await.unwrap();
    assert!(in_time(reports.recv()).await.unwrap().ends_with("finished in `said`"));
    for expected in [
        "`note` cannot be sent to ear: the message is longer than 200 bytes",
        "`note` is a dead letter: the network cannot carry it",
    ] {
        assert_eq!(in_time(reports.recv()).await.unwrap(), expected);
    }
}
