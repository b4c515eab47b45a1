//! Writing a machine out, as JSON or as a diagram.

use std::path::Path;

use fsm_chart::diagram::{Diagram, Format};

use super::Behaviour;
use crate::error::{Error, ErrorKind};

impl<H> Behaviour<H> {
    /// The machine as JSON, with its placeholders, and without its position or requests.
    pub fn to_json(&self) -> String {
        self.graph.definition.to_json()
    }

    /// Writes the machine to a file. A reader sees the old file or the new, whole.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        self.graph.definition.save(path)
    }

    /// Saves, unless the file already loads as this machine. Says whether it wrote.
    pub fn save_if_changed(&self, path: impl AsRef<Path>) -> Result<bool, Error> {
        if Self::load(&path, &self.actions).is_ok_and(|saved| saved.to_json() == self.to_json()) {
            return Ok(false);
        }
        self.save(path).map(|()| true)
    }

    /// [`Definition::diagram`](crate::Definition::diagram) with wildcards as applied, and solid
    /// where a request is queued.
    pub fn diagram(&self) -> Diagram {
        self.graph.definition.draw(Some(&self.graph))
    }

    /// The diagram in Graphviz's language.
    pub fn to_dot(&self) -> String {
        self.diagram().to_dot()
    }

    /// Writes the diagram as a PDF. This needs Graphviz's `dot` program.
    pub fn save_pdf(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        let failed = |error: &dyn std::error::Error| {
            Error::new(ErrorKind::Io, format!("cannot write {}: {error}", path.display()))
        };
        let pdf = self.diagram().render(Format::Pdf).map_err(|error| failed(&error))?;
        std::fs::write(path, pdf).map_err(|error| failed(&error))
    }
}
