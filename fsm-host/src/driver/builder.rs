//! Setting a driver up.

use std::collections::VecDeque;
use std::fmt;
use std::marker::PhantomData;
use std::time::Duration;

use fsm_engine::{MachineId, Observer, Protocol, ServedBy};
use tokio::sync::{Semaphore, mpsc};

use super::callers::Callers;
use super::calls::Calls;
use super::drivable::Drivable;
use super::handle::Handle;
use super::handlers::Handlers;
use super::run::{Driver, Host};
use super::sink::Sink;
use crate::round::{Loopback, Round, Storage};
use crate::{Coordinator, Report};

type InMemory<P, O, W> = Driver<P, O, Coordinator<P, O>, W>;

/// Sets up a [`Driver`].
#[must_use]
pub struct Builder<P: Protocol, O = (), S: Storage = Coordinator<P, O>, W = Loopback<S>> {
    pub(super) round: Round<S, W>,
    pub(super) host: Host<S>,
    pub(super) capacity: usize,
    pub(super) handle: PhantomData<Handle<P, O>>,
}

impl<P: Drivable, O: Observer> Driver<P, O> {
    /// A driver that calls `on_report`, which must not block, with each report.
    pub fn with_callback(
        coordinator: Coordinator<P, O>,
        mut on_report: impl FnMut(Report<P>) + Send + 'static,
    ) -> Builder<P, O> {
        Builder::new(coordinator, Sink::Callback(Box::new(move |_, report| on_report(report))))
    }

    /// A driver that sends each report into a channel. It runs nothing while the channel is full,
    /// so the task that reads it must not wait for a handle. It shuts down if the channel closes.
    pub fn with_channel(
        coordinator: Coordinator<P, O>,
        reports: mpsc::Sender<Report<P>>,
    ) -> Builder<P, O> {
        Builder::new(coordinator, Sink::Channel(reports, VecDeque::new()))
    }
}

impl<P: Drivable, O, S: Storage<Protocol = P>> Builder<P, O, S> {
    pub(super) fn new(storage: S, sink: Sink<S>) -> Self {
        // A commit costs as much as thousands of inputs, so they share one.
        let (capacity, batch) = if S::IS_DURABLE { (4096, 4096) } else { (1024, 256) };
        let grace = Duration::from_secs(5);
        let (handlers, calls, callers) =
            (Handlers::new(S::IS_DURABLE), Calls::new(), Callers::new());
        let host = Host { sink, handlers, calls, callers, batch, grace };
        Self { round: Round::new(storage, Loopback::new()), host, capacity, handle: PhantomData }
    }
}

impl<P: Drivable, O, S: Storage<Protocol = P>, W> Builder<P, O, S, W> {
    /// Runs each call as a task, on `service`, which implements the protocol's trait of calls. The
    /// task is dropped if its call is cancelled. Without a service, calls are reported.
    pub fn serving<T: Send + Sync + 'static>(mut self, service: T) -> Self
    where
        P: ServedBy<T>,
    {
        self.host.calls.serve_by(service);
        self
    }

    /// How much of the handles' input may be queued before one has to wait. The default is 1,024,
    /// or 4,096 with a store.
    pub fn capacity(self, capacity: usize) -> Self {
        Self { capacity: capacity.clamp(1, Semaphore::MAX_PERMITS), ..self }
    }

    /// How many handlers of emitted items may run at once, while the other items wait in order.
    /// The default is 1,024.
    pub fn most_handlers(mut self, count: usize) -> Self {
        self.host.handlers.most_running = count.max(1);
        self
    }

    /// How long machines that poll wait after a round in which no rule fired. The default is 10 ms.
    pub fn poll_interval(mut self, interval: Duration) -> Self {
        self.round.poll_interval = interval;
        self
    }

    /// How long a shutdown waits for async work, from the start of the last item that was waiting
    /// for a handler. The default is 5 s.
    pub fn grace(mut self, grace: Duration) -> Self {
        self.host.grace = grace;
        self
    }

    pub(super) fn connect(self) -> (Handle<P, O>, Driver<P, O, S, W>) {
        let (sender, commands) = mpsc::channel(self.capacity);
        (Handle(sender), Driver { round: self.round, host: self.host, commands })
    }
}

impl<P: Drivable, O: Observer, W> Builder<P, O, Coordinator<P, O>, W> {
    /// Runs `handler` as a task for each emitted item, which is then not reported. The event that
    /// it gives goes to the machine that emitted the item, or is a dead letter if that has ended.
    ///
    /// The task is never cancelled. For work that should end with a state, use `Call`.
    pub fn on_emit<F>(
        mut self,
        handler: impl Fn(MachineId, P::Output) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Option<P::Event>> + Send + 'static,
    {
        self.host.handlers.set(move |_, machine, item| handler(machine, item));
        self
    }

    /// The first handle, and the driver to run.
    pub fn build(self) -> (Handle<P, O>, InMemory<P, O, W>) {
        self.connect()
    }
}

impl<P: Drivable, O, S: Storage, W> fmt::Debug for Builder<P, O, S, W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Builder").field(self.round.storage.coordinator()).finish()
    }
}
