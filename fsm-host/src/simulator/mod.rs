//! Several agents in memory, on a virtual clock and a seeded network: for tests.

mod agenda;
mod host;
mod link;
mod trace;

use std::collections::{BTreeMap, VecDeque};
use std::fmt::{self, Debug};
use std::time::Duration;

use fastrand::Rng;
use fsm_engine::{
    Address, Agent, CallId, CallInfo, Coordinated, Envelope, Input, InputOf, Item, Mail, Protocol,
    Time,
};

use self::agenda::Agenda;
pub use self::link::Link;
pub use self::trace::{Record, Trace, What, Witness};
use self::trace::{input_label, label};
use crate::alias::trait_alias;
use crate::{Coordinator, DeadReason, Report};

/// How soon machines that poll get another round after one in which something happened.
const BUSY_POLL: Duration = Duration::from_millis(1);

/// What the host gives back, and how much later.
type Later<T> = Option<(Duration, T)>;
type Responder<P> =
    Box<dyn FnMut(Agent, &<P as Protocol>::Output) -> Later<<P as Protocol>::Event>>;
type Service<P> = Box<dyn FnMut(CallInfo, &<P as Protocol>::Call) -> Later<<P as Protocol>::Reply>>;
/// When input arrives, and its number among all that was sent.
type Arrival = (Time, u64);

/// Runs the agents of protocol `P` against each other. The clock jumps to whatever is due next, so
/// an hour's timeout takes no time, and the same seed gives the same run.
pub struct Simulator<P: Protocol> {
    agents: Vec<Coordinator<P, Witness>>,
    positions: BTreeMap<Agent, usize>,
    agenda: Agenda,
    network: Link<P::Message>,
    links: BTreeMap<(Agent, Agent), Link<P::Message>>,
    rng: Rng,
    lives: Rng,
    responder: Option<Responder<P>>,
    service: Option<Service<P>>,
    poll_interval: Option<Duration>,
    step_limit: usize,
    now: Time,
    /// Input on its way, by when it arrives and then by when it was sent.
    in_flight: BTreeMap<Arrival, (Address, InputOf<P>)>,
    /// The calls that have been neither answered nor cancelled: their names, and their answers.
    calls: BTreeMap<(Address, CallId), (&'static str, Option<Arrival>)>,
    sent: u64,
    reports: VecDeque<(Agent, Report<P>)>,
    trace: Trace,
}

/// A run was still going at the step limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Unsettled {
    /// The limit.
    pub steps: usize,
    /// The virtual time that it had reached.
    pub time: Time,
}

impl fmt::Display for Unsettled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { steps, time } = self;
        write!(f, "the agents are still busy after {steps} steps, at {time}; ")?;
        f.write_str("end the run with `run_for`, or allow more with `with_step_limit`")
    }
}

impl std::error::Error for Unsettled {}

trait_alias! {
    /// A protocol whose items and errors a [`Simulator`] can write into its trace.
    pub trait Simulated =
        Coordinated<Event: Debug, Message: Debug, Output: Debug, Call: Debug, Reply: Debug, Error: Debug>
}

impl<P: Simulated> Simulator<P> {
    /// A simulator with no agents and a perfect network, at [`Time::ZERO`].
    pub fn new(seed: u64) -> Self {
        Self {
            agents: Vec::new(),
            positions: BTreeMap::new(),
            agenda: Agenda::default(),
            network: Link::new(),
            links: BTreeMap::new(),
            rng: Rng::with_seed(seed),
            lives: Rng::with_seed(!seed),
            responder: None,
            service: None,
            poll_interval: None,
            step_limit: 1_000_000,
            now: Time::ZERO,
            in_flight: BTreeMap::new(),
            calls: BTreeMap::new(),
            sent: 0,
            reports: VecDeque::new(),
            trace: Trace::default(),
        }
    }

    /// Sets the link between any two agents that have none of their own.
    #[must_use]
    pub fn with_network(self, network: Link<P::Message>) -> Self {
        Self { network, ..self }
    }

    /// Runs a round this often while any machine polls. Otherwise there are rounds only when
    /// something else happens, and a millisecond after it.
    #[must_use]
    pub fn with_poll_interval(self, interval: Duration) -> Self {
        Self { poll_interval: Some(interval.max(Duration::from_nanos(1))), ..self }
    }

    /// Bounds the rounds and deliveries of one run. The default is a million.
    #[must_use]
    pub fn with_step_limit(self, step_limit: usize) -> Self {
        Self { step_limit, ..self }
    }

