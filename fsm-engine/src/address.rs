//! Who a message is from, and who it is for.

use core::fmt;
use core::num::NonZeroU64;
use core::str::FromStr;

/// The name of an agent: up to [`Agent::MAX_LEN`] bytes of text, held inline so that it is `Copy`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Agent([u8; Agent::MAX_LEN]);

impl Agent {
    /// The longest name, in bytes.
    pub const MAX_LEN: usize = 40;
    /// The empty name, which stands for the program that drives the machine.
    pub const HOST: Self = Self([0; Self::MAX_LEN]);

    /// The agent called `name`. For a name that comes from outside, use [`str::parse`].
    ///
    /// # Panics
    ///
    /// If the name is too long or holds a NUL; in a constant, that is a compile error.
    #[track_caller]
    pub const fn new(name: &str) -> Self {
        match Self::checked(name) {
            Ok(agent) => agent,
            Err(error) => panic!("{}", error.message()),
        }
    }

    const fn checked(name: &str) -> Result<Self, AgentNameError> {
        let name = name.as_bytes();
        if name.len() > Self::MAX_LEN {
            return Err(AgentNameError::TooLong);
        }
        let mut padded = [0; Self::MAX_LEN];
        let mut index = 0;
        while index < name.len() {
            if name[index] == 0 {
                return Err(AgentNameError::Nul);
            }
            padded[index] = name[index];
            index += 1;
        }
        Ok(Self(padded))
    }

    /// The name.
    pub fn as_str(&self) -> &str {
        core::str::from_utf8(&self.0).map_or("", |padded| padded.trim_end_matches('\0'))
    }
}

impl Default for Agent {
    fn default() -> Self {
        Self::HOST
    }
}

impl From<&'static str> for Agent {
    /// For names written in the program: it panics as [`Agent::new`] does.
    #[inline]
    #[track_caller]
    fn from(name: &'static str) -> Self {
        Self::new(name)
    }
}

/// `==` between an agent and text, either way round.
macro_rules! compare_with_text {
    ($($text:ty),*) => {$(
        impl PartialEq<$text> for Agent {
            #[inline]
            fn eq(&self, name: &$text) -> bool {
                *self.as_str() == name[..]
            }
        }

        impl PartialEq<Agent> for $text {
            #[inline]
            fn eq(&self, agent: &Agent) -> bool {
                agent == self
            }
        }
    )*};
}

compare_with_text!(str, &str);
#[cfg(feature = "alloc")]
compare_with_text!(alloc::string::String);

impl FromStr for Agent {
    type Err = AgentNameError;

    fn from_str(name: &str) -> Result<Self, AgentNameError> {
        Self::checked(name)
    }
}

impl fmt::Display for Agent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(if *self == Self::HOST { "host" } else { self.as_str() })
    }
}

impl fmt::Debug for Agent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

/// Why some text cannot name an [`Agent`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum AgentNameError {
    /// It is longer than [`Agent::MAX_LEN`] bytes.
    TooLong,
    /// It holds a NUL character.
    Nul,
}

impl AgentNameError {
    const fn message(self) -> &'static str {
        match self {
            Self::TooLong => "an agent's name is at most 40 bytes long",
            Self::Nul => "an agent's name cannot hold a NUL character",
        }
    }
}

impl fmt::Display for AgentNameError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message())
    }
}

impl core::error::Error for AgentNameError {}

/// One machine among those of an agent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MachineId(NonZeroU64);

impl MachineId {
    /// The id with this number, as it appears on the wire. Zero is no id.
    #[inline]
    pub const fn new(number: u64) -> Option<Self> {
        match NonZeroU64::new(number) {
            Some(number) => Some(Self(number)),
            None => None,
        }
    }

    /// The id's number.
    #[inline]
    pub const fn get(self) -> u64 {
        self.0.get()
    }

    /// A child's id is that of the machine at the top, with its tag laid over the upper half. This
    /// is that tag, if the lower halves agree.
    #[doc(hidden)]
    #[inline]
    pub fn tag_in(self, root: Option<Self>) -> Option<u32> {
        let difference = self.get() ^ root.map_or(0, Self::get);
        (difference as u32 == 0).then_some((difference >> 32) as u32)
    }
}

impl fmt::Display for MachineId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// An agent and, optionally, one of its machines. The default is the host.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Address {
    /// The agent.
    pub agent: Agent,
    /// The machine. Without one, the agent finds a machine for the message, or starts one.
    pub machine: Option<MachineId>,
}

impl Address {
    /// The program that drives the machine.
    pub const HOST: Self = Self::new("");

    /// The agent called `name`, and none of its machines in particular.
    ///
    /// # Panics
    ///
    /// As [`Agent::new`] does.
    #[track_caller]
    pub const fn new(name: &str) -> Self {
        Self { agent: Agent::new(name), machine: None }
    }

    /// One machine of this address's agent.
    #[inline]
    #[must_use]
    pub const fn with_machine(self, machine: MachineId) -> Self {
        Self { agent: self.agent, machine: Some(machine) }
    }
}

impl From<Agent> for Address {
    #[inline]
    fn from(agent: Agent) -> Self {
        Self { agent, machine: None }
    }
}

impl From<&'static str> for Address {
    /// For names written in the program: it panics as [`Agent::new`] does.
    #[inline]
    #[track_caller]
    fn from(name: &'static str) -> Self {
        Self::new(name)
    }
}

impl From<&Address> for Address {
    #[inline]
    fn from(address: &Address) -> Self {
        *address
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.machine {
            Some(machine) => write!(f, "{}#{machine}", self.agent),
            None => self.agent.fmt(f),
        }
    }
}

/// A message with its addresses. A bare message converts into one from the host.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Envelope<M> {
    /// The sender, to which a reply goes.
    pub from: Address,
    /// The receiver.
    pub to: Address,
    /// The message.
    pub body: M,
}

impl<M> Envelope<M> {
    /// `body`, on its way from `from` to `to`.
    #[inline]
    pub fn new(from: impl Into<Address>, to: impl Into<Address>, body: M) -> Self {
        Self { from: from.into(), to: to.into(), body }
    }
}

impl<M> From<M> for Envelope<M> {
    #[inline]
    fn from(body: M) -> Self {
        Self::new(Address::HOST, Address::HOST, body)
    }
}
