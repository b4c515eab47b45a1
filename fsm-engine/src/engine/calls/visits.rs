//! What has become of the calls of each active state, in its current visit.

use core::ops::Range;

use super::Bound;
use crate::engine::{State, Storage};

/// How a state's calls have ended so far.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
pub(crate) enum Mark {
    /// At least one has ended, and rules took all the answers.
    Answered,
    /// An answer was handed back or a call was not made, so `Done` does not hold in this visit.
    Failed,
}

/// How far the calls and children of a state have come. The state's is the greatest of theirs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    /// None has ended, and none runs.
    Idle,
    /// All have ended, so `Done` holds.
    Done,
    /// Some run.
    Running,
    /// One has failed, so `Done` does not hold in this visit.
    Failed,
}

impl Standing {
    #[inline]
    pub(crate) fn of(mark: Option<Mark>, is_running: bool) -> Self {
        match mark {
            Some(Mark::Failed) => Self::Failed,
            _ if is_running => Self::Running,
            Some(Mark::Answered) => Self::Done,
            None => Self::Idle,
        }
    }
}

/// The marks of the states that have one, in the order of the states.
pub(super) struct Visits<S, B: Bound>(B::List<(S, Mark)>);

impl<S: State, B: Bound> Visits<S, B> {
    pub fn new() -> Self {
        Self(Storage::new())
    }

    pub fn iter(&self) -> impl Iterator<Item = (S, Mark)> {
        self.0.items().copied()
    }

    #[inline]
    pub fn get(&self, state: S) -> Option<Mark> {
        self.iter().find(|&(marked, _)| marked == state).map(|(_, mark)| mark)
    }

    /// Forgets the marks of the states at these positions.
    #[inline]
    pub fn forget(&mut self, left: &Range<usize>) {
        for index in (0..self.0.len()).rev() {
            if self.0.get(index).is_some_and(|(state, _)| left.contains(&state.index())) {
                self.0.remove(index);
            }
        }
    }

    /// Gives `state` this mark or none. The compiler leaves room for all that can be active.
    #[inline]
    pub fn set(&mut self, state: S, mark: Option<Mark>) {
        let index = self.iter().take_while(|(marked, _)| marked.index() < state.index()).count();
        if self.0.get(index).is_some_and(|&(marked, _)| marked == state) {
            self.0.remove(index);
        }
        if let Some(mark) = mark {
            let inserted = self.0.insert(index, (state, mark)).is_ok();
            debug_assert!(inserted, "only active states that own calls have a mark");
        }
    }
}

impl<S: State, B: Bound> Clone for Visits<S, B> {
    fn clone(&self) -> Self {
        Self(self.0.cloned())
    }
}
