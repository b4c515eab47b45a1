//! A driver around a store, whose answers and output wait for each round's commit.

use std::fmt;
use std::ops::Deref;

use fsm_engine::{InputOf, MachineId, Observer, Protocol};

use super::builder::Builder;
use super::drivable::Drivable;
use super::handle::{Closed, Handle};
use super::run::Driver;
use super::sink::Sink;
use crate::round::{Loopback, Wire};
use crate::running::Running;
use crate::snapshot::Persistent;
use crate::store::{Error, Handled, OutputId, ResumeError, Suspended};
use crate::{Report, Store};

/// Sets up a [`DurableDriver`].
pub type DurableBuilder<P, O = (), W = Loopback<Store<P, O>>> = Builder<P, O, Store<P, O>, W>;

/// A [`Driver`] around a [`Store`], on the store's [clock](Store::clock).
pub type DurableDriver<P, O = (), W = Loopback<Store<P, O>>> = Driver<P, O, Store<P, O>, W>;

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
        Builder::new(store, Sink::Callback(Box::new(on_report)))
    }
}

impl<P: Drivable + Persistent, O: Observer, W> DurableBuilder<P, O, W> {
    /// As `on_emit` without a store, and with the item's id. The item is confirmed in the commit
    /// that holds the handler's event, so after a crash before that the handler runs again, with
    /// the same id.
    pub fn on_emit<F>(
        mut self,
        handler: impl Fn(OutputId, MachineId, P::Output) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Option<P::Event>> + Send + 'static,
    {
        self.host.handlers.set(handler);
        self
    }

    /// The first handle, and the driver to run.
    pub fn build(self) -> (DurableHandle<P, O>, DurableDriver<P, O, W>) {
        let (handle, driver) = self.connect();
        (DurableHandle(handle), driver)
    }
}

impl<P: Drivable + Persistent, O: Observer> DurableDriver<P, O> {
    /// As `run` without a store, and then closes the store. Async work that the time of grace cuts
    /// short runs again when the store is next driven.
    ///
    /// # Errors
    ///
    /// If a commit fails. The driver stops at once, and calls that wait for it get [`Closed`].
    ///
    /// # Panics
    ///
    /// Outside a tokio runtime with its time driver.
    pub async fn run(self) -> Result<(), Error> {
        self.run_and_save().await.map(drop)
    }
}

impl<P: Drivable + Persistent, O: Observer, W: Wire<Store<P, O>>> DurableDriver<P, O, W> {
    pub(super) async fn run_and_save(self) -> Result<Running<Store<P, O>, W>, W::Error> {
        let (mut running, mut host) = self.run_until_stopped().await?;
        host.handlers.cut_short().await;
        host.calls.cut_short().await;
        // Keeps the last confirmations.
        running.save().await?;
        Ok(running)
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
        self.0.call(move |desk, _| desk.handle_once(id.as_ref(), to, input)).await
    }

    /// Runs [`Coordinator::suspended`](crate::Coordinator::suspended).
    ///
    /// # Errors
    ///
    /// If the driver has stopped.
    pub async fn suspended(&self) -> Result<Vec<Suspended>, Closed> {
        self.inspect(|agent| agent.suspended().collect()).await
    }

    /// Runs [`Coordinator::resume`](crate::Coordinator::resume), and waits for the commit.
    ///
    /// # Errors
    ///
    /// If the driver has stopped; and within that, the coordinator's own.
    pub async fn resume(&self, id: MachineId) -> Result<Result<(), ResumeError>, Closed> {
        self.0.call(move |desk, _| desk.agent().resume(id)).await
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

impl<P: Protocol, O> fmt::Debug for DurableHandle<P, O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("DurableHandle").field(&self.0).finish()
    }
}
