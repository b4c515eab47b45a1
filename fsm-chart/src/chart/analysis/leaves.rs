//! Flattening a chart into moves from leaf to leaf.
//!
//! With regions, a play follows one of them, and the others are taken to do whatever they might.

use std::collections::HashMap;

use super::neighbours::Neighbours;
use super::space::{Events, Flattened, Move, Place, Space, number_events};
use crate::chart::enter::{Entry, Recalled};
use crate::chart::{StateId, Statechart, TransitionId};
use crate::game::{GameError, Limits, Player};
use crate::graph::Graph;
use crate::route::Hierarchy;

/// `followed` says for each state whether plays go there; without it they go to every region.
pub(super) fn flatten(
    chart: &Statechart,
    limits: &Limits,
    followed: Option<&[bool]>,
) -> Result<Flattened, GameError> {
    let is_followed = |leaf: &StateId| followed.is_none_or(|followed| followed[leaf.0]);
    let all = (0..chart.states.len()).map(StateId);
    let leaves: Vec<_> = all.filter(|&it| chart.is_leaf(it)).filter(is_followed).collect();
    let mut vertices = vec![None; chart.states.len()];
    for (vertex, leaf) in leaves.iter().enumerate() {
        vertices[leaf.0] = Some(vertex as u32);
    }
    let starts: Vec<_> =
        chart.first_leaves(&chart.start).iter().filter_map(|leaf| vertices[leaf.0]).collect();
    let (events, resumable) = (number_events(chart), HashMap::new());
    let mut flattener =
        Flattener { chart, limits, leaves: &leaves, vertices, events, resumable, neighbours: None };

    // History leads to a leaf that was active before, so what is reachable comes first. A shallow
    // one enters the child afresh, which may reach more.
    let (mut graph, mut moves) = flattener.moves()?;
    let mut search = graph.search(&starts);
    let has_history = chart.histories();
    let mut is_stale = has_history.contains(&true) || chart.has_regions;
    while is_stale {
        let reached: Vec<_> = search.order.iter().map(|&vertex| leaves[vertex as usize]).collect();
        flattener.resumable.clear();
        for &leaf in &reached {
            for state in chart.path(leaf).filter(|state| has_history[state.0]) {
                flattener.resumable.entry(state).or_default().push(leaf);
            }
        }
        if chart.has_regions {
            flattener.neighbours = Some(Neighbours::new(chart));
        }
        (graph, moves) = flattener.moves()?;
        search = graph.search(&starts);
        is_stale = search.order.len() > reached.len();
    }
    let places = graph.vertices().map(|vertex| flattener.place(vertex, search.reached(vertex)));
    Ok((Space { places: places.collect(), moves, start: starts[0], ..Space::default() }, graph))
}

struct Flattener<'a> {
    chart: &'a Statechart,
    limits: &'a Limits,
    leaves: &'a [StateId],
    /// The vertex of each state that has one.
    vertices: Vec<Option<u32>>,
    events: Vec<Events>,
    /// The leaves that each state's history can hold.
    resumable: HashMap<StateId, Vec<StateId>>,
    neighbours: Option<Neighbours<'a>>,
}

