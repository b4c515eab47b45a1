//! The same saga on a store: `seq 1001 1007 | cargo run --example orders -- orders.redb`.
//!
//! Kill it at any moment and start it again: each order that it has accepted goes on to its end,
//! and one that is placed again is not placed twice.

use std::error::Error;
use std::path::Path;
use std::time::Duration;

use fsm_runtime::{Coordinator, Driver, Report, Store};
use tokio::sync::mpsc;
use tokio::task::JoinSet;

use crate::services::Services;
use crate::{Order, OrderEvent};

/// Places an order for each number on the standard input, and runs until all have ended.
pub async fn serve(path: &Path) -> Result<(), Box<dyn Error>> {
    let store = Store::open(path, Coordinator::<Order>::new("shop"))?;
    let (shop, driver) = Driver::with_store(store, |id, report| match report {
        Report::Finished { machine, .. } => {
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
        let Ok(order) = line.trim().parse::<u64>() else {
            eprintln!("{line:?} is no order number");
            continue;
        };
        customers.spawn(async move {
            let place = OrderEvent::Place { order, cents: 2500 };
            if shop.submit(format!("place {order}"), None, place).await.is_ok() {
                println!("accepted {order}");
            }
        });
        while customers.try_join_next().is_some() {}
    }
    customers.join_all().await;
    while shop.inspect(Coordinator::is_empty).await == Ok(false) {
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    shop.shutdown().await;
    Ok(driver.await??)
}
