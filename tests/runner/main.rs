//! `Runner`, on tokio's paused clock and on a clock that the test moves.

mod allocation;
mod calls;
mod input;
mod logging;
mod timers;

use std::time::Duration;

fn millis(count: u64) -> Duration {
    Duration::from_millis(count)
}
