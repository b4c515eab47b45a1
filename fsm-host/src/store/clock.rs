//! An agent's time, which goes on while its store is closed.
//!
//! While the store is open it follows a steady clock. Each commit notes what the system's clock
//! says at that time, and the next opening adds only what that has moved on since.

use std::time::Duration;

use fsm_engine::Time;

use super::records::Reading;
use crate::system;

/// When the system's clock has been set by more than this, that alone is worth a commit.
const MOST_DRIFT: Duration = Duration::from_secs(1);

pub(super) struct Clock {
    /// The steady time and the agent's when the store was opened.
    opened: (Time, Time),
    /// The last reading that was committed, by this clock alone.
    noted: Reading,
}

impl Clock {
    /// The clock of a store that has `last`, and whose coordinator has come as far as `now`.
    pub fn resume(last: Reading, now: Time) -> Self {
        let (steady, unix) = system::clocks();
        Self { opened: (steady, now.max(last.agent + (unix - last.unix))), noted: last }
    }

    pub fn read(&self) -> Reading {
        let (steady, unix) = system::clocks();
        Reading { agent: self.opened.1 + (steady - self.opened.0), unix }
    }

    /// A reading for a coordinator that has come as far as `now`, which may be ahead of this clock.
    pub fn read_at(&self, now: Time) -> Reading {
        let reading = self.read();
        Reading { agent: now.max(reading.agent), ..reading }
    }

    /// Whether the system's clock was set, or the system has slept, since the last commit.
    pub fn has_drifted(&self, reading: Reading) -> bool {
        let lead = |it: Reading| i128::from(it.unix.as_nanos()) - i128::from(it.agent.as_nanos());
        lead(reading).abs_diff(lead(self.noted)) > MOST_DRIFT.as_nanos()
    }

    pub fn note(&mut self, reading: Reading) {
        self.noted = reading;
    }
}
