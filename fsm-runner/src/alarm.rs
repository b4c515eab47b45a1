//! A clock in step with a context, and the one sleep that a runner needs.

use core::pin::Pin;
use core::task::{self, Poll};
use core::time::Duration;

use fsm_engine::Time;
use pin_project_lite::pin_project;

use crate::Clock;

/// Keeps a distant deadline within the range of any executor's timer.
const LONGEST_SLEEP: Duration = Duration::from_secs(24 * 60 * 60);

pin_project! {
    pub(crate) struct Alarm<K: Clock> {
        clock: K,
        // How far the context was ahead of the clock. Else its time would stand still for as long.
        lead: Duration,
        // The deadline for which `sleep` was made.
        deadline: Time,
        #[pin]
        sleep: Option<K::Sleep>,
    }
}

impl<K: Clock> Alarm<K> {
    /// An alarm whose time is `clock`'s, or goes on from `earliest` if that is later.
    pub(crate) fn new(clock: K, earliest: Time) -> Self {
        Self { lead: earliest - clock.now(), clock, deadline: Time::ZERO, sleep: None }
    }

    pub(crate) fn now(&self) -> Time {
        self.clock.now() + self.lead
    }

    /// Wakes the task at `deadline`, and at no earlier one. It is ready when the caller should look
    /// at the time again.
    pub(crate) fn poll_until(
        self: Pin<&mut Self>,
        deadline: Option<Time>,
        task: &mut task::Context<'_>,
    ) -> Poll<()> {
        let mut this = self.project();
        match deadline {
            None => this.sleep.set(None),
            Some(deadline) if this.sleep.is_none() || deadline != *this.deadline => {
                let until = (deadline - *this.lead).min(this.clock.now() + LONGEST_SLEEP);
                this.sleep.set(Some(this.clock.sleep_until(until)));
                *this.deadline = deadline;
            }
            Some(_) => {}
        }
        let Some(sleep) = this.sleep.as_mut().as_pin_mut() else { return Poll::Pending };
        sleep.poll(task).map(|()| this.sleep.set(None))
    }
}
