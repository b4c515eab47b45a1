//! A lowered chart as the text of a script.

mod code;
mod events;
mod functions;
mod page;
mod rules;
mod states;

use self::events::Events;
use self::functions::Functions;
pub(crate) use self::page::Page;
use crate::chart::{Chart, ROOT};
use crate::names::spelled;
use crate::note::Notes;

struct Printer<'a> {
    chart: &'a Chart,
    events: Events<'a>,
    functions: Functions<'a>,
}

pub(crate) fn script(chart: &Chart, notes: &mut Notes) -> Page {
    let mut printer =
        Printer { chart, events: Events::new(chart), functions: Functions::default() };
    let rules = printer.rules(notes);
    let (root, mut page) = (&chart.states[ROOT], Page::default());
    page.at(root.at).comments(0, &root.comments);
    page.line(0, &format!("Script: {}", chart.name));
    page.line(0, "");
    printer.states(&mut page);
    page.at(root.at).line(0, &format!("StartState: {}", printer.start()));
    let finals = (0..chart.states.len()).filter(|&state| chart.is_final(state));
    let finals: Vec<_> = finals.map(|state| spelled(&chart.states[state].id)).collect();
    if !finals.is_empty() {
        page.list(0, "FinalStates: ", &finals);
    }
    if !chart.variables.is_empty() {
        page.heading("Variables");
    }
    for variable in &chart.variables {
        page.at(variable.at).comments(1, &variable.comments);
        page.line(1, &format!("{}: {}", variable.name, variable.declaration));
    }
    printer.events.declare(&mut page);
    rules::lay_out(&rules, &mut page);
    printer.functions.declare(&chart.name, &mut page);
    page
}
