//! The way into a running driver, from any task.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use fsm_engine::__private::Member;
use fsm_engine::{
    Answer, CallId, Context, Input, InputOf, KeyOf, Machine, MachineId, Observer, Protocol,
};
use tokio::sync::mpsc::error::TrySendError;
use tokio::sync::{mpsc, oneshot};

use super::callers::{Callers, Command, Desk, Ending};
use super::drivable::Drivable;
use crate::{Coordinator, StartError};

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

    /// Queues what a call returned, for a host that runs calls itself and not through `serving`.
    ///
    /// # Errors
    ///
    /// If the driver has stopped.
    pub async fn answer(
        &self,
        id: MachineId,
        call: CallId,
        reply: P::Reply,
    ) -> Result<(), Closed<InputOf<P>>> {
        self.queue(Some(id), Input::Answer(Answer::new(call, reply))).await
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
        self.call(move |desk, _| desk.agent().handle(to, input)).await
    }

    /// Routes an event or message, and waits for the end of the machine that takes it or that it
    /// starts, however soon that comes.
    ///
    /// # Errors
    ///
    /// If the driver stops first.
    pub async fn run_to_end(&self, input: impl Into<InputOf<P>>) -> Result<Ending<P>, Closed> {
        let input = input.into();
        self.ask(move |desk, callers, caller| {
            let taker = desk.agent().handle(None, input);
            callers.wait_for(desk.agent(), taker, caller);
        })
        .await
    }

    /// Waits for a machine to end.
    ///
    /// # Errors
    ///
    /// If the driver stops first.
    pub async fn wait(&self, id: MachineId) -> Result<Ending<P>, Closed> {
        self.ask(move |desk, callers, caller| {
            let agent = desk.agent();
            let is_there = agent.get(id).is_some() || agent.suspension(id).is_some();
            callers.wait_for(agent, is_there.then_some(id), caller);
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
        self.call(|desk, _| desk.agent().start(build)).await
    }

    /// Runs [`Coordinator::cancel`].
    ///
    /// # Errors
    ///
    /// If the driver has stopped.
    pub async fn cancel(&self, id: MachineId) -> Result<Option<P>, Closed> {
        self.call(move |desk, callers| desk.agent().cancel(id).inspect(|_| callers.cancelled(id)))
            .await
    }

    /// A clone of the live machine of script `S` with this key, as in `get::<Order>(&17)`.
    ///
    /// # Errors
    ///
    /// If the driver has stopped.
    pub async fn get<S>(
        &self,
        key: &(impl KeyOf<S> + Clone + Send + 'static),
    ) -> Result<Option<S>, Closed>
    where
        S: Machine<Protocol = P> + Member<P> + Clone + Send + 'static,
    {
        let key = key.clone();
        self.inspect(move |agent| S::of(agent.get(agent.find::<S>(&key)?)?).cloned()).await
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
        self.call(|desk, _| look(desk.agent())).await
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
        self.call(|desk, _| update(desk.agent().shared_mut())).await
    }

    /// Has the driver take nothing more, finish what it has, and return from
    /// `run`. Dropping every handle does the same.
    pub async fn shutdown(&self) {
        // An error means that it has stopped already.
        _ = self.call(|_, callers| callers.want_stop = true).await;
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
        work: impl FnOnce(&mut dyn Desk<P, O>, &mut Callers<P>) -> T + Send + 'static,
    ) -> Result<T, Closed> {
        let outcome = self.ask(|desk, callers, caller| {
            let outcome = catch_unwind(AssertUnwindSafe(|| work(desk, callers)));
            callers.answer(caller, outcome);
        });
        Ok(outcome.await?.unwrap_or_else(|panic| resume_unwind(panic)))
    }

    async fn ask<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut dyn Desk<P, O>, &mut Callers<P>, oneshot::Sender<T>) + Send + 'static,
    ) -> Result<T, Closed> {
        let (caller, answered) = oneshot::channel();
        let command = Command::Request(Box::new(|desk, callers| work(desk, callers, caller)));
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
