//! The way into a running driver, from any task.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use fsm_engine::{Context, InputOf, MachineId, Observer, Protocol};
use tokio::sync::mpsc::error::TrySendError;
use tokio::sync::{mpsc, oneshot};

use super::Drivable;
use super::agent::RunningAgent;
use crate::{Abort, Coordinator, StartError};

type Call<P, O> = Box<dyn FnOnce(&mut RunningAgent<P, O>) + Send>;

pub(super) enum Command<P: Protocol, O> {
    Input(Option<MachineId>, InputOf<P>),
    Call(Call<P, O>),
}

/// Gives work to a [`Driver`](super::Driver). Clones are cheap, and may go to any thread.
///
/// A call waits while the driver's queue is full. If its future is dropped, either it was never
/// queued or it runs whole; calls from one task run in order.
pub struct Handle<P: Protocol, O = ()>(pub(super) mpsc::Sender<Command<P, O>>);

/// The driver has stopped, or is stopping. This holds the input that it did not get, if any.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Closed<T = ()>(pub T);

/// Why [`Handle::try_send`] gave its input back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NotSent<T> {
    /// The queue is full.
    Full(T),
    /// The driver has stopped, or is stopping.
    Closed(T),
}

/// How the wait for a machine's end came out.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ending<P> {
    /// It reached a final state. It comes here, and not as a [`Report`](crate::Report).
    Finished(P),
    /// It was aborted, as is reported too.
    Aborted(Abort),
    /// The host cancelled it.
    Cancelled,
    /// There is no machine to hand over: it had ended, an earlier caller was waiting for it, or
    /// the input was a dead letter.
    NoMachine,
}

