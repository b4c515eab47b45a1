//! Saying what to explore.

mod host;

use std::time::Duration;

use fsm_engine::__private::Member;
use fsm_engine::{Agent, Context, InputOf};

use super::counterexample::{Counterexample, ImpossibleStep};
use super::explorable::Explorable;
use super::report::Report;
use super::run::Run;
use super::scenario::Scenario;
use super::search::{self, Limits, Setting, Told};
use super::system::Agents;
use super::world::World;
use crate::DeadReason;

/// The agents of protocol `P`, what may happen to them, and what must hold.
///
/// Methods that name an agent panic if it was not given to [`new`](Self::new).
#[must_use = "nothing is explored before `check`"]
pub struct Explorer<P: Explorable> {
    scenario: Scenario<P>,
    setting: Setting,
    limits: Limits,
}

/// Who takes part, and what the environment does.
impl<P: Explorable> Explorer<P> {
    /// These agents, with no machines yet, on a network that keeps the order between each pair.
    ///
    /// # Panics
    ///
    /// If a name is repeated or is no [`Agent`], or there is none.
    #[track_caller]
    pub fn new(agents: impl IntoIterator<Item: Into<Agent>>) -> Self
    where
        P::Shared: Default,
    {
        Self::with_shared(agents.into_iter().map(|agent| (agent, P::Shared::default())))
    }

    /// As [`new`](Self::new), with each agent's shared variables.
    #[track_caller]
    pub fn with_shared(agents: impl IntoIterator<Item = (impl Into<Agent>, P::Shared)>) -> Self {
        Self {
            scenario: Scenario::new(agents.into_iter().map(|(agent, it)| (agent.into(), it))),
            setting: Setting {
                capacity: 16,
                backpressure: false,
                slow_timers: false,
                losses: 0,
                duplicates: 0,
                reorderings: 0,
                must_terminate: false,
                fair_retries: false,
            },
            limits: Limits { states: usize::MAX, bytes: 1 << 30, time: Duration::MAX },
        }
    }

    /// Gives an agent a standing machine before anything else happens, as
    /// [`Coordinator::start`](crate::Coordinator::start) does.
    #[track_caller]
    pub fn start<M: Into<P>>(
        mut self,
        agent: impl Into<Agent>,
        build: impl Fn(&mut Context<P>) -> M + 'static,
    ) -> Self {
        let agent = self.scenario.agents.number(agent.into());
        self.scenario.standing.push((agent, Box::new(move |cx| build(cx).into())));
        self
    }

    /// An event or a message that surely comes: at any moment, but after those given to this agent
    /// before.
    #[track_caller]
    pub fn give(mut self, agent: impl Into<Agent>, input: impl Into<InputOf<P>>) -> Self {
        let agent = self.scenario.agents.number(agent.into());
        self.scenario.given.push((agent, input.into()));
        self
    }

    /// An event or a message that may come up to `times` times, whenever the agent would take it,
    /// or never.
    #[track_caller]
    pub fn may_give(
        mut self,
        agent: impl Into<Agent>,
        input: impl Into<InputOf<P>>,
        times: u32,
    ) -> Self {
        let agent = self.scenario.agents.number(agent.into());
        self.scenario.optional.push((agent, input.into(), Some(times)));
        self
    }

    /// As [`may_give`](Self::may_give), any number of times.
    #[track_caller]
    pub fn may_repeat(mut self, agent: impl Into<Agent>, input: impl Into<InputOf<P>>) -> Self {
        let agent = self.scenario.agents.number(agent.into());
        self.scenario.optional.push((agent, input.into(), None));
        self
    }
}

/// The network and the timers. A budget is for the whole of a run.
impl<P: Explorable> Explorer<P> {
    /// Up to `budget` messages may be lost.
    pub fn losses(mut self, budget: u32) -> Self {
        self.setting.losses = budget;
        self
    }

    /// Up to `budget` times, a message may arrive and still be on its way.
    pub fn duplicates(mut self, budget: u32) -> Self {
        self.setting.duplicates = budget;
        self
    }

    /// Up to `budget` times, a message may overtake others between the same two agents.
    pub fn reorderings(mut self, budget: u32) -> Self {
        self.setting.reorderings = budget;
        self
    }

    /// The most messages on their way from one agent to another, and the most answers due to one
    /// agent. The default is 16. One more is a [full queue](super::Problem::FullQueue).
    pub fn capacity(mut self, items: u32) -> Self {
        self.setting.capacity = items;
        self
    }

    /// A step whose messages do not all fit waits until they do. A queue then counts as full only
    /// when nothing can move.
    pub fn backpressure(mut self) -> Self {
        self.setting.backpressure = true;
        self
    }

    /// Timers fire only when nothing else is sure to happen, as if messages and answers took no
    /// time. That hides every race with a timer.
    pub fn slow_timers(mut self) -> Self {
        self.setting.slow_timers = true;
        self
    }
}

