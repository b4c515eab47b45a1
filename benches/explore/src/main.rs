//! The explorer against stateright, on equivalent models. Each search has a process of its own, so
//! that its peak memory can be read.
//!
//! Arguments are cases such as `net-6` or `commit-7`.

mod models;
mod scripts;

use std::env;
use std::process::Command;

use bench_support::{cpu_time, peak_resident_bytes, resident_bytes};
use stateright::{Checker, Model};

use self::models::contract_net::ContractNet;
use self::models::two_phase_commit::TwoPhaseCommit;

const CHECKERS: [&str; 3] = ["explorer", "depth-first", "breadth-first"];

fn main() {
    let arguments: Vec<String> = env::args().skip(1).collect();
    match arguments.as_slice() {
        [checker, case] if CHECKERS.contains(&checker.as_str()) => measure(checker, case),
        [] => {
            for case in ["net-6", "net-7", "commit-5", "commit-6"] {
                compare(case, &CHECKERS);
            }
            for case in ["commit-7", "counter-1000000"] {
                compare(case, &CHECKERS[..1]);
            }
        }
        cases => cases.iter().for_each(|case| compare(case, &CHECKERS)),
    }
}

fn compare(case: &str, checkers: &[&str]) {
    let run = |&checker| {
        let this = env::current_exe().expect("this program's path");
        let output = Command::new(this).args([checker, case]).output().expect("a child process");
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let text = String::from_utf8_lossy(&output.stdout).into_owned();
        let numbers: Vec<f64> = text.split_whitespace().filter_map(|it| it.parse().ok()).collect();
        <[f64; 3]>::try_from(numbers).expect("states, seconds and bytes")
    };
    let results: Vec<_> = checkers.iter().map(run).collect();
    let [our_states, our_seconds, _] = results[0];
    for (checker, [states, seconds, bytes]) in checkers.iter().zip(results) {
        println!(
            "{case:15} {checker:13} {states:9} states {seconds:7.2} s ({:4.1}x) {:6.1} B/state",
            seconds / our_seconds,
            bytes / states
        );
        assert_eq!(states, our_states, "the models are not equivalent");
    }
}

fn measure(checker: &str, case: &str) {
    let (protocol, size) = case.split_once('-').expect("a case such as `net-6`");
    let size: usize = size.parse().expect("a number of peers");
    let before = resident_bytes();
    macro_rules! stateright {
        ($model:ident: $($size:literal)*) => {
            match size {
                $($size => with_stateright($model::<$size>, checker),)*
                _ => panic!("no model of that size is compiled in"),
            }
        };
    }
    let (states, time) = cpu_time(|| match (protocol, checker) {
        ("net", "explorer") => passed(&scripts::contract_net(size)),
        ("commit", "explorer") => passed(&scripts::two_phase_commit(size)),
        ("counter", "explorer") => passed(&scripts::counter(size)),
        ("net", _) => stateright!(ContractNet: 5 6 7 8),
        ("commit", _) => stateright!(TwoPhaseCommit: 3 5 6 7),
        _ => panic!("the protocols are `net` and `commit`"),
    });
    let bytes = peak_resident_bytes() - before;
    println!("{states} states {} s {bytes} bytes", time.as_secs_f64());
}

fn passed(report: &fsm_runtime::explore::Report) -> usize {
    report.assert_passed();
    report.states
}

fn with_stateright<M, const N: usize>(model: M, order: &str) -> usize
where
    M: Model<State = models::Star<N>, Action = models::Action> + Send + Sync + 'static,
{
    fn finish<M: Model<State: Clone + Eq, Action = models::Action>>(
        checker: impl Checker<M>,
    ) -> usize {
        let checker = checker.join();
        assert!(checker.discoveries().is_empty(), "a property fails");
        checker.unique_state_count()
    }
    match order {
        "depth-first" => finish(model.checker().spawn_dfs()),
        _ => finish(model.checker().spawn_bfs()),
    }
}
