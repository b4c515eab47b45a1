//! Where a transition does not do what its rule does.

use std::collections::HashMap;

use fsm_script::tools::{self, Guard, History, Rule};

use super::Exporter;
use crate::chart::{ANY, Target, Transition, matching};

impl Exporter<'_> {
    pub(super) fn check(&mut self, rule: &Rule, transition: &Transition) {
        let (chart, source) = (&self.chart, transition.source);
        let has_children = !chart.states[source].children.is_empty();
        let is_inner_history = |&it: &Target| {
            matches!(it, Target::History(_)) && chart.holds(chart.anchor(it), source)
        };
        let is_deep = |&it: &Target| chart.states[chart.anchor(it)].parent != source;
        let differences = [
            (rule.is_urgent && has_children, "in SCXML the transitions of inner states go first"),
            (
                transition.is_internal
                    && (chart.is_parallel(source)
                        || (rule.source.is_none() && transition.targets.iter().any(is_deep))),
                "SCXML leaves more states on the way, and enters them again",
            ),
            (
                transition.targets.iter().any(is_inner_history),
                "SCXML does not leave a state on the way to its own history",
            ),
            (
                rule.target.iter().any(|it| matches!(it.history, Some((History::Resume, _)))),
                "in SCXML the timers start afresh",
            ),
            (
                rule.source.is_none() && matches!(rule.trigger, tools::Trigger::Every(_)),
                "in SCXML the beat starts afresh in each outermost state",
            ),
        ];
        for (_, difference) in differences.into_iter().filter(|(holds, _)| *holds) {
            self.warn(&rule.excerpt, difference);
        }
    }

    /// Warns of a state that finishes its parent, where something comes of that.
    pub(super) fn check_completion(&mut self) {
        let (states, rules) = (&self.outline.states, &self.outline.rules);
        let mut matters = vec![false; states.len()];
        let acting = rules.iter().filter(|it| !it.actions.is_empty() || !it.target.is_empty());
        for guard in acting.flat_map(|it| &it.guards) {
            if let Guard::Done(state) = guard {
                matters[*state] = true;
            }
        }
        for (position, state) in states.iter().enumerate() {
            let is_region = state.parent.is_some_and(|it| states[it].is_parallel);
            if state.parent.is_none_or(|it| matters[it]) && (is_region || state.passes_on) {
                matters[position] = true;
                if !is_region {
                    self.warn(
                        &state.name,
                        "in SCXML a finished state waits, and finishes nothing else",
                    );
                }
            }
        }
    }

    /// Warns of rules without input that are not `eager`, where it matters.
    pub(super) fn check_order(&mut self) {
        let (chart, rules) = (&self.chart, &self.outline.rules);
        let takes_raised = |it: &Transition| match &rules[it.at].trigger {
            tools::Trigger::AnyInput => !self.raised.is_empty(),
            tools::Trigger::Input(event) => self.raised.contains(event.as_str()),
            _ => false,
        };
        let is_late = |it: &&Transition| {
            let mut rivals = chart.company(it.source).flat_map(|it| &chart.states[it].transitions);
            let rule = &rules[it.at];
            rule.trigger == tools::Trigger::Nothing
                && !rule.is_eager
                && (chart.may_come_back(it) || rivals.any(takes_raised))
        };
        for position in Vec::from_iter(chart.transitions().filter(is_late).map(|it| it.at)) {
            self.warn(
                &rules[position].excerpt,
                "in SCXML this goes ahead of events, as if `eager`",
            );
        }
    }

    /// Warns of a rule for `a` that would take `a.b` too.
    pub(super) fn check_prefixes(&mut self) {
        let mut longer: HashMap<&str, Vec<&str>> = HashMap::new();
        for event in self.events.values() {
            matching(event)
                .skip(1)
                .filter(|&it| it != ANY)
                .for_each(|it| longer.entry(it).or_default().push(event));
        }
        let (chart, mut found) = (&self.chart, Vec::new());
        for transition in chart.transitions() {
            let inside = &chart.states[transition.source..chart.states[transition.source].end];
            let is_named = |event: &str| {
                let mut descriptors =
                    inside.iter().flat_map(|it| &it.transitions).flat_map(Transition::descriptors);
                descriptors.any(|it| it == event || it == ANY)
            };
            let events =
                transition.descriptors().iter().filter_map(|it| longer.get(it.as_str())).flatten();
            found.extend(
                events
                    .filter(|event| !is_named(event))
                    .min()
                    .map(|it| (transition.at, it.to_string())),
            );
        }
        for (position, event) in found {
            self.warn(
                &self.outline.rules[position].excerpt,
                &format!("in SCXML this also takes `{event}`"),
            );
        }
    }
}
