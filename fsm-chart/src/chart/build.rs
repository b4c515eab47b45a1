//! Building a chart, and checking that it makes sense.

use std::collections::HashMap;
use std::fmt;

use super::{Link, Nesting, Source, State, StateId, Statechart, Target, Transition, TransitionId};

/// The most states that can be active at once.
const MAX_DEPTH: usize = 256;

/// Collects states and transitions, in any order. [`Statechart::builder`] makes one.
#[derive(Clone, Debug)]
#[must_use]
pub struct Builder {
    pub(super) name: String,
    pub(super) states: Vec<State>,
    pub(super) transitions: Vec<Transition>,
}

impl Builder {
    /// Adds a state.
    pub fn state(mut self, state: State) -> Self {
        self.states.push(state);
        self
    }

    /// Adds a transition.
    pub fn transition(mut self, transition: Transition) -> Self {
        self.transitions.push(transition);
        self
    }

    /// Adds a plain transition.
    pub fn on(self, from: &str, event: &str, to: &str) -> Self {
        self.transition(Transition::new(from, event, to))
    }

    /// Validates the chart and freezes it.
    pub fn build(self) -> Result<Statechart, ChartError> {
        let Self { name, states, transitions } = self;
        let mut ids = HashMap::with_capacity(states.len());
        for (index, state) in states.iter().enumerate() {
            if ids.insert(state.name.clone(), StateId(index)).is_some() {
                return Err(ChartError::DuplicateState(state.name.clone()));
            }
        }
        let start = start_state(&states)?;
        let mut nesting = nest(&states, &ids)?;
        let mut links = Vec::with_capacity(transitions.len());
        let mut teleports = Vec::new();
        for (index, transition) in transitions.iter().enumerate() {
            let id = TransitionId(index);
            let link = link(id, transition, &ids)?;
            match link.source {
                Source::State(source) => nesting[source.0].transitions.push(id),
                Source::Anywhere => teleports.push(id),
            }
            links.push(link);
        }
        let has_final = states.iter().any(|state| state.is_final);
        Ok(Statechart {
            name,
            states,
            transitions,
            ids,
            nesting,
            links,
            teleports,
            start,
            has_final,
        })
    }
}

fn start_state(states: &[State]) -> Result<StateId, ChartError> {
    let mut marked = states.iter().enumerate().filter(|(_, state)| state.initial);
    match (marked.next(), marked.next()) {
        (Some((_, first)), Some((_, second))) => {
            Err(ChartError::TwoInitialStates(first.name.clone(), second.name.clone()))
        }
        (Some((index, _)), None) => Ok(StateId(index)),
        (None, _) if states.is_empty() => Err(ChartError::NoStates),
        (None, _) => Ok(StateId(0)),
    }
}

fn nest(states: &[State], ids: &HashMap<String, StateId>) -> Result<Vec<Nesting>, ChartError> {
    let mut nesting = vec![Nesting::default(); states.len()];
    for (index, state) in states.iter().enumerate() {
        let Some(name) = &state.parent else { continue };
        let unknown =
            || ChartError::UnknownParent { state: state.name.clone(), parent: name.clone() };
        let parent = *ids.get(name).ok_or_else(unknown)?;
        nesting[index].parent = Some(parent);
        nesting[parent.0].children.push(StateId(index));
    }
    for index in 0..states.len() {
        let mut above = nesting[index].parent;
        while let Some(ancestor) = above {
            nesting[index].depth += 1;
            if nesting[index].depth == MAX_DEPTH {
                return Err(nesting_error(StateId(index), states, &nesting));
            }
            above = nesting[ancestor.0].parent;
        }
    }
    Ok(nesting)
}

/// Tells a circle of parents from a chain that is merely too long.
fn nesting_error(state: StateId, states: &[State], nesting: &[Nesting]) -> ChartError {
    match std::iter::successors(Some(state), |at| nesting[at.0].parent).nth(states.len()) {
        Some(on_circle) => ChartError::InsideItself(states[on_circle.0].name.clone()),
        None => ChartError::TooDeep(states[state.0].name.clone()),
    }
}

fn link(
    id: TransitionId,
    transition: &Transition,
    ids: &HashMap<String, StateId>,
) -> Result<Link, ChartError> {
    let find = |name: &String| {
        let unknown = || ChartError::UnknownState {
            transition: id,
            event: transition.event.clone(),
            state: name.clone(),
        };
        ids.get(name).copied().ok_or_else(unknown)
    };
    let source = match &transition.source {
        Source::State(name) => Source::State(find(name)?),
        Source::Anywhere => Source::Anywhere,
    };
    let target = match &transition.target {
        Target::State(name) => Target::State(find(name)?),
        Target::History(name) => Target::History(find(name)?),
        Target::Internal => Target::Internal,
    };
    Ok(Link { source, target })
}

/// Why a chart cannot be built.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ChartError {
    /// There is no state to start in.
    NoStates,
    /// Two states have this name.
    DuplicateState(String),
    /// Both states are marked as initial.
    TwoInitialStates(String, String),
    /// An automaton starts in this state, which it lacks or which is its reject state.
    UnknownStart(String),
    /// An automaton lists an event twice in one state.
    NotDeterministic {
        /// The state.
        state: String,
        /// The event.
        event: String,
    },
    /// A state's parent was never added.
    UnknownParent {
        /// The child.
        state: String,
        /// The name that it gives.
        parent: String,
    },
    /// This state is among its own parents.
    InsideItself(String),
    /// This state is nested more than 256 levels deep.
    TooDeep(String),
    /// A transition's source or target was never added.
    UnknownState {
        /// The transition.
        transition: TransitionId,
        /// Its event.
        event: String,
        /// The name that it gives.
        state: String,
    },
}

impl fmt::Display for ChartError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoStates => write!(f, "the chart has no states"),
            Self::DuplicateState(name) => write!(f, "two states are called `{name}`"),
            Self::TwoInitialStates(a, b) => write!(f, "both `{a}` and `{b}` are the initial state"),
            Self::UnknownStart(name) => write!(f, "the start state `{name}` is not in the chart"),
            Self::NotDeterministic { state, event } => {
                write!(f, "`{state}` has more than one transition on `{event}`")
            }
            Self::UnknownParent { state, parent } => {
                write!(f, "the parent of `{state}` is `{parent}`, which is not a state")
            }
            Self::InsideItself(name) => write!(f, "`{name}` is nested inside itself"),
            Self::TooDeep(name) => write!(f, "`{name}` is nested over {MAX_DEPTH} levels deep"),
            Self::UnknownState { event, state, .. } => {
                write!(f, "the transition on `{event}` names `{state}`, which is not a state")
            }
        }
    }
}

impl std::error::Error for ChartError {}
