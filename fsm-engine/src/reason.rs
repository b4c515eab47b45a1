//! Why input comes back.

use core::fmt;

/// Why input was handed back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Reason {
    /// No rule of the current state names it.
    Unhandled,
    /// Rules name it, but their conditions were false.
    Refused,
    /// Its filter under `Events:` said no.
    Filtered,
    /// There was no room to keep it.
    Full,
    /// The machine has finished.
    Finished,
    /// It answers no call that is outstanding: it is late, a second answer, or for another call.
    Stale,
}

impl Reason {
    /// The reason as a clause, such as "the queue is full".
    pub fn explanation(self) -> &'static str {
        match self {
            Self::Unhandled => "no rule of the current state takes it",
            Self::Refused => "the conditions of its rules were false",
            Self::Filtered => "its filter turned it away",
            Self::Full => "the queue is full",
            Self::Finished => "the machine has finished",
            Self::Stale => "it answers no call that is outstanding",
        }
    }

    /// The reason in one word, such as "full", which is what it displays.
    pub fn name(self) -> &'static str {
        match self {
            Self::Unhandled => "unhandled",
            Self::Refused => "refused",
            Self::Filtered => "filtered",
            Self::Full => "full",
            Self::Finished => "finished",
            Self::Stale => "stale",
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
