//! What every benchmark needs: seeded numbers, processor time and resident memory.

use std::time::Duration;

use rustix::time::{ClockId, clock_gettime};

/// The splitmix64 generator, in which the workloads are specified.
pub struct SplitMix64(pub u64);

impl SplitMix64 {
    /// The next number.
    pub fn draw(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }

    /// The next number, modulo `bound`.
    pub fn below(&mut self, bound: usize) -> usize {
        (self.draw() % bound as u64) as usize
    }
}

/// Runs `work`, and gives its result with the processor time that all threads spent on it.
pub fn cpu_time<T>(work: impl FnOnce() -> T) -> (T, Duration) {
    let now = || Duration::try_from(clock_gettime(ClockId::ProcessCPUTime)).expect("a valid time");
    let start = now();
    let result = work();
    (result, now() - start)
}

/// The processor time of the child processes that have ended, in steps of 10 ms. Linux only.
pub fn children_seconds() -> f64 {
    const TICKS_PER_SECOND: f64 = 100.0;
    let stat = std::fs::read_to_string("/proc/self/stat").expect("Linux's process status");
    let fields = stat.rsplit(')').next().expect("fields after the name").split_whitespace();
    let ticks = fields.skip(13).take(2).map(|it| it.parse::<f64>().expect("a count of ticks"));
    ticks.sum::<f64>() / TICKS_PER_SECOND
}

/// This process's resident memory, in bytes. Linux only.
pub fn resident_bytes() -> usize {
    status_bytes("VmRSS:")
}

/// The most resident memory that this process has had, in bytes. Linux only.
pub fn peak_resident_bytes() -> usize {
    status_bytes("VmHWM:")
}

fn status_bytes(field: &str) -> usize {
    let status = std::fs::read_to_string("/proc/self/status").expect("Linux's process status");
    let line = status.lines().find_map(|line| line.strip_prefix(field)).expect("a memory field");
    line.trim_end_matches("kB").trim().parse::<usize>().expect("a number of kilobytes") * 1024
}
