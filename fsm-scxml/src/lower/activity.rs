//! `In()` among the actions.
//!
//! In SCXML the active states change one by one, between the actions of a step. `is_in` shows the
//! old ones until the first entry, and the new ones from then on. Where the two could differ, a
//! variable follows the state.

use std::collections::BTreeMap;

use crate::chart::{Action, Chart, Condition, StateId, visit_mut};
use crate::names::identifier;

/// The variable for each state that needs one.
type Flags = BTreeMap<StateId, String>;

pub(super) fn lower(chart: &mut Chart) {
    let mut flags = Flags::new();
    for state in 0..chart.states.len() {
        // Entries go in document order, and exits against it.
        let is_later = |chart: &Chart, other| other > state && chart.can_coexist(state, other);
        let entry = std::mem::take(&mut chart.states[state].entry);
        chart.states[state].entry = rewrite(chart, entry, &mut flags, is_later);
        let exit = std::mem::take(&mut chart.states[state].exit);
        chart.states[state].exit = rewrite(chart, exit, &mut flags, is_later);

        // A transition of another region may leave a state in the same step.
        let has_peers = chart.company(state).any(|it| chart.is_parallel(it));
        let mut transitions = std::mem::take(&mut chart.states[state].transitions);
        for transition in &mut transitions {
            let (actions, domain) =
                (std::mem::take(&mut transition.actions), chart.domain(transition));

            let may_be_left = |chart: &Chart, other| {
                let stays = domain.is_some_and(|it| other == it || chart.holds(other, it));
                !stays && chart.can_coexist(state, other) && (has_peers || domain.is_some())
            };
            transition.actions = rewrite(chart, actions, &mut flags, may_be_left);
        }
        chart.states[state].transitions = transitions;
    }
    for (state, flag) in flags {
        let is_end = chart.is_end(state);
        let state = &mut chart.states[state];
        state.entry.insert(0, Action::set(&flag, true));
        state.exit.extend((!is_end).then(|| Action::set(&flag, false)));
    }
}

fn rewrite(
    chart: &mut Chart,
    mut actions: Vec<Action>,
    flags: &mut Flags,
    may_differ: impl Fn(&Chart, StateId) -> bool,
) -> Vec<Action> {
    let mut replace = |state| {
        may_differ(chart, state).then(|| {
            let flag = flags.entry(state).or_insert_with(|| add_flag(chart, state));
            Condition::Rust(flag.clone())
        })
    };
    visit_mut(&mut actions, &mut |block| {
        for action in block {
            if let Action::If(branches) = action {
                let conditions = branches.iter_mut().filter_map(|it| it.0.as_mut());
                conditions.for_each(|it| it.replace_in(&mut replace));
            }
        }
    });
    actions
}

fn add_flag(chart: &mut Chart, state: StateId) -> String {
    let (id, at) = (&chart.states[state].id, chart.states[state].at);
    let purpose = format!("Whether `{id}` is active. Unlike `is_in`, it is exact within a step.");
    chart.add_variable(&identifier("is_in", id), "bool", purpose, at)
}
