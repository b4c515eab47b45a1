//! Performatives that no machine may run.

use fsm_runtime::nats::{Network, Notice};
use fsm_runtime::{Driver, MachineId, Report};
use tokio::sync::mpsc::unbounded_channel;

use crate::disk::Disk;
use crate::post::Post;
use crate::tape::{agent, in_time, join_fake};

const PERFORMATIVES: [&str; 5] = ["untell", "deny", "sorry", "error", "eos"];

/// Each comes twice under one id, and would start a machine if it ran.
fn post() -> Post {
    let post = Post::new();
    for it in PERFORMATIVES {
        let text = format!(
            "({it} :sender bob :in-reply-to 7 :message-id {it} :content (note 1 \"a b\"))\
             ({it} :sender bob :message-id {it} :content (note 1 x))"
        );
        post.put("me", text);
    }
    post
}

#[tokio::test(start_paused = true)]
async fn a_nodes_host_hears_of_each_with_the_machine_that_asked() {
    let mut node = join_fake(&post(), &Network::new("n"), "me").await;
    for performative in PERFORMATIVES {
        for asker in [MachineId::new(7), None] {
            let notice = node.next().await.unwrap();
            let Notice::Signal(signal) = notice else { panic!("{notice}") };
            assert_eq!((signal.performative.as_str(), signal.to.machine), (performative, asker));
        }
    }
    assert!(node.agent().is_empty());
}

#[tokio::test]
async fn a_drivers_host_hears_of_each_once_and_again_after_a_crash() {
    let (disk, (sender, mut reports)) = (Disk::default(), unbounded_channel());
    let watched = disk.clone();
    let on_report = move |_, report| sender.send((report, watched.after_crash())).unwrap();
    let driver = Driver::with_store(disk.open(agent("me")), on_report);
    let (me, driver) =
        driver.join_through(&Network::new("n"), post().connect("me".into())).await.unwrap().build();
    let driver = tokio::spawn(driver.run());
    for expected in PERFORMATIVES {
        let (report, crashed) = in_time(reports.recv()).await.unwrap();
        let line = report.to_string();
        assert_eq!(line, format!("bob says `{expected}` to machine 7"));
        let Report::Signal { id, others, .. } = report else { panic!("{line}") };
        assert_eq!(id, MachineId::new(7));
        assert!(others.contains(&("content".into(), "(note 1 \"a b\")".into())), "{others:?}");

        let mut store = crashed.open(agent("me"));
        assert!(std::iter::from_fn(|| store.next_output()).any(|it| it.1.to_string() == line));
    }
    me.shutdown().await;
    driver.await.unwrap().unwrap();
    assert!(reports.try_recv().is_err() && disk.open(agent("me")).is_empty());
}