impl Flattener<'_> {
    fn place(&self, vertex: u32, is_reachable: bool) -> Place {
        let (chart, leaf) = (self.chart, self.leaves[vertex as usize]);
        let has_ended = chart.may_end(leaf);
        let (mut owner, mut priority) = (chart.owner(leaf), chart.priority_if(leaf, has_ended));
        // A region is blamed only for what no other can put right.
        if let Some(neighbours) = &self.neighbours {
            priority = priority.max(neighbours.highest_even_priority(leaf));
            if chart.is_final(leaf) || neighbours.exits(leaf).next().is_some() {
                owner = Player::Controller;
            }
        }
        Place { leaf, owner, priority, has_ended, is_reachable }
    }

    fn moves(&self) -> Result<(Graph, Vec<Move>), GameError> {
        let chart = self.chart;
        // For each event, the last leaf in which a transition was found that always takes it.
        let mut taken_in = vec![None; chart.transitions.len()];
        let (mut graph, mut moves, mut entered) = (Graph::default(), Vec::new(), Vec::new());
        for (vertex, &leaf) in self.leaves.iter().enumerate() {
            let first_move = moves.len();
            for id in self.transitions(leaf, &mut taken_in) {
                self.push_targets(leaf, id, &mut entered, &mut graph.targets);
                let kept = match chart.entered(id) {
                    Some(_) => self.domain(id, leaf).map_or(0, |it| chart.depth(it) + 1),
                    None => chart.depth(leaf) + 1,
                };
                moves.resize(graph.targets.len(), Move { transition: Some(id), kept });
                self.limits.admit(graph.size())?;
            }
            if moves.len() == first_move || chart.may_end(leaf) {
                graph.targets.push(vertex as u32);
                moves.push(Move { transition: None, kept: chart.depth(leaf) });
            }
            graph.close_vertex();
        }
        self.limits.admit(graph.size())?;
        Ok((graph, moves))
    }

    fn domain(&self, id: TransitionId, leaf: StateId) -> Option<StateId> {
        self.chart.domain(id, |state| self.chart.holds(state, leaf))
    }

    /// The transitions that are moves in `leaf`.
    fn transitions(&self, leaf: StateId, taken_in: &mut [Option<StateId>]) -> Vec<TransitionId> {
        let (chart, mut found) = (self.chart, self.chart.candidates(leaf));
        let is_in_region = chart.is_in_region(leaf);
        // Whether a state has finished, or a teleport is in its goals, may rest on other regions.
        let is_certain = |id: TransitionId| {
            let may_be_there = || {
                chart.links[id.0].source.is_none()
                    && chart.entered(id).is_some_and(|it| chart.is_in_region(it))
            };
            !is_in_region || (chart[id].awaits.is_empty() && !may_be_there())
        };
        // Other transitions without an event are taken to wait for their turn.
        let immediate = found.iter().copied().find(|&id| {
            (chart[id].eager || !chart[id].awaits.is_empty())
                && chart.is_immediate(id)
                && is_certain(id)
        });
        found.retain(|&id| {
            let events = &self.events[id.0];
            let is_gone = |&event: &usize| taken_in[event] == Some(leaf);
            let is_taken = (is_gone(&events.own) || events.wider.iter().any(is_gone))
                && chart[id].timer.is_none();
            let is_late =
                immediate.is_some_and(|it| !chart.may_precede(id, it, chart[leaf].blocking));
            if is_late || (is_taken && !(is_in_region && self.is_shared(id, leaf))) {
                return false;
            }
            if chart.always_takes(id) && is_certain(id) {
                taken_in[events.own] = Some(leaf);
            }
            chart.is_move(id)
        });
        if let Some(neighbours) = &self.neighbours {
            found.extend(neighbours.exits(leaf));
        }
        found
    }

    /// Whether another region tries a transition of `leaf` too.
    fn is_shared(&self, id: TransitionId, leaf: StateId) -> bool {
        let chart = self.chart;
        let mut inside = chart.path(leaf).skip(1).filter(|&state| chart[state].parallel);
        chart.links[id.0].source.is_none_or(|source| inside.any(|it| chart.holds(source, it)))
    }

    fn push_targets(
        &self,
        leaf: StateId,
        id: TransitionId,
        entered: &mut Vec<StateId>,
        targets: &mut Vec<u32>,
    ) {
        let (chart, goals) = (self.chart, self.chart.goals(id));
        let only = match goals {
            [] => Some(leaf),
            [goal] if chart.is_leaf(goal.state) && !chart.has_regions => Some(goal.state),
            _ => None,
        };
        if let Some(only) = only {
            return targets.extend(self.vertices[only.0]);
        }
        let own = [leaf];
        let memory = &mut |state| match self.resumable.get(&state) {
            // Leaving the parent is what sets its history, so from inside it leads straight back.
            _ if chart.holds(state, leaf) => Recalled { leaves: &own, may_be_unset: false },
            Some(leaves) => Recalled { leaves, may_be_unset: true },
            None => Recalled::UNSET,
        };
        Entry { chart, memory, leaves: entered }.run(self.domain(id, leaf), goals);
        entered.sort_unstable();
        entered.dedup();
        targets.extend(entered.drain(..).filter_map(|leaf| self.vertices[leaf.0]));
    }
}
