//! Kills the assistants at seeded points, and audits all that they have ever said.

use std::collections::BTreeSet;
use std::time::Duration;

use fsm_examples::crash::{self, Death};
use tokio::task::JoinSet;
use tokio::time::sleep;

use crate::model::Request;
use crate::services::{LATENCY, Person};
use crate::{ChatEvent, ask};

const CHATS_PER_LIFE: u64 = 10;

/// Allows two requests in three, some sooner than others.
struct Fickle;

impl Person for Fickle {
    async fn allows(&self, request: &Request) -> bool {
        let whim = request.chat as u32 + request.number as u32;
        sleep(LATENCY * (whim % 4)).await;
        let is_allowed = !whim.is_multiple_of(3);
        if is_allowed {
            println!("allowing {request}");
        }
        is_allowed
    }
}

/// Starts as many chats as its input says, unless an earlier life has, and cancels one in four.
#[tokio::test]
#[ignore = "the other tests run it, as the process to kill"]
async fn victim() {
    let Some(store) = crash::victims_store() else { return };
    let count: u64 = std::io::read_to_string(std::io::stdin()).unwrap().parse().unwrap();
    let served = crate::serve(&store, Fickle, async |chats| {
        let mut people = JoinSet::new();
        for chat in 0..count {
            let chats = chats.clone();
            people.spawn(async move {
                let handled = chats.submit(format!("ask {chat}"), None, ask(chat)).await.unwrap();
                if chat % 4 == 0 && handled != fsm_runtime::store::Handled::Repeat {
                    sleep(LATENCY * (chat / 4 % 7) as u32).await;
                    chats.send(ChatEvent::Cancel { chat }).await.unwrap();
                }
            });
        }
        people.join_all().await;
        Ok(())
    });
    served.await.unwrap();
}

fn survive(kills: u64) {
    let directory = tempfile::tempdir().unwrap();
    let store = directory.path().join("chats.redb");
    let (mut said, mut random) = (Vec::new(), fastrand::Rng::with_seed(kills));
    for life in 1..=kills + 1 {
        let delay = Duration::from_micros(random.u64(..20_000));
        let death = (life <= kills).then_some(Death { lines: random.usize(2..90), delay });
        said.extend(crash::life(&store, &(life * CHATS_PER_LIFE).to_string(), death));
    }

    let mut performed = BTreeSet::new();
    let mut allowed = BTreeSet::new();
    for line in &said {
        allowed.extend(line.strip_prefix("allowing "));
        if let Some(request) = line.strip_prefix("performing ") {
            assert!(allowed.contains(request), "{request} ran without leave");
            assert!(performed.insert(request), "{request} ran twice");
        }
    }
    let after = |word| said.iter().filter_map(|it| it.strip_prefix(word)).collect::<BTreeSet<_>>();
    let (mut done, unknown, ends) = (after("Done: "), after("Unknown: "), after("chat "));
    assert!(after("running ").iter().all(|request| !request.contains("Pay")));
    done.retain(|request| request.contains("Pay"));
    assert!(done.is_subset(&performed), "a payment is on record, and was not made");
    assert!(performed.is_subset(&(&done | &unknown)), "a payment was made, and is not on record");

    let mut ended: Vec<u64> =
        ends.iter().map(|end| end.split_once(' ').unwrap().0.parse().unwrap()).collect();
    ended.sort_unstable();
    assert!(ended.into_iter().eq(0..(kills + 1) * CHATS_PER_LIFE), "a chat has no end, or two");
    assert!(ends.iter().any(|end| end.contains("is cancelled")) && !done.is_empty());
    assert!(!performed.is_disjoint(&unknown), "no kill came during a payment");
    println!("{} chats, {} payments, {} in doubt", ends.len(), performed.len(), unknown.len());
}

#[test]
fn no_dangerous_tool_runs_twice() {
    survive(16);
}

#[test]
#[ignore = "slow"]
fn nor_in_200_sigkills() {
    survive(200);
}
