//! The states that a transition or a start names.

/// What a state remembers of its last visit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum History {
    /// Its leaves.
    Deep,
    /// Only its child, which is entered afresh.
    Shallow,
    /// Its leaves, and the time that their timers had left. The checks take it as
    /// [`Deep`](Self::Deep).
    Resume,
}

/// A state to enter. A name converts into one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Goal<S = String> {
    /// The state.
    pub state: S,
    /// Set if the state is entered as it was left.
    pub history: Option<History>,
    /// What to enter inside the state while it has no history, in place of what it starts in.
    pub default: Vec<Goal<S>>,
}

impl Goal {
    /// Enters `parent` as it was left.
    pub fn history(parent: impl Into<String>, kind: History) -> Self {
        Self { history: Some(kind), ..Self::plain(parent.into()) }
    }

    /// Says what a history enters on the first visit.
    pub fn or(self, default: impl IntoIterator<Item = impl Into<Goal>>) -> Self {
        Self { default: collect(default), ..self }
    }
}

impl<S> Goal<S> {
    pub(super) fn plain(state: S) -> Self {
        Self { state, history: None, default: Vec::new() }
    }
}

impl From<&str> for Goal {
    fn from(state: &str) -> Self {
        Self::plain(state.to_owned())
    }
}

impl From<String> for Goal {
    fn from(state: String) -> Self {
        Self::plain(state)
    }
}

pub(super) fn collect(goals: impl IntoIterator<Item = impl Into<Goal>>) -> Vec<Goal> {
    goals.into_iter().map(Into::into).collect()
}
