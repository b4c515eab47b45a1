//! Placeholders, and putting their values in.

use std::fmt;

use serde_json::{Map, Value};

/// Named values, in order: the arguments of an action.
pub type Args = Map<String, Value>;

/// Placeholders such as `<agent>` with their values, in the order in which they are substituted.
pub type Wildcards = Map<String, Value>;

pub(crate) const ROLE: &str = "<role>";

/// The placeholders that every machine has, each standing for itself.
pub(crate) fn defaults() -> Wildcards {
    let names = ["<world>", "<agent>", "<partner>", ROLE];
    names.into_iter().map(|name| (name.to_owned(), name.into())).collect()
}

pub(crate) fn substitute_args(args: &Args, wildcards: &Wildcards) -> Args {
    args.iter().map(|(name, value)| (name.clone(), substitute(value, wildcards))).collect()
}

fn substitute(template: &Value, wildcards: &Wildcards) -> Value {
    match template {
        Value::Array(items) => items.iter().map(|item| substitute(item, wildcards)).collect(),
        Value::Object(members) => substitute_args(members, wildcards).into(),
        Value::String(template) => {
            let mut text = template.clone();
            for (placeholder, value) in wildcards {
                match value {
                    Value::String(value) if occurs(placeholder, &text) => {
                        text = text.replace(placeholder, value);
                    }
                    _ if !value.is_string() && text == *placeholder => return value.clone(),
                    _ => {}
                }
            }
            text.into()
        }
        _ => template.clone(),
    }
}

pub(crate) fn substitute_text(template: &str, wildcards: &Wildcards) -> String {
    wildcards.iter().fold(template.to_owned(), |text, (placeholder, value)| match value {
        _ if !occurs(placeholder, &text) => text,
        Value::String(value) => text.replace(placeholder, value),
        _ => text.replace(placeholder, &Literal(value).to_string()),
    })
}

fn occurs(placeholder: &str, text: &str) -> bool {
    !placeholder.is_empty() && text.contains(placeholder)
}

/// The parts of `text` that look like `<name>`.
pub(crate) fn placeholders(text: &str) -> impl Iterator<Item = &str> {
    text.match_indices('<').filter_map(|(start, _)| {
        let rest = &text[start + 1..];
        let length = rest.find(|c: char| !(c.is_alphanumeric() || "_-.".contains(c)))?;
        (length > 0 && rest[length..].starts_with('>')).then(|| &text[start..start + length + 2])
    })
}

/// The first thing that `find` finds in a string anywhere in `value`.
pub(crate) fn find_in_strings<'a>(
    value: &'a Value,
    find: &impl Fn(&'a str) -> Option<&'a str>,
) -> Option<&'a str> {
    match value {
        Value::String(text) => find(text),
        Value::Array(items) => items.iter().find_map(|item| find_in_strings(item, find)),
        Value::Object(members) => members.values().find_map(|item| find_in_strings(item, find)),
        _ => None,
    }
}

/// Whether the arguments that both sides have are equal.
pub(crate) fn agree(left: &Args, right: &Args) -> bool {
    left.iter().all(|(name, value)| right.get(name).is_none_or(|other| equal(value, other)))
}

/// Equality in which 30 is 30.0.
fn equal(left: &Value, right: &Value) -> bool {
    match (left, right) {
        (Value::Number(a), Value::Number(b)) if a.is_f64() != b.is_f64() => {
            a.as_f64() == b.as_f64()
        }
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| equal(a, b))
        }
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len() && a.keys().all(|key| b.contains_key(key)) && agree(a, b)
        }
        _ => left == right,
    }
}

/// A value as messages and diagrams show it, which is as Python prints it.
pub(crate) struct Literal<'a>(pub &'a Value);

impl fmt::Display for Literal<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let comma = |index| if index == 0 { "" } else { ", " };
        match self.0 {
            Value::Null => f.write_str("None"),
            Value::Bool(value) => f.write_str(if *value { "True" } else { "False" }),
            Value::Number(number) => number.fmt(f),
            Value::String(text) => write!(f, "'{text}'"),
            Value::Array(items) => {
                f.write_str("[")?;
                for (index, item) in items.iter().enumerate() {
                    write!(f, "{}{}", comma(index), Literal(item))?;
                }
                f.write_str("]")
            }
            Value::Object(members) => {
                f.write_str("{")?;
                for (index, (key, item)) in members.iter().enumerate() {
                    write!(f, "{}'{key}': {}", comma(index), Literal(item))?;
                }
                f.write_str("}")
            }
        }
    }
}

pub(crate) fn call_text(action: &str, args: &Args) -> String {
    format!("{action}({})", args_text(args))
}

pub(crate) fn args_text(args: &Args) -> String {
    let pairs = args.iter().map(|(name, value)| format!("{name}={}", Literal(value)));
    pairs.collect::<Vec<_>>().join(", ")
}
