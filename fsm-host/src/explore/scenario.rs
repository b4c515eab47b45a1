//! What the user has said of the agents, their input and what must hold.

use fsm_engine::{Agent, Context, InputOf};

use super::explorable::Explorable;
use super::search::Id;
use super::services::Services;
use super::state::Roster;
use super::world::World;
use crate::DeadReason;

pub(super) struct Scenario<P: Explorable> {
    pub agents: Roster,
    /// The shared variables with which each agent starts.
    pub shared: Vec<P::Shared>,
    pub standing: Vec<(Id, Build<P>)>,
    pub given: Vec<(Id, InputOf<P>)>,
    pub optional: Vec<(Id, InputOf<P>, Option<u32>)>,
    pub services: Services<P>,
    pub invariants: Vec<Condition<P>>,
    pub end_conditions: Vec<Condition<P>>,
    pub waiters: Vec<Test<P>>,
    pub tolerated: Vec<Tolerance<P>>,
    pub tolerated_by_machine: Vec<MachineTolerance<P>>,
    pub forget_finished: bool,
}

type Build<P> = Box<dyn Fn(&mut Context<P>) -> P>;
type Test<P> = Box<dyn Fn(&P) -> bool>;
type Tolerance<P> = Box<dyn Fn(&InputOf<P>, DeadReason) -> bool>;
type MachineTolerance<P> = Box<dyn Fn(&P, &InputOf<P>, DeadReason) -> bool>;
pub(super) type Condition<P> = (String, Box<dyn Fn(&World<'_, P>) -> bool>);

impl<P: Explorable> Scenario<P> {
    #[track_caller]
    pub fn new(named: impl Iterator<Item = (Agent, P::Shared)>) -> Self {
        let (mut agents, mut shared) = (Roster::default(), Vec::new());
        for (agent, variables) in named {
            agents.add(agent);
            shared.push(variables);
        }
        assert!(!shared.is_empty(), "there are no agents to explore");
        Self {
            agents,
            shared,
            standing: Vec::new(),
            given: Vec::new(),
            optional: Vec::new(),
            services: Services::new(),
            invariants: Vec::new(),
            end_conditions: Vec::new(),
            waiters: Vec::new(),
            tolerated: Vec::new(),
            tolerated_by_machine: Vec::new(),
            forget_finished: false,
        }
    }

    pub fn keeps_finished(&self) -> bool {
        let onlookers =
            self.invariants.len() + self.end_conditions.len() + self.tolerated_by_machine.len();
        onlookers > 0 && !self.forget_finished
    }

    /// Whether `item` may be a dead letter, if it was meant for one of these machines.
    pub fn tolerates<'a>(
        &self,
        mut machines: impl Iterator<Item = &'a P>,
        item: &InputOf<P>,
        reason: DeadReason,
    ) -> bool
    where
        P: 'a,
    {
        self.tolerated.iter().any(|test| test(item, reason))
            || machines
                .any(|it| self.tolerated_by_machine.iter().any(|test| test(it, item, reason)))
    }
}
