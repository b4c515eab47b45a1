//! Flattening a chart into moves from leaf to leaf.

use std::collections::HashMap;

use crate::chart::{StateId, Statechart, Target, Timer, TransitionId};
use crate::game::{GameError, Limits};
use crate::graph::Graph;
use crate::route::Hierarchy;

/// What an edge of the chart's game stands for.
#[derive(Clone, Copy, Debug)]
pub(super) struct Move {
    /// `None` for the self-loop of a leaf with no way out.
    pub transition: Option<TransitionId>,
    /// How many of the active states, from the outside, are not left.
    pub kept: usize,
}

/// The chart with a vertex for each leaf.
pub(super) struct Flat {
    pub leaves: Vec<StateId>,
    pub graph: Graph,
    pub moves: Vec<Move>,
    pub start: u32,
    /// Whether the start leads to each leaf.
    pub reachable: Vec<bool>,
}

pub(super) fn flatten(chart: &Statechart, limits: &Limits) -> Result<Flat, GameError> {
    let is_leaf = |state: &StateId| chart.is_leaf(*state);
    let leaves: Vec<_> = (0..chart.states.len()).map(StateId).filter(is_leaf).collect();
    let mut vertices = vec![0; chart.states.len()];
    for (vertex, leaf) in leaves.iter().enumerate() {
        vertices[leaf.0] = vertex as u32;
    }
    let mut flattener =
        Flattener { chart, limits, leaves: &leaves, vertices, resumable: HashMap::new() };
    let start = flattener.vertices[chart.start().0];

    // History leads to a first child or to a leaf that was active before, so the first children
    // alone decide what is reachable. Then it may lead to any leaf that is.
    let (mut graph, mut moves) = flattener.moves()?;
    let search = graph.search(&[start]);
    let reachable: Vec<_> = graph.vertices().map(|vertex| search.reached(vertex)).collect();
    if chart.links.iter().any(|link| matches!(link.target, Target::History(_))) {
        for &vertex in &search.order {
            for state in chart.path(leaves[vertex as usize]) {
                flattener.resumable.entry(state).or_default().push(vertex);
            }
        }
        (graph, moves) = flattener.moves()?;
    }
    Ok(Flat { leaves, graph, moves, start, reachable })
}

struct Flattener<'a> {
    chart: &'a Statechart,
    limits: &'a Limits,
    leaves: &'a [StateId],
    /// The vertex of each state that is a leaf.
    vertices: Vec<u32>,
    /// The leaves that each state's history can hold.
    resumable: HashMap<StateId, Vec<u32>>,
}

impl Flattener<'_> {
    fn moves(&self) -> Result<(Graph, Vec<Move>), GameError> {
        let chart = self.chart;
        let events = number_events(chart);
        // For each event, the last leaf in which a transition was found that always takes it.
        let mut taken_in = vec![None; chart.transitions.len()];
        let (mut graph, mut moves) = (Graph::default(), Vec::new());
        for &leaf in self.leaves {
            let first_move = moves.len();
            for id in chart.candidates(leaf) {
                let transition = &chart[id];
                let is_hidden = match transition.timer {
                    // It fires once and changes nothing, so it is no loop.
                    Some(Timer::Timeout) => chart.entered(id).is_none(),
                    Some(_) => false,
                    None => events[id.0].iter().any(|&event| taken_in[event] == Some(leaf)),
                };
                if is_hidden {
                    continue;
                }
                if transition.timer.is_none() && transition.guard.is_none() {
                    taken_in[events[id.0][0]] = Some(leaf);
                }
                if transition.defers || transition.runs_out {
                    continue;
                }
                self.push_targets(leaf, id, &mut graph.targets);
                let kept = chart.route(id).map_or(chart.depth(leaf) + 1, |it| it.kept(leaf));
                moves.resize(graph.targets.len(), Move { transition: Some(id), kept });
                self.limits.admit(graph.size())?;
            }
            if moves.len() == first_move {
                graph.targets.push(self.vertices[leaf.0]);
                moves.push(Move { transition: None, kept: chart.depth(leaf) });
            }
            graph.close_vertex();
        }
        self.limits.admit(graph.size())?;
        Ok((graph, moves))
    }

    fn push_targets(&self, leaf: StateId, id: TransitionId, targets: &mut Vec<u32>) {
        let first = self.vertices[self.chart.first_leaf(self.chart.entered(id).unwrap_or(leaf)).0];
        let resumed = match self.chart.links[id.0].target {
            // Leaving the parent is what sets its history, so from inside it leads straight back.
            Target::History(parent) if self.chart.holds(parent, leaf) => {
                Some(std::slice::from_ref(&self.vertices[leaf.0]))
            }
            Target::History(parent) => self.resumable.get(&parent).map(Vec::as_slice),
            _ => None,
        };
        targets.extend_from_slice(resumed.unwrap_or(&[first]));
    }
}

/// For each transition, a number for its event and then for each wider one that some transition
/// has. So no text is hashed again for each leaf.
fn number_events(chart: &Statechart) -> Vec<Vec<usize>> {
    let mut numbers = HashMap::new();
    for (index, transition) in chart.transitions.iter().enumerate() {
        numbers.entry(&transition.event).or_insert(index);
    }
    let numbered = chart.transitions.iter().map(|transition| {
        let events = std::iter::once(&transition.event).chain(&transition.part_of);
        events.filter_map(|event| numbers.get(event).copied()).collect()
    });
    numbered.collect()
}
