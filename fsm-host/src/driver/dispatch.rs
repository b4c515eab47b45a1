//! Where each report goes: to a handler, back to the agent, to a waiting caller, or to the host.

use std::collections::VecDeque;
use std::pin::Pin;
use std::sync::Arc;

use fsm_engine::{Agent, Envelope, MachineId, Observer, Protocol};
use hashbrown::HashMap;
use tokio::sync::{mpsc, oneshot};
use tokio::task::{self, AbortHandle, JoinSet};

use super::{Drivable, Ending};
use crate::{Coordinator, Report};

pub(super) type Handler<P> =
    Arc<dyn Fn(MachineId, <P as Protocol>::Output) -> Handling<P> + Send + Sync>;
type Handling<P> = Pin<Box<dyn Future<Output = Option<<P as Protocol>::Event>> + Send>>;

/// The host's end.
pub(super) enum Sink<P: Protocol> {
    Callback(Box<dyn FnMut(Report<P>) + Send>),
    /// With the reports that have yet to be sent.
    Channel(mpsc::Sender<Report<P>>, VecDeque<Report<P>>),
    /// Reports stay in the coordinator until they are committed, and then pass through here.
    #[cfg(feature = "store")]
    Store(Option<Report<P>>),
}

pub(super) struct Dispatcher<P: Protocol> {
    pub sink: Sink<P>,
    pub handler: Option<Handler<P>>,
    pub tasks: JoinSet<Option<P::Event>>,
    /// The machine that each running handler works for.
    pub owners: HashMap<task::Id, MachineId>,
    /// Messages from the agent to itself.
    pub loopback: VecDeque<Envelope<P::Message>>,
    /// Only for machines that have any.
    dependents: HashMap<MachineId, Dependents<P>>,
}

/// What ends with a machine.
struct Dependents<P> {
    handlers: HashMap<task::Id, AbortHandle>,
    waiters: Vec<oneshot::Sender<Ending<P>>>,
}

impl<P> Default for Dependents<P> {
    fn default() -> Self {
        Self { handlers: HashMap::new(), waiters: Vec::new() }
    }
}

impl<P: Drivable> Dispatcher<P> {
    pub fn new(sink: Sink<P>) -> Self {
        Self {
            sink,
            handler: None,
            tasks: JoinSet::new(),
            owners: HashMap::new(),
            loopback: VecDeque::new(),
            dependents: HashMap::new(),
        }
    }

    /// Deals with all that one input or one round has made.
    #[inline]
    pub fn drain<O: Observer>(&mut self, coordinator: &mut Coordinator<P, O>) {
        #[cfg(feature = "store")]
        if let Sink::Store(_) = self.sink {
            return;
        }
        while let Some(report) = coordinator.next_report() {
            self.dispatch(report, coordinator);
        }
    }

    /// Gives the handler that it has started, if any.
    pub fn dispatch<O: Observer>(
        &mut self,
        report: Report<P>,
        coordinator: &Coordinator<P, O>,
    ) -> Option<task::Id> {
        let agent = coordinator.agent();
        let report = match (report, &self.handler) {
            (Report::Send(envelope), _) if envelope.to.agent == agent && agent != Agent::HOST => {
                self.loopback.push_back(envelope);
                return None;
            }
            (Report::Emit { id, item }, Some(handler)) => {
                let handler = Arc::clone(handler);
                let task = self.tasks.spawn(async move { handler(id, item).await });
                let started = task.id();
                self.owners.insert(started, id);
                // What a machine emits as it finishes is meant to outlive it.
                if coordinator.get(id).is_some() {
                    self.dependents.entry(id).or_default().handlers.insert(started, task);
                }
                return Some(started);
            }
            (Report::Finished { id, machine }, _) => {
                Report::Finished { id, machine: self.finish(id, machine)? }
            }
            (Report::Aborted { id, machine, cause }, _) => {
                self.end(id, || Ending::Aborted(cause.clone()));
                Report::Aborted { id, machine, cause }
            }
            (report, _) => report,
        };
        self.hand_over(report);
        None
    }

    #[inline]
    pub fn hand_over(&mut self, report: Report<P>) {
        match &mut self.sink {
            Sink::Callback(callback) => callback(report),
            Sink::Channel(_, unsent) => unsent.push_back(report),
            #[cfg(feature = "store")]
            Sink::Store(kept) => *kept = Some(report),
        }
    }

    pub fn add_waiter(&mut self, id: MachineId, waiter: oneshot::Sender<Ending<P>>) {
        let waiters = &mut self.dependents.entry(id).or_default().waiters;
        if waiters.len() == waiters.capacity() {
            waiters.retain(|waiter| !waiter.is_closed());
        }
        waiters.push(waiter);
    }

    /// Gives the machine to the first caller that still waits for it, or else back.
    #[inline]
    fn finish(&mut self, id: MachineId, machine: P) -> Option<P> {
        if self.dependents.is_empty() {
            return Some(machine);
        }
        let mut machine = Some(machine);
        for waiter in self.cancel_handlers(id) {
            let ending = machine.take().map_or(Ending::NoMachine, Ending::Finished);
            if let Err(Ending::Finished(unwanted)) = waiter.send(ending) {
                machine = Some(unwanted);
            }
        }
        machine
    }

    /// Tells the callers that wait for a machine why they will not get it.
    pub fn end(&mut self, id: MachineId, ending: impl Fn() -> Ending<P>) {
        self.cancel_handlers(id).into_iter().for_each(|waiter| drop(waiter.send(ending())));
    }

    /// Cancels a machine's handlers, and gives its waiters.
    fn cancel_handlers(&mut self, id: MachineId) -> Vec<oneshot::Sender<Ending<P>>> {
        let Dependents { handlers, waiters } = self.dependents.remove(&id).unwrap_or_default();
        handlers.values().for_each(AbortHandle::abort);
        waiters
    }

    /// Forgets a handler that has ended, and gives the machine that it worked for.
    pub fn forget_handler(&mut self, task: task::Id) -> Option<MachineId> {
        let id = self.owners.remove(&task)?;
        if let Some(Dependents { handlers, waiters }) = self.dependents.get_mut(&id) {
            handlers.remove(&task);
            if handlers.is_empty() && waiters.is_empty() {
                self.dependents.remove(&id);
            }
        }
        Some(id)
    }
}
