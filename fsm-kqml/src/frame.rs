//! Finds where each message of a byte stream ends, looking at each byte once.

use crate::words::{is_space, is_word_byte};

/// Where a scan stopped.
pub(crate) enum Boundary {
    /// The message's last `)` has been read.
    Closed,
    /// A line starts with `(` where the message needs a key or its `)`. That can only be the next
    /// message.
    Abandoned,
}

/// What the last byte was part of.
#[derive(Clone, Copy, Default)]
enum Within {
    #[default]
    Space,
    LineStart,
    Word,
    String,
    Escape,
    /// After `#`, with the count so far.
    Count(usize),
    /// In a counted string, with this many characters to come.
    Counted(usize),
}

/// The progress through one message, from its `(`.
#[derive(Default)]
pub(crate) struct Scanner {
    within: Within,
    depth: usize,
    /// Whether the message's own list has an odd number of items: a performative and whole pairs.
    expects_key: bool,
    /// How many bytes have been read.
    pub length: usize,
    pub deepest: usize,
}

impl Scanner {
    /// A length that the message is known to reach.
    pub fn least_length(&self) -> usize {
        match self.within {
            Within::Counted(to_come) => self.length.saturating_add(to_come),
            _ => self.length,
        }
    }

    /// Reads on through `bytes`, which follow those already read.
    pub fn scan(&mut self, bytes: &[u8]) -> Option<Boundary> {
        let mut index = 0;
        let boundary = loop {
            let rest = &bytes[index..];
            index += match self.within {
                Within::String => memchr::memchr2(b'"', b'\\', rest),
                Within::Word => rest.iter().position(|&byte| !is_word_byte(byte)),
                _ => Some(0),
            }
            .unwrap_or(rest.len());
            let Some(&byte) = bytes.get(index) else { break None };
            if self.step(byte) {
                break Some(Boundary::Abandoned);
            }
            index += 1;
            if self.depth == 0 {
                break Some(Boundary::Closed);
            }
        };
        self.length += index;
        boundary
    }

    /// Takes one byte, unless it belongs to the next message, which it tells.
    #[inline]
    fn step(&mut self, byte: u8) -> bool {
        self.within = match (self.within, byte) {
            (Within::String, b'"') => Within::Space,
            (Within::String, b'\\') => Within::Escape,
            (Within::String | Within::Escape, _) => Within::String,
            (Within::Count(count), b'0'..=b'9') => {
                Within::Count(count.saturating_mul(10).saturating_add(usize::from(byte - b'0')))
            }
            (Within::Count(count), b'"') => Within::Counted(count),
            // Only the first byte of a UTF-8 character counts.
            (Within::Counted(_), 0x80..0xc0) => self.within,
            (Within::Counted(to_come @ 1..), _) => Within::Counted(to_come - 1),
            (Within::LineStart, b'(') if self.depth == 1 && self.expects_key => return true,
            (_, b'\n') => Within::LineStart,
            (_, b')') => {
                self.depth -= 1;
                Within::Space
            }
            _ if is_space(byte) || matches!(byte, b'\'' | b'`' | b',') => Within::Space,
            _ => self.start_expression(byte),
        };
        false
    }

    fn start_expression(&mut self, byte: u8) -> Within {
        self.expects_key ^= self.depth == 1;
        match byte {
            b'(' => {
                self.depth += 1;
                self.deepest = self.deepest.max(self.depth);
                Within::Space
            }
            b'"' => Within::String,
            b'#' => Within::Count(0),
            _ => Within::Word,
        }
    }
}