    /// Plays the host: for an emitted item, `respond` may give an event, and how much later it
    /// reaches the machine that emitted the item.
    #[must_use]
    pub fn on_emit(
        self,
        respond: impl FnMut(Agent, &P::Output) -> Option<(Duration, P::Event)> + 'static,
    ) -> Self {
        Self { responder: Some(Box::new(respond)), ..self }
    }

    /// Plays the service: for a call, `serve` gives the reply and how long it takes, or `None` for
    /// a call that hangs. The answer to a call that is cancelled meanwhile never comes.
    #[must_use]
    pub fn on_call(
        self,
        serve: impl FnMut(CallInfo, &P::Call) -> Option<(Duration, P::Reply)> + 'static,
    ) -> Self {
        Self { service: Some(Box::new(serve)), ..self }
    }

    /// Adds an agent, in place of any with its name, as after a crash.
    pub fn add(&mut self, agent: Coordinator<P>) -> &mut Coordinator<P, Witness> {
        // An agent's first life counts from 1, and the others are the same in each run.
        let is_new = !self.positions.contains_key(&agent.agent());
        let life = if is_new { 0 } else { self.lives.u64(..) };
        let mut agent = agent.observed_by(Witness::default()).with_life(life);
        agent.set_now(self.now);
        let position = *self.positions.entry(agent.agent()).or_insert(self.agents.len());
        if position == self.agents.len() {
            self.trace.agents.push(agent.agent());
            self.agents.push(agent);
        } else {
            self.collect(position);
            // Its running calls die with it.
            let running = self.calls.keys().filter(|(asker, _)| asker.agent == agent.agent());
            running
                .copied()
                .collect::<Vec<_>>()
                .into_iter()
                .for_each(|call| _ = self.drop_call(call));
            self.agents[position] = agent;
        }
        &mut self.agents[position]
    }

    /// The agent of this name.
    ///
    /// # Panics
    ///
    /// If there is none.
    #[track_caller]
    pub fn agent(&self, name: impl Into<Agent>) -> &Coordinator<P, Witness> {
        &self.agents[self.position(name.into())]
    }

    /// The agent of this name, to start machines in or to change its shared variables.
    ///
    /// # Panics
    ///
    /// If there is none.
    #[track_caller]
    pub fn agent_mut(&mut self, name: impl Into<Agent>) -> &mut Coordinator<P, Witness> {
        let position = self.position(name.into());
        &mut self.agents[position]
    }

    #[track_caller]
    fn position(&self, name: Agent) -> usize {
        let Some(&position) = self.positions.get(&name) else {
            panic!("the simulator has no agent `{name}`");
        };
        position
    }

    /// Sets the link for messages from one agent to another, in that direction only.
    pub fn set_link(
        &mut self,
        from: impl Into<Agent>,
        to: impl Into<Agent>,
        link: Link<P::Message>,
    ) {
        self.links.insert((from.into(), to.into()), link);
    }

    /// Has the host give an event or message to an agent, or to one machine, after `delay`.
    pub fn schedule(
        &mut self,
        delay: Duration,
        to: impl Into<Address>,
        input: impl Into<InputOf<P>>,
    ) {
        self.sent += 1;
        self.in_flight.insert((self.now + delay, self.sent), (to.into(), input.into()));
    }

    /// Runs until nothing is on its way and no timer is left.
    ///
    /// # Errors
    ///
    /// At the step limit, as with a heartbeat that never stops.
    pub fn run(&mut self) -> Result<(), Unsettled> {
        self.run_until(None)
    }

    /// Runs all that is due within `duration`, and leaves the clock at its end.
    ///
    /// # Errors
    ///
    /// At the step limit.
    pub fn run_for(&mut self, duration: Duration) -> Result<(), Unsettled> {
        self.run_until(Some(self.now + duration))
    }

    /// The virtual time.
    pub fn now(&self) -> Time {
        self.now
    }

    /// What has happened so far.
    pub fn trace(&self) -> &Trace {
        &self.trace
    }

