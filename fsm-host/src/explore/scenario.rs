//! What the user has said of the agents, their input and what must hold.

use fsm_engine::{Agent, Context, InputOf, Protocol};

use super::explorable::Explorable;
use super::search::Id;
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
    pub answers: Vec<Answers<P>>,
    pub invariants: Vec<Condition<P>>,
    pub end_conditions: Vec<Condition<P>>,
    pub waiters: Vec<Test<P>>,
    pub tolerated: Vec<Tolerance<P>>,
    pub forget_finished: bool,
}

type Build<P> = Box<dyn Fn(&mut Context<P>) -> P>;
type Answers<P> = Box<dyn Fn(&<P as Protocol>::Output) -> Vec<<P as Protocol>::Event>>;
type Test<P> = Box<dyn Fn(&P) -> bool>;
type Tolerance<P> = Box<dyn Fn(&InputOf<P>, DeadReason) -> bool>;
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
            answers: Vec::new(),
            invariants: Vec::new(),
            end_conditions: Vec::new(),
            waiters: Vec::new(),
            tolerated: Vec::new(),
            forget_finished: false,
        }
    }

    pub fn keeps_finished(&self) -> bool {
        !(self.forget_finished || self.invariants.is_empty() && self.end_conditions.is_empty())
    }

    pub fn tolerates(&self, item: &InputOf<P>, reason: DeadReason) -> bool {
        self.tolerated.iter().any(|test| test(item, reason))
    }
}
