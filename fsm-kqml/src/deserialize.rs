//! Reads the content of a message as a Rust value.

use std::borrow::Cow;
use std::str::FromStr;

use serde::de::value::StrDeserializer;
use serde::de::{self, DeserializeSeed, Deserializer, Error as _, Unexpected, Visitor};

use crate::error::Error;
use crate::message::CONTENT_DEPTH;
use crate::reader::{Reader, Token};
use crate::words::NIL;

type Names = &'static [&'static str];

/// The name that `written` stands for: its equal, or else the only one that differs just in letter
/// case, or in `-` against `_`.
fn declared<'a>(written: &'a str, names: Names) -> StrDeserializer<'a, Error> {
    let fold = |byte: u8| if byte == b'_' { b'-' } else { byte.to_ascii_lowercase() };
    if names.contains(&written) {
        return StrDeserializer::new(written);
    }
    let mut alike =
        names.iter().filter(|name| name.bytes().map(fold).eq(written.bytes().map(fold)));
    StrDeserializer::new(match (alike.next(), alike.next()) {
        (Some(name), None) => name,
        _ => written,
    })
}

fn mismatch(token: &Token<'_>, expected: &dyn de::Expected) -> Error {
    let found = match token {
        Token::Word(word) => &format!("`{word}`"),
        Token::Text(_) => "a string",
        Token::Open | Token::Quote(_) => "a list",
    };
    Error::invalid_value(Unexpected::Other(found), expected)
}

impl<'a> Reader<'a> {
    fn atom(&mut self, expected: &dyn de::Expected) -> Result<Cow<'a, str>, Error> {
        match self.unquoted_token()? {
            Token::Word(word) => Ok(word.into()),
            Token::Text(text) => Ok(text),
            other => Err(mismatch(&other, expected)),
        }
    }

    #[inline]
    fn number<N: FromStr>(&mut self, expected: &dyn de::Expected) -> Result<N, Error> {
        if let Some(number) = self.eat_word_with(|word| word.parse().ok()) {
            return Ok(number);
        }
        let atom = self.atom(expected)?;
        atom.parse().map_err(|_| mismatch(&Token::Word(&atom), expected))
    }

    /// Reads a list with `inside`. As in Lisp, `nil` is the empty list.
    fn list<'de, V: Visitor<'de>>(
        &mut self,
        visitor: V,
        inside: impl FnOnce(&mut Reader<'_>, V) -> Result<V::Value, Error>,
    ) -> Result<V::Value, Error> {
        match self.unquoted_token()? {
            Token::Open => self.rest_of_list(|reader| inside(reader, visitor)),
            Token::Word(word) if word.eq_ignore_ascii_case(NIL) => {
                inside(&mut Reader::new(""), visitor)
            }
            other => Err(mismatch(&other, &visitor)),
        }
    }

    fn rest_of_list<T>(
        &mut self,
        inside: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let value = inside(self)?;
        if !self.at_list_end() {
            return Err(Error::custom("the list has more values than its type"));
        }
        self.close().map(|()| value)
    }

    /// The fields of a struct, by keyword or by position.
    fn fields<'de, V: Visitor<'de>>(
        &mut self,
        names: Names,
        visitor: V,
    ) -> Result<V::Value, Error> {
        if self.peek() == Some(b':') || self.at_list_end() {
            visitor.visit_map(Fields { reader: self, names })
        } else {
            visitor.visit_seq(self)
        }
    }
}

macro_rules! numbers {
    ($($method:ident $visit:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
            let number = self.number(&visitor)?;
            visitor.$visit(number)
        }
    )*};
}

macro_rules! same_as {
    ($target:ident: $($method:ident($($ignored:ty),*))*) => {$(
        fn $method<V: Visitor<'de>>(self, $(_: $ignored,)* visitor: V) -> Result<V::Value, Error> {
            self.$target(visitor)
        }
    )*};
}

