//! Why a snapshot cannot be restored, and where in it.

use alloc::boxed::Box;
use alloc::format;
use alloc::string::{String, ToString};
use core::fmt;

use serde::de;

/// Why a snapshot cannot be restored: it is damaged, or it no longer fits the script.
#[derive(Clone, PartialEq, Eq)]
pub struct Error(Box<Details>);

#[derive(Clone, PartialEq, Eq)]
struct Details {
    path: String,
    cause: String,
    origin: Origin,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Origin {
    /// The data has another form than the type.
    Form,
    /// A `Deserialize` has given a reason of its own.
    Custom,
    Panic,
}

impl Error {
    #[cold]
    #[doc(hidden)]
    pub fn new(cause: impl fmt::Display) -> Self {
        Self::of(Origin::Form, cause)
    }

    /// A `Deserialize` of the user's has panicked with this message.
    #[cold]
    #[doc(hidden)]
    pub fn panicked(message: impl fmt::Display) -> Self {
        Self::of(Origin::Panic, format_args!("reading it panicked: {message}"))
    }

    /// As `missing_field`, for a name that is not `'static`.
    #[cold]
    #[doc(hidden)]
    pub fn missing(name: &str) -> Self {
        Self::new(format_args!("`{name}` has no value; if it is new, give it `#[serde(default)]`"))
    }

    fn of(origin: Origin, cause: impl fmt::Display) -> Self {
        Self(Box::new(Details { path: String::new(), cause: cause.to_string(), origin }))
    }

    /// The fields and positions that lead to the fault, such as `machines.17.machine.Order.state`.
    pub fn path(&self) -> &str {
        &self.0.path
    }

    /// What is wrong there.
    pub fn cause(&self) -> &str {
        &self.0.cause
    }

    /// Whether a type of the user's has refused a value of the right form, as `try_from` may. Any
    /// other error means that the snapshot is damaged or that the script has changed.
    #[doc(hidden)]
    pub fn is_about_a_value(&self) -> bool {
        let within = [".variables", ".data.", ".calls.", ".item", ".body"];
        match self.0.origin {
            Origin::Form => false,
            Origin::Custom => within.iter().any(|part| self.0.path.contains(part)),
            Origin::Panic => true,
        }
    }

    /// The same error, seen from one level further out.
    #[cold]
    #[doc(hidden)]
    pub fn within(mut self, step: impl fmt::Display) -> Self {
        let dot = if self.0.path.is_empty() { "" } else { "." };
        self.0.path = format!("{step}{dot}{}", self.0.path);
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.path().is_empty() {
            write!(f, "at `{}`: ", self.path())?;
        }
        f.write_str(self.cause())
    }
}

// `main` and `unwrap` print this form, and a person reads it.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl core::error::Error for Error {}

const RENAMED: &str = "if it was renamed, give its successor `#[serde(alias = \"...\")]`";

impl de::Error for Error {
    fn custom<T: fmt::Display>(cause: T) -> Self {
        Self::of(Origin::Custom, cause)
    }

    fn invalid_type(found: de::Unexpected<'_>, expected: &dyn de::Expected) -> Self {
        Self::new(format_args!("invalid type: {found}, expected {expected}"))
    }

    fn invalid_value(found: de::Unexpected<'_>, expected: &dyn de::Expected) -> Self {
        Self::new(format_args!("invalid value: {found}, expected {expected}"))
    }

    fn invalid_length(len: usize, expected: &dyn de::Expected) -> Self {
        Self::new(format_args!("invalid length {len}, expected {expected}"))
    }

    fn unknown_variant(name: &str, _: &[&str]) -> Self {
        Self::new(format_args!("`{:.80}` no longer exists; {RENAMED}", name))
    }

    fn unknown_field(name: &str, _: &[&str]) -> Self {
        Self::new(format_args!(
            "there is no field `{name:.80}` to take the value; {RENAMED}; a variable that is gone \
             belongs under `Removed:`"
        ))
    }

    fn missing_field(name: &str) -> Self {
        Self::missing(name)
    }
}
