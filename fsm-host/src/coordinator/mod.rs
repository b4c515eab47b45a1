//! One agent: any number of machines of a protocol, with routing and timers.
//!
//! `route` decides who gets what and `step` runs one machine, both over any `Population`. `slab`
//! is the population that is built for millions, and the only part that knows of indexes. Other
//! modules use only the methods of [`Coordinator`], or for the explorer those of [`Router`].

mod backoff;
mod batch;
#[cfg_attr(not(feature = "store"), expect(dead_code, reason = "only a store turns it on"))]
mod checkpoints;
#[cfg_attr(not(feature = "store"), expect(dead_code, reason = "only a store turns it on"))]
mod chronicle;
mod interests;
mod key_table;
mod keys;
#[cfg(feature = "metrics")]
mod meter;
#[cfg(feature = "serde")]
mod persist;
mod population;
mod report;
#[cfg(feature = "store")]
mod resume;
mod rounds;
mod route;
mod runaway;
mod slab;
mod slot_set;
mod step;
#[cfg_attr(not(feature = "store"), expect(dead_code, reason = "only a store turns it on"))]
mod suspension;
#[cfg_attr(not(feature = "store"), expect(dead_code, reason = "only a store turns it on"))]
mod undo;
mod wheel;

use std::fmt;

use fsm_engine::{
    Agent, Answer, CallId, Context, Coordinated, Envelope, Input, InputOf, KeyOf, Machine,
    MachineId, Mail, Observer, Protocol, Time,
};

use self::backoff::Backoff;
#[cfg(feature = "store")]
pub(crate) use self::checkpoints::Saver;
#[cfg(feature = "store")]
pub(crate) use self::chronicle::{Chronicle, Since, Stay, Stepped, Turn};
#[cfg(all(feature = "metrics", feature = "tokio"))]
pub(crate) use self::meter::Load;
#[cfg(feature = "serde")]
pub(crate) use self::persist::{Common, SlotState};
pub(crate) use self::population::{Among, Population};
#[cfg(feature = "store")]
pub use self::report::Handled;
pub use self::report::{Abort, DeadReason, Report, StartError};
#[cfg(feature = "tokio")]
pub(crate) use self::runaway::Growth;
use self::slab::Slab;
#[cfg(feature = "store")]
pub(crate) use self::slab::slot_of;
pub(crate) use self::step::Router;
#[cfg(any(feature = "explore", feature = "store", feature = "tokio"))]
pub(crate) use self::step::panic_message;
#[cfg(feature = "store")]
pub(crate) use self::suspension::{KeptInput, Suspension, Suspensions};
#[cfg(feature = "store")]
pub use self::suspension::{ResumeError, Suspended};

use crate::system;

/// One agent, which holds any number of machines of protocol `P` and routes input to them.
///
/// Input runs as soon as it is given, at the coordinator's current time. A *round*
/// ([`advance_to`](Self::advance_to), [`pulse`](Self::pulse)) runs due timers and polling
/// machines. All that comes out waits for [`drain`](Self::drain). It reads no clock and does no
/// I/O.
pub struct Coordinator<P: Protocol, O = ()> {
    router: Router<P, O>,
    machines: Slab<P>,
    backoff: Backoff,
    /// Empty between calls, and kept for their memory.
    batch: Vec<(Option<MachineId>, InputOf<P>)>,
    round: Vec<(Time, MachineId)>,
    #[cfg(feature = "metrics")]
    meter: Option<Box<meter::Meter>>,
}

/// How many live machines are in one state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Count {
    /// The script's name.
    pub script: &'static str,
    /// The name of the leaf state.
    pub state: &'static str,
    /// How many.
    pub machines: usize,
}

impl<P: Coordinated> Coordinator<P> {
    /// An agent with no machines, at [`Time::ZERO`].
    ///
    /// # Panics
    ///
    /// If a name written as text is no [`Agent`].
    #[track_caller]
    pub fn new(agent: impl Into<Agent>) -> Self
    where
        P::Shared: Default,
    {
        Self::with_shared(agent, P::Shared::default())
    }

