//! Limits on a search, and its progress on a terminal.

use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

use super::store::MOST_STATES;
use crate::explore::report::Limit;

const REFRESH: Duration = Duration::from_millis(500);
/// Goes to the start of the line and erases it.
const ERASE: &str = "\r\x1b[K";

#[derive(Clone, Copy)]
pub(in crate::explore) struct Limits {
    pub states: usize,
    pub bytes: usize,
    pub time: Duration,
}

pub(super) struct Meter {
    limits: Limits,
    start: Instant,
    /// When the line is next drawn, if there is a terminal.
    next_refresh: Option<Duration>,
    drawn: bool,
    counted: usize,
}

impl Meter {
    pub fn start(limits: Limits) -> Self {
        let next_refresh = io::stderr().is_terminal().then_some(2 * REFRESH);
        Self { limits, start: Instant::now(), next_refresh, drawn: false, counted: 0 }
    }

    pub fn check_size(&self, states: usize, bytes: usize) -> Result<(), Limit> {
        let most_states = self.limits.states.min(MOST_STATES);
        if states > most_states {
            Err(Limit::States(most_states))
        } else if bytes > self.limits.bytes {
            Err(Limit::Memory(self.limits.bytes))
        } else {
            Ok(())
        }
    }

    /// Counts a state that is expanded again, and ticks for every so many.
    pub fn count(&mut self, task: &str) -> Result<(), Limit> {
        self.counted += 1;
        match self.counted {
            counted if counted % 64 == 0 => self.tick(format_args!("{task}, {counted} states")),
            _ => Ok(()),
        }
    }

    /// Shows `progress` now and then, and checks the time.
    pub fn tick(&mut self, progress: std::fmt::Arguments<'_>) -> Result<(), Limit> {
        let elapsed = self.start.elapsed();
        if self.next_refresh.is_some_and(|due| due <= elapsed) {
            (self.next_refresh, self.drawn) = (Some(elapsed + REFRESH), true);
            // Past the test harness, which holds back what `eprint!` writes. A terminal that has
            // gone away is no reason to stop.
            _ = write!(io::stderr().lock(), "{ERASE}{} s: {progress}", elapsed.as_secs());
        }
        if elapsed > self.limits.time { Err(Limit::Time(self.limits.time)) } else { Ok(()) }
    }
}

impl Drop for Meter {
    fn drop(&mut self) {
        if self.drawn {
            _ = write!(io::stderr(), "{ERASE}");
        }
    }
}
