//! Why a message cannot be read or written.

use std::{fmt, io};

use crate::limits::MAX_DEPTH;
use crate::signal::Signal;

/// A message that cannot be read or written: the cause and, for one that was read, the place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    kind: ErrorKind,
    cause: String,
    /// An offset in the message, and the text from there on.
    place: Option<(usize, String)>,
    signal: Option<Signal>,
}

/// The sort of fault that an [`Error`] reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The text is not a KQML message.
    Syntax,
    /// The message is larger than the limit.
    TooLarge,
    /// It nests deeper than [`MAX_DEPTH`].
    TooDeep,
    /// Its sender, receiver or target machine is no address.
    Address,
    /// Its content is missing, or does not fit the Rust type.
    Content,
    /// It is sound, but for the host and not for a machine: see [`Error::signal`].
    Signal,
}

impl Error {
    #[cold]
    #[doc(hidden)]
    pub fn new(kind: ErrorKind, cause: impl fmt::Display) -> Self {
        // A cause may quote a word of the sender's, which can be as long as a message.
        let cause = shortened(&cause.to_string(), 400);
        Self(Box::new(Details { kind, cause, place: None, signal: None }))
    }

    pub(crate) fn syntax(cause: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Syntax, cause)
    }

    pub(crate) fn too_deep() -> Self {
        Self::new(ErrorKind::TooDeep, format_args!("the message nests over {MAX_DEPTH} deep"))
    }

    pub(crate) fn too_large(limit: usize) -> Self {
        Self::new(ErrorKind::TooLarge, format_args!("the message is longer than {limit} bytes"))
    }

    /// Places the error at `offset` in `message`.
    #[cold]
    pub(crate) fn at(mut self, message: &[u8], offset: usize) -> Self {
        const SHOWN: usize = 40;
        let rest = &message[offset..message.len().min(offset + 4 * SHOWN + 1)];
        self.0.place = Some((offset, shortened(String::from_utf8_lossy(rest).trim_end(), SHOWN)));
        self
    }

    /// The sort of fault.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The message, if its only fault is that no machine may run it.
    pub fn signal(&self) -> Option<&Signal> {
        self.0.signal.as_ref()
    }

    /// Where reading failed, in bytes from the start of the message.
    pub fn offset(&self) -> Option<usize> {
        self.0.place.as_ref().map(|(offset, _)| *offset)
    }
}

impl From<Signal> for Error {
    fn from(signal: Signal) -> Self {
        let mut error = Self::new(ErrorKind::Signal, &signal);
        error.0.signal = Some(signal);
        error
    }
}

fn shortened(text: &str, characters: usize) -> String {
    match text.char_indices().nth(characters) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.into(),
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.cause)?;
        match &self.0.place {
            Some((offset, rest)) if rest.is_empty() => write!(f, ", at byte {offset}"),
            Some((offset, rest)) => write!(f, ", at byte {offset}: {rest:?}"),
            None => Ok(()),
        }
    }
}

impl std::error::Error for Error {}

impl serde::de::Error for Error {
    fn custom<T: fmt::Display>(cause: T) -> Self {
        Self::new(ErrorKind::Content, cause)
    }
}

impl serde::ser::Error for Error {
    fn custom<T: fmt::Display>(cause: T) -> Self {
        Self::new(ErrorKind::Content, cause)
    }
}

impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        Self::new(io::ErrorKind::InvalidData, error)
    }
}
