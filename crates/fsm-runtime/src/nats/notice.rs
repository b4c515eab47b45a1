//! What comes out of a node.

use std::fmt;

use super::Error;
use crate::{Coordinated, Envelope, Item, Protocol, Report, kqml};

/// Something that a [`Node`](super::Node) hands to its host.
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

/// One line for a log.
impl<P: Coordinated<Error: fmt::Display>> fmt::Display for Notice<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Report(report) => report.fmt(f),
            Self::Unreadable(error) => write!(f, "a message cannot be read: {error}"),
            Self::Unsendable { envelope: Envelope { to, body, .. }, error } => {
                write!(f, "`{}` cannot be sent to {to}: {error}", body.name())
            }
            Self::Retrying(error) => write!(f, "{error}; trying again"),
        }
    }
}
