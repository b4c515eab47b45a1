//! A whole message: its performative, addresses and content.

use std::borrow::Cow;
use std::str::FromStr;

use fsm_engine::{Address, Agent, Envelope, MachineId};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{Error, ErrorKind};
use crate::reader::{Reader, Token};
use crate::signal::{self, Signal};
use crate::value::{Value, find};
use crate::words::{NIL, is_word};
use crate::writer::Writer;

/// The content stands inside one list, the message.
pub(crate) const CONTENT_DEPTH: usize = 1;
pub(crate) const REPLY_WITH: &str = "reply-with";
pub(crate) const IN_REPLY_TO: &str = "in-reply-to";
pub(crate) const DELIVER_TO_FSM: &str = "deliver-to-fsm";
const TELL: &str = "tell";

/// A KQML message whose content is an `M`. Read one with [`str::parse`].
///
/// | Key | In the envelope |
/// |---|---|
/// | `:sender`, `:receiver` | the agents; the host if absent |
/// | `:reply-with` | the sending machine |
/// | `:deliver-to-fsm`, or else `:in-reply-to` | the receiving machine; `-1` is none |
/// | `:content` | the body |
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message<M> {
    /// The first word, in lower case. It is `tell` in a message made from an envelope.
    pub performative: Cow<'static, str>,
    /// The addresses and the content.
    pub envelope: Envelope<M>,
    /// The other keys, in order, in lower case and without their colons. `:reply-with` and
    /// `:in-reply-to` are here when they hold a label that the envelope does not. When a message
    /// is written, a machine's key that stands here takes the place of the envelope's.
    pub others: Vec<(String, Value)>,
}

impl<M> From<Envelope<M>> for Message<M> {
    fn from(envelope: Envelope<M>) -> Self {
        Self { performative: TELL.into(), envelope, others: Vec::new() }
    }
}

impl<M> Message<M> {
    /// The value of one of the [`others`](Self::others), by its key in any letter case.
    pub fn get(&self, key: &str) -> Option<&Value> {
        find(&self.others, key)
    }
}

impl<M: Serialize> Message<M> {
    /// The message as KQML text.
    ///
    /// # Errors
    ///
    /// If the performative or a key is not one word, if the message nests too deep, or if its
    /// content cannot be serialized.
    pub fn to_text(&self) -> Result<String, Error> {
        let mut text = String::with_capacity(160);
        self.write(&mut text).map(|()| text)
    }

    pub(crate) fn write(&self, text: &mut String) -> Result<(), Error> {
        let Envelope { from, to, body } = &self.envelope;
        if !is_word(&self.performative) || self.performative.starts_with(':') {
            return Err(Error::syntax(format_args!("{:?} is no performative", self.performative)));
        }
        let mut writer = Writer::new(text);
        writer.open()?;
        writer.raw(&self.performative);
        for (keyword, agent) in [(":sender", from.agent), (":receiver", to.agent)] {
            if agent != Agent::HOST {
                writer.raw(keyword);
                writer.name(agent.as_str());
            }
        }
        for (key, machine) in
            [(REPLY_WITH, from.machine), (IN_REPLY_TO, to.machine), (DELIVER_TO_FSM, to.machine)]
        {
            if self.get(key).is_none() && (machine.is_some() || key == DELIVER_TO_FSM) {
                writer.raw(":");
                writer.text.push_str(key);
                match machine {
                    Some(machine) => writer.integer(machine.get()),
                    None => writer.raw("-1"),
                }
            }
        }
        for (key, value) in &self.others {
            if ["sender", "receiver", "content"].iter().any(|own| own.eq_ignore_ascii_case(key)) {
                return Err(repeated(key));
            }
            writer.keyword(key)?;
            writer.value(value)?;
        }
        writer.raw(":content");
        body.serialize(&mut writer)?;
        writer.close();
        Ok(())
    }
}

impl<M: DeserializeOwned> Message<M> {
    /// Reads one message from UTF-8 text.
    ///
    /// # Errors
    ///
    /// If the bytes are not exactly one message, if its addresses or content do not fit, or if it
    /// is a [`Signal`].
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let not_text = |at| Error::syntax("the message is not UTF-8 text").at(bytes, at);
        simdutf8::compat::from_utf8(bytes).map_err(|error| not_text(error.valid_up_to()))?.parse()
    }

    /// Reads one message, which may have to be all of the text.
    pub(crate) fn read(reader: &mut Reader<'_>, is_alone: bool) -> Result<Self, Error> {
        let performative = performative(reader)?;
        let is_signal = performative != TELL && signal::is_signal(&performative);
        let (mut sender, mut receiver, mut content) = (None, None, None);
        let (mut reply_with, mut in_reply_to, mut target) = (None, None, None);
        let mut others = Vec::new();
        while !reader.at_list_end() {
            let key = &*lower_case(reader.keyword()?);
            let was_set = match key {
                "sender" => sender.replace(agent(reader, key)?).is_some(),
                "receiver" => receiver.replace(agent(reader, key)?).is_some(),
                "content" if !is_signal => content.replace(M::deserialize(&mut *reader)?).is_some(),
                REPLY_WITH => reply_with.replace(Label::read(reader)?).is_some(),
                IN_REPLY_TO => in_reply_to.replace(Label::read(reader)?).is_some(),
                DELIVER_TO_FSM => target.replace(target_machine(reader)?).is_some(),
                _ => {
                    others.push((key.into(), reader.value()?));
                    false
                }
            };
            if was_set {
                return Err(repeated(key));
            }
        }
        reader.close()?;
        if is_alone {
            reader.finish()?;
        }

        let machine_in = |label: &Option<Label>| label.as_ref().and_then(Label::machine);
        let from = Address { agent: sender.unwrap_or_default(), machine: machine_in(&reply_with) };
        let machine = target.unwrap_or_else(|| machine_in(&in_reply_to));
        let to = Address { agent: receiver.unwrap_or_default(), machine };
        for (key, label, address) in
            [(REPLY_WITH, reply_with, from), (IN_REPLY_TO, in_reply_to, to)]
        {
            match label {
                Some(Label::Other(value)) => others.push((key.into(), value)),
                Some(Label::Machine(machine)) if Some(machine) != address.machine => {
                    others.push((key.into(), machine.into()));
                }
                _ => {}
            }
        }
        if is_signal {
            return Err(Signal { performative: performative.into(), from, to, others }.into());
        }
        let body = content.ok_or_else(|| no_content(&performative))?;
        Ok(Self { performative, envelope: Envelope { from, to, body }, others })
    }
}

