//! What `fsmc store check` has found.

use std::collections::BTreeSet;
use std::fmt;

use serde::Serialize;

use crate::output::count;
use crate::store::printer::{Answer, Lines};

/// How many of a timer's machines the text names. JSON has them all.
const EXAMPLES: usize = 5;

#[derive(Serialize)]
pub struct Verdict {
    pub would_open: bool,
    pub machines: usize,
    pub refused: Vec<Refusal>,
    pub timers: Vec<Timer>,
    /// The user's own types that hold saved values. Only the program can tell whether they fit.
    pub unchecked_types: BTreeSet<String>,
}

#[derive(Serialize)]
pub struct Refusal {
    pub record: String,
    pub machine: Option<Machine>,
    pub cause: String,
}

#[derive(Serialize)]
pub struct Timer {
    pub change: Change,
    pub script: &'static str,
    pub timer: String,
    pub machines: Vec<Machine>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    Starts,
    Vanishes,
}

#[derive(Clone, Serialize)]
pub struct Machine {
    pub id: Option<u64>,
    pub script: String,
    pub key: Option<String>,
}

impl fmt::Display for Machine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.key {
            Some(key) => write!(f, "{} {key}", self.script),
            None => write!(f, "{} (id {})", self.script, self.id.unwrap_or_default()),
        }
    }
}

impl Answer for Verdict {
    fn write(&self, lines: &mut Lines) {
        for Refusal { record, cause, .. } in &self.refused {
            lines.line(format_args!("refused: {record}: {cause}"));
        }
        for Timer { change, timer, machines, .. } in &self.timers {
            let verb = if *change == Change::Starts { "start" } else { "vanish" };
            let names: Vec<_> = machines.iter().take(EXAMPLES).map(Machine::to_string).collect();
            let (names, more) =
                (names.join(", "), if machines.len() > EXAMPLES { ", ..." } else { "" });
            let machines = count(machines.len(), "machine");
            lines.line(format_args!("`{timer}` would {verb} in {machines}: {names}{more}"));
        }
        if !self.unchecked_types.is_empty() {
            let types =
                Vec::from_iter(self.unchecked_types.iter().map(String::as_str)).join("`, `");
            lines.line(format_args!("only the program can check the values of `{types}`"));
        }
        let machines = count(self.machines, "machine");
        lines.line(match self.refused.len() {
            0 => format!("the script fits the store and its {machines}"),
            refused => {
                format!("the store would not open: the script refuses {}", count(refused, "record"))
            }
        });
    }
}
