//! `defmt::Format` for what firmware logs.
//!
//! Each function is inline, so that a program that logs nothing needs no logger.

use defmt::{Format, Formatter, write};

use crate::{CallId, Cause, Cycle, Error, Item, Reason, Time};

/// Writes a state's name.
#[inline]
pub fn format_name(name: &str, f: Formatter<'_>) {
    write!(f, "{=str}", name);
}

impl Format for Time {
    #[inline]
    fn format(&self, f: Formatter<'_>) {
        write!(f, "{=u64:us}s", self.as_nanos() / 1_000);
    }
}

impl Format for CallId {
    #[inline]
    fn format(&self, f: Formatter<'_>) {
        write!(f, "{=u64:016x}-{=u64}", self.origin, self.number);
    }
}

impl Format for Reason {
    #[inline]
    fn format(&self, f: Formatter<'_>) {
        format_name(self.name(), f);
    }
}

impl Format for Cycle {
    #[inline]
    fn format(&self, f: Formatter<'_>) {
        self.rules().for_each(|rule| write!(f, " `{=str}`", rule));
    }
}

impl<E: Format> Format for Cause<E> {
    #[inline]
    fn format(&self, f: Formatter<'_>) {
        match self {
            Self::Returned(reason) => reason.format(f),
            Self::Action { rule, error } => write!(f, "rule `{=str}` failed: {}", rule, error),
            Self::NoRoom => write!(f, "no room for the next step"),
            Self::Overflow(count) => write!(f, "no room for {=usize} item(s)", count),
            Self::Spin(cycle) => write!(f, "the step limit was reached in{}", cycle),
            Self::NotEnabled => write!(f, "the transition is no longer enabled"),
            Self::TooManyCalls => write!(f, "too many calls are outstanding"),
            Self::TooManyChildren(script) => write!(f, "no room for another `{=str}`", script),
            Self::ChildKeyInUse(script) => write!(f, "two `{=str}` have one key", script),
            Self::Unclaimed { script, state } => {
                write!(f, "no rule took `{=str}::{=str}`", script, state)
            }
        }
    }
}

/// The item is shown by its name, so its fields need not be `Format`.
impl<I: Item, E: Format> Format for Error<I, E> {
    #[inline]
    fn format(&self, f: Formatter<'_>) {
        if let Some(item) = &self.item {
            write!(f, "`{=str}` was handed back: ", item.name());
        }
        self.cause.format(f);
    }
}
