//! A chart as XML.

use std::time::Duration;

use crate::chart::{Action, Chart, Condition, History, Kind, ROOT, StateId, Target, Transition};
use crate::names::printable;
use crate::xml::SCXML;

/// An attribute, which is left out if its value is empty.
type Attribute<'a> = (&'a str, &'a str);

struct Writer<'a> {
    chart: &'a Chart,
    /// Those of each state.
    histories: Vec<Vec<&'a History>>,
    text: String,
    depth: usize,
    has_rust: bool,
}

pub(super) fn document(chart: &Chart, variables: &[(String, Option<String>)]) -> String {
    let mut histories = vec![Vec::new(); chart.states.len()];
    chart.histories.iter().for_each(|it| histories[it.parent].push(it));
    let mut writer =
        Writer { chart, histories, text: String::new(), depth: 1, has_rust: !variables.is_empty() };
    if !variables.is_empty() {
        writer.element("datamodel", &[], |writer| {
            for (name, value) in variables {
                writer
                    .leaf("data", &[("id", name), ("expr", value.as_deref().unwrap_or_default())]);
            }
        });
    }
    chart.states[ROOT].children.iter().for_each(|&state| writer.state(state));

    let body = std::mem::replace(
        &mut writer.text,
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n".to_owned(),
    );
    let (model, initial) = (
        if writer.has_rust { "rust" } else { "null" },
        writer.ids(&chart.states[ROOT].initial.targets),
    );
    let attributes = [
        ("xmlns", SCXML),
        ("version", "1.0"),
        ("name", &chart.name),
        ("datamodel", model),
        ("initial", &initial),
    ];
    writer.depth = 0;
    writer.element("scxml", &attributes, |writer| writer.text += &body);
    writer.text
}

impl Writer<'_> {
    fn element(
        &mut self,
        name: &str,
        attributes: &[Attribute<'_>],
        content: impl FnOnce(&mut Self),
    ) {
        let indent = "  ".repeat(self.depth);
        self.text += &format!("{indent}<{name}");
        for (name, value) in attributes.iter().filter(|(_, value)| !value.is_empty()) {
            self.text += &format!(" {name}=\"{}\"", escaped(value).replace('"', "&quot;"));
        }
        self.text += ">\n";
        let start = self.text.len();
        self.depth += 1;
        content(self);
        self.depth -= 1;
        if self.text.len() == start {
            self.text.insert(start - ">\n".len(), '/');
        } else {
            self.text += &format!("{indent}</{name}>\n");
        }
    }

    fn leaf(&mut self, name: &str, attributes: &[Attribute<'_>]) {
        self.element(name, attributes, |_| {});
    }

    fn state(&mut self, id: StateId) {
        let state = &self.chart.states[id];
        let (name, initial) = match state.kind {
            Kind::Plain => ("state", self.ids(&state.initial.targets)),
            Kind::Parallel => ("parallel", String::new()),
            Kind::Final => ("final", String::new()),
        };
        self.element(name, &[("id", &state.id), ("initial", &initial)], |writer| {
            for (name, actions) in [("onentry", &state.entry), ("onexit", &state.exit)] {
                if !actions.is_empty() {
                    writer.element(name, &[], |writer| writer.actions(actions));
                }
            }
            state.transitions.iter().for_each(|it| writer.transition(it));
            for history in std::mem::take(&mut writer.histories[id]) {
                let (kind, target) = (
                    if history.is_deep { "deep" } else { "shallow" },
                    writer.ids(&history.default.targets),
                );
                writer.element("history", &[("id", &history.id), ("type", kind)], |writer| {
                    writer.leaf("transition", &[("target", &target)]);
                });
            }
            state.children.iter().for_each(|&child| writer.state(child));
        });
    }

    fn transition(&mut self, transition: &Transition) {
        let condition = transition.condition.as_ref().map(|it| self.condition(it, false));
        let attributes = [
            ("event", &*transition.descriptors().join(" ")),
            ("cond", &*condition.unwrap_or_default()),
            ("target", &*self.ids(&transition.targets)),
            ("type", if transition.is_internal { "internal" } else { "" }),
        ];
        self.element("transition", &attributes, |writer| writer.actions(&transition.actions));
    }

    fn ids(&self, targets: &[Target]) -> String {
        let ids = targets.iter().map(|target| match *target {
            Target::State(state) => self.chart.states[state].id.as_str(),
            Target::History(history) => &self.chart.histories[history].id,
        });
        Vec::from_iter(ids).join(" ")
    }

    fn condition(&mut self, condition: &Condition, is_operand: bool) -> String {
        // The null data model has a lone `In`, and nothing else.
        self.has_rust |= !matches!(condition, Condition::In(_));
        let mut joined = |operands: &[Condition], operator| {
            Vec::from_iter(operands.iter().map(|it| self.condition(it, true))).join(operator)
        };
        let text = match condition {
            Condition::All(operands) => joined(operands, " && "),
            Condition::Any(operands) => joined(operands, " || "),
            Condition::Rust(code) => code.clone(),
            Condition::Foreign(foreign) => foreign.original.clone(),
            Condition::Constant(value) => return value.to_string(),
            Condition::In(state) => return format!("In('{}')", self.chart.states[*state].id),
            Condition::Not(inner) => return format!("!{}", self.condition(inner, true)),
        };
        if is_operand && text.contains(' ') { format!("({text})") } else { text }
    }

    fn actions(&mut self, actions: &[Action]) {
        for action in actions {
            match action {
                Action::Raise(event) => self.leaf("raise", &[("event", event)]),
                Action::Emit(event) => {
                    self.leaf("send", &[("event", event), ("target", "#_parent")])
                }
                Action::Log(text) => self.leaf("log", &[("label", text)]),
                Action::Cancel(id, _) => self.leaf("cancel", &[("sendid", id)]),
                Action::Send(send) => {
                    let (id, delay) = (send.id.as_deref().unwrap_or_default(), time(send.delay));
                    self.leaf("send", &[("id", id), ("event", &send.event), ("delay", &delay)]);
                }
                Action::Rust(code) => self.script(code),
                Action::Foreign(foreign, _) => self.script(&foreign.original),
                // A hook has no `else`.
                Action::If(branches) => {
                    for (condition, actions) in branches {
                        let condition = self.condition(
                            condition.as_ref().unwrap_or(&Condition::Constant(true)),
                            false,
                        );
                        self.element("if", &[("cond", &condition)], |writer| {
                            writer.actions(actions)
                        });
                    }
                }
            }
        }
    }

    fn script(&mut self, code: &str) {
        self.has_rust = true;
        self.text += &format!("{}<script>{}</script>\n", "  ".repeat(self.depth), escaped(code));
    }
}

fn escaped(text: &str) -> String {
    let text = printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

/// SCXML's times are those of CSS, in seconds or milliseconds.
fn time(delay: Duration) -> String {
    match delay.subsec_nanos() {
        0 => format!("{}s", delay.as_secs()),
        _ => format!("{}ms", delay.as_nanos() as f64 / 1e6),
    }
}
