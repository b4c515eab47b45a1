//! What the games add to the compiler, and how long each `fsmc` command takes. Linux only.
//!
//! With no argument, it times the checks; run it unoptimised, as a macro is. With the path of
//! `fsmc`, it times that.

use std::path::Path;
use std::process::{Command, Stdio};

use bench_support::{children_seconds, cpu_time};
use fsm_script::{Compilation, Goal};

/// State `i` on event `k` goes to `[i + 1, 7i + 3, 13i + 5, i + n/2][k]`.
fn ring(count: usize, state: impl Fn(usize) -> String, more: &str) -> String {
    let states: String = (0..count).map(|index| state(index) + "\n").collect();
    let rule = |(from, event): (usize, usize)| {
        let to = [from + 1, 7 * from + 3, 13 * from + 5, from + count / 2][event] % count;
        format!("s{from} | EventReceived(E{event}) -> {{ self.counters[{event}] += 1 }} | s{to}\n")
    };
    let rules: String = (0..4 * count).map(|index| rule((index / 4, index % 4))).collect();
    format!(
        "Script: Ring\nVariables: counters: [u64; 4]\nEvents: event:E0 event:E1 event:E2 event:E3\n\
         States: <{states}>\nStartState: s0\nRules:\n{rules}{more}\n"
    )
}

const ENDING: &str = "s1 | Timeout(1s) | done\nStates: <done>\nFinalStates: <done>";

fn plain(index: usize) -> String {
    format!("s{index}")
}

fn with_options(index: usize) -> String {
    let owner = if index.is_multiple_of(3) { "environment," } else { "" };
    format!("s{index}[{owner} payoff = {}]", (index * index % 17) as i32 - 8)
}

fn checks() {
    println!("{:<40} {:>8} {:>8}", "CPU milliseconds", "checked", "allowed");
    for (name, script) in [
        ("1,000 states, no final state", ring(1000, plain, "")),
        ("1,000 states, a final state", ring(1000, plain, ENDING)),
        ("1,000 states, progress passes", ring(1000, with_options, ENDING)),
        ("1,000 states, progress fails", ring(1000, |it| format!("s{it}[environment]"), ENDING)),
    ] {
        let allowed = format!("{script}Allow: cannot_finish no_progress");
        let time = |text: &str| {
            let (compilation, time) = cpu_time(|| Compilation::from_text("a", text, Goal::Check));
            assert_eq!(compilation.errors(), 0);
            time.as_secs_f64() * 1e3
        };
        let rounds = (0..5).map(|_| (time(&script), time(&allowed)));
        let best = rounds.reduce(|a, b| (a.0.min(b.0), a.1.min(b.1))).expect("a round");
        println!("{name:<40} {:>8.0} {:>8.0}", best.0, best.1);
    }
}

/// The mean processor time of as many runs as fill a quarter of a second.
fn milliseconds(fsmc: &str, arguments: &str, file: &Path) -> f64 {
    let (before, mut runs) = (children_seconds(), 0.0);
    while children_seconds() - before < 0.25 {
        let mut command = Command::new(fsmc);
        command.args(arguments.split(' ')).arg(file).stdout(Stdio::null()).stderr(Stdio::null());
        assert!(command.status().expect("the path of fsmc").success(), "{arguments}");
        runs += 1.0;
    }
    (children_seconds() - before) * 1e3 / runs
}

fn commands(fsmc: &str) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../target/fsmc");
    std::fs::create_dir_all(&folder).expect("a folder");
    let files = [10, 1_000, 10_000].map(|states| {
        let file = folder.join(format!("ring{states}.script"));
        std::fs::write(&file, ring(states, with_options, ENDING)).expect("a writable file");
        file
    });
    println!("{:<20} {:>8} {:>8} {:>8}", "CPU milliseconds", "10", "1,000", "10,000");
    for command in ["check", "expand", "analyze", "analyze --json", "diagram", "diagram -f mermaid"]
    {
        let [small, medium, large] = files.each_ref().map(|file| milliseconds(fsmc, command, file));
        println!("{command:<20} {small:>8.1} {medium:>8.0} {large:>8.0}");
    }
    println!("{:<20} {:>8.1}", "diagram -f svg", milliseconds(fsmc, "diagram -f svg", &files[0]));

    let [small, medium, large] = [10, 1_000, 10_000].map(|count| {
        let folder = folder.join(format!("files{count}"));
        std::fs::create_dir_all(&folder).expect("a folder");
        for index in 0..count {
            let (file, script) = (folder.join(format!("{index}.script")), ring(3, plain, ""));
            std::fs::write(file, script).expect("a writable file");
        }
        milliseconds(fsmc, "check", &folder)
    });
    println!("{:<20} {small:>8.1} {medium:>8.0} {large:>8.0}", "check, small files");
}

fn main() {
    std::env::args().nth(1).map_or_else(checks, |fsmc| commands(&fsmc));
}
