//! A saved event, message or answer.

use serde::ser::SerializeStruct;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::by_name::Extensible;
use crate::{Answer, CallId, Envelope, Input, Mail, NoCall, Reply};

/// An event, a message or an answer. It is saved as a struct of one field, as YAML has no way to write an
/// enum directly inside another.
#[derive(Deserialize)]
#[serde(try_from = "OneOf<E, M, R>")]
pub enum SavedInput<E, M, R = NoCall> {
    /// An event.
    Event(Extensible<E>),
    /// A message.
    Message(Envelope<Extensible<M>>),
    /// An answer.
    Answer(SavedAnswer<R>),
}

/// An [`Answer`].
#[derive(Serialize, Deserialize)]
#[serde(rename = "Answer")]
pub struct SavedAnswer<R> {
    id: CallId,
    reply: R,
}

impl<E: Serialize, M: Serialize, R: Serialize> Serialize for SavedInput<E, M, R> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let mut input = to.serialize_struct("Input", 1)?;
        match self {
            Self::Event(event) => input.serialize_field("event", event)?,
            Self::Message(envelope) => input.serialize_field("message", envelope)?,
            Self::Answer(answer) => input.serialize_field("answer", answer)?,
        }
        input.end()
    }
}

#[derive(Deserialize)]
#[serde(rename = "Input", bound = "E: Deserialize<'de>, M: Deserialize<'de>, R: Deserialize<'de>")]
struct OneOf<E, M, R> {
    #[serde(default, deserialize_with = "some")]
    event: Option<Extensible<E>>,
    #[serde(default, deserialize_with = "some")]
    message: Option<Envelope<Extensible<M>>>,
    #[serde(default, deserialize_with = "some")]
    answer: Option<SavedAnswer<R>>,
}

fn some<'de, T: Deserialize<'de>, D: Deserializer<'de>>(from: D) -> Result<Option<T>, D::Error> {
    T::deserialize(from).map(Some)
}

impl<E, M, R> TryFrom<OneOf<E, M, R>> for SavedInput<E, M, R> {
    type Error = &'static str;

    fn try_from(input: OneOf<E, M, R>) -> Result<Self, Self::Error> {
        match (input.event, input.message, input.answer) {
            (Some(event), None, None) => Ok(Self::Event(event)),
            (None, Some(envelope), None) => Ok(Self::Message(envelope)),
            (None, None, Some(answer)) => Ok(Self::Answer(answer)),
            _ => Err("an item is either an `event` or a `message` or an `answer`"),
        }
    }
}

/// What is saved of a message.
pub fn save_envelope<M: Mail>(mail: &M) -> Envelope<Extensible<&M::Body>> {
    Envelope::new(mail.from(), mail.to(), Extensible(mail.body()))
}

/// The message that was saved.
pub fn restore_envelope<M>(saved: Envelope<Extensible<M>>) -> Envelope<M> {
    Envelope::new(saved.from, saved.to, saved.body.0)
}

impl<'a, E, M, R: Reply> SavedInput<&'a E, &'a M, &'a R> {
    /// What is saved of `input`.
    pub fn new(input: &'a Input<E, impl Mail<Body = M>, R>) -> Self {
        match input {
            Input::Event(event) => Self::Event(Extensible(event)),
            Input::Message(mail) => Self::Message(save_envelope(mail)),
            Input::Answer(Answer { id, reply }) => {
                Self::Answer(SavedAnswer { id: (*id).into(), reply })
            }
        }
    }
}

impl<E, M, R> SavedInput<E, M, R> {
    /// The same event or message, under any type of reply. Queues hold no answers, so a machine
    /// can be saved whatever its calls return.
    pub(super) fn queueable<Other>(self) -> Option<SavedInput<E, M, Other>> {
        match self {
            Self::Event(event) => Some(SavedInput::Event(event)),
            Self::Message(envelope) => Some(SavedInput::Message(envelope)),
            Self::Answer(_) => None,
        }
    }
}

impl<E, M, R: Reply> SavedInput<E, M, R> {
    /// The input that was saved.
    pub fn restore<T: Mail<Body = M>>(self) -> Input<E, T, R> {
        match self {
            Self::Event(event) => Input::Event(event.0),
            Self::Message(envelope) => Input::Message(T::seal(restore_envelope(envelope))),
            Self::Answer(SavedAnswer { id, reply }) => Input::Answer(Answer::new(id, reply)),
        }
    }
}
