//! Messages that are for the host, because no machine may run their content.

use std::fmt;

use fsm_engine::Address;

use crate::value::{Value, find};

/// A message that neither states nor asks for its content, such as a `sorry` or an `untell`.
///
/// A machine sees only the content, and would take an `untell` for a `tell`. So such text never
/// reads as a [`Message`](crate::Message). It reads as an [`Error`](crate::Error) whose
/// [`signal`](crate::Error::signal) is this.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Signal {
    /// The first word, in lower case.
    pub performative: String,
    /// The sender.
    pub from: Address,
    /// The receiver. In an answer, its machine is the one that asked.
    pub to: Address,
    /// The other keys, as in [`Message::others`](crate::Message::others), and `content` with them.
    pub others: Vec<(String, Value)>,
}

impl Signal {
    /// The value of one of the [`others`](Self::others), such as `comment`.
    pub fn get(&self, key: &str) -> Option<&Value> {
        find(&self.others, key)
    }
}

/// One line for a log.
impl fmt::Display for Signal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} says `{}` to {}", self.from, self.performative, self.to)?;
        match self.get("comment").and_then(Value::as_str) {
            Some(comment) => write!(f, ": {comment:?}"),
            None => Ok(()),
        }
    }
}

/// Whether KQML reserves `performative` for something other than a statement, a question or a
/// request. Those that it does not reserve mean what the two agents have agreed.
pub(crate) fn is_signal(performative: &str) -> bool {
    match performative {
        // These take their content back.
        "untell" | "deny" | "unachieve" | "unadvertise" | "uninsert" | "undelete" | "delete"
        | "delete-one" | "delete-all" => true,
        // These speak of an earlier message.
        "sorry" | "error" | "eos" | "ready" | "next" | "rest" | "discard" => true,
        // These hold a message that is not to be run here and now.
        "advertise" | "standby" | "forward" | "broadcast" | "broker-one" | "broker-all"
        | "recommend-one" | "recommend-all" | "recruit-one" | "recruit-all" => true,
        // These concern the connection.
        "register" | "unregister" | "transport-address" | "pipe" | "break" => true,
        _ => false,
    }
}
