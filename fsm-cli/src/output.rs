//! Results go to standard output, and all else to standard error.

use std::fmt::Display;
use std::io::{ErrorKind, Write};
use std::process::ExitCode;

/// Why a command fails.
pub enum Failure {
    /// The reasons have been printed.
    Reported,
    Message(String),
}

impl<E: std::error::Error> From<E> for Failure {
    fn from(error: E) -> Self {
        Self::Message(error.to_string())
    }
}

impl Failure {
    pub fn exit(self) -> ExitCode {
        if let Self::Message(message) = self {
            report(format_args!("error: {message}\n"));
        }
        ExitCode::FAILURE
    }
}

/// Colours are dropped unless a terminal shows them.
pub fn report(text: impl Display) {
    // There is nowhere left to say that this failed.
    let _ = anstream::stderr().write_all(text.to_string().as_bytes());
}

pub fn print(bytes: &[u8]) -> Result<(), Failure> {
    let mut stdout = std::io::stdout().lock();
    delivered(stdout.write_all(bytes).and_then(|()| stdout.flush()))
}

/// A reader that stops early, as `head` does, is no failure.
pub fn delivered(written: std::io::Result<()>) -> Result<(), Failure> {
    match written {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Failure::Message(format!("cannot write the output: {error}")))
        }
        _ => Ok(()),
    }
}

/// `1 error`, `2 errors`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
