//! A chart as a diagram.

use std::collections::HashMap;

use super::{Source, StateId, Statechart, Target, Transition, TransitionId};
use crate::Payoff;
use crate::diagram::{Diagram, Edge, Node, NodeId, Shape};
use crate::route::Hierarchy;

impl Statechart {
    /// The chart as a diagram, with the `losing` states marked in red.
    pub fn diagram(&self, losing: &[StateId]) -> Diagram {
        let mut drawing = Drawing::of_states(self, losing);
        for index in 0..self.transitions.len() {
            drawing.add_transition(TransitionId(index));
        }
        drawing.diagram
    }
}

struct Drawing<'a> {
    chart: &'a Statechart,
    diagram: Diagram,
    nodes: HashMap<StateId, NodeId>,
    /// The small `*` and `H` nodes, by the state that holds them.
    marks: HashMap<(Option<StateId>, &'static str), NodeId>,
}

impl<'a> Drawing<'a> {
    fn of_states(chart: &'a Statechart, losing: &[StateId]) -> Self {
        let mut is_losing = vec![false; chart.states.len()];
        for state in losing {
            is_losing[state.0] = true;
        }
        let mut diagram = Diagram::new(&chart.name);
        let mut nodes = HashMap::new();
        for state in chart.parents_first() {
            let node = Node {
                id: Some(state.0),
                parent: chart.nesting[state.0].parent.map(|parent| nodes[&parent]),
                is_final: chart.is_final(state),
                filled: chart[state].blocking,
                environment: chart.is_environment(state),
                losing: is_losing[state.0],
                ..Node::new(state_label(chart, state))
            };
            nodes.insert(state, diagram.node(node));
        }
        diagram.start = Some(nodes[&chart.start]);
        Self { chart, diagram, nodes, marks: HashMap::new() }
    }

    fn add_transition(&mut self, id: TransitionId) {
        let chart = self.chart;
        let link = &chart.links[id.0];
        let from = match (&link.source, chart.entered(id)) {
            // It is a line of the state's label.
            (Source::State(_), None) => return,
            (Source::Anywhere, _) => self.mark(None, "*"),
            // An arrow from a frame to its own inside needs somewhere to start.
            (&Source::State(source), Some(target))
                if chart.holds(source, target) && !chart.is_leaf(source) =>
            {
                self.mark(Some(source), "*")
            }
            (Source::State(source), _) => self.nodes[source],
        };
        let to = match link.target {
            Target::History(parent) if !chart.is_leaf(parent) => self.mark(Some(parent), "H"),
            Target::State(state) | Target::History(state) => self.nodes[&state],
            Target::Internal => from,
        };
        self.diagram.edge(Edge {
            id: Some(id.0),
            faint: link.source == Source::Anywhere,
            timer: chart[id].timer.is_some(),
            ..Edge::new(from, to, transition_label(&chart[id], "\n"))
        });
    }

    fn mark(&mut self, parent: Option<StateId>, text: &'static str) -> NodeId {
        let id = self.chart.states.len() + self.marks.len();
        *self.marks.entry((parent, text)).or_insert_with(|| {
            let parent = parent.map(|parent| self.nodes[&parent]);
            self.diagram.node(Node { id: Some(id), parent, shape: Shape::Mark, ..Node::new(text) })
        })
    }
}

fn state_label(chart: &Statechart, id: StateId) -> String {
    let state = &chart[id];
    let mut lines = vec![state.name.clone()];
    lines.extend(state.action.iter().map(|action| format!("proposes {action}")));
    lines.extend(state.priority.map(|priority| format!("priority {priority}")));
    if state.payoff != Payoff::default() {
        lines.push(format!("payoff {}", state.payoff));
    }
    lines.extend_from_slice(&state.notes);
    let own = chart.nesting[id.0].transitions.iter().map(|&id| &chart[id]);
    let internal = own.filter(|transition| transition.target == Target::Internal);
    lines.extend(internal.map(|transition| transition_label(transition, " ")));
    lines.join("\n")
}

/// `event [guard] / action`, as in UML.
fn transition_label(transition: &Transition, separator: &str) -> String {
    let event = Some(transition.event.clone()).filter(|event| !event.is_empty());
    let guard = transition.guard.as_ref().map(|guard| format!("[{guard}]"));
    let action = transition.action.as_ref().map(|action| format!("/ {action}"));
    [event, guard, action].into_iter().flatten().collect::<Vec<_>>().join(separator)
}
