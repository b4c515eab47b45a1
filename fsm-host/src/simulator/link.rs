//! The simulated network between two agents.

use std::ops::RangeInclusive;
use std::time::Duration;

use fastrand::Rng;
use fsm_engine::Time;

/// How messages `M` fare on their way from one agent to another. The default delivers each once,
/// at once and in order.
#[derive(Debug)]
pub struct Link<M> {
    delay: RangeInclusive<u64>,
    loss: f64,
    duplication: f64,
    copy: Option<fn(&M) -> M>,
}

impl<M> Link<M> {
    /// A perfect link.
    pub fn new() -> Self {
        Self { delay: 0..=0, loss: 0.0, duplication: 0.0, copy: None }
    }

    /// Delays every message by the same time.
    #[must_use]
    pub fn delay(self, delay: Duration) -> Self {
        self.delay_between(delay, delay)
    }

    /// Delays each message by a time drawn from this range, so that one may overtake another.
    #[must_use]
    pub fn delay_between(self, shortest: Duration, longest: Duration) -> Self {
        let nanos = |delay| Time::from(delay).as_nanos();
        Self { delay: nanos(shortest.min(longest))..=nanos(longest.max(shortest)), ..self }
    }

    /// Loses each message with this probability.
    ///
    /// # Panics
    ///
    /// If it is not between 0 and 1.
    #[must_use]
    #[track_caller]
    pub fn loss(self, probability: f64) -> Self {
        Self { loss: checked(probability), ..self }
    }

    /// Sends each message twice with this probability. Each copy is delayed or lost by itself.
    ///
    /// # Panics
    ///
    /// If it is not between 0 and 1.
    #[must_use]
    #[track_caller]
    pub fn duplication(self, probability: f64) -> Self
    where
        M: Clone,
    {
        Self { duplication: checked(probability), copy: Some(M::clone), ..self }
    }

    pub(super) fn draw_copy(&self, message: &M, rng: &mut Rng) -> Option<M> {
        self.copy.filter(|_| rng.f64() < self.duplication).map(|copy| copy(message))
    }

    /// How long a message takes, unless it is lost.
    pub(super) fn draw_delay(&self, rng: &mut Rng) -> Option<Duration> {
        (rng.f64() >= self.loss).then(|| Duration::from_nanos(rng.u64(self.delay.clone())))
    }
}

#[track_caller]
fn checked(probability: f64) -> f64 {
    assert!((0.0..=1.0).contains(&probability), "{probability} is no probability from 0 to 1");
    probability
}

impl<M> Default for Link<M> {
    fn default() -> Self {
        Self::new()
    }
}

impl<M> Clone for Link<M> {
    fn clone(&self) -> Self {
        Self { delay: self.delay.clone(), ..*self }
    }
}
