//! The same saga on a store: `seq 1001 1007 | cargo run --example orders -- orders.redb`.
//!
//! Kill it at any moment and start it again: each order that it has accepted goes on to its end,
//! and one that is placed again is not placed twice.

use std::error::Error;
use std::path::Path;
use std::time::Duration;

use fsm_runtime::driver::DurableHandle;
use fsm_runtime::{Coordinator, Driver, Report, Store};
use tokio::sync::mpsc;
use tokio::task::JoinSet;

use crate::services::{LATENCY, Services};
use crate::{Order, OrderState, Shop, ShopEvent, place};

/// Places an order for each number on the standard input, and runs until all have ended. A line
/// such as `cancel 1006` or `cancel 1006 in charging` cancels one.
pub async fn serve(path: &Path) -> Result<(), Box<dyn Error>> {
    let store = Store::open(path, Coordinator::<Shop>::new("shop"))?;
    let (shop, driver) = Driver::with_store(store, |id, report| match report {
        Report::Finished { machine: Shop::Order(machine), .. } => {
            println!("{id}: order {} is {}", machine.order, machine.state());
        }
        other => println!("{id}: {other}"),
    })
    .serving(Services::loud())
    .build();
    let driver = tokio::spawn(driver.run());

    let (sender, mut lines) = mpsc::channel(256);
    std::thread::spawn(move || {
        std::io::stdin().lines().try_for_each(|it| sender.blocking_send(it))
    });
    let mut customers = JoinSet::new();
    while let Some(line) = lines.recv().await {
        let (line, shop) = (line?, shop.clone());
        match parse(&line) {
            Some(wish) => _ = customers.spawn(pursue(shop, wish)),
            None => eprintln!("{line:?} is neither NUMBER nor `cancel NUMBER [in STATE]`"),
        }
        while customers.try_join_next().is_some() {}
    }
    customers.join_all().await;
    while shop.inspect(Coordinator::is_empty).await == Ok(false) {
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    shop.shutdown().await;
    Ok(driver.await??)
}

enum Wish {
    Place(u64),
    /// At once, or on seeing the order in a state.
    Cancel(u64, Option<OrderState>),
}

fn parse(line: &str) -> Option<Wish> {
    Some(match line.split_whitespace().collect::<Vec<_>>()[..] {
        [order] => Wish::Place(order.parse().ok()?),
        ["cancel", order] => Wish::Cancel(order.parse().ok()?, None),
        ["cancel", order, "in", state] => {
            Wish::Cancel(order.parse().ok()?, Some(state.parse().ok()?))
        }
        _ => return None,
    })
}

/// Plays one customer. A request fails only if the driver has ended, with an error of its own.
async fn pursue(shop: DurableHandle<Shop>, wish: Wish) {
    match wish {
        Wish::Place(order) => {
            if shop.submit(format!("place {order}"), None, place(order)).await.is_ok() {
                println!("accepted {order}");
            }
        }
        Wish::Cancel(order, Some(state)) if !is_seen_in(&shop, order, state).await => {}
        Wish::Cancel(order, _) => _ = shop.send(ShopEvent::Cancel { order }).await,
    }
}

/// Watches an order until it is in `state`, or has ended.
async fn is_seen_in(shop: &DurableHandle<Shop>, order: u64, state: OrderState) -> bool {
    let look = move |all: &Coordinator<Shop>| match all.get(all.find::<Order>(&order)?)? {
        Shop::Order(order) => Some(order.is_in(state)),
        Shop::Line(_) => None,
    };
    loop {
        match shop.inspect(look).await {
            Ok(Some(false)) => tokio::time::sleep(LATENCY / 2).await,
            seen => return seen == Ok(Some(true)),
        }
    }
}
