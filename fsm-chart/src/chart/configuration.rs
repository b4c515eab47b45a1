//! Several active leaves, and the steps that they take together.

use super::enter::{Entry, Recalled};
use super::{StateId, Statechart, TransitionId};
use crate::route::Hierarchy;

/// All the states that are active at one time. [`Statechart::configuration`] makes the first.
#[derive(Clone, Debug)]
pub struct Configuration<'a> {
    chart: &'a Statechart,
    leaves: Vec<StateId>,
}

impl Configuration<'_> {
    /// The active leaves, in document order: one for each region.
    pub fn leaves(&self) -> &[StateId] {
        &self.leaves
    }

    /// Whether `state` is active.
    pub fn is_in(&self, state: StateId) -> bool {
        self.chart.is_active(state, &self.leaves)
    }

    /// Whether the machine has finished.
    pub fn is_finished(&self) -> bool {
        self.chart.has_ended(&self.leaves)
    }

    /// What `event` leads to, or `None` if no leaf handles it. Each leaf picks a transition as in
    /// [`Statechart::step`], and all those fire that no other overrules.
    pub fn step(&self, event: &str) -> Option<Self> {
        let (chart, active) = (self.chart, &self.leaves[..]);
        let picks = active.iter().filter_map(|&leaf| {
            let mut tried = chart.tried_in(leaf).into_iter();
            tried.find(|&id| chart[id].event == event && chart.is_enabled(id, active))
        });
        let fired = chart.resolve(active, picks);
        let leaves = chart.after(active, &fired, &mut |_| Recalled::UNSET);
        (!fired.is_empty() && !self.is_finished()).then_some(Self { chart, leaves })
    }
}

/// One of the transitions of a step.
#[derive(Clone, Copy, Debug)]
pub(super) struct Fired {
    pub transition: TransitionId,
    /// Whether it has a target.
    pub moves: bool,
    /// The state whose inside it then replaces; `None` for the whole machine.
    pub domain: Option<StateId>,
}

impl Fired {
    /// Whether `state` is left if it is active before, and entered if it is active after.
    pub fn replaces(self, chart: &Statechart, state: StateId) -> bool {
        self.moves && self.domain.is_none_or(|it| it != state && chart.holds(it, state))
    }

    fn conflicts(self, chart: &Statechart, other: Self) -> bool {
        let covers = |a: Self, b: Self| b.domain.is_some_and(|inner| a.replaces(chart, inner));
        self.moves
            && other.moves
            && (self.domain == other.domain || covers(self, other) || covers(other, self))
    }
}

impl Statechart {
    /// The states in which the chart starts.
    pub fn configuration(&self) -> Configuration<'_> {
        Configuration { chart: self, leaves: self.first_leaves(&self.start) }
    }

    pub(super) fn is_active(&self, state: StateId, leaves: &[StateId]) -> bool {
        leaves.iter().any(|&leaf| self.holds(state, leaf))
    }

    pub(super) fn has_ended(&self, leaves: &[StateId]) -> bool {
        leaves.iter().all(|&leaf| self.may_end(leaf))
    }

    /// Whether a transition that an `active` leaf tries can fire, but for its event and its guard.
    pub(super) fn is_enabled(&self, id: TransitionId, active: &[StateId]) -> bool {
        let (link, goals) = (&self.links[id.0], self.goals(id));
        let has_finished = |&state: &StateId| {
            let mut inside = active.iter().filter(|&&leaf| self.holds(state, leaf)).peekable();
            inside.peek().is_some() && inside.all(|&leaf| self.may_finish(state, leaf))
        };
        let is_there =
            || !goals.is_empty() && goals.iter().all(|it| self.is_active(it.state, active));
        (link.source.is_some() || !is_there()) && link.awaits.iter().all(has_finished)
    }

    /// Those of the leaves' `picks`, in the order of the leaves, that win their conflicts.
    pub(super) fn resolve(
        &self,
        active: &[StateId],
        picks: impl Iterator<Item = TransitionId>,
    ) -> Vec<Fired> {
        let (mut seen, mut fired) = (Vec::new(), Vec::<Fired>::new());
        for transition in picks {
            if seen.contains(&transition) {
                continue;
            }
            seen.push(transition);
            let domain = self.domain(transition, |state| self.is_active(state, active));
            let pick = Fired { transition, moves: self.entered(transition).is_some(), domain };
            let mut rivals = fired.iter().filter(|&&earlier| pick.conflicts(self, earlier));
            if rivals.all(|earlier| self.overrules(transition, earlier.transition)) {
                fired.retain(|&earlier| !pick.conflicts(self, earlier));
                fired.push(pick);
            }
        }
        fired
    }

    fn overrules(&self, later: TransitionId, earlier: TransitionId) -> bool {
        match (self.links[later.0].source, self.links[earlier.0].source) {
            _ if self[later].urgent != self[earlier].urgent => self[later].urgent,
            (Some(inner), Some(outer)) => inner != outer && self.holds(outer, inner),
            (inner, _) => inner.is_some(),
        }
    }

    /// The active leaves after a step.
    pub(super) fn after<'m>(
        &self,
        active: &[StateId],
        step: &[Fired],
        memory: &mut dyn FnMut(StateId) -> Recalled<'m>,
    ) -> Vec<StateId> {
        let mut leaves = active.to_vec();
        for fired in step.iter().filter(|fired| fired.moves) {
            let first = leaves.iter().position(|&leaf| fired.replaces(self, leaf)).unwrap_or(0);
            let left = leaves[first..].iter().take_while(|&&leaf| fired.replaces(self, leaf));
            let later = leaves.split_off(first + left.count());
            leaves.truncate(first);
            Entry { chart: self, memory, leaves: &mut leaves }
                .run(fired.domain, self.goals(fired.transition));
            leaves.extend(later);
        }
        leaves
    }
}
