//! Transitions, those of `<initial>` and `<history>` too, and their targets.

use super::{Element, Reader};
use crate::chart::{
    ANY, Action, DefaultTransition, HistoryId, StateId, Target, Transition, Trigger,
};

/// The targets and the actions of a default transition.
type Parts = (Vec<Target>, Vec<Action>);

impl<'a> Reader<'a, '_> {
    pub(super) fn transition(&mut self, element: Element<'a>, source: StateId) {
        if ["event", "cond", "target"].iter().all(|name| element.value(name).is_none()) {
            self.notes.error(element.at(), "a transition needs an `event`, a `cond` or a `target`");
        }
        let transition = Transition {
            source,
            trigger: element.value("event").map_or(Trigger::Nothing, descriptors),
            condition: self.condition(element).if_any(),
            actions: self.block(element, source),
            targets: self.targets(element, "target"),
            is_internal: self.choice(element, "type", ["external", "internal"]),
            comments: element.all_comments(),
            at: element.at(),
        };
        self.chart.states[source].transitions.push(transition);
    }

    /// In document order.
    pub(super) fn targets(&mut self, element: Element<'a>, attribute: &str) -> Vec<Target> {
        let at = element.at_attribute(attribute);
        let mut found = Vec::new();
        for id in element.value(attribute).unwrap_or_default().split_whitespace() {
            match self.by_id.get(id) {
                Some(&target) => found.push((self.chart.anchor(target), target, id)),
                None => self.notes.error(at, format!("there is no state `{id}`")),
            }
        }
        found.sort();
        found.dedup();
        // In this order, it is enough that neighbours are in different regions.
        for pair in found.windows(2).filter(|it| !self.chart.are_concurrent(it[0].0, it[1].0)) {
            let (first, second) = (pair[0].2, pair[1].2);
            let message =
                format!("the targets `{first}` and `{second}` are not in different regions");
            self.notes.error(at, message);
        }
        found.into_iter().map(|(_, target, _)| target).collect()
    }

    pub(super) fn initial(&mut self, element: Element<'a>, state: StateId) {
        element.check(self.notes);
        self.chart.states[state].comments.extend(element.all_comments());
        let parts = self.default_transition(element, state);
        if parts.0.is_empty() {
            self.notes.error(element.at(), "`<initial>` needs a transition with a target");
        }
        self.set_initial(state, parts, element);
    }

    pub(super) fn set_initial(&mut self, state: StateId, parts: Parts, element: Element<'a>) {
        if parts.0.is_empty() {
            return;
        }
        if !self.chart.states[state].initial.targets.is_empty() {
            self.notes.error(element.at(), "this state has an initial state already");
        }
        self.chart.states[state].initial = self.inside(state, parts, element);
    }

    pub(super) fn fill_history(&mut self, element: Element<'a>, history: HistoryId) {
        element.check(self.notes);
        let parent = self.chart.histories[history].parent;
        if self.chart.states[parent].children.is_empty() {
            self.notes.error(element.at(), "a history needs a parent with states in it");
        }
        let parts = self.default_transition(element, parent);
        self.chart.histories[history].default = self.inside(parent, parts, element);
    }

    fn default_transition(&mut self, holder: Element<'a>, state: StateId) -> Parts {
        let mut transitions = holder.children().filter(|it| it.name() == Some("transition"));
        let Some(element) = transitions.next() else { return Parts::default() };
        let name = holder.local_name();
        if let Some(second) = transitions.next() {
            self.notes.error(second.at(), format!("`<{name}>` may have only one transition"));
        }
        for attribute in ["event", "cond"].into_iter().filter(|it| element.value(it).is_some()) {
            let message = format!("the transition of `<{name}>` cannot have `{attribute}`");
            self.notes.error(element.at_attribute(attribute), message);
        }
        (self.targets(element, "target"), self.block(element, state))
    }

    fn inside(&mut self, state: StateId, parts: Parts, element: Element<'a>) -> DefaultTransition {
        let (targets, actions) = parts;
        let is_own_history =
            matches!(targets[..], [it @ Target::History(_)] if self.chart.anchor(it) == state);
        if !is_own_history && !self.chart.holds_all(state, &targets) {
            let message =
                format!("this must lead to a state inside `{}`", self.chart.states[state].id);
            self.notes.error(element.at(), message);
        }
        DefaultTransition { targets, actions, at: element.at() }
    }
}

fn descriptors(list: &str) -> Trigger {
    let stems = list.split_whitespace().map(|descriptor| {
        let stem = descriptor.strip_suffix(".*").or_else(|| descriptor.strip_suffix('.'));
        Some(stem.unwrap_or(descriptor)).filter(|stem| !stem.is_empty()).unwrap_or(ANY)
    });
    let stems: Vec<_> = stems.map(str::to_owned).collect();
    Trigger::Events(if stems.iter().any(|it| it == ANY) { vec![ANY.to_owned()] } else { stems })
}
