//! States and histories.

use fsm_script::tools::{self, Goal};

use super::{Exporter, token};
use crate::chart::{DefaultTransition, History, Kind, ROOT, State, StateId, Target};

/// A chart has its root before the outline's states.
pub(super) fn in_chart(position: usize) -> StateId {
    position + 1
}

impl<'a> Exporter<'a> {
    pub(super) fn states(&mut self) {
        let outline = self.outline;
        self.chart.name.clone_from(&outline.name);
        self.chart.states.push(State::default());
        // A name that can stay goes before one that comes to look like it.
        let stays: Vec<_> = (outline.states.iter())
            .map(|state| id(&state.name) == state.name && self.ids.reserve(&state.name))
            .collect();
        for (position, state) in outline.states.iter().enumerate() {
            let id = if stays[position] {
                state.name.clone()
            } else {
                self.ids.fresh(&id(&state.name), "_")
            };
            let parent = state.parent.map_or(ROOT, in_chart);
            let kind = match state {
                tools::State { is_parallel: true, .. } => Kind::Parallel,
                tools::State { is_final: true, .. } if !self.chart.is_parallel(parent) => {
                    Kind::Final
                }
                _ => Kind::Plain,
            };
            if state.is_final && kind != Kind::Final {
                self.warn(&state.name, "in SCXML a region cannot be final itself");
            }
            if state.is_blocking {
                self.warn(&state.name, "SCXML has no `blocking`");
            }
            self.chart.states.push(State { id, kind, parent, ..State::default() });
            self.chart.states[parent].children.push(in_chart(position));
        }
        for state in (0..self.chart.states.len()).rev() {
            let last = self.chart.states[state].children.last();
            self.chart.states[state].end = last.map_or(state + 1, |&it| self.chart.states[it].end);
        }
        self.chart.states[ROOT].initial.targets = self.targets(&outline.start);
        for (position, state) in outline.states.iter().enumerate() {
            self.chart.states[in_chart(position)].initial.targets = self.targets(&state.initial);
            if state.is_parallel && !state.initial.is_empty() {
                self.warn(&state.name, "in SCXML a parallel state has no `initial`");
            }
        }
    }

    pub(super) fn targets(&mut self, goals: &'a [Goal]) -> Vec<Target> {
        goals.iter().map(|goal| self.target(goal)).collect()
    }

    fn target(&mut self, goal: &'a Goal) -> Target {
        let parent = in_chart(goal.state);
        let Some((kind, default)) = &goal.history else { return Target::State(parent) };
        if let Some(&history) = self.histories.get(goal) {
            return Target::History(history);
        }
        let initial = match &self.outline.states[goal.state].initial[..] {
            [Goal { state, history: Some((_, default)) }] if *state == goal.state => default,
            initial => initial,
        };
        let mut targets = self.targets(if default.is_empty() { initial } else { default });
        if targets.is_empty() {
            targets.push(Target::State(self.chart.states[parent].children[0]));
        }
        let id = self.ids.fresh(&format!("{}-history", self.chart.states[parent].id), "-");
        let (is_deep, default) =
            (*kind != tools::History::Shallow, DefaultTransition { targets, ..Default::default() });
        self.histories.insert(goal, self.chart.histories.len());
        self.chart.histories.push(History { id, parent, is_deep, default, at: 0 });
        Target::History(self.chart.histories.len() - 1)
    }
}

fn id(name: &str) -> String {
    let token = token(name);
    if token.starts_with(|first: char| first.is_alphabetic() || first == '_') {
        token
    } else {
        format!("_{token}")
    }
}
