//! A coordinator as one tokio task, with real timers and async handlers.

mod agent;
mod dispatch;
#[cfg(feature = "store")]
mod durable;
mod handle;

use std::collections::VecDeque;
use std::fmt;
use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use fsm_engine::{Coordinated, MachineId, Observer, Protocol, Time};
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep_until};

use self::agent::RunningAgent;
use self::dispatch::{Dispatcher, Sink};
#[cfg(feature = "store")]
pub use self::durable::{DurableBuilder, DurableDriver, DurableHandle};
use self::handle::Command;
pub use self::handle::{Closed, Ending, Handle, NotSent};
use crate::alias::trait_alias;
use crate::{Coordinator, Report};

/// How many commands, and how many handlers' results, run between two looks at the clock.
const BATCH: usize = 256;
/// Keeps a distant deadline within the range of an `Instant`.
const LONGEST_SLEEP: Duration = Duration::from_secs(24 * 60 * 60);

trait_alias! {
    /// A protocol whose machines and items can move between threads.
    pub trait Drivable = Coordinated<Event: Send, Mail: Send, Output: Send, Call: Send, Reply: Send> + Send + 'static
}

/// Sets up a [`Driver`].
#[must_use]
pub struct Builder<P: Protocol, O = ()> {
    agent: RunningAgent<P, O>,
    capacity: usize,
    timing: Timing,
}

#[derive(Clone, Copy)]
struct Timing {
    poll_interval: Duration,
    grace: Duration,
}

/// Runs a [`Coordinator`] on the input from its [`Handle`]s, and on tokio's clock.
///
/// The coordinator's time goes on from where it stands. Messages from the agent to itself are
/// delivered, and all other reports go to the host.
#[must_use = "nothing happens until `run` is awaited"]
pub struct Driver<P: Protocol, O = ()> {
    agent: RunningAgent<P, O>,
    commands: mpsc::Receiver<Command<P, O>>,
    timing: Timing,
}

/// What a driver leaves behind.
pub struct Stopped<P: Protocol, O = ()> {
    /// The coordinator, with the machines that have not finished, and any reports that a closed
    /// channel did not take.
    pub coordinator: Coordinator<P, O>,
    /// The machines whose handlers were cancelled because the time of grace ran out.
    pub unanswered: Vec<MachineId>,
}

impl<P: Drivable, O: Observer> Builder<P, O> {
    fn new(coordinator: Coordinator<P, O>, sink: Sink<P>) -> Self {
        let dispatcher = Dispatcher::new(sink);
        let timing =
            Timing { poll_interval: Duration::from_millis(10), grace: Duration::from_secs(5) };
        let agent = RunningAgent {
            coordinator,
            dispatcher,
            is_stopping: false,
            #[cfg(feature = "store")]
            durable: None,
        };
        Self { agent, capacity: 1024, timing }
    }

    /// Runs `handler` as a task for each emitted item, which is then not reported. The event that
    /// it gives goes to the machine that emitted the item.
    ///
    /// The task is cancelled when that machine ends, unless the item came from its last step.
    pub fn on_emit<F>(
        mut self,
        handler: impl Fn(MachineId, P::Output) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Option<P::Event>> + Send + 'static,
    {
        self.agent.dispatcher.handler = Some(Arc::new(move |id, item| Box::pin(handler(id, item))));
        self
    }

    /// How many calls may be queued before a handle has to wait. The default is 1,024.
    pub fn capacity(self, capacity: usize) -> Self {
        Self { capacity: capacity.clamp(1, tokio::sync::Semaphore::MAX_PERMITS), ..self }
    }

    /// How long machines that poll wait after a round in which no rule fired. The default is 10 ms.
    pub fn poll_interval(mut self, interval: Duration) -> Self {
        self.timing.poll_interval = interval;
        self
    }

    /// How long a shutdown waits for running handlers. The default is 5 s.
    pub fn grace(mut self, grace: Duration) -> Self {
        self.timing.grace = grace;
        self
    }

    /// The first handle, and the driver to [`run`](Driver::run).
    pub fn build(self) -> (Handle<P, O>, Driver<P, O>) {
        let (sender, commands) = mpsc::channel(self.capacity);
        (Handle(sender), Driver { agent: self.agent, commands, timing: self.timing })
    }
}

impl<P: Drivable, O: Observer> Driver<P, O> {
    /// A driver that calls `on_report`, which must not block, with each report.
    pub fn with_callback(
        coordinator: Coordinator<P, O>,
        on_report: impl FnMut(Report<P>) + Send + 'static,
    ) -> Builder<P, O> {
        Builder::new(coordinator, Sink::Callback(Box::new(on_report)))
    }

