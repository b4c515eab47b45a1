//! Executable content.

use super::condition::string_literal;
use super::{Element, Reader};
use crate::chart::{Action, Condition, Foreign, StateId, visit};
use crate::names::identifier;

impl<'a> Reader<'a, '_> {
    /// The actions in an element that belongs to `state`.
    pub(super) fn block(&mut self, element: Element<'a>, state: StateId) -> Vec<Action> {
        element.check(self.notes);
        element.children().filter_map(|child| self.action(child, state)).collect()
    }

    fn action(&mut self, element: Element<'a>, state: StateId) -> Option<Action> {
        let Some(name) = element.name() else {
            let name = identifier("run", element.local_name());
            return Some(Action::Foreign(element.as_foreign(name), Vec::new()));
        };
        element.check(self.notes);
        Some(match name {
            "raise" => Action::Raise(self.event_name(element).to_owned()),
            "log" => self.log(element)?,
            "if" => self.branches(element, state),
            "send" => self.send(element)?,
            "cancel" => self.cancel(element)?,
            "foreach" => self.for_each(element, state),
            "script" => self.script(element, identifier("run_in", &self.chart.states[state].id)),
            "assign" => {
                let name = identifier("set", element.required("location", self.notes));
                Action::Foreign(element.as_foreign(name), Vec::new())
            }
            _ => return None,
        })
    }

    pub(super) fn event_name(&mut self, element: Element<'a>) -> &'a str {
        let name = element.required("event", self.notes);
        if name.contains(char::is_whitespace) {
            self.notes.error(element.at_attribute("event"), "an event's name cannot have spaces");
        }
        name
    }

    /// A log cannot change what a chart does, so it is no reason to wait for a function.
    fn log(&mut self, element: Element<'a>) -> Option<Action> {
        let value = element.value("expr").map(|code| {
            string_literal(code).unwrap_or_else(|| {
                if !code.chars().all(|it| it.is_ascii_digit() || it == '.') {
                    let message = "the script logs this expression as text, and not its value";
                    self.notes.warn(element.at_attribute("expr"), message);
                }
                code
            })
        });
        let parts = Vec::from_iter(element.value("label").into_iter().chain(value));
        (!parts.is_empty()).then(|| Action::Log(parts.join(": ")))
    }

    fn branches(&mut self, element: Element<'a>, state: StateId) -> Action {
        let mut branches = vec![(Some(self.required_condition(element)), Vec::new())];
        for child in element.children() {
            let last = branches.len() - 1;
            let Some(name @ ("elseif" | "else")) = child.name() else {
                branches[last].1.extend(self.action(child, state));
                continue;
            };
            child.check(self.notes);
            if branches[last].0.is_none() {
                self.notes.error(child.at(), format!("`<{name}>` cannot follow `<else>`"));
            }
            branches.push(((name == "elseif").then(|| self.required_condition(child)), Vec::new()));
        }
        Action::If(branches)
    }

    fn required_condition(&mut self, element: Element<'a>) -> Condition {
        element.required("cond", self.notes);
        self.condition(element)
    }

    fn for_each(&mut self, element: Element<'a>, state: StateId) -> Action {
        let name = identifier("for_each", element.required("array", self.notes));
        let mut effects = Vec::new();
        visit(&self.block(element, state), &mut |action| match action {
            Action::If(_) | Action::Foreign(..) => {}
            _ => effects.push(action.clone()),
        });
        Action::Foreign(element.as_foreign(name), effects)
    }

    pub(super) fn script(&mut self, element: Element<'a>, name: String) -> Action {
        let (code, at) = (element.text(), element.at());
        let foreign = match element.value("src") {
            None if !code.trim().is_empty() => Foreign { name, original: code, at },
            _ => element.as_foreign(name),
        };
        Action::Foreign(foreign, Vec::new())
    }
}
