//! Errors and warnings, with their places in the document.

/// Past this many of a kind, more would only bury the first.
const MAX_SHOWN: usize = 100;

/// A number of bytes from the start of the document's text.
pub(crate) type Offset = usize;

/// Whether there is still a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    /// There is none.
    Error,
    /// There is one, and this is worth knowing about it.
    Warning,
}

/// Something that an import has to say.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Note {
    /// Whether it is an error.
    pub severity: Severity,
    /// One line of text.
    pub message: String,
    /// Counted from 1.
    pub line: usize,
    /// In characters, counted from 1.
    pub column: usize,
}

#[derive(Default)]
pub(crate) struct Notes {
    errors: Vec<(Offset, String)>,
    warnings: Vec<(Offset, String)>,
}

impl Notes {
    pub fn error(&mut self, at: Offset, message: impl Into<String>) {
        add(&mut self.errors, at, message.into());
    }

    pub fn warn(&mut self, at: Offset, message: impl Into<String>) {
        add(&mut self.warnings, at, message.into());
    }

    pub fn has_error(&self) -> bool {
        !self.errors.is_empty()
    }

    /// `None` after an error.
    pub fn pass(&self) -> Option<()> {
        self.errors.is_empty().then_some(())
    }

    pub fn placed_in(self, text: &str) -> Vec<Note> {
        let errors = self.errors.into_iter().map(|(at, it)| (at, Severity::Error, it));
        let warnings = self.warnings.into_iter().map(|(at, it)| (at, Severity::Warning, it));
        let mut all: Vec<_> = errors.chain(warnings).collect();
        all.sort();
        let (mut characters, mut line, mut column) = (text.char_indices().peekable(), 1, 1);
        let placed = all.into_iter().map(|(at, severity, message)| {
            while let Some((_, passed)) = characters.next_if(|&(offset, _)| offset < at) {
                (line, column) = if passed == '\n' { (line + 1, 1) } else { (line, column + 1) };
            }
            Note { severity, message, line, column }
        });
        placed.collect()
    }
}

fn add(list: &mut Vec<(Offset, String)>, at: Offset, message: String) {
    if list.len() < MAX_SHOWN {
        let note = (at, crate::names::printable(&message));
        if !list.contains(&note) {
            list.push(note);
        }
    }
}
