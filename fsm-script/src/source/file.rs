//! Reading the tokens of a file.

use std::path::Path;

use proc_macro2::Literal;

use super::lexer::{Lexeme, first_lexeme, is_joint, starts_lifetime};
use super::{File, Kind, MAX_NESTING, Origin, Place, Source, composed};
use crate::diagnostic::Diagnostic;

impl File {
    /// Drops a byte-order mark and carriage returns, as rustc does.
    pub fn new(path: &Path, text: &str) -> Self {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text).replace("\r\n", "\n");
        Self { path: path.to_owned(), text }
    }
}

impl Source {
    /// Appends the tokens of `file`.
    pub fn read_file(&mut self, file: File) -> Result<Place, Diagnostic> {
        let text = file.text.clone();
        let (start, number) = (self.tokens.len(), self.files.len());
        self.files.push(file);
        // It looks like the end of a line, but a `//` comment would swallow what follows.
        if let Some(at) = text.find('\r') {
            let origin = Origin::File { file: number, bytes: at..at + 1 };
            let index = self.push(Kind::Literal, String::new(), origin);
            return Err(Diagnostic::error(Place::token(index), BARE_RETURN));
        }

        let (mut unclosed, mut end) = (Vec::new(), 0);
        while end < text.len() {
            let rest = &text[end..];
            let (lexeme, length) = first_lexeme(rest);
            end += length;
            let kind = match lexeme {
                Lexeme::Blank => continue,
                Lexeme::Ident => Kind::Ident,
                Lexeme::Doc => Kind::Doc,
                Lexeme::Open | Lexeme::Close => Kind::Close,
                Lexeme::Punct => Kind::Punct { joint: is_joint(rest) },
                _ => Kind::Literal,
            };
            let (word, after) = rest.split_at(length);
            let spelling = if let Kind::Ident = kind { composed(word) } else { word.to_owned() };
            let origin = Origin::File { file: number, bytes: end - length..end };
            let index = self.push(kind, spelling, origin);
            match lexeme {
                Lexeme::Open if unclosed.len() >= MAX_NESTING => {
                    return Err(Diagnostic::too_deep(Place::token(index)));
                }
                Lexeme::Open => unclosed.push(index),
                Lexeme::Close => self.close_group(unclosed.pop(), index)?,
                _ => check(lexeme, word, after, Place::token(index))?,
            }
        }
        if let Some(open) = unclosed.pop() {
            let message = format!("this `{}` is never closed", self.word(open));
            return Err(Diagnostic::error(Place::token(open), message));
        }
        let place = Place { start, end: self.tokens.len() };
        if place.is_empty() {
            // So that an error about an empty file can name it.
            self.push(Kind::Literal, String::new(), Origin::File { file: number, bytes: 0..0 });
        }
        Ok(place)
    }

    /// The text of a file, with `new` in place of each token that is `old`.
    pub fn replaced(&self, number: usize, old: &str, new: &str) -> String {
        let (text, mut result, mut copied) = (&self.files[number].text, String::new(), 0);
        for token in self.tokens.iter().filter(|token| token.text == old) {
            if let Origin::File { file, bytes } = &token.origin
                && *file == number
            {
                result.extend([&text[copied..bytes.start], new]);
                copied = bytes.end;
            }
        }
        result + &text[copied..]
    }

    fn close_group(&mut self, open: Option<usize>, close: usize) -> Result<(), Diagnostic> {
        let closer = self.word(close);
        let Some(open) = open else {
            return Err(Diagnostic::error(
                Place::token(close),
                format!("this `{closer}` closes nothing"),
            ));
        };
        if !matches!((self.word(open), closer), ("(", ")") | ("[", "]") | ("{", "}")) {
            let message =
                format!("this `{closer}` does not match the `{}` before it", self.word(open));
            return Err(Diagnostic::error(Place::token(close), message)
                .note(Place::token(open), "opened here"));
        }
        self.tokens[open].kind = Kind::Open { close };
        Ok(())
    }
}

const BARE_RETURN: &str = "a line ends in a bare carriage return; save the file with LF or CRLF";

/// Refuses a `word` that rustc would, given the text `after` it.
fn check(lexeme: Lexeme, word: &str, after: &str, place: Place) -> Result<(), Diagnostic> {
    Err(match (lexeme, word) {
        (Lexeme::UnclosedComment, _) => Diagnostic::error(place, "this comment is never closed"),
        (Lexeme::UnclosedString, _) => Diagnostic::error(place, "this string is never closed"),
        (Lexeme::Stray, _) => stray(word, place),
        (Lexeme::Literal, _)
            if word.parse::<u64>().is_err() && word.parse::<Literal>().is_err() =>
        {
            let error = Diagnostic::error(place, "Rust does not accept this literal");
            if word.contains('\\') {
                error.help("a backslash starts an escape; in a path, `/` works on every system")
            } else {
                error
            }
        }
        (Lexeme::Ident, "r#_" | "r#self" | "r#Self" | "r#super" | "r#crate") => {
            Diagnostic::error(place, format!("`{word}` cannot be a raw identifier"))
        }
        (Lexeme::Punct, "'") if !starts_lifetime(after) => {
            Diagnostic::error(place, "this `'` starts neither a character nor a lifetime")
                .help("names are quoted with `\"`")
        }
        _ => return Ok(()),
    })
}

fn stray(character: &str, place: Place) -> Diagnostic {
    let code = character.chars().next().map_or(0, u32::from);
    let message = format!(
        "the character `{}` (U+{code:04X}) cannot stand in a script",
        character.escape_debug()
    );
    let error = Diagnostic::error(place, message);
    match character {
        "“" | "”" | "‘" | "’" => error.help("use a straight `\"`"),
        "\u{a0}" | "\u{202f}" | "\u{3000}" => error.help("it looks like a space, but is not one"),
        "→" | "–" | "—" => error.help("use `->` or `-`"),
        "\0" => error.help("the file may be UTF-16; save it as UTF-8"),
        _ => error,
    }
}
