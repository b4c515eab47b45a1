//! KQML beside JSON, and nodes beside the bare NATS client.
//!
//! The arguments `kqml` and `nats` choose a part, and one such as `text-100k` a load.

mod bare;
mod loads;
mod nodes;
#[allow(dead_code, reason = "the tests also restart it")]
#[path = "../../../tests/nats/server.rs"]
mod server;
mod text;

use std::time::{Duration, Instant};

use crate::bare::Sending;
use crate::loads::Load;
use crate::server::Server;

const ROUNDS: usize = 3;

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let (parts, names): (Vec<_>, Vec<_>) =
        std::env::args().skip(1).partition(|it| it == "kqml" || it == "nats");
    let among = |chosen: &[String], name| chosen.is_empty() || chosen.iter().any(|it| it == name);
    let loads: Vec<_> = loads::all().into_iter().filter(|it| among(&names, it.0)).collect();
    if among(&parts, "kqml") {
        loads.iter().for_each(|(name, load, count)| text::run(name, load, *count));
    }
    if among(&parts, "nats") {
        for (name, load, count) in &loads {
            println!("{name}, one way");
            one_way(load, *count).await;
        }
        if among(&names, "rally") {
            println!("rally, one message at a time");
            let bare = time("bare", 10_000, None, bare::rally).await;
            time("nodes", 10_000, Some(bare), nodes::rally).await;
        }
    }
}

async fn one_way(load: &Load, count: u32) {
    let client = |sending| {
        async move |server: &Server, count| bare::one_way(server, load, count, sending).await
    };
    let few = count.min(20_000);
    let bare = Some(time("bare", few, None, client(Sending::ReadyMade)).await);
    time("nodes", count, bare, async |server, count| nodes::one_way(server, load, count).await)
        .await;
    let stored = async |server: &Server, count| nodes::one_way_stored(server, load, count).await;
    time("nodes with stores", count, bare, stored).await;
    time("bare, with JSON", few, bare, client(Sending::Json)).await;
    if few < count {
        time("bare, packed", count, bare, client(Sending::Packed)).await;
    }
}

/// Prints the best rates of a few rounds, each on a new server, and their ratios to those of
/// `bare`. The rates are by processor time and by the clock.
async fn time(
    name: &str,
    count: u32,
    bare: Option<[f64; 2]>,
    work: impl AsyncFn(&Server, u32) -> Duration,
) -> [f64; 2] {
    let (mut wall, mut processor) = (Duration::MAX, Duration::MAX);
    for _ in 0..ROUNDS {
        let before = processor_time();
        let server = Server::start("").await;
        wall = wall.min(work(&server, count).await);
        drop(server);
        processor = processor.min(processor_time() - before);
    }
    let rates = [processor, wall].map(|time| f64::from(count) / time.as_secs_f64());
    let ratio = |index: usize| rates[index] / bare.unwrap_or(rates)[index];
    println!(
        "  {name:18} {:8.0} a processor-second ({:.2}) {:8.0} a second ({:.2})",
        rates[0],
        ratio(0),
        rates[1],
        ratio(1)
    );
    rates
}

/// That of this process and of the servers that it has stopped, in Linux's ticks of 10 ms.
fn processor_time() -> Duration {
    let status = std::fs::read_to_string("/proc/self/stat").unwrap();
    let ticks = status.split(' ').skip(13).take(4).map(|field| field.parse::<u64>().unwrap());
    Duration::from_millis(10 * ticks.sum::<u64>())
}

async fn elapsed(work: impl Future) -> Duration {
    let start = Instant::now();
    work.await;
    start.elapsed()
}