impl<P: Drivable, O: Observer + 'static> Handle<P, O> {
    /// Queues an event or message, to be routed as by [`Coordinator::handle`].
    ///
    /// # Errors
    ///
    /// If the driver has stopped.
    pub async fn send(&self, input: impl Into<InputOf<P>>) -> Result<(), Closed<InputOf<P>>> {
        self.queue(None, input.into()).await
    }

    /// Queues an event or message for one machine.
    ///
    /// # Errors
    ///
    /// If the driver has stopped.
    pub async fn send_to(
        &self,
        id: MachineId,
        input: impl Into<InputOf<P>>,
    ) -> Result<(), Closed<InputOf<P>>> {
        self.queue(Some(id), input.into()).await
    }

    /// Queues an event or message if that needs no waiting, as from code that is not async.
    ///
    /// # Errors
    ///
    /// If the queue is full, or the driver has stopped.
    pub fn try_send(
        &self,
        to: Option<MachineId>,
        input: impl Into<InputOf<P>>,
    ) -> Result<(), NotSent<InputOf<P>>> {
        match self.0.try_reserve() {
            Ok(room) => {
                room.send(Command::Input(to, input.into()));
                Ok(())
            }
            Err(TrySendError::Full(())) => Err(NotSent::Full(input.into())),
            Err(TrySendError::Closed(())) => Err(NotSent::Closed(input.into())),
        }
    }

    /// Runs [`Coordinator::handle`], and gives the machine that took the input.
    ///
    /// # Errors
    ///
    /// If the driver has stopped.
    pub async fn request(
        &self,
        to: Option<MachineId>,
        input: impl Into<InputOf<P>>,
    ) -> Result<Option<MachineId>, Closed> {
        let input = input.into();
        self.call(move |agent| agent.coordinator.handle(to, input)).await
    }

    /// Routes an event or message, and waits for the end of the machine that takes it or that it
    /// starts, however soon that comes.
    ///
    /// # Errors
    ///
    /// If the driver stops first.
    pub async fn run_to_end(&self, input: impl Into<InputOf<P>>) -> Result<Ending<P>, Closed> {
        let input = input.into();
        self.ask(move |agent, answer| match agent.coordinator.handle(None, input) {
            Some(id) => agent.dispatcher.add_waiter(id, answer),
            None => agent.answer(move || drop(answer.send(Ending::NoMachine))),
        })
        .await
    }

    /// Waits for a machine to end.
    ///
    /// # Errors
    ///
    /// If the driver stops first.
    pub async fn wait(&self, id: MachineId) -> Result<Ending<P>, Closed> {
        self.ask(move |agent, answer| match agent.coordinator.get(id) {
            Some(_) => agent.dispatcher.add_waiter(id, answer),
            None => agent.answer(move || drop(answer.send(Ending::NoMachine))),
        })
        .await
    }

    /// Runs [`Coordinator::start`].
    ///
    /// # Errors
    ///
    /// If the driver has stopped; and within that, the coordinator's own.
    pub async fn start<M: Into<P>>(
        &self,
        build: impl FnOnce(&mut Context<P>) -> M + Send + 'static,
    ) -> Result<Result<MachineId, StartError>, Closed> {
        self.call(|agent| agent.coordinator.start(build)).await
    }

    /// Runs [`Coordinator::cancel`], and cancels the handlers of the machine's items.
    ///
    /// # Errors
    ///
    /// If the driver has stopped.
    pub async fn cancel(&self, id: MachineId) -> Result<Option<P>, Closed> {
        self.call(move |agent| {
            agent.dispatcher.end(id, || Ending::Cancelled);
            agent.coordinator.cancel(id)
        })
        .await
    }

    /// Looks at the coordinator, once all that this task queued before has run.
    ///
    /// # Errors
    ///
    /// If the driver has stopped.
    pub async fn inspect<T: Send + 'static>(
        &self,
        look: impl FnOnce(&Coordinator<P, O>) -> T + Send + 'static,
    ) -> Result<T, Closed> {
        self.call(|agent| look(&agent.coordinator)).await
    }

    /// Changes the shared variables.
    ///
    /// # Errors
    ///
    /// If the driver has stopped.
    pub async fn update_shared<T: Send + 'static>(
        &self,
        update: impl FnOnce(&mut P::Shared) -> T + Send + 'static,
    ) -> Result<T, Closed> {
        self.call(|agent| update(agent.coordinator.shared_mut())).await
    }

    /// Has the driver take nothing more, finish what it has, and return from
    /// [`run`](super::Driver::run). Dropping every handle does the same.
    pub async fn shutdown(&self) {
        // An error means that it has stopped already.
        _ = self.call(|agent| agent.is_stopping = true).await;
        self.0.closed().await;
    }

    #[inline]
    async fn queue(
        &self,
        to: Option<MachineId>,
        input: InputOf<P>,
    ) -> Result<(), Closed<InputOf<P>>> {
        let Ok(room) = self.0.reserve().await else { return Err(Closed(input)) };
        room.send(Command::Input(to, input));
        Ok(())
    }

    /// Runs `work` in the driver. If it panics, the caller does, and the driver goes on.
    pub(super) async fn call<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut RunningAgent<P, O>) -> T + Send + 'static,
    ) -> Result<T, Closed> {
        let outcome = self.ask(|agent, answer| {
            let outcome = catch_unwind(AssertUnwindSafe(|| work(agent)));
            agent.answer(move || drop(answer.send(outcome)));
        });
        Ok(outcome.await?.unwrap_or_else(|panic| resume_unwind(panic)))
    }

    async fn ask<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut RunningAgent<P, O>, oneshot::Sender<T>) + Send + 'static,
    ) -> Result<T, Closed> {
        let (answer, answered) = oneshot::channel();
        let command = Command::Call(Box::new(|agent: &mut RunningAgent<P, O>| work(agent, answer)));
        self.0.send(command).await.map_err(|_| Closed(()))?;
        answered.await.map_err(|_| Closed(()))
    }
}

impl<P: Protocol, O> Clone for Handle<P, O> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<P: Protocol, O> fmt::Debug for Handle<P, O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Handle").field("protocol", &P::NAME).finish_non_exhaustive()
    }
}

impl<T> fmt::Display for Closed<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the driver has stopped")
    }
}

impl<T: fmt::Debug> std::error::Error for Closed<T> {}

impl<T> fmt::Display for NotSent<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Full(_) => f.write_str("the driver's queue is full"),
            Self::Closed(_) => Closed(()).fmt(f),
        }
    }
}

impl<T: fmt::Debug> std::error::Error for NotSent<T> {}
