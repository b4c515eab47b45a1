//! The conversations, their messages in order, and how a case is measured.

use std::time::Duration;

use bench_support::{SplitMix64, cpu_time, resident_bytes};

/// Messages between two readings of the clock.
pub const BATCH: usize = 1024;
pub const HOUR: Duration = Duration::from_secs(3600);

#[derive(Clone, Copy)]
pub struct Figures {
    /// Operations in a second of processor time.
    pub rate: f64,
    /// Resident memory for each conversation.
    pub bytes: f64,
}

#[derive(Clone, Copy, Debug)]
pub enum Step {
    Request(u32),
    Propose(u32),
    Accept,
    Done,
}

pub fn key(conversation: usize) -> u64 {
    SplitMix64(conversation as u64).draw()
}

fn item(conversation: usize) -> u32 {
    (conversation % 1000 + 1) as u32
}

fn price(conversation: usize) -> u32 {
    (conversation % 97 + 1) as u32
}

pub fn checksum(count: usize) -> u64 {
    (0..count).map(|conversation| u64::from(item(conversation) * price(conversation))).sum()
}

/// The first phase, in the form that `convert` gives it.
pub fn openings<T>(count: usize, convert: impl Fn(usize, Step) -> T) -> Vec<T> {
    (0..count)
        .map(|conversation| convert(conversation, Step::Request(item(conversation))))
        .collect()
}

/// The second phase: three messages for each conversation, shuffled but for their own order.
pub fn rest<T>(count: usize, convert: impl Fn(usize, Step) -> T) -> Vec<T> {
    let mut seen = vec![0_u8; count];
    let step = |conversation: usize| {
        seen[conversation] += 1;
        let steps = [Step::Propose(price(conversation)), Step::Accept, Step::Done];
        convert(conversation, steps[usize::from(seen[conversation] - 1)])
    };
    shuffled(count, 3).into_iter().map(step).collect()
}

/// Each conversation `times` times, in a seeded order.
pub fn shuffled(count: usize, times: usize) -> Vec<usize> {
    let mut order: Vec<usize> = (0..count * times).map(|index| index / times).collect();
    let mut random = SplitMix64(42);
    (1..order.len()).rev().for_each(|last| order.swap(last, random.below(last + 1)));
    order
}

/// Adds up the timed parts of a case.
#[derive(Default)]
pub struct Meter {
    time: Duration,
    bytes: usize,
}

impl Meter {
    pub fn time<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let (result, time) = cpu_time(work);
        self.time += time;
        result
    }

    pub fn weigh<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let before = resident_bytes();
        let result = work();
        self.bytes = resident_bytes().saturating_sub(before);
        result
    }

    pub fn time_and_weigh<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let (result, time) = self.weigh(|| cpu_time(work));
        self.time += time;
        result
    }

    pub fn figures(self, operations: usize, conversations: usize) -> Figures {
        let bytes = self.bytes as f64 / conversations as f64;
        Figures { rate: operations as f64 / self.time.as_secs_f64(), bytes }
    }
}

pub fn runtime() -> tokio::runtime::Runtime {
    tokio::runtime::Builder::new_current_thread().enable_time().build().expect("a runtime")
}
