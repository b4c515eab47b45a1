//! The tree of states, and targets.

use super::page::{INDENT, fits};
use super::{Page, Printer};
use crate::chart::{ROOT, StateId, Target};
use crate::names::spelled;
use crate::note::Offset;

/// A piece of a line, with the place of its state.
type Piece = (Offset, String);

/// More states than this cannot share a line.
const MOST_IN_A_LINE: usize = 50;

impl Printer<'_> {
    pub(super) fn states(&self, page: &mut Page) {
        self.state(ROOT, 0, page);
    }

    fn state(&self, id: StateId, depth: usize, page: &mut Page) {
        let states = &self.chart.states;
        let state = &states[id];
        if id != ROOT {
            page.comments(depth, &state.comments);
        }
        let mut pieces = Vec::new();
        let inside = &states[id + 1..state.end];
        if inside.len() <= MOST_IN_A_LINE && inside.iter().all(|it| it.comments.is_empty()) {
            self.pieces(id, &mut pieces);
        }
        let line: String = pieces.iter().map(|(_, text)| text.as_str()).collect();
        if inside.is_empty() || (!line.is_empty() && fits(depth, &line)) {
            page.push(&INDENT.repeat(depth));
            pieces.iter().for_each(|(at, text)| page.at(*at).push(text));
            return page.push("\n");
        }
        page.at(state.at).line(depth, &(self.head(id) + "<"));
        state.children.iter().for_each(|&child| self.state(child, depth + 1, page));
        page.line(depth, ">");
    }

    fn pieces(&self, id: StateId, pieces: &mut Vec<Piece>) {
        let state = &self.chart.states[id];
        pieces.push((state.at, self.head(id)));
        for (index, &child) in state.children.iter().enumerate() {
            pieces.push((state.at, if index == 0 { "<" } else { " " }.to_owned()));
            self.pieces(child, pieces);
        }
        pieces.extend(state.children.first().map(|_| (state.at, ">".to_owned())));
    }

    /// Its name and its options.
    fn head(&self, id: StateId) -> String {
        let (state, mut options) = (&self.chart.states[id], Vec::new());
        if id == ROOT {
            return "States: ".to_owned();
        }
        if self.chart.is_parallel(id) && !state.children.is_empty() {
            options.push("parallel".to_owned());
        }
        if !state.initial.targets.is_empty() && !self.is_implied(id, &state.initial.targets) {
            options.push(format!("initial = {}", self.targets(&state.initial.targets)));
        }
        if state.variant.is_given {
            options.push(format!("rust = {}", state.variant.name));
        }
        let name = spelled(&state.id);
        if options.is_empty() { name } else { format!("{name}[{}]", options.join(", ")) }
    }

    pub(super) fn start(&self) -> String {
        let root = &self.chart.states[ROOT];
        match &root.initial.targets[..] {
            [] => self.target(Target::State(root.children[0])),
            targets => self.targets(targets),
        }
    }

    pub(super) fn targets(&self, targets: &[Target]) -> String {
        let goals: Vec<_> = targets.iter().map(|&target| self.target(target)).collect();
        if goals.len() == 1 { goals.concat() } else { format!("<{}>", goals.join(" ")) }
    }

    fn target(&self, target: Target) -> String {
        let anchor = self.chart.anchor(target);
        let (state, name) = (&self.chart.states[anchor], spelled(&self.chart.states[anchor].id));
        let Target::History(history) = target else { return name };
        let history = &self.chart.histories[history];
        let (verb, default) =
            (if history.is_deep { "History" } else { "ShallowHistory" }, &history.default.targets);
        let initial = &state.initial.targets;
        let is_usual = if initial.is_empty() || *initial == [target] {
            self.is_implied(anchor, default)
        } else {
            initial == default
        };
        if is_usual {
            format!("{verb}({name})")
        } else {
            format!("{verb}({name}, {})", self.targets(default))
        }
    }

    /// Whether entering `state` leads to the `targets` without being told to.
    fn is_implied(&self, state: StateId, targets: &[Target]) -> bool {
        let children = &self.chart.states[state].children;
        let entered = if self.chart.is_parallel(state) { children } else { &children[..1] };
        targets
            .iter()
            .all(|it| matches!(it, Target::State(it) if entered.binary_search(it).is_ok()))
    }
}
