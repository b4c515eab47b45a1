//! The clock of tokio.

use fsm_engine::Time;
use tokio::time::{Instant, Sleep, sleep_until};

use super::Clock;

/// The time of tokio, since this clock was made. Its copies agree with it.
#[derive(Clone, Copy, Debug)]
pub struct TokioClock {
    made: Instant,
    start: Time,
}

impl TokioClock {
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

impl Default for TokioClock {
    #[inline]
    fn default() -> Self {
        Self::new()
    }
}

impl Clock for TokioClock {
    type Sleep = Sleep;

    #[inline]
    fn now(&self) -> Time {
        self.start + self.made.elapsed()
    }

    #[inline]
    fn sleep_until(&self, deadline: Time) -> Sleep {
        sleep_until(self.made + (deadline - self.start))
    }
}
