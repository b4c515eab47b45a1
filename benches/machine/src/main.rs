//! One machine: instructions per event beside a hand-written `match`, statig and smlang.
//!
//! Needs valgrind. An argument picks the workloads whose name contains it.

mod cd_player;
mod chains;
mod children;
mod deferral;
mod hierarchy;
mod tcp;
mod timeout;

use bench_harness::{self as harness, Bench, Order};

fn main() {
    harness::main(|bench: &mut Bench| {
        for order in [Order::Random, Order::Cyclic] {
            cd_player::run(bench, order);
            tcp::run(bench, order);
            hierarchy::run(bench, order);
        }
        timeout::run(bench);
        cd_player::run_observed(bench);
        deferral::run(bench);
        chains::run(bench);
        children::run(bench);
        cd_player::run_messages(bench);
        cd_player::run_queued(bench);
    });
}
