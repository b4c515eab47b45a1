//! Flattening a chart with regions into steps between the configurations that it can reach.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::odometer::Odometer;
use super::space::{Events, Flattened, Move, Place, Space, number_events};
use crate::chart::configuration::Fired;
use crate::chart::enter::Recalled;
use crate::chart::{StateId, Statechart, TransitionId};
use crate::game::{Limits, Player};
use crate::graph::Graph;
use crate::route::Hierarchy;

/// A configuration, and a step that is tried, cost about this many of a plain game's edges.
const CONFIGURATION_COST: usize = 1000;
const STEP_COST: usize = 20;

/// `None` if the regions combine in too many ways.
pub(super) fn flatten(chart: &Statechart, limits: &Limits) -> Option<Flattened> {
    let counts = chart.measure(usize::saturating_mul, usize::saturating_add);
    let top = (0..counts.len()).filter(|&state| chart.nesting[state].parent.is_none());
    let most = top.fold(0, |sum: usize, state| sum.saturating_add(counts[state]));
    if most.saturating_sub(chart.states.len()) > limits.max_size / CONFIGURATION_COST {
        return None;
    }
    let mut product = Product {
        chart,
        events: number_events(chart),
        tried: vec![None; chart.states.len()],
        has_history: chart.histories(),
        memories: BTreeMap::new(),
        steps_left: limits.max_size / STEP_COST,
    };
    // What a history can hold is known only once its state has been left.
    loop {
        let flattened = product.search()?;
        if !product.remember(&flattened) {
            return Some(flattened);
        }
    }
}

struct Product<'a> {
    chart: &'a Statechart,
    events: Vec<Events>,
    /// What each leaf tries, once it has been active.
    tried: Vec<Option<Vec<TransitionId>>>,
    has_history: Vec<bool>,
    /// All that each history can hold.
    memories: BTreeMap<StateId, Vec<Vec<StateId>>>,
    steps_left: usize,
}

/// A transition that a leaf tries. Sorted, they stand as the leaves try them for each event.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Offer {
    event: usize,
    leaf: usize,
    turn: usize,
    transition: TransitionId,
}

