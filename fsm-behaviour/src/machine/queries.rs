//! Asking a machine about its states, its transitions and where it is.

use std::fmt;
use std::time::Duration;

use fsm_engine::Time;

use super::Behaviour;
use crate::views::{StateView, TransitionView};

impl<H> Behaviour<H> {
    #[inline]
    pub(super) fn state_index(&self) -> Option<usize> {
        (self.position.run.is_none() && !self.graph.nodes.is_empty()).then_some(self.position.state)
    }

    /// The current state; `None` in limbo, while a transition is in flight.
    pub fn state(&self) -> Option<&str> {
        self.state_index().map(|state| self.graph.definition.name(state))
    }

    /// The source of the transition in flight.
    pub fn limbo_state(&self) -> Option<&str> {
        self.running().map(TransitionView::from)
    }

    /// The current state, or in limbo the source of the run. `None` only if there are no states.
    pub fn current(&self) -> Option<StateView<'_>> {
        let index = self.position.state;
        (index < self.graph.nodes.len()).then_some(StateView { graph: &self.graph, index })
    }

    /// The state before the last transition or jump.
    pub fn previous_state(&self) -> Option<&str> {
        self.position.previous.map(|state| self.graph.definition.name(state))
    }

    /// The state in which the machine starts.
    pub fn initial_state(&self) -> Option<&str> {
        self.graph.definition.initial_state()
    }

    /// Whether the last transition phase completed a transition to another state.
    pub fn state_changed(&self) -> bool {
        self.position.changed
    }

    /// The agent's role.
    pub fn role(&self) -> Option<&str> {
        self.graph.definition.role()
    }

    /// Whether ticks do anything.
    pub fn is_enabled(&self) -> bool {
        self.enabled
    }

    /// Every state, in order of creation.
    pub fn states(&self) -> impl ExactSizeIterator<Item = StateView<'_>> {
        (0..self.graph.nodes.len()).map(|index| StateView { graph: &self.graph, index })
    }

    /// The state called `name`.
    pub fn find_state(&self, name: &str) -> Option<StateView<'_>> {
        let index = self.graph.definition.states.get_index_of(name)?;
        Some(StateView { graph: &self.graph, index })
    }

    /// Every transition, state by state.
    pub fn transitions(&self) -> impl Iterator<Item = TransitionView<'_>> {
        self.states().flat_map(StateView::transitions)
    }

    /// Whether the current state has a transition on `action`; with `only_ready`, one that
    /// [can fire](TransitionView::can_fire).
    pub fn has_transition(&self, action: &str, only_ready: bool) -> bool {
        let mut exits = self.current().into_iter().flat_map(StateView::transitions);
        exits.any(|exit| exit.action() == action && (!only_ready || exit.can_fire()))
    }

    /// The transition in flight.
    pub fn running(&self) -> Option<TransitionView<'_>> {
        let (exit, from) = (self.position.run.as_ref()?.exit, self.position.state);
        Some(TransitionView { graph: &self.graph, from, exit, only_serviceable: false })
    }

    /// The last step of the run in flight that succeeded, from 0.
    pub fn step_index(&self) -> Option<u64> {
        self.position.run.as_ref()?.successes.checked_sub(1)
    }

    /// Whether a run is in flight and has made a step.
    pub fn is_busy(&self) -> bool {
        self.step_index().is_some()
    }

    /// The action of the last transition that was completed.
    pub fn last_completed_action(&self) -> Option<&str> {
        Some(self.actions.0.get_index(self.position.last_completed?)?.0)
    }

    /// What the state's clock reads, in limbo too; `None` until a state phase has started it.
    pub fn time_in_state(&self, now: Time) -> Option<Duration> {
        self.position.since.map(|since| now - since)
    }

    /// Whether the current state's waiting time has yet to pass.
    #[inline]
    pub fn must_wait(&self, now: Time) -> bool {
        let waiting = self.state_index().and_then(|state| self.graph.nodes[state].waiting);
        waiting.is_some_and(|time| self.time_in_state(now).unwrap_or_default() < time)
    }
}

impl<H> fmt::Debug for Behaviour<H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Behaviour")
            .field("role", &self.role())
            .field("state", &self.state())
            .field("limbo_state", &self.limbo_state())
            .finish_non_exhaustive()
    }
}
