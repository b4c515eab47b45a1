//! A behaviour as a statechart to check, and as a diagram to draw.

use fsm_chart::diagram::{Diagram, Edge, Node, Shape};
use fsm_chart::{Statechart, Timer};

use crate::actions::NOP;
use crate::definition::{Definition, Exit};
use crate::error::{Error, ErrorKind};
use crate::graph::Graph;
use crate::parts::{DELAY, Ready, TIMES};
use crate::views::TransitionView;
use crate::wildcards::{Args, Literal, args_text, call_text};

impl Definition {
    /// The machine as a chart, whose states have the same names and order.
    ///
    /// An action may fail, or be passed over for a request or by a policy, so it is a guard. A
    /// transition that is not ready needs its request as an event, and a state with such a
    /// transition belongs to the environment. A delay is a timer. A state that can be reached and
    /// that nothing leaves is final.
    pub fn to_statechart(&self) -> Result<Statechart, Error> {
        let mut chart = Statechart::builder(self.title());
        let reached = self.reached();
        for (index, (state, exits)) in self.states.values().zip(&self.exits).enumerate() {
            let mut node = fsm_chart::State::new(&state.name);
            node.initial = index == self.initial;
            node.blocking = state.is_blocking();
            node.is_final = exits.is_empty() && reached[index];
            node.environment =
                exits.iter().any(|exit| self.transitions[exit.transition].ready == Ready::No);
            node.notes
                .extend(state.inner.iter().map(|inner| call_text(&inner.action, &inner.args)));
            chart = chart.state(node);
            for exit in exits {
                chart = chart.transition(self.chart_transition(exit));
            }
        }
        chart.build().map_err(|error| Error::new(ErrorKind::State, error.to_string()))
    }

    /// Whether the initial state leads to each state.
    fn reached(&self) -> Vec<bool> {
        let mut reached = vec![false; self.exits.len()];
        let mut pending = vec![self.initial];
        while let Some(state) = pending.pop() {
            if reached.get_mut(state).is_some_and(|seen| !std::mem::replace(seen, true)) {
                pending.extend(self.exits[state].iter().map(|exit| exit.to));
            }
        }
        reached
    }

    fn chart_transition(&self, exit: &Exit) -> fsm_chart::Transition {
        let source = &self.transitions[exit.transition];
        let (call, delay) = (call_text(&source.on.action, &source.on.args), &source.times[DELAY]);
        let mut transition = fsm_chart::Transition::new(&source.from, "", &source.to);
        transition.urgent = source.high_priority;
        transition.guard = Some(call);
        if source.ready == Ready::No {
            transition.event = format!("request {}", source.on.action);
        } else if delay.is_on() {
            transition.event = format!("after {}s", Literal(&delay.to_json()));
            transition.timer = Some(Timer::Timeout);
            transition.guard.take_if(|_| source.on.action == NOP);
        }
        transition
    }

    /// A picture of the machine, to write as DOT or Mermaid or to render through Graphviz.
    ///
    /// The initial state is a diamond, and blocking states are filled. Transitions are numbered in
    /// candidate order, dashed if they wait for a request, and faint if they are teleports.
    pub fn diagram(&self) -> Diagram {
        self.draw(None)
    }

    fn title(&self) -> &str {
        self.role().unwrap_or("behaviour")
    }

    /// With the `graph` of a running machine, shows its wildcards' values and its requests.
    pub(crate) fn draw(&self, graph: Option<&Graph>) -> Diagram {
        let mut diagram = Diagram::new(self.title());
        diagram.font_size = 8;
        let mut nodes = Vec::new();
        for (index, state) in self.states.values().enumerate() {
            let mut label = state.name.clone();
            if let Some(inner) = &state.inner {
                let bound = graph.and_then(|graph| graph.nodes[index].inner.as_ref());
                let call = call_text(&inner.action, bound.map_or(&inner.args, |bound| &bound.args));
                label = format!("{label}\n{}", wrap(&call));
            }
            let shape = if index == self.initial { Shape::Diamond } else { Shape::Oval };
            nodes.push(diagram.node(Node {
                shape,
                filled: state.is_blocking(),
                ..Node::new(label)
            }));
        }
        for (from, exits) in self.exits.iter().enumerate() {
            for (number, &exit) in (1..).zip(exits) {
                let transition = &self.transitions[exit.transition];
                let live =
                    graph.map(|graph| TransitionView { graph, from, exit, only_serviceable: true });
                let args = live.map_or(&transition.on.args, TransitionView::args);
                let mut label =
                    wrap(&format!("{number}.{}", call_text(&transition.on.action, args)));
                let mut times = Args::new();
                for (which, time) in transition.times.iter().enumerate().filter(|(_, t)| t.is_on())
                {
                    let applied = graph.and_then(|graph| graph.edges[exit.transition].times[which]);
                    let time = applied.map_or_else(|| time.clone(), Into::into);
                    times.insert(TIMES[which].into(), time.to_json());
                }
                if !times.is_empty() {
                    label = format!("{label}\n[{}]", args_text(&times));
                }
                diagram.edge(Edge {
                    id: Some(transition.on.id),
                    dashed: live.map_or(transition.ready == Ready::No, |live| !live.can_fire()),
                    faint: transition.teleport,
                    ..Edge::new(nodes[from], nodes[exit.to], label)
                });
            }
        }
        diagram
    }
}

/// Breaks a long label once, before the first word that would pass the width.
fn wrap(label: &str) -> String {
    const WIDTH: usize = 40;
    let Some((limit, _)) = label.char_indices().nth(WIDTH) else { return label.into() };
    match label[..limit].rfind(' ').or_else(|| label.find(' ')) {
        Some(space) => format!("{}\n{}", &label[..space], &label[space + 1..]),
        None => label.into(),
    }
}
