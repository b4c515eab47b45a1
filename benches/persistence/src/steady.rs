//! A store under steady load: its longest commit, its size, and an operator's questions.

use std::path::Path;
use std::time::{Duration, Instant};

use bench_support::{SplitMix64, cpu_time, peak_resident_bytes};
use fsm_runtime::store::{Archive, Filter, Handled, Lookup, Options, Retention};
use fsm_runtime::{Coordinator, Store};

use crate::store::timed;
use crate::{Sale, SaleEvent, checksum, number, sales};

const GROUP: usize = 4096;
/// Enough to fill the default history, and the memory of input ids.
const LEAST_MESSAGES: usize = 8_000_000;

struct Load {
    store: Store<Sale>,
    random: SplitMix64,
    /// The processor time of each commit.
    commits: Vec<Duration>,
}

impl Load {
    fn round(&mut self) {
        for _ in 0..GROUP {
            let number = number(self.random.below(self.store.len()));
            let (id, event) =
                (self.random.draw().to_le_bytes(), SaleEvent::Propose { number, price: 1 });
            assert!(matches!(self.store.handle(id, None, event), Handled::Taken(_)));
        }
        self.commits.push(cpu_time(|| self.store.commit().unwrap()).1);
    }
}

pub fn run(count: usize) {
    for (name, retention) in [("off", Retention::OFF), ("on", Retention::default())] {
        println!("history {name}");
        let directory = tempfile::tempdir_in(".").unwrap();
        measure(directory.path(), count, retention);
    }
    println!("most memory: {} MB", peak_resident_bytes() / 1_000_000);
}

fn measure(directory: &Path, count: usize, retention: Retention) {
    let [path, backup] = ["sales", "backup"].map(|name| directory.join(name));
    let store = Options::new().history(retention).open(&path, sales(count)).unwrap();
    let mut load = Load { store, random: SplitMix64(1), commits: Vec::new() };
    let (rounds, mut longest_file) = (count.max(LEAST_MESSAGES) / GROUP, 0);
    let ((), cpu) = cpu_time(|| {
        for _ in 0..rounds {
            load.round();
            longest_file = longest_file.max(path.metadata().unwrap().len());
        }
    });
    load.commits.sort();
    let [median, high, longest] = [500, 999, 1000].map(|it| load.commits[(rounds - 1) * it / 1000]);
    println!("  {:.2?} of CPU a message", cpu / (rounds * GROUP) as u32);
    println!(
        "  {rounds} commits: median {median:.1?}, 99.9% {high:.1?}, longest {longest:.1?} of CPU"
    );

    let none = Filter::new().older_than(Duration::from_secs(3600));
    assert!(timed("  a list that finds nothing", || load.store.list(&none)).machines.is_empty());
    let key = (0..count).map(number).find(|key| {
        load.store.find::<Sale>(key).is_some_and(|id| load.store.get(id).unwrap().price > 0)
    });
    let lookup = Lookup::key::<Sale>(&key.unwrap());
    let steps = timed("  history by key", || load.store.history(lookup).unwrap()).steps;
    println!("  which has {} steps", steps.len());

    // The backup is of the last commit before it begins, so the load waits for its first report.
    let (expected, reader) = (checksum(&load.store), load.store.reader());
    let (begun, has_begun) = std::sync::mpsc::channel();
    std::thread::scope(|scope| {
        let start = Instant::now();
        let copying = scope.spawn(|| reader.back_up(&backup, |_| _ = begun.send(())).unwrap());
        has_begun.recv().unwrap();
        load.commits.clear();
        while !copying.is_finished() {
            load.round();
        }
        println!(
            "  backup: {:.2?}, with {} commits meanwhile",
            start.elapsed(),
            load.commits.len()
        );
    });
    drop(load);

    let info = Archive::open(&backup).unwrap().info().unwrap();
    let restored = timed("  open", || Store::open(&backup, Coordinator::new("market")).unwrap());
    assert_eq!(checksum(&restored), expected);
    let [file, held, history] =
        [longest_file, info.held_bytes, info.history_bytes].map(|it| it as f64 / 1e6);
    println!(
        "  file: at most {file:.0} MB, for {held:.0} MB of records, of which {history:.0} MB are history"
    );
    println!("  which is {:.2} times", file / held);
}
