//! Writes a Rust value as the content of a message.

use serde::ser::{self, Error as _, Serialize};

use crate::error::Error;
use crate::message::CONTENT_DEPTH;
use crate::words::{NIL, is_word};
use crate::writer::Writer;

impl Writer<'_> {
    fn open_variant(&mut self, variant: &str) -> Result<&mut Self, Error> {
        self.open()?;
        self.name(variant);
        Ok(self)
    }

    /// Tells a map that starts with no keyword from a sequence, by a backquote before its `(`. A
    /// reader that knows the type passes over that.
    fn mark_as_map(&mut self, parenthesis: usize) {
        self.text.insert(parenthesis, '`');
    }

    /// Ends a map or a struct.
    #[inline]
    fn close_pairs(&mut self) {
        if self.is_at_list_start() {
            self.mark_as_map(self.text.len() - 1);
        }
        self.close();
    }

    /// Writes `value`, and tells where its text starts.
    fn marked(&mut self, value: &(impl Serialize + ?Sized)) -> Result<usize, Error> {
        let start = self.text.len();
        value.serialize(&mut *self)?;
        Ok(start + usize::from(self.text[start..].starts_with(' ')))
    }
}

macro_rules! numbers {
    ($write:ident: $($method:ident($number:ty))*) => {$(
        #[inline]
        fn $method(self, number: $number) -> Result<(), Error> {
            self.$write(number);
            Ok(())
        }
    )*};
}

macro_rules! openings {
    ($($method:ident($($ignored:ty),*))*) => {$(
        #[inline]
        fn $method(self, $(_: $ignored),*) -> Result<Self, Error> {
            self.open().map(|()| self)
        }
    )*};
}

macro_rules! variant_openings {
    ($($method:ident)*) => {$(
        fn $method(self, _: &str, _: u32, variant: &str, _: usize) -> Result<Self, Error> {
            self.open_variant(variant)
        }
    )*};
}

impl ser::Serializer for &mut Writer<'_> {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeMap = Self;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    numbers! { integer:
        serialize_i8(i8) serialize_i16(i16) serialize_i32(i32) serialize_i64(i64)
        serialize_u8(u8) serialize_u16(u16) serialize_u32(u32) serialize_u64(u64)
        serialize_i128(i128) serialize_u128(u128)
    }
    numbers! { float: serialize_f32(f32) serialize_f64(f64) }

    fn serialize_bool(self, value: bool) -> Result<(), Error> {
        self.raw(if value { "true" } else { "false" });
        Ok(())
    }

    fn serialize_char(self, character: char) -> Result<(), Error> {
        self.serialize_str(character.encode_utf8(&mut [0; 4]))
    }

    fn serialize_str(self, text: &str) -> Result<(), Error> {
        self.string(text);
        Ok(())
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Result<(), Error> {
        self.collect_seq(bytes)
    }

    fn serialize_none(self) -> Result<(), Error> {
        self.nil_is_unit = false;
        self.raw(NIL);
        Ok(())
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<(), Error> {
        let start = self.marked(value)?;
        if &self.text[start..] == NIL {
            if !self.nil_is_unit {
                return Err(Error::custom("`Some(None)` would be read back as `None`"));
            }
            // Only a bare `nil` is `None`.
            self.text.insert(start, '\'');
        }
        Ok(())
    }

    fn serialize_unit(self) -> Result<(), Error> {
        self.nil_is_unit = true;
        self.raw(NIL);
        Ok(())
    }

    fn serialize_unit_struct(self, _: &'static str) -> Result<(), Error> {
        self.serialize_unit()
    }

    fn serialize_unit_variant(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
    ) -> Result<(), Error> {
        if self.depth == CONTENT_DEPTH || variant.eq_ignore_ascii_case(NIL) {
            self.open_variant(variant)?.close();
        } else {
            self.name(variant);
        }
        Ok(())
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        value: &T,
    ) -> Result<(), Error> {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        value: &T,
    ) -> Result<(), Error> {
        value.serialize(self.open_variant(variant)?).map(|()| self.close())
    }

    openings! {
        serialize_seq(Option<usize>) serialize_map(Option<usize>) serialize_tuple(usize)
        serialize_tuple_struct(&'static str, usize) serialize_struct(&'static str, usize)
    }
    variant_openings! { serialize_tuple_variant serialize_struct_variant }
}

macro_rules! lists {
    ($($list:ident::$method:ident($($key:ident)?) $close:ident)*) => {$(
        impl ser::$list for &mut Writer<'_> {
            type Ok = ();
            type Error = Error;

            fn $method<T: Serialize + ?Sized>(
                &mut self,
                $($key: &'static str,)?
                value: &T,
            ) -> Result<(), Error> {
                $(self.keyword($key)?;)?
                value.serialize(&mut **self)
            }

            fn end(self) -> Result<(), Error> {
                self.$close();
                Ok(())
            }
        }
    )*};
}

lists! {
    SerializeSeq::serialize_element() close
    SerializeTuple::serialize_element() close
    SerializeTupleStruct::serialize_field() close
    SerializeTupleVariant::serialize_field() close
    SerializeStruct::serialize_field(key) close_pairs
    SerializeStructVariant::serialize_field(key) close
}

impl ser::SerializeMap for &mut Writer<'_> {
    type Ok = ();
    type Error = Error;

    /// A key that is a plain name becomes a keyword, so that flattened fields look like others.
    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<(), Error> {
        let is_first = self.is_at_list_start();
        let start = self.marked(key)?;
        let text = self.text[start..].strip_prefix('"').and_then(|text| text.strip_suffix('"'));
        if let Some(name) = text.filter(|text| is_plain_name(text)) {
            let keyword = format!(":{name}");
            self.text.replace_range(start.., &keyword);
        } else if is_first && text.is_some() {
            self.mark_as_map(start - 1);
        }
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Error> {
        value.serialize(&mut **self)
    }

    fn end(self) -> Result<(), Error> {
        self.close_pairs();
        Ok(())
    }
}

/// Whether the inside of a string is a word that reads back as the same text, whatever the type.
fn is_plain_name(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphabetic())
        && text.is_ascii()
        && is_word(text)
        && !text.contains('\\')
        && ![NIL, "true", "false"].iter().any(|word| word.eq_ignore_ascii_case(text))
}
