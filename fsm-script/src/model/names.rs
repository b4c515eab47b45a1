//! The Rust names for what a script names.

use std::collections::HashMap;

use heck::{ToSnakeCase, ToUpperCamelCase};
use proc_macro2::{Ident, Span};

use super::Item;
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::source::Source;
use crate::syntax::tree::Name;

/// The name of a variant, or, for a name in capitals that may stay so, of a type.
pub(super) fn camel_ident(
    source: &Source,
    name: &Name,
    keep_capitals: bool,
) -> Result<Ident, Diagnostic> {
    let text = &name.text;
    let Some(camel) = camel_case(text, keep_capitals) else {
        let message = format!("no Rust name can be made from `{}`", text.escape_debug());
        return Err(Diagnostic::error(name.place, message).help("use letters and digits"));
    };
    if camel == "Self" {
        let message = format!("`{text}` would be `Self` in Rust, where that is a keyword");
        return Err(Diagnostic::error(name.place, message).help("choose another name"));
    }
    Ok(Ident::new(&camel, source.generated_span(name.place.start)))
}

/// `None` if that gives no identifier.
pub(crate) fn camel_case(text: &str, keep_capitals: bool) -> Option<String> {
    let is_camel = text.starts_with(char::is_uppercase)
        && text.chars().all(char::is_alphanumeric)
        && (keep_capitals || text.contains(char::is_lowercase));
    let mut camel = if is_camel { text.to_owned() } else { text.to_upper_camel_case() };
    if camel.starts_with(|first: char| first.is_ascii_digit()) {
        camel.insert(0, '_');
    }
    let is_valid = camel.is_ascii() || syn::parse_str::<Ident>(&camel).is_ok();
    (is_valid && !camel.is_empty()).then_some(camel)
}

/// The variants of one enum, no two of which may get the same Rust name.
#[derive(Default)]
pub(super) struct Variants<'a>(HashMap<String, &'a Name>);

impl<'a> Variants<'a> {
    /// The Rust name for `name`, unless one is `given`; after an error, one that clashes with
    /// nothing.
    pub fn add(
        &mut self,
        source: &Source,
        name: &'a Name,
        given: Option<&Name>,
        diagnostics: &mut Diagnostics,
    ) -> Ident {
        let ident = camel_ident(source, given.unwrap_or(name), given.is_some());
        let unique = ident.and_then(|ident| {
            let first = *self.0.entry(ident.to_string()).or_insert(name);
            if first.place == name.place {
                return Ok(ident);
            }
            let message =
                format!("`{}` and `{}` would both be `{ident}` in Rust", first.text, name.text);
            Err(Diagnostic::error(name.place, message).note(first.place, "the other is here"))
        });
        unique.unwrap_or_else(|error| {
            let written = source.excerpt(name.place, 40);
            let help = format!("to name it yourself, declare it as `{written}[rust = Name]`");
            diagnostics.push(if given.is_some() { error } else { error.help(help) });
            Ident::new(&format!("Invalid{}", name.place.start), Span::call_site())
        })
    }
}

const KEYWORDS: &str = "abstract as async await become box break const continue do dyn else enum \
    extern false final fn for gen if impl in let loop macro match mod move mut override priv pub \
    ref return static struct trait true try type typeof unsafe unsized use virtual where while yield";
const NEVER_RAW: [&str; 5] = ["self", "Self", "super", "crate", "_"];

/// An identifier for a field or a local, raw if it is a keyword.
pub(crate) fn field_ident(source: &Source, name: &Name, generated: bool) -> Ident {
    let span = if generated {
        source.generated_span(name.place.start)
    } else {
        source.span(name.place.start)
    };
    match name.text.as_str() {
        text if is_identifier(text) => escaped(text, span),
        _ => Ident::new(&format!("invalid_{}", name.place.start), span),
    }
}

/// The method of a service that serves `call`.
pub(crate) fn method_ident(call: &Item<'_>) -> Ident {
    let mut name = call.variant.to_string().to_snake_case();
    if name.starts_with(|first: char| first.is_ascii_digit()) {
        name.insert(0, '_');
    } else if !is_identifier(&name) {
        name.push('_');
    }
    // Lower case in other alphabets need not make an identifier.
    if !name.is_ascii() && syn::parse_str::<Ident>(&name).is_err() {
        return call.variant.clone();
    }
    escaped(&name, call.variant.span())
}

fn escaped(text: &str, span: Span) -> Ident {
    let is_keyword = text.len() <= 8 && KEYWORDS.split(' ').any(|keyword| keyword == text);
    if is_keyword { Ident::new_raw(text, span) } else { Ident::new(text, span) }
}

fn is_identifier(text: &str) -> bool {
    !NEVER_RAW.contains(&text) && !text.starts_with(['.', '$'])
}

/// Reports a name that cannot be a field, or that stands twice.
pub(super) fn check_fields<'a>(
    names: impl IntoIterator<Item = &'a Name>,
    diagnostics: &mut Diagnostics,
) {
    let mut seen = HashMap::new();
    for name in names {
        if !is_identifier(&name.text) {
            diagnostics.error(name.place, format!("`{}` cannot be the name of a field", name.text));
        } else if let Some(first) = seen.insert(&name.text, name.place) {
            let error = Diagnostic::error(name.place, format!("`{}` is declared twice", name.text));
            diagnostics.push(error.note(first, "first here"));
        }
    }
}
