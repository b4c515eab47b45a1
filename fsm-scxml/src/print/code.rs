//! Conditions and actions: in the script's own words, or in Rust inside a block.

use super::Printer;
use super::functions::Use;
use super::page::{INDENT, width};
use crate::chart::{Action, Condition, Foreign};
use crate::names::spelled;

/// An `if` that is longer than this takes several lines.
const LONGEST_IF: usize = 64;

/// Where a piece of code stands.
#[derive(Clone, Copy)]
pub(super) struct Site {
    in_rust: bool,
    /// The Rust for a reference to the event, in a rule that has one.
    event: Option<&'static str>,
}

impl Site {
    pub fn of_condition(has_event: bool) -> Self {
        Self { in_rust: false, event: has_event.then_some("currentevent") }
    }

    pub fn of_action(has_event: bool) -> Self {
        Self { in_rust: false, event: has_event.then_some("&currentevent") }
    }

    fn choose<T>(self, script: T, rust: T) -> T {
        if self.in_rust { rust } else { script }
    }
}

impl<'a> Printer<'a> {
    pub(super) fn condition(&mut self, condition: &'a Condition, site: Site) -> String {
        let (operands, operator) = match condition {
            Condition::All(operands) => (operands, site.choose(" AND ", " && ")),
            Condition::Any(operands) => (operands, site.choose(" OR ", " || ")),
            Condition::Constant(value) => {
                return site.choose(format!("{{ {value} }}"), value.to_string());
            }
            Condition::Rust(code) => return site.choose(format!("{{ {code} }}"), code.clone()),
            Condition::Foreign(foreign) => return self.call(foreign, true, false, site),
            Condition::In(state) => {
                return format!("{}is_in({})", site.choose("", "self."), self.chart.path(*state));
            }
            Condition::Not(inner) => {
                let (not, text) = (site.choose("NOT ", "!"), self.condition(inner, site));
                let is_joined = matches!(**inner, Condition::All(_) | Condition::Any(_));
                return if is_joined { format!("{not}({text})") } else { format!("{not}{text}") };
            }
        };
        Vec::from_iter(operands.iter().map(|it| self.operand(it, site))).join(operator)
    }

    /// A condition that can stand beside an `AND`.
    pub(super) fn operand(&mut self, condition: &'a Condition, site: Site) -> String {
        let text = self.condition(condition, site);
        if matches!(condition, Condition::Any(_)) { format!("({text})") } else { text }
    }

    pub(super) fn action(&mut self, action: &'a Action, site: Site) -> String {
        let (script, events) = (&self.chart.name, &self.events);
        let (own, rust) = match action {
            Action::Raise(name) => (
                format!("Raise({})", spelled(name)),
                format!("cx.raise({script}Event::{})", events.inputs.variant(name)),
            ),
            Action::Emit(name) => (
                format!("Emit({})", spelled(name)),
                format!("cx.emit({script}Output::{})", events.outputs.variant(name)),
            ),
            Action::Log(text) => {
                let name = events.log.unwrap_or_default();
                let variant = events.outputs.variant(name);
                (
                    format!("Emit({}({text:?}))", spelled(name)),
                    format!("cx.emit({script}Output::{variant} {{ text: {text:?} }})"),
                )
            }
            Action::Foreign(foreign, effects) => {
                return self.call(foreign, false, !effects.is_empty(), site);
            }
            Action::Rust(code) => (block(code), code.clone()),
            Action::If(branches) => {
                let code = self.branches(branches, Site { in_rust: true, ..site });
                (block(&code), code)
            }
            Action::Send(_) | Action::Cancel(..) => unreachable!("these have become timeouts"),
        };
        site.choose(own, rust)
    }

    fn branches(&mut self, branches: &'a [(Option<Condition>, Vec<Action>)], site: Site) -> String {
        let (mut short, mut long) = (Vec::new(), Vec::new());
        for (condition, actions) in branches {
            let test = condition.as_ref().map(|it| format!("if {} ", self.condition(it, site)));
            let statements = actions.iter().map(|action| {
                self.action(action, site) + if matches!(action, Action::If(_)) { "" } else { ";" }
            });
            let (test, statements) = (test.unwrap_or_default(), Vec::from_iter(statements));
            short.push(format!("{test}{{ {} }}", statements.join(" ")));
            long.push(format!("{test}{}", tall_block(&statements.join("\n"))));
        }
        let short = short.join(" else ");
        if width(&short) <= LONGEST_IF && !short.contains('\n') {
            short
        } else {
            long.join(" else ")
        }
    }

    fn call(
        &mut self,
        foreign: &'a Foreign,
        is_condition: bool,
        has_context: bool,
        site: Site,
    ) -> String {
        let event = site.event.filter(|_| foreign.original.contains("_event"));
        let name = self
            .functions
            .name(foreign, Use { is_condition, has_event: event.is_some(), has_context });
        let arguments = Vec::from_iter(event.into_iter().chain(has_context.then_some("cx")));
        format!("{}{name}({})", site.choose("", "self."), arguments.join(", "))
    }
}

fn block(code: &str) -> String {
    if code.contains('\n') { tall_block(code) } else { format!("{{ {code} }}") }
}

fn tall_block(code: &str) -> String {
    format!("{{\n{}}}", String::from_iter(code.lines().map(|line| format!("{INDENT}{line}\n"))))
}
