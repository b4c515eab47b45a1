//! The user's agents, behind the numbers by which the search knows them.

mod judge;
mod local;
mod react;
mod survey;
mod tell;
mod timers;

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use fsm_engine::{Agent, InputOf, MachineId};
use hashbrown::HashSet;

pub(super) use self::local::Local;
use self::local::{Place, machine_id};
use self::survey::Survey;
use self::timers::Expiry;
use super::search::{Cast, Finding, Id, Interner, Move, Outlook, Position, Reaction, System};
use super::{Explorable, Explorer, Rule, Step};

/// Something to which an agent reacts, or that waits in a channel.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Stimulus<E, I> {
    Start,
    Input(I),
    /// Input that comes only if it is taken.
    Offer(I),
    /// An emitted item, as the `Answer`s that it may get.
    Request(MachineId, Vec<Id>),
    Answer(MachineId, E),
    Poll(MachineId),
    Timer(MachineId, Expiry),
    /// A turn for published events that an earlier step had no time for.
    Echo,
}

type StimulusOf<P> = Stimulus<<P as fsm_engine::Protocol>::Event, InputOf<P>>;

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

pub(super) struct Agents<'a, P: Explorable> {
    pub explorer: &'a Explorer<P>,
    locals: Vec<Catalogue<Local<P>>>,
    stimuli: Catalogue<StimulusOf<P>>,
    /// For each script, the names of the rules that have not fired.
    unfired: Vec<HashSet<&'static str>>,
}

impl<'a, P: Explorable> Agents<'a, P> {
    pub fn new(explorer: &'a Explorer<P>) -> (Self, Cast) {
        let before_start = |shared: &P::Shared| {
            let mut locals = Catalogue::new();
            locals.intern(Local::new(shared.clone()), 0);
            locals
        };
        let mut agents = Self {
            explorer,
            locals: explorer.agents.values().map(before_start).collect(),
            stimuli: Catalogue::new(),
            unfired: P::SCRIPTS.iter().map(|it| it.rules.iter().copied().collect()).collect(),
        };
        let start = agents.number(Stimulus::Start);
        let given = explorer.given.iter().cloned();
        let given = given.map(|(to, input)| (to, agents.number(Stimulus::Input(input)))).collect();
        let optional = explorer.optional.iter().cloned();
        let optional =
            optional.map(|(to, it, most)| (to, agents.number(Stimulus::Offer(it)), most));
        let cast =
            Cast { agents: explorer.agents.len(), start, given, optional: optional.collect() };
        (agents, cast)
    }

    pub fn local(&self, agent: Id, local: Id) -> &Local<P> {
        &self.locals[agent as usize].values[local as usize]
    }

    /// Each agent's state, in order.
    #[inline]
    pub fn locals(&self, position: Position<'a>) -> impl Iterator<Item = &Local<P>> {
        self.locals.iter().zip(position.values).map(|(all, &local)| &all.values[local as usize])
    }

    /// The event or message that a stimulus is.
    pub fn input(&self, stimulus: Id) -> Option<&InputOf<P>> {
        match self.stimulus(stimulus) {
            Stimulus::Input(input) | Stimulus::Offer(input) => Some(input),
            _ => None,
        }
    }

    fn stimulus(&self, stimulus: Id) -> &StimulusOf<P> {
        &self.stimuli.values[stimulus as usize]
    }

    fn number(&mut self, stimulus: StimulusOf<P>) -> Id {
        self.stimuli.intern(stimulus, 0)
    }

    fn agent(&self, number: Id) -> Agent {
        self.explorer.agents.keys()[number as usize]
    }
}

impl<P: Explorable> System for Agents<'_, P> {
    fn react(&mut self, local: Id, action: &Move) -> Reaction {
        self.run(local, action, None)
    }

    fn outlook(&mut self, agent: Id, local: Id) -> Option<Outlook> {
        let local = &self.locals[agent as usize].values[local as usize];
        let mut outlook = Outlook::default();
        if !local.published.is_empty() {
            outlook.polls.push(self.stimuli.intern(Stimulus::Echo, 0));
        }
        for (index, place) in local.places.iter().enumerate() {
            let id = machine_id(agent, index);
            match place {
                Place::Live { machine, timers, .. } => {
                    let mut number = |stimulus| self.stimuli.intern(stimulus, 0);
                    outlook.polls.extend(machine.polls().then(|| number(Stimulus::Poll(id))));
                    outlook.timers.extend(timers.next().map(|it| number(Stimulus::Timer(id, it))));
                }
                Place::Vacant if index < 64 => outlook.vacant |= 1 << index,
                _ => {}
            }
        }
        (outlook != Outlook::default()).then_some(outlook)
    }

    fn answers(&self, request: Id) -> &[Id] {
        match self.stimulus(request) {
            Stimulus::Request(_, answers) => answers,
            _ => &[],
        }
    }

    fn mentioned(&self, action: &Move, position: Position<'_>) -> u64 {
        let locals = self.locals.iter().zip(position.values);
        let locals = locals.map(|(all, &local)| &all.surveys[local as usize]);
        let items = position.in_flight().map(|(_, item)| item).chain([action.stimulus]);
        let surveys = locals.chain(items.map(|item| &self.stimuli.surveys[item as usize]));
        surveys.fold(0, |places, survey| places | survey.mentions(action.agent))
    }

    fn broken_invariant(&self, position: Position<'_>) -> Option<Finding> {
        judge::invariants(self, position)
    }

    fn bad_end(&self, position: Position<'_>) -> Option<Finding> {
        judge::end(self, position)
    }

    fn name(&self, agent: Id) -> String {
        self.agent(agent).to_string()
    }

    fn label(&self, local: Id, action: &Move) -> String {
        tell::label(self, local, action)
    }

    fn fingerprint(&self, stimulus: Id) -> u64 {
        BuildHasherDefault::<DefaultHasher>::new().hash_one(self.stimulus(stimulus))
    }

    fn narrate(&mut self, local: Id, action: &Move, label: String) -> Step {
        tell::step(self, local, action, label)
    }

    fn describe(&self, position: Position<'_>) -> Vec<String> {
        tell::standing(self, position)
    }

    fn unfired_rules(&self) -> Vec<Rule> {
        let rules = P::SCRIPTS.iter().zip(&self.unfired).flat_map(|(script, unfired)| {
            let names = script.rules.iter().filter(|&name| unfired.contains(name));
            names.map(|name| Rule { script: script.name, name })
        });
        rules.collect::<Interner<_>>().into_iter().collect()
    }

    fn bytes(&self) -> usize {
        self.stimuli.bytes + self.locals.iter().map(|locals| locals.bytes).sum::<usize>()
    }
}
