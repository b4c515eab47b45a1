//! What goes into a machine, and what comes out.

use core::fmt::Debug;

use crate::{Address, Envelope, Error, Protocol, Reason};

/// An event or a message. `M` is an [`Envelope`] in every protocol that has messages.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Input<E, M> {
    /// An event.
    Event(E),
    /// A message.
    Message(M),
}

/// The [`Input`] of protocol `P`.
pub type InputOf<P> = Input<<P as Protocol>::Event, <P as Protocol>::Mail>;

impl<E, M> Input<E, M> {
    /// The message, if this is one.
    #[inline(always)]
    pub fn as_message(&self) -> Option<&M> {
        match self {
            Self::Message(mail) => Some(mail),
            Self::Event(_) => None,
        }
    }
}

impl<E: Debug, M: Mail<Body: Debug>> Input<E, M> {
    /// What it holds, without any addresses, to be shown.
    pub fn content(&self) -> &dyn Debug {
        match self {
            Self::Event(event) => event,
            Self::Message(mail) => mail.body(),
        }
    }
}

impl<E, M> From<Envelope<M>> for Input<E, Envelope<M>> {
    #[inline]
    fn from(envelope: Envelope<M>) -> Self {
        Self::Message(envelope)
    }
}

/// What a machine leaves in its [`Context`](crate::Context) for the host.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Output<E, M, O, F> {
    /// A message to deliver, from `Send` or `Reply`.
    Send(M),
    /// An item for the host, from `Emit`.
    Emit(O),
    /// An event for the agent's machines, from `Publish`.
    Publish(E),
    /// Queued input that no rule took.
    Returned {
        /// The event or message.
        item: Input<E, M>,
        /// Why it came back.
        reason: Reason,
    },
    /// An error that the call could not return, because it returned another.
    Failed(Error<Input<E, M>, F>),
}

/// The [`Output`] of protocol `P`.
pub type OutputOf<P> = Output<
    <P as Protocol>::Event,
    <P as Protocol>::Mail,
    <P as Protocol>::Output,
    <P as Protocol>::Error,
>;

/// An event, message or emitted item, which knows its declaration.
pub trait Item {
    /// Its name, as the script writes it.
    fn name(&self) -> &'static str;

    /// The position of its declaration in the protocol, among events, messages and outputs alike.
    fn kind(&self) -> usize;

    /// Who sent it, if it is a message.
    #[inline]
    fn sender(&self) -> Option<Address> {
        None
    }
}

impl<E: Item, M: Mail> Item for Input<E, M> {
    #[inline]
    fn name(&self) -> &'static str {
        match self {
            Self::Event(event) => event.name(),
            Self::Message(mail) => mail.body().name(),
        }
    }

    #[inline]
    fn kind(&self) -> usize {
        match self {
            Self::Event(event) => event.kind(),
            Self::Message(mail) => mail.body().kind(),
        }
    }

    #[inline]
    fn sender(&self) -> Option<Address> {
        match self {
            Self::Event(_) => None,
            Self::Message(mail) => Some(*mail.from()),
        }
    }
}

/// How a protocol's messages travel: in an [`Envelope`], or as [`NoMail`] if it has none.
pub trait Mail {
    /// The protocol's enum of messages.
    type Body: Item;

    /// Wraps an envelope.
    fn seal(envelope: Envelope<Self::Body>) -> Self;
    /// Gives the envelope back.
    fn open(self) -> Envelope<Self::Body>;
    /// The message.
    fn body(&self) -> &Self::Body;
    /// The sender.
    fn from(&self) -> &Address;
    /// The receiver.
    fn to(&self) -> &Address;
}

impl<M: Item> Mail for Envelope<M> {
    type Body = M;

    #[inline]
    fn seal(envelope: Self) -> Self {
        envelope
    }

    #[inline]
    fn open(self) -> Self {
        self
    }

    #[inline]
    fn body(&self) -> &M {
        &self.body
    }

    #[inline]
    fn from(&self) -> &Address {
        &self.from
    }

    #[inline]
    fn to(&self) -> &Address {
        &self.to
    }
}

/// Stands for the envelope in a protocol without messages, whose queues need no room for addresses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NoMail<M>(pub M);

impl<M: Item> Mail for NoMail<M> {
    type Body = M;

    fn seal(envelope: Envelope<M>) -> Self {
        Self(envelope.body)
    }

    fn open(self) -> Envelope<M> {
        self.0.into()
    }

    fn body(&self) -> &M {
        &self.0
    }

    fn from(&self) -> &Address {
        &Address::HOST
    }

    fn to(&self) -> &Address {
        &Address::HOST
    }
}
