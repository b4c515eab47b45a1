//! The deserializer that reads names, and that keeps the cause and the place of an error.

use alloc::string::String;
use alloc::vec::Vec;
use core::cell::Cell;
use core::fmt;
use core::marker::PhantomData;

use serde::de::value::StrDeserializer;
use serde::de::{DeserializeSeed, EnumAccess, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, de};

use super::access::{Elements, Entries, Fields, Keys, Names, NativeEnum, NumberedEnum};
use super::table::Table;
use super::{EXTENSIBLE, Level, MAX_DEPTH, SYMBOL, TOO_DEEP};
use crate::snapshot::Error;

/// Reads what [`serialize`](super::serialize) wrote.
pub fn deserialize<'de, T: Deserialize<'de>>(from: impl Deserializer<'de>) -> Result<T, Error> {
    if from.is_human_readable() {
        return deserialize_native(from);
    }
    let cursor = Cursor { level: Level::top(None), error: &Cell::new(None) };
    cursor.take(from.deserialize_tuple(2, AfterTable(cursor, PhantomData)))
}

/// As [`deserialize`], for a format that writes names itself.
pub fn deserialize_native<'de, T: Deserialize<'de>>(
    from: impl Deserializer<'de>,
) -> Result<T, Error> {
    T::deserialize(Reader(from, Cursor { level: Level::top(None), error: &Cell::new(None) }))
}

/// Visits a table of names, and the `T` that refers to it.
struct AfterTable<'a, T>(Cursor<'a>, PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for AfterTable<'_, T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a table of names and a snapshot")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut pair: A) -> Result<T, A::Error> {
        let missing = |index| de::Error::invalid_length(index, &self);
        let table = pair.next_element_seed(Seed(PhantomData, self.0))?.ok_or_else(|| missing(0))?;
        let cursor = Cursor { level: Level::top(Some(&table)), error: self.0.error };
        pair.next_element_seed(Seed(PhantomData, cursor))?.ok_or_else(|| missing(1))
    }
}

#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    pub level: Level<'a, Table>,
    /// Carries an error past the format, whose own type may have no room for a message.
    error: &'a Cell<Option<Error>>,
}

impl<'a> Cursor<'a> {
    /// The name that has this number in the table.
    #[inline]
    pub fn name<E: de::Error>(self, number: u64) -> Result<&'a str, E> {
        let table = self.level.table.ok_or_else(|| Error::new("expected a name, found a number"));
        self.give(table.and_then(|table| table.name(number)))
    }

    #[inline]
    pub fn deeper(self) -> Self {
        Self { level: self.level.deeper(), ..self }
    }

    /// Hands a result to the format.
    #[inline]
    pub fn give<T, E: de::Error>(self, result: Result<T, Error>) -> Result<T, E> {
        result.map_err(|error| {
            self.error.set(Some(error));
            E::custom("the snapshot does not fit")
        })
    }

    /// Takes a result from the format.
    #[inline]
    pub fn take<T, E: de::Error>(self, result: Result<T, E>) -> Result<T, Error> {
        result.map_err(|error| self.error.take().unwrap_or_else(|| Error::new(error)))
    }
}

/// A seed whose value is read by name.
pub(super) struct Seed<'a, S>(pub S, pub Cursor<'a>);

impl<'de, S: DeserializeSeed<'de>> DeserializeSeed<'de> for Seed<'_, S> {
    type Value = S::Value;

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, inner: D) -> Result<S::Value, D::Error> {
        self.1.give(Reader::checked(inner, self.1).and_then(|reader| self.0.deserialize(reader)))
    }
}

struct Reader<'a, D>(D, Cursor<'a>);

impl<'a, D> Reader<'a, D> {
    #[inline]
    fn checked(inner: D, cursor: Cursor<'a>) -> Result<Self, Error> {
        if cursor.level.depth > MAX_DEPTH {
            return Err(Error::new(TOO_DEEP));
        }
        Ok(Self(inner, cursor))
    }
}

macro_rules! forward_requests {
    ($($method:ident($($argument:ident: $ty:ty),*))*) => {$(
        #[inline]
        fn $method<V>(self, $($argument: $ty,)* visitor: V) -> Result<V::Value, Error>
        where
            V: Visitor<'de>,
        {
            self.1.take(self.0.$method($($argument,)* Visit(visitor, self.1, Shape::Any)))
        }
    )*};
}

impl<'de, D: Deserializer<'de>> Deserializer<'de> for Reader<'_, D> {
    type Error = Error;

