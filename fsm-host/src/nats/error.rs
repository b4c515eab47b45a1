//! What can go wrong between an agent and the server.

use std::convert::Infallible;
use std::fmt;

use fsm_engine::Agent;

/// Why an agent could not join a network or go on in it, or what it is trying again.
#[non_exhaustive]
pub enum Error {
    /// The network's description, or the agent's name in it, makes no sense.
    Invalid(String),
    /// The server holds a stream for this network that was set up otherwise.
    Mismatch {
        /// The stream's name.
        stream: String,
        /// What the server has.
        found: String,
        /// What this process needs.
        expected: String,
    },
    /// Another process runs an agent of this name.
    AgentInUse(Agent),
    /// The agent last ran on a store that this process does not have. See
    /// [`Network::start_afresh`](super::Network::start_afresh).
    OtherStore(Agent),
    /// The agent's store could not commit, so its input has not been acknowledged.
    #[cfg(feature = "store")]
    Store(crate::store::Error),
    /// The server refused, or did not answer.
    Server {
        /// What was being done.
        action: String,
        /// The client's error.
        source: async_nats::Error,
    },
}

impl Error {
    pub(super) fn server(action: impl Into<String>, source: impl Into<async_nats::Error>) -> Self {
        Self::Server { action: action.into(), source: source.into() }
    }

    /// The reason why an agent has ended, for each call that is made after that.
    pub(super) fn again(&self) -> Self {
        match self {
            Self::AgentInUse(agent) => Self::AgentInUse(*agent),
            Self::Mismatch { stream, found, expected } => {
                let [stream, found, expected] = [stream, found, expected].map(String::clone);
                Self::Mismatch { stream, found, expected }
            }
            other => Self::Invalid(other.to_string()),
        }
    }
}

impl From<Infallible> for Error {
    fn from(never: Infallible) -> Self {
        match never {}
    }
}

#[cfg(feature = "store")]
impl From<crate::store::Error> for Error {
    fn from(error: crate::store::Error) -> Self {
        Self::Store(error)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Invalid(why) => f.write_str(why),
            Self::Mismatch { stream, found, expected } => {
                write!(
                    f,
                    "the stream `{stream}` has `{found}` where this process needs `{expected}`"
                )
            }
            Self::AgentInUse(agent) => write!(f, "another process is running the agent `{agent}`"),
            Self::OtherStore(agent) => write!(
                f,
                "the agent `{agent}` last ran on another store: open that one, or give up its \
                 machines with `Network::start_afresh`"
            ),
            #[cfg(feature = "store")]
            Self::Store(error) => error.fmt(f),
            Self::Server { action, source } => write!(f, "could not {action}: {source}"),
        }
    }
}

// `main` and `unwrap` print this form, and a person reads it.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        match self {
            Self::Server { source, .. } => Some(&**source),
            _ => None,
        }
    }
}
