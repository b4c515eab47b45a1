//! Reading the tokens of a file.

use std::io::{self, Read};
use std::path::Path;

use pest::Parser;
use proc_macro2::TokenStream;

use super::{File, Kind, MAX_NESTING, Origin, Place, Source};
use crate::diagnostic::Diagnostic;

#[derive(pest_derive::Parser)]
#[grammar = "source/lexer.pest"]
struct Lexer;

const MAX_FILE_BYTES: u64 = 16 << 20;

impl File {
    pub fn read(path: &Path) -> io::Result<Self> {
        let mut text = String::new();
        let read = std::fs::File::open(path)?.take(MAX_FILE_BYTES + 1).read_to_string(&mut text);
        match read {
            Ok(length) if length as u64 > MAX_FILE_BYTES => {
                Err(io::Error::other("a script may be at most 16 MiB long"))
            }
            Ok(_) => Ok(Self::new(path, &text)),
            Err(error) if error.kind() == io::ErrorKind::InvalidData => {
                Err(io::Error::other("it is not UTF-8 text; save it as UTF-8"))
            }
            Err(error) => Err(error),
        }
    }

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

        let mut unclosed: Vec<usize> = Vec::new();
        // The last rule of the lexer takes any character, so it cannot fail.
        for lexeme in Lexer::parse(Rule::lexemes, &text).into_iter().flatten() {
            let (rule, span) = (lexeme.as_rule(), lexeme.as_span());
            let bytes = match rule {
                Rule::EOI => break,
                Rule::unclosed_comment | Rule::unclosed_string => span.start()..span.start() + 1,
                _ => span.start()..span.end(),
            };
            let kind = match rule {
                Rule::ident => Kind::Ident,
                Rule::doc => Kind::Doc,
                Rule::open | Rule::close => Kind::Close,
                Rule::punct => Kind::Punct { joint: is_joint(&text[bytes.start..]) },
                _ => Kind::Literal,
            };
            let word = &text[bytes.clone()];
            let index = self.push(kind, word.to_owned(), Origin::File { file: number, bytes });
            let error = |message: String| Err(Diagnostic::error(Place::token(index), message));
            match rule {
                Rule::open if unclosed.len() >= MAX_NESTING => {
                    return Err(Diagnostic::too_deep(Place::token(index)));
                }
                Rule::open => unclosed.push(index),
                Rule::close => self.close_group(unclosed.pop(), index)?,
                Rule::unclosed_comment => return error("this comment is never closed".into()),
                Rule::unclosed_string => return error("this string is never closed".into()),
                Rule::stray => return Err(stray(word, index)),
                Rule::literal if word.parse::<TokenStream>().is_err() => {
                    return error("Rust does not accept this literal".into());
                }
                Rule::ident
                    if matches!(word, "r#_" | "r#self" | "r#Self" | "r#super" | "r#crate") =>
                {
                    return error(format!("`{word}` cannot be a raw identifier"));
                }
                Rule::punct if word == "'" && !starts_lifetime(&text[span.end()..]) => {
                    let help = "names are quoted with `\"`";
                    let message = "this `'` starts neither a character nor a lifetime";
                    return Err(Diagnostic::error(Place::token(index), message).help(help));
                }
                _ => {}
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

/// Whether the punctuation mark at the start of `text` runs on into the next token.
fn is_joint(text: &str) -> bool {
    let rest = &text[1..];
    let is_comment = rest.starts_with("//") || rest.starts_with("/*");
    text.starts_with('\'')
        || (!is_comment && rest.starts_with(|next| "|:-><,.;=&*+!?/%^#@$~".contains(next)))
}

fn starts_lifetime(text: &str) -> bool {
    let after_name = text.trim_start_matches(|next: char| next.is_alphanumeric() || next == '_');
    text.starts_with(|first: char| first.is_alphabetic() || first == '_')
        && !after_name.starts_with('\'')
}

fn stray(character: &str, index: usize) -> Diagnostic {
    let code = character.chars().next().map_or(0, u32::from);
    let message = format!(
        "the character `{}` (U+{code:04X}) cannot stand in a script",
        character.escape_debug()
    );
    let error = Diagnostic::error(Place::token(index), message);
    match character {
        "“" | "”" | "‘" | "’" => error.help("use a straight `\"`"),
        "\u{a0}" | "\u{202f}" | "\u{3000}" => error.help("it looks like a space, but is not one"),
        "→" | "–" | "—" => error.help("use `->` or `-`"),
        "\0" => error.help("the file may be UTF-16; save it as UTF-8"),
        _ => error,
    }
}
