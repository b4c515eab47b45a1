//! For translators to and from other notations. It needs the feature `tools`.

mod describe;
mod outline;

pub use self::outline::{Action, Goal, Guard, History, Outline, Rule, State, Trigger};
use crate::Compilation;
use crate::source::composed;

/// The variant that a state or an item of this name gets, if it can get one without `[rust = ...]`.
pub fn rust_name(name: &str) -> Option<String> {
    crate::model::camel_case(&composed(name), false).filter(|it| it != "Self")
}

/// An error or a warning.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finding {
    /// Whether it is an error.
    pub is_error: bool,
    /// Without its help and notes.
    pub message: String,
    /// In bytes, from the start of its file.
    pub offset: usize,
}

impl Compilation {
    /// What [`report`](Self::report) shows.
    pub fn findings(&self) -> impl Iterator<Item = Finding> {
        self.diagnostics.iter().map(|it| Finding {
            is_error: it.lint.is_none(),
            message: it.message.clone(),
            offset: self.source.in_file(it.place).map_or(0, |(_, bytes)| bytes.start),
        })
    }
}
