//! The actions of `<initial>` and of a history's default. They run after the parent's own, if it
//! is entered in that way.

use std::collections::HashSet;

use crate::chart::{Action, Chart, Condition, HistoryId, ROOT, StateId, Target};
use crate::names::identifier;
use crate::note::{Notes, Offset};

/// How a state is entered.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Way {
    ByDefault,
    ByHistory(HistoryId),
    /// On the way to a state inside it.
    InPassing,
}

/// A way into a state, with the source and the position of the transition that says so, if one does.
type Entrance = (Way, Option<(StateId, usize)>);

pub(super) fn lower(chart: &mut Chart, notes: &mut Notes) {
    for state in 1..chart.states.len() {
        let initial = &mut chart.states[state].initial;
        let (actions, at) = (std::mem::take(&mut initial.actions), initial.at);
        if !actions.is_empty() {
            let condition = entered_by(chart, state, &[Way::ByDefault], at, notes);
            chart.states[state].entry.extend(Action::when(condition, actions));
        }
    }
    for id in 0..chart.histories.len() {
        let history = &mut chart.histories[id];
        let (actions, parent, at) =
            (std::mem::take(&mut history.default.actions), history.parent, history.at);
        if actions.is_empty() {
            continue;
        }
        let is_initial = chart.states[parent].initial.targets == [Target::History(id)];
        let ways = [Way::ByHistory(id), Way::ByDefault];
        let is_used = entered_by(chart, parent, &ways[..1 + usize::from(is_initial)], at, notes);
        let name = &chart.states[parent].id;
        let (wish, purpose) =
            (identifier("has_left", name), format!("Whether `{name}` has a history."));
        let has_left = chart.add_variable(&wish, "bool", purpose, at);
        let state = &mut chart.states[parent];
        state.exit.push(Action::set(&has_left, true));
        let condition = Condition::all([is_used, Condition::Rust(has_left).negated()]);
        state.entry.extend(Action::when(condition, actions));
    }
}

/// What holds, as `state` is entered, if that is in one of these `ways`.
fn entered_by(
    chart: &mut Chart,
    state: StateId,
    ways: &[Way],
    at: Offset,
    notes: &mut Notes,
) -> Condition {
    let (wanted, others): (Vec<_>, Vec<_>) =
        entrances(chart, state).into_iter().partition(|(way, _)| ways.contains(way));
    if wanted.is_empty() || others.is_empty() {
        return Condition::Constant(!wanted.is_empty());
    }
    // The transitions of one side leave word, so that side must have no other entrances.
    let transitions = |side: &[Entrance]| side.iter().map(|it| it.1).collect::<Option<Vec<_>>>();
    let sides = [(transitions(&others), false), (transitions(&wanted), true)];
    let name = &chart.states[state].id;
    let Some((marked, is_wanted)) = sides.into_iter().find_map(|(side, it)| Some((side?, it)))
    else {
        let message = format!(
            "these actions cannot be carried over, as `{name}` is also entered past them by a \
             history or an initial state; move them to an `<onentry>`"
        );
        notes.error(at, message);
        return Condition::Constant(false);
    };
    let (prefix, verb) =
        if is_wanted { ("takes_default", "runs") } else { ("skips_default", "skips") };
    let purpose =
        format!("Whether the rule that enters `{name}` {verb} the actions of its default.");
    let flag = chart.add_variable(&identifier(prefix, name), "bool", purpose, at);
    for (source, index) in marked {
        chart.states[source].transitions[index].actions.push(Action::set(&flag, true));
    }
    chart.states[state].exit.push(Action::set(&flag, false));
    if is_wanted { Condition::Rust(flag) } else { Condition::Rust(flag).negated() }
}

/// Every way into `state`, and perhaps some that cannot happen.
fn entrances(chart: &Chart, state: StateId) -> Vec<Entrance> {
    let (mut found, mut used) = (Vec::new(), HashSet::new());
    let mut follow = |domain, targets: &[Target], origin| {
        used.extend(targets.iter().filter_map(|it| match it {
            Target::History(history) => Some(*history),
            Target::State(_) => None,
        }));
        if chart.holds(domain, state) {
            found.extend(way_in(chart, state, targets).map(|way| (way, origin)));
        }
    };
    for (id, other) in chart.states.iter().enumerate() {
        follow(id, &other.initial.targets, None);
        for (index, transition) in other.transitions.iter().enumerate() {
            follow(
                chart.domain(transition).unwrap_or(ROOT),
                &transition.targets,
                Some((id, index)),
            );
        }
    }
    chart.histories.iter().for_each(|it| follow(it.parent, &it.default.targets, None));

    let parent_id = chart.states[state].parent;
    let parent = &chart.states[parent_id];
    let is_first = parent.initial.targets.is_empty() && parent.children[0] == state;
    let mut by_default = is_first || chart.is_parallel(parent_id);
    for history in used.into_iter().map(|it| &chart.histories[it]) {
        if history.is_deep && chart.holds(history.parent, state) {
            found.push((Way::InPassing, None));
        }
        by_default |= !history.is_deep && history.parent == parent_id;
    }
    found.extend(by_default.then_some((Way::ByDefault, None)));
    found
}

fn way_in(chart: &Chart, state: StateId, targets: &[Target]) -> Option<Way> {
    targets.iter().find_map(|&target| match target {
        _ if chart.holds(state, chart.anchor(target)) => Some(Way::InPassing),
        _ if chart.anchor(target) != state => None,
        Target::State(_) => Some(Way::ByDefault),
        Target::History(history) => Some(Way::ByHistory(history)),
    })
}
