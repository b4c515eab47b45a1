//! What goes into a machine, and what comes out.

use core::fmt::Debug;

use crate::{Address, Answer, Call, CallId, Envelope, Error, NoCall, Protocol, Reason, Reply};

/// An event, a message or an answer. `M` is an [`Envelope`] in every protocol that has messages.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Input<E, M, R: Reply = NoCall> {
    /// An event.
    Event(E),
    /// A message.
    Message(M),
    /// The answer to a call.
    Answer(Answer<R>),
}

/// The [`Input`] of protocol `P`.
pub type InputOf<P> = Input<<P as Protocol>::Event, <P as Protocol>::Mail, <P as Protocol>::Reply>;

impl<E, M, R: Reply> Input<E, M, R> {
    /// The message, if this is one.
    #[inline(always)]
    pub fn as_message(&self) -> Option<&M> {
        match self {
            Self::Message(mail) => Some(mail),
            Self::Event(_) | Self::Answer(_) => None,
        }
    }
}

impl<E: Debug, M: Mail<Body: Debug>, R: Reply + Debug> Input<E, M, R> {
    /// What it holds, without any addresses, to be shown.
    pub fn content(&self) -> &dyn Debug {
        match self {
            Self::Event(event) => event,
            Self::Message(mail) => mail.body(),
            Self::Answer(answer) => &answer.reply,
        }
    }
}

impl<E, M, R: Reply> From<Envelope<M>> for Input<E, Envelope<M>, R> {
    #[inline]
    fn from(envelope: Envelope<M>) -> Self {
        Self::Message(envelope)
    }
}

impl<E, M, R: Reply> From<Answer<R>> for Input<E, M, R> {
    #[inline]
    fn from(answer: Answer<R>) -> Self {
        Self::Answer(answer)
    }
}

/// What a machine leaves in its [`Context`](crate::Context) for the host.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Output<E, M, O, F, C: Call = NoCall, R: Reply = NoCall> {
    /// A message to deliver, from `Send` or `Reply`.
    Send(M),
    /// An item for the host, from `Emit`.
    Emit(O),
    /// An event for the agent's machines, from `Publish`.
    Publish(E),
    /// Queued input that no rule took.
    Returned {
        /// The event or message.
        item: Input<E, M, R>,
        /// Why it came back.
        reason: Reason,
    },
    /// An error that the call could not return, because it returned another.
    Failed(Error<Input<E, M, R>, F>),
    /// Work to start, from `Call`. Its result goes back as an [`Answer`] with the same id.
    Call {
        /// Its [`CallInfo`](crate::CallInfo).
        info: C::Info,
        /// Which call it is, with its arguments.
        call: C,
    },
    /// The [`CallId`] of a call whose answer is no longer wanted.
    Cancel(R::Id),
}

/// The [`Output`] of protocol `P`.
pub type OutputOf<P> = Output<
    <P as Protocol>::Event,
    <P as Protocol>::Mail,
    <P as Protocol>::Output,
    <P as Protocol>::Error,
    <P as Protocol>::Call,
    <P as Protocol>::Reply,
>;

/// An event, message, emitted item, call or reply, which knows its declaration.
pub trait Item {
    /// Its name, as the script writes it.
    fn name(&self) -> &'static str;

    /// The position of its declaration in the protocol, among items of all these sorts.
    fn kind(&self) -> usize;

    /// Who sent it, if it is a message.
    #[inline]
    fn sender(&self) -> Option<Address> {
        None
    }

    /// Who it is for, if it is a message.
    #[doc(hidden)]
    #[inline]
    fn receiver(&self) -> Option<&Address> {
        None
    }

    /// The call that it answers, if it is an [`Answer`].
    #[inline(always)]
    fn answers(&self) -> Option<CallId> {
        None
    }
}

impl<E: Item, M: Mail, R: Reply> Item for Input<E, M, R> {
    #[inline]
    fn name(&self) -> &'static str {
        match self {
            Self::Event(event) => event.name(),
            Self::Message(mail) => mail.body().name(),
            Self::Answer(answer) => answer.reply.name(),
        }
    }

    #[inline]
    fn kind(&self) -> usize {
        match self {
            Self::Event(event) => event.kind(),
            Self::Message(mail) => mail.body().kind(),
            Self::Answer(answer) => answer.reply.kind(),
        }
    }

    #[inline]
    fn sender(&self) -> Option<Address> {
        match self {
            Self::Event(_) | Self::Answer(_) => None,
            Self::Message(mail) => Some(*mail.from()),
        }
    }

    #[inline]
    fn receiver(&self) -> Option<&Address> {
        self.as_message().map(Mail::to)
    }

    #[inline(always)]
    fn answers(&self) -> Option<CallId> {
        match self {
            Self::Event(_) | Self::Message(_) => None,
            Self::Answer(answer) => Some(answer.id.into()),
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
