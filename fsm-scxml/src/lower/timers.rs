//! Delayed events, as timeouts.
//!
//! A `Timeout` stops when its state is left, and a delayed event comes all the same. The two agree
//! if the event is sent on entry, and by each way out it has come, is cancelled or cannot matter.

use std::collections::HashSet;
use std::time::Duration;

use crate::chart::{
    Action, Chart, Delayed, StateId, Target, Transition, Trigger, matching, visit, visit_mut,
};
use crate::note::Notes;

const UNITS: [(&str, u128); 6] = [
    ("d", 86_400_000_000),
    ("h", 3_600_000_000),
    ("min", 60_000_000),
    ("s", 1_000_000),
    ("ms", 1_000),
    ("us", 1),
];

struct Timers<'a> {
    chart: &'a Chart,
    /// What each state sends on entry.
    sent: &'a [Vec<Delayed>],
    /// The descriptors that match an event which the chart raises.
    raised: HashSet<&'a str>,
}

pub(super) fn lower(chart: &mut Chart, notes: &mut Notes) {
    let sent: Vec<_> = chart.states.iter_mut().map(|it| take_sends(&mut it.entry, notes)).collect();
    for action in chart.actions() {
        if let Action::Send(send) = action {
            let message = "only a `<send>` directly in `<onentry>` can become a `Timeout`; move it \
                there, or use `<raise>`";
            notes.error(send.at, message);
        }
    }
    let timers = Timers { chart, sent: &sent, raised: chart.raised().flat_map(matching).collect() };
    let mut plans = Vec::new();
    for (state, sends) in sent.iter().enumerate() {
        for send in sends {
            timers.check(state, send, notes);
            plans.push((state, send, timers.only_taker(state, send)));
        }
    }
    for (source, Delayed { event, delay, at, .. }, taker) in plans {
        let (trigger, transitions) =
            (Trigger::Timeout(literal(*delay)), &mut chart.states[source].transitions);
        match taker {
            Some(index) => transitions[index].trigger = trigger,
            None => {
                let actions = vec![Action::Raise(event.clone())];
                transitions.push(Transition {
                    source,
                    trigger,
                    actions,
                    at: *at,
                    ..Default::default()
                });
            }
        }
    }
    for state in &mut chart.states {
        let blocks = state.transitions.iter_mut().map(|it| &mut it.actions);
        blocks
            .chain([&mut state.entry, &mut state.exit, &mut state.initial.actions])
            .for_each(drop_cancels);
    }
    chart.histories.iter_mut().for_each(|it| drop_cancels(&mut it.default.actions));
}

/// Takes the sends out of `entry`, and the cancels that come before them all.
fn take_sends(entry: &mut Vec<Action>, notes: &mut Notes) -> Vec<Delayed> {
    let (mut sends, mut ids) = (Vec::new(), HashSet::new());
    for action in std::mem::take(entry) {
        match action {
            Action::Send(send) => {
                ids.extend(send.id.clone());
                sends.push(send);
            }
            _ => {
                visit(std::slice::from_ref(&action), &mut |inner| match inner {
                    Action::Cancel(id, at) if ids.contains(id) => notes.error(*at, STAYS),
                    _ => {}
                });
                entry.push(action);
            }
        }
    }
    sends
}

const STAYS: &str = "this cancels an event while the state that sent it stays active, and only \
    leaving its state stops a `Timeout`";

fn drop_cancels(actions: &mut Vec<Action>) {
    visit_mut(actions, &mut |block| block.retain(|it| !matches!(it, Action::Cancel(..))));
}

impl Timers<'_> {
    fn check(&self, state: StateId, send: &Delayed, notes: &mut Notes) {
        let chart = self.chart;
        let is_cancel =
            |it: &Action| matches!(it, Action::Cancel(id, _) if send.id.as_ref() == Some(id));
        let mut forbid_cancels = |actions: &[Action]| {
            visit(actions, &mut |action| match action {
                Action::Cancel(_, at) if is_cancel(action) => notes.error(*at, STAYS),
                _ => {}
            });
        };
        let mut is_outlived = false;
        for id in chart.company(state) {
            let other = &chart.states[id];
            if id != state && !chart.holds(id, state) {
                [&other.entry, &other.exit].into_iter().for_each(|it| forbid_cancels(it));
            }
            if !chart.holds(id, state) {
                forbid_cancels(&other.initial.actions);
            }
            for transition in &other.transitions {
                if chart.leaves(transition, state) {
                    is_outlived |= !transition.actions.iter().any(is_cancel)
                        && !matches!(transition.targets[..], [Target::State(it)] if chart.is_end(it))
                        && !self.has_come(state, send, transition);
                } else {
                    forbid_cancels(&transition.actions);
                }
            }
        }
        let histories = chart.histories.iter().filter(|it| !chart.holds(it.parent, state));
        for history in
            histories.filter(|it| send.id.is_some() && chart.can_coexist(it.parent, state))
        {
            forbid_cancels(&history.default.actions);
        }
        if is_outlived && !chart.states[state].exit.iter().any(is_cancel) {
            let message = format!(
                "`{}` may come after `{}` is left, and a `Timeout` would not; give the `<send>` an \
                 `id`, and `<cancel>` that in `<onexit>`",
                send.event, chart.states[state].id
            );
            notes.error(send.at, message);
        }
    }

    /// Whether the transition waits for this event, or for a later one of the same state.
    fn has_come(&self, state: StateId, send: &Delayed, transition: &Transition) -> bool {
        let [event] = transition.descriptors() else { return false };
        self.sent[state].iter().any(|other| {
            other.event == *event
                && (other.delay, other.at) >= (send.delay, send.at)
                && self.is_only_source(state, other)
        })
    }

    /// Whether, in `state`, nothing else of the chart's goes by the name of this event.
    fn is_only_source(&self, state: StateId, send: &Delayed) -> bool {
        let is_alike = |name: &str| matching(name).any(|it| it == send.event);
        let mut others = self.chart.company(state).flat_map(|it| &self.sent[it]);
        !is_alike_done(&send.event)
            && !self.raised.contains(send.event.as_str())
            && others.all(|other| other.at == send.at || !is_alike(&other.event))
    }

    /// The transition of `state` that can wait for the time in place of the event.
    fn only_taker(&self, state: StateId, send: &Delayed) -> Option<usize> {
        let all = self
            .chart
            .company(state)
            .flat_map(|it| self.chart.states[it].transitions.iter().enumerate());
        let mut takers = all.filter(|(_, it)| it.takes(&send.event));
        let (index, taker) = takers.next().filter(|_| takers.next().is_none())?;
        let is_plain = taker.source == state
            && taker.condition.is_none()
            && taker.descriptors() == [send.event.as_str()];
        (is_plain && self.is_only_source(state, send)).then_some(index)
    }
}

/// Whether a transition for this event might also take the news that a state has finished.
fn is_alike_done(event: &str) -> bool {
    event == "done" || event.starts_with("done.state")
}

/// In the largest unit that divides it.
fn literal(delay: Duration) -> String {
    let micros = delay.as_micros();
    let unit = UNITS.iter().find(|(_, size)| micros >= *size && micros.is_multiple_of(*size));
    unit.map_or_else(|| "0s".to_owned(), |(name, size)| format!("{}{name}", micros / size))
}
