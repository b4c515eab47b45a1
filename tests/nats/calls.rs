//! Calls of an agent on a network.

use fsm_runtime::nats::{Network, Notice};
use fsm_runtime::{Coordinator, Driver, Report};

use crate::bank::{Bank, FOR_EVER, Payment, PaymentReply};
use crate::disk::Disk;
use crate::post::Post;
use crate::tape::in_time;

#[tokio::test]
async fn a_call_that_a_driver_was_running_is_made_again_by_a_node() {
    let (post, network, disk) = (Post::new(), Network::new("n"), Disk::default());
    let open = |disk: &Disk| disk.open(Coordinator::<Payment>::new("shop"));
    let bank = Bank::new(|_, _| Some(FOR_EVER));
    let (_shop, driver) = Driver::with_store(open(&disk), |_, _| {})
        .serving(bank.clone())
        .join_through(&network, post.connect("shop".into()))
        .await
        .unwrap()
        .build();
    let driver = tokio::spawn(driver.run());
    post.put("shop", "(tell :content (pay 7))");
    let first = bank.until_started(1).await[0];
    driver.abort();
    assert!(driver.await.is_err());

    let mut node =
        network.join_through(post.connect("shop".into()), open(&disk.after_crash())).await.unwrap();
    let Ok(Notice::Report(Report::Call { id, info, .. })) = in_time(node.next()).await else {
        panic!("no call")
    };
    assert!(info.id == first.id && info.is_repeat && bank.running() == 0);
    node.agent_mut().coordinator_mut().handle_answer(id, info.id, PaymentReply::Charge(1));
    assert!(matches!(in_time(node.next()).await, Ok(Notice::Report(Report::Finished { .. }))));
}