    /// A driver that sends each report into a channel. It runs nothing while the channel is full,
    /// so the task that reads it must not wait for a handle. It shuts down if the channel closes.
    pub fn with_channel(
        coordinator: Coordinator<P, O>,
        reports: mpsc::Sender<Report<P>>,
    ) -> Builder<P, O> {
        Builder::new(coordinator, Sink::Channel(reports, VecDeque::new()))
    }

    /// Runs until [`Handle::shutdown`], or until no handle is left. Then it runs the input that is
    /// queued, gives handlers their time of grace, and hands the coordinator back.
    ///
    /// # Panics
    ///
    /// Outside a tokio runtime with its time driver.
    pub async fn run(self) -> Stopped<P, O> {
        self.run_until_stopped(BATCH).await.stop().await
    }

    async fn run_until_stopped(self, batch: usize) -> RunningAgent<P, O> {
        let Self { mut agent, commands: mut receiver, timing } = self;
        let (origin, start) = (agent.coordinator.now(), Instant::now());
        let clock = || origin + start.elapsed();
        let mut sleep = pin!(sleep_until(start));
        let (mut commands, mut results) = (Vec::new(), Vec::new());
        let (mut is_open, mut next_poll, mut stop_at) = (true, origin, None::<Time>);
        loop {
            // Before the input, or it would start its timeouts from the time of the last.
            let now = clock();
            let polls_now = now >= next_poll;
            let fired = agent.tick(now, polls_now);
            if polls_now && !fired {
                next_poll = now + timing.poll_interval;
            }
            results.drain(..).for_each(|joined| agent.conclude_handler(joined));
            agent.loop_back();
            agent.obey(&mut commands);
            #[cfg(feature = "store")]
            if !agent.commit_and_release().await {
                return agent;
            }
            agent.send_reports().await;

            if agent.is_stopping || !is_open {
                receiver.close();
                stop_at = stop_at.or(Some(now + timing.grace));
            }
            let loops_back = !agent.dispatcher.loopback.is_empty();
            let is_idle = agent.dispatcher.tasks.is_empty() && !loops_back;
            if !is_open && (is_idle || stop_at.is_some_and(|stop_at| now >= stop_at)) {
                return agent;
            }

            let poll = agent.coordinator.polls().then_some(next_poll);
            let wake =
                [agent.coordinator.next_deadline(), poll, stop_at].into_iter().flatten().min();
            let has_work = loops_back || wake.is_some_and(|wake| wake <= now);
            if has_work {
                tokio::task::yield_now().await;
            } else if let Some(wake) = wake {
                // Waking too soon does no harm, and costs less than moving the timer each time.
                let instant = start + (wake.min(now + LONGEST_SLEEP) - origin);
                if instant < sleep.deadline() || sleep.deadline() <= start + (now - origin) {
                    sleep.as_mut().reset(instant);
                }
            }
            // A task that has spent its budget hears no commands, so results alone could keep it
            // running for ever.
            tokio::task::coop::consume_budget().await;
            // Every source is asked each time, so that none can starve another.
            poll_fn(|cx| {
                let mut is_ready = has_work;
                if is_open
                    && let Poll::Ready(count) = receiver.poll_recv_many(cx, &mut commands, batch)
                {
                    (is_open, is_ready) = (count > 0, true);
                }
                // All of them, and outside tokio's budget for a task: timers are not rationed
                // either, and their retries must not outrun the answers.
                let tasks = &mut agent.dispatcher.tasks;
                results.extend(std::iter::from_fn(|| tasks.try_join_next_with_id()));
                if results.is_empty()
                    && let Poll::Ready(joined) = tasks.poll_join_next_with_id(cx)
                {
                    results.extend(joined);
                }
                is_ready |= !results.is_empty();
                is_ready = is_ready || (wake.is_some() && sleep.as_mut().poll(cx).is_ready());
                if is_ready { Poll::Ready(()) } else { Poll::Pending }
            })
            .await;
        }
    }
}

impl<P: Drivable, O: Observer> fmt::Debug for Builder<P, O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Builder").field(&self.agent.coordinator).finish()
    }
}

impl<P: Drivable, O: Observer> fmt::Debug for Driver<P, O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Driver").field(&self.agent.coordinator).finish()
    }
}

impl<P: Drivable, O: Observer> fmt::Debug for Stopped<P, O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Stopped").field(&self.coordinator).field(&self.unanswered).finish()
    }
}
