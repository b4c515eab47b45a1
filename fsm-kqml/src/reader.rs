//! Splits the text of one message into tokens, and keeps count of its nesting.

use std::borrow::Cow;

use crate::error::Error;
use crate::limits::MAX_DEPTH;
use crate::value::{Quote, Value};
use crate::words::{is_space, is_word, is_word_byte};

/// The start of an expression.
pub(crate) enum Token<'a> {
    Open,
    Word(&'a str),
    Text(Cow<'a, str>),
    Quote(Quote),
}

pub(crate) struct Reader<'a> {
    text: &'a str,
    position: usize,
    /// Where the last token that was looked at starts, which is where errors point.
    token_start: usize,
    pub depth: usize,
}

impl<'a> Reader<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, position: 0, token_start: 0, depth: 0 }
    }

    pub fn locate(&self, error: Error) -> Error {
        error.at(self.text.as_bytes(), self.token_start)
    }

    #[inline]
    pub fn rest(&self) -> &'a str {
        &self.text[self.position..]
    }

    /// The first byte of the next token.
    #[inline]
    pub fn peek(&mut self) -> Option<u8> {
        let bytes = self.text.as_bytes();
        while bytes.get(self.position).is_some_and(|&byte| is_space(byte)) {
            self.position += 1;
        }
        self.token_start = self.position;
        bytes.get(self.position).copied()
    }

    /// Steps over the ASCII character `byte`, if it comes next.
    #[inline]
    pub fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.position += usize::from(found);
        found
    }

    /// Steps over `word`, if it comes next in any letter case.
    pub fn eat_word(&mut self, word: &str) -> bool {
        self.eat_word_with(|next| next.eq_ignore_ascii_case(word).then_some(())).is_some()
    }

    /// Steps over the next word, if `read` makes something of it.
    #[inline]
    pub fn eat_word_with<T>(&mut self, read: impl FnOnce(&str) -> Option<T>) -> Option<T> {
        self.peek();
        let found = read(self.word());
        if found.is_none() {
            self.position = self.token_start;
        }
        found
    }

    #[inline]
    pub fn at_list_end(&mut self) -> bool {
        matches!(self.peek(), Some(b')') | None)
    }

    #[inline]
    pub fn token(&mut self) -> Result<Token<'a>, Error> {
        match self.peek() {
            Some(first) if is_word_byte(first) && first != b',' => Ok(Token::Word(self.word())),
            first => self.marked_token(first),
        }
    }

    /// A token that is no word.
    fn marked_token(&mut self, first: Option<u8>) -> Result<Token<'a>, Error> {
        let first = first.ok_or_else(|| Error::syntax("the message ends too soon"))?;
        self.position += 1;
        match (first, Quote::from_byte(first)) {
            (_, Some(quote)) => Ok(Token::Quote(quote)),
            (b'(', _) => self.descend().map(|()| Token::Open),
            (b'"', _) => self.quoted_string().map(Token::Text),
            (b'#', _) => self.counted_string().map(|text| Token::Text(text.into())),
            _ => Err(Error::syntax("expected a value before `)`")),
        }
    }

    /// The next token but quotation marks, which mean nothing to a Rust type.
    #[inline]
    pub fn unquoted_token(&mut self) -> Result<Token<'a>, Error> {
        loop {
            match self.token()? {
                Token::Quote(_) => {}
                token => return Ok(token),
            }
        }
    }

    /// A keyword, without its colon.
    pub fn keyword(&mut self) -> Result<&'a str, Error> {
        match self.eat(b':').then(|| self.word()) {
            Some(key) if is_word(key) => Ok(key),
            _ => Err(Error::syntax("expected a key, such as `:content`, or `)`")),
        }
    }

    pub fn close(&mut self) -> Result<(), Error> {
        self.depth -= 1;
        if self.eat(b')') { Ok(()) } else { Err(Error::syntax("expected `)`")) }
    }

    pub fn finish(&mut self) -> Result<(), Error> {
        self.peek().map_or(Ok(()), |_| Err(Error::syntax("text follows the closing `)`")))
    }

    pub fn value(&mut self) -> Result<Value, Error> {
        Ok(match self.token()? {
            Token::Word(word) => Value::Word(word.into()),
            Token::Text(text) => Value::Text(text.into_owned()),
            Token::Quote(quote) => {
                self.descend()?;
                let quoted = self.value()?;
                self.depth -= 1;
                Value::Quoted(quote, Box::new(quoted))
            }
            Token::Open => {
                let mut items = Vec::new();
                while !self.at_list_end() {
                    items.push(self.value()?);
                }
                self.close()?;
                Value::List(items)
            }
        })
    }

    fn descend(&mut self) -> Result<(), Error> {
        self.depth += 1;
        if self.depth > MAX_DEPTH { Err(Error::too_deep()) } else { Ok(()) }
    }

    #[inline]
    fn word(&mut self) -> &'a str {
        let rest = self.rest();
        let length = rest.bytes().position(|byte| !is_word_byte(byte)).unwrap_or(rest.len());
        self.position += length;
        &rest[..length]
    }

    fn quoted_string(&mut self) -> Result<Cow<'a, str>, Error> {
        let unclosed = || Error::syntax("the string has no closing `\"`");
        let mut unescaped = String::new();
        loop {
            let rest = self.rest();
            let length = memchr::memchr2(b'"', b'\\', rest.as_bytes()).ok_or_else(unclosed)?;
            let (run, after) = rest.split_at(length);
            self.position += length + 1;
            if after.starts_with('"') {
                return Ok(if unescaped.is_empty() {
                    run.into()
                } else {
                    (unescaped + run).into()
                });
            }
            let escaped = self.rest().chars().next().ok_or_else(unclosed)?;
            unescaped.push_str(run);
            unescaped.push(escaped);
            self.position += escaped.len_utf8();
        }
    }

    /// The rest of `#N"text`, where N counts characters.
    fn counted_string(&mut self) -> Result<&'a str, Error> {
        let digits = self.rest().bytes().take_while(u8::is_ascii_digit).count();
        let (count, after) = self.rest().split_at(digits);
        let (Ok(count), Some(body)) = (count.parse::<usize>(), after.strip_prefix('"')) else {
            return Err(Error::syntax("expected a length and `\"` after `#`"));
        };
        let length = body.char_indices().map(|(index, _)| index).chain([body.len()]).nth(count);
        let length = length.ok_or_else(|| Error::syntax("the string is shorter than its count"))?;
        self.position += digits + 1 + length;
        Ok(&body[..length])
    }
}
