//! The states whose history some target reads, and where a machine keeps each.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::{Goal, Rule, StateId, States};
use crate::syntax::tree::HistoryKind;

/// A copy of the slots of `parent`, from when that was last left.
pub(crate) struct History {
    pub parent: StateId,
    /// The position of its first slot among those of all histories.
    pub offset: usize,
    pub is_deep: bool,
    pub is_shallow: bool,
    pub is_resumed: bool,
    /// Whether every use of it, while unset, enters the parent's first leaf. It then starts with that.
    pub is_preset: bool,
}

pub(super) fn collect<'a>(states: &States<'a>, rules: &[Rc<Rule<'a>>]) -> Vec<History> {
    let initials = states.iter().filter_map(|(_, state)| state.initial);
    let has_initials = initials.clone().next().is_some();
    let targets = rules.iter().filter_map(|rule| rule.target).chain(initials);
    let targets = targets.filter(|target| target.history || target.is_fork() || has_initials);
    let mut goals: Vec<Goal<'a>> = targets.flat_map(|target| states.goals(target)).collect();
    let mut found = BTreeMap::new();
    while let Some(goal) = goals.pop() {
        let (Some(kind), defaults) = (goal.history, states.defaults(goal)) else { continue };
        let history = found.entry(goal.state).or_insert(History {
            parent: goal.state,
            offset: 0,
            is_deep: false,
            is_shallow: false,
            is_resumed: false,
            is_preset: !states.has_regions() && !has_initials,
        });
        history.is_deep |= kind != HistoryKind::Shallow;
        history.is_shallow |= kind == HistoryKind::Shallow;
        history.is_resumed |= kind == HistoryKind::Resume;
        history.is_preset &= defaults.is_empty();
        goals.extend(defaults);
    }
    let mut histories: Vec<_> = found.into_values().collect();
    let mut offset = 0;
    for history in &mut histories {
        history.offset = offset;
        offset += states[history.parent].width;
    }
    histories
}
