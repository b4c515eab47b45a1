//! Rules that some leaf picks, but that always lose to the rule of another region.

use super::View;
use crate::model::{Branch, StateId, Trigger};

/// A region whose rules always win, and one of those.
#[derive(Clone, Copy)]
pub(super) struct Overruled {
    pub region: StateId,
    pub winner: usize,
}

/// What keeps the branch at `index` from ever firing, if a region does.
pub(super) fn by_region(view: &View<'_>, index: usize) -> Option<Overruled> {
    let (machine, states) = (view.machine, &view.machine.states);
    let branch = &machine.branches[index];
    let route = machine.route(branch, branch.rule.target.filter(|_| states.has_regions())?);
    let competes = match &branch.trigger {
        Trigger::Inputs(inputs) => matches!(&inputs[..], [input] if !input.look),
        trigger => matches!(trigger, Trigger::Nothing),
    };
    // What a teleport into a state leaves depends on where the machine is.
    if !competes || (branch.source.is_none() && route.domain().is_some()) {
        return None;
    }
    let mut contest = Contest { view, index, branch, found: None };
    let Some(source) = branch.source else {
        let is_dead = states.children(None).all(|top| contest.is_dead_in(top));
        return contest.found.filter(|_| is_dead);
    };
    let left =
        states.path(source).skip(1).filter(|&it| states[it].is_parallel && route.always_leaves(it));
    let mut beside =
        left.flat_map(|it| states.children(Some(it))).filter(|&it| !states.contains(it, source));
    let is_dead = beside.any(|region| contest.is_won_by(region)) || contest.is_dead_in(source);
    contest.found.filter(|_| is_dead)
}

struct Contest<'a> {
    view: &'a View<'a>,
    index: usize,
    branch: &'a Branch<'a>,
    found: Option<Overruled>,
}

impl Contest<'_> {
    /// Whether no leaf of `state` ever gets the branch to fire.
    fn is_dead_in(&mut self, state: StateId) -> bool {
        let (view, states) = (self.view, &self.view.machine.states);
        if states.is_leaf(state) {
            return !view.machine.applies(self.branch, state)
                || view.winner(self.index, state).is_some();
        }
        let children = || states.children(Some(state));
        (states[state].is_parallel && children().any(|region| self.is_won_by(region)))
            || children().all(|child| self.is_dead_in(child))
    }

    fn is_won_by(&mut self, region: StateId) -> bool {
        let found = self.winner_in(region).map(|winner| Overruled { region, winner });
        self.found = self.found.or(found);
        found.is_some()
    }

    /// A branch that wins, if one does whichever leaves of `state` are active.
    fn winner_in(&self, state: StateId) -> Option<usize> {
        let (machine, states) = (self.view.machine, &self.view.machine.states);
        let mut children = states.children(Some(state)).map(|child| self.winner_in(child));
        if states[state].is_parallel {
            return children.flatten().next();
        } else if let Some(first) = children.next() {
            return first.filter(|_| children.all(|winner| winner.is_some()));
        }
        let mut rivals: Vec<_> =
            machine.branches_in(state).filter(|it| self.is_rival(it.1)).collect();
        rivals.sort_unstable_by_key(|&(index, _)| index);
        let mut winners = rivals.into_iter().take_while(|&(_, rival)| self.wins(rival));
        winners.find(|&(_, rival)| self.is_sure(rival)).map(|(index, _)| index)
    }

    /// Whether a leaf might pick `other` in a step in which another picks the branch.
    fn is_rival(&self, other: &Branch<'_>) -> bool {
        let stage = |it: &Branch<'_>| (it.rule.eager, it.is_looping());
        match self.branch.inputs() {
            [own] => other
                .inputs()
                .iter()
                .any(|it| it.kind == own.kind && it.item.zip(own.item).is_none_or(|(a, b)| a == b)),
            _ => matches!(other.trigger, Trigger::Nothing) && stage(other) == stage(self.branch),
        }
    }

    fn is_sure(&self, rival: &Branch<'_>) -> bool {
        let covers = match (rival.inputs(), self.branch.inputs()) {
            ([it], [own]) => {
                !it.look && (it.item.is_none() || (it.item == own.item && it.covers(own)))
            }
            (inputs, _) => inputs.is_empty(),
        };
        covers && rival.guard.is_none()
    }

    fn wins(&self, rival: &Branch<'_>) -> bool {
        let states = &self.view.machine.states;
        let Some(source) = rival.source.filter(|_| rival.rule.target.is_some()) else {
            return false;
        };
        if rival.rule.urgent != self.branch.rule.urgent {
            return rival.rule.urgent;
        }
        self.branch.source.is_none_or(|own| {
            states.inside(Some(own)).contains(&source)
                || (source < own && states.are_concurrent(source, own))
        })
    }
}
