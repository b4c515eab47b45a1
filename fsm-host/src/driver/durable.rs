//! A driver around a store: each turn of its loop ends in a commit, which all output waits for.

use std::fmt;
use std::ops::Deref;
use std::panic::resume_unwind;
use std::sync::Arc;
use std::time::Duration;

use fsm_engine::{InputOf, MachineId, Observer, Protocol};
use hashbrown::HashMap;
use tokio::task::{self, JoinError};

use super::agent::RunningAgent;
use super::dispatch::{Handler, Sink};
use super::{Builder, Closed, Drivable, Driver, Handle};
use crate::snapshot::Persistent;
use crate::store::{Batch, Error, Handled, Journal, OutputId, handle_once};
use crate::{Coordinator, Report, Store};

/// The default size of the queue, and so of the largest commit's input.
const CAPACITY: usize = 4096;

type Prepare<P, O> = fn(&mut Journal<P>, &Coordinator<P, O>) -> Result<Batch, Error>;

/// What a running agent has if it has a store.
pub(super) struct Durable<P: Protocol, O> {
    journal: Journal<P>,
    /// Here so that the rest of the driver need not know that `P` can be saved.
    prepare: Prepare<P, O>,
    on_report: Box<dyn FnMut(OutputId, Report<P>) + Send>,
    handler: Option<Box<dyn Fn(OutputId) -> Handler<P> + Send>>,
    /// The item that each running handler deals with.
    handling: HashMap<task::Id, OutputId>,
    /// The answers to calls, which wait for the commit.
    pub answers: Vec<Box<dyn FnOnce() + Send>>,
    failure: Option<Error>,
}

impl<P: Protocol, O> Durable<P, O> {
    /// Confirms a handler's item, in the same commit as the event that it gave.
    pub fn handler_ended(&mut self, task: task::Id) {
        if let Some(id) = self.handling.remove(&task) {
            self.journal.confirm(id);
        }
    }
}

impl<P: Drivable, O: Observer> RunningAgent<P, O> {
    /// Commits, and then lets out what has waited for that. Tells whether the driver can go on.
    pub(super) async fn commit_and_release(&mut self) -> bool {
        self.commit().await;
        let Some(durable) = &mut self.durable else { return true };
        if durable.failure.is_some() {
            return false;
        }
        while let Some((id, report)) = durable.journal.released.pop_front() {
            if let (Report::Emit { .. }, Some(handler)) = (&report, &durable.handler) {
                self.dispatcher.handler = Some(handler(id));
            }
            match self.dispatcher.dispatch(report, &self.coordinator) {
                Some(task) => _ = durable.handling.insert(task, id),
                // A message to the agent itself has run by the next commit.
                None => durable.journal.confirm(id),
            }
            if let Sink::Store(kept) = &mut self.dispatcher.sink
                && let Some(report) = kept.take()
            {
                (durable.on_report)(id, report);
            }
        }
        durable.answers.drain(..).for_each(|answer| answer());
        true
    }

    async fn commit(&mut self) {
        let Some(durable) = self.durable.as_mut().filter(|it| it.failure.is_none()) else { return };
        let written = match (durable.prepare)(&mut durable.journal, &self.coordinator) {
            Ok(batch) if !batch.is_empty() => {
                let disk = Arc::clone(&durable.journal.disk);
                match task::spawn_blocking(move || disk.write(batch))
                    .await
                    .map_err(JoinError::try_into_panic)
                {
                    Ok(written) => written,
                    Err(Ok(panic)) => resume_unwind(panic),
                    // The runtime is shutting down, and will drop this task.
                    Err(Err(_)) => std::future::pending().await,
                }
            }
            other => other.map(drop),
        };
        match written {
            Ok(()) => durable.journal.committed(&mut self.coordinator),
            Err(error) => durable.failure = Some(error),
        }
    }
}

/// Sets up a [`DurableDriver`].
#[must_use]
pub struct DurableBuilder<P: Protocol, O = ()>(Builder<P, O>);

/// A [`Driver`] around a [`Store`], on the store's [clock](Store::clock).
#[must_use = "nothing happens until `run` is awaited"]
pub struct DurableDriver<P: Protocol, O = ()>(Driver<P, O>);

/// The [`Handle`] of a [`DurableDriver`]. Every call that has an answer gives it only after the
/// commit; `send`, `send_to` and `try_send` have none, and so acknowledge nothing.
pub struct DurableHandle<P: Protocol, O = ()>(Handle<P, O>);

