//! The text that the grammar parses, and the way back from it to the tokens.

use crate::diagnostic::Diagnostic;
use crate::source::{Kind, MAX_NESTING, Place, Source};

pub(super) struct Text {
    pub text: String,
    /// For each byte of `text`, and for its end, the first token of the next word to start.
    tokens: Vec<usize>,
    /// The attributes that the grammar gives to nothing: inner ones, and those at the very end.
    pub unattached: Vec<Place>,
}

impl Text {
    pub fn new(source: &Source, place: Place) -> Result<Self, Diagnostic> {
        let (mut text, mut tokens) = (String::new(), Vec::new());
        // The grammar recurses on `<` as on any bracket, but only we can count those.
        let (mut angles, mut outer_angles) = (0_usize, Vec::new());
        let (mut index, mut unattached) = (place.start, Vec::new());
        while index < place.end {
            let (word, next) = word_at(source, index, place.end);
            match word {
                "<" => angles += 1,
                ">" => {
                    angles = angles.saturating_sub(1).max(outer_angles.last().copied().unwrap_or(0))
                }
                "(" | "[" => outer_angles.push(angles),
                ")" | "]" => angles = outer_angles.pop().unwrap_or(0),
                _ => {}
            }
            if angles > MAX_NESTING {
                return Err(Diagnostic::too_deep(Place::token(index)));
            }
            if (word.is_empty() && next > index + 1) || (word == "#" && next == place.end) {
                unattached.push(Place { start: index, end: next });
            }
            if !word.is_empty() {
                tokens.resize(text.len() + 1, index);
                text.push_str(word);
                text.push(' ');
            }
            index = next;
        }
        tokens.resize(text.len() + 1, place.end);
        Ok(Self { text, tokens, unattached })
    }

    /// The index of the token whose word starts at or after this byte of the text.
    pub fn token_at(&self, offset: usize) -> usize {
        self.tokens[offset]
    }

    /// Likewise for the end of a place, which stops short of any inner attributes.
    pub fn end_at(&self, source: &Source, offset: usize) -> usize {
        let mut end = self.token_at(offset);
        while let Ok(index) = self.unattached.binary_search_by_key(&end, |it| it.end)
            && source.word(self.unattached[index].start + 1) == "!"
        {
            end = self.unattached[index].start;
        }
        end
    }
}

/// The word for the tokens from `index` on, and the index of the first token that it leaves.
fn word_at(source: &Source, index: usize, end: usize) -> (&str, usize) {
    let word_of = |index: usize| if index < end { source.word(index) } else { "" };
    let attribute_end = |index: usize| match (word_of(index), word_of(index + 1)) {
        ("#", "[") => Some(source.after(index + 1)),
        _ => (index < end && source[index].kind == Kind::Doc).then_some(index + 1),
    };
    if let Some(next) =
        std::iter::successors(attribute_end(index), |&next| attribute_end(next)).last()
    {
        return ("#", next);
    }
    let word = word_of(index);
    match (source[index].kind, word, word_of(index + 1)) {
        // A `//!` comment, which rustc has made an attribute.
        (_, "#", "!") if word_of(index + 2) == "[" => ("", source.after(index + 2)),
        (_, "#", _) => ("##", index + 1),
        (Kind::Open { close }, "{", _) => ("{}", close + 1),
        (Kind::Punct { joint: true }, _, second) => {
            let mut operators = ["::", "->", "||", "&&", ".."].into_iter();
            let operator = operators.find(|it| it.starts_with(word) && it[1..] == *second);
            operator.map_or((word, index + 1), |operator| (operator, index + 2))
        }
        (Kind::Literal, ..) if word.starts_with(['"', 'r']) => ("\"", index + 1),
        (Kind::Literal, ..) if !word.starts_with(|first: char| first.is_ascii_digit()) => {
            ("'_", index + 1)
        }
        _ => (word, index + 1),
    }
}
