//! The states and transitions of a running machine, as its host sees them.

use std::fmt;
use std::time::Duration;

use crate::definition::Exit;
use crate::graph::Graph;
use crate::parts::{DELAY, MAX_DURATION, RETRY_TIMEOUT};
use crate::requests::Request;
use crate::resolve::Edge;
use crate::wildcards::{Args, call_text};

/// A state of a machine, with wildcards as they were last applied.
#[derive(Clone, Copy)]
pub struct StateView<'a> {
    pub(crate) graph: &'a Graph,
    pub(crate) index: usize,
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
