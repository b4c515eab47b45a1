//! The order of commit, acknowledgement and release.

use std::time::Duration;

use fsm_runtime::nats::{Error, Network, Node, Notice};
use fsm_runtime::{Report, Store};
use tokio::time::timeout;

use crate::disk::Disk;
use crate::post::Post;
use crate::tape::{Tape, TapeEvent, TapeOutput, agent, in_time};

async fn join(post: &Post, disk: &Disk, name: &'static str) -> Node<Store<Tape>> {
    Network::new("n").join_through(post.connect(name.into()), disk.open(agent(name))).await.unwrap()
}

async fn heard(node: &mut Node<Store<Tape>>) -> String {
    match in_time(node.next()).await.unwrap() {
        Notice::Report(Report::Emit { item: TapeOutput::Heard { text, .. }, .. }) => text,
        other => other.to_string(),
    }
}

#[tokio::test(start_paused = true)]
async fn input_is_acknowledged_only_after_the_commit() {
    let (post, disk) = (Post::new(), Disk::default());
    let mut node = join(&post, &disk, "ear").await;
    // The notice about the stray `)` comes before the round ends.
    post.put("ear", "(tell :content (note 1 kept)))");
    assert!(heard(&mut node).await.starts_with("a message cannot be read"));
    assert_eq!((node.agent().len(), post.waiting()), (1, 1));

    let disk = disk.after_crash();
    drop(node);
    let mut node = join(&post, &disk, "ear").await;
    assert_eq!(node.agent().len(), 0);
    heard(&mut node).await;
    assert_eq!(heard(&mut node).await, "kept");
    tokio::task::yield_now().await;
    assert_eq!(post.waiting(), 0);
    let id = node.output_id().unwrap();

    let disk = disk.after_crash();
    drop(node);
    let mut node = join(&post, &disk, "ear").await;
    assert_eq!((heard(&mut node).await, node.output_id()), ("kept".into(), Some(id)));
}

#[tokio::test(start_paused = true)]
async fn a_commit_that_fails_at_any_point_acknowledges_nothing_and_its_input_runs_once() {
    for is_written in [false, true] {
        let (post, disk) = (Post::new(), Disk::default());
        let mut node = join(&post, &disk, "ear").await;
        post.put("ear", "(tell :content (note 1 first))");
        disk.fail_after(0);
        for _ in 0..2 {
            assert!(matches!(in_time(node.next()).await, Err(Error::Store(_))));
        }
        assert_eq!(post.waiting(), 1);

        post.put("ear", "(tell :content (note 1 second))");
        drop(node);
        let mut node = join(&post, &disk.after_power_failure(|_| is_written), "ear").await;
        assert_eq!([heard(&mut node).await, heard(&mut node).await], ["first", "second"]);
    }
}

#[tokio::test]
async fn a_slow_commit_blocks_no_task_and_survives_a_dropped_future() {
    let (post, disk) = (Post::new(), Disk::default());
    let mut node = join(&post, &disk, "ear").await;
    let stalled = disk.stall();
    post.put("ear", "(tell :content (note 1 first))");
    while node.agent().is_empty() {
        assert!(timeout(Duration::from_millis(20), node.next()).await.is_err());
    }
    assert_eq!(post.waiting(), 1);

    let event = TapeEvent::Say { to: "ear".into(), topic: 1, text: "second".into() };
    node.agent_mut().coordinator_mut().handle_event(event);
    drop(stalled);
    assert_eq!(heard(&mut node).await, "first");
    assert!(heard(&mut node).await.contains("finished"));
    assert_eq!(heard(&mut node).await, "second");
}

#[tokio::test]
async fn a_message_that_its_sender_repeats_after_a_crash_runs_once() {
    let (post, mouth) = (Post::new(), Disk::default());
    let say = |store: &mut Store<Tape>, text: &str| {
        let event = TapeEvent::Say { to: "ear".into(), topic: 0, text: text.into() };
        store.coordinator_mut().handle_event(event);
        store.commit().unwrap();
    };
    say(&mut mouth.open(agent("mouth")), "once");
    // As a crash would leave it after the server took the message.
    let crashed = mouth.after_crash();
    in_time(join(&post, &mouth, "mouth").await.leave()).await.unwrap();
    let mut again = join(&post, &crashed, "mouth").await;
    say(again.agent_mut(), "then");
    in_time(again.leave()).await.unwrap();

    let mut node = join(&post, &Disk::default(), "ear").await;
    assert_eq!([heard(&mut node).await, heard(&mut node).await], ["once", "then"]);
}
