//! Two nodes, whose machines make, write, read and handle every message.

use std::time::Duration;

use fsm_runtime::nats::{Member, Network, Node, Notice};
use fsm_runtime::{Coordinator, Report, Store, fsm_script};
use tempfile::TempDir;

use crate::elapsed;
use crate::loads::{Load, line};
use crate::server::Server;

fsm_script! {
    Script: Trade
    Derive: Serialize, Deserialize
    Visibility: pub
    States: <open done>
    StartState: open
    FinalStates: <done>
    Parameters:
        left: u32
    Events:
        event:Go(number: u32, what: Load)
        event:Serve
        msg:offer(number: u32, what: Load)
        msg:ball(left: u32)
    Rules:
        open | EventReceived(Go(number, what)) -> Send("receiver", offer(number, what))
        open | MessageReceived(offer) -> { self.left -= 1 }
        open | EventReceived(Serve) -> Send("receiver", ball(self.left - 1))
        open | MessageReceived(ball(left)) AND { *left > 0 } -> Reply(ball(left - 1))
        open | MessageReceived(ball) OR { self.left == 0 } | done
}

async fn join<M: Member>(server: &Server, agent: M) -> Node<M> {
    Network::new("bench").join(server.connect().await, agent).await.unwrap()
}

fn agent(name: &'static str, count: u32) -> Coordinator<Trade> {
    let mut agent = Coordinator::new(name);
    agent.start(|cx| Trade::new(count, cx)).unwrap();
    agent
}

async fn until_done(node: &mut Node<impl Member<Protocol = Trade>>) {
    match node.next().await.unwrap() {
        Notice::Report(Report::Finished { .. }) => {}
        other => panic!("{other}"),
    }
}

/// Sends `count` offers, flushing after each mebibyte or so.
async fn transfer<M: Member<Protocol = Trade>>(
    server: &Server,
    (what, count): (&Load, u32),
    member: impl Fn(&'static str) -> M,
    coordinator: impl Fn(&mut M) -> &mut Coordinator<Trade>,
) -> Duration {
    let mut sender = join(server, member("sender")).await;
    let mut receiver = join(server, member("receiver")).await;
    let batch = (1 << 20) / line(what).len();
    let sending = async {
        let mut numbers = 0..count;
        while !numbers.is_empty() {
            let agent = coordinator(sender.agent_mut());
            for number in numbers.by_ref().take(batch) {
                agent.handle_event(TradeEvent::Go { number, what: what.clone() });
            }
            sender.flush().await.unwrap();
        }
    };
    elapsed(async { tokio::join!(sending, until_done(&mut receiver)) }).await
}

pub async fn one_way(server: &Server, what: &Load, count: u32) -> Duration {
    transfer(server, (what, count), |name| agent(name, count), |agent| agent).await
}

pub async fn one_way_stored(server: &Server, what: &Load, count: u32) -> Duration {
    let folder = TempDir::new().unwrap();
    let store = |name| Store::open(folder.path().join(name), agent(name, count)).unwrap();
    transfer(server, (what, count), store, Store::coordinator_mut).await
}

pub async fn rally(server: &Server, count: u32) -> Duration {
    let mut sender = join(server, agent("sender", count)).await;
    let mut receiver = join(server, agent("receiver", count)).await;
    sender.agent_mut().handle_event(TradeEvent::Serve);
    elapsed(async {
        tokio::select! {
            () = until_done(&mut sender) => {}
            () = until_done(&mut receiver) => {}
        }
    })
    .await
}
