//! Rounds on tokio: their clock, their commits, and the wait between them.
//!
//! A driver and a node are shells around this. Each future here may be dropped at any point.

use std::future::poll_fn;
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use fsm_engine::Time;
use tokio::time::{Instant, Sleep, sleep_until};

use crate::Report;
use crate::round::{Commit, Round, Storage, Wire};

/// Keeps a distant deadline within the range of an `Instant`.
const LONGEST_SLEEP: Duration = Duration::from_secs(24 * 60 * 60);

pub(crate) struct Running<S: Storage, W> {
    pub round: Round<S, W>,
    /// Whether input is taken from the network.
    pub is_receiving: bool,
    /// One moment, by tokio's clock and by the agent's.
    origin: (Instant, Time),
    sleep: Pin<Box<Sleep>>,
    /// The commit under way, which outlives a dropped future.
    writing: Option<Commit<S::Error>>,
    #[cfg(feature = "metrics")]
    began: std::time::Instant,
}

impl<S: Storage, W: Wire<S>> Running<S, W> {
    pub fn new(round: Round<S, W>) -> Self {
        let origin = (Instant::now(), round.storage.clock());
        let sleep = Box::pin(sleep_until(origin.0));
        Self {
            round,
            is_receiving: true,
            origin,
            sleep,
            writing: None,
            #[cfg(feature = "metrics")]
            began: origin.0.into_std(),
        }
    }

    pub fn now(&self) -> Time {
        self.origin.1 + self.origin.0.elapsed()
    }

    /// Waits until the wire lets the agent act.
    pub async fn permit(&mut self) -> Result<(), W::Error> {
        poll_fn(|cx| self.round.wire.poll_permit(cx)).await
    }

    /// Ends a round: commits it, and then releases its output.
    pub async fn commit(
        &mut self,
        to_host: impl FnMut(&mut S, S::OutputId, Report<S::Protocol>),
    ) -> Result<(), W::Error> {
        self.save().await?;
        self.permit().await?;
        self.round.release(to_host);
        #[cfg(feature = "metrics")]
        self.record_metrics();
        Ok(())
    }

    /// Commits, and releases nothing.
    pub async fn save(&mut self) -> Result<(), W::Error> {
        self.finish_writing().await?;
        self.permit().await?;
        #[cfg(feature = "metrics")]
        if S::IS_DURABLE {
            self.began = std::time::Instant::now();
        }
        self.writing = self.round.prepare().map_err(W::storage_failed)?;
        self.finish_writing().await
    }

    #[cfg(feature = "metrics")]
    fn record_metrics(&mut self) {
        let (agent, outgoing) = (self.round.storage.coordinator_mut(), self.round.wire.backlog());
        agent.record_load(crate::coordinator::Load::Outgoing, outgoing);
        agent.record_metrics();
    }

    async fn finish_writing(&mut self) -> Result<(), W::Error> {
        let Some(commit) = &mut self.writing else { return Ok(()) };
        let written = commit.await;
        self.writing = None;
        #[cfg(feature = "metrics")]
        self.round.storage.coordinator_mut().record_commit(self.began);
        written.map_err(W::storage_failed)
    }

    /// Waits until a round has work, `until` has come, or `poll_host` says that the host has input.
    pub async fn wait(
        &mut self,
        until: Option<Time>,
        mut poll_host: impl FnMut(&mut Context<'_>) -> bool,
    ) -> Result<(), W::Error> {
        let (now, wake) = (self.now(), self.round.next_due().into_iter().chain(until).min());
        let is_due = wake.is_some_and(|wake| wake <= now);
        if is_due {
            // An agent that is always busy must not starve the tasks that bring its input.
            tokio::task::yield_now().await;
        } else if let Some(wake) = wake {
            let instant_of = |time| self.origin.0 + (time - self.origin.1);
            let (instant, set) = (instant_of(wake.min(now + LONGEST_SLEEP)), self.sleep.deadline());
            // Waking too soon does no harm, and costs less than moving the timer each time.
            if instant < set || set <= instant_of(now) {
                self.sleep.as_mut().reset(instant);
            }
        }
        // A task that has spent its budget hears no channel, so other work could keep it running.
        tokio::task::coop::consume_budget().await;
        // Every source is asked each time, so that none can starve another.
        poll_fn(|cx| {
            let Round { storage, wire, .. } = &mut self.round;
            ready!(wire.poll_permit(cx))?;
            let mut is_ready = is_due | poll_host(cx) | wire.poll_dispatched(storage, cx);
            is_ready |= self.is_receiving && wire.poll_arrivals(cx);
            is_ready = is_ready || (wake.is_some() && self.sleep.as_mut().poll(cx).is_ready());
            if is_ready { Poll::Ready(Ok(())) } else { Poll::Pending }
        })
        .await
    }

    /// Waits until the network has all that was released, however long it is away.
    #[cfg(feature = "nats")]
    pub async fn flush(&mut self) -> Result<(), W::Error> {
        let Round { storage, wire, .. } = &mut self.round;
        poll_fn(|cx| {
            ready!(wire.poll_permit(cx))?;
            wire.poll_dispatched(storage, cx);
            if wire.is_flushed() { Poll::Ready(Ok(())) } else { Poll::Pending }
        })
        .await
    }
}
