//! The parts of sequences, maps, structs and enums, as the reader hands them to a visitor.

use core::fmt;

use serde::de::value::{StrDeserializer, UnitDeserializer};
use serde::de::{
    self, DeserializeSeed, EnumAccess, Error as _, MapAccess, SeqAccess, VariantAccess, Visitor,
};
use serde::{Deserialize, Deserializer};

use super::read::{Cursor, Seed, Shape, Visit};
use crate::snapshot::Error;
use crate::snapshot::variables::NONE;

pub(super) type Names = &'static [&'static str];
type Next<T> = Result<Option<T>, Error>;

/// A stored length may be damaged, so no more than this is reserved on its word.
const MOST_RESERVED: usize = 1024;

pub(super) struct Elements<'a, A> {
    inner: A,
    cursor: Cursor<'a>,
    count: usize,
}

impl<'a, A> Elements<'a, A> {
    pub fn new(inner: A, cursor: Cursor<'a>) -> Self {
        Self { inner, cursor, count: 0 }
    }
}

impl<'de, A: SeqAccess<'de>> SeqAccess<'de> for Elements<'_, A> {
    type Error = Error;

    #[inline]
    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Next<S::Value> {
        self.count += 1;
        let element = self.cursor.take(self.inner.next_element_seed(Seed(seed, self.cursor)));
        element.map_err(|error| error.within(self.count - 1))
    }

    #[inline]
    fn size_hint(&self) -> Option<usize> {
        self.inner.size_hint().map(|len| len.min(MOST_RESERVED))
    }
}

/// How the keys of a map are written.
#[derive(Clone, Copy)]
pub(super) enum Keys {
    Plain,
    /// Each is a tuple of one.
    Wrapped,
    /// They are wrapped, or else those of a struct or variant: only the format can tell.
    Unknown,
}

pub(super) struct Entries<'a, A>(pub A, pub Cursor<'a>, pub Keys);

impl<'de, A: MapAccess<'de>> MapAccess<'de> for Entries<'_, A> {
    type Error = Error;

    #[inline]
    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Next<S::Value> {
        self.1.take(self.0.next_key_seed(Key(Seed(seed, self.1), self.2)))
    }

    #[inline]
    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Error> {
        self.1.take(self.0.next_value_seed(Seed(seed, self.1)))
    }

    #[inline]
    fn size_hint(&self) -> Option<usize> {
        self.0.size_hint().map(|len| len.min(MOST_RESERVED))
    }
}

/// The fields of a tuple variant, which are the values of a map.
impl<'de, A: MapAccess<'de>> SeqAccess<'de> for Entries<'_, A> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Next<S::Value> {
        self.next_key::<()>()?.map(|()| self.next_value_seed(seed)).transpose()
    }
}

/// Reads the key of a map for a seed.
struct Key<'a, S>(Seed<'a, S>, Keys);

impl<'de, S: DeserializeSeed<'de>> DeserializeSeed<'de> for Key<'_, S> {
    type Value = S::Value;

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, inner: D) -> Result<S::Value, D::Error> {
        match self.1 {
            Keys::Plain => self.0.deserialize(inner),
            Keys::Wrapped => inner.deserialize_tuple(1, self),
            Keys::Unknown => inner.deserialize_any(self),
        }
    }
}

impl<'de, S: DeserializeSeed<'de>> Visitor<'de> for Key<'_, S> {
    type Value = S::Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a key")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut tuple: A) -> Result<S::Value, A::Error> {
        tuple.next_element_seed(self.0)?.ok_or_else(|| A::Error::custom("a key is empty"))
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<S::Value, E> {
        let name = self.0.1.name(number)?;
        self.0.deserialize(StrDeserializer::new(name))
    }

    fn visit_unit<E: de::Error>(self) -> Result<S::Value, E> {
        self.0.deserialize(UnitDeserializer::new())
    }
}

/// Reads the name of a field or variant for `seed`, and finds it among `names`.
struct Name<'a, S> {
    seed: S,
    cursor: Cursor<'a>,
    names: Names,
    /// To skip an unknown field would lose its value, and compact formats cannot.
    is_field: bool,
}

