//! Input and output, read without the script.

use std::fmt;

use fsm_engine::{Address, CallId};
use serde::Serialize;

use crate::store::Record;

/// Something that a machine was given or put out. Values that are marked as secret are hidden.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Item {
    /// What it is.
    pub kind: ItemKind,
    /// Its name in the script. An answer has that of its call.
    pub name: String,
    /// For a call and its answer, the call's id. For other input, the id under which it came.
    pub id: Option<String>,
    /// For a message, who sent it to the machine, or to whom the machine sent it.
    pub peer: Option<String>,
    /// Its fields, or what a call returned.
    pub fields: Option<Record>,
    /// Whether it is a call that may have been made before.
    pub is_repeat: bool,
}

/// What an [`Item`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ItemKind {
    /// An event that came, or that was published.
    Event,
    /// A message that came, or that was sent.
    Message,
    /// What a call returned.
    Answer,
    /// A call that was made.
    Call,
    /// An item that was emitted.
    Emit,
}

impl Item {
    /// The input that was saved as `record`, and came under `id` unless that is empty.
    pub(in crate::store) fn input(record: Record, id: &[u8]) -> Option<Self> {
        let item = Self::of(record, "from")?;
        Some(Self { id: item.id.or_else(|| id.first().map(|_| id_text(id))), ..item })
    }

    pub(super) fn output(record: Record) -> Option<Self> {
        Self::of(record, "to")
    }

    /// The record names its kind. `peer` is the address to show, if it is a message.
    fn of(record: Record, peer: &str) -> Option<Self> {
        let (kind, Some(saved)) = record.into_variant()? else { return None };
        let (kind, path) = match &*kind {
            "event" => (ItemKind::Event, ""),
            "emit" => (ItemKind::Emit, ""),
            "message" => (ItemKind::Message, "body"),
            "answer" => (ItemKind::Answer, "reply"),
            "call" => (ItemKind::Call, "call"),
            _ => return None,
        };
        let (name, fields) = saved.part(path)?.into_variant()?;
        // An event or an emitted item has nothing around it, and may itself be named `id` or `to`.
        let frame = Some(&saved).filter(|_| !path.is_empty());
        Some(Self {
            kind,
            name,
            id: frame.and_then(|it| it.get::<CallId>("id").ok()).map(|id| id.to_string()),
            peer: frame.and_then(|it| it.get::<Address>(peer).ok()).map(|peer| peer.to_string()),
            fields: fields.filter(|it| it.0.as_map().is_none_or(|fields| !fields.is_empty())),
            is_repeat: frame.and_then(|it| it.get("is_repeat").ok()).unwrap_or(false),
        })
    }
}

/// As in `event Pay {"cents": 250} (id pay-7)`.
impl fmt::Display for Item {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match self.kind {
            ItemKind::Event => "event",
            ItemKind::Message => "message",
            ItemKind::Answer => "answer",
            ItemKind::Call if self.is_repeat => "repeated call",
            ItemKind::Call => "call",
            ItemKind::Emit => "emit",
        };
        write!(f, "{kind} {}", self.name)?;
        self.fields.iter().try_for_each(|fields| write!(f, " {fields}"))?;
        self.peer.iter().try_for_each(|peer| write!(f, " (peer {})", peer.escape_debug()))?;
        self.id.iter().try_for_each(|id| write!(f, " (id {})", id.escape_debug()))
    }
}

/// An id that is no printable text is shown in hex.
fn id_text(id: &[u8]) -> String {
    match str::from_utf8(id) {
        Ok(text) if !text.contains(char::is_control) => text.into(),
        _ => id.iter().fold("0x".into(), |text, byte| format!("{text}{byte:02x}")),
    }
}
