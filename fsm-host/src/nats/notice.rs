//! What comes out of a node.

use std::fmt;

use fsm_engine::{Coordinated, Envelope, Input, Item, Mail, Protocol};
use fsm_kqml as kqml;

use super::error::Error;
use crate::{DeadReason, Report};

/// Something that a [`Node`](super::Node) hands to its host.
#[non_exhaustive]
pub enum Notice<P: Protocol> {
    /// What the coordinator reports. The only messages here are those for the host.
    Report(Report<P>),
    /// A peer sent a `sorry`, an `untell` or the like, which no machine runs. In an answer,
    /// `to.machine` is the machine that asked.
    Signal(kqml::Signal),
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
            Self::Signal(signal) => f.debug_tuple("Signal").field(signal).finish(),
            Self::Unreadable(error) => f.debug_tuple("Unreadable").field(error).finish(),
            Self::Unsendable { envelope, error } => {
                f.debug_tuple("Unsendable").field(envelope).field(error).finish()
            }
            Self::Retrying(error) => f.debug_tuple("Retrying").field(error).finish(),
        }
    }
}

impl<P: Protocol> Notice<P> {
    /// Tells it to a host that hears only reports.
    pub(super) fn into_reports(self, mut report: impl FnMut(Report<P>)) {
        if let Self::Signal(kqml::Signal { performative, from, to, others, .. }) = self {
            let text = |it: kqml::Value| it.as_str().map_or_else(|| it.to_string(), String::from);
            let others = others.into_iter().map(|(key, value)| (key, text(value))).collect();
            return report(Report::Signal { id: to.machine, from, performative, others });
        }
        report(Report::Network(self.describe(|_| String::new())));
        if let Self::Unsendable { envelope, .. } = self {
            let (id, item) = (envelope.from.machine, Input::Message(Mail::seal(envelope)));
            report(Report::DeadLetter { id, item, reason: DeadReason::Unsendable });
        }
    }

    /// One line for a log, in which `report` describes a report.
    fn describe(&self, report: impl FnOnce(&Report<P>) -> String) -> String {
        match self {
            Self::Report(it) => report(it),
            Self::Signal(signal) => signal.to_string(),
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