    forward_requests! {
        deserialize_any() deserialize_ignored_any() deserialize_identifier() deserialize_bool()
        deserialize_i8() deserialize_i16() deserialize_i32() deserialize_i64() deserialize_i128()
        deserialize_u8() deserialize_u16() deserialize_u32() deserialize_u64() deserialize_u128()
        deserialize_f32() deserialize_f64() deserialize_char() deserialize_str()
        deserialize_bytes() deserialize_byte_buf() deserialize_option() deserialize_unit()
        deserialize_string() deserialize_seq() deserialize_tuple(len: usize)
        deserialize_unit_struct(name: &'static str)
        deserialize_tuple_struct(name: &'static str, len: usize)
    }

    #[inline]
    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.1.take(self.0.deserialize_map(Visit(visitor, self.1, Shape::Map)))
    }

    #[inline]
    fn deserialize_newtype_struct<V: Visitor<'de>>(
        mut self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        if let (SYMBOL, Some(table)) = (name, self.1.level.table) {
            let text = table.name(self.1.take(u32::deserialize(self.0))?.into())?;
            return visitor.visit_newtype_struct(StrDeserializer::new(text));
        } else if name == SYMBOL || name == EXTENSIBLE {
            self.1.level.is_extensible = name == EXTENSIBLE;
            return visitor.visit_newtype_struct(self);
        }
        self.1.take(self.0.deserialize_newtype_struct(name, Visit(visitor, self.1, Shape::Any)))
    }

    #[inline]
    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        fields: Names,
        visitor: V,
    ) -> Result<V::Value, Error> {
        let visitor = Visit(visitor, self.1, Shape::Struct(fields, Some(name)));
        self.1.take(match self.1.level.table {
            None => self.0.deserialize_struct(name, fields, visitor),
            Some(_) => self.0.deserialize_map(visitor),
        })
    }

    #[inline]
    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        variants: Names,
        visitor: V,
    ) -> Result<V::Value, Error> {
        let visitor = Visit(visitor, self.1, Shape::Enum(variants));
        self.1.take(match self.1.level.table {
            None => self.0.deserialize_enum(name, variants, visitor),
            Some(_) => self.0.deserialize_map(visitor),
        })
    }

    #[inline]
    fn is_human_readable(&self) -> bool {
        self.0.is_human_readable()
    }
}

/// What a visitor has asked for.
#[derive(Clone, Copy)]
pub(super) enum Shape {
    Any,
    Map,
    /// With the struct's own name, unless it is a variant.
    Struct(Names, Option<&'static str>),
    Enum(Names),
}

pub(super) struct Visit<'a, V>(pub V, pub Cursor<'a>, pub Shape);

macro_rules! forward_values {
    ($($method:ident($($value:ident: $ty:ty)?))*) => {$(
        #[inline]
        fn $method<E: de::Error>(self $(, $value: $ty)?) -> Result<V::Value, E> {
            self.1.give(self.0.$method($($value)?))
        }
    )*};
}

impl<'de, V: Visitor<'de>> Visitor<'de> for Visit<'_, V> {
    type Value = V::Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.expecting(f)
    }

    forward_values! {
        visit_none() visit_unit() visit_bool(v: bool) visit_char(v: char)
        visit_i8(v: i8) visit_i16(v: i16) visit_i32(v: i32) visit_i64(v: i64) visit_i128(v: i128)
        visit_u8(v: u8) visit_u16(v: u16) visit_u32(v: u32) visit_u64(v: u64) visit_u128(v: u128)
        visit_f32(v: f32) visit_f64(v: f64)
        visit_str(v: &str) visit_borrowed_str(v: &'de str) visit_string(v: String)
        visit_bytes(v: &[u8]) visit_borrowed_bytes(v: &'de [u8]) visit_byte_buf(v: Vec<u8>)
    }

    #[inline]
    fn visit_some<D: Deserializer<'de>>(self, inner: D) -> Result<V::Value, D::Error> {
        self.1.give(Reader::checked(inner, self.1.deeper()).and_then(|it| self.0.visit_some(it)))
    }

    #[inline]
    fn visit_newtype_struct<D: Deserializer<'de>>(self, inner: D) -> Result<V::Value, D::Error> {
        let reader = Reader::checked(inner, self.1.deeper());
        self.1.give(reader.and_then(|reader| self.0.visit_newtype_struct(reader)))
    }

    #[inline]
    fn visit_seq<A: SeqAccess<'de>>(self, inner: A) -> Result<V::Value, A::Error> {
        self.1.give(match self.2 {
            Shape::Any | Shape::Map => self.0.visit_seq(Elements::new(inner, self.1.deeper())),
            _ => Err(Error::new("expected names, and found a list")),
        })
    }

    #[inline]
    fn visit_map<A: MapAccess<'de>>(self, inner: A) -> Result<V::Value, A::Error> {
        let Self(visitor, cursor, shape) = self;
        let keys = |keys| if cursor.level.table.is_some() { keys } else { Keys::Plain };
        cursor.give(match shape {
            Shape::Any => visitor.visit_map(Entries(inner, cursor.deeper(), keys(Keys::Unknown))),
            Shape::Map => visitor.visit_map(Entries(inner, cursor.deeper(), keys(Keys::Wrapped))),
            Shape::Struct(names, tag) => {
                visitor.visit_map(Fields::new(inner, cursor.deeper(), names, tag))
            }
            Shape::Enum(names) => visitor.visit_enum(NumberedEnum::new(inner, cursor, names)),
        })
    }

    #[inline]
    fn visit_enum<A: EnumAccess<'de>>(self, inner: A) -> Result<V::Value, A::Error> {
        let names = if let Shape::Enum(names) = self.2 { names } else { &[] };
        self.1.give(self.0.visit_enum(NativeEnum::new(inner, self.1, names)))
    }
}
