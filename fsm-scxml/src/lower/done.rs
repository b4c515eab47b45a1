//! Completion.
//!
//! `done.state.x` is an event, which waits its turn in the queue, and `Done` is a condition. So the
//! final state raises that event, unless nothing can come between, and `Done` means the same.

use std::collections::{HashMap, HashSet};

use crate::chart::{Action, Chart, Condition, ROOT, StateId, Transition, Trigger, matching};

pub(super) fn lower(chart: &mut Chart) {
    let mut descriptors: HashMap<String, usize> = HashMap::new();
    for descriptor in chart.transitions().flat_map(Transition::descriptors) {
        *descriptors.entry(descriptor.clone()).or_default() += 1;
    }
    let takers = |event: &str| matching(event).filter_map(|it| descriptors.get(it)).sum::<usize>();
    let finishers = (1..chart.states.len()).filter(|&state| can_finish(chart, state));
    let mut awaited: Vec<_> = finishers.map(|state| (state, chart.done_event(state))).collect();
    awaited.retain(|(_, event)| takers(event) > 0);

    // For each descriptor, how many of the chart's own events it matches.
    let mut internal: HashMap<String, usize> = HashMap::new();
    for event in chart.raised().chain(awaited.iter().map(|(_, event)| event.as_str())) {
        matching(event).for_each(|it| *internal.entry(it.to_owned()).or_default() += 1);
    }
    let mut raised = HashSet::new();
    for (state, event) in awaited {
        let is_alone = takers(&event) == 1 && internal[&event] == 1;
        match plain_taker(chart, state, &event, &internal).filter(|_| is_alone) {
            Some(index) => chart.states[state].transitions[index].trigger = Trigger::Done,
            None => _ = raised.insert(state),
        }
    }
    for state in 1..chart.states.len() {
        if chart.is_final(state) {
            let raises = raises_of(chart, state, &raised);
            chart.states[state].entry.extend(raises);
        }
    }
    hold_back(chart);
}

fn can_finish(chart: &Chart, state: StateId) -> bool {
    !matches!(chart.is_finished(state), Condition::Constant(_))
}

/// The transition of `state` that fires as soon as that has finished, whatever else is going on.
fn plain_taker(
    chart: &Chart,
    state: StateId,
    event: &str,
    internal: &HashMap<String, usize>,
) -> Option<usize> {
    let transitions = &chart.states[state].transitions;
    let index = transitions.iter().position(|it| it.descriptors() == [event])?;
    let taker = &transitions[index];
    let regions = chart.states[state].children.iter().copied().filter(|_| chart.is_parallel(state));
    let is_quiet = |other: &Transition| match &other.trigger {
        Trigger::Nothing | Trigger::Timeout(_) => false,
        Trigger::Events(descriptors) => descriptors.iter().all(|it| !internal.contains_key(it)),
        Trigger::Done => true,
    };
    let is_plain = taker.condition.is_none()
        && !chart.may_come_back(taker)
        && chart.ancestors(state).chain(regions.clone()).all(|it| !chart.is_parallel(it))
        && (chart.ancestors(state).chain([state]).chain(regions))
            .flat_map(|active| &chart.states[active].transitions)
            .all(|other| std::ptr::eq(other, taker) || is_quiet(other));
    is_plain.then_some(index)
}

/// What entering a final state raises: for its parent, and for a parallel state around that.
fn raises_of(chart: &Chart, state: StateId, raised: &HashSet<StateId>) -> Vec<Action> {
    let parent = chart.states[state].parent;
    let outer = chart.states[parent].parent;
    let raise = |state| Action::Raise(chart.done_event(state));
    let mut actions = Vec::from_iter(raised.contains(&parent).then(|| raise(parent)));
    if chart.is_parallel(outer) && raised.contains(&outer) {
        let others = chart.states[outer].children.iter().filter(|&&region| region != parent);
        let condition = Condition::all(others.map(|&region| chart.is_finished(region)));
        actions.extend(Action::when(condition, vec![raise(outer)]));
    }
    actions
}

/// In a script, a finished state without a `Done` rule finishes its parent. Where that would end
/// the machine or fire a rule, it gets a rule that does nothing.
fn hold_back(chart: &mut Chart) {
    let has_rule = |chart: &Chart, state: StateId| {
        chart.states[state].transitions.iter().any(|it| it.trigger == Trigger::Done)
    };
    let mut is_watched = vec![true; chart.states.len()];
    for (state, parent) in chart.states.iter().map(|it| it.parent).enumerate().skip(1) {
        is_watched[state] =
            has_rule(chart, state) || (chart.is_parallel(parent) && is_watched[parent]);
    }
    // Whether each state can finish, and whether its parent then may too.
    let mut ends = vec![(false, false); chart.states.len()];
    for state in (ROOT + 1..chart.states.len()).rev() {
        let (parent, at) = (chart.states[state].parent, chart.states[state].at);
        let mut children = chart.states[state].children.iter().map(|&child| ends[child]);
        let finishes = if chart.is_parallel(state) {
            children.len() > 0 && children.all(|it| it.0)
        } else {
            children.any(|it| it.1)
        };
        let mut passes_on = finishes && !has_rule(chart, state);
        if passes_on && is_watched[parent] && !chart.is_parallel(parent) {
            let comments = vec!["Having finished, it waits.".to_owned()];
            let rule = Transition {
                source: state,
                trigger: Trigger::Done,
                comments,
                at,
                ..Default::default()
            };
            chart.states[state].transitions.push(rule);
            passes_on = false;
        }
        ends[state] = (finishes, passes_on || chart.is_final(state));
    }
}
