//! A state, as a caller describes it.

use super::goal::{self, Goal};
use crate::Payoff;

/// A state's number: states count from 0, in the order in which they were added.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StateId(pub usize);

/// What it means to have reached a state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Verdict {
    /// Carry out the proposed action.
    Act,
    /// What has happened so far is complete, and calls for nothing.
    Abstain,
}

/// A state. Each field has a method of the same meaning, for chaining.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct State {
    /// Unique in the chart.
    pub name: String,
    /// The state that holds this one. Entering a parent enters its first child.
    pub parent: Option<String>,
    /// All its children, its *regions*, are active when it is.
    pub parallel: bool,
    /// What entering it enters in place of its first child: states inside it, or its own history.
    pub starts_in: Vec<Goal>,
    /// When it finishes, its parent does not. A transition that awaits it has that effect too.
    pub awaited: bool,
    /// The chart starts here. With no such state it starts in the first one.
    pub initial: bool,
    /// It finishes its parent, or at the top the machine, and has no transitions of its own.
    pub is_final: bool,
    /// The environment picks the next transition here, and in any state inside.
    pub environment: bool,
    /// Even if staying here forever is fine, odd if not; see [`crate::Statechart::priority`].
    pub priority: Option<u32>,
    /// Earned on each entry.
    pub payoff: Payoff,
    /// The action that the state proposes.
    pub action: Option<String>,
    /// See [`crate::Statechart::verdict`].
    pub verdict: Option<Verdict>,
    /// A pulse ends on entering the state. Only diagrams use this.
    pub blocking: bool,
    /// More lines for diagrams, such as entry and exit hooks.
    pub notes: Vec<String>,
}

impl State {
    /// A plain state at the top level.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// Puts the state inside `parent`.
    pub fn parent(self, parent: impl Into<String>) -> Self {
        Self { parent: Some(parent.into()), ..self }
    }

    /// Makes its children regions.
    pub fn parallel(self) -> Self {
        Self { parallel: true, ..self }
    }

    /// Says what entering it enters.
    pub fn starts_in(self, goals: impl IntoIterator<Item = impl Into<Goal>>) -> Self {
        Self { starts_in: goal::collect(goals), ..self }
    }

    /// Keeps its finishing from finishing its parent.
    pub fn awaited(self) -> Self {
        Self { awaited: true, ..self }
    }

    /// Makes it the start state.
    pub fn initial(self) -> Self {
        Self { initial: true, ..self }
    }

    /// Makes it a final state.
    pub fn final_state(self) -> Self {
        Self { is_final: true, ..self }
    }

    /// Lets the environment pick the next transition.
    pub fn environment(self) -> Self {
        Self { environment: true, ..self }
    }

    /// Sets the priority for the progress check.
    pub fn priority(self, priority: u32) -> Self {
        Self { priority: Some(priority), ..self }
    }

    /// Sets what each entry earns.
    pub fn payoff(self, payoff: impl Into<Payoff>) -> Self {
        Self { payoff: payoff.into(), ..self }
    }

    /// Proposes an action.
    pub fn action(self, action: impl Into<String>) -> Self {
        Self { action: Some(action.into()), ..self }
    }

    /// Sets the verdict.
    pub fn verdict(self, verdict: Verdict) -> Self {
        Self { verdict: Some(verdict), ..self }
    }

    /// Marks the state as blocking.
    pub fn blocking(self) -> Self {
        Self { blocking: true, ..self }
    }

    /// Adds a line for diagrams.
    pub fn note(mut self, line: impl Into<String>) -> Self {
        self.notes.push(line.into());
        self
    }
}
