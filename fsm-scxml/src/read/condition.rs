//! Conditions. One made of `In()` and logic alone is understood, and any other is foreign.

use super::{Element, Reader};
use crate::chart::{Condition, Foreign, Target};
use crate::names;

/// Deeper parentheses leave a condition to the user.
const MAX_DEPTH: usize = 16;

/// For the names of functions, each before any that it starts with.
const OPERATORS: [(&str, &str); 11] = [
    ("!==", " ne "),
    ("===", " eq "),
    ("!=", " ne "),
    ("==", " eq "),
    ("<=", " le "),
    (">=", " ge "),
    ("<", " lt "),
    (">", " gt "),
    ("&&", " and "),
    ("||", " or "),
    ("!", " not "),
];

impl<'a> Reader<'a, '_> {
    /// True if the element has no `cond`.
    pub(super) fn condition(&mut self, element: Element<'a>) -> Condition {
        let Some(text) = element.value("cond") else { return Condition::Constant(true) };
        let at = element.at_attribute("cond");
        let mut parser = Parser { reader: self, rest: text, unknown: Vec::new() };
        let Some(condition) = parser.any(0).filter(|_| parser.rest.trim().is_empty()) else {
            let words = OPERATORS.iter().fold(text.to_owned(), |it, (a, b)| it.replace(a, b));
            let name = names::identifier("check", &words);
            return Condition::Foreign(Foreign { name, original: text.to_owned(), at });
        };
        for id in parser.unknown {
            self.notes.warn(at, format!("no state `{id}` can be active, so `In` is false for it"));
        }
        condition
    }
}

struct Parser<'a, 'r> {
    reader: &'r Reader<'a, 'r>,
    rest: &'a str,
    unknown: Vec<&'a str>,
}

impl Parser<'_, '_> {
    fn take(&mut self, token: &str) -> Option<()> {
        self.rest = self.rest.trim_start().strip_prefix(token)?;
        Some(())
    }

    fn any(&mut self, depth: usize) -> Option<Condition> {
        let mut operands = vec![self.all(depth)?];
        while self.take("||").is_some() {
            operands.push(self.all(depth)?);
        }
        Some(Condition::any(operands))
    }

    fn all(&mut self, depth: usize) -> Option<Condition> {
        let mut operands = vec![self.operand(depth)?];
        while self.take("&&").is_some() {
            operands.push(self.operand(depth)?);
        }
        Some(Condition::all(operands))
    }

    fn operand(&mut self, depth: usize) -> Option<Condition> {
        if depth > MAX_DEPTH {
            return None;
        }
        if self.take("!").is_some() {
            return Some(self.operand(depth + 1)?.negated());
        }
        for (literal, value) in [("true", true), ("false", false)] {
            if self.take(literal).is_some() {
                return Some(Condition::Constant(value));
            }
        }
        let is_in = self.take("In").is_some();
        self.take("(")?;
        let inner = if is_in { self.state()? } else { self.any(depth + 1)? };
        self.take(")").map(|()| inner)
    }

    fn state(&mut self) -> Option<Condition> {
        let (argument, _) = self.rest.split_once(')')?;
        self.rest = &self.rest[argument.len()..];
        // Where there is a data model, a bare word is a variable.
        let is_null = self.reader.root.value("datamodel").is_none_or(|it| it == "null");
        let bare = Some(argument.trim()).filter(|it| is_null && self.reader.by_id.contains_key(it));
        let id = string_literal(argument.trim()).or(bare)?;
        Some(match self.reader.by_id.get(id) {
            Some(&Target::State(state)) => Condition::In(state),
            _ => {
                self.unknown.push(id);
                Condition::Constant(false)
            }
        })
    }
}

/// The text of a quoted string, unless it has escapes, whose meaning depends on the language.
pub(super) fn string_literal(code: &str) -> Option<&str> {
    let quote = code.chars().next().filter(|it| matches!(it, '\'' | '"'))?;
    code[1..].strip_suffix(quote).filter(|text| !text.contains([quote, '\\']))
}
