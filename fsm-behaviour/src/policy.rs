//! Choosing among the transitions that could run.

use crate::definition::Exit;
use crate::error::{Error, ErrorKind};
use crate::graph::Graph;
use crate::views::TransitionView;
use crate::wildcards::Args;

/// What a policy filter may fail with, in which case the choice stands.
pub type FilterError = Box<dyn std::error::Error + Send + Sync>;

type Policy<H> = dyn FnMut(&mut H, Candidates<'_>) -> Option<Choice> + Send;
type Filter<H> = dyn FnMut(&mut H, Choice, Candidates<'_>, &mut Args) -> Filtered + Send;
type Filtered = Result<Option<Choice>, FilterError>;

pub(crate) struct Policies<H> {
    pub policy: Option<Box<Policy<H>>>,
    pub filter: Option<Box<Filter<H>>>,
    pub filter_options: Args,
}

impl<H> Default for Policies<H> {
    fn default() -> Self {
        Self { policy: None, filter: None, filter_options: Args::new() }
    }
}

/// A candidate's entry in the list.
#[derive(Clone, Copy)]
pub(crate) struct Slot {
    pub exit: Exit,
    /// How many of its requests are serviceable.
    pub requests: usize,
    pub attempts: usize,
}

/// A candidate, and which of its requests to serve.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Choice {
    /// An index into the [`Candidates`].
    pub candidate: usize,
    /// An index into the candidate's [`requests`](TransitionView::requests). Only a candidate that
    /// is ready can run without one.
    pub request: Option<usize>,
}

/// The transitions that could run now, in candidate order. There is at least one.
#[derive(Clone, Copy)]
pub struct Candidates<'a> {
    pub(crate) graph: &'a Graph,
    pub(crate) from: usize,
    pub(crate) slots: &'a [Slot],
}

impl<'a> Candidates<'a> {
    /// The candidates, each with only those of its requests that are serviceable.
    pub fn iter(self) -> impl ExactSizeIterator<Item = TransitionView<'a>> + DoubleEndedIterator {
        self.slots.iter().map(move |slot| self.view(slot))
    }

    /// The candidate with this index.
    pub fn get(self, candidate: usize) -> Option<TransitionView<'a>> {
        self.slots.get(candidate).map(|slot| self.view(slot))
    }

    fn view(self, slot: &Slot) -> TransitionView<'a> {
        TransitionView {
            graph: self.graph,
            from: self.from,
            exit: slot.exit,
            only_serviceable: true,
        }
    }

    /// Chooses a candidate, with its oldest request if it has any.
    #[inline]
    pub fn choose(self, candidate: usize) -> Option<Choice> {
        Some(Choice { candidate, request: (self.slots.get(candidate)?.requests > 0).then_some(0) })
    }

    /// What the default policy chooses: the first candidate of high priority, or else the first
    /// with a request, or else the first.
    #[inline]
    pub fn default_choice(self) -> Option<Choice> {
        let urgent = |slot: &Slot| self.graph.edges[slot.exit.transition].high_priority;
        let requested = || self.slots.iter().position(|slot| slot.requests > 0);
        self.choose(self.slots.iter().position(urgent).or_else(requested).unwrap_or(0))
    }

    pub(crate) fn check(self, choice: Choice) -> Result<Choice, Error> {
        let cause = match (self.slots.get(choice.candidate), choice.request) {
            (None, _) => "there is no such candidate",
            (Some(slot), Some(request)) if request >= slot.requests => "there is no such request",
            (Some(slot), None) if !self.view(slot).is_ready() => "that candidate needs a request",
            _ => return Ok(choice),
        };
        let state = self.graph.definition.name(self.from);
        Err(Error::new(ErrorKind::Policy, format!("{choice:?} in state `{state}`, but {cause}")))
    }
}
