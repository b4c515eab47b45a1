//! Which leaves a transition or a start leads to.

use super::{Goal, History, StateId, Statechart};
use crate::route::Hierarchy;

/// What a state's history may hold.
#[derive(Clone, Copy)]
pub(super) struct Recalled<'m> {
    /// Leaves inside the state. If no configuration has them all, nor has the result.
    pub leaves: &'m [StateId],
    pub may_be_unset: bool,
}

impl Recalled<'_> {
    pub const UNSET: Self = Self { leaves: &[], may_be_unset: true };
}

/// One walk down from a transition's domain.
pub(super) struct Entry<'a, 'm> {
    pub chart: &'a Statechart,
    pub memory: &'a mut dyn FnMut(StateId) -> Recalled<'m>,
    /// Where the leaves go.
    pub leaves: &'a mut Vec<StateId>,
}

impl Entry<'_, '_> {
    /// Enters all inside `domain` that `goals`, of which there is at least one, call for.
    pub fn run(&mut self, domain: Option<StateId>, goals: &[Goal<StateId>]) {
        let (chart, first) = (self.chart, goals[0].state);
        match domain {
            // There is nothing beside the way down.
            _ if goals.len() == 1 && !chart.is_in_region(first) => self.enter(first, goals),
            Some(domain) => self.fill(domain, goals),
            None => self.enter(chart.path(first).last().unwrap_or(first), goals),
        }
    }

    fn enter(&mut self, state: StateId, goals: &[Goal<StateId>]) {
        let chart = self.chart;
        if chart.is_leaf(state) {
            return self.leaves.push(state);
        }
        let own = goals.iter().find(|goal| goal.state == state);
        if own.is_none() && goals.iter().any(|goal| chart.holds(state, goal.state)) {
            return self.fill(state, goals);
        }
        let starts_in = &chart.nesting[state.0].starts_in[..];
        let own_start = starts_in.first().filter(|goal| goal.state == state);
        let history = own.filter(|goal| goal.history.is_some()).or(own_start);
        if let Some(kind) = history.and_then(|goal| goal.history)
            && !self.recall(state, kind)
        {
            return;
        }
        let given = history.map(|goal| &goal.default[..]).filter(|default| !default.is_empty());
        self.fill(state, given.unwrap_or(own_start.map_or(starts_in, |goal| &goal.default)));
    }

    /// Enters what `state` remembers, and tells whether it may remember nothing.
    fn recall(&mut self, state: StateId, kind: History) -> bool {
        let (chart, Recalled { leaves, may_be_unset }) = (self.chart, (self.memory)(state));
        if kind == History::Shallow {
            let mut children: Vec<_> =
                leaves.iter().filter_map(|&leaf| chart.child_towards(state, leaf)).collect();
            children.dedup();
            children.into_iter().for_each(|child| self.enter(child, &[]));
        } else {
            self.leaves.extend_from_slice(leaves);
        }
        may_be_unset
    }

    /// Enters the children of `state` that become active.
    fn fill(&mut self, state: StateId, goals: &[Goal<StateId>]) {
        let (chart, children) = (self.chart, &self.chart.nesting[state.0].children);
        if chart[state].parallel {
            return children.iter().for_each(|&region| self.enter(region, goals));
        }
        let wanted = goals.iter().find_map(|goal| chart.child_towards(state, goal.state));
        self.enter(wanted.unwrap_or(children[0]), goals);
    }
}

impl Statechart {
    /// The leaves that `goals` lead to from outside, while no state has a history.
    pub(super) fn first_leaves(&self, goals: &[Goal<StateId>]) -> Vec<StateId> {
        let mut leaves = Vec::new();
        Entry { chart: self, memory: &mut |_| Recalled::UNSET, leaves: &mut leaves }
            .run(None, goals);
        leaves
    }

    /// Likewise the first of those inside the first goal.
    pub(super) fn first_leaf(&self, goals: &[Goal<StateId>]) -> StateId {
        let state = goals[0].state;
        if self.is_leaf(state) {
            return state;
        }
        self.first_leaves(goals).into_iter().find(|&leaf| self.holds(state, leaf)).unwrap_or(state)
    }

    /// The child of `outer` that is `inner` or holds it.
    pub(super) fn child_towards(&self, outer: StateId, inner: StateId) -> Option<StateId> {
        let children = &self.nesting[outer.0].children;
        let position = self.position(inner);
        let index = children.partition_point(|child| self.nesting[child.0].span.end <= position);
        children.get(index).copied().filter(|&child| self.holds(child, inner))
    }
}
