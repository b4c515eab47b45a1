//! A document's names and texts, made safe to stand in a script.

use std::collections::HashMap;

use heck::ToSnakeCase;

/// Bare, the grammar would take these for its own words.
const RESERVED: [&str; 8] =
    ["_", "AND", "OR", "NOT", "History", "ShallowHistory", "Resume", "else"];
const LONGEST_IDENTIFIER: usize = 40;

/// The name of a state or an event, in quotes unless it can do without.
pub(crate) fn spelled(name: &str) -> String {
    let is_word = |word: &str| {
        word.starts_with(|first: char| first.is_ascii_alphabetic())
            && word.chars().all(|it| it.is_ascii_alphanumeric() || it == '_')
    };
    if name.split('-').all(is_word) && !RESERVED.contains(&name) {
        name.to_owned()
    } else {
        format!("{name:?}")
    }
}

/// One line, with nothing in it that could end a comment, reorder the text or steer a terminal.
pub(crate) fn printable(text: &str) -> String {
    let mut line = String::new();
    for character in text.chars() {
        match character {
            '\t' => line.push_str("    "),
            '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
                line.extend(character.escape_unicode());
            }
            _ if character.is_control() => line.extend(character.escape_default()),
            _ => line.push(character),
        }
    }
    line
}

/// The lines of a comment or a piece of code, without the indentation of the document.
pub(crate) fn lines(text: &str) -> Vec<String> {
    let mut lines = text.trim().lines().map(|line| printable(line.trim_end()));
    let (first, rest) = (lines.next(), Vec::from_iter(lines));
    let indents = rest.iter().filter_map(|line| line.find(|it| it != ' '));
    let indent = indents.min().unwrap_or(0);
    let rest = rest.iter().map(|line| line.get(indent..).unwrap_or_default().to_owned());
    first.into_iter().chain(rest).collect()
}

/// A Rust name in snake case: `prefix`, and the first words of `text`.
pub(crate) fn identifier(prefix: &str, text: &str) -> String {
    let ascii = text.chars().take(400).map(|it| if it.is_ascii() { it } else { ' ' });
    let mut name = prefix.to_owned();
    for word in String::from_iter(ascii).to_snake_case().split('_').filter(|it| !it.is_empty()) {
        if name.len() + word.len() >= LONGEST_IDENTIFIER {
            break;
        }
        name.extend([if name.is_empty() { "" } else { "_" }, word]);
    }
    name
}

/// Names of which no two may be equal.
#[derive(Default)]
pub(crate) struct Namespace {
    /// Each with the last number that was tried after it.
    taken: HashMap<String, usize>,
}

impl Namespace {
    /// Whether the name was free.
    pub fn reserve(&mut self, name: &str) -> bool {
        !self.taken.contains_key(name) && self.taken.insert(name.to_owned(), 1).is_none()
    }

    /// `wish`, or else that with the `separator` and a number.
    pub fn fresh(&mut self, wish: &str, separator: &str) -> String {
        let mut name = wish.to_owned();
        while !self.reserve(&name) {
            let number = self.taken.entry(wish.to_owned()).or_default();
            *number += 1;
            name = format!("{wish}{separator}{number}");
        }
        name
    }
}

/// The name of a state or an item in Rust.
#[derive(Clone, Default)]
pub(crate) struct Variant {
    pub name: String,
    /// Whether the script must say `[rust = ...]`, as the compiler would find none, or a taken one.
    pub is_given: bool,
}

/// The variants of one enum. `fallback` serves where a name gives none.
pub(crate) fn variants<'a>(names: impl Iterator<Item = &'a str>, fallback: &str) -> Vec<Variant> {
    let mut taken = Namespace::default();
    let wishes = names.map(|name| {
        let wish = fsm_script::tools::rust_name(name);
        (wish.as_ref().is_some_and(|wish| taken.reserve(wish)), wish)
    });
    let variants = Vec::from_iter(wishes).into_iter().map(|(is_free, wish)| match wish {
        Some(name) if is_free => Variant { name, is_given: false },
        _ => {
            let plain = wish.filter(|it| it.is_ascii() && !it.starts_with('_'));
            Variant {
                name: taken.fresh(plain.as_deref().unwrap_or(fallback), "No"),
                is_given: true,
            }
        }
    });
    variants.collect()
}
