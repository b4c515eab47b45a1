//! Running calls. Each is a task, which is dropped when its call is cancelled.
//!
//! A task costs several times a call that is ready at once, such as one that hits a cache. So a kind
//! of call that has lately been ready at once gets its first poll in the driver.

use std::future::poll_fn;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use fsm_engine::{CallId, CallInfo, IfCalls, Item, MachineId, Observer, Protocol, Reply, ServedBy};
use hashbrown::{HashMap, HashSet};
use tokio::task::AbortHandle;
use tokio::time::Instant;

use super::drivable::Drivable;
use super::pace::{Paces, is_quick};
use super::span::Span;
use super::tasks::Tasks;
use crate::coordinator::panic_message;
use crate::{Abort, Coordinator};

type Asker = (MachineId, CallId);
type Work<P> = Pin<Box<dyn Future<Output = <P as Protocol>::Reply> + Send>>;
type Service<P> = Box<dyn Fn(Span, CallInfo, <P as Protocol>::Call) -> Work<P> + Send>;
/// A reply, or the message of a panic.
type Outcome<P> = Result<<P as Protocol>::Reply, String>;

pub(super) struct Calls<P: Protocol> {
    service: Option<Service<P>>,
    /// Those of this round. They start at its end, so that one which it cancels never does.
    made: Vec<(MachineId, CallInfo, P::Call)>,
    /// Those among them that are not to start: cancelled, or started by an earlier entry.
    skipped: HashSet<Asker>,
    /// Those that were ready at once.
    ready: Vec<(Asker, Outcome<P>)>,
    /// Each task gives its reply, and whether that was ready at once.
    tasks: Tasks<Asker, (P::Reply, bool)>,
    /// The tasks that have been neither concluded nor cancelled.
    running: HashMap<Asker, AbortHandle>,
    paces: Paces,
}

impl<P: Drivable> Calls<P> {
    pub fn new() -> Self {
        Self {
            service: None,
            made: Vec::new(),
            skipped: HashSet::new(),
            ready: Vec::new(),
            tasks: Tasks::new(),
            running: HashMap::new(),
            paces: Paces::default(),
        }
    }

    pub fn serve_by<S: Send + Sync + 'static>(&mut self, service: S)
    where
        P: ServedBy<S>,
    {
        let service = Arc::new(service);
        self.service = Some(Box::new(move |span, info, call| {
            let service = Arc::clone(&service);
            Box::pin(span.around(async move { P::serve(&service, info, call).await }))
        }));
    }

    /// Whether calls come here, and not to the host.
    pub fn are_served(&self) -> bool {
        self.service.is_some()
    }

    /// Has machines make their outstanding calls again, since whoever ran those has gone.
    pub fn take_over<O: Observer>(&self, agent: &mut Coordinator<P, O>) {
        let mut askers = Vec::new();
        if self.are_served() && <<P::Reply as Reply>::Id as IfCalls<CallId>>::EXISTS {
            agent.machines().for_each(|(id, machine)| machine.calls(|_, _| askers.push(id)));
        }
        askers.into_iter().for_each(|id| agent.repeat_calls(id));
    }

    pub fn is_idle(&self) -> bool {
        self.running.is_empty() && self.ready.is_empty()
    }

    #[cfg(feature = "metrics")]
    pub fn in_flight(&self) -> usize {
        self.running.len()
    }

    #[inline]
    pub fn take(&mut self, machine: MachineId, info: CallInfo, call: P::Call) {
        self.made.push((machine, info, call));
    }

    pub fn cancel(&mut self, machine: MachineId, call: CallId) {
        self.skipped.insert((machine, call));
        self.running.remove(&(machine, call)).inspect(|task| task.abort());
    }

    /// Starts this round's calls, except for repeats of those that still run.
    pub fn start<O: Observer>(&mut self, agent: &Coordinator<P, O>) {
        let has_repeats = self.made.iter().any(|(_, info, _)| info.is_repeat);
        let mut clock = None;
        let Some(service) = &self.service else { return };
        for (machine, info, call) in self.made.drain(..) {
            let asker = (machine, info.id);
            let is_skipped = match has_repeats {
                true => self.running.contains_key(&asker) || !self.skipped.insert(asker),
                false => self.skipped.contains(&asker),
            };
            if is_skipped {
                continue;
            }
            let (kind, mut work) =
                (call.kind(), service(Span::of(agent, machine, call.name()), info, call));
            if self.paces.expects_ready(kind) {
                let began = clock.take().unwrap_or_else(Instant::now);
                // A task polls it again, with a waker that works.
                let poll = || work.as_mut().poll(&mut Context::from_waker(Waker::noop()));
                let outcome = match catch_unwind(AssertUnwindSafe(poll)) {
                    Ok(Poll::Ready(reply)) => Some(Ok(reply)),
                    Ok(Poll::Pending) => None,
                    Err(panic) => Some(Err(panic_message(panic))),
                };
                let took = *clock.insert(Instant::now()) - began;
                self.paces.polled(kind, outcome.is_some(), took);
                if let Some(outcome) = outcome {
                    self.ready.push((asker, outcome));
                    continue;
                }
            }
            clock = None;
            self.running.insert(asker, self.tasks.spawn(asker, timed(work)));
        }
        self.skipped.clear();
    }

    /// Whether a call has ended.
    pub fn poll(&mut self, cx: &mut Context<'_>) -> bool {
        !self.ready.is_empty() || self.tasks.poll(cx)
    }

    /// Gives each ended call's answer to its machine.
    pub fn conclude<O: Observer>(&mut self, agent: &mut Coordinator<P, O>) {
        while let Some((asker, outcome)) = self.tasks.next_ended() {
            if let Ok((reply, was_ready)) = &outcome {
                self.paces.ran(reply.kind(), *was_ready);
            }
            // Nobody is harmed by the panic of a call that was cancelled.
            if self.running.remove(&asker).is_some() || outcome.is_ok() {
                self.ready.push((asker, outcome.map(|(reply, _)| reply)));
            }
        }
        for ((machine, call), outcome) in self.ready.drain(..) {
            match outcome {
                Ok(reply) => _ = agent.handle_answer(machine, call, reply),
                Err(panic) => agent.stop_machine(machine, Abort::CallPanicked(panic)),
            }
        }
    }

    /// Drops the calls that have not been answered, and gives their machines.
    pub async fn cut_short(&mut self) -> Vec<MachineId> {
        self.tasks.abort().await;
        let ready = self.ready.drain(..).map(|(asker, _)| asker);
        ready
            .chain(self.running.drain().map(|(asker, _)| asker))
            .map(|(machine, _)| machine)
            .collect()
    }
}

/// What `work` gives, and whether that was ready at once.
async fn timed<T>(mut work: Pin<Box<dyn Future<Output = T> + Send>>) -> (T, bool) {
    let began = Instant::now();
    match poll_fn(|cx| Poll::Ready(work.as_mut().poll(cx))).await {
        Poll::Ready(reply) => (reply, is_quick(began.elapsed())),
        Poll::Pending => (work.await, false),
    }
}
