//! Many conversations, each with a deadline: the coordinator beside what people write by hand.
//!
//! Arguments: the number of conversations, how often to repeat, and text that a case's name must
//! hold. Each case runs in a process of its own, so that memory freed by one cannot serve the next.

mod ours;
mod peers;
mod shapes;
mod workload;

use std::process::Command;

use self::workload::Figures;

type Case = (&'static str, fn(usize) -> Figures);

const CASES: &[Case] = &[
    ("baseline: hash map, statig, heap", peers::map_and_heap),
    ("by id", ours::by_id::<false>),
    ("by id, in batches", ours::by_id::<true>),
    ("by key", ours::by_key::<false>),
    ("by key, in batches", ours::by_key::<true>),
    ("tokio: a task each", peers::task_each),
    ("tokio: the driver, by key", ours::driver),
    ("shape: replies between two agents", shapes::replies),
    ("shape: timers that fire", shapes::timers_fire),
    ("shape: deadlines that move earlier", shapes::earlier_deadlines),
    ("shape: heap keys and payloads", shapes::heap_payloads),
    ("shape: churn, 1,000 live", shapes::churn),
    ("shape: broadcast", shapes::broadcast),
    ("shape: idle rounds, 1,000 live", |count| shapes::idle_rounds(1000, count)),
    ("shape: idle rounds, all live", |count| shapes::idle_rounds(count, count)),
    ("shape: simulated agents", shapes::simulated),
];

fn main() {
    let arguments: Vec<String> = std::env::args().collect();
    let number = |index: usize, default| {
        arguments.get(index).map_or(default, |text: &String| text.parse().expect("a number"))
    };
    let count = number(1, 1_000_000);
    if arguments.get(2).is_some_and(|flag| flag == "--case") {
        let Figures { rate, bytes } = CASES[number(3, 0)].1(count);
        return println!("{rate} {bytes}");
    }

    let wanted = arguments.get(3).map_or("", String::as_str);
    let mut best = vec![None::<Figures>; CASES.len()];
    // Case by case within each repeat, so that a slow minute of the machine's hits all alike.
    for _ in 0..number(2, 3) {
        for (index, _) in
            CASES.iter().enumerate().filter(|(at, it)| *at == 0 || it.0.contains(wanted))
        {
            let figures = run_alone(index, count);
            if best[index].is_none_or(|best| figures.rate > best.rate) {
                best[index] = Some(figures);
            }
        }
    }
    println!(
        "{count} conversations\n{:36} {:>8} {:>10} {:>10}",
        "", "M/s", "x baseline", "bytes each"
    );
    let baseline = best[0].map_or(f64::NAN, |baseline| baseline.rate);
    for ((name, _), figures) in CASES.iter().zip(best) {
        if let Some(Figures { rate, bytes }) = figures {
            println!("{name:36} {:8.2} {:10.2} {bytes:10.1}", rate / 1e6, rate / baseline);
        }
    }
}

fn run_alone(case: usize, count: usize) -> Figures {
    let mut command = Command::new(std::env::current_exe().expect("this program's path"));
    let output = command.args([&count.to_string(), "--case", &case.to_string()]).output();
    let output = output.expect("this program runs");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let text = String::from_utf8_lossy(&output.stdout);
    let numbers: Vec<f64> =
        text.split_whitespace().map(|it| it.parse().expect("a number")).collect();
    Figures { rate: numbers[0], bytes: numbers[1] }
}
