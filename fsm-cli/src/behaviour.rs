//! Reading and checking the JSON file of a behaviour.

use std::fmt::Display;
use std::path::Path;

use fsm_behaviour::{Definition, Diagnostic, Location};
use fsm_chart::Statechart;

use crate::check::Tally;
use crate::output::report;

/// Past this many, more would only bury the first.
const MOST_UNREACHABLE: usize = 100;

pub fn is_json(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"))
}

/// Whether a JSON file seems meant as a behaviour, even if it is broken.
pub fn is_one(path: &Path) -> bool {
    let text = std::fs::read_to_string(path).unwrap_or_default();
    text.contains("\"initial_state\"") && text.contains("\"transitions\"")
}

/// Reports what is wrong with the file; `None` if that includes an error.
pub fn load(path: &Path, tally: &mut Tally) -> Option<(Definition, Statechart)> {
    tally.files += 1;
    let mut reporter = Reporter { path, tally };
    let loaded = Definition::load(path).and_then(|definition| {
        definition.warnings().iter().for_each(|warning| reporter.diagnostic(false, warning));
        let chart = definition.to_statechart()?;
        Ok((definition, chart))
    });
    let (definition, chart) = match loaded {
        Ok(loaded) => loaded,
        Err(error) => {
            error.errors().iter().for_each(|error| reporter.diagnostic(true, error));
            error.warnings().iter().for_each(|warning| reporter.diagnostic(false, warning));
            return None;
        }
    };
    match chart.analyze() {
        Ok(analysis) => {
            for state in analysis.unreachable().into_iter().take(MOST_UNREACHABLE) {
                let name = &chart[state].name;
                let message = format!("no transition from the initial state leads to `{name}`");
                reporter.say(false, message, definition.state_location(name));
            }
        }
        Err(error) => reporter.say(false, error, None),
    }
    Some((definition, chart))
}

struct Reporter<'a> {
    path: &'a Path,
    tally: &'a mut Tally,
}

impl Reporter<'_> {
    fn diagnostic(&mut self, is_error: bool, diagnostic: &Diagnostic) {
        self.say(is_error, diagnostic.message(), diagnostic.location());
    }

    fn say(&mut self, is_error: bool, message: impl Display, location: Option<Location>) {
        let Tally { errors, warnings, .. } = self.tally;
        let (level, count) = if is_error { ("error", errors) } else { ("warning", warnings) };
        *count += 1;
        let place = location.map_or_else(|| self.path.display().to_string(), |it| it.to_string());
        report(format_args!("{level}: {message}\n --> {place}\n\n"));
    }
}
