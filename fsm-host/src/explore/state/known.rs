//! The values that a search has met, each under its number.

use std::hash::Hash;

use fsm_engine::InputOf;

use super::local::Local;
use super::roster::Roster;
use super::stimulus::{Stimulus, StimulusOf};
use super::survey::Survey;
use crate::explore::explorable::Explorable;
use crate::explore::search::{Id, Interner, Move, Position};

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

/// The agents, the states of each, and the stimuli.
pub(in crate::explore) struct Known<P: Explorable> {
    pub agents: Roster,
    locals: Vec<Catalogue<Local<P>>>,
    stimuli: Catalogue<StimulusOf<P>>,
}

impl<P: Explorable> Known<P> {
    /// Knows each agent's state before the start, from its shared variables.
    pub fn new(agents: Roster, shared: &[P::Shared]) -> Self {
        let before_start = |shared: &P::Shared| {
            let mut locals = Catalogue::new();
            locals.intern(Local::new(shared.clone()), 0);
            locals
        };
        Self {
            agents,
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
        let owned = size_of_val(&*local.berths);
        self.locals[agent as usize].intern(local, owned)
    }

    pub fn stimulus(&self, stimulus: Id) -> &StimulusOf<P> {
        &self.stimuli.values[stimulus as usize]
    }

    /// The event or message that a stimulus is.
    pub fn input(&self, stimulus: Id) -> Option<&InputOf<P>> {
        match self.stimulus(stimulus) {
            Stimulus::Input(input) | Stimulus::Offer(input) => Some(input),
            _ => None,
        }
    }

    pub fn number(&mut self, stimulus: StimulusOf<P>) -> Id {
        self.stimuli.intern(stimulus, 0)
    }

    /// One bit for each berth of the moving agent whose id occurs in the stimulus or the position.
    pub fn mentioned(&self, action: &Move, position: Position<'_>) -> u64 {
        let locals = self.locals.iter().zip(position.values);
        let locals = locals.map(|(all, &local)| &all.surveys[local as usize]);
        let items = position.in_flight().map(|(_, item)| item).chain([action.stimulus]);
        let surveys = locals.chain(items.map(|item| &self.stimuli.surveys[item as usize]));
        surveys.fold(0, |berths, survey| berths | survey.mentions(action.agent))
    }

    pub fn bytes(&self) -> usize {
        self.stimuli.bytes + self.locals.iter().map(|locals| locals.bytes).sum::<usize>()
    }
}
