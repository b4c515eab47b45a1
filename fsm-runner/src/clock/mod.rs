//! Where a runner gets the time.

#[cfg(feature = "embassy")]
pub(crate) mod embassy;
#[cfg(feature = "tokio")]
pub(crate) mod tokio;

use fsm_engine::Time;

/// An executor's clock and its timer. Implement it to use a [`Runner`](crate::Runner) on another.
pub trait Clock {
    /// The future of [`sleep_until`](Self::sleep_until).
    type Sleep: Future<Output = ()>;

    /// The time, which never goes back.
    fn now(&self) -> Time;

    /// Waits until [`now`](Self::now) has reached `deadline`, which is at most a day away.
    fn sleep_until(&self, deadline: Time) -> Self::Sleep;
}
