//! The data model, as variables.

use heck::ToUpperCamelCase;

use super::condition::string_literal;
use super::{Element, Reader};
use crate::chart::{Action, ROOT, StateId, Variable};
use crate::names::{identifier, lines};

/// No field can have these names, or the generated code has them.
const TAKEN: [&str; 5] = ["self", "super", "crate", "reply_to", "cx"];

impl<'a> Reader<'a, '_> {
    pub(super) fn data_model(&mut self, model: Element<'a>, state: StateId) {
        model.check(self.notes);
        if self.choice(self.root, "binding", ["early", "late"]) && state != ROOT {
            self.notes
                .error(model.at(), "a state's own data cannot be bound late; move it to the top");
        }
        let mut comments = model.comments();
        for data in model.children().filter(|it| it.name() == Some("data")) {
            data.check(self.notes);
            let id = data.required("id", self.notes);
            let mut wish = identifier("", id);
            let is_usable = wish.starts_with(|first: char| first.is_ascii_alphabetic())
                && !wish.starts_with("fsm_");
            if !is_usable || TAKEN.contains(&wish.as_str()) {
                wish = identifier("data", id);
            }
            let name = self.chart.fields.fresh(&wish, "_");
            comments.extend(data.comments());
            let declaration = data.value("expr").and_then(literal).unwrap_or_else(|| {
                // A value may depend on the others, so a function sets it.
                if ["expr", "src"].iter().any(|it| data.value(it).is_some())
                    || data.children().next().is_some()
                    || !data.text().trim().is_empty()
                {
                    let foreign = data.as_foreign(identifier("start", &name));
                    self.chart.setup.push(Action::Foreign(foreign, Vec::new()));
                }
                comments.extend(lines(&format!("Choose a type for `{id}`.")));
                format!("TypeOf{}", name.to_upper_camel_case())
            });
            let comments = std::mem::take(&mut comments);
            self.chart.variables.push(Variable { name, declaration, comments, at: data.at() });
        }
    }
}

/// The type and the value of a literal.
fn literal(code: &str) -> Option<String> {
    if let Some(text) = string_literal(code) {
        return Some(format!("String = String::from({text:?})"));
    }
    let digits = code.strip_prefix('-').unwrap_or(code);
    // In ECMAScript, `010` is eight.
    let is_decimal = digits.chars().all(|it| it.is_ascii_digit() || it == '.')
        && !digits.strip_prefix('0').is_some_and(|it| it.starts_with(char::is_numeric));
    match (code.parse::<bool>(), code.parse::<i64>(), code.parse::<f64>()) {
        (Ok(value), ..) => Some(format!("bool = {value}")),
        (_, Ok(value), _) if is_decimal => Some(format!("i64 = {value}")),
        (.., Ok(value)) if is_decimal && value.is_finite() => Some(format!("f64 = {value:?}")),
        _ => None,
    }
}
