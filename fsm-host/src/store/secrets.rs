//! Hiding the values that a script marks as secret, in the tree of a record.

use fsm_engine::__private::Secret;
use fsm_engine::Protocol;
use rmpv::Value;
use serde::{Deserialize, Serialize};

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Secrets {
    /// The names of fields and variables.
    fields: Vec<String>,
    /// The names of the calls whose answers are secret.
    answers: Vec<String>,
}

/// What a part of a record is. A secret may share its name with a part that the store has named.
#[derive(Clone, Copy)]
enum Place {
    /// The store's own structure.
    Frame,
    /// Likewise, of a report whose `item` was emitted.
    Emitted,
    /// A machine's children, under the names of their scripts.
    Broods,
    /// An item or a state's data, under its name.
    Variant,
    /// What a call returned, under the call's name.
    Answer,
    /// The script's own values.
    Fields,
}

impl Secrets {
    pub fn of<P: Protocol>() -> Self {
        let owned = |names: &[&str]| names.iter().map(|&name| name.into()).collect();
        Self { fields: owned(P::SECRETS.fields), answers: owned(P::SECRETS.answers) }
    }

    /// Adds those of an earlier script, whose records may outlive it.
    pub fn inherit(&mut self, earlier: &Self) {
        for (names, more) in
            [(&mut self.fields, &earlier.fields), (&mut self.answers, &earlier.answers)]
        {
            names.extend_from_slice(more);
            names.sort_unstable();
            names.dedup();
        }
    }

    pub fn is_empty(&self) -> bool {
        self.fields.is_empty() && self.answers.is_empty()
    }

    /// Hides them in a record of any kind, or in a saved item or machine.
    pub fn hide(&self, record: &mut Value) {
        if !self.is_empty() {
            self.hide_in(record, Place::Frame);
        }
    }

    fn hide_in(&self, value: &mut Value, place: Place) {
        let entries = match value {
            Value::Array(items) => return items.iter_mut().for_each(|it| self.hide_in(it, place)),
            Value::Map(entries) => entries,
            _ => return,
        };
        for (key, value) in entries {
            let key = key.as_str().unwrap_or_default();
            let is_among = |names: &[String]| names.iter().any(|name| is_alike(name, key));
            let is_single = value.as_map().is_none_or(|entries| entries.len() == 1);
            let inner = match (place, key) {
                (Place::Fields, _) if is_among(&self.fields) => None,
                (Place::Answer, _) if is_among(&self.answers) => None,
                (Place::Fields | Place::Answer | Place::Variant, _) => Some(Place::Fields),
                (Place::Broods, _) => Some(Place::Frame),
                (_, "children") => Some(Place::Broods),
                (Place::Emitted, "item") => Some(Place::Variant),
                (_, "variables" | "shared") => Some(Place::Fields),
                (_, "reply") => Some(Place::Answer),
                (_, "event" | "body" | "published" | "data" | "more_data") => Some(Place::Variant),
                // A report has these names too, with an id beside its item.
                (_, "emit" | "call") if is_single => Some(Place::Variant),
                (_, "emit" | "unhandled") => Some(Place::Emitted),
                _ => Some(Place::Frame),
            };
            match inner {
                Some(place) => self.hide_in(value, place),
                None => *value = Secret::TEXT.into(),
            }
        }
    }
}

/// Whether serde's `rename_all` could make one name of the other.
fn is_alike(name: &str, other: &str) -> bool {
    fn letters(name: &str) -> impl Iterator<Item = char> {
        name.chars().filter(|it| !matches!(it, '_' | '-')).map(|it| it.to_ascii_lowercase())
    }
    letters(name).eq(letters(other))
}
