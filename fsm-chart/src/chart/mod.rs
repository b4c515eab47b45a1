//! The statechart: named states, possibly nested, and the transitions between them.

mod analysis;
mod build;
mod draw;
mod parts;

use std::collections::HashMap;
use std::ops::Index;

pub use analysis::{Analysis, Choice, Lasso, MeanPayoff, Progress, Step};
pub use build::{Builder, ChartError};
pub use parts::{Source, State, StateId, Target, Timer, Transition, TransitionId, Verdict};

use crate::route::{Hierarchy, Route};

/// A validated chart. Index it with a [`StateId`] or a [`TransitionId`].
///
/// A machine is always in one *leaf*, a state without children, and in that leaf's parents.
#[derive(Clone, Debug)]
pub struct Statechart {
    name: String,
    states: Vec<State>,
    transitions: Vec<Transition>,
    ids: HashMap<String, StateId>,
    nesting: Vec<Nesting>,
    links: Vec<Link>,
    teleports: Vec<TransitionId>,
    start: StateId,
    has_final: bool,
}

/// Where a state stands among the others.
#[derive(Clone, Debug, Default)]
struct Nesting {
    parent: Option<StateId>,
    children: Vec<StateId>,
    depth: usize,
    transitions: Vec<TransitionId>,
}

/// A transition's ends, with their names looked up.
#[derive(Clone, Debug)]
struct Link {
    source: Source<StateId>,
    target: Target<StateId>,
}

impl Statechart {
    /// Starts an empty chart.
    pub fn builder(name: impl Into<String>) -> Builder {
        Builder { name: name.into(), states: Vec::new(), transitions: Vec::new() }
    }

    /// The chart's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The states, in the order of their ids.
    pub fn states(&self) -> &[State] {
        &self.states
    }

    /// The transitions, in the order of their ids.
    pub fn transitions(&self) -> &[Transition] {
        &self.transitions
    }

    /// The state called `name`.
    pub fn find(&self, name: &str) -> Option<StateId> {
        self.ids.get(name).copied()
    }

    /// The leaf in which the chart starts.
    pub fn start(&self) -> StateId {
        self.first_leaf(self.start)
    }

    /// The leaf that `event` leads to from `state`, or `None` if the event is not handled there,
    /// in which case nothing moves.
    ///
    /// Urgent transitions are tried first, then the leaf's, its parents' and the teleports. A
    /// chart runs no code and has no memory: guards count as true, and history is the first child.
    pub fn step(&self, state: StateId, event: &str) -> Option<StateId> {
        let leaf = self.first_leaf(state);
        let taken = self.candidates(leaf).into_iter().find(|&id| self[id].event == event)?;
        Some(self.entered(taken).map_or(leaf, |target| self.first_leaf(target)))
    }

    /// The state's own verdict; without one, [`Verdict::Act`] if it proposes an action.
    pub fn verdict(&self, state: StateId) -> Option<Verdict> {
        self[state].verdict.or(self[state].action.as_ref().map(|_| Verdict::Act))
    }

    /// Whether the state or one of its parents belongs to the environment.
    pub fn is_environment(&self, state: StateId) -> bool {
        self.path(state).any(|at| self[at].environment)
    }

    /// Whether the state or one of its parents is final.
    pub fn is_final(&self, state: StateId) -> bool {
        self.path(state).any(|at| self[at].is_final)
    }

    /// The priority that the progress check uses: the state's own, 2 if it is final, or else its
    /// parent's. The default is 1, or 0 in a chart without final states.
    pub fn priority(&self, state: StateId) -> u32 {
        self.path(state)
            .find_map(|at| self[at].priority.or(self[at].is_final.then_some(2)))
            .unwrap_or(self.has_final.into())
    }

    /// `state`, then its parents from the inside out.
    fn path(&self, state: StateId) -> impl Iterator<Item = StateId> {
        std::iter::successors(Some(state), |at| self.nesting[at.0].parent)
    }

    fn parents_first(&self) -> Vec<StateId> {
        let mut states: Vec<_> = (0..self.states.len()).map(StateId).collect();
        states.sort_by_key(|state| self.nesting[state.0].depth);
        states
    }

    fn is_leaf(&self, state: StateId) -> bool {
        self.nesting[state.0].children.is_empty()
    }

    fn first_leaf(&self, mut state: StateId) -> StateId {
        while let Some(&child) = self.nesting[state.0].children.first() {
            state = child;
        }
        state
    }

    /// The state that a transition names as its target.
    fn entered(&self, transition: TransitionId) -> Option<StateId> {
        match self.links[transition.0].target {
            Target::State(state) | Target::History(state) => Some(state),
            Target::Internal => None,
        }
    }

    /// `None` for a transition that leaves no state.
    fn route(&self, transition: TransitionId) -> Option<Route<'_, Self>> {
        let source = match self.links[transition.0].source {
            Source::State(state) => Some(state),
            Source::Anywhere => None,
        };
        Some(Route::new(self, source, self.entered(transition)?, self[transition].reenters))
    }

    fn teleports_from(&self, teleport: TransitionId, leaf: StateId) -> bool {
        self.entered(teleport).is_none_or(|target| !self.holds(target, leaf))
    }

    /// The transitions that apply in `leaf`, in the order in which they are tried.
    fn candidates(&self, leaf: StateId) -> Vec<TransitionId> {
        let mut found = Vec::new();
        if self.is_final(leaf) {
            return found;
        }
        for state in self.path(leaf) {
            found.extend_from_slice(&self.nesting[state.0].transitions);
        }
        found.extend(self.teleports.iter().filter(|&&id| self.teleports_from(id, leaf)));
        found.sort_by_key(|&id| !self[id].urgent);
        found
    }
}

#[doc(hidden)]
impl Hierarchy for Statechart {
    type Id = StateId;

    fn parent(&self, state: StateId) -> Option<StateId> {
        self.nesting[state.0].parent
    }

    fn depth(&self, state: StateId) -> usize {
        self.nesting[state.0].depth
    }

    fn holds(&self, outer: StateId, inner: StateId) -> bool {
        self.path(inner).any(|at| at == outer)
    }
}

impl Index<StateId> for Statechart {
    type Output = State;

    fn index(&self, id: StateId) -> &State {
        &self.states[id.0]
    }
}

impl Index<TransitionId> for Statechart {
    type Output = Transition;

    fn index(&self, id: TransitionId) -> &Transition {
        &self.transitions[id.0]
    }
}
