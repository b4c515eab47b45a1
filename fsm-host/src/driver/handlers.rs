//! The tasks that handle emitted items. None is cancelled, whatever becomes of its machine.

use std::collections::VecDeque;
use std::sync::Arc;
use std::task::Context;

use fsm_engine::{Item, MachineId, Observer, Protocol};

use super::drivable::Drivable;
use super::span::Span;
use super::tasks::Tasks;
use crate::round::Storage;
use crate::{Abort, Coordinator};

/// How many handlers run at once, unless set otherwise.
const MOST_RUNNING: usize = 1024;

/// An emitted item, with its id and its machine.
pub(super) type Emitted<P, Id> = (Id, MachineId, <P as Protocol>::Output);
type Handling<P, Id> = Tasks<(Id, MachineId), Option<<P as Protocol>::Event>>;
type Spawn<P, Id> = Box<dyn Fn(&mut Handling<P, Id>, Span, Emitted<P, Id>) + Send>;

pub(super) struct Handlers<P: Protocol, Id> {
    /// Whether a storage keeps each item until it has been handled.
    are_saved: bool,
    spawn: Option<Spawn<P, Id>>,
    pub most_running: usize,
    waiting: VecDeque<Emitted<P, Id>>,
    /// How many items have left `waiting`.
    started: u64,
    running: Handling<P, Id>,
    /// [`Tasks::detach`], whose bounds `Drop` cannot ask for.
    detach: fn(&mut Handling<P, Id>),
}

impl<P: Drivable, Id: Copy + Send + 'static> Handlers<P, Id> {
    pub fn new(are_saved: bool) -> Self {
        Self {
            are_saved,
            spawn: None,
            most_running: MOST_RUNNING,
            waiting: VecDeque::new(),
            started: 0,
            running: Tasks::new(),
            detach: Tasks::detach,
        }
    }

    pub fn set<F>(
        &mut self,
        handler: impl Fn(Id, MachineId, P::Output) -> F + Send + Sync + 'static,
    ) where
        F: Future<Output = Option<P::Event>> + Send + 'static,
    {
        let handler = Arc::new(handler);
        self.spawn = Some(Box::new(move |tasks, span, (id, machine, item)| {
            let handler = Arc::clone(&handler);
            tasks
                .spawn((id, machine), span.around(async move { handler(id, machine, item).await }));
        }));
    }

    /// Whether emitted items come here, and not to the host.
    pub fn are_set(&self) -> bool {
        self.spawn.is_some()
    }

    pub fn is_idle(&self) -> bool {
        self.running.jobs().len() == 0 && self.waiting.is_empty()
    }

    #[cfg(feature = "metrics")]
    pub fn in_flight(&self) -> usize {
        self.running.jobs().len()
    }

    /// How many items have been started, and how many have been taken in all.
    pub fn progress(&self) -> (u64, u64) {
        (self.started, self.started + self.waiting.len() as u64)
    }

    pub fn take(&mut self, emitted: Emitted<P, Id>) {
        self.waiting.push_back(emitted);
    }

    /// Starts the oldest items that wait, as far as the bound allows.
    pub fn start<O: Observer>(&mut self, agent: &Coordinator<P, O>) {
        while self.running.jobs().len() < self.most_running
            && let Some(spawn) = &self.spawn
            && let Some(emitted) = self.waiting.pop_front()
        {
            let span = Span::of(agent, emitted.1, emitted.2.name());
            spawn(&mut self.running, span, emitted);
            self.started += 1;
        }
    }

    /// Whether a handler has ended.
    pub fn poll(&mut self, cx: &mut Context<'_>) -> bool {
        self.running.poll(cx)
    }

    /// Gives each ended handler's event to its machine, in the commit that confirms its item.
    pub fn conclude(&mut self, storage: &mut impl Storage<Protocol = P, OutputId = Id>) {
        while let Some(((id, machine), outcome)) = self.running.next_ended() {
            match outcome {
                Ok(event) => {
                    event.and_then(|it| storage.coordinator_mut().handle_event_for(machine, it));
                    storage.confirm(id);
                }
                // Its machine might otherwise wait for an answer that cannot come.
                Err(panic) => storage.handler_panicked(id, machine, Abort::HandlerPanicked(panic)),
            }
        }
    }

    /// Stops the handlers that run, for a storage that will release their items again.
    #[cfg(feature = "store")]
    pub async fn cut_short(&mut self) {
        self.running.abort().await;
    }

    /// The machines of the handlers that run, and the items that wait for one.
    pub fn hand_back(&mut self) -> (Vec<MachineId>, VecDeque<Emitted<P, Id>>) {
        let machines = self.running.jobs().map(|&(_, machine)| machine).collect();
        (machines, std::mem::take(&mut self.waiting))
    }
}

/// Items that nothing else keeps are left to the runtime, even if the driver's future is dropped.
impl<P: Protocol, Id> Drop for Handlers<P, Id> {
    fn drop(&mut self) {
        if self.are_saved {
            return;
        }
        if let (Some(spawn), Ok(_)) = (&self.spawn, tokio::runtime::Handle::try_current()) {
            self.waiting
                .drain(..)
                .for_each(|emitted| spawn(&mut self.running, Span::default(), emitted));
        }
        (self.detach)(&mut self.running);
    }
}
