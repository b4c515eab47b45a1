//! Lengths of time as files give them.

use std::time::Duration;

use serde_json::Value;

use crate::error::{Diagnostic, ErrorKind};
use crate::limits::MAX_TIME;
use crate::origin::Origin;
use crate::wildcards::{Wildcards, placeholders, substitute_text};

/// A length of time: a [`Duration`], or text with a wildcard such as `"<pause>"`. Zero is off.
#[derive(Clone, Debug, Default)]
pub struct Seconds(Amount);

#[derive(Clone, Debug, Default)]
enum Amount {
    #[default]
    Off,
    Number(f64),
    Text(String, Origin),
}

impl From<Duration> for Seconds {
    fn from(duration: Duration) -> Self {
        // One division rounds once, so that 9.9 s is saved as 9.9.
        Self(Amount::Number(duration.as_nanos() as f64 / 1e9))
    }
}

impl From<&str> for Seconds {
    fn from(text: &str) -> Self {
        Self(Amount::Text(text.into(), Origin::NOWHERE))
    }
}

impl Seconds {
    pub(crate) fn from_json(value: &Value, origin: &Origin) -> Result<Self, Diagnostic> {
        let amount = match value {
            Value::Null => Amount::Off,
            Value::String(text) if placeholders(text).next().is_some() => {
                Amount::Text(text.clone(), origin.clone())
            }
            _ => {
                let seconds = number(value).ok_or_else(|| not_a_time(value, origin))?;
                in_range(seconds, origin)?;
                Amount::Number(seconds)
            }
        };
        Ok(Self(amount))
    }

    pub(crate) fn to_json(&self) -> Value {
        match &self.0 {
            Amount::Off => 0.0.into(),
            Amount::Number(seconds) => (*seconds).into(),
            Amount::Text(text, _) => text.as_str().into(),
        }
    }

    pub(crate) fn is_on(&self) -> bool {
        !matches!(self.0, Amount::Off | Amount::Number(0.0))
    }

    /// The time, or `None` if it is off.
    pub(crate) fn resolve(&self, wildcards: &Wildcards) -> Result<Option<Duration>, Diagnostic> {
        match &self.0 {
            Amount::Off => Ok(None),
            Amount::Number(seconds) => in_range(*seconds, &Origin::NOWHERE),
            Amount::Text(template, origin) => {
                let text = substitute_text(template, wildcards);
                if let Some(placeholder) = placeholders(&text).next() {
                    return Err(unresolved(placeholder, origin));
                }
                let value = text.into();
                in_range(number(&value).ok_or_else(|| not_a_time(&value, origin))?, origin)
            }
        }
    }
}

/// A number, which may be written as a string. As in Python, `true` is 1 and `false` is 0.
pub(crate) fn number(value: &Value) -> Option<f64> {
    match value {
        Value::Bool(truth) => Some(f64::from(*truth)),
        Value::String(text) => text.trim().parse().ok(),
        _ => value.as_f64(),
    }
}

pub(crate) fn unresolved(placeholder: &str, origin: &Origin) -> Diagnostic {
    let message =
        format!("the wildcard `{placeholder}` has no value: set it, then apply wildcards");
    Diagnostic::new(ErrorKind::Wildcard, message, origin)
}

fn not_a_time(value: &Value, origin: &Origin) -> Diagnostic {
    let message = format!("a time is a number of seconds or a `<wildcard>`, not {value}");
    Diagnostic::new(ErrorKind::Time, message, origin)
}

fn in_range(seconds: f64, origin: &Origin) -> Result<Option<Duration>, Diagnostic> {
    match Duration::try_from_secs_f64(seconds) {
        Ok(duration) if duration <= MAX_TIME => Ok((seconds > 0.0).then_some(duration)),
        _ => {
            let message = format!("a time is from 0 (off) to 100 years, not {seconds:?} seconds");
            Err(Diagnostic::new(ErrorKind::Time, message, origin))
        }
    }
}
