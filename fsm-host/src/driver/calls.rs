//! The tasks that run calls. Each is dropped when its call is cancelled.

use std::sync::Arc;
use std::task::Context;

use fsm_engine::{CallId, CallInfo, MachineId, Observer, Protocol, ServedBy};
use hashbrown::HashMap;
use tokio::task::AbortHandle;

use super::drivable::Drivable;
use super::tasks::Tasks;
use crate::{Abort, Coordinator};

type Asker = (MachineId, CallId);
type Serving<P> = Tasks<Asker, <P as Protocol>::Reply>;
type Made<P> = (MachineId, CallInfo, <P as Protocol>::Call);
type Spawn<P> = Box<dyn Fn(&mut Serving<P>, Made<P>) -> AbortHandle + Send>;

pub(super) struct Calls<P: Protocol> {
    spawn: Option<Spawn<P>>,
    /// Those of this round. They start at its end, so that one which it cancels never does.
    made: Vec<Made<P>>,
    /// Those that are neither answered nor cancelled, with their tasks once they have any.
    wanted: HashMap<Asker, Option<AbortHandle>>,
    running: Serving<P>,
}

impl<P: Drivable> Calls<P> {
    pub fn new() -> Self {
        Self { spawn: None, made: Vec::new(), wanted: HashMap::new(), running: Tasks::new() }
    }

    pub fn serve_by<S: Send + Sync + 'static>(&mut self, service: S)
    where
        P: ServedBy<S>,
    {
        let service = Arc::new(service);
        self.spawn = Some(Box::new(move |tasks, (machine, info, call)| {
            let service = Arc::clone(&service);
            tasks.spawn((machine, info.id), async move { P::serve(&service, info, call).await })
        }));
    }

    /// Whether calls come here, and not to the host.
    pub fn are_served(&self) -> bool {
        self.spawn.is_some()
    }

    pub fn is_idle(&self) -> bool {
        self.wanted.is_empty()
    }

    /// Takes a call, unless it repeats one that still runs.
    pub fn take(&mut self, machine: MachineId, info: CallInfo, call: P::Call) {
        if self.wanted.try_insert((machine, info.id), None).is_ok() {
            self.made.push((machine, info, call));
        }
    }

    pub fn cancel(&mut self, machine: MachineId, call: CallId) {
        if let Some(Some(task)) = self.wanted.remove(&(machine, call)) {
            task.abort();
        }
    }

    pub fn start(&mut self) {
        let Some(spawn) = &self.spawn else { return };
        for made in self.made.drain(..) {
            if let Some(task) = self.wanted.get_mut(&(made.0, made.1.id)) {
                *task = Some(spawn(&mut self.running, made));
            }
        }
    }

    /// Whether a call has ended.
    pub fn poll(&mut self, cx: &mut Context<'_>) -> bool {
        self.running.poll(cx)
    }

    /// Gives each ended call's answer to its machine.
    pub fn conclude<O: Observer>(&mut self, agent: &mut Coordinator<P, O>) {
        while let Some(((machine, call), outcome)) = self.running.next_ended() {
            let is_wanted = self.wanted.remove(&(machine, call)).is_some();
            match outcome {
                Ok(reply) => _ = agent.handle_answer(machine, call, reply),
                Err(panic) if is_wanted => agent.stop_machine(machine, Abort::CallPanicked(panic)),
                Err(_) => {}
            }
        }
    }

    /// Drops the calls that run, and gives their machines.
    pub async fn cut_short(&mut self) -> Vec<MachineId> {
        self.running.abort().await;
        self.wanted.drain().map(|((machine, _), _)| machine).collect()
    }
}
