//! Whether a saved value has a [`Shape`]. No error quotes a value, which may be secret.

use std::collections::BTreeSet;

use fsm_engine::__private::snapshot::LIST_OF_NONE;
use fsm_engine::snapshot::Error;
use rmpv::ValueRef;
use serde::de::Error as _;

use super::shape::{Part, Shape};

/// The field of a map that has this name, unless it is `None`.
pub fn field<'a>(map: &'a ValueRef<'a>, name: &str) -> Option<&'a ValueRef<'a>> {
    let ValueRef::Map(entries) = map else { return None };
    let found = entries.iter().find(|(key, _)| text(key) == Some(name));
    found.map(|(_, value)| value).filter(|value| **value != ValueRef::Nil)
}

/// The name of an enum's variant, and what that holds.
pub fn variant<'a>(value: &'a ValueRef<'a>) -> Option<(&'a str, &'a ValueRef<'a>)> {
    match value {
        ValueRef::Map(entries) if entries.len() == 1 => Some((text(&entries[0].0)?, &entries[0].1)),
        _ => Some((text(value)?, &ValueRef::Nil)),
    }
}

pub fn text<'a>(value: &'a ValueRef<'a>) -> Option<&'a str> {
    if let ValueRef::String(text) = value { text.as_str() } else { None }
}

pub fn bytes_of(value: &ValueRef<'_>) -> Vec<u8> {
    let mut bytes = Vec::new();
    rmpv::encode::write_value_ref(&mut bytes, value).expect("a `Vec` takes any write");
    bytes
}

#[derive(Default)]
pub struct Values {
    /// The types that were met, and could not be looked into.
    pub unchecked: BTreeSet<String>,
}

impl Values {
    /// Checks all that `path` leads to. A `*` in it is each entry of a list.
    pub fn check_at(
        &mut self,
        value: &ValueRef<'_>,
        path: &[&str],
        shape: &Shape,
    ) -> Result<(), Error> {
        match (path, value) {
            ([], _) => self.check(value, shape),
            (["*", rest @ ..], ValueRef::Array(entries)) => {
                entries.iter().enumerate().try_for_each(|(index, entry)| {
                    self.check_at(entry, rest, shape).map_err(|it| it.within(index))
                })
            }
            ([name, rest @ ..], _) => field(value, name).map_or(Ok(()), |inner| {
                self.check_at(inner, rest, shape).map_err(|it| it.within(name))
            }),
        }
    }

    fn check(&mut self, value: &ValueRef<'_>, shape: &Shape) -> Result<(), Error> {
        match (shape, value) {
            (Shape::Any, _) | (Shape::Option(_), ValueRef::Nil) => Ok(()),
            (Shape::Unknown(name), _) => {
                if !self.unchecked.contains(name) {
                    self.unchecked.insert(name.clone());
                }
                Ok(())
            }
            (Shape::Leaf { reads, .. }, _) if reads(&bytes_of(value)) => Ok(()),
            (Shape::Option(inner), _) => self.check(value, inner),
            (Shape::List(inner, length), ValueRef::Array(entries))
                if length.is_none_or(|length| length == entries.len()) =>
            {
                self.check_at(value, &["*"], inner)
            }
            (Shape::Tuple(shapes), ValueRef::Array(entries)) if shapes.len() == entries.len() => {
                let mut each = entries.iter().zip(shapes).enumerate();
                each.try_for_each(|(index, (entry, shape))| {
                    self.check(entry, shape).map_err(|it| it.within(index))
                })
            }
            (Shape::Map(shapes), ValueRef::Map(entries)) => {
                entries.iter().try_for_each(|(key, value)| {
                    self.check(key, &shapes[0]).and_then(|()| self.check(value, &shapes[1]))
                })
            }
            (Shape::Struct(parts), ValueRef::Map(entries)) => {
                self.check_fields(entries, shape, parts)
            }
            (Shape::Enum(parts), _) if variant(value).is_some() => {
                self.check_variant(value, shape, parts)
            }
            _ => Err(Error::new(format_args!(
                "what was saved, {}, does not fit the {}",
                kind(value),
                shape.noun()
            ))),
        }
    }

    fn check_variant(
        &mut self,
        value: &ValueRef<'_>,
        shape: &Shape,
        parts: &[Part],
    ) -> Result<(), Error> {
        let (name, content) = variant(value).unwrap_or(("", value));
        let part = &parts[shape.variant(name).ok_or_else(|| Error::unknown_variant(name, &[]))?];
        let checked = match (&part.shape, content) {
            (Shape::Struct(fields), ValueRef::Nil) if fields.is_empty() => Ok(()),
            _ => self.check(content, &part.shape),
        };
        checked.map_err(|it| it.within(&part.names[0]))
    }

    fn check_fields(
        &mut self,
        entries: &[(ValueRef<'_>, ValueRef<'_>)],
        shape: &Shape,
        parts: &[Part],
    ) -> Result<(), Error> {
        let mut seen = vec![false; parts.len()];
        for (name, value) in entries {
            let name =
                text(name).ok_or_else(|| Error::new("a map was saved, which is no struct"))?;
            if name == LIST_OF_NONE {
                continue;
            }
            let index = shape.variant(name).ok_or_else(|| Error::unknown_field(name, &[]))?;
            if std::mem::replace(&mut seen[index], true) {
                return Err(Error::new(format_args!(
                    "duplicate field `{}`",
                    parts[index].names[0]
                )));
            }
            self.check(value, &parts[index].shape).map_err(|it| it.within(name))?;
        }
        let missing = parts.iter().zip(seen).find(|(part, is_seen)| part.is_required && !is_seen);
        missing.map_or(Ok(()), |(part, _)| Err(Error::missing(&part.names[0])))
    }
}

fn kind(value: &ValueRef<'_>) -> &'static str {
    match value {
        ValueRef::Nil => "`None` or `()`",
        ValueRef::Boolean(_) => "a truth value",
        ValueRef::Integer(_) => "a whole number",
        ValueRef::F32(_) | ValueRef::F64(_) => "a floating-point number",
        ValueRef::String(_) => "a text",
        ValueRef::Binary(_) | ValueRef::Ext(..) => "a run of bytes",
        ValueRef::Array(_) => "a list",
        ValueRef::Map(_) => "a map",
    }
}

impl Shape {
    fn noun(&self) -> String {
        match self {
            Self::Leaf { name, .. } => format!("type `{name}`"),
            Self::List(_, Some(length)) => format!("array of {length}"),
            Self::Tuple(parts) => format!("tuple of {}", parts.len()),
            Self::List(..) => "list".into(),
            Self::Map(_) => "map".into(),
            Self::Enum(_) => "enum".into(),
            _ => "struct".into(),
        }
    }
}
