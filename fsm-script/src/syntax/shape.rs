//! Which values a pattern matches, as far as its tokens show.

use std::ops::RangeInclusive;

#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) enum Shape {
    /// A name, or `_`.
    Whole,
    /// `..`.
    Rest,
    Either(Vec<Shape>),
    /// The parts of a tuple, whose name is empty, or of a slice, a struct or a variant.
    Parts {
        name: String,
        parts: Vec<(String, Shape)>,
    },
    Integers(RangeInclusive<i128>),
    Characters(RangeInclusive<char>),
    /// A constant, or anything else that is only known to equal itself.
    Value(String),
}

impl Shape {
    /// `text` is the tokens of a pattern without parts, with no spaces between them.
    pub(super) fn of_value(text: &str) -> Self {
        let (first, last) = text.split_once("..=").unwrap_or((text, text));
        let characters = || Some(Self::Characters(character(first)?..=character(last)?));
        match text {
            "_" => Self::Whole,
            ".." => Self::Rest,
            _ => integers(text)
                .map(Self::Integers)
                .or_else(characters)
                .unwrap_or_else(|| Self::Value(text.to_owned())),
        }
    }

    /// Parts after a `..` count from the end. A slice has its length in its name.
    pub(super) fn by_position(name: String, is_slice: bool, shapes: Vec<Self>) -> Self {
        let (count, rest) = (shapes.len(), shapes.iter().position(|it| *it == Self::Rest));
        let name = match rest {
            _ if !is_slice => name,
            Some(_) if count == 1 => return Self::Whole,
            Some(_) => format!("[{count}..]"),
            None => format!("[{count}]"),
        };
        let position = |index: usize| match rest {
            Some(rest) if index > rest => format!("-{}", count - index),
            _ => index.to_string(),
        };
        let parts = shapes.into_iter().enumerate().filter(|(_, shape)| *shape != Self::Rest);
        Self::Parts { name, parts: parts.map(|(index, it)| (position(index), it)).collect() }
    }

    /// Whether it surely matches every value. A struct's name may as well be a variant's.
    pub fn is_total(&self) -> bool {
        match self {
            Self::Whole | Self::Rest => true,
            Self::Either(shapes) => shapes.iter().any(Self::is_total),
            Self::Parts { name, parts } => {
                name.is_empty() && parts.iter().all(|it| it.1.is_total())
            }
            _ => false,
        }
    }

    /// Whether it surely matches every value that `other` does.
    pub fn covers(&self, other: &Self) -> bool {
        match (self, other) {
            _ if self.is_total() => true,
            (_, Self::Either(others)) => others.iter().all(|other| self.covers(other)),
            (Self::Either(shapes), _) => shapes.iter().any(|shape| shape.covers(other)),
            (Self::Parts { name, parts }, Self::Parts { name: other, parts: others }) => {
                name == other
                    && parts.iter().all(|(key, shape)| {
                        let other = others.iter().find(|(other, _)| other == key);
                        shape.covers(other.map_or(&Self::Whole, |(_, other)| other))
                    })
            }
            (Self::Integers(range), Self::Integers(other)) => holds(range, other),
            (Self::Characters(range), Self::Characters(other)) => holds(range, other),
            _ => self == other,
        }
    }
}

fn holds<T: PartialOrd>(outer: &RangeInclusive<T>, inner: &RangeInclusive<T>) -> bool {
    outer.contains(inner.start()) && outer.contains(inner.end())
}

fn integers(text: &str) -> Option<RangeInclusive<i128>> {
    let integer = |text: &str| text.replace('_', "").parse::<i128>().ok();
    let Some((first, last)) = text.split_once("..") else {
        return integer(text).map(|it| it..=it);
    };
    let last = match last.strip_prefix('=') {
        Some(last) => integer(last)?,
        None if last.is_empty() => i128::MAX,
        None => integer(last)?.checked_sub(1)?,
    };
    Some(if first.is_empty() { i128::MIN } else { integer(first)? }..=last)
}

fn character(text: &str) -> Option<char> {
    text.strip_prefix('\'')?.strip_suffix('\'')?.parse().ok()
}