impl<M: DeserializeOwned> FromStr for Message<M> {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let mut reader = Reader::new(text.strip_prefix('\u{feff}').unwrap_or(text));
        Self::read(&mut reader, true).map_err(|error| match error.kind() {
            ErrorKind::Signal => error,
            _ => reader.locate(error),
        })
    }
}

impl Signal {
    /// The content as an `M`, for a host that knows what an `untell` of it should do.
    ///
    /// # Errors
    ///
    /// If there is none, or it does not fit the type.
    pub fn content<M: DeserializeOwned>(&self) -> Result<M, Error> {
        let content = self.get("content").ok_or_else(|| no_content(&self.performative))?;
        let mut text = String::new();
        Writer::new(&mut text).value(content)?;
        let mut reader = Reader::new(&text);
        reader.depth = CONTENT_DEPTH;
        M::deserialize(&mut reader)
    }
}

/// The value of a key that may name a machine.
enum Label {
    Machine(MachineId),
    Other(Value),
    /// As if the key were absent.
    Nil,
}

impl Label {
    fn read(reader: &mut Reader<'_>) -> Result<Self, Error> {
        // `007` is a label: as a number it would not come back as it was sent.
        let number = matches!(reader.peek(), Some(b'1'..=b'9'))
            .then(|| reader.eat_word_with(|word| MachineId::new(word.parse().ok()?)));
        match number.flatten() {
            Some(machine) => Ok(Self::Machine(machine)),
            None if reader.eat_word(NIL) => Ok(Self::Nil),
            None => reader.value().map(Self::Other),
        }
    }

    fn machine(&self) -> Option<MachineId> {
        match self {
            Self::Machine(machine) => Some(*machine),
            Self::Other(value) => value.machine(),
            Self::Nil => None,
        }
    }
}

fn performative(reader: &mut Reader<'_>) -> Result<Cow<'static, str>, Error> {
    if !matches!(reader.token()?, Token::Open) {
        return Err(Error::syntax("a message starts with `(`"));
    }
    match reader.token() {
        Ok(Token::Word(TELL)) => Ok(TELL.into()),
        Ok(Token::Word(word)) if is_word(word) && !word.starts_with(':') => {
            Ok(word.to_ascii_lowercase().into())
        }
        _ => Err(Error::syntax("expected a performative, such as `tell`")),
    }
}

fn agent(reader: &mut Reader<'_>, key: &str) -> Result<Agent, Error> {
    let refusal = |why: &dyn std::fmt::Display| {
        Error::new(ErrorKind::Address, format_args!("`:{key}` names no agent: {why}"))
    };
    match reader.unquoted_token()? {
        Token::Word(name) => name.parse(),
        Token::Text(name) => name.parse(),
        Token::Open | Token::Quote(_) => return Err(refusal(&"a name is a word or a string")),
    }
    .map_err(|error| refusal(&error))
}

fn target_machine(reader: &mut Reader<'_>) -> Result<Option<MachineId>, Error> {
    if reader.eat_word("-1") {
        return Ok(None);
    }
    match Label::read(reader)? {
        Label::Nil => Ok(None),
        Label::Other(value) if value.as_str() == Some("-1") => Ok(None),
        label => label.machine().map(Some).ok_or_else(|| {
            Error::new(ErrorKind::Address, "`:deliver-to-fsm` is a machine's number, or -1")
        }),
    }
}

fn lower_case(word: &str) -> Cow<'_, str> {
    let has_capitals = word.bytes().any(|byte| byte.is_ascii_uppercase());
    if has_capitals { word.to_ascii_lowercase().into() } else { word.into() }
}

fn repeated(key: &str) -> Error {
    Error::syntax(format_args!("the message has `:{key}` twice"))
}

fn no_content(performative: &str) -> Error {
    Error::new(ErrorKind::Content, format_args!("the `{performative}` has no `:content`"))
}