/// What must hold, and what is allowed.
impl<P: Explorable> Explorer<P> {
    /// An invariant: `holds` must be true in every state.
    pub fn always(mut self, name: &str, holds: impl Fn(&World<'_, P>) -> bool + 'static) -> Self {
        self.scenario.invariants.push((name.into(), Box::new(holds)));
        self
    }

    /// `holds` must be true wherever a run may stop.
    pub fn at_end(mut self, name: &str, holds: impl Fn(&World<'_, P>) -> bool + 'static) -> Self {
        self.scenario.end_conditions.push((name.into(), Box::new(holds)));
        self
    }

    /// No run may go on forever, however unfair its choices, unless retries are
    /// [fair](Self::fair_retries).
    pub fn must_terminate(mut self) -> Self {
        self.setting.must_terminate = true;
        self
    }

    /// For [`must_terminate`](Self::must_terminate): what is retried for ever gets through in the
    /// end. If a run keeps coming back to a state, each message and each answer that can arrive
    /// there sometimes does so next. Timers and optional input need never come.
    pub fn fair_retries(mut self) -> Self {
        self.setting.fair_retries = true;
        self
    }

    /// Machines that pass `test` need not finish, as in `may_wait(|_: &Server| true)`.
    pub fn may_wait<S: Member<P>>(mut self, test: impl Fn(&S) -> bool + 'static) -> Self {
        self.scenario.waiters.push(Box::new(move |machine| S::of(machine).is_some_and(&test)));
        self
    }

    /// Dead letters that pass `test` are dropped, and not reported. An item that is still parked at
    /// the end of a run has the reason [`DeadReason::NoTaker`].
    pub fn tolerate(mut self, test: impl Fn(&InputOf<P>, DeadReason) -> bool + 'static) -> Self {
        self.scenario.tolerated.push(Box::new(test));
        self
    }

    /// As [`tolerate`](Self::tolerate), with the machine that the item was for, as the step has
    /// left it. That may be a finished one, unless those are [forgotten](Self::forget_finished).
    pub fn tolerate_at<S: Member<P>>(
        mut self,
        test: impl Fn(&S, &InputOf<P>, DeadReason) -> bool + 'static,
    ) -> Self {
        self.scenario.tolerated_by_machine.push(Box::new(move |machine, item, reason| {
            S::of(machine).is_some_and(|machine| test(machine, item, reason))
        }));
        self
    }

    /// Hides finished machines from conditions, so that a protocol which keeps starting new ones
    /// can come back to a known state. If nothing looks at them, they are forgotten anyway.
    pub fn forget_finished(mut self) -> Self {
        self.scenario.forget_finished = true;
        self
    }
}

/// Running it.
impl<P: Explorable> Explorer<P> {
    /// Gives up past this many states. The default, and the most, is 2³⁰.
    pub fn max_states(mut self, states: usize) -> Self {
        self.limits.states = states;
        self
    }

    /// Gives up past about this many bytes. The default is 1 GiB.
    pub fn max_memory(mut self, bytes: usize) -> Self {
        self.limits.bytes = bytes;
        self
    }

    /// Gives up after this long. By default it does not.
    pub fn max_time(mut self, time: Duration) -> Self {
        self.limits.time = time;
        self
    }

    /// Explores every run, until something goes wrong or a limit is hit. After a second it shows
    /// its progress, if standard error is a terminal.
    pub fn check(&self) -> Report {
        let (mut agents, cast) = Agents::new(&self.scenario);
        search::search(&mut agents, &self.setting, &cast, self.limits)
    }

    /// A few runs that together fire every rule that can fire, to drive against real services or
    /// to keep as tests. Each goes on to where it may stop, if it can get there.
    ///
    /// # Errors
    ///
    /// With the report of [`check`](Self::check), unless that passes.
    pub fn covering_runs(&self) -> Result<Vec<Run<P>>, Box<Report>> {
        let (mut agents, cast) = Agents::new(&self.scenario);
        let runs = search::cover(&mut agents, &self.setting, &cast, self.limits)?;
        let run = |Told { steps, moves, rules }| Run {
            steps,
            rules,
            cues: moves.iter().map(|action| agents.cue(action)).collect(),
        };
        Ok(runs.into_iter().map(run).collect())
    }

    /// Follows one run, from a counterexample's or a [`Run`]'s steps, or their labels,
    /// and gives the first thing that goes wrong in it.
    ///
    /// # Errors
    ///
    /// If a step cannot happen, as may be so once the protocol is fixed.
    pub fn replay(
        &self,
        steps: &[impl AsRef<str>],
    ) -> Result<Option<Counterexample>, ImpossibleStep> {
        let (mut agents, cast) = Agents::new(&self.scenario);
        let mut labels = steps.iter().map(|step| step.as_ref().into());
        search::replay(&mut agents, &self.setting, &cast, self.limits, &mut labels)
    }
}
