//! A machine's rustdoc, with its table of rules.

use proc_macro2::TokenStream;
use quote::quote;

use super::machine::MachineExpander;
use crate::model::Rule;
use crate::source::Place;

const LONGEST_CELL: usize = 120;

/// Markdown that shows `text` as it is, on one line, even in a table.
pub(super) fn code_span(text: &str) -> String {
    if text.bytes().all(|byte| matches!(byte, b' '..=b'_' | b'a'..=b'~')) {
        return format!("`{text}`");
    }
    let text = text.replace(char::is_control, " ");
    let longest_run = text.split(|it| it != '`').map(str::len).max().unwrap_or(0);
    let (fence, padding) = ("`".repeat(longest_run + 1), if longest_run > 0 { " " } else { "" });
    format!("{fence}{padding}{text}{padding}{fence}")
}

impl MachineExpander<'_> {
    pub(super) fn docs(&self) -> TokenStream {
        let machine = self.machine;
        let summary = self.types.documented_apart(machine.attributes, || {
            format!("The state machine {}.", code_span(&machine.written.text))
        });
        let name = |id: usize| code_span(&machine.states[id].name.text);
        let finals: Vec<_> = machine
            .states
            .iter()
            .filter(|(_, state)| state.ends_machine)
            .map(|(id, _)| name(id))
            .collect();
        let start = machine.start.map(|start| name(start.state)).unwrap_or_default();
        let end = if finals.is_empty() {
            String::new()
        } else {
            format!(" and ends in {}", finals.join(" or "))
        };

        let mut lines = vec![String::new(), format!(" It starts in {start}{end}."), String::new()];
        lines.extend([" | From | When | Do | To |", " |---|---|---|---|"].map(String::from));
        lines.extend(machine.rules.iter().map(|rule| self.table_row(rule)));
        if self.is_large {
            lines = vec![lines.join("\n")];
        }
        quote!(#summary #(#[doc = #lines])*)
    }

    fn table_row(&self, rule: &Rule<'_>) -> String {
        let syntax = rule.syntax;
        let actions = syntax.actions.first().zip(syntax.actions.last());
        let actions =
            actions.map(|(first, last)| Place { start: first.place.start, end: last.place.end });
        let excerpt =
            |place: Option<Place>| place.map(|place| self.source.excerpt(place, LONGEST_CELL));
        let target = syntax.target.as_ref().map(|target| target.place);
        let cells = [
            Some(self.sources(rule)),
            excerpt(Some(syntax.condition.place)),
            excerpt(actions),
            excerpt(target),
        ];
        let cells = cells.map(|cell| match cell {
            Some(text) if text.contains('|') => code_span(&text).replace('|', "\\|"),
            Some(text) => code_span(&text),
            None => String::new(),
        });
        format!(" | {} |", cells.join(" | "))
    }

    pub(super) fn sources(&self, rule: &Rule<'_>) -> String {
        match &rule.syntax.sources[..] {
            [] => "*".to_owned(),
            [source] => source.text.clone(),
            sources => {
                let names: Vec<_> = sources.iter().take(12).map(|source| &*source.text).collect();
                format!(
                    "<{}{}>",
                    names.join(" "),
                    if sources.len() > names.len() { " ..." } else { "" }
                )
            }
        }
    }

    /// What observers and errors call a rule: its name, or its text without the actions.
    pub(super) fn label(&self, rule: &Rule<'_>) -> String {
        if let Some(name) = rule.name {
            return name.text.clone();
        }
        let mut label = format!(
            "{} | {}",
            self.sources(rule),
            self.source.excerpt(rule.syntax.condition.place, 80)
        );
        match &rule.syntax.target {
            Some(target) => {
                let goals = target.goals.iter().map(|goal| match &goal.history {
                    Some(history) => format!("{}({})", goal.name.text, history.parent.text),
                    None => goal.name.text.clone(),
                });
                let goals = goals.collect::<Vec<_>>().join(" ");
                label += &if target.goals.len() > 1 {
                    format!(" | <{goals}>")
                } else {
                    format!(" | {goals}")
                };
            }
            None if rule.defers => label += " -> Defer",
            None => {}
        }
        label
    }
}
