//! KQML beside JSON, and nodes beside the bare NATS client. The arguments choose `kqml` or `nats`.

mod bare;
mod nodes;
#[allow(dead_code, reason = "the tests also restart it")]
#[path = "../../../tests/nats/server.rs"]
mod server;
mod text;

use std::time::{Duration, Instant};

use crate::server::Server;

const ROUNDS: usize = 3;

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let wanted = |part: &str| std::env::args().len() == 1 || std::env::args().any(|it| it == part);
    if wanted("kqml") {
        text::run();
    }
    if wanted("nats") {
        for (size, count) in [(16, 300_000), (1_000, 50_000), (100_000, 500)] {
            let what = "x".repeat(size);
            println!("one way, {size} bytes of text");
            time("bare, one a publication", count.min(20_000), async |server, count| {
                bare::one_way(server, &what, count, 0).await
            })
            .await;
            time("bare, 64 KiB a publication", count, async |server, count| {
                bare::one_way(server, &what, count, 64 << 10).await
            })
            .await;
            time("nodes", count, async |server, count| nodes::one_way(server, &what, count).await)
                .await;
            time("nodes with stores", count, async |server, count| {
                nodes::one_way_stored(server, &what, count).await
            })
            .await;
        }
        println!("one message at a time, to and fro");
        time("bare", 2_000, bare::rally).await;
        time("nodes", 2_000, nodes::rally).await;
    }
}

/// Prints the best rates of a few rounds, each on a new server.
async fn time(name: &str, count: u32, work: impl AsyncFn(&Server, u32) -> Duration) {
    let (mut wall, mut processor) = (Duration::MAX, Duration::MAX);
    for _ in 0..ROUNDS {
        let before = processor_time();
        let server = Server::start("").await;
        wall = wall.min(work(&server, count).await);
        drop(server);
        processor = processor.min(processor_time() - before);
    }
    let [wall, processor] = [wall, processor].map(|time| f64::from(count) / time.as_secs_f64());
    println!("  {name:28} {wall:9.0} messages/s {processor:9.0} a processor-second");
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
