//! A chart as a diagram.

use std::collections::HashMap;

use super::{Goal, History, StateId, Statechart, Target, Transition, TransitionId};
use crate::Payoff;
use crate::diagram::{Diagram, Edge, Node, NodeId, Shape};
use crate::route::Hierarchy;

impl Statechart {
    /// The chart as a diagram, with the `losing` states marked in red.
    pub fn diagram(&self, losing: &[StateId]) -> Diagram {
        let mut drawing = Drawing::of_states(self, losing);
        drawing.diagram.start = Some(drawing.target(&self.start, None));
        for (index, state) in
            self.nesting.iter().enumerate().filter(|it| !it.1.starts_in.is_empty())
        {
            let (frame, first) = (
                drawing.nodes[&StateId(index)],
                drawing.target(&state.starts_in, Some(StateId(index))),
            );
            drawing.diagram.start_in(frame, first);
        }
        for index in 0..self.transitions.len() {
            drawing.add_transition(TransitionId(index));
        }
        drawing.diagram
    }
}

/// A small node for any state or for a history: the state that holds it, its text and its default.
type Mark<'a> = (Option<StateId>, &'static str, &'a [Goal<StateId>]);

struct Drawing<'a> {
    chart: &'a Statechart,
    diagram: Diagram,
    nodes: HashMap<StateId, NodeId>,
    marks: HashMap<Mark<'a>, NodeId>,
    /// How many nodes there are that are no states, and how many edges that are no transitions.
    extras: (usize, usize),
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
            let add = if chart[state].parallel { Diagram::parallel } else { Diagram::node };
            nodes.insert(state, add(&mut diagram, node));
        }
        Self { chart, diagram, nodes, marks: HashMap::new(), extras: (0, 0) }
    }

    fn add_transition(&mut self, id: TransitionId) {
        let (chart, goals) = (self.chart, self.chart.goals(id));
        let source = chart.links[id.0].source;
        let inner_source =
            source.filter(|&it| chart.route(id).is_some_and(|route| !route.always_leaves(it)));
        let from = match source {
            // It is a line of the state's label.
            Some(_) if goals.is_empty() => return,
            None => self.mark(None, "*", &[]),
            // An arrow from a frame to its own inside needs somewhere to start.
            Some(source) if chart.holds(source, goals[0].state) && !chart.is_leaf(source) => {
                self.mark(Some(source), "*", &[])
            }
            Some(source) => self.nodes[&source],
        };
        let to = if goals.is_empty() { from } else { self.target(goals, inner_source) };
        self.diagram.edge(Edge {
            id: Some(id.0),
            faint: source.is_none(),
            timer: chart[id].timer.is_some(),
            ..Edge::new(from, to, transition_label(&chart[id], "\n"))
        });
    }

    /// The node at which an arrow to `goals` ends: a state, a history or a fork. The arrow starts
    /// inside `frame`, and so does the fork.
    fn target(&mut self, goals: &'a [Goal<StateId>], frame: Option<StateId>) -> NodeId {
        let (chart, first) = (self.chart, &goals[0]);
        if goals.len() > 1 {
            // Outside the parallel frame, its arrows need not cross a region.
            let holds_all = |&it: &StateId| {
                Some(it) == frame
                    || !chart[it].parallel && goals.iter().all(|goal| chart.holds(it, goal.state))
            };
            let node = self.extra_node(chart.path(first.state).find(holds_all), "");
            let fork = self.diagram.fork(node);
            goals.chunks(1).for_each(|goal| self.lead_on(fork, goal, None));
            return fork;
        }
        let text = match first.history.filter(|_| !chart.is_leaf(first.state)) {
            None => return self.nodes[&first.state],
            Some(History::Deep) => "H*",
            Some(History::Shallow) => "H",
            Some(History::Resume) => "R",
        };
        self.mark(Some(first.state), text, &first.default)
    }

    fn mark(
        &mut self,
        parent: Option<StateId>,
        text: &'static str,
        default: &'a [Goal<StateId>],
    ) -> NodeId {
        if let Some(&mark) = self.marks.get(&(parent, text, default)) {
            return mark;
        }
        let node = self.extra_node(parent, text);
        let mark = self.diagram.node(node);
        self.marks.insert((parent, text, default), mark);
        if !default.is_empty() {
            self.lead_on(mark, default, parent);
        }
        mark
    }

    fn extra_node(&mut self, parent: Option<StateId>, text: &str) -> Node {
        let id = Some(self.chart.states.len() + self.extras.0);
        self.extras.0 += 1;
        Node { id, parent: parent.map(|it| self.nodes[&it]), shape: Shape::Mark, ..Node::new(text) }
    }

    /// Adds an arrow that is no transition: from a fork, or dashed from the `history` of a state.
    fn lead_on(&mut self, from: NodeId, goals: &'a [Goal<StateId>], history: Option<StateId>) {
        let (to, dashed) = (self.target(goals, history), history.is_some());
        let id = Some(self.chart.transitions.len() + self.extras.1);
        self.extras.1 += 1;
        self.diagram.edge(Edge { id, dashed, ..Edge::new(from, to, "") });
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
    let event = event.or(transition.eager.then(|| "eager".to_owned()));
    let guard = transition.condition().map(|guard| format!("[{guard}]"));
    let action = transition.action.as_ref().map(|action| format!("/ {action}"));
    [event, guard, action].into_iter().flatten().collect::<Vec<_>>().join(separator)
}
