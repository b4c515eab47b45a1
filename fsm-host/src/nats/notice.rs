//! What comes out of a node.

use std::fmt;

use fsm_engine::{Coordinated, Envelope, Item, Protocol};
use fsm_kqml as kqml;

use super::error::Error;
use crate::Report;

/// Something that a [`Node`](super::Node) hands to its host.
#[non_exhaustive]
pub enum Notice<P: Protocol> {
    /// What the coordinator reports. The only messages here are those for the host.
    Report(Report<P>),
    /// Something arrived that is no message of this protocol. It will not come again.
    Unreadable(kqml::Error),
    /// A message cannot be sent, now or later.
    Unsendable {
        /// The message.
        envelope: Envelope<P::Message>,
        /// Why, such as its size.
        error: kqml::Error,
    },
    /// The server failed to do something, which the node will try again. Nothing is lost.
    Retrying(Error),
}

impl<P: Protocol<Message: fmt::Debug>> fmt::Debug for Notice<P>
where
    Report<P>: fmt::Debug,
{
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Report(report) => f.debug_tuple("Report").field(report).finish(),
            Self::Unreadable(error) => f.debug_tuple("Unreadable").field(error).finish(),
            Self::Unsendable { envelope, error } => {
                f.debug_tuple("Unsendable").field(envelope).field(error).finish()
            }
            Self::Retrying(error) => f.debug_tuple("Retrying").field(error).finish(),
        }
    }
}

impl<P: Protocol> Notice<P> {
    /// One line for a log, in which `report` describes a report.
    pub(super) fn describe(&self, report: impl FnOnce(&Report<P>) -> String) -> String {
        match self {
            Self::Report(it) => report(it),
            Self::Unreadable(error) => format!("a message cannot be read: {error}"),
            Self::Unsendable { envelope: Envelope { to, body, .. }, error } => {
                format!("`{}` cannot be sent to {to}: {error}", body.name())
            }
            Self::Retrying(error) => format!("{error}; trying again"),
        }
    }
}

/// One line for a log.
impl<P: Coordinated<Error: fmt::Display>> fmt::Display for Notice<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.describe(Report::to_string))
    }
}
