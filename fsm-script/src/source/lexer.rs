//! Where each of Rust's tokens ends, for scripts read from files.
//!
//! Inside a macro, Rust's own lexer gives no positions. This one runs unoptimised there, so it
//! walks over bytes where it can. Nothing recurses, so no file can overflow the stack.

use unicode_ident::{is_xid_continue, is_xid_start};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Lexeme {
    /// White space, or a comment that is not documentation.
    Blank,
    Doc,
    Ident,
    /// Its escapes and digits are unchecked.
    Literal,
    Open,
    Close,
    Punct,
    UnclosedComment,
    UnclosedString,
    /// A character that starts no token.
    Stray,
}

/// The lexeme that starts `text`, which is not empty, and its length in bytes.
pub(super) fn first_lexeme(text: &str) -> (Lexeme, usize) {
    let literal = |end| (Lexeme::Literal, word_end(text, end));
    match text.as_bytes() {
        [b' ' | b'\t'..=b'\r', ..] => (Lexeme::Blank, 1),
        [b'(' | b'[' | b'{', ..] => (Lexeme::Open, 1),
        [b')' | b']' | b'}', ..] => (Lexeme::Close, 1),
        [b'/', b'/', rest @ ..] => {
            let is_doc = rest.starts_with(b"/") && !rest.starts_with(b"//");
            (comment(is_doc), text.find('\n').unwrap_or(text.len()))
        }
        [b'/', b'*', rest @ ..] => match block_comment_end(text) {
            Some(end) => (comment(matches!(rest, [b'*', next, ..] if !b"*/".contains(next))), end),
            None => (Lexeme::UnclosedComment, 1),
        },
        [b'0'..=b'9', ..] => literal(number_end(text)),
        [b'"', ..] => string(text, 0),
        [b'b' | b'c', b'"', ..] => string(text, 1),
        [b'r', b'"' | b'#', ..] => raw(text, 1),
        [b'b' | b'c', b'r', b'"' | b'#', ..] => raw(text, 2),
        [b'\'', ..] => character_end(text, 0).map_or((Lexeme::Punct, 1), literal),
        [b'b', b'\'', ..] => character_end(text, 1).map_or((Lexeme::Ident, 1), literal),
        [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => (Lexeme::Ident, word_end(text, 1)),
        [mark, ..] if is_mark(*mark) => (Lexeme::Punct, 1),
        _ => {
            let first = text.chars().next().unwrap_or_default();
            let length = first.len_utf8();
            match first {
                '\u{85}' | '\u{200e}' | '\u{200f}' | '\u{2028}' | '\u{2029}' => {
                    (Lexeme::Blank, length)
                }
                _ if is_xid_start(first) => (Lexeme::Ident, word_end(text, length)),
                _ => (Lexeme::Stray, length),
            }
        }
    }
}

/// Whether the punctuation mark at the start of `text` runs on into the next token.
pub(super) fn is_joint(text: &str) -> bool {
    match text.as_bytes() {
        [b'\'', ..] => true,
        [_, b'/', b'/' | b'*', ..] => false,
        [_, next, ..] => is_mark(*next),
        _ => false,
    }
}

/// Whether `text`, which follows a `'`, makes that a lifetime or a label.
pub(super) fn starts_lifetime(text: &str) -> bool {
    starts_word(text) && !text[word_end(text, 0)..].starts_with('\'')
}

fn is_mark(byte: u8) -> bool {
    matches!(byte, b'!' | b'#'..=b'&' | b'*'..=b'/' | b':'..=b'@' | b'^' | b'|' | b'~')
}

fn comment(is_doc: bool) -> Lexeme {
    if is_doc { Lexeme::Doc } else { Lexeme::Blank }
}

fn starts_word(text: &str) -> bool {
    text.starts_with(|first| first == '_' || is_xid_start(first))
}

/// The end of the letters and digits from `end` on.
fn word_end(text: &str, mut end: usize) -> usize {
    let bytes = text.as_bytes();
    while end < bytes.len() {
        end += match bytes[end] {
            b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' => 1,
            0..=0x7f => break,
            _ => match text[end..].chars().next() {
                Some(letter) if is_xid_continue(letter) => letter.len_utf8(),
                _ => break,
            },
        };
    }
    end
}

/// The end of a number, short of its suffix, which for this includes the digits after `0x`.
fn number_end(text: &str) -> usize {
    let bytes = text.as_bytes();
    let digits_end = |start: usize| {
        start + bytes[start..].iter().take_while(|it| matches!(it, b'0'..=b'9' | b'_')).count()
    };
    let mut end = digits_end(0);
    // Not in `1..2` or `1.max(2)`.
    if text[end..].strip_prefix('.').is_some_and(|it| !it.starts_with('.') && !starts_word(it)) {
        end = digits_end(end + 1);
    }
    match bytes[end..] {
        [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => digits_end(end + 2),
        _ => end,
    }
}

fn block_comment_end(text: &str) -> Option<usize> {
    let (mut end, mut depth) = (2, 1_usize);
    while depth > 0 {
        (end, depth) = match text.as_bytes()[end..] {
            [b'/', b'*', ..] => (end + 2, depth + 1),
            [b'*', b'/', ..] => (end + 2, depth - 1),
            [_, ..] => (end + 1, depth),
            [] => return None,
        };
    }
    Some(end)
}

/// The end of the character literal that opens at `quote`, if one does.
fn character_end(text: &str, quote: usize) -> Option<usize> {
    let mut rest = text[quote + 1..].chars();
    let after = if rest.next().filter(|&first| first != '\'')? == '\\' {
        rest.next()?;
        rest.as_str()
            .trim_start_matches(|it: char| it.is_ascii_alphanumeric() || "{}_".contains(it))
    } else {
        rest.as_str()
    };
    Some(text.len() - after.strip_prefix('\'')?.len())
}

fn string(text: &str, quote: usize) -> (Lexeme, usize) {
    let mut end = quote + 1;
    loop {
        end += match text.as_bytes().get(end) {
            Some(b'"') => return (Lexeme::Literal, word_end(text, end + 1)),
            Some(b'\\') => 2,
            Some(_) => 1,
            None => return (Lexeme::UnclosedString, 1),
        };
    }
}

/// What starts with `prefix` letters that end in `r`, and then `"` or `#`.
fn raw(text: &str, prefix: usize) -> (Lexeme, usize) {
    let rest = text[prefix..].trim_start_matches('#');
    let hashes = &text[prefix..text.len() - rest.len()];
    let Some(inside) = rest.strip_prefix('"') else {
        let is_raw_ident = prefix == 1 && hashes == "#" && starts_word(rest);
        return (Lexeme::Ident, if is_raw_ident { word_end(text, 2) } else { prefix });
    };
    match inside.split_once(&format!("\"{hashes}")) {
        Some((_, after)) => (Lexeme::Literal, word_end(text, text.len() - after.len())),
        None => (Lexeme::UnclosedString, 1),
    }
}
