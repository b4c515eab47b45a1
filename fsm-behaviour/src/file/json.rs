//! JSON that knows where each of its values stands.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use indexmap::IndexMap;
use serde::de::{DeserializeOwned, Deserializer as _, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::error::{Diagnostic, ErrorKind, Location, Report, nearest};

pub(super) struct Source {
    pub file: Option<PathBuf>,
    pub text: String,
}

/// An offset in a source. Lines are counted only when somebody asks.
#[derive(Clone, Default)]
pub(crate) struct Place(Option<(Arc<Source>, usize)>);

impl Place {
    pub const NOWHERE: Self = Self(None);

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
            let rest = Json { source, text: source.text.get(*offset..)? };
            Some(rest.object().ok()?.members.get(key)?.0.place())
        };
        find().unwrap_or_else(|| self.clone())
    }
}

impl PartialEq for Place {
    fn eq(&self, other: &Self) -> bool {
        let identity =
            |place: &Self| place.0.as_ref().map(|(source, at)| (Arc::as_ptr(source), *at));
        identity(self) == identity(other)
    }
}

impl fmt::Debug for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.as_ref().map(|(source, offset)| (&source.file, offset)).fmt(f)
    }
}

/// A value that is not yet read: a slice of its source.
#[derive(Clone, Copy)]
pub(super) struct Json<'a> {
    source: &'a Arc<Source>,
    text: &'a str,
}

impl<'a> Json<'a> {
    pub fn root(source: &'a Arc<Source>) -> Result<Self, Diagnostic> {
        let whole = Self { source, text: &source.text };
        let raw = serde_json::from_str(whole.text).map_err(|error| whole.broken(&error))?;
        Ok(whole.part(raw))
    }

    fn part(self, raw: &'a RawValue) -> Self {
        Self { text: raw.get(), ..self }
    }

    fn place_at(self, offset: usize) -> Place {
        let start = self.text.as_ptr().addr() - self.source.text.as_ptr().addr();
        Place(Some((self.source.clone(), start + offset.min(self.text.len()))))
    }

    pub fn place(self) -> Place {
        self.place_at(0)
    }

    pub fn bytes(self) -> usize {
        self.text.len()
    }

    pub fn error(self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(ErrorKind::Format, message, &self.place())
    }

    fn broken(self, error: &serde_json::Error) -> Diagnostic {
        let lines = self.text.split_inclusive('\n').take(error.line().saturating_sub(1));
        let offset = lines.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
        let text = error.to_string();
        let cause = text.rsplit_once(" at line ").map_or(&*text, |(cause, _)| cause);
        Diagnostic::new(ErrorKind::Format, format!("broken JSON: {cause}"), &self.place_at(offset))
    }

    fn explain(self, error: &serde_json::Error, expected: &str) -> Diagnostic {
        if !error.is_data() {
            return self.broken(error);
        }
        let found = match self.text.as_bytes().first() {
            Some(b'{') => "an object",
            Some(b'[') => "a list",
            Some(b'"') => "a string",
            _ => self.text,
        };
        self.error(format!("expected {expected}, found {found}"))
    }

    /// The value, unless it is `null`.
    pub fn present(self) -> Option<Self> {
        (self.text != "null").then_some(self)
    }

    pub fn read<T: DeserializeOwned>(self, expected: &str) -> Result<T, Diagnostic> {
        serde_json::from_str(self.text).map_err(|error| self.explain(&error, expected))
    }

    pub fn string(self) -> Result<String, Diagnostic> {
        self.read("a string")
    }

    pub fn boolean(self) -> Result<bool, Diagnostic> {
        self.read("true or false")
    }

    pub fn list(self) -> Result<Vec<Self>, Diagnostic> {
        let items: Vec<&RawValue> =
            serde_json::from_str(self.text).map_err(|error| self.explain(&error, "a list"))?;
        Ok(items.into_iter().map(|item| self.part(item)).collect())
    }

    pub fn object(self) -> Result<Object<'a>, Diagnostic> {
        let pairs = serde_json::Deserializer::from_str(self.text)
            .deserialize_map(Pairs)
            .map_err(|error| self.explain(&error, "an object"))?;
        let mut members = IndexMap::with_capacity(pairs.len());
        for (key, value) in pairs {
            let (key, value) = (self.part(key), self.part(value));
            if members.insert(key.string()?, (key, value)).is_some() {
                return Err(key.error(format!("the key {} is repeated", key.text)));
            }
        }
        Ok(Object { json: self, members })
    }
}

/// Reads an object without losing its repeated keys, or where they stand.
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

pub(super) struct Object<'a> {
    json: Json<'a>,
    /// For each name, the key and the value.
    pub members: IndexMap<String, (Json<'a>, Json<'a>)>,
}

impl<'a> Object<'a> {
    /// The value of `key`, unless it is absent or `null`.
    pub fn get(&self, key: &str) -> Option<Json<'a>> {
        self.members.get(key)?.1.present()
    }

    pub fn require(&self, key: &str) -> Result<Json<'a>, Diagnostic> {
        let member = self.members.get(key).map(|(_, value)| *value);
        member.ok_or_else(|| self.json.error(format!("this object needs the key `{key}`")))
    }

    pub fn string(&self, key: &str) -> Result<Option<String>, Diagnostic> {
        self.get(key).map(Json::string).transpose()
    }

    pub fn boolean(&self, key: &str) -> Result<Option<bool>, Diagnostic> {
        self.get(key).map(Json::boolean).transpose()
    }

    /// Warns of each unknown key that is near a known one, or is in `mistaken` with what it means.
    pub fn check_keys(&self, known: &[&str], mistaken: &[(&str, &str)], report: &mut Report) {
        for (name, (key, _)) in self.members.iter().filter(|(name, _)| !known.contains(&&***name)) {
            let listed = mistaken.iter().find(|(wrong, _)| wrong == name).map(|(_, right)| *right);
            if let Some(meant) = listed.or_else(|| nearest(name, known.iter().copied())) {
                let message = format!("the key `{name}` is ignored; did you mean `{meant}`?");
                report.warn(Diagnostic::new(ErrorKind::Misspelling, message, &key.place()));
            }
        }
    }
}
