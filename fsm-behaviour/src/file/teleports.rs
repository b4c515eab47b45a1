//! Deciding where in a file each transition goes, so that loading it gives the same order.
//!
//! Loading adds `transitions`, then `teleports.all`, then the other teleports, and a state tries
//! its destinations in order of first mention. So a teleport can be written apart only if nothing
//! that must follow it is loaded before it.

use std::collections::VecDeque;

use indexmap::{IndexMap, IndexSet};

use crate::definition::{Definition, Exit};

/// Transitions by their indices.
pub(super) struct Layout {
    /// For each state, what goes under `transitions`.
    pub inline: Vec<Vec<usize>>,
    /// One copy of each teleport that goes under `all`.
    pub global: Vec<usize>,
    /// For each state, what goes under `teleports`.
    pub apart: Vec<Vec<usize>>,
}

/// The teleports of one state that are still to be placed.
struct Unplaced {
    /// By destination, in candidate order.
    groups: IndexMap<usize, VecDeque<usize>>,
    /// How many of these destinations have been mentioned.
    mentioned: usize,
}

impl Unplaced {
    /// The teleport to `to` that could be loaded next.
    fn next(&self, to: usize) -> Option<usize> {
        let (index, _, group) = self.groups.get_full(&to)?;
        group.front().copied().filter(|_| index <= self.mentioned)
    }

    fn take(&mut self, to: usize) {
        if let Some((index, _, group)) = self.groups.get_full_mut(&to) {
            group.pop_front();
            self.mentioned = self.mentioned.max(index + 1);
        }
    }
}

impl Layout {
    /// `same` says whether two transitions would be written alike.
    pub fn new(definition: &Definition, same: impl Fn(usize, usize) -> bool) -> Self {
        let (inline, mut unplaced): (Vec<_>, Vec<_>) =
            definition.exits.iter().map(|exits| split(definition, exits)).unzip();
        let groups = unplaced.iter().flat_map(|state| &state.groups);
        let destinations: IndexSet<usize> =
            groups.filter(|(_, group)| !group.is_empty()).map(|(to, _)| *to).collect();

        let mut global = Vec::new();
        loop {
            let before = global.len();
            for &to in &destinations {
                while let Some(teleport) = common(&unplaced, to, &same) {
                    global.push(teleport);
                    let sources = unplaced.iter_mut().enumerate().filter(|(from, _)| *from != to);
                    sources.for_each(|(_, state)| state.take(to));
                }
            }
            if global.len() == before {
                break;
            }
        }
        let rest = |state: Unplaced| state.groups.into_values().flatten().collect();
        Self { inline, global, apart: unplaced.into_iter().map(rest).collect() }
    }
}

/// The teleport to `to` that every other state could load next.
fn common(unplaced: &[Unplaced], to: usize, same: impl Fn(usize, usize) -> bool) -> Option<usize> {
    let sources = unplaced.iter().enumerate().filter(|(from, _)| *from != to);
    let mut teleports = sources.map(|(_, state)| state.next(to));
    let first = teleports.next()??;
    teleports.all(|other| other.is_some_and(|other| same(first, other))).then_some(first)
}

fn split(definition: &Definition, exits: &[Exit]) -> (Vec<usize>, Unplaced) {
    let is_ordinary = |exit: &Exit| !definition.transitions[exit.transition].teleport;
    let groups: Vec<&[Exit]> = exits.chunk_by(|a, b| a.to == b.to).collect();
    let mentioned =
        groups.iter().rposition(|group| group.iter().any(is_ordinary)).map_or(0, |last| last + 1);
    let mut inline = Vec::new();
    let mut unplaced = Unplaced { groups: IndexMap::new(), mentioned };
    for (index, group) in groups.into_iter().enumerate() {
        let last = group.iter().rposition(is_ordinary).unwrap_or(0);
        let (early, late) = group.split_at(if index < mentioned { last + 1 } else { 0 });
        inline.extend(early.iter().map(|exit| exit.transition));
        unplaced.groups.insert(group[0].to, late.iter().map(|exit| exit.transition).collect());
    }
    (inline, unplaced)
}
