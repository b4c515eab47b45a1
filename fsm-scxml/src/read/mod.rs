//! From XML to a chart: its states first, and then all that names them.

mod condition;
mod content;
mod data;
mod element;
mod send;
mod transition;

use std::collections::HashMap;

use roxmltree::Document;

use self::element::Element;
use crate::chart::{Action, Chart, History, Kind, ROOT, State, StateId, Target};
use crate::names::{self, Namespace};
use crate::note::Notes;
use crate::xml::SCXML;

/// A script of one of these names would hide a type that its own text uses.
const TAKEN_TYPES: [&str; 6] = ["Option", "Some", "None", "String", "Default", "Result"];

struct Reader<'a, 'n> {
    chart: Chart,
    notes: &'n mut Notes,
    by_id: HashMap<&'a str, Target>,
    /// The element of each state and history, in document order.
    elements: Vec<(Target, Element<'a>)>,
    root: Element<'a>,
}

pub(crate) fn chart<'a>(document: &'a Document<'a>, fallback: &str, notes: &mut Notes) -> Chart {
    let root = Element::root(document);
    if root.name() != Some("scxml") {
        notes.error(root.at(), format!("the root is not the `<scxml>` of {SCXML}"));
        return Chart::default();
    }
    let mut reader = Reader {
        chart: Chart::default(),
        notes,
        by_id: HashMap::new(),
        elements: Vec::new(),
        root,
    };
    reader.declare_state(root, ROOT);
    reader.give_names(fallback);
    if reader.chart.states.len() == 1 {
        reader.notes.error(root.at(), "the document has no states");
    }
    for (target, element) in std::mem::take(&mut reader.elements) {
        match target {
            Target::State(state) => reader.fill_state(element, state),
            Target::History(history) => reader.fill_history(element, history),
        }
    }
    reader.chart
}

impl<'a> Reader<'a, '_> {
    fn declare_state(&mut self, element: Element<'a>, parent: StateId) -> StateId {
        let state = self.chart.states.len();
        let kind = match element.name() {
            Some("parallel") => Kind::Parallel,
            Some("final") => Kind::Final,
            _ => Kind::Plain,
        };
        let id = self.declare(element, Target::State(state));
        let (comments, at) = (element.comments(), element.at());
        self.chart.states.push(State { id, kind, parent, comments, at, ..State::default() });
        for child in element.children().filter(|it| element.may_hold(*it)) {
            match child.name() {
                Some("state" | "parallel" | "final") => {
                    let child = self.declare_state(child, state);
                    self.chart.states[state].children.push(child);
                }
                Some("history") => self.declare_history(child, state),
                _ => {}
            }
        }
        self.chart.states[state].end = self.chart.states.len();
        state
    }

    fn declare_history(&mut self, element: Element<'a>, parent: StateId) {
        let id = self.declare(element, Target::History(self.chart.histories.len()));
        let is_deep = self.choice(element, "type", ["shallow", "deep"]);
        let (default, at) = (Default::default(), element.at());
        self.chart.histories.push(History { id, parent, is_deep, default, at });
        self.chart.states[parent].comments.extend(element.comments());
    }

    /// Its id, which is empty if it has none.
    fn declare(&mut self, element: Element<'a>, target: Target) -> String {
        self.elements.push((target, element));
        let Some(id) = element.value("id").filter(|_| target != Target::State(ROOT)) else {
            return String::new();
        };
        if self.by_id.insert(id, target).is_some() {
            self.notes.error(element.at(), format!("the id `{id}` is used twice"));
        }
        id.to_owned()
    }

    fn give_names(&mut self, fallback: &str) {
        let mut wishes = self.root.value("name").into_iter().chain([fallback]);
        let name = wishes.find_map(fsm_script::tools::rust_name).filter(|it| !it.starts_with('_'));
        self.chart.name = name.unwrap_or_else(|| "Chart".to_owned());
        if TAKEN_TYPES.contains(&self.chart.name.as_str()) {
            self.chart.name.push_str("Chart");
        }

        let (states, mut ids) = (&mut self.chart.states[1..], Namespace::default());
        self.by_id.keys().for_each(|id| _ = ids.reserve(id));
        for state in states.iter_mut().filter(|state| state.id.is_empty()) {
            state.id = ids.fresh(if state.kind == Kind::Final { "end" } else { "unnamed" }, "_");
        }
        let variants = names::variants(states.iter().map(|it| it.id.as_str()), "State");
        states.iter_mut().zip(variants).for_each(|(state, variant)| state.variant = variant);
    }

    fn fill_state(&mut self, element: Element<'a>, state: StateId) {
        element.check(self.notes);
        if element.name() != Some("parallel") {
            let targets = self.targets(element, "initial");
            self.set_initial(state, (targets, Vec::new()), element);
        }
        let mut done_data = Vec::new();
        for child in element.children().filter(|it| element.may_hold(*it)) {
            match child.name().unwrap_or_default() {
                "transition" => self.transition(child, state),
                "initial" => self.initial(child, state),
                "datamodel" => self.data_model(child, state),
                name @ ("onentry" | "onexit") => {
                    let actions = self.block(child, state);
                    let state = &mut self.chart.states[state];
                    let (hook, comments) = match name {
 "onentry" => (&mut state.entry, &mut state.entry_comments),
 _ => (&mut state.exit, &mut state.exit_comments),
};
hook.extend(actions);
comments.extend(child.all_comments());
                }
                "script" => {
                    let script = self.script(child, "run_setup".to_owned());
                    self.chart.setup.push(script);
                }
                "donedata" => {
                    let name = names::identifier("keep_result", &self.chart.states[state].id);
                    done_data.push(Action::Foreign(child.as_foreign(name), Vec::new()));
                }
                "invoke" => self.notes.error(
                    child.at(),
                    "`<invoke>` cannot be carried over; take it out, and add a `Call` to the script",
                ),
                _ => {}
            }
        }
        self.chart.states[state].entry.append(&mut done_data);
    }

    /// Whether the attribute has the second of its two values. The first is the default.
    fn choice(&mut self, element: Element<'a>, name: &str, [usual, other]: [&str; 2]) -> bool {
        let value = element.value(name).unwrap_or(usual);
        if value != usual && value != other {
            let message = format!("`{name}` is `{usual}` or `{other}`, not `{value}`");
            self.notes.error(element.at_attribute(name), message);
        }
        value == other
    }
}
