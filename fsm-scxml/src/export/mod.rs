//! From a script to SCXML: its outline becomes a `Chart`, and that is written out.

mod differences;
mod rules;
mod states;
mod write;

use std::collections::{HashMap, HashSet};

use fsm_script::tools::{Goal, Outline};

use crate::chart::{Chart, HistoryId};
use crate::names::{Namespace, printable};

/// Past this many, more warnings would only bury the first.
const MAX_WARNINGS: usize = 100;

/// A script as SCXML.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Export {
    /// The XML.
    pub document: String,
    /// Each place where the document does not behave as the script does.
    pub warnings: Vec<String>,
}

/// The SCXML for a script. Its Rust is kept as text, under `datamodel="rust"`.
pub fn export(outline: &Outline) -> Export {
    let mut exporter = Exporter {
        outline,
        chart: Chart::default(),
        ids: Namespace::default(),
        histories: HashMap::new(),
        events: HashMap::new(),
        event_names: Namespace::default(),
        raised: HashSet::new(),
        warnings: Vec::new(),
    };
    for child in &outline.children {
        exporter.warn(child, "child machines are left out of the SCXML");
    }
    exporter.states();
    exporter.rules();
    let document = write::document(&exporter.chart, &outline.variables);
    Export { document, warnings: exporter.warnings }
}

struct Exporter<'a> {
    outline: &'a Outline,
    chart: Chart,
    ids: Namespace,
    histories: HashMap<&'a Goal, HistoryId>,
    /// SCXML's name for each of the script's.
    events: HashMap<&'a str, String>,
    event_names: Namespace,
    raised: HashSet<&'a str>,
    warnings: Vec<String>,
}

impl Exporter<'_> {
    /// `subject` is a state's name or a rule's text.
    fn warn(&mut self, subject: &str, difference: &str) {
        let warning = printable(&format!("`{subject}`: {difference}"));
        if self.warnings.len() < MAX_WARNINGS && !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }
}

/// The nearest thing to `name` that has only the characters of an XML name.
fn token(name: &str) -> String {
    let kept = name
        .trim_end_matches('.')
        .replace(|it: char| !it.is_alphanumeric() && !"_-.".contains(it), "_");
    if kept.is_empty() { "_".to_owned() } else { kept }
}