impl<'de> Deserializer<'de> for &mut Reader<'_> {
    type Error = Error;

    numbers! {
        deserialize_i8 visit_i8     deserialize_u8 visit_u8
        deserialize_i16 visit_i16   deserialize_u16 visit_u16
        deserialize_i32 visit_i32   deserialize_u32 visit_u32
        deserialize_i64 visit_i64   deserialize_u64 visit_u64
        deserialize_i128 visit_i128 deserialize_u128 visit_u128
        deserialize_f32 visit_f32   deserialize_f64 visit_f64
    }
    same_as! { deserialize_str: deserialize_char() deserialize_string() deserialize_identifier() }
    same_as! { deserialize_unit: deserialize_unit_struct(&'static str) }
    same_as! { deserialize_seq:
        deserialize_bytes() deserialize_byte_buf()
        deserialize_tuple(usize) deserialize_tuple_struct(&'static str, usize)
    }

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let is_backquoted = self.eat(b'`');
        match self.unquoted_token()? {
            Token::Text(text) => visitor.visit_str(&text),
            Token::Word(word) => visit_word(word, visitor),
            Token::Open | Token::Quote(_) => self.rest_of_list(|reader| match reader.peek() {
                Some(b':') => visitor.visit_map(reader),
                Some(b')' | b'"') if is_backquoted => visitor.visit_map(reader),
                _ => visitor.visit_seq(reader),
            }),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.value().and_then(|_| visitor.visit_unit())
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let atom = self.atom(&visitor)?;
        let is_among = |words: [&str; 2]| words.iter().any(|word| word.eq_ignore_ascii_case(&atom));
        match (is_among(["true", "t"]), is_among(["false", NIL])) {
            (false, false) => Err(mismatch(&Token::Word(&atom), &visitor)),
            (truth, _) => visitor.visit_bool(truth),
        }
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.atom(&visitor)? {
            Cow::Borrowed(text) => visitor.visit_str(text),
            Cow::Owned(text) => visitor.visit_string(text),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.eat_word(NIL) { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.list(visitor, |_, visitor| visitor.visit_unit())
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.list(visitor, |reader, visitor| visitor.visit_seq(reader))
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.list(visitor, |reader, visitor| visitor.visit_map(reader))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        names: Names,
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.list(visitor, |reader, visitor| reader.fields(names, visitor))
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        names: Names,
        visitor: V,
    ) -> Result<V::Value, Error> {
        let bare = |written: &str, visitor: V| {
            visitor.visit_enum(Variant { reader: &mut Reader::new(""), written, names })
        };
        match self.unquoted_token()? {
            // Some agents send their whole content as one string.
            Token::Text(text) if self.depth == CONTENT_DEPTH && !names.contains(&&*text) => {
                let is_list = text.trim_ascii_start().starts_with('(');
                let text = if is_list { text } else { format!("({text})").into() };
                let mut inner = Reader::new(&text);
                inner.depth = self.depth;
                let value = inner.deserialize_enum(name, names, visitor)?;
                inner.finish().map(|()| value)
            }
            Token::Text(text) => bare(&text, visitor),
            Token::Word(word) => bare(word, visitor),
            Token::Open | Token::Quote(_) => self.rest_of_list(|reader| {
                let written = &reader.atom(&visitor)?;
                visitor.visit_enum(Variant { reader, written, names })
            }),
        }
    }
}

/// Visits a word of which the type is not known.
fn visit_word<'de, V: Visitor<'de>>(word: &str, visitor: V) -> Result<V::Value, Error> {
    let is_numeric = word.trim_start_matches(['-', '+']).starts_with(|c: char| c.is_ascii_digit());
    if word.eq_ignore_ascii_case(NIL) {
        visitor.visit_unit()
    } else if let Ok(truth) = word.to_ascii_lowercase().parse() {
        visitor.visit_bool(truth)
    } else if let Ok(number) = word.parse() {
        visitor.visit_u64(number)
    } else if let Ok(number) = word.parse() {
        visitor.visit_i64(number)
    } else if let (true, Ok(number)) = (is_numeric, word.parse()) {
        visitor.visit_f64(number)
    } else {
        visitor.visit_str(word)
    }
}

impl<'de> de::SeqAccess<'de> for Reader<'_> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        if self.at_list_end() { Ok(None) } else { seed.deserialize(self).map(Some) }
    }
}

impl<'de> de::MapAccess<'de> for Reader<'_> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        if self.at_list_end() {
            return Ok(None);
        }
        self.eat(b':');
        seed.deserialize(self).map(Some)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Error> {
        seed.deserialize(self)
    }
}

struct Fields<'r, 'a> {
    reader: &'r mut Reader<'a>,
    names: Names,
}

impl<'de> de::MapAccess<'de> for Fields<'_, '_> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        if self.reader.at_list_end() {
            return Ok(None);
        }
        seed.deserialize(declared(self.reader.keyword()?, self.names)).map(Some)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Error> {
        seed.deserialize(&mut *self.reader)
    }
}

/// An enum's value, of which the name has been read.
struct Variant<'r, 'a> {
    reader: &'r mut Reader<'a>,
    written: &'r str,
    names: Names,
}

impl<'de> de::EnumAccess<'de> for Variant<'_, '_> {
    type Error = Error;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self), Error> {
        Ok((seed.deserialize(declared(self.written, self.names))?, self))
    }
}

impl<'de> de::VariantAccess<'de> for Variant<'_, '_> {
    type Error = Error;

    /// Skips fields that a newer sender has added, as a variant with fields does.
    fn unit_variant(self) -> Result<(), Error> {
        while self.reader.peek() == Some(b':') {
            self.reader.keyword()?;
            self.reader.value()?;
        }
        Ok(())
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Error> {
        if self.reader.at_list_end() {
            return Err(Error::custom(format_args!("`{}` needs a value", self.written)));
        }
        seed.deserialize(self.reader)
    }

    fn tuple_variant<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_seq(self.reader)
    }

    fn struct_variant<V: Visitor<'de>>(self, names: Names, visitor: V) -> Result<V::Value, Error> {
        self.reader.fields(names, visitor)
    }
}
