//! Three regions, beside two hand-written forms, finny and stateforward-sml.
//!
//! Needs valgrind. An argument picks the workloads whose name contains it.

mod by_hand;
mod with_finny;
mod with_script;
mod with_sml;

use bench_harness::{Bench, Order, draw, mix};

/// What the workload's definition gives for the random order.
const CHECKSUM: u64 = 0xc537_73d7_6c57_bdc2;

#[derive(Clone, Copy)]
enum Event {
    Go,
    Halt,
    Open,
    Close,
    Tick,
}

/// A hash for each region, of its entries (id), its exits (100 + id) and its internal rule (999).
#[derive(Default)]
pub struct Hashes {
    drive: u64,
    door: u64,
    lamp: u64,
}

impl Hashes {
    fn checksum(&self) -> u64 {
        mix(mix(self.drive, self.door), self.lamp)
    }
}

#[inline(always)]
fn note(hash: &mut u64, value: u64) {
    *hash = mix(*hash, value);
}

/// The events, as those of another enum that has the same order.
fn as_own<E: Copy>(events: &[Event], all: [E; 5]) -> impl Iterator<Item = E> {
    events.iter().map(move |&event| all[event as usize])
}

fn main() {
    bench_harness::main(|bench: &mut Bench| {
        for order in [Order::Random, Order::Cyclic] {
            if !bench.workload(&format!("regions, {order:?}").to_lowercase()) {
                continue;
            }
            let all = [Event::Go, Event::Halt, Event::Open, Event::Close, Event::Tick];
            let events = draw(order, |numbers| (all[numbers.below(all.len())], true));
            for cases in [by_hand::run, with_finny::run, with_sml::run, with_script::run] {
                cases(bench, &events);
                let (checksum, allocations) = bench.last_result().expect("a case has run");
                assert!(order == Order::Cyclic || checksum == CHECKSUM, "{checksum:#x}");
                assert_eq!(allocations, 0);
            }
        }
    });
}
