//! States and transitions, as a caller describes them.

use crate::Payoff;

/// A state's number: states count from 0, in the order in which they were added.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StateId(pub usize);

/// A transition's number: transitions count from 0, in the order in which they were added.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TransitionId(pub usize);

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
    /// The chart starts here. With no such state it starts in the first one.
    pub initial: bool,
    /// The machine is finished here, and in any state inside, and takes no transition.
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

/// Where a transition applies.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source<S = String> {
    /// In this state, and in every state inside it.
    State(S),
    /// In every state outside the target: a teleport.
    Anywhere,
}

/// Where a transition leads.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target<S = String> {
    /// Into this state. Its parents that hold the source stay active, and all else is left.
    State(S),
    /// Into the innermost state that was last active in this parent.
    History(S),
    /// Nowhere: no state is left or entered, and no clock restarts.
    Internal,
}

/// How the clock of a transition's source triggers it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Timer {
    /// Once, a while after each entry.
    Timeout,
    /// Again and again while the state is active.
    Every,
    /// At a time that may never be set, so the checks do not count on it.
    At,
}

/// A transition. Each field has a method of the same meaning, for chaining.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Transition {
    /// Where it applies.
    pub source: Source,
    /// What triggers it; empty if nothing has to happen. Without a guard or a timer, a
    /// transition hides those that are tried after it for an equal event.
    pub event: String,
    /// Where it leads.
    pub target: Target,
    /// A condition, as text. The checks take it as possibly true and possibly false.
    pub guard: Option<String>,
    /// What it does, as text for diagrams.
    pub action: Option<String>,
    /// Set if time triggers it. `event` then describes the time, as in `after 30s`.
    pub timer: Option<Timer>,
    /// It is tried before the others.
    pub urgent: bool,
    /// It leaves its source and enters it again, even though its target is inside that.
    pub reenters: bool,
    /// It only puts its event off: it hides later transitions, but is no move of the game.
    pub defers: bool,
    /// It is internal, and can be taken only so often, so it is no move of the game either.
    pub runs_out: bool,
    /// Wider events that include its own, as `Key` does `Key(27)`. What hides those hides it too.
    pub part_of: Vec<String>,
}

impl Transition {
    /// From one state to another.
    pub fn new(from: impl Into<String>, event: impl Into<String>, to: impl Into<String>) -> Self {
        Self::between(Source::State(from.into()), event, Target::State(to.into()))
    }

    /// Takes the event and stays in `state`, without leaving and entering it.
    pub fn internal(state: impl Into<String>, event: impl Into<String>) -> Self {
        Self::between(Source::State(state.into()), event, Target::Internal)
    }

    /// From every state outside `to`.
    pub fn teleport(event: impl Into<String>, to: impl Into<String>) -> Self {
        Self::between(Source::Anywhere, event, Target::State(to.into()))
    }

    /// From any kind of source to any kind of target.
    pub fn between(source: Source, event: impl Into<String>, target: Target) -> Self {
        let event = event.into();
        Self {
            source,
            event,
            target,
            guard: None,
            action: None,
            timer: None,
            urgent: false,
            reenters: false,
            defers: false,
            runs_out: false,
            part_of: Vec::new(),
        }
    }

    /// Adds a condition.
    pub fn guard(self, guard: impl Into<String>) -> Self {
        Self { guard: Some(guard.into()), ..self }
    }

    /// Says what it does.
    pub fn action(self, action: impl Into<String>) -> Self {
        Self { action: Some(action.into()), ..self }
    }

    /// Lets time trigger it.
    pub fn timer(self, timer: Timer) -> Self {
        Self { timer: Some(timer), ..self }
    }

    /// Has it tried before the others.
    pub fn urgent(self) -> Self {
        Self { urgent: true, ..self }
    }

    /// Has it leave its source, even for a target inside that.
    pub fn reenters(self) -> Self {
        Self { reenters: true, ..self }
    }

    /// Makes it put its event off, and go nowhere.
    pub fn defers(self) -> Self {
        Self { defers: true, target: Target::Internal, ..self }
    }

    /// Makes it go nowhere, and only so often.
    pub fn runs_out(self) -> Self {
        Self { runs_out: true, target: Target::Internal, ..self }
    }

    /// Names a wider event that includes its own.
    pub fn part_of(mut self, event: impl Into<String>) -> Self {
        self.part_of.push(event.into());
        self
    }
}
