//! What makes a word.

/// No value, no label, and the empty list.
pub(crate) const NIL: &str = "nil";

#[inline]
pub(crate) fn is_word_byte(byte: u8) -> bool {
    byte > b' ' && !matches!(byte, b'(' | b')' | b'"' | b'#' | b'\'' | b'`')
}

/// Spaces and control characters separate tokens.
#[inline]
pub(crate) fn is_space(byte: u8) -> bool {
    byte <= b' '
}

/// Whether `text` reads back as one word, here and in readers that know Unicode's spaces.
pub(crate) fn is_word(text: &str) -> bool {
    !text.is_empty()
        && !text.starts_with(',')
        && text.bytes().all(is_word_byte)
        && (text.is_ascii() || !text.contains(char::is_whitespace))
}
