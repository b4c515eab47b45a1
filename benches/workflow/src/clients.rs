//! Clients that each start a durable workflow under its number, and await its end, again and again.

use std::time::{Duration, Instant};

use bench_support::cpu_time;
use fsm_runtime::driver::{Drivable, DurableDriver, DurableHandle, Ending};
use fsm_runtime::snapshot::Persistent;
use fsm_runtime::store::{Options, Retention};
use fsm_runtime::{Coordinator, Input, Store};
use tokio::task::JoinSet;

use crate::syncs::{self, Counted};

type Start<P> = fn(Store<P>) -> (DurableHandle<P>, DurableDriver<P>);

pub fn measure<P>(name: &str, start: Start<P>, begin: fn(u64) -> P::Event, sum: fn(P) -> u64)
where
    P: Drivable + Persistent<Shared = ()>,
{
    let histories = [("off", Retention::OFF), ("on", Retention::default())];
    let crowds = [(1, 1000), (64, 300), (1024, 100)];
    for ((clients, each), (history, retention)) in
        crowds.into_iter().flat_map(|crowd| histories.map(|history| (crowd, history)))
    {
        let options = Options::new().history(retention);
        let store = options.open_on(Counted::temporary(), Coordinator::new("flows")).unwrap();
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
        let (handle, driver) = start(store);
        let client = |first: u64| {
            let handle = handle.clone();
            async move {
                let mut latencies = Vec::new();
                for number in first * each..(first + 1) * each {
                    let start = Instant::now();
                    let ending = handle.run_to_end(Input::Event(begin(number))).await;
                    let Ok(Ending::Finished(flow)) = ending else { panic!("{number} did not end") };
                    assert_eq!(sum(flow), 3 * number);
                    latencies.push(start.elapsed());
                }
                latencies
            }
        };
        let (began, syncs) = (Instant::now(), syncs::count());
        let (mut latencies, cpu): (Vec<Duration>, _) = cpu_time(|| {
            let tasks = tokio::task::LocalSet::new();
            tasks.spawn_local(driver.run());
            let all = async { (0..clients).map(client).collect::<JoinSet<_>>().join_all().await };
            tasks.block_on(&runtime, all).concat()
        });
        let (count, elapsed) = (latencies.len(), began.elapsed());
        latencies.sort();
        println!(
            "{name}, {clients} clients, history {history}: {:.0} a second, {:.1?} of CPU and {:.2} syncs \
             each; median {:.2?}, p99 {:.2?}",
            count as f64 / elapsed.as_secs_f64(),
            cpu / count as u32,
            (syncs::count() - syncs) as f64 / count as f64,
            latencies[count / 2],
            latencies[count * 99 / 100],
        );
    }
}
