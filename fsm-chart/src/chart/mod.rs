//! The statechart: named states, possibly nested, and the transitions between them.

mod analysis;
mod build;
mod configuration;
mod draw;
mod enter;
mod error;
mod goal;
mod nesting;
mod state;
mod transition;

use std::collections::HashMap;
use std::ops::{Index, Range};

pub use analysis::{Analysis, Choice, Lasso, MeanPayoff, Progress, Step};
pub use build::Builder;
pub use configuration::Configuration;
pub use error::ChartError;
pub use goal::{Goal, History};
use nesting::Nesting;
pub use state::{State, StateId, Verdict};
pub use transition::{Source, Target, Timer, Transition, TransitionId};

use crate::route::{Hierarchy, Route};

/// A validated chart. Index it with a [`StateId`] or a [`TransitionId`].
///
/// A machine is in one *leaf*, a state without children, and in that leaf's parents. Inside a
/// parallel state it is in a leaf of each region: see [`Configuration`].
#[derive(Clone, Debug)]
pub struct Statechart {
    name: String,
    states: Vec<State>,
    transitions: Vec<Transition>,
    ids: HashMap<String, StateId>,
    nesting: Vec<Nesting>,
    links: Vec<Link>,
    /// Those of all links.
    goals: Vec<Goal<StateId>>,
    teleports: Vec<TransitionId>,
    start: Vec<Goal<StateId>>,
    /// Whether it has final states that finish the machine.
    can_end: bool,
    has_regions: bool,
}

/// A transition's ends, with their names looked up.
#[derive(Clone, Debug)]
struct Link {
    /// `None` for a teleport.
    source: Option<StateId>,
    goals: Range<usize>,
    awaits: Vec<StateId>,
}