impl<P: Drivable + Persistent, O: Observer> Driver<P, O> {
    /// A driver that commits to `store`, and then calls `on_report`, which must not block, with
    /// each report. The report is confirmed when that returns.
    pub fn with_store(
        store: Store<P, O>,
        on_report: impl FnMut(OutputId, Report<P>) + Send + 'static,
    ) -> DurableBuilder<P, O> {
        let mut builder = Builder::new(store.agent, Sink::Store(None)).capacity(CAPACITY);
        builder.agent.durable = Some(Durable {
            journal: store.journal,
            prepare: Journal::prepare,
            on_report: Box::new(on_report),
            handler: None,
            handling: HashMap::new(),
            answers: Vec::new(),
            failure: None,
        });
        DurableBuilder(builder)
    }
}

impl<P: Drivable, O: Observer> DurableBuilder<P, O> {
    /// As [`Builder::on_emit`], with the item's id. The item is confirmed in the commit that holds
    /// the handler's event, so after a crash before that the handler runs again, with the same id.
    pub fn on_emit<F>(
        mut self,
        handler: impl Fn(OutputId, MachineId, P::Output) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Option<P::Event>> + Send + 'static,
    {
        let handler = Arc::new(handler);
        if let Some(durable) = &mut self.0.agent.durable {
            durable.handler = Some(Box::new(move |id| {
                let handler = Arc::clone(&handler);
                Arc::new(move |machine, item| Box::pin(handler(id, machine, item)))
            }));
        }
        self
    }

    /// As [`Builder::capacity`]. The default is 4,096.
    pub fn capacity(self, capacity: usize) -> Self {
        Self(self.0.capacity(capacity))
    }

    /// As [`Builder::poll_interval`].
    pub fn poll_interval(self, interval: Duration) -> Self {
        Self(self.0.poll_interval(interval))
    }

    /// As [`Builder::grace`]. Handlers that it cuts short run again when the store is next driven.
    pub fn grace(self, grace: Duration) -> Self {
        Self(self.0.grace(grace))
    }

    /// The first handle, and the driver to [`run`](DurableDriver::run).
    pub fn build(self) -> (DurableHandle<P, O>, DurableDriver<P, O>) {
        let (handle, driver) = self.0.build();
        (DurableHandle(handle), DurableDriver(driver))
    }
}

impl<P: Drivable, O: Observer> DurableDriver<P, O> {
    /// As [`Driver::run`], and then closes the store.
    ///
    /// # Errors
    ///
    /// If a commit fails. The driver stops at once, and calls that wait for it get [`Closed`].
    ///
    /// # Panics
    ///
    /// As [`Driver::run`].
    pub async fn run(self) -> Result<(), Error> {
        let Self(mut driver) = self;
        if let Some(durable) = &driver.agent.durable {
            driver.agent.coordinator.router.stage.cx.set_now(durable.journal.clock());
        }
        let mut agent = driver.run_until_stopped(CAPACITY).await;
        agent.dispatcher.tasks.shutdown().await;
        // Keeps the last confirmations. Whatever this releases stays in the file.
        agent.loop_back();
        agent.commit().await;
        agent.durable.and_then(|durable| durable.failure).map_or(Ok(()), Err)
    }
}

impl<P: Drivable, O: Observer + 'static> DurableHandle<P, O> {
    /// Runs [`Store::handle`], and waits for the commit, after which the input can be acknowledged.
    ///
    /// # Errors
    ///
    /// If the driver stops first. The input may or may not be committed: give it again, under the
    /// same id, when the store is next open.
    pub async fn submit(
        &self,
        id: impl AsRef<[u8]> + Send + 'static,
        to: Option<MachineId>,
        input: impl Into<InputOf<P>>,
    ) -> Result<Handled, Closed> {
        let input = input.into();
        let handled = self.0.call(move |agent| {
            let is_new = agent.durable.as_mut().is_none_or(|it| it.journal.admit(id.as_ref()));
            handle_once(is_new, &mut agent.coordinator, to, input)
        });
        handled.await
    }
}

impl<P: Protocol, O> Deref for DurableHandle<P, O> {
    type Target = Handle<P, O>;

    fn deref(&self) -> &Handle<P, O> {
        &self.0
    }
}

impl<P: Protocol, O> Clone for DurableHandle<P, O> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

macro_rules! debug_as_inner {
    ($($name:ident)*) => {$(
        impl<P: Drivable, O: Observer> fmt::Debug for $name<P, O> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_tuple(stringify!($name)).field(&self.0).finish()
            }
        }
    )*};
}

debug_as_inner!(DurableBuilder DurableDriver DurableHandle);
