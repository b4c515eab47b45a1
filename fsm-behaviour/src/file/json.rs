//! JSON that knows where each of its values stands.

use std::sync::Arc;

use indexmap::IndexMap;
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::error::{Diagnostic, ErrorKind, Report, nearest};
use crate::origin::{Origin, Source, members};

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

    pub fn origin(self) -> Origin {
        Origin::of(self.source, self.text, 0)
    }

    pub fn bytes(self) -> usize {
        self.text.len()
    }

    pub fn error(self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(ErrorKind::Format, message, &self.origin())
    }

    fn broken(self, error: &serde_json::Error) -> Diagnostic {
        let lines = self.text.split_inclusive('\n').take(error.line().saturating_sub(1));
        let offset = lines.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
        let text = error.to_string();
        let cause = text.rsplit_once(" at line ").map_or(&*text, |(cause, _)| cause);
        let origin = Origin::of(self.source, self.text, offset);
        Diagnostic::new(ErrorKind::Format, format!("broken JSON: {cause}"), &origin)
    }

    fn explain(self, error: &serde_json::Error, expected: &str) -> Diagnostic {
        if !error.is_data() {
            return self.broken(error);
        }
        self.error(format!("expected {expected}, found {}", self.kind()))
    }

    fn kind(self) -> &'a str {
        match self.text.as_bytes().first() {
            Some(b'{') => "an object",
            Some(b'[') => "a list",
            Some(b'"') => "a string",
            _ => self.text,
        }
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

    pub fn is_boolean(self) -> bool {
        matches!(self.text, "true" | "false")
    }

    /// The truth that Python gives the value. Only a boolean or a number is likely to be meant so:
    /// `"false"` is true.
    pub fn truth(self, report: &mut Report) -> Result<bool, Diagnostic> {
        let truth = match self.read("true or false")? {
            Value::Null => return Ok(false),
            Value::Bool(truth) => return Ok(truth),
            Value::Number(number) => return Ok(number.as_f64() != Some(0.0)),
            Value::String(text) => !text.is_empty(),
            Value::Array(items) => !items.is_empty(),
            Value::Object(members) => !members.is_empty(),
        };
        let kind = self.kind();
        report.warn(
            self.error(format!("expected true or false, found {kind}; it counts as {truth}")),
        );
        Ok(truth)
    }

    pub fn list(self) -> Result<Vec<Self>, Diagnostic> {
        let items: Vec<&RawValue> =
            serde_json::from_str(self.text).map_err(|error| self.explain(&error, "a list"))?;
        Ok(items.into_iter().map(|item| self.part(item)).collect())
    }

    pub fn object(self) -> Result<Object<'a>, Diagnostic> {
        let pairs = members(self.text).map_err(|error| self.explain(&error, "an object"))?;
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

    pub fn truth(&self, key: &str, report: &mut Report) -> Result<Option<bool>, Diagnostic> {
        self.get(key).map(|json| json.truth(report)).transpose()
    }

    /// Warns of each unknown key that is near a known one, or is in `mistaken` with what it means.
    pub fn check_keys(&self, known: &[&str], mistaken: &[(&str, &str)], report: &mut Report) {
        for (name, (key, _)) in self.members.iter().filter(|(name, _)| !known.contains(&&***name)) {
            let listed = mistaken.iter().find(|(wrong, _)| wrong == name).map(|(_, right)| *right);
            if let Some(meant) = listed.or_else(|| nearest(name, known.iter().copied())) {
                let message = format!("the key `{name}` is ignored; did you mean `{meant}`?");
                report.warn(Diagnostic::new(ErrorKind::Misspelling, message, &key.origin()));
            }
        }
    }
}
