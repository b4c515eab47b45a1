//! The clock of embassy.

use embassy_time::{Duration, Instant, Timer};
use fsm_engine::Time;

use super::Clock;

/// The time of embassy, since this clock was made. Its copies agree with it.
#[derive(Clone, Copy, Debug)]
pub struct EmbassyClock {
    made: Instant,
    start: Time,
}

impl EmbassyClock {
    /// A clock that reads [`Time::ZERO`] now, as a new context does.
    #[inline]
    pub fn new() -> Self {
        Self::starting_at(Time::ZERO)
    }

    /// A clock that reads `start` now.
    #[inline]
    pub fn starting_at(start: Time) -> Self {
        Self { made: Instant::now(), start }
    }
}

impl Default for EmbassyClock {
    #[inline]
    fn default() -> Self {
        Self::new()
    }
}

impl Clock for EmbassyClock {
    type Sleep = Timer;

    #[inline]
    fn now(&self) -> Time {
        self.start + core::time::Duration::from_micros(self.made.elapsed().as_micros())
    }

    #[inline]
    fn sleep_until(&self, deadline: Time) -> Timer {
        // Rounds up, to microseconds and then to ticks, so that the timer is never early.
        let micros = deadline.as_nanos().saturating_sub(self.start.as_nanos()).div_ceil(1_000);
        Timer::at(self.made + Duration::from_micros(micros))
    }
}
