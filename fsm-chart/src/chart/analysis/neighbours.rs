//! What the regions beside a leaf may do, where each region is checked by itself.

use std::collections::HashMap;

use crate::chart::{StateId, Statechart, TransitionId};
use crate::route::Hierarchy;

pub(super) struct Neighbours<'a> {
    chart: &'a Statechart,
    /// For each region, transitions inside it that leave its parallel state: one for each way out.
    exits: HashMap<StateId, Vec<TransitionId>>,
    /// For each state, the highest even priority of a leaf inside.
    highest_even: Vec<u32>,
}

impl<'a> Neighbours<'a> {
    pub fn new(chart: &'a Statechart) -> Self {
        let mut exits: HashMap<_, Vec<TransitionId>> = HashMap::new();
        for id in (0..chart.transitions.len()).map(TransitionId) {
            let (Some(source), Some(route)) = (chart.links[id.0].source, chart.route(id)) else {
                continue;
            };
            let is_left = |region| {
                chart.parent(region).is_some_and(|it| chart[it].parallel && route.always_leaves(it))
            };
            for region in chart.path(source).filter(|&region| is_left(region)) {
                let known = exits.entry(region).or_default();
                if known.last().is_none_or(|&last| chart.goals(last) != chart.goals(id)) {
                    known.push(id);
                }
            }
        }
        let mut highest_even = vec![0; chart.states.len()];
        for leaf in (0..chart.states.len()).map(StateId).filter(|&it| chart.is_leaf(it)) {
            let priority = chart.priority(leaf);
            for state in chart.path(leaf).filter(|_| priority.is_multiple_of(2)) {
                highest_even[state.0] = priority.max(highest_even[state.0]);
            }
        }
        Self { chart, exits, highest_even }
    }

    /// The transitions of other regions that leave `leaf`.
    pub fn exits(&self, leaf: StateId) -> impl Iterator<Item = TransitionId> {
        self.beside(leaf).filter_map(|region| self.exits.get(&region)).flatten().copied()
    }

    pub fn highest_even_priority(&self, leaf: StateId) -> u32 {
        self.beside(leaf).map(|region| self.highest_even[region.0]).max().unwrap_or(0)
    }

    fn beside(&self, leaf: StateId) -> impl Iterator<Item = StateId> {
        let chart = self.chart;
        let parallel = chart.path(leaf).filter(|&state| chart[state].parallel);
        let regions = parallel.flat_map(|state| &chart.nesting[state.0].children);
        regions.copied().filter(move |&region| !chart.holds(region, leaf))
    }
}

impl Statechart {
    /// Ways to follow one region of each parallel state, which between them follow all. Each says
    /// of each state whether it is followed.
    pub(super) fn threads(&self) -> impl Iterator<Item = Vec<bool>> {
        let (order, widths) =
            (self.parents_first(), self.measure(usize::saturating_add, usize::max));
        (0..widths.iter().copied().max().unwrap_or(1)).map(move |thread| {
            // For each state that is followed, which of its own threads is.
            let mut threads = vec![None; self.states.len()];
            for &state in &order {
                let own =
                    if self.parent(state).is_none() { Some(thread) } else { threads[state.0] };
                let Some(own) = own else { continue };
                threads[state.0] = Some(own);
                let mut rest = Some(own % widths[state.0]);
                for child in &self.nesting[state.0].children {
                    if self[state].parallel {
                        threads[child.0] = rest.filter(|&rest| rest < widths[child.0]);
                        rest = rest.and_then(|rest| rest.checked_sub(widths[child.0]));
                    } else {
                        threads[child.0] = rest;
                    }
                }
            }
            threads.iter().map(Option::is_some).collect()
        })
    }

    /// A number for each state: 1 for a leaf, and else its children's, combined in one way if it is
    /// parallel and in the other if not.
    pub(super) fn measure(
        &self,
        regions: fn(usize, usize) -> usize,
        alternatives: fn(usize, usize) -> usize,
    ) -> Vec<usize> {
        let mut measures = vec![1; self.states.len()];
        for state in self.parents_first().into_iter().rev() {
            let children = self.nesting[state.0].children.iter().map(|child| measures[child.0]);
            let combine = if self[state].parallel { regions } else { alternatives };
            measures[state.0] = children.reduce(combine).unwrap_or(1);
        }
        measures
    }
}
