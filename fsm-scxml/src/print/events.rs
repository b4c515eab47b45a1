//! Which events a script declares, and which of them each transition takes.
//!
//! Each descriptor is an event, which also stands for all longer names that have none of their own.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::Page;
use crate::chart::{ANY, Action, Chart, StateId, Transition, matching};
use crate::names::{self, Variant, spelled};
use crate::note::Offset;

/// Items of one kind, in the order in which the document names them.
pub(super) struct Items<'a> {
    list: Vec<(&'a str, Offset, Variant)>,
    positions: BTreeMap<&'a str, usize>,
}

pub(super) struct Events<'a> {
    chart: &'a Chart,
    pub inputs: Items<'a>,
    pub outputs: Items<'a>,
    /// The name of the output that `<log>` becomes, if there is one.
    pub log: Option<&'a str>,
    /// For each state and descriptor, the position of its first transition without a condition.
    certain: HashMap<(StateId, &'a str), usize>,
}

impl<'a> Items<'a> {
    fn new(names: impl Iterator<Item = (&'a str, Offset)>) -> Self {
        let mut seen = HashSet::new();
        let mut names: Vec<_> = names.filter(|(name, _)| seen.insert(*name)).collect();
        names.sort_by_key(|(name, _)| *name == ANY);
        let variants = names::variants(names.iter().map(|(name, _)| *name), "Other");
        let positions = names.iter().enumerate().map(|(index, it)| (it.0, index)).collect();
        let list = names.into_iter().zip(variants).map(|((name, at), it)| (name, at, it)).collect();
        Self { list, positions }
    }

    pub fn variant(&self, name: &str) -> &str {
        &self.list[self.positions[name]].2.name
    }
}

impl<'a> Events<'a> {
    pub fn new(chart: &'a Chart) -> Self {
        let (mut taken, mut certain) = (Vec::new(), HashMap::new());
        for state in &chart.states {
            for (index, transition) in state.transitions.iter().enumerate() {
                for descriptor in transition.descriptors() {
                    taken.push((descriptor.as_str(), transition.at));
                    if transition.condition.is_none() {
                        certain.entry((transition.source, descriptor.as_str())).or_insert(index);
                    }
                }
            }
        }
        taken.sort_by_key(|(_, at)| *at);
        let actions = chart.actions();
        let emitted = actions.iter().filter_map(|action| match action {
            Action::Emit(name) => Some(name.as_str()),
            _ => None,
        });
        let emitted: Vec<_> = emitted.collect();
        // The name of an event has no space, so one of these is free.
        let log = ["Log", "Log line"].into_iter().find(|name| !emitted.contains(name));
        let log = log.filter(|_| actions.iter().any(|it| matches!(it, Action::Log(_))));
        Self {
            chart,
            inputs: Items::new(taken.into_iter().chain(chart.raised().map(|name| (name, 0)))),
            outputs: Items::new(log.into_iter().chain(emitted).map(|name| (name, 0))),
            log,
            certain,
        }
    }

    /// The events for the transition at `index` in its state, less those that never get that far.
    pub fn taken_by(&self, transition: &'a Transition, index: usize) -> Vec<&'a str> {
        let (mut events, mut seen) = (Vec::new(), HashSet::new());
        for descriptor in transition.descriptors() {
            let (first, end) = (format!("{descriptor}."), format!("{descriptor}/"));
            let range = (std::ops::Bound::Included(&*first), std::ops::Bound::Excluded(&*end));
            let longer = self.inputs.positions.range::<str, _>(range).map(|(name, _)| *name);
            events.extend(
                [descriptor.as_str()].into_iter().chain(longer).filter(|it| seen.insert(*it)),
            );
        }
        let is_left = |event: &&str| !self.is_taken(transition.source, index, event);
        // A transition that can never fire stays whole, for the compiler to warn of.
        if events.len() > 1 && events.iter().any(is_left) {
            events.retain(is_left);
        }
        events
    }

    /// Whether the states inside `state`, or its transitions before `index`, always take the event.
    fn is_taken(&self, state: StateId, index: usize, event: &str) -> bool {
        let children = &self.chart.states[state].children;
        matching(event).any(|it| self.certain.get(&(state, it)).is_some_and(|&first| first < index))
            || (!children.is_empty()
                && children.iter().all(|&it| self.is_taken(it, usize::MAX, event)))
    }

    pub fn declare(&self, page: &mut Page) {
        if !self.inputs.list.is_empty() || !self.outputs.list.is_empty() {
            page.heading("Events");
        }
        for (kind, items) in [("event", &self.inputs), ("out", &self.outputs)] {
            for (name, at, variant) in &items.list {
                let mut line = format!("{kind}:{}", spelled(name));
                if kind == "out" && self.log == Some(name) {
                    line += "(text: &'static str)";
                }
                if variant.is_given {
                    line += &format!("[rust = {}]", variant.name);
                }
                if kind == "event" && *name == ANY {
                    line += "  // any event that has no name here";
                }
                page.at(*at).line(1, &line);
            }
        }
    }
}
