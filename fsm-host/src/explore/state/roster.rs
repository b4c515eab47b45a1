//! The agents' names and numbers.

use fsm_engine::Agent;

use crate::explore::search::{Id, Interner};

#[derive(Clone, Default)]
pub(in crate::explore) struct Roster(Interner<Agent>);

impl Roster {
    #[track_caller]
    pub fn add(&mut self, agent: Agent) {
        assert!(agent != Agent::HOST, "an agent to explore needs a name");
        assert!(self.0.insert(agent), "there are two agents called `{agent}`");
    }

    pub fn name(&self, number: Id) -> Agent {
        self.0[number as usize]
    }

    pub fn find(&self, agent: Agent) -> Option<Id> {
        self.0.get_index_of(&agent).map(|number| number as Id)
    }

    /// As [`find`](Self::find), for a name that the user's test gave.
    #[track_caller]
    pub fn number(&self, agent: Agent) -> Id {
        match self.find(agent) {
            Some(number) => number,
            None => panic!("there is no agent `{agent}` among {:?}", self.0.as_slice()),
        }
    }
}
