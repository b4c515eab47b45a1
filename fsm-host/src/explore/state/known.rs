//! The values that a search has met, each under its number.

use std::hash::Hash;

use fsm_engine::InputOf;

use super::job::Job;
use super::kept::Kept;
use super::local::{Berth, Local, machine_id};
use super::roster::Roster;
use super::stimulus::Stimulus;
use super::survey::Survey;
use crate::explore::explorable::Explorable;
use crate::explore::search::{Id, Interner, Move, Outlook, Position};

/// Values that are stored once, with what each mentions.
struct Catalogue<T> {
    values: Interner<T>,
    surveys: Vec<Survey>,
    bytes: usize,
}

impl<T: Eq + Hash> Catalogue<T> {
    fn new() -> Self {
        Self { values: Interner::default(), surveys: Vec::new(), bytes: 0 }
    }

    /// The number of `value`, which owns at least `owned` bytes on the heap.
    fn intern(&mut self, value: T, owned: usize) -> Id {
        /// Its hash, its place in the index, and what the allocator adds.
        const OVERHEAD: usize = 64;
        let (number, is_new) = self.values.insert_full(value);
        if is_new {
            let survey = Survey::of(&self.values[number]);
            self.bytes += size_of::<(T, Survey)>() + OVERHEAD + owned + survey.bytes;
            self.surveys.push(survey);
        }
        number as Id
    }
}

/// The agents, the states of each and of the host, and the stimuli.
pub(in crate::explore) struct Known<P: Explorable> {
    pub agents: Roster,
    locals: Vec<Catalogue<Local<P>>>,
    kept: Catalogue<Kept>,
    stimuli: Catalogue<Stimulus<P>>,
}

impl<P: Explorable> Known<P> {
    /// Knows each agent's state before the start, from its shared variables, and the host's.
    pub fn new(agents: Roster, shared: &[P::Shared], first_kept: Kept) -> Self {
        let before_start = |shared: &P::Shared| {
            let mut locals = Catalogue::new();
            locals.intern(Local::new(shared.clone()), 0);
            locals
        };
        let mut kept = Catalogue::new();
        kept.intern(first_kept, 0);
        Self {
            agents,
            kept,
            locals: shared.iter().map(before_start).collect(),
            stimuli: Catalogue::new(),
        }
    }

    pub fn local(&self, agent: Id, local: Id) -> &Local<P> {
        &self.locals[agent as usize].values[local as usize]
    }

    /// Each agent's state, in order.
    #[inline]
    pub fn locals<'a>(&'a self, position: Position<'a>) -> impl Iterator<Item = &'a Local<P>> {
        self.locals.iter().zip(position.values).map(|(all, &local)| &all.values[local as usize])
    }

    pub fn number_local(&mut self, agent: Id, mut local: Local<P>) -> Id {
        local.berths.shrink_to_fit();
        let owned = size_of_val(&*local.berths) + size_of_val(&*local.calls);
        self.locals[agent as usize].intern(local, owned)
    }

    pub fn kept(&self, kept: Id) -> &Kept {
        &self.kept.values[kept as usize]
    }

    /// The number of the host's state, which follows the agents'.
    pub fn kept_at(&self, position: Position<'_>) -> Id {
        position.values[self.locals.len()]
    }

    pub fn number_kept(&mut self, kept: Kept) -> Id {
        self.kept.intern(kept, 0)
    }

    pub fn stimulus(&self, stimulus: Id) -> &Stimulus<P> {
        &self.stimuli.values[stimulus as usize]
    }

    /// The event or message that a stimulus is.
    pub fn input(&self, stimulus: Id) -> Option<&InputOf<P>> {
        match self.stimulus(stimulus) {
            Stimulus::Input(input) | Stimulus::Offer(input) => Some(input),
            _ => None,
        }
    }

    pub fn number(&mut self, stimulus: Stimulus<P>) -> Id {
        self.stimuli.intern(stimulus, 0)
    }

    /// What an agent in this state may do without input, unless that is nothing.
    pub fn outlook(&mut self, agent: Id, local: Id) -> Option<Outlook> {
        let local = &self.locals[agent as usize].values[local as usize];
        let mut number = |stimulus| self.stimuli.intern(stimulus, 0);
        let mut outlook = Outlook::default();
        if !local.published.is_empty() {
            outlook.polls.push(number(Stimulus::Echo));
        }
        for (index, berth) in local.berths.iter().enumerate() {
            let id = machine_id(agent, index);
            match berth {
                Berth::Live { machine, timers, .. } => {
                    outlook.polls.extend(machine.polls().then(|| number(Stimulus::Poll(id))));
                    outlook.timers.extend(timers.next().map(|it| number(Stimulus::Timer(id, it))));
                }
                Berth::Vacant if index < 64 => outlook.vacant |= 1 << index,
                _ => {}
            }
        }
        for equal in local.calls.chunk_by(PartialEq::eq) {
            let (open, jobs) = (&equal[0], outlook.jobs.get_or_insert_default());
            let list = if open.caller().is_some() { &mut jobs.sure } else { &mut jobs.late };
            list.push(number(Stimulus::Job(Box::new(Job::Call(open.clone())))));
        }
        (outlook != Outlook::default()).then_some(outlook)
    }

    /// One bit for each berth of the moving agent whose id occurs in the stimulus or the position.
    pub fn mentioned(&self, action: &Move, position: Position<'_>) -> u64 {
        let locals = self.locals.iter().zip(position.values);
        let locals = locals.map(|(all, &local)| &all.surveys[local as usize]);
        let items = position.in_flight().map(|(_, item)| item).chain([action.stimulus]);
        let surveys = locals.chain(items.map(|item| &self.stimuli.surveys[item as usize]));
        let surveys = surveys.chain([&self.kept.surveys[self.kept_at(position) as usize]]);
        surveys.fold(0, |berths, survey| berths | survey.mentions(action.agent))
    }

    pub fn bytes(&self) -> usize {
        let locals: usize = self.locals.iter().map(|locals| locals.bytes).sum();
        locals + self.kept.bytes + self.stimuli.bytes
    }
}