impl Product<'_> {
    fn search(&mut self) -> Option<Flattened> {
        let chart = self.chart;
        let (mut space, mut graph) = (Space::default(), Graph::default());
        space.configurations.push(chart.first_leaves(&chart.start));
        let mut numbers = HashMap::from([(space.configurations[0].clone(), 0)]);
        while let Some(active) = space.configurations.get(graph.len()).cloned() {
            let place = place(chart, &active);
            let mut steps = if place.has_ended { Vec::new() } else { self.steps(&active)? };
            if steps.is_empty() {
                steps.push(Vec::new());
            }
            for step in steps {
                for leaves in self.outcomes(&active, &step)? {
                    graph.targets.push(*numbers.entry(leaves).or_insert_with_key(|leaves| {
                        space.configurations.push(leaves.clone());
                        space.configurations.len() as u32 - 1
                    }));
                    let transition = step.first().map(|fired| fired.transition);
                    space.moves.push(Move { transition, kept: 0 });
                    space.steps.push(step.clone());
                }
            }
            space.places.push(place);
            graph.close_vertex();
        }
        Some((space, graph))
    }

    /// The steps that can be taken: one for each timer, and for each event one for each way in
    /// which the guards can go.
    fn steps(&mut self, active: &[StateId]) -> Option<Vec<Vec<Fired>>> {
        let (chart, offers) = (self.chart, self.offers(active));
        self.steps_left = self.steps_left.checked_sub(offers.len() / STEP_COST)?;
        let (mut timers, mut offers): (Vec<_>, Vec<_>) =
            offers.into_iter().partition(|offer| chart[offer.transition].timer.is_some());
        timers.sort_unstable_by_key(|offer| offer.transition);
        timers.dedup_by_key(|offer| offer.transition);
        let alone = |offer: &Offer| chart.resolve(active, std::iter::once(offer.transition));
        let mut steps: Vec<_> = timers.iter().map(alone).collect();

        offers.sort_unstable();
        for own in offers.chunk_by(|a, b| a.event == b.event) {
            let mut rivals = own.to_vec();
            for &wider in &self.events[own[0].transition.0].wider {
                let from = offers.partition_point(|offer| offer.event < wider);
                rivals.extend(offers[from..].iter().take_while(|offer| offer.event == wider));
                rivals.sort_unstable_by_key(|offer| (offer.leaf, offer.turn));
            }
            let mut guards = Odometer::default();
            loop {
                self.steps_left = self.steps_left.checked_sub(1)?;
                steps.push(chart.resolve(active, picks(chart, &rivals, &mut guards)));
                if !guards.turn() {
                    break;
                }
            }
        }
        steps.retain(|step| step.iter().any(|fired| chart.is_move(fired.transition)));
        Some(steps)
    }

    fn offers(&mut self, active: &[StateId]) -> Vec<Offer> {
        let (chart, mut offers) = (self.chart, Vec::new());
        for (leaf, &state) in active.iter().enumerate() {
            let tried = self.tried[state.0].get_or_insert_with(|| chart.tried_in(state));
            for (turn, &transition) in tried.iter().enumerate() {
                if chart.is_enabled(transition, active) {
                    offers.push(Offer {
                        event: self.events[transition.0].own,
                        leaf,
                        turn,
                        transition,
                    });
                }
            }
        }
        let immediate = offers.iter().map(|it| it.transition).filter(|&id| chart.is_immediate(id));
        if let Some(immediate) = immediate.max_by_key(|&id| chart[id].eager) {
            let is_blocking = active.iter().any(|&leaf| chart[leaf].blocking);
            offers.retain(|offer| chart.may_precede(offer.transition, immediate, is_blocking));
        }
        offers
    }

    /// The leaves after a step, for all that the histories may hold.
    fn outcomes(&mut self, active: &[StateId], step: &[Fired]) -> Option<Vec<Vec<StateId>>> {
        let (chart, mut choices, mut outcomes) = (self.chart, Odometer::default(), Vec::new());
        loop {
            self.steps_left = self.steps_left.checked_sub(1)?;
            outcomes.push(chart.after(active, step, &mut |state| {
                // A state that is active has only just been left.
                let mut leaves = inside(chart, state, active);
                if leaves.is_empty() {
                    let known = self.memories.get(&state).map_or(&[][..], Vec::as_slice);
                    leaves = known.get(choices.choose(known.len() + 1)).map_or(&[], Vec::as_slice);
                }
                Recalled { leaves, may_be_unset: leaves.is_empty() }
            }));
            if !choices.turn() {
                outcomes.sort_unstable();
                outcomes.dedup();
                return Some(outcomes);
            }
        }
    }

    /// Notes how each state with a history is left, and tells whether any of that is new.
    fn remember(&mut self, (space, graph): &Flattened) -> bool {
        let chart = self.chart;
        let mut found = HashSet::new();
        for (vertex, active) in graph.vertices().zip(&space.configurations) {
            let states = active.iter().flat_map(|&leaf| chart.path(leaf));
            for state in states.filter(|state| self.has_history[state.0]) {
                let mut fired = space.steps[graph.edges(vertex)].iter().flatten();
                if fired.any(|fired| fired.replaces(chart, state)) {
                    found.insert((state, inside(chart, state, active)));
                }
            }
        }
        let is_new = found.len() > self.memories.values().map(Vec::len).sum();
        self.memories.clear();
        let mut found = Vec::from_iter(found);
        found.sort_unstable();
        for (state, leaves) in found {
            self.memories.entry(state).or_default().push(leaves.to_vec());
        }
        is_new
    }
}

/// What each leaf picks of `rivals`, with each guard as `guards` has it.
fn picks(
    chart: &Statechart,
    rivals: &[Offer],
    guards: &mut Odometer,
) -> impl Iterator<Item = TransitionId> {
    let mut tested: Vec<(TransitionId, bool)> = Vec::new();
    rivals.chunk_by(|a, b| a.leaf == b.leaf).filter_map(move |own| {
        own.iter().map(|offer| offer.transition).find(|&id| {
            let known = tested.iter().find(|(other, _)| *other == id).map(|&(_, holds)| holds);
            chart.always_takes(id)
                || known.unwrap_or_else(|| {
                    let holds = guards.choose(2) == 0;
                    tested.push((id, holds));
                    holds
                })
        })
    })
}

/// Those of the `active` leaves that `state` holds.
fn inside<'a>(chart: &Statechart, state: StateId, active: &'a [StateId]) -> &'a [StateId] {
    let first = active.partition_point(|&leaf| chart.position(leaf) < chart.position(state));
    &active[first..][..active[first..].partition_point(|&leaf| chart.holds(state, leaf))]
}

fn place(chart: &Statechart, active: &[StateId]) -> Place {
    let has_ended = chart.has_ended(active);
    let is_open = active.iter().any(|&leaf| chart.is_environment(leaf));
    Place {
        leaf: active[0],
        owner: if is_open { Player::Environment } else { Player::Controller },
        priority: active.iter().map(|&leaf| chart.priority_if(leaf, has_ended)).max().unwrap_or(0),
        has_ended,
        is_reachable: true,
    }
}
