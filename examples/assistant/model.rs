//! What an assistant and its model say to each other, and a pretend model.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};

/// What a model can ask for.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Tool {
    /// Reads a file.
    Read(String),
    /// Pays a bill.
    Pay(String),
}

impl Tool {
    /// Whether it needs a person's leave, and must not run twice.
    pub fn is_dangerous(&self) -> bool {
        matches!(self, Self::Pay(_))
    }
}

/// One use of a tool.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Request {
    /// The chat that it is for.
    pub chat: u64,
    /// Its place among the requests of that chat.
    pub number: usize,
    /// What to do.
    pub tool: Tool,
}

impl fmt::Display for Request {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}.{} {:?}", self.chat, self.number, self.tool)
    }
}

/// How a request ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Outcome {
    /// The tool did its work.
    Done,
    /// The person did not allow it.
    Denied,
    /// It was cancelled or took too long, and has changed nothing.
    Stopped,
    /// A crash came between its start and its answer, so a person must look.
    Unknown,
}

/// The requests that have ended, in the order in which they were made.
pub type Results = BTreeSet<(Request, Outcome)>;

/// What a model says.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Turn {
    /// Use all of these, and ask me again.
    Use(Vec<Tool>),
    /// The last word.
    Answer(String),
}

/// The model could not be reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Unavailable;

/// Whatever the prompt, it reads two bills, pays them while it reads the balance, and sums up.
pub fn pretend(results: &Results) -> Turn {
    let (read, pay) = (|file: &str| Tool::Read(file.into()), |bill: &str| Tool::Pay(bill.into()));
    match results.len() {
        0 => Turn::Use(vec![read("gas"), read("rent")]),
        2 => Turn::Use(vec![pay("gas"), pay("rent"), read("balance")]),
        _ => {
            let count = |wanted| {
                results.iter().filter(|(it, end)| it.tool.is_dangerous() && *end == wanted).count()
            };
            let (paid, unknown) = (count(Outcome::Done), count(Outcome::Unknown));
            Turn::Answer(format!("Bills paid: {paid}. Bills for you to check: {unknown}."))
        }
    }
}
