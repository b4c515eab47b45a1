//! Runs each case natively for its time and allocations, and under callgrind for its instructions.

use std::alloc::System;
use std::hint::black_box;
use std::process::Command;

use bench_support::{SplitMix64, cpu_time};
use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

pub const EVENTS: usize = 1 << 20;
const UNDER_CALLGRIND: &str = "BENCH_UNDER_CALLGRIND";

pub fn mix(hash: u64, value: u64) -> u64 {
    hash.wrapping_mul(31).wrapping_add(value)
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Order {
    Random,
    /// Repeats after a few dozen events, so that branches can be predicted.
    Cyclic,
}

/// Draws events with `next`, which also tells whether the sequence may start again after this one.
pub fn draw<E>(order: Order, mut next: impl FnMut(&mut SplitMix64) -> (E, bool)) -> Vec<E> {
    let (mut numbers, mut since_seed) = (SplitMix64(42), 0);
    let events = (0..EVENTS).map(|_| {
        let (event, may_restart) = next(&mut numbers);
        since_seed += 1;
        if order == Order::Cyclic && may_restart && since_seed >= 32 {
            (numbers, since_seed) = (SplitMix64(42), 0);
        }
        event
    });
    events.collect()
}

struct Row {
    workload: String,
    peer: &'static str,
    bytes: usize,
    nanos: f64,
    allocations: usize,
    checksum: u64,
}

pub struct Bench {
    filter: String,
    repeats: usize,
    workload: String,
    rows: Vec<Row>,
}

#[inline(never)]
fn measured_loop<M, E: Copy>(machine: &mut M, events: &[E], step: impl Fn(&mut M, E)) {
    for &event in black_box(events) {
        step(black_box(&mut *machine), event);
    }
}

impl Bench {
    /// Starts a workload, and tells whether it is wanted. Its first case is the baseline.
    pub fn workload(&mut self, name: &str) -> bool {
        self.workload = name.to_owned();
        name.contains(&self.filter)
    }

    /// `bytes` is the size of the machine alone, without any context that `M` holds beside it.
    pub fn case<M, E: Copy>(
        &mut self,
        label: (&'static str, usize),
        events: impl IntoIterator<Item = E>,
        new: impl Fn() -> M,
        step: impl Fn(&mut M, E) + Copy,
        checksum: impl Fn(&M) -> u64,
    ) {
        self.case_by_value(label, events, new, step, |machine| checksum(&machine));
    }

    /// Likewise, for a machine that gives up its data only when it is dropped.
    pub fn case_by_value<M, E: Copy>(
        &mut self,
        (peer, bytes): (&'static str, usize),
        events: impl IntoIterator<Item = E>,
        new: impl Fn() -> M,
        step: impl Fn(&mut M, E) + Copy,
        checksum: impl Fn(M) -> u64,
    ) {
        let events: Vec<E> = events.into_iter().collect();
        let mut row = Row {
            workload: self.workload.clone(),
            peer,
            bytes,
            nanos: f64::MAX,
            allocations: 0,
            checksum: 0,
        };
        for _ in 0..self.repeats {
            let mut machine = new();
            let region = Region::new(ALLOCATOR);
            let ((), time) = cpu_time(|| measured_loop(&mut machine, &events, step));
            row.nanos = row.nanos.min(time.as_nanos() as f64 / EVENTS as f64);
            (row.allocations, row.checksum) = (region.change().allocations, checksum(machine));
        }
        if let Some(baseline) = self.rows.iter().find(|it| it.workload == row.workload) {
            assert_eq!(row.checksum, baseline.checksum, "{peer} on {}", row.workload);
        }
        self.rows.push(row);
    }

    /// The checksum of the last case, and how often it allocated.
    pub fn last_result(&self) -> Option<(u64, usize)> {
        self.rows.last().map(|row| (row.checksum, row.allocations))
    }
}

pub fn main(cases: impl Fn(&mut Bench)) {
    let is_child = std::env::var_os(UNDER_CALLGRIND).is_some();
    let filter = std::env::args().nth(1).unwrap_or_default();
    let mut bench = Bench {
        filter,
        repeats: if is_child { 1 } else { 5 },
        workload: String::new(),
        rows: Vec::new(),
    };
    cases(&mut bench);
    if is_child {
        return;
    }
    let instructions = count_instructions(&bench);
    println!(
        "{:<24} {:<28} {:>12} {:>7} {:>6} {:>6} {:>12}",
        "workload", "machine", "instructions", "ratio", "ns", "bytes", "allocations"
    );
    for (Row { workload, peer, bytes, nanos, allocations, .. }, count) in
        bench.rows.iter().zip(&instructions)
    {
        let baseline =
            bench.rows.iter().position(|row| row.workload == *workload).expect("its own row");
        let ratio = count / instructions[baseline];
        println!(
            "{workload:<24} {peer:<28} {count:>12.1} {ratio:>7.2} {nanos:>6.1} {bytes:>6} {allocations:>12}"
        );
    }
}

/// Instructions per event for each row. Callgrind writes a numbered file after each loop.
fn count_instructions(bench: &Bench) -> Vec<f64> {
    let folder = tempfile::tempdir().expect("a temporary folder");
    let out = folder.path().join("out");
    let status = Command::new("valgrind")
        .args([
            "--tool=callgrind",
            "--quiet",
            "--toggle-collect=*::measured_loop",
            "--dump-after=bench_harness::measured_loop",
        ])
        .arg(format!("--callgrind-out-file={}", out.display()))
        .arg(std::env::current_exe().expect("this program's path"))
        .arg(&bench.filter)
        .env(UNDER_CALLGRIND, "1")
        .status();
    assert!(status.expect("valgrind on the PATH").success());
    let counts = (1..=bench.rows.len()).map(|number| {
        let dump = std::fs::read_to_string(out.with_extension(number.to_string()))
            .expect("a dump for each case");
        let total = dump.lines().find_map(|line| line.strip_prefix("totals: ")).expect("a total");
        total.trim().parse::<f64>().expect("a number") / EVENTS as f64
    });
    counts.collect()
}

/// Adds the case of a script: `$machine` with its context, driven by `handle_event`.
#[macro_export]
macro_rules! script_case {
    ($bench:expr, $peer:expr, $machine:ty, $events:expr, $checksum:expr) => {
        $bench.case(
            ($peer, size_of::<$machine>()),
            $events,
            || {
                let mut cx = fsm_runtime::Context::new();
                (<$machine>::new(&mut cx), cx)
            },
            |(machine, cx), event| _ = machine.handle_event(event, cx),
            |(machine, _)| $checksum(machine),
        )
    };
}