    /// As [`new`](Self::new), around these shared variables.
    #[track_caller]
    pub fn with_shared(agent: impl Into<Agent>, shared: P::Shared) -> Self {
        let router = Router::new(agent.into(), shared, ());
        let (machines, backoff) = (Slab::new(), Backoff::default());
        Self {
            router,
            machines,
            backoff,
            batch: Vec::new(),
            round: Vec::new(),
            #[cfg(feature = "metrics")]
            meter: None,
        }
        .with_life(system::draw())
    }

    /// This coordinator with an observer, which sees all that its machines do.
    pub fn observed_by<O: Observer>(self, observer: O) -> Coordinator<P, O> {
        let Self { router, machines, backoff, batch, round, .. } = self;
        Coordinator {
            router: router.observed_by(observer),
            machines,
            backoff,
            batch,
            round,
            #[cfg(feature = "metrics")]
            meter: self.meter,
        }
    }
}

impl<P: Coordinated, O: Observer> Coordinator<P, O> {
    /// Refuses to start a machine while `limit` are live. The default is 16,777,216.
    #[must_use]
    pub fn with_limit(mut self, limit: usize) -> Self {
        self.machines.limit = limit;
        self
    }

    /// Derives the ids of machines and calls from `life`, for a run that must be the same each time.
    /// With 0, machines count from 1.
    ///
    /// By default it is drawn at random, so that an id from before a restart names nothing after.
    #[must_use]
    pub fn with_life(mut self, life: u64) -> Self {
        self.machines.life = life;
        self.router.stage.cx.set_call_origin(life);
        self
    }

    /// Starts a standing machine, such as `|cx| Manager::new(task, cx)`, and pulses it.
    ///
    /// # Errors
    ///
    /// At the limit, if its key is live, if `build` panics, or if a store cannot save it. Its
    /// output is then discarded.
    pub fn start<M: Into<P>>(
        &mut self,
        build: impl FnOnce(&mut Context<P>) -> M,
    ) -> Result<MachineId, StartError> {
        let started = self.router.start(&mut self.machines, |cx| build(cx).into());
        self.router.route_published(&mut self.machines);
        started
    }

    /// Runs an event or a message: in machine `to`, or else wherever it is routed.
    ///
    /// Gives the machine that took, parked or was started by it (the first, of several), or `None`
    /// if it became a dead letter.
    #[inline]
    pub fn handle(
        &mut self,
        to: Option<MachineId>,
        input: impl Into<InputOf<P>>,
    ) -> Option<MachineId> {
        self.router.handle(&mut self.machines, to, input.into())
    }

    /// Gives an event to the machines with its key, and to all listeners that need none, and starts
    /// those that it initiates. The result is that of [`handle`](Self::handle).
    #[inline]
    pub fn handle_event(&mut self, event: P::Event) -> Option<MachineId> {
        self.handle(None, Input::Event(event))
    }

    /// Gives an event to one machine. The result is that of [`handle`](Self::handle).
    #[inline]
    pub fn handle_event_for(&mut self, id: MachineId, event: P::Event) -> Option<MachineId> {
        self.handle(Some(id), Input::Event(event))
    }

    /// Gives a message to the machine that it names; else to the one with its key; else to the
    /// first standing machine that takes it; else starts a machine with it. The result is that of
    /// [`handle`](Self::handle).
    #[inline]
    pub fn handle_message(
        &mut self,
        message: impl Into<Envelope<P::Message>>,
    ) -> Option<MachineId> {
        self.handle(None, Input::Message(Mail::seal(message.into())))
    }

    /// Gives machine `id` what its call returned. An answer that comes too late, or twice, is a
    /// dead letter. The result is that of [`handle`](Self::handle).
    #[inline]
    pub fn handle_answer(
        &mut self,
        id: MachineId,
        call: CallId,
        reply: P::Reply,
    ) -> Option<MachineId> {
        self.handle(Some(id), Input::Answer(Answer::new(call, reply)))
    }

    /// Says that the running calls of machine `id` are lost. The next round makes them again.
    pub fn repeat_calls(&mut self, id: MachineId) {
        if let Some((machine, mark)) = self.machines.open(id) {
            machine.repeat_calls();
            self.machines.close(id, mark);
        }
    }

    /// Adds a report of the host's own making, after those that wait.
    #[cfg(any(feature = "store", feature = "tokio"))]
    pub(crate) fn push_report(&mut self, report: Report<P>) {
        self.router.reports.push_back(report);
    }

