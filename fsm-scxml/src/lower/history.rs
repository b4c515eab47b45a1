//! Histories that a script would read differently.

use std::collections::HashMap;

use crate::chart::{Action, Chart, Condition, HistoryId, StateId, Target, Transition};
use crate::names::identifier;
use crate::note::Notes;

/// Transitions that are split become at most this many.
const MAX_SPLIT: usize = 100_000;

/// Gives each history a default inside its parent. All histories of a state are set together, so
/// one that leads to another leads on to that one's default.
pub(super) fn follow_defaults(chart: &mut Chart, notes: &mut Notes) {
    for id in 0..chart.histories.len() {
        let history = &chart.histories[id];
        let parent = &chart.states[history.parent];
        let own = |targets: &[Target]| match *targets {
            [Target::History(it)] if chart.histories[it].parent == history.parent => Some(it),
            _ => None,
        };
        let given = [&history.default.targets, &parent.initial.targets];
        let mut targets = given.into_iter().find(|it| !it.is_empty()).cloned().unwrap_or_default();
        if let Some(other) = own(&targets) {
            let default = &chart.histories[other].default;
            targets.clone_from(&default.targets);
            if own(&targets).is_some() || (other != id && !default.actions.is_empty()) {
                let message = "this default leads to a history with more than a plain default; \
                    name a state";
                notes.error(history.at, message);
            }
        }
        if targets.is_empty() {
            targets.push(Target::State(parent.children[0]));
        }
        chart.histories[id].default.targets = targets;
    }
}

/// A transition to the history of a state that it does not leave goes to what was active when that
/// was last left. `History` would leave it first, so a variable takes the place of that.
pub(super) fn split_returns(chart: &mut Chart, notes: &mut Notes) {
    let (mut variables, mut count) = (HashMap::new(), 0);
    for source in 0..chart.states.len() {
        for transition in std::mem::take(&mut chart.states[source].transitions) {
            let Some(history) = inner_history(chart, &transition) else {
                chart.states[source].transitions.push(transition);
                continue;
            };
            let parent = chart.histories[history].parent;
            count += chart.states[parent].children.len();
            if !can_split(chart, &transition, history) || count > MAX_SPLIT {
                let (history, parent) = (&chart.histories[history].id, &chart.states[parent].id);
                let message = format!(
                    "a transition from inside `{parent}` to its history `{history}` cannot be \
                     carried over here; make it come from outside `{parent}`"
                );
                notes.error(transition.at, message);
                continue;
            }
            let variable = variables.entry(parent).or_insert_with(|| remember(chart, parent));
            let parts = split(chart, transition, history, variable);
            chart.states[source].transitions.extend(parts);
        }
    }
}

fn inner_history(chart: &Chart, transition: &Transition) -> Option<HistoryId> {
    transition.targets.iter().find_map(|&target| {
        let (Target::History(history), parent) = (target, chart.anchor(target)) else {
            return None;
        };
        let stays =
            transition.source == parent && transition.is_internal && chart.is_compound(parent);
        (stays || chart.holds(parent, transition.source)).then_some(history)
    })
}

/// Whether it comes down to a choice among the parent's children.
fn can_split(chart: &Chart, transition: &Transition, history: HistoryId) -> bool {
    let history = &chart.histories[history];
    let children = &chart.states[history.parent].children;
    let is_flat = children.iter().all(|&it| chart.states[it].children.is_empty());
    let by_default = Transition { targets: history.default.targets.clone(), ..transition.clone() };
    transition.targets.len() == 1
        && (is_flat || !history.is_deep)
        && history.default.actions.is_empty()
        && inner_history(chart, &by_default).is_none()
        && chart.domain(&by_default) == Some(history.parent)
}

fn remember(chart: &mut Chart, parent: StateId) -> String {
    let state = &chart.states[parent];
    let children: Vec<_> = state.children.iter().map(|&it| chart.path(it)).collect();
    let (name, ty) = (identifier("last_in", &state.id), format!("Option<{}State>", chart.name));
    let purpose = format!("The child that was active when `{}` was last left.", state.id);
    let variable = chart.add_variable(&name, &ty, purpose, state.at);
    let active = format!("[{}].into_iter().find(|&it| self.is_in(it))", children.join(", "));
    chart.states[parent].exit.push(Action::Rust(format!("{variable} = {active}")));
    variable
}

fn split(chart: &Chart, whole: Transition, history: HistoryId, variable: &str) -> Vec<Transition> {
    let history = &chart.histories[history];
    let others = chart.states[history.parent].children.iter().copied();
    let others = others.filter(|&child| history.default.targets != [Target::State(child)]);
    let parts = others.map(|child| {
        let was_last =
            Condition::Rust(format!("matches!({variable}, Some({}))", chart.path(child)));
        let condition = Condition::all([was_last].into_iter().chain(whole.condition.clone()));
        Transition {
            condition: Some(condition),
            targets: vec![Target::State(child)],
            ..whole.clone()
        }
    });
    let mut parts: Vec<_> = parts.collect();
    parts.push(Transition { targets: history.default.targets.clone(), ..whole });
    parts[1..].iter_mut().for_each(|part| part.comments.clear());
    parts
}
