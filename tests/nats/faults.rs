//! Servers that refuse, repeat, lose and forget.

use std::time::Duration;

use fsm_runtime::nats::Network;
use fsm_runtime::nats::transport::Limits;
use tokio::time::{sleep, timeout};

use crate::disk::Disk;
use crate::post::{Kind, Mishap, Post};
use crate::tape::{agent, join_fake, leave, next_line, say};

const SECOND: Duration = Duration::from_secs(1);

#[tokio::test(start_paused = true)]
async fn all_arrives_through_a_full_stream_that_remembers_the_ids_it_refused() {
    for kind in [Kind::Replicated2_10, Kind::Replicated2_11] {
        let post = Post::with_limits(Limits { payload: 1000, stream: 2000 }).of_kind(kind);
        let mut speaker = join_fake(&post, &Network::new("n"), "speaker").await;
        let texts = ["a", "b", "c", "d", "e", "f"].map(|letter| letter.repeat(500));
        texts.iter().for_each(|text| say(&mut speaker, "listener", 0, text));
        assert!(timeout(5 * SECOND, speaker.flush()).await.is_err());
        assert_eq!(post.waiting(), 3);

        let mut listener = join_fake(&post, &Network::new("n"), "listener").await;
        let listening = async {
            for text in &texts {
                assert_eq!(&next_line(&mut listener).await, text);
            }
        };
        tokio::join!(leave(speaker), listening);
    }
}

#[tokio::test(start_paused = true)]
async fn a_parcel_that_the_server_holds_twice_runs_once_even_across_a_restart() {
    let (post, network, disk) = (Post::new(), Network::new("n"), Disk::default());
    post.fail([Mishap::Late(300 * SECOND)]);
    let mut speaker = join_fake(&post, &network, "speaker").await;
    say(&mut speaker, "ear", 0, "once");
    leave(speaker).await;
    for expected in [1, 0] {
        assert_eq!(post.waiting(), 1);
        let ear = network.join_through(post.connect("ear".into()), disk.open(agent("ear")));
        let (mut ear, mut heard) = (ear.await.unwrap(), 0);
        while let Ok(notice) = timeout(SECOND, ear.next()).await {
            assert!(notice.unwrap().to_string().ends_with(" emits `Heard`"));
            heard += 1;
        }
        ear.leave().await.unwrap();
        assert_eq!((heard, post.waiting()), (expected, 0));
        sleep(300 * SECOND).await;
    }
}

#[tokio::test(start_paused = true)]
async fn parcels_of_a_stream_that_is_gone_acknowledge_nothing_in_its_successor() {
    let post = Post::new();
    let mut node = join_fake(&post, &Network::new("n"), "me").await;
    (0..5).for_each(|_| post.put("me", "(tell :content (note 1 old))"));
    sleep(SECOND).await;
    post.remake_stream();
    post.put("me", "(tell :content (note 1 new))");
    (0..5).for_each(|_| post.put("other", "(tell :content (note 1 theirs))"));
    sleep(SECOND).await;
    for expected in ["old", "old", "old", "old", "old", "new"] {
        assert_eq!(next_line(&mut node).await, expected);
    }
    leave(node).await;
    assert_eq!(post.waiting(), 5);
}

#[tokio::test(start_paused = true)]
async fn what_ran_during_an_interruption_is_acknowledged_before_leaving() {
    let post = Post::new();
    let mut node = join_fake(&post, &Network::new("n"), "me").await;
    post.put("me", "(tell :content (note 1 once))");
    sleep(SECOND).await;
    post.interrupt();
    sleep(SECOND / 100).await;
    assert_eq!(next_line(&mut node).await, "once");
    leave(node).await;
    assert_eq!(post.waiting(), 0);
}