/// What a seed made of a name, and the name; or for an unknown field, the seed and the error.
type Named<S, T> = Result<(T, &'static str), (S, Error)>;

impl<'de, S: DeserializeSeed<'de>> DeserializeSeed<'de> for Name<'_, S> {
    type Value = Named<S, S::Value>;

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, inner: D) -> Result<Self::Value, D::Error> {
        match self.cursor.level.table {
            None => inner.deserialize_identifier(self),
            Some(_) => inner.deserialize_u32(self),
        }
    }
}

impl<'de, S: DeserializeSeed<'de>> Visitor<'de> for Name<'_, S> {
    type Value = Named<S, S::Value>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a name")
    }

    #[inline]
    fn visit_u64<E: de::Error>(self, number: u64) -> Result<Self::Value, E> {
        let name = self.cursor.name(number)?;
        self.visit_str(name)
    }

    #[inline]
    fn visit_str<E: de::Error>(self, name: &str) -> Result<Self::Value, E> {
        self.cursor.give(match self.names.iter().copied().find(|&known| known == name) {
            None if self.is_field && name != NONE => {
                Ok(Err((self.seed, Error::unknown_field(name, self.names))))
            }
            known => {
                let value = self.seed.deserialize(StrDeserializer::new(name));
                value.map(|value| Ok((value, known.unwrap_or("?"))))
            }
        })
    }
}

/// The fields of a struct or of a variant.
pub(super) struct Fields<'a, A> {
    entries: Entries<'a, A>,
    names: Names,
    current: &'static str,
    /// The name of the struct, which `#[serde(tag = "...")]` saves as one more field.
    tag: Option<&'static str>,
}

impl<'a, A> Fields<'a, A> {
    pub fn new(inner: A, cursor: Cursor<'a>, names: Names, tag: Option<&'static str>) -> Self {
        Self { entries: Entries(inner, cursor, Keys::Plain), names, current: "", tag }
    }
}

impl<'de, A: MapAccess<'de>> MapAccess<'de> for Fields<'_, A> {
    type Error = Error;

    #[inline]
    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, mut seed: S) -> Next<S::Value> {
        let Entries(inner, cursor, _) = &mut self.entries;
        loop {
            let name = Name { seed, cursor: *cursor, names: self.names, is_field: true };
            match cursor.take(inner.next_key_seed(name))? {
                None => return Ok(None),
                Some(Ok((key, name))) => {
                    self.current = name;
                    return Ok(Some(key));
                }
                Some(Err((unused, error))) => {
                    let tag = self.tag.take().and_then(|tag| inner.next_value_seed(Tag(tag)).ok());
                    seed = tag.map(|()| unused).ok_or(error)?;
                }
            }
        }
    }

    #[inline]
    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Error> {
        self.entries.next_value_seed(seed).map_err(|error| error.within(self.current))
    }
}

/// Reads this text and no other.
struct Tag(&'static str);

impl<'de> DeserializeSeed<'de> for Tag {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<(), D::Error> {
        // Asked for text, a format without types would take any number for its length.
        from.deserialize_any(self)
    }
}

impl Visitor<'_> for Tag {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<(), E> {
        if text == self.0 {
            Ok(())
        } else {
            Err(E::invalid_value(de::Unexpected::Str(text), &self))
        }
    }
}

/// Visits the fields of a variant that has none.
struct NoFields;

impl<'de> Visitor<'de> for NoFields {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("no fields")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        fields.next_key::<de::IgnoredAny>().map(drop)
    }
}

/// An enum, and then its variant: of the format's own kind, or `NUMBERED` as a map.
pub(super) struct Enum<'a, A, const NUMBERED: bool> {
    inner: A,
    cursor: Cursor<'a>,
    names: Names,
    variant: &'static str,
}

pub(super) type NativeEnum<'a, A> = Enum<'a, A, false>;
pub(super) type NumberedEnum<'a, A> = Enum<'a, A, true>;

impl<'a, A, const NUMBERED: bool> Enum<'a, A, NUMBERED> {
    pub fn new(inner: A, cursor: Cursor<'a>, names: Names) -> Self {
        Self { inner, cursor, names, variant: "" }
    }

