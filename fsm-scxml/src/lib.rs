//! SCXML documents to scripts and back: the library behind `fsmc import` and
//! `fsmc diagram --format scxml`.
//!
//! ```
//! let chart = r#"
//!     <scxml name="Lamp">
//!       <state id="off"><transition event="flip" target="on"/></state>
//!       <state id="on"><transition event="flip" target="off"/></state>
//!     </scxml>"#;
//! let script = fsm_scxml::import(chart.as_bytes(), "lamp").script.unwrap();
//! assert!(script.contains("off | EventReceived(flip) | on"));
//! ```
//!
//! An import has three stages. `read` makes a `Chart` of the XML. `lower` rewrites what SCXML has
//! and a script lacks, until each part of the chart has a counterpart, and `print` lays that out.

mod chart;
mod export;
mod lower;
mod names;
mod note;
mod print;
mod read;
mod xml;

use fsm_script::{Compilation, Goal};

pub use crate::export::{Export, export};
use crate::note::Notes;
pub use crate::note::{Note, Severity};
pub use crate::xml::MAX_BYTES;

/// What became of a document.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Import {
    /// `None` if one of the notes is an error.
    pub script: Option<String>,
    /// In the order of the source.
    pub notes: Vec<Note>,
}

/// The script for an SCXML document. It is named `fallback_name`, unless the document has a name.
pub fn import(document: &[u8], fallback_name: &str) -> Import {
    let mut notes = Notes::default();
    let text = xml::decode(document, &mut notes);
    let script = translate(&text, fallback_name, &mut notes);
    Import { script: script.filter(|_| !notes.has_error()), notes: notes.placed_in(&text) }
}

fn translate(text: &str, fallback_name: &str, notes: &mut Notes) -> Option<String> {
    notes.pass()?;
    let mut chart = read::chart(&xml::parse(text, notes)?, fallback_name, notes);
    notes.pass()?;
    lower::lower(&mut chart, notes);
    notes.pass()?;
    let script = print::script(&chart, notes);
    notes.pass()?;
    // What the compiler finds, such as a cycle that never ends, is true of the document too.
    for finding in Compilation::from_text("imported.script", &script.text, Goal::Check).findings() {
        let at = script.origin(finding.offset);
        if finding.is_error {
            notes.error(at, finding.message);
        } else {
            notes.warn(at, finding.message);
        }
    }
    Some(script.text)
}
