//! What went wrong, and where.

use std::fmt;

use crate::limits::MAX_DIAGNOSTICS;
use crate::origin::{Location, Origin};

/// The sort of thing that a [`Diagnostic`] reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A file cannot be read or written.
    Io,
    /// The text is not JSON, or not a behaviour.
    Format,
    /// A key is ignored, and looks like a misspelling.
    Misspelling,
    /// A state is unknown, or cannot have that name.
    State,
    /// A transition is repeated, or unknown.
    Transition,
    /// An action is unknown, or async in a tick that is not.
    Action,
    /// An argument is unknown, missing or of the wrong type.
    Argument,
    /// A time is negative, absurd or not a number.
    Time,
    /// A wildcard is unknown, or has no value.
    Wildcard,
    /// An included file is missing, or includes itself.
    Include,
    /// Something is past one of the [`limits`](crate::limits).
    Limit,
    /// Non-blocking states lead to each other without end.
    Cycle,
    /// A policy chose something that was not on offer.
    Policy,
}

/// One error or warning. It prints as `file:line:column: message`.
#[derive(Clone)]
pub struct Diagnostic(Box<(ErrorKind, String, Origin)>);

impl Diagnostic {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>, origin: &Origin) -> Self {
        Self(Box::new((kind, message.into(), origin.clone())))
    }

    /// The sort of problem.
    pub fn kind(&self) -> ErrorKind {
        self.0.0
    }

    /// The cause, without the place.
    pub fn message(&self) -> &str {
        &self.0.1
    }

    /// The place, unless the cause is not in any JSON.
    pub fn location(&self) -> Option<Location> {
        self.0.2.location()
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(location) = self.location() {
            write!(f, "{location}: ")?;
        }
        f.write_str(self.message())
    }
}

impl fmt::Debug for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// One or more errors, with the warnings that were found beside them. It prints one to a line.
#[derive(Clone)]
pub struct Error(Box<Report>);

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Diagnostic::new(kind, message, &Origin::NOWHERE).into()
    }

    /// The sort of the first error.
    pub fn kind(&self) -> ErrorKind {
        self.0.errors[0].kind()
    }

    /// The errors: at least one.
    pub fn errors(&self) -> &[Diagnostic] {
        &self.0.errors
    }

    /// The warnings, which may explain an error.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.0.warnings
    }
}

impl From<Diagnostic> for Error {
    fn from(error: Diagnostic) -> Self {
        Self(Box::new(Report { errors: vec![error], warnings: Vec::new() }))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, error) in self.errors().iter().enumerate() {
            write!(f, "{}{error}", if index == 0 { "" } else { "\n" })?;
        }
        self.warnings().iter().try_for_each(|warning| write!(f, "\nwarning: {warning}"))
    }
}

// `main` and `unwrap` print this form, and a person reads it.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

/// Gathers diagnostics, so that one attempt reports many.
#[derive(Clone, Default)]
pub(crate) struct Report {
    errors: Vec<Diagnostic>,
    warnings: Vec<Diagnostic>,
}

impl Report {
    pub fn error(&mut self, error: Diagnostic) {
        record(&mut self.errors, error);
    }

    pub fn warn(&mut self, warning: Diagnostic) {
        record(&mut self.warnings, warning);
    }

    pub fn check<T>(&mut self, result: Result<T, Diagnostic>) -> Option<T> {
        result.map_err(|error| self.error(error)).ok()
    }

    pub fn takes_warnings(&self) -> bool {
        self.warnings.len() < MAX_DIAGNOSTICS
    }

    /// Whether it is no use going on.
    pub fn is_hopeless(&self) -> bool {
        self.errors.len() >= MAX_DIAGNOSTICS
            || self.errors.last().is_some_and(|error| error.kind() == ErrorKind::Limit)
    }

    /// The warnings, if there is no error.
    pub fn finish(self) -> Result<Vec<Diagnostic>, Error> {
        if self.errors.is_empty() { Ok(self.warnings) } else { Err(Error(Box::new(self))) }
    }
}

/// Keeps one diagnostic for all the copies of a global teleport.
fn record(list: &mut Vec<Diagnostic>, diagnostic: Diagnostic) {
    if list.len() < MAX_DIAGNOSTICS && list.iter().all(|known| known.0 != diagnostic.0) {
        list.push(diagnostic);
    }
}

/// The known name that `name` is probably a slip for.
pub(crate) fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const LONGEST: usize = 64;
    let name = (name.len() <= LONGEST).then(|| name.to_lowercase())?;
    let distance = |other: &str| strsim::osa_distance(&name, &other.to_lowercase());
    known
        .into_iter()
        .filter(|other| other.len() <= LONGEST)
        .map(|other| (distance(other), other))
        .filter(|(distance, other)| *distance <= other.len().div_ceil(4))
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, other)| other)
}

/// The end of a message about an unknown `name`; empty if nothing is near.
pub(crate) fn hint<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    nearest(name, known).map(|near| format!("; did you mean `{near}`?")).unwrap_or_default()
}
