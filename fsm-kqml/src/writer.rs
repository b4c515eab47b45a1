//! Prints tokens, so that no text of a user's can be read back as structure.

use std::fmt;

use crate::error::Error;
use crate::limits::MAX_DEPTH;
use crate::value::{Quote, Value};
use crate::words::is_word;

/// Keeps the marks that close a long string and its message from moving all the text.
const ROOM_AFTER_STRING: usize = 32;

pub(crate) struct Writer<'a> {
    pub text: &'a mut String,
    pub depth: usize,
    /// Whether the next token follows `(` or a quotation mark, and so needs no space.
    adjoins: bool,
    /// Whether the last `nil` of the content stands for `()`, and not for `None`.
    pub nil_is_unit: bool,
}

impl<'a> Writer<'a> {
    pub fn new(text: &'a mut String) -> Self {
        Self { text, depth: 0, adjoins: true, nil_is_unit: false }
    }

    /// Writes `token` as it is.
    #[inline]
    pub fn raw(&mut self, token: &str) {
        if !std::mem::take(&mut self.adjoins) {
            self.text.push(' ');
        }
        self.text.push_str(token);
    }

    #[inline]
    pub fn integer(&mut self, number: impl itoa::Integer) {
        self.raw(itoa::Buffer::new().format(number));
    }

    #[inline]
    pub fn float(&mut self, number: impl zmij::Float) {
        self.raw(zmij::Buffer::new().format(number));
    }

    #[inline]
    pub fn open(&mut self) -> Result<(), Error> {
        self.descend("(")
    }

    #[inline]
    pub fn close(&mut self) {
        self.text.push(')');
        self.depth -= 1;
        self.adjoins = false;
    }

    /// Whether nothing has been written in the innermost list.
    #[inline]
    pub fn is_at_list_start(&self) -> bool {
        self.adjoins
    }

    #[inline]
    fn descend(&mut self, mark: &str) -> Result<(), Error> {
        self.raw(mark);
        self.adjoins = true;
        self.depth += 1;
        if self.depth > MAX_DEPTH { Err(Error::too_deep()) } else { Ok(()) }
    }

    pub fn keyword(&mut self, key: &str) -> Result<(), Error> {
        if !is_word(key) {
            return Err(Error::syntax(format_args!("{key:?} cannot be a key: it is not one word")));
        }
        self.raw(":");
        self.text.push_str(key);
        Ok(())
    }

    pub fn string(&mut self, text: &str) {
        self.text.reserve(text.len() + ROOM_AFTER_STRING);
        self.raw("\"");
        let mut written = 0;
        for special in memchr::memchr2_iter(b'"', b'\\', text.as_bytes()) {
            self.text.push_str(&text[written..special]);
            self.text.push('\\');
            written = special;
        }
        self.text.push_str(&text[written..]);
        self.text.push('"');
    }

    /// Writes a name bare if every KQML reader takes that for a word, and else as a string.
    pub fn name(&mut self, name: &str) {
        if name.is_ascii() && is_word(name) && !name.starts_with(':') {
            self.raw(name);
        } else {
            self.string(name);
        }
    }

    pub fn value(&mut self, value: &Value) -> Result<(), Error> {
        match value {
            Value::Word(word) if is_word(word) => self.raw(word),
            Value::Word(text) | Value::Text(text) => self.string(text),
            Value::List(items) => {
                self.open()?;
                items.iter().try_for_each(|item| self.value(item))?;
                self.close();
            }
            Value::Quoted(quote, quoted) => {
                self.descend(match quote {
                    Quote::Plain => "'",
                    Quote::Back => "`",
                    Quote::Comma => ",",
                })?;
                self.value(quoted)?;
                self.depth -= 1;
            }
        }
        Ok(())
    }
}

/// Its KQML text, which breaks off where it nests deeper than a message may.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = String::new();
        Writer::new(&mut text).value(self).ok();
        f.write_str(&text)
    }
}
