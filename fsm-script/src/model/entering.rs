//! Which states a target makes active, through defaults and histories.

use fsm_chart::route::Route;

use super::{Goal, StateId, States, Target};
use crate::syntax::tree::HistoryKind;

/// How one part of a machine gets its new states.
#[derive(Clone, PartialEq, Eq)]
pub(crate) enum Entering {
    /// This leaf or parallel state goes into its slot.
    Tip(StateId),
    /// The states inside `parent` come from its history, if that is set.
    Recall { parent: StateId, kind: HistoryKind, otherwise: Vec<Entering> },
}

impl Entering {
    /// The tips that a `plan` enters while no history is set.
    pub fn first_time(plan: &[Self]) -> Vec<StateId> {
        let each = plan.iter().flat_map(|it| match it {
            Self::Tip(tip) => vec![*tip],
            Self::Recall { otherwise, .. } => Self::first_time(otherwise),
        });
        each.collect()
    }

    pub fn as_tip(&self) -> Option<StateId> {
        if let Self::Tip(tip) = *self { Some(tip) } else { None }
    }
}

impl<'a> States<'a> {
    /// How all that is inside `domain`, or the whole machine, is entered on the way to `target`.
    pub fn entering(&self, target: Target<'a>, domain: Option<StateId>) -> Vec<Entering> {
        let mut plan = Vec::new();
        self.enter_children(domain, &self.goals(target), &mut plan);
        plan
    }

    /// How `state` is entered when nothing inside it is named.
    pub fn by_default(&self, state: StateId) -> Vec<Entering> {
        let mut plan = Vec::new();
        self.enter(state, &[], &mut plan);
        plan
    }

    /// Every leaf that [`entering`](Self::entering) can lead to, whatever the histories hold.
    pub fn may_enter(&self, target: Target<'a>, domain: Option<StateId>) -> Vec<StateId> {
        let mut leaves = Vec::new();
        self.add_leaves(&self.entering(target, domain), &mut leaves);
        leaves.sort_unstable();
        leaves.dedup();
        leaves
    }

    fn add_leaves(&self, plan: &[Entering], leaves: &mut Vec<StateId>) {
        for entering in plan {
            match entering {
                Entering::Tip(tip) => leaves.extend(self.is_leaf(*tip).then_some(tip)),
                Entering::Recall { parent, kind: HistoryKind::Shallow, otherwise, .. } => {
                    leaves.extend(
                        Entering::first_time(otherwise).into_iter().filter(|&it| self.is_leaf(it)),
                    );
                    for child in self.children(Some(*parent)) {
                        self.add_leaves(&self.by_default(child), leaves);
                    }
                    otherwise.iter().for_each(|it| self.add_recalled(it, leaves));
                }
                Entering::Recall { .. } => self.add_recalled(entering, leaves),
            }
        }
    }

    /// All leaves of the state whose history `entering` reads, if it reads one.
    fn add_recalled(&self, entering: &Entering, leaves: &mut Vec<StateId>) {
        if let Entering::Recall { parent, .. } = entering {
            leaves.extend(self.leaves(Some(*parent)));
        }
    }

    pub(super) fn enter(&self, state: StateId, goals: &[Goal<'a>], plan: &mut Vec<Entering>) {
        let initial = || self[state].initial.map(|it| self.goals(it)).unwrap_or_default();
        let is_named = |it: &Goal<'_>| {
            self.contains(state, it.state) && (it.state != state || it.history.is_some())
        };
        let goals = if goals.iter().any(is_named) { goals } else { &initial() };
        let own = goals.iter().find(|goal| goal.state == state);
        let Some((goal, kind)) = own.and_then(|goal| Some((goal, goal.history?))) else {
            return self.enter_inside(state, goals, plan);
        };
        let defaults = match (goal.default, &initial()[..]) {
            (Some(_), _) => self.defaults(*goal),
            (None, [own]) if own.state == state => self.defaults(*own),
            (None, initial) => initial.to_vec(),
        };
        let mut otherwise = Vec::new();
        self.enter_inside(state, &defaults, &mut otherwise);
        plan.push(Entering::Recall { parent: state, kind, otherwise });
    }

    fn enter_inside(&self, state: StateId, goals: &[Goal<'a>], plan: &mut Vec<Entering>) {
        plan.extend(self.is_tip(state).then_some(Entering::Tip(state)));
        self.enter_children(Some(state), goals, plan);
    }

    fn enter_children(
        &self,
        parent: Option<StateId>,
        goals: &[Goal<'a>],
        plan: &mut Vec<Entering>,
    ) {
        if parent.is_some_and(|parent| self[parent].is_parallel) {
            return self.children(parent).for_each(|region| self.enter(region, goals, plan));
        }
        let mut named = goals.iter().flat_map(|goal| self.path(goal.state));
        let child = named.find(|&it| self[it].parent == parent);
        child.or_else(|| self.children(parent).next()).inspect(|&it| self.enter(it, goals, plan));
    }

    /// Whether going from `source` to `target` leaves `source` and enters it again.
    pub fn leads_back(&self, source: StateId, target: Target<'a>, reenters: bool) -> bool {
        let domain = Route::to_all(self, Some(source), &target.extremes, reenters).domain();
        domain != Some(source) && self.enters_again(source, &self.entering(target, domain))
    }

    /// Whether `plan` enters `state`, which has just been left.
    fn enters_again(&self, state: StateId, plan: &[Entering]) -> bool {
        plan.iter().any(|it| match *it {
            Entering::Tip(tip) => self.contains(state, tip),
            Entering::Recall { parent, .. } if self.contains(state, parent) => true,
            Entering::Recall { parent, kind, .. } => {
                let child = self.path(state).find(|&it| self[it].parent == Some(parent));
                child.is_some_and(|child| {
                    kind != HistoryKind::Shallow
                        || self.enters_again(state, &self.by_default(child))
                })
            }
        })
    }
}
