//! Tokens that the compiler writes in place of a part of a string.

use std::ops::Range;

use super::{Kind, Origin, Place, Source};

impl Source {
    /// The tokens that will be appended next start here.
    pub fn end(&self) -> usize {
        self.tokens.len()
    }

    /// Appends `words`, among which brackets are balanced, to stand for `bytes` of the value of
    /// the string at `literal`. They point at all of it where nothing finer can be shown.
    pub fn derive<'w>(
        &mut self,
        literal: usize,
        bytes: Option<Range<usize>>,
        words: impl IntoIterator<Item = &'w str>,
    ) -> Place {
        let in_file = match &self[literal].origin {
            Origin::File { file, bytes: whole } => {
                let shift = |by: usize| whole.start + by;
                let part = self.value_offset(literal).zip(bytes);
                let part = part.map(|(at, part)| shift(at + part.start)..shift(at + part.end));
                Some((*file, part.unwrap_or(whole.clone())))
            }
            _ => None,
        };
        let (start, span, mut unclosed) = (self.end(), self.span(literal), Vec::new());
        for word in words {
            let kind = match word.as_bytes() {
                [b'(' | b')'] => Kind::Close,
                [b'"', ..] => Kind::Literal,
                [first, ..] if first.is_ascii_alphabetic() => Kind::Ident,
                _ => Kind::Punct { joint: word == "-" },
            };
            let origin = in_file.clone().map(|(file, bytes)| Origin::File { file, bytes });
            let index = self.push(kind, word.to_owned(), origin.unwrap_or(Origin::Span(span)));
            if word == "(" {
                unclosed.push(index);
            } else if let Some(open) = unclosed.pop_if(|_| word == ")") {
                self.tokens[open].kind = Kind::Open { close: index };
            }
        }
        Place { start, end: self.end() }
    }

    /// Where the value of a string starts in its token, unless escapes or composing its accents
    /// shift it.
    pub fn value_offset(&self, literal: usize) -> Option<usize> {
        let text = self.word(literal);
        let is_verbatim =
            (text.starts_with('r') || !text.contains('\\')) && unicode_normalization::is_nfc(text);
        text.find('"').filter(|_| is_verbatim).map(|quote| quote + 1)
    }
}
