//! One step of one machine, as history tells it.

use std::fmt;

use fsm_engine::MachineId;
use serde::{Deserialize, Serialize};

use super::Item;
use crate::store::{Record, Timestamp};

/// What a machine did with one input, or in one pulse without any.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Step {
    /// When it was committed.
    pub time: Timestamp,
    /// The machine.
    pub machine: MachineId,
    /// The name of its script.
    pub script: String,
    /// Its key after the step.
    pub key: Option<Record>,
    /// The event, message or answer that it was given.
    pub input: Option<Item>,
    /// What happened, in order.
    pub acts: Vec<Act>,
    /// The calls that it made, what it emitted and sent, and then what it published.
    pub outputs: Vec<Item>,
    /// Its active leaves after the step.
    pub states: Vec<String>,
    /// Its parameters and variables, in the step that ends it.
    pub variables: Option<Record>,
}

/// Something that happened in a [`Step`]. Names are as the script writes them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Act<Text = String> {
    /// The machine was started, by the step's input or else by the host.
    Started,
    /// A rule fired.
    Fired {
        /// Its name, or else its text.
        rule: Text,
        /// The leaf before.
        from: Text,
        /// The leaf after; `None` for an internal rule.
        to: Option<Text>,
    },
    /// A rule was chosen, but failed and changed no state.
    Failed {
        /// Its name, or else its text.
        rule: Text,
    },
    /// Input was parked.
    Deferred {
        /// Its name.
        input: Text,
    },
    /// Input was handed back.
    Returned {
        /// Its name.
        input: Text,
        /// Why.
        reason: Text,
    },
    /// A call was cancelled, because its state was left.
    CallCancelled {
        /// Its name.
        call: Text,
    },
    /// The machine was suspended. If the step has input, it was undone, and the input waits.
    Suspended {
        /// Why.
        cause: Text,
    },
    /// The step's input waits, since the machine is suspended.
    Kept,
    /// The host resumed the machine.
    Resumed,
    /// The machine reached a final state.
    Finished,
    /// The host cancelled the machine.
    Cancelled,
}

impl Act {
    pub(super) fn is_ending(&self) -> bool {
        matches!(self, Self::Finished | Self::Cancelled)
    }
}

impl fmt::Display for Act {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Started => f.write_str("started"),
            Self::Fired { from, to: Some(to), .. } => write!(f, "{from} -> {to}"),
            Self::Fired { from, to: None, .. } => write!(f, "{from} stays"),
            Self::Failed { rule } => write!(f, "`{rule}` failed"),
            Self::Deferred { input } => write!(f, "{input} deferred"),
            Self::Returned { input, reason } => write!(f, "{input} handed back: {reason}"),
            Self::CallCancelled { call } => write!(f, "{call} cancelled"),
            Self::Suspended { cause } => write!(f, "suspended: {cause}"),
            Self::Kept => f.write_str("kept until the machine is resumed"),
            Self::Resumed => f.write_str("resumed"),
            Self::Finished => f.write_str("finished"),
            Self::Cancelled => f.write_str("cancelled by the host"),
        }
    }
}

/// The time, the input, the acts and the outputs. A rule is quoted if the step has no input.
impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let input = self.input.iter().map(Item::to_string);
        let acts = self.acts.iter().map(|act| match act {
            Act::Started => format!("started in {}", self.states.join(" ")),
            Act::Fired { rule, .. } if self.input.is_none() => format!("{act} by `{rule}`"),
            _ => act.to_string(),
        });
        let parts = input.chain(acts).chain(self.outputs.iter().map(Item::to_string));
        write!(f, "{} {}", self.time, parts.collect::<Vec<_>>().join("; "))
    }
}
