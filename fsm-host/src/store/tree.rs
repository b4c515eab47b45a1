//! A record as a tree, which a migration edits and an operator reads.

use std::fmt;

use rmpv::Value;
use serde::de::DeserializeOwned;
use serde::{Serialize, Serializer};

use super::records::{decode, write};
use fsm_engine::snapshot::Error;

/// A saved value of any type: a record of a store, a part of one, or a snapshot. What an edit does not touch stays exactly as
/// it was saved.
///
/// A path is written as in errors: names, keys and positions with dots between them, such as
/// `machine.Order.timers.0.clock`. The empty path is the whole.
#[derive(Clone, Debug, PartialEq)]
pub struct Record(pub(super) Value);

impl Record {
    /// The tree of a value, such as a machine or a coordinator.
    ///
    /// # Errors
    ///
    /// If the value refuses to be serialized.
    pub fn of(value: &impl Serialize) -> Result<Self, Error> {
        let mut bytes = Vec::new();
        write(value, &mut bytes).map_err(Error::new)?;
        Self::from_bytes(&bytes)
    }

    pub(super) fn from_bytes(mut bytes: &[u8]) -> Result<Self, Error> {
        rmpv::decode::read_value(&mut bytes).map(Self).map_err(Error::new)
    }

    pub(super) fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        bytes_of(&self.0)
    }

    /// The saved form of the value at `path`, unless it is `None`. A `*` is the only key there.
    pub(super) fn bytes_at(&self, path: &str) -> Option<Vec<u8>> {
        let value =
            path.split('.').try_fold(&self.0, |value, step| match value.as_map()?.as_slice() {
                [(_, only)] if step == "*" => Some(only),
                entries => Some(&entries[position(value, step)?].1),
            })?;
        bytes_of(value).ok().filter(|_| !value.is_nil())
    }

    /// The tree at `path`.
    pub fn part(&self, path: &str) -> Option<Self> {
        self.find(path).cloned().map(Self)
    }

    /// The value as a person would type it: as it is displayed, but a text without its quotes.
    pub fn text(&self) -> String {
        self.0.as_str().map_or_else(|| self.to_string(), Into::into)
    }

    /// The name of an enum's variant, and what that holds.
    pub(super) fn into_variant(self) -> Option<(String, Option<Self>)> {
        match self.0 {
            Value::String(name) => Some((name.into_str()?, None)),
            Value::Map(mut entries) => {
                let (name, value) = entries.pop()?;
                Some((name.as_str()?.into(), Some(Self(value))))
            }
            _ => None,
        }
    }

    /// Whether there is a value at `path`.
    pub fn contains(&self, path: &str) -> bool {
        self.find(path).is_some()
    }

    /// The value at `path`.
    ///
    /// # Errors
    ///
    /// If there is none, or it is no `T`.
    pub fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T, Error> {
        let bytes = bytes_of(self.find(path).ok_or_else(|| nothing_at(path))?)?;
        decode(&bytes).map_err(|error| if path.is_empty() { error } else { error.within(path) })
    }

    /// Replaces the value at `path`, or adds it as a field or at the end of a list.
    ///
    /// # Errors
    ///
    /// If nothing is there to hold the value, or it refuses to be serialized.
    pub fn set(&mut self, path: &str, value: impl Serialize) -> Result<(), Error> {
        self.put(path, Self::of(&value)?.0)
    }

    /// Removes the value at `path`.
    ///
    /// # Errors
    ///
    /// If there is none.
    pub fn remove(&mut self, path: &str) -> Result<(), Error> {
        self.take(path).map(drop)
    }

    /// Moves a value as it is, whatever its type.
    ///
    /// # Errors
    ///
    /// As [`remove`](Self::remove) and [`set`](Self::set). The record is then unchanged.
    pub fn rename(&mut self, from: &str, to: &str) -> Result<(), Error> {
        let mut edited = self.clone();
        let value = edited.take(from)?;
        edited.put(to, value)?;
        *self = edited;
        Ok(())
    }

    fn find(&self, path: &str) -> Option<&Value> {
        path.split_terminator('.').try_fold(&self.0, |value, step| match value {
            Value::Map(entries) => Some(&entries[position(value, step)?].1),
            Value::Array(items) => Some(&items[position(value, step)?]),
            _ => None,
        })
    }

    fn find_mut(&mut self, path: &str) -> Option<&mut Value> {
        path.split_terminator('.').try_fold(&mut self.0, |value, step| {
            match (position(value, step)?, value) {
                (index, Value::Map(entries)) => Some(&mut entries[index].1),
                (index, Value::Array(items)) => Some(&mut items[index]),
                _ => None,
            }
        })
    }

    fn put(&mut self, path: &str, value: Value) -> Result<(), Error> {
        if let Some(old) = self.find_mut(path) {
            *old = value;
            return Ok(());
        }
        let (parent, step) = path.rsplit_once('.').unwrap_or(("", path));
        match self.find_mut(parent).ok_or_else(|| nothing_at(parent))? {
            Value::Map(entries) => entries.push((step.into(), value)),
            Value::Array(items) if step.parse() == Ok(items.len()) => items.push(value),
            _ => return Err(Error::new("no value can be added here").within(path)),
        }
        Ok(())
    }

    fn take(&mut self, path: &str) -> Result<Value, Error> {
        let (parent, step) = path.rsplit_once('.').unwrap_or(("", path));
        match self.find_mut(parent).map(|parent| (position(parent, step), parent)) {
            Some((Some(index), Value::Map(entries))) => Ok(entries.remove(index).1),
            Some((Some(index), Value::Array(items))) => Ok(items.remove(index)),
            _ => Err(nothing_at(path)),
        }
    }
}

/// Much as JSON.
impl fmt::Display for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// In a form that JSON can hold: each key of a map is its [text](Record::text).
impl Serialize for Record {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        Plain(&self.0).serialize(to)
    }
}

struct Plain<'a>(&'a Value);

impl Serialize for Plain<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::Nil => to.serialize_unit(),
            Value::Boolean(truth) => to.serialize_bool(*truth),
            Value::Integer(number) => match number.as_u64() {
                Some(number) => to.serialize_u64(number),
                None => to.serialize_i64(number.as_i64().unwrap_or_default()),
            },
            Value::F32(number) => to.serialize_f32(*number),
            Value::F64(number) => to.serialize_f64(*number),
            Value::String(text) => to.serialize_str(&String::from_utf8_lossy(text.as_bytes())),
            Value::Binary(bytes) | Value::Ext(_, bytes) => to.serialize_bytes(bytes),
            Value::Array(items) => to.collect_seq(items.iter().map(Plain)),
            Value::Map(entries) => {
                to.collect_map(entries.iter().map(|it| (Record(it.0.clone()).text(), Plain(&it.1))))
            }
        }
    }
}

fn position(parent: &Value, step: &str) -> Option<usize> {
    let is_step =
        |key: &Value| key.as_str().map_or_else(|| key.to_string() == step, |it| it == step);
    match parent {
        Value::Map(entries) => entries.iter().position(|(key, _)| is_step(key)),
        Value::Array(items) => step.parse().ok().filter(|&index| index < items.len()),
        _ => None,
    }
}

fn bytes_of(value: &Value) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    rmpv::encode::write_value(&mut bytes, value).map_err(Error::new)?;
    Ok(bytes)
}

fn nothing_at(path: &str) -> Error {
    Error::new("the record has no such value").within(path)
}
