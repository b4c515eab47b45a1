//! A script as a flat list of Rust tokens, whether it came from a macro call or from a file.
//!
//! Every later stage holds [`Place`]s in this list. So the user's own tokens go into the generated
//! code, and both our errors and rustc's land on them.

mod attributes;
mod derived;
mod file;
mod lexer;
mod scan;
mod stream;
mod trees;

use std::ops::Range;
use std::path::PathBuf;

use proc_macro2::{Span, TokenTree};
use unicode_normalization::UnicodeNormalization;

pub(crate) use self::stream::respan;

/// How deeply brackets of any kind may nest.
pub(crate) const MAX_NESTING: usize = 128;

/// A run of tokens.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Place {
    pub start: usize,
    pub end: usize,
}

impl Place {
    pub fn token(index: usize) -> Self {
        Self { start: index, end: index + 1 }
    }

    pub fn indices(self) -> Range<usize> {
        self.start..self.end
    }

    pub fn is_empty(self) -> bool {
        self.start >= self.end
    }

    /// What stands between the brackets of a group.
    pub fn inside(self) -> Self {
        Self { start: self.start + 1, end: self.end - 1 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Ident,
    Literal,
    /// `joint` when another punctuation mark follows with no space between.
    Punct {
        joint: bool,
    },
    /// An opening bracket, with the index of the one that closes it.
    Open {
        close: usize,
    },
    Close,
    /// A doc comment in a file; in a macro, rustc has made it an attribute.
    Doc,
}

pub(crate) struct Token {
    pub kind: Kind,
    text: String,
    origin: Origin,
    /// The invisible group of a `macro_rules!` fragment that starts here, and where it ends.
    fragment: Option<(TokenTree, usize)>,
}

enum Origin {
    Tree(TokenTree),
    /// A closing bracket, or a token that the compiler wrote.
    Span(Span),
    File {
        file: usize,
        bytes: Range<usize>,
    },
}

pub(crate) struct File {
    pub path: PathBuf,
    pub text: String,
}

/// Every token of a script and of the files that it includes.
pub(crate) struct Source {
    tokens: Vec<Token>,
    pub files: Vec<File>,
    /// The user's token that lends its place and hygiene to tokens read from files.
    pub anchor: Span,
}

impl std::ops::Index<usize> for Source {
    type Output = Token;

    fn index(&self, index: usize) -> &Token {
        &self.tokens[index]
    }
}

impl Source {
    pub fn new(anchor: Span) -> Self {
        Self { tokens: Vec::new(), files: Vec::new(), anchor }
    }

    fn push(&mut self, kind: Kind, text: String, origin: Origin) -> usize {
        self.tokens.push(Token { kind, text, origin, fragment: None });
        self.tokens.len() - 1
    }

    /// The text of a token, or nothing past either end.
    pub fn word(&self, index: usize) -> &str {
        if index < self.tokens.len() { &self.tokens[index].text } else { "" }
    }

    /// The text of a token, without the `r#` of a raw identifier.
    pub fn unraw(&self, index: usize) -> &str {
        let word = self.word(index);
        if let [b'r', b'#', ..] = word.as_bytes() { &word[2..] } else { word }
    }

    /// The index after the token at `index`, or after the whole group that it opens.
    pub fn after(&self, index: usize) -> usize {
        match self[index].kind {
            Kind::Open { close } => close + 1,
            _ => index + 1,
        }
    }

    /// The indices of the tokens of `place` that are in none of its groups.
    pub fn outermost(&self, place: Place) -> impl Iterator<Item = usize> + '_ {
        let within = move |index: usize| (index < place.end).then_some(index);
        std::iter::successors(within(place.start), move |&index| within(self.after(index)))
    }

    pub fn span(&self, index: usize) -> Span {
        match self.tokens.get(index).map(|token| &token.origin) {
            Some(Origin::Tree(TokenTree::Group(group))) => group.span_open(),
            Some(Origin::Tree(tree)) => tree.span(),
            Some(Origin::Span(span)) => *span,
            Some(Origin::File { .. }) | None => self.anchor,
        }
    }

    /// A span at that token, but from the macro, so that lints leave what has it alone.
    pub fn generated_span(&self, index: usize) -> Span {
        Span::call_site().located_at(self.span(index))
    }

    /// The file and the bytes of `place`, if it was read from a file.
    pub fn in_file(&self, place: Place) -> Option<(&File, Range<usize>)> {
        let last = place.end.saturating_sub(1).max(place.start);
        match (&self.tokens.get(place.start)?.origin, &self.tokens.get(last)?.origin) {
            (Origin::File { file, bytes: first }, Origin::File { bytes: last, .. }) => {
                Some((&self.files[*file], first.start..last.end.max(first.end)))
            }
            _ => None,
        }
    }

    /// The value of the string literal at `index`, if that is one.
    pub fn string(&self, index: usize) -> Option<String> {
        let text = self.word(index);
        let plain = text.strip_prefix('"').and_then(|text| text.strip_suffix('"'));
        match plain.filter(|plain| !plain.contains('\\')) {
            Some(plain) => Some(plain.to_owned()),
            None => syn::parse_str::<syn::LitStr>(text).ok().map(|literal| literal.value()),
        }
    }
}

/// `name` with its accents composed (NFC), as rustc reads an identifier.
pub(crate) fn composed(name: &str) -> String {
    if name.is_ascii() { name.to_owned() } else { name.nfc().collect() }
}