    /// Runs the agent's messages to itself, unless their answers have run away.
    #[cfg(feature = "tokio")]
    pub(crate) fn handle_own(
        &mut self,
        envelopes: impl ExactSizeIterator<Item = Envelope<P::Message>>,
        growth: &mut Growth,
    ) {
        let before = (self.router.reports.len(), envelopes.len());
        if before.1 > 0 {
            self.handle_batch(envelopes.map(|it| (None, Input::Message(Mail::seal(it)))));
            self.router.end_sent_runaway(growth, before, self.machines.len());
        }
    }

    /// Stops a machine whose async work has panicked: under a store by suspending it.
    #[cfg(feature = "tokio")]
    pub(crate) fn stop_machine(&mut self, id: MachineId, cause: Abort) {
        #[cfg(feature = "store")]
        if self.router.undo.is_some() {
            return self.suspend(id, cause, None);
        }
        let machine = self.cancel(id);
        self.push_report(Report::Aborted { id, machine, cause });
    }

    /// Takes the oldest report.
    #[inline]
    pub fn next_report(&mut self) -> Option<Report<P>> {
        #[cfg(feature = "metrics")]
        self.router.reports.front().inspect(|report| self.record_report(report));
        self.router.reports.pop_front()
    }

    /// Takes the reports, oldest first. Those that the caller does not reach stay.
    #[inline]
    pub fn drain(&mut self) -> impl Iterator<Item = Report<P>> + '_ {
        std::iter::from_fn(|| self.next_report())
    }

    /// Takes a machine out, running no hooks. Items that waited in it become dead letters, and its
    /// calls are cancelled unless they must settle. A suspended machine is given up likewise.
    pub fn cancel(&mut self, id: MachineId) -> Option<P> {
        #[cfg(feature = "store")]
        self.end_suspension(id);
        self.router.cancel(&mut self.machines, id)
    }

    /// Why machine `id` is suspended, if it is. That happens only in a store.
    pub fn suspension(&self, id: MachineId) -> Option<&Abort> {
        Some(&self.router.undo.as_ref()?.suspensions.get(id)?.cause)
    }

    /// A live machine, or a suspended one as its last good step left it.
    #[inline]
    pub fn get(&self, id: MachineId) -> Option<&P> {
        self.machines.get(id)
    }

    /// The live machine of script `S` with this key, as in `find::<Order>(&17)`.
    pub fn find<S: Machine<Protocol = P>>(&self, key: &impl KeyOf<S>) -> Option<MachineId> {
        self.machines.find_key(key)
    }

    /// The live machines.
    pub fn machines(&self) -> impl Iterator<Item = (MachineId, &P)> {
        self.machines.iter()
    }

    /// How many machines are live.
    pub fn len(&self) -> usize {
        self.machines.len()
    }

    /// Whether no machine is live.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The leaves that have live machines, in the order written. No machine is visited. One with
    /// regions counts in each of its active leaves.
    pub fn counts(&self) -> impl Iterator<Item = Count> + '_ {
        P::SCRIPTS.iter().enumerate().flat_map(|(index, script)| {
            let states = script.states.iter().zip(self.machines.by_state(index));
            let counts =
                states.map(|(state, &machines)| Count { script: script.name, state, machines });
            counts.filter(|count| count.machines > 0)
        })
    }

    /// The agent's name.
    pub fn agent(&self) -> Agent {
        self.router.stage.cx.address().agent
    }

    /// The current time.
    pub fn now(&self) -> Time {
        self.router.stage.cx.now()
    }

    /// The variables that the agent's machines share.
    pub fn shared(&self) -> &P::Shared {
        &self.router.stage.cx.shared
    }

    /// The shared variables. Machines that poll see a change in the next round.
    pub fn shared_mut(&mut self) -> &mut P::Shared {
        &mut self.router.stage.cx.shared
    }

    /// The observer.
    pub fn observer(&self) -> &O {
        &self.router.stage.observer
    }

    /// The observer.
    pub fn observer_mut(&mut self) -> &mut O {
        &mut self.router.stage.observer
    }
}

impl<P: Coordinated, O: Observer> fmt::Debug for Coordinator<P, O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut coordinator = f.debug_struct("Coordinator");
        coordinator.field("agent", &self.agent()).field("now", &self.now());
        coordinator.field("machines", &self.len()).finish_non_exhaustive()
    }
}
