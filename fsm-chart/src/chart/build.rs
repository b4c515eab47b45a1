//! Building a chart, and checking that it makes sense.

use std::collections::HashMap;

use super::goal::{self, Goal, History};
use super::nesting::{self, Nesting};
use super::{
    ChartError, Link, Source, State, StateId, Statechart, Target, Transition, TransitionId,
};

/// Collects states and transitions, in any order. [`Statechart::builder`] makes one.
#[derive(Clone, Debug)]
#[must_use]
pub struct Builder {
    pub(super) name: String,
    pub(super) states: Vec<State>,
    pub(super) transitions: Vec<Transition>,
    pub(super) start: Vec<Goal>,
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

    /// Says where the chart starts, in place of [`State::initial`].
    pub fn starts_in(self, goals: impl IntoIterator<Item = impl Into<Goal>>) -> Self {
        Self { start: goal::collect(goals), ..self }
    }

    /// Validates the chart and freezes it.
    pub fn build(self) -> Result<Statechart, ChartError> {
        let Self { name, states, transitions, start } = self;
        let mut ids = HashMap::with_capacity(states.len());
        for (index, state) in states.iter().enumerate() {
            if ids.insert(state.name.clone(), StateId(index)).is_some() {
                return Err(ChartError::DuplicateState(state.name.clone()));
            }
        }
        let marked = start_state(&states)?;
        let mut nesting = nesting::nest(&states, &ids)?;
        let unknown = |name: &str| ChartError::UnknownGoal(name.to_owned());
        let mut start =
            Names { states: &states, ids: &ids, nesting: &nesting, unknown }.goals(&start)?;
        start.extend(start.is_empty().then(|| Goal::plain(marked)));
        for (index, state) in states.iter().enumerate().filter(|it| !it.1.starts_in.is_empty()) {
            let names = Names { states: &states, ids: &ids, nesting: &nesting, unknown };
            nesting[index].starts_in = match &state.starts_in[..] {
                [own] if own.state == state.name && own.history.is_some() => {
                    names.goals(&state.starts_in)?
                }
                goals => names.goals_inside(StateId(index), goals)?,
            };
        }
        let mut links = Vec::with_capacity(transitions.len());
        let (mut goals, mut teleports) = (Vec::with_capacity(transitions.len()), Vec::new());
        for (index, transition) in transitions.iter().enumerate() {
            let id = TransitionId(index);
            let unknown = |name: &str| ChartError::UnknownState {
                transition: id,
                event: transition.event.clone(),
                state: name.to_owned(),
            };
            let names = Names { states: &states, ids: &ids, nesting: &nesting, unknown };
            let link = names.link(transition, &mut goals)?;
            match link.source {
                Some(source) => nesting[source.0].transitions.push(id),
                None => teleports.push(id),
            }
            for state in &link.awaits {
                nesting[state.0].is_awaited = true;
            }
            links.push(link);
        }
        nesting::follow_completion(&states, &mut nesting);
        Ok(Statechart {
            can_end: nesting.iter().any(|state| state.ends),
            has_regions: nesting.iter().any(|state| state.regions_from.is_some()),
            name,
            states,
            transitions,
            ids,
            nesting,
            links,
            goals,
            teleports,
            start,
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

/// Looks names up.
struct Names<'a, F> {
    states: &'a [State],
    ids: &'a HashMap<String, StateId>,
    nesting: &'a [Nesting],
    unknown: F,
}

impl<F: Fn(&str) -> ChartError> Names<'_, F> {
    fn find(&self, name: &str) -> Result<StateId, ChartError> {
        match self.ids.get(name) {
            Some(&state) => Ok(state),
            None => Err((self.unknown)(name)),
        }
    }

    fn link(
        &self,
        transition: &Transition,
        all: &mut Vec<Goal<StateId>>,
    ) -> Result<Link, ChartError> {
        let source = match &transition.source {
            Source::State(name) => Some(self.find(name)?),
            Source::Anywhere => None,
        };
        let first = all.len();
        match &transition.target {
            Target::Internal => {}
            _ if !transition.goals.is_empty() => all.extend(self.goals(&transition.goals)?),
            Target::State(name) => all.push(Goal::plain(self.find(name)?)),
            Target::History(name) => {
                all.push(Goal { history: Some(History::Deep), ..Goal::plain(self.find(name)?) });
            }
        }
        let mut awaits = Vec::new();
        for name in &transition.awaits {
            awaits.push(self.find(name)?);
        }
        Ok(Link { source, goals: first..all.len(), awaits })
    }

    fn goals(&self, goals: &[Goal]) -> Result<Vec<Goal<StateId>>, ChartError> {
        let resolved = goals.iter().map(|goal| {
            let state = self.find(&goal.state)?;
            Ok(Goal {
                state,
                history: goal.history,
                default: self.goals_inside(state, &goal.default)?,
            })
        });
        let resolved = resolved.collect::<Result<Vec<_>, _>>()?;
        // If neighbours in document order are in different regions, all are.
        let mut states: Vec<_> = resolved.iter().map(|goal| goal.state).collect();
        states.sort_by_key(|state| self.nesting[state.0].span.start);
        match states.windows(2).find(|pair| !self.are_concurrent(pair[0], pair[1])) {
            Some(pair) => Err(ChartError::NotConcurrent(self.name(pair[0]), self.name(pair[1]))),
            None => Ok(resolved),
        }
    }

    fn goals_inside(
        &self,
        parent: StateId,
        goals: &[Goal],
    ) -> Result<Vec<Goal<StateId>>, ChartError> {
        for goal in goals {
            let state = self.find(&goal.state)?;
            if state == parent || !self.nesting[parent.0].holds(&self.nesting[state.0]) {
                let (state, parent) = (self.name(state), self.name(parent));
                return Err(ChartError::NotInside { state, parent });
            }
        }
        self.goals(goals)
    }

    /// `second` does not come before `first`.
    fn are_concurrent(&self, first: StateId, second: StateId) -> bool {
        let mut path = std::iter::successors(Some(first), |at| self.nesting[at.0].parent);
        let around = path.find(|at| self.nesting[at.0].holds(&self.nesting[second.0]));
        around.is_some_and(|around| around != first && self.states[around.0].parallel)
    }

    fn name(&self, state: StateId) -> String {
        self.states[state.0].name.clone()
    }
}
