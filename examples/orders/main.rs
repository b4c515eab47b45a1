//! A payment saga on tokio: `cargo run --example orders`.
//!
//! Each order is one machine, found by its number. It emits requests, the driver runs them as
//! async calls, and their results come back as events. Retries and backoff are in the script.
//!
//! Given the name of a file, it keeps its orders there: see `durable.rs`.

#[cfg(all(test, unix))]
mod crashes;
mod durable;
mod services;

use std::error::Error;
use std::sync::Arc;
use std::time::Duration;

use fsm_runtime::driver::Ending;
use fsm_runtime::{Coordinator, Driver};
use tokio::task::JoinSet;

use self::services::Services;

fsm_runtime::include_script!("order");

/// Places seven orders at once, and gives them back as they end.
async fn trade(services: Arc<Services>) -> Result<Vec<Order>, Box<dyn Error>> {
    let (shop, driver) =
        Driver::with_callback(Coordinator::<Order>::new("shop"), |report| println!("({report})"))
            .on_emit(move |_machine, request| {
                let services = Arc::clone(&services);
                async move { Some(services.call(request).await) }
            })
            .build();
    let driver = tokio::spawn(driver.run());

    let mut customers = JoinSet::new();
    for order in 1001..=1007 {
        let shop = shop.clone();
        customers
            .spawn(async move { shop.run_to_end(OrderEvent::Place { order, cents: 2500 }).await });
    }
    // One customer thinks again. The order's number is all that it takes to reach its machine.
    tokio::time::sleep(Duration::from_millis(10)).await;
    shop.send(OrderEvent::Cancel { order: 1007 }).await?;

    let mut orders = Vec::new();
    while let Some(ending) = customers.join_next().await {
        match ending?? {
            Ending::Finished(order) => {
                println!(
                    "order {}: {:9} (attempts to charge: {})",
                    order.order,
                    order.state(),
                    order.attempts
                );
                orders.push(order);
            }
            other => return Err(format!("an order did not finish: {other:?}").into()),
        }
    }
    shop.shutdown().await;
    driver.await?;
    Ok(orders)
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    if let Some(path) = std::env::args_os().nth(1) {
        return durable::serve(path.as_ref()).await.map_err(|error| {
            eprintln!("{error}");
            std::process::exit(1)
        });
    }
    let services = Arc::new(Services::default());
    trade(Arc::clone(&services)).await?;
    let books = services.books();
    println!("stock is reserved for {:?}", books.reserved);
    println!("the bank has charged {} cents", books.charged.values().sum::<u32>());
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn exactly_the_confirmed_orders_are_reserved_and_charged() {
    use OrderState::{Cancelled, Confirmed, Rejected};

    let services = Arc::new(Services::default());
    let mut orders = trade(Arc::clone(&services)).await.unwrap();
    orders.sort_by_key(|order| order.order);
    let ends: Vec<_> = orders.iter().map(|order| (order.state(), order.attempts)).collect();
    assert_eq!(
        ends,
        [
            (Confirmed, 1),
            (Rejected, 0),
            (Cancelled, 1),
            (Confirmed, 3),
            (Cancelled, 4),
            (Confirmed, 2),
            (Cancelled, 0)
        ]
    );
    let books = services.books();
    assert!(books.reserved.iter().eq(&[1001, 1004, 1006]));
    assert!(books.charged.keys().eq(&books.reserved));
}