    /// Takes what the agents have reported, except for their messages to each other.
    pub fn drain(&mut self) -> impl Iterator<Item = (Agent, Report<P>)> + '_ {
        std::iter::from_fn(|| self.reports.pop_front())
    }

    fn run_until(&mut self, end: Option<Time>) -> Result<(), Unsettled> {
        (0..self.agents.len()).for_each(|position| self.collect(position));
        let outcome = self.run_moments(end);
        self.agents.iter_mut().for_each(|agent| agent.set_now(self.now));
        outcome
    }

    /// Moves the clocks of only those agents to which something happens.
    fn run_moments(&mut self, end: Option<Time>) -> Result<(), Unsettled> {
        let mut steps = 0;
        loop {
            let fired = self.run_rounds();
            let delivered = self.deliver_due();
            steps += 1 + delivered;
            let next = self.next_moment(fired || delivered > 0, end.is_some());
            match next.filter(|&next| end.is_none_or(|end| next <= end)) {
                Some(_) if steps > self.step_limit => {
                    return Err(Unsettled { steps: self.step_limit, time: self.now });
                }
                Some(next) => self.now = self.now.max(next),
                None => break,
            }
        }
        self.now = end.unwrap_or(self.now);
        Ok(())
    }

    fn next_moment(&self, was_busy: bool, has_end: bool) -> Option<Time> {
        let arrival = self.in_flight.first_key_value().map(|(&(time, _), _)| time);
        let next = self.agenda.next_deadline().into_iter().chain(arrival).min();
        let pause = match self.poll_interval {
            Some(interval) => (was_busy || has_end || next.is_some()).then_some(interval),
            None => was_busy.then_some(BUSY_POLL),
        };
        let pause = pause.filter(|_| self.agenda.polls());
        next.into_iter().chain(pause.map(|pause| self.now + pause)).min()
    }

    /// Gives a round to each agent that needs one, and tells whether a rule fired.
    fn run_rounds(&mut self) -> bool {
        self.agenda.due(self.now).into_iter().fold(false, |fired_before, position| {
            let agent = &mut self.agents[position];
            agent.observer_mut().is_in_round = true;
            let fired = agent.advance_to(self.now);
            let (name, witness) = (agent.agent(), std::mem::take(agent.observer_mut()));
            witness.woken.into_iter().for_each(|(_, rule)| self.record(name, What::Woke, rule));
            self.collect(position);
            fired_before || fired
        })
    }

    /// Delivers what is due, but not yet the answers to it, and counts the deliveries.
    fn deliver_due(&mut self) -> usize {
        let last = (self.now, self.sent);
        let mut count = 0;
        while let Some(entry) = self.in_flight.first_entry().filter(|entry| *entry.key() <= last) {
            let (to, input) = entry.remove();
            count += 1;
            input.answers().into_iter().for_each(|call| _ = self.calls.remove(&(to, call)));
            let what = input.sender().map_or(What::Event, |it| What::Message { from: it.agent });
            self.record(to.agent, what, input_label(&input));
            match self.positions.get(&to.agent) {
                Some(&position) => {
                    self.agents[position].set_now(self.now);
                    self.agents[position].handle(to.machine, input);
                    self.collect(position);
                }
                None => {
                    let reason = DeadReason::NoSuchAgent;
                    self.report(to.agent, Report::DeadLetter { id: None, item: input, reason });
                }
            }
        }
        count
    }

    /// Follows up whatever an agent has just done.
    fn collect(&mut self, position: usize) {
        let coordinator = &self.agents[position];
        self.agenda.update(position, coordinator.next_deadline(), coordinator.polls());
        let agent = coordinator.agent();
        while let Some(report) = self.agents[position].next_report() {
            match report {
                Report::Send(envelope) if envelope.to.agent != Agent::HOST => self.post(envelope),
                report => self.report(agent, report),
            }
        }
    }

    /// Puts a message on the network. One from an agent to itself does not cross it.
    fn post(&mut self, envelope: Envelope<P::Message>) {
        let (from, to, perfect) = (envelope.from, envelope.to, Link::new());
        let usual = if from.agent == to.agent { &perfect } else { &self.network };
        let link = self.links.get(&(from.agent, to.agent)).unwrap_or(usual).clone();
        let copy = link.draw_copy(&envelope.body, &mut self.rng);
        for body in [envelope.body].into_iter().chain(copy) {
            match link.draw_delay(&mut self.rng) {
                Some(delay) => {
                    self.schedule(
                        delay,
                        to,
                        Input::Message(Mail::seal(Envelope { from, to, body })),
                    );
                }
                None => self.record(to.agent, What::Lost { from: from.agent }, label(&body)),
            }
        }
    }

    fn record(&mut self, agent: Agent, what: What, text: String) {
        self.trace.records.push(Record { time: self.now, agent, what, text });
    }
}

impl<P: Protocol> Debug for Simulator<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut simulator = f.debug_struct("Simulator");
        simulator.field("now", &self.now).field("agents", &self.trace.agents);
        simulator.field("in_flight", &self.in_flight.len()).finish_non_exhaustive()
    }
}