impl Statechart {
    /// Starts an empty chart.
    pub fn builder(name: impl Into<String>) -> Builder {
        Builder {
            name: name.into(),
            states: Vec::new(),
            transitions: Vec::new(),
            start: Vec::new(),
        }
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

    /// The leaf in which the chart starts; with regions, the first inside its start state.
    pub fn start(&self) -> StateId {
        self.first_leaf(&self.start)
    }

    /// The leaf that `event` leads to from `state`, or `None` if the event is not handled there,
    /// in which case nothing moves.
    ///
    /// Urgent transitions are tried first, then the leaf's, its parents' and the teleports. A
    /// chart runs no code and has no memory: guards count as true, and history as unset. This
    /// follows one leaf, where [`Configuration::step`] follows all regions.
    pub fn step(&self, state: StateId, event: &str) -> Option<StateId> {
        let leaf = self.first_leaf(&[Goal::plain(state)]);
        let taken = self.candidates(leaf).into_iter().find(|&id| self[id].event == event)?;
        Some(self.entered(taken).map_or(leaf, |_| self.first_leaf(self.goals(taken))))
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
        self.nesting[state.0].is_final
    }

    /// Whether any state is parallel.
    pub fn has_regions(&self) -> bool {
        self.has_regions
    }

    /// Whether it has final states that finish the machine, and not only a state that is awaited.
    pub fn can_finish(&self) -> bool {
        self.can_end
    }

    /// The priority that the progress check uses: the state's own, 2 if it is final and finishes
    /// the machine by itself, or else its parent's. The default is 1, or 0 in a chart that
    /// [cannot finish](Self::can_finish).
    pub fn priority(&self, state: StateId) -> u32 {
        self.priority_if(state, self.may_end(state) && !self.is_in_region(state))
    }

    fn priority_if(&self, state: StateId, has_ended: bool) -> u32 {
        self.path(state)
            .find_map(|at| self[at].priority.or((has_ended && self[at].is_final).then_some(2)))
            .unwrap_or(self.can_end.into())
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

    fn is_in_region(&self, state: StateId) -> bool {
        self.nesting[state.0].regions_from.is_some()
    }

    /// Its place in document order.
    fn position(&self, state: StateId) -> usize {
        self.nesting[state.0].span.start
    }

    /// Whether the machine has finished in `leaf`, if the other regions have.
    fn may_end(&self, leaf: StateId) -> bool {
        self.nesting[leaf.0].is_final && self.nesting[leaf.0].ends
    }

    /// Whether `state` has finished in `leaf`, which it holds, if its other regions have.
    fn may_finish(&self, state: StateId, leaf: StateId) -> bool {
        self.is_final(leaf) && self.nesting[leaf.0].finishes_up_to <= self.depth(state)
    }

    /// Whether `state` is sure to be active when `leaf` is.
    fn is_active_with(&self, mut state: StateId, leaf: StateId) -> bool {
        while !self.holds(state, leaf) {
            match self.nesting[state.0].parent {
                Some(parent) if self[parent].parallel => state = parent,
                _ => return false,
            }
        }
        true
    }

    fn goals(&self, transition: TransitionId) -> &[Goal<StateId>] {
        &self.goals[self.links[transition.0].goals.clone()]
    }

    /// The state that a transition names as its first goal.
    fn entered(&self, transition: TransitionId) -> Option<StateId> {
        let goals = &self.links[transition.0].goals;
        if goals.start < goals.end { Some(self.goals[goals.start].state) } else { None }
    }

    /// `None` for a transition that leaves no state.
    fn route(&self, transition: TransitionId) -> Option<Route<'_, Self>> {
        let (source, reenters) = (self.links[transition.0].source, self[transition].reenters);
        match self.goals(transition) {
            [] => None,
            [goal] => Some(Route::new(self, source, goal.state, reenters)),
            goals => {
                let states: Vec<_> = goals.iter().map(|goal| goal.state).collect();
                Some(Route::to_all(self, source, &states, reenters))
            }
        }
    }

    /// The state whose inside a transition with a target replaces; `None` for the whole machine.
    fn domain(&self, id: TransitionId, is_active: impl Fn(StateId) -> bool) -> Option<StateId> {
        let route = self.route(id)?;
        match self.links[id.0].source {
            Some(_) => route.domain(),
            None => route.sometimes_kept().find(|&state| is_active(state)),
        }
    }

    /// Whether a teleport applies in `leaf`, and does not merely move another region.
    fn teleports_from(&self, teleport: TransitionId, leaf: StateId) -> bool {
        let goals = self.goals(teleport);
        let domain = || self.domain(teleport, |state| self.is_active_with(state, leaf));
        let is_beside = || self.has_regions && domain().is_some_and(|it| !self.holds(it, leaf));
        goals.is_empty() || !(goals.iter().all(|it| self.holds(it.state, leaf)) || is_beside())
    }

    /// The transitions that `leaf` tries, in order.
    fn tried_in(&self, leaf: StateId) -> Vec<TransitionId> {
        let mut found = Vec::new();
        for state in self.path(leaf) {
            let nesting = &self.nesting[state.0];
            if !nesting.is_final {
                found.extend_from_slice(&nesting.transitions);
            }
        }
        found.extend_from_slice(&self.teleports);
        found.sort_by_key(|&id| u8::from(!self[id].urgent) + 2 * u8::from(!self[id].eager));
        found
    }

    /// Those of them that may apply, where nothing is known of the other regions.
    fn candidates(&self, leaf: StateId) -> Vec<TransitionId> {
        if self.may_end(leaf) && !self.is_in_region(leaf) {
            return Vec::new();
        }
        let may_be_done = |&state: &StateId| match self.holds(state, leaf) {
            true => self.may_finish(state, leaf),
            false => self.is_in_region(leaf),
        };
        let mut found = self.tried_in(leaf);
        found.retain(|&id| {
            let Link { source, awaits, .. } = &self.links[id.0];
            (source.is_some() || self.teleports_from(id, leaf))
                && (awaits.is_empty() || awaits.iter().all(may_be_done))
        });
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
        self.nesting[outer.0].holds(&self.nesting[inner.0])
    }

    fn is_parallel(&self, state: StateId) -> bool {
        self[state].parallel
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
