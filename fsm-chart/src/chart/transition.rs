//! A transition, as a caller describes it.

use super::goal::{self, Goal};

/// A transition's number: transitions count from 0, in the order in which they were added.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TransitionId(pub usize);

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
    /// All that it enters, if [`Transition::to_all`] made it. `target` then names the first.
    pub goals: Vec<Goal>,
    /// The states that must have finished for it to fire.
    pub awaits: Vec<String>,
    /// A condition, as text. The checks take it as possibly true and possibly false.
    pub guard: Option<String>,
    /// What it does, as text for diagrams.
    pub action: Option<String>,
    /// Set if time triggers it. `event` then describes the time, as in `after 30s`.
    pub timer: Option<Timer>,
    /// It is tried before the others.
    pub urgent: bool,
    /// It has no event, and goes before every transition that is not eager.
    pub eager: bool,
    /// The machine may raise its event itself, and it then goes before those without an event.
    pub raised: bool,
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

    /// To one goal, or to several in different regions. With none, it is internal.
    pub fn to_all(
        source: Source,
        event: impl Into<String>,
        goals: impl IntoIterator<Item = impl Into<Goal>>,
    ) -> Self {
        let goals = goal::collect(goals);
        let target = match goals.first() {
            Some(Goal { state, history: Some(_), .. }) => Target::History(state.clone()),
            Some(Goal { state, .. }) => Target::State(state.clone()),
            None => Target::Internal,
        };
        Self { goals, ..Self::between(source, event, target) }
    }

    /// Once `from` has finished, with no event.
    pub fn done(from: impl Into<String>, to: impl Into<String>) -> Self {
        let from = from.into();
        Self::new(&from, "", to).awaits(from)
    }

    /// From any kind of source to any kind of target.
    pub fn between(source: Source, event: impl Into<String>, target: Target) -> Self {
        let event = event.into();
        Self {
            source,
            event,
            target,
            goals: Vec::new(),
            awaits: Vec::new(),
            guard: None,
            action: None,
            timer: None,
            urgent: false,
            eager: false,
            raised: false,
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

    /// Lets it fire only while `state` is finished.
    pub fn awaits(mut self, state: impl Into<String>) -> Self {
        self.awaits.push(state.into());
        self
    }

    /// What it awaits and its guard, as one text.
    pub fn condition(&self) -> Option<String> {
        let done = self.awaits.iter().map(|state| match &self.source {
            Source::State(source) if source == state => "Done".to_owned(),
            _ => format!("Done({state})"),
        });
        done.chain(self.guard.clone()).reduce(|first, next| format!("{first} AND {next}"))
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

    /// Has it go before all that are not eager.
    pub fn eager(self) -> Self {
        Self { eager: true, ..self }
    }

    /// Says that the machine may raise its event.
    pub fn raised(self) -> Self {
        Self { raised: true, ..self }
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