    fn name<S>(&self, seed: S) -> Name<'a, S> {
        Name { seed, cursor: self.cursor, names: self.names, is_field: false }
    }

    /// Reads what the variant holds.
    #[inline]
    fn content<T>(self, read: impl FnOnce(A, Cursor<'a>) -> Result<T, Error>) -> Result<T, Error> {
        read(self.inner, self.cursor).map_err(|error| error.within(self.variant))
    }
}

impl<'a, 'de, A: EnumAccess<'de>> EnumAccess<'de> for NativeEnum<'a, A> {
    type Error = Error;
    type Variant = NativeEnum<'a, A::Variant>;

    #[inline]
    fn variant_seed<S: DeserializeSeed<'de>>(
        self,
        seed: S,
    ) -> Result<(S::Value, Self::Variant), Error> {
        let (name, Self { inner, cursor, names, .. }) = (self.name(seed), self);
        let (named, inner) = cursor.take(inner.variant_seed(name))?;
        let (value, variant) = named.map_err(|(_, error)| error)?;
        Ok((value, Enum { inner, cursor, names, variant }))
    }
}

impl<'de, A: VariantAccess<'de>> VariantAccess<'de> for NativeEnum<'_, A> {
    type Error = Error;

    #[inline]
    fn unit_variant(self) -> Result<(), Error> {
        if self.cursor.level.is_extensible {
            return self.struct_variant(&[], NoFields);
        }
        self.content(|inner, cursor| cursor.take(inner.unit_variant()))
    }

    #[inline]
    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Error> {
        self.content(|it, cursor| cursor.take(it.newtype_variant_seed(Seed(seed, cursor.deeper()))))
    }

    fn tuple_variant<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value, Error> {
        self.content(|it, at| at.take(it.tuple_variant(len, Visit(visitor, at, Shape::Any))))
    }

    #[inline]
    fn struct_variant<V: Visitor<'de>>(self, names: Names, visitor: V) -> Result<V::Value, Error> {
        self.content(|inner, cursor| {
            cursor.take(
                inner.struct_variant(names, Visit(visitor, cursor, Shape::Struct(names, None))),
            )
        })
    }
}

impl<'de, A: MapAccess<'de>> EnumAccess<'de> for NumberedEnum<'_, A> {
    type Error = Error;
    type Variant = Self;

    #[inline]
    fn variant_seed<S: DeserializeSeed<'de>>(mut self, seed: S) -> Result<(S::Value, Self), Error> {
        let name = self.name(seed);
        let first = self.cursor.take(self.inner.next_key_seed(name))?;
        let (value, variant) = first
            .ok_or_else(|| Error::new("a variant has no name"))?
            .map_err(|(_, error)| error)?;
        Ok((value, Self { variant, ..self }))
    }
}

impl<'de, A: MapAccess<'de>> VariantAccess<'de> for NumberedEnum<'_, A> {
    type Error = Error;

    #[inline]
    fn unit_variant(self) -> Result<(), Error> {
        self.struct_variant(&[], NoFields)
    }

    #[inline]
    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Error> {
        self.content(|inner, cursor| {
            let mut entries = Entries(inner, cursor.deeper(), Keys::Plain);
            let value = entries.next_value_seed(seed)?;
            entries.next_key::<Surplus>().map(|_| value)
        })
    }

    fn tuple_variant<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value, Error> {
        self.content(|mut inner, cursor| {
            cursor.take(inner.next_value::<()>())?;
            let mut entries = Entries(inner, cursor.deeper(), Keys::Plain);
            let value = visitor.visit_seq(&mut entries)?;
            entries.next_key::<Surplus>().map(|_| value)
        })
    }

    #[inline]
    fn struct_variant<V: Visitor<'de>>(self, names: Names, visitor: V) -> Result<V::Value, Error> {
        self.content(|mut inner, cursor| {
            cursor.take(inner.next_value::<()>())?;
            visitor.visit_map(Fields::new(inner, cursor.deeper(), names, None))
        })
    }
}

/// A key past the end of a variant.
enum Surplus {}

impl<'de> Deserialize<'de> for Surplus {
    fn deserialize<D: Deserializer<'de>>(_: D) -> Result<Self, D::Error> {
        Err(D::Error::custom("more was saved than the variant holds"))
    }
}
