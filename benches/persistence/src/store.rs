//! Messages to random conversations, with syncing on; and opening the file again.

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::Instant;

use bench_support::{SplitMix64, cpu_time};
use fsm_runtime::store::Handled;
use fsm_runtime::{Coordinator, Driver, Store};
use tokio::task::JoinSet;

use crate::{Sale, SaleEvent, checksum, number, sales};

pub fn timed<T>(name: &str, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let (result, cpu) = cpu_time(work);
    println!("{name}: {:.2?} ({cpu:.2?} of CPU)", start.elapsed());
    result
}

fn rate(name: &str, messages: usize, work: impl FnOnce()) {
    let start = Instant::now();
    let cpu = cpu_time(work).1.as_secs_f64() * 1e6 / messages as f64;
    let rate = messages as f64 / start.elapsed().as_secs_f64();
    println!("{name}: {messages} messages, {rate:.0} a second, {cpu:.1} µs of CPU each");
}

fn print_size(name: &str, path: &Path) {
    let file = path.metadata().unwrap();
    let [long, written] = [file.len(), file.blocks() * 512].map(|bytes| bytes / 1_000_000);
    println!("{name}: {long} MB long, {written} MB on the disk");
}

fn open(path: &Path) -> Store<Sale> {
    Store::open(path, Coordinator::new("market")).unwrap()
}

pub fn run(count: usize) {
    let directory = tempfile::tempdir_in(".").unwrap();
    let [path, crashed, bare] = ["sales", "crashed", "bare"].map(|it| directory.path().join(it));
    let initial = sales(count);
    let mut store = timed("create", || Store::open(&path, initial).unwrap());
    print_size("new file", &path);

    let mut random = SplitMix64(1);
    // Enough for changed machines to be merged with the others several times.
    let many = count.next_multiple_of(4096);
    for (group, messages, emits) in
        [(1, 1000, false), (64, 16_384, false), (4096, many, false), (4096, 131_072, true)]
    {
        let name = format!("groups of {group}{}", if emits { ", each with output" } else { "" });
        rate(&name, messages, || {
            for _ in 0..messages / group {
                for _ in 0..group {
                    let (id, number) = (random.draw().to_le_bytes(), number(random.below(count)));
                    let event = match emits {
                        true => SaleEvent::Quote { number },
                        false => SaleEvent::Propose { number, price: 1 },
                    };
                    assert!(matches!(store.handle(id, None, event), Handled::Taken(_)));
                }
                store.commit().unwrap();
                while let Some((id, _)) = store.next_output() {
                    store.confirm(id);
                }
            }
            store.commit().unwrap();
        });
    }
    bare_redb(&bare, count);

    let expected = checksum(&store);
    std::fs::copy(&path, &crashed).unwrap();
    std::fs::File::open(&crashed).unwrap().sync_all().unwrap();
    drop(store);
    print_size("used file", &path);
    assert_eq!(checksum(&timed("open after a crash", || open(&crashed))), expected);
    let store = timed("open", || open(&path));
    assert_eq!(checksum(&store), expected);
    driven(store, count);
}

/// The least that committing each message can cost: one small record, and one sync.
fn bare_redb(path: &Path, count: usize) {
    let database = redb::Database::create(path).unwrap();
    let write = |keys: &mut dyn Iterator<Item = usize>, value: u8| {
        let transaction = database.begin_write().unwrap();
        let mut table =
            transaction.open_table(redb::TableDefinition::<u64, [u8; 24]>::new("it")).unwrap();
        keys.for_each(|key| drop(table.insert(key as u64, [value; 24]).unwrap()));
        drop(table);
        transaction.commit().unwrap();
    };
    write(&mut (0..count), 0);
    let mut random = SplitMix64(2);
    rate("bare redb, a commit for each", 1000, || {
        (0..1000).for_each(|_| write(&mut [random.below(count)].into_iter(), 1));
    });
}

fn driven(store: Store<Sale>, count: usize) {
    const CALLERS: usize = 4096;
    const CALLS: usize = 32;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
    let (market, driver) = Driver::with_store(store, |_, report| panic!("{report}")).build();
    let driver = runtime.spawn(driver.run());
    let caller = |seed: usize| {
        let (market, mut random) = (market.clone(), SplitMix64(number(seed)));
        async move {
            for _ in 0..CALLS {
                let event = SaleEvent::Propose { number: number(random.below(count)), price: 1 };
                let handled = market.submit(random.draw().to_be_bytes(), None, event).await;
                assert!(matches!(handled, Ok(Handled::Taken(_))));
            }
        }
    };
    rate("tokio driver, 4096 callers", CALLERS * CALLS, || {
        runtime
            .block_on(async { (0..CALLERS).map(caller).collect::<JoinSet<_>>().join_all().await });
    });
    drop(market);
    runtime.block_on(driver).unwrap().unwrap();
}
