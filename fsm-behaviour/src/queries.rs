//! Asking a machine about its states, its transitions and where it is.

use std::fmt;
use std::time::Duration;

use fsm_engine::Time;

use crate::actions::NOP;
use crate::chart::call_text;
use crate::definition::Exit;
use crate::machine::{Behaviour, Graph};
use crate::parts::{DELAY, MAX_DURATION, RETRY_TIMEOUT};
use crate::requests::Request;
use crate::resolve::Edge;
use crate::wildcards::Args;

impl Graph {
    pub fn action_name(&self, transition: usize) -> &str {
        self.definition.transitions.get(transition).map_or(NOP, |known| &known.on.action)
    }
}

/// A state of a machine, with wildcards as they were last applied.
#[derive(Clone, Copy)]
pub struct StateView<'a> {
    graph: &'a Graph,
    index: usize,
}

impl<'a> StateView<'a> {
    /// Its name.
    pub fn name(self) -> &'a str {
        self.graph.definition.name(self.index)
    }

    /// The name and arguments of its inner action.
    pub fn action(self) -> Option<(&'a str, &'a Args)> {
        let name = &self.graph.definition.states[self.index].inner.as_ref()?.action;
        Some((name, &self.graph.nodes[self.index].inner.as_ref()?.args))
    }

    /// Whether a tick ends on entering it.
    pub fn is_blocking(self) -> bool {
        self.graph.nodes[self.index].blocking
    }

    /// How long it serves only requests.
    pub fn waiting_time(self) -> Option<Duration> {
        self.graph.nodes[self.index].waiting
    }

    /// Its message.
    pub fn message(self) -> Option<&'a str> {
        self.graph.nodes[self.index].message.as_deref()
    }

    /// The transitions that leave it, in candidate order.
    pub fn transitions(self) -> impl ExactSizeIterator<Item = TransitionView<'a>> {
        let Self { graph, index: from } = self;
        let view = move |&exit| TransitionView { graph, from, exit, only_serviceable: false };
        graph.definition.exits[from].iter().map(view)
    }
}

impl fmt::Debug for StateView<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.name().fmt(f)
    }
}

/// A transition of a machine, with wildcards as they were last applied.
/// It prints as `source --> destination action(arguments)`.
#[derive(Clone, Copy)]
pub struct TransitionView<'a> {
    pub(crate) graph: &'a Graph,
    pub(crate) from: usize,
    pub(crate) exit: Exit,
    pub(crate) only_serviceable: bool,
}

impl<'a> TransitionView<'a> {
    fn edge(self) -> &'a Edge {
        &self.graph.edges[self.exit.transition]
    }

    /// The source.
    pub fn from(self) -> &'a str {
        self.graph.definition.name(self.from)
    }

    /// The destination.
    pub fn to(self) -> &'a str {
        self.graph.definition.name(self.exit.to)
    }

    /// The action's name.
    pub fn action(self) -> &'a str {
        self.graph.action_name(self.exit.transition)
    }

    /// The arguments, including request fields such as `streams` that the action does not declare.
    pub fn args(self) -> &'a Args {
        &self.edge().on.args
    }

    /// Its message.
    pub fn message(self) -> Option<&'a str> {
        self.edge().on.message.as_deref()
    }

    /// Whether it may fire unrequested.
    pub fn is_ready(self) -> bool {
        self.edge().ready
    }

    /// Whether the default policy takes it before all others.
    pub fn is_high_priority(self) -> bool {
        self.edge().high_priority
    }

    /// Whether it is a teleport, as a ghost transition is.
    pub fn is_teleport(self) -> bool {
        self.graph.definition.transitions.get(self.exit.transition).is_none_or(|t| t.teleport)
    }

    /// How many successful calls an unrequested run needs.
    pub fn steps(self) -> u64 {
        self.edge().steps
    }

    /// Its delay.
    pub fn delay(self) -> Option<Duration> {
        self.edge().times[DELAY]
    }

    /// Its retry timeout.
    pub fn retry_timeout(self) -> Option<Duration> {
        self.edge().times[RETRY_TIMEOUT]
    }

    /// Its maximum duration.
    pub fn max_duration(self) -> Option<Duration> {
        self.edge().times[MAX_DURATION]
    }

    /// Its queue, from the front.
    pub fn requests(self) -> impl Iterator<Item = &'a Request> {
        let entries = self.graph.queues.on(self.exit.transition).iter();
        entries.filter(move |entry| entry.serviceable || !self.only_serviceable).map(|e| &e.request)
    }

    /// Whether it is ready, or has a request that was serviceable when a tick last asked.
    pub fn can_fire(self) -> bool {
        self.is_ready() || Self { only_serviceable: true, ..self }.requests().next().is_some()
    }
}

impl fmt::Display for TransitionView<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} --> {} {}", self.from(), self.to(), call_text(self.action(), self.args()))
    }
}

impl fmt::Debug for TransitionView<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl<H> Behaviour<H> {
    #[inline]
    pub(crate) fn state_index(&self) -> Option<usize> {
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
    pub fn must_wait(&self, now: Time) -> bool {
        let waiting = self.state_index().and_then(|state| self.graph.nodes[state].waiting);
        waiting.is_some_and(|time| self.time_in_state(now).unwrap_or_default() < time)
    }
}
