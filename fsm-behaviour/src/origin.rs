//! Where in its JSON text a part of a behaviour was written.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use serde::de::{Deserializer as _, MapAccess, Visitor};
use serde_json::value::RawValue;

/// A place in a file, or in text that came from no file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    /// The file.
    pub file: Option<PathBuf>,
    /// The line, from 1.
    pub line: usize,
    /// The column in characters, from 1.
    pub column: usize,
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.file {
            Some(file) => write!(f, "{}:{}:{}", file.display(), self.line, self.column),
            None => write!(f, "line {}, column {}", self.line, self.column),
        }
    }
}

pub(crate) struct Source {
    pub file: Option<PathBuf>,
    pub text: String,
}

/// Where something was written: an offset in a source. Lines are counted only when somebody asks.
#[derive(Clone, Default)]
pub(crate) struct Origin(Option<(Arc<Source>, usize)>);

impl Origin {
    pub const NOWHERE: Self = Self(None);

    /// So many bytes into `part`, which is a slice of the source's text.
    pub fn of(source: &Arc<Source>, part: &str, offset: usize) -> Self {
        let start = part.as_ptr().addr() - source.text.as_ptr().addr();
        Self(Some((source.clone(), start + offset.min(part.len()))))
    }

    pub fn location(&self) -> Option<Location> {
        let (source, offset) = self.0.as_ref()?;
        let before = String::from_utf8_lossy(&source.text.as_bytes()[..*offset]);
        let (index, line) = before.split('\n').enumerate().last()?;
        let column = line.chars().count() + 1;
        Some(Location { file: source.file.clone(), line: index + 1, column })
    }

    /// Where `key` stands in the object that starts here; failing that, here.
    pub fn key(&self, key: &str) -> Self {
        let find = || {
            let (source, offset) = self.0.as_ref()?;
            let members = members(source.text.get(*offset..)?).ok()?;
            let is_it = |name: &&str| serde_json::from_str(name).is_ok_and(|it: String| it == key);
            Some(Self::of(source, members.iter().map(|(name, _)| name.get()).find(is_it)?, 0))
        };
        find().unwrap_or_else(|| self.clone())
    }
}

impl PartialEq for Origin {
    fn eq(&self, other: &Self) -> bool {
        let identity =
            |origin: &Self| origin.0.as_ref().map(|(source, at)| (Arc::as_ptr(source), *at));
        identity(self) == identity(other)
    }
}

impl fmt::Debug for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.as_ref().map(|(source, offset)| (&source.file, offset)).fmt(f)
    }
}

/// Reads an object without losing its repeated keys, or where they stand.
pub(crate) fn members(text: &str) -> serde_json::Result<Vec<(&RawValue, &RawValue)>> {
    serde_json::Deserializer::from_str(text).deserialize_map(Pairs)
}

struct Pairs;

impl<'a> Visitor<'a> for Pairs {
    type Value = Vec<(&'a RawValue, &'a RawValue)>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect()
    }
}
