//! A payment saga on tokio: `cargo run --example orders`.
//!
//! Each order is one machine, found by its number, with a child for each of its lines. Their states
//! own async calls, which the driver runs on the services. Quick retries are in those, and all that
//! must be undone is in the script.
//!
//! Given the name of a file, it keeps its orders there: see `durable.rs`. With `--http PORT` after
//! that, it serves customers and operators: see `http/`.

#[cfg(all(test, unix))]
mod crashes;
mod durable;
#[cfg(test)]
mod explored;
mod http;
mod services;

use std::collections::BTreeSet;
use std::error::Error;

use fsm_runtime::driver::Ending;
use fsm_runtime::{Coordinator, Driver};
use tokio::task::JoinSet;

use self::services::{LATENCY, OutOfStock, Services, Unpaid};

fsm_runtime::include_script!("order");

const USAGE: &str = "usage: orders [FILE [--http PORT]]";

/// The numbers of the items that an order is for, one to a line.
type Items = BTreeSet<u32>;

/// What the pretend customers buy.
const BASKET: [u32; 3] = [1, 2, 3];

fn place(order: u64) -> ShopEvent {
    ShopEvent::Place { order, items: BASKET.into(), cents: 2500 }
}

/// Places seven orders at once, and gives them back as they end.
async fn trade(services: Services) -> Result<Vec<Order>, Box<dyn Error>> {
    let (shop, driver) =
        Driver::with_callback(Coordinator::<Shop>::new("shop"), |report| println!("({report})"))
            .serving(services)
            .build();
    let driver = tokio::spawn(driver.run());

    let mut customers = JoinSet::new();
    for order in 1001..=1007 {
        let shop = shop.clone();
        customers.spawn(async move { shop.run_to_end(place(order)).await });
    }
    // One customer thinks again while the card is being charged. The order's number is all that it
    // takes to reach its machine.
    tokio::time::sleep(LATENCY * 3 / 2).await;
    shop.send(ShopEvent::Cancel { order: 1007 }).await?;

    let mut orders = Vec::new();
    while let Some(ending) = customers.join_next().await {
        match ending?? {
            Ending::Finished(Shop::Order(order)) => {
                println!("order {} is {}", order.order, order.state());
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
    if let [file, options @ ..] = &std::env::args_os().skip(1).collect::<Vec<_>>()[..] {
        let port = options.last().and_then(|port| port.to_str()?.parse().ok());
        let served = match (options, port) {
            _ if file.as_encoded_bytes().starts_with(b"-") => Err(USAGE.into()),
            ([], _) => durable::serve(file.as_ref()).await,
            ([flag, _], Some(port)) if flag == "--http" => http::serve(file.as_ref(), port).await,
            _ => Err(USAGE.into()),
        };
        return served.map_err(|error| {
            eprintln!("{error}");
            std::process::exit(1)
        });
    }
    let services = Services::default();
    trade(services.clone()).await?;
    let books = services.books();
    println!("the warehouse holds these orders' items: {:?}", books.reserved);
    println!("the bank has charged {} cents", books.charged.values().sum::<u32>());
    Ok(())
}

#[cfg(test)]
fn lines_of(orders: &[u64]) -> BTreeSet<(u64, u32)> {
    orders.iter().flat_map(|&order| BASKET.map(|item| (order, item))).collect()
}

#[tokio::test(start_paused = true)]
async fn exactly_the_confirmed_orders_are_reserved_and_charged() {
    use OrderState::{Cancelled, Confirmed, Rejected};

    let services = Services::default();
    let mut orders = trade(services.clone()).await.unwrap();
    orders.sort_by_key(|order| order.order);
    let ends: Vec<_> = orders.iter().map(Order::state).collect();
    assert_eq!(ends, [Confirmed, Rejected, Cancelled, Confirmed, Cancelled, Confirmed, Cancelled]);
    let books = services.books();
    assert!(books.attempts.values().eq(&[1, 1, 3, 4, 2, 1]));
    assert_eq!(books.reserved, lines_of(&[1001, 1004, 1006]));
    assert!(books.charged.keys().eq(&[1001, 1004, 1006]));
}

#[tokio::test(start_paused = true)]
async fn an_order_that_is_cancelled_at_any_moment_leaves_nothing_behind() {
    let services = Services::default();
    let (shop, driver) = Driver::with_callback(Coordinator::<Shop>::new("shop"), drop)
        .serving(services.clone())
        .build();
    tokio::spawn(driver.run());
    let mut confirmed = Vec::new();
    for order in 0..2000 {
        let cancel = async {
            tokio::time::sleep(std::time::Duration::from_millis(order / 10 * 4)).await;
            shop.send(ShopEvent::Cancel { order }).await.unwrap();
        };
        let (ending, ()) = tokio::join!(shop.run_to_end(place(order)), cancel);
        let Ok(Ending::Finished(Shop::Order(ended))) = ending else { panic!("{ending:?}") };
        confirmed.extend((ended.state() == OrderState::Confirmed).then_some(order));
    }
    let books = services.books();
    assert!(books.charged.keys().eq(&confirmed) && books.reserved == lines_of(&confirmed));
    assert!(!confirmed.contains(&76) && books.attempts[&76] == 2 && confirmed.contains(&1996));
}
