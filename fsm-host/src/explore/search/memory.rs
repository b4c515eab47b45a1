//! What each agent does with each stimulus in each of its states, so that the user's code runs once
//! for it.

use std::convert::Infallible;
use std::num::NonZeroU32;
use std::ops::Range;
use std::rc::Rc;

use hashbrown::HashMap;

use super::channel::Source;
use super::cycles::lowest_on_a_cycle;
use super::numbers::Id;
use super::terms::{Finding, Move, Outcome, Outlook, System};

/// A [`Reaction`](super::terms::Reaction), in a form that is quick to copy.
#[derive(Clone, Copy)]
pub(super) struct Effect {
    pub local: Id,
    posts: (u32, u32),
    /// Its place among the findings, counted from one.
    pub finding: Option<NonZeroU32>,
    pub inert: bool,
    pub starts_machine: bool,
}

impl Effect {
    /// The numbers for [`Memory::post`].
    #[inline]
    pub fn posts(self) -> Range<u32> {
        self.posts.0..self.posts.1
    }
}

#[derive(Default)]
struct OfAgent {
    /// By state and stimulus.
    effects: HashMap<(Id, Id), Effect>,
    /// By state, stimulus and spare berths, when there are some.
    reusing: HashMap<(Id, Id, u64), Effect>,
    /// By state.
    outlooks: Vec<Option<Box<Outlook>>>,
}

impl OfAgent {
    /// Whether it can leave a state and come back.
    fn has_cycle(&self) -> bool {
        let plain = self.effects.iter().map(|(key, effect)| (key.0, effect.local));
        let reusing = self.reusing.iter().map(|(key, effect)| (key.0, effect.local));
        let mut steps: Vec<_> = plain.chain(reusing).filter(|(from, to)| from != to).collect();
        steps.sort_unstable();
        let Ok(lowest) = lowest_on_a_cycle(self.outlooks.len(), |local, found| {
            let onward = &steps[steps.partition_point(|&(from, _)| from < local)..];
            found.extend(onward.iter().map_while(|&(from, to)| (from == local).then_some(to)));
            Ok::<_, Infallible>(())
        });
        lowest.is_some()
    }
}

#[derive(Default)]
pub(super) struct Memory {
    agents: Vec<OfAgent>,
    posts: Vec<(u32, Id)>,
    findings: Vec<Finding>,
    /// By job and the host's state.
    outcomes: HashMap<(Id, Id), Rc<[Outcome]>>,
    outlooks: usize,
    /// Whether any agent has had a call open.
    pub has_jobs: bool,
    /// Whether a step that leaves its agent as it was could keep a run going.
    may_idle: bool,
}

impl Memory {
    pub fn new(agents: usize) -> Self {
        let agents = (0..agents).map(|_| OfAgent::default()).collect();
        Self { agents, ..Self::default() }
    }

    #[inline]
    pub fn recall(&self, local: Id, action: &Move) -> Option<Effect> {
        let agent = &self.agents[action.agent as usize];
        match action.spare {
            0 => agent.effects.get(&(local, action.stimulus)).copied(),
            spare => agent.reusing.get(&(local, action.stimulus, spare)).copied(),
        }
    }

    /// Runs the user's code. `channel` gives the position of the channel from a source to an agent.
    #[cold]
    pub fn learn(
        &mut self,
        system: &mut dyn System,
        local: Id,
        action: &Move,
        mut channel: impl FnMut(Source, Id) -> usize,
    ) -> Effect {
        let reaction = system.react(local, action);
        let is_move = !reaction.inert || reaction.starts_machine;
        let runs_dry = reaction.consumes && reaction.posts.is_empty();
        self.may_idle |= reaction.local == local && is_move && !runs_dry;
        let first_post = self.posts.len() as u32;
        let posts = reaction.posts.into_iter();
        self.posts.extend(posts.map(|(from, to, item)| (channel(from, to) as u32, item)));
        let finding = reaction.finding.and_then(|finding| {
            self.findings.push(finding);
            NonZeroU32::new(self.findings.len() as u32)
        });
        let effect = Effect {
            local: reaction.local,
            posts: (first_post, self.posts.len() as u32),
            finding,
            inert: reaction.inert,
            starts_machine: reaction.starts_machine,
        };

        let agent = &mut self.agents[action.agent as usize];
        for unseen in agent.outlooks.len() as Id..=reaction.local {
            let outlook = system.outlook(action.agent, unseen);
            self.outlooks += usize::from(outlook.is_some());
            self.has_jobs |= outlook.as_ref().is_some_and(|it| it.jobs.is_some());
            agent.outlooks.push(outlook.map(Box::new));
        }
        match action.spare {
            0 => agent.effects.insert((local, action.stimulus), effect),
            spare => agent.reusing.insert((local, action.stimulus, spare), effect),
        };
        effect
    }

    #[inline]
    pub fn outlook(&self, agent: Id, local: Id) -> Option<&Outlook> {
        self.agents[agent as usize].outlooks[local as usize].as_deref()
    }

    pub fn outcomes(&mut self, system: &mut dyn System, job: Id, kept: Id) -> Rc<[Outcome]> {
        let known = self.outcomes.entry((job, kept));
        known.or_insert_with(|| system.outcomes(job, kept).into()).clone()
    }

    /// A channel, and the item that goes into it.
    #[inline]
    pub fn post(&self, number: u32) -> (usize, Id) {
        let (channel, item) = self.posts[number as usize];
        (channel as usize, item)
    }

    pub fn finding(&self, effect: Effect) -> Option<&Finding> {
        self.findings.get(effect.finding?.get() as usize - 1)
    }

    /// False if no run can come back to an earlier state, because no single agent can.
    pub fn may_cycle(&self) -> bool {
        self.may_idle || self.agents.iter().any(OfAgent::has_cycle)
    }

    pub fn bytes(&self) -> usize {
        const ENTRY: usize = 36;
        const OUTLOOK: usize = 104;
        const OUTCOMES: usize = 72;
        let of_agent = |agent: &OfAgent| {
            (agent.effects.capacity() + agent.reusing.capacity()) * ENTRY
                + size_of_val(&*agent.outlooks)
        };
        let agents: usize = self.agents.iter().map(of_agent).sum();
        agents
            + size_of_val(&*self.posts)
            + self.outlooks * OUTLOOK
            + self.outcomes.len() * OUTCOMES
    }
}
