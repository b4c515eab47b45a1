//! What the vertices and edges of a chart's game stand for.

use std::collections::HashMap;

use crate::chart::configuration::Fired;
use crate::chart::{StateId, Statechart, Timer, TransitionId};
use crate::game::Player;
use crate::graph::Graph;

/// What an edge stands for.
#[derive(Clone, Copy, Debug)]
pub(super) struct Move {
    /// The first of its transitions; `None` for the self-loop of a vertex with no way out.
    pub transition: Option<TransitionId>,
    /// Where a vertex is one leaf: how many of the active states, from the outside, are not left.
    pub kept: usize,
}

/// What a vertex stands for.
#[derive(Clone, Copy, Debug)]
pub(super) struct Place {
    /// The first of its leaves.
    pub leaf: StateId,
    pub owner: Player,
    pub priority: u32,
    pub has_ended: bool,
    pub is_reachable: bool,
}

/// A chart as a graph.
#[derive(Clone, Debug, Default)]
pub(super) struct Space {
    pub places: Vec<Place>,
    pub moves: Vec<Move>,
    pub start: u32,
    /// The leaves of each vertex. Empty where a vertex is one leaf.
    pub configurations: Vec<Vec<StateId>>,
    /// With those, the transitions of each edge.
    pub steps: Vec<Vec<Fired>>,
}

pub(super) type Flattened = (Space, Graph);

/// Numbers for a transition's events, so that no text is hashed again for each leaf.
pub(super) struct Events {
    pub own: usize,
    /// The wider ones that some transition has.
    pub wider: Vec<usize>,
}

pub(super) fn number_events(chart: &Statechart) -> Vec<Events> {
    let (mut numbers, mut eager) = (HashMap::new(), None);
    let mut events = Vec::with_capacity(chart.transitions.len());
    for (index, transition) in chart.transitions.iter().enumerate() {
        // Those that are eager compete only with each other.
        let own = match transition.eager {
            true => *eager.get_or_insert(index),
            false => *numbers.entry(&transition.event).or_insert(index),
        };
        events.push(Events { own, wider: Vec::new() });
    }
    for (events, transition) in events.iter_mut().zip(&chart.transitions) {
        for wider in &transition.part_of {
            events.wider.extend(numbers.get(wider));
        }
    }
    events
}

impl Statechart {
    /// Whether taking a transition is a move of the game.
    pub(super) fn is_move(&self, id: TransitionId) -> bool {
        let transition = &self[id];
        // It fires once and changes nothing, so it is no loop.
        let fires_once =
            matches!(transition.timer, Some(Timer::Timeout)) || self.only_notes_done(id);
        !(transition.defers || transition.runs_out || (fires_once && self.entered(id).is_none()))
    }

    /// Whether a transition always takes its event from those that are tried after it.
    pub(super) fn always_takes(&self, id: TransitionId) -> bool {
        self[id].timer.is_none() && self[id].guard.is_none() && !self.only_notes_done(id)
    }

    fn only_notes_done(&self, id: TransitionId) -> bool {
        !self[id].awaits.is_empty() && self[id].event.is_empty() && self.entered(id).is_none()
    }

    /// Whether the machine moves on at once where this transition is enabled.
    pub(super) fn is_immediate(&self, id: TransitionId) -> bool {
        self[id].event.is_empty() && self.always_takes(id) && self.entered(id).is_some()
    }

    /// Whether `other` may still get its turn, where an `immediate` transition is enabled.
    pub(super) fn may_precede(
        &self,
        other: TransitionId,
        immediate: TransitionId,
        is_blocking: bool,
    ) -> bool {
        let other = &self[other];
        let is_prompt = other.event.is_empty() || other.timer.is_some() || other.raised;
        other.eager || (!self[immediate].eager && (is_prompt || is_blocking))
    }

    pub(super) fn owner(&self, leaf: StateId) -> Player {
        if self.is_environment(leaf) { Player::Environment } else { Player::Controller }
    }

    /// Whether each state is ever entered through its history.
    pub(super) fn histories(&self) -> Vec<bool> {
        let mut has_history = vec![false; self.states.len()];
        let starts = self.nesting.iter().flat_map(|state| &state.starts_in);
        let mut goals: Vec<_> =
            self.goals.iter().chain(starts).filter(|it| it.history.is_some()).collect();
        while let Some(goal) = goals.pop() {
            has_history[goal.state.0] |= goal.history.is_some();
            goals.extend(&goal.default);
        }
        has_history
    }
}
