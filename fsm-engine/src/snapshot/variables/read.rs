//! Putting back the listed variables that the format left out.

use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;
use core::marker::PhantomData;

use serde::de::value::StrDeserializer;
use serde::de::{self, DeserializeSeed, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, forward_to_deserialize_any};

use super::{NONE, Variables};

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Variables<T> {
    #[inline]
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        if from.is_human_readable() { T::deserialize(Filling(from)) } else { T::deserialize(from) }
            .map(Self)
    }
}

/// A deserializer, and then its visitor.
struct Filling<T>(T);

impl<'de, D: Deserializer<'de>> Deserializer<'de> for Filling<D> {
    type Error = D::Error;

    #[inline]
    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, D::Error> {
        self.0.deserialize_struct(name, fields, Filling(visitor))
    }

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        self.0.deserialize_map(Filling(visitor))
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit
        unit_struct newtype_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}

impl<'de, V: Visitor<'de>> Visitor<'de> for Filling<V> {
    type Value = V::Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.expecting(f)
    }

    #[inline]
    fn visit_map<A: MapAccess<'de>>(self, saved: A) -> Result<V::Value, A::Error> {
        self.0.visit_map(Fields { saved: Some(saved), seen: String::new(), listed: Vec::new() })
    }
}

/// The saved fields, and then the listed ones that were not among them.
struct Fields<A> {
    saved: Option<A>,
    /// The names so far, each before a zero. A format may sort them, so the list can come last.
    seen: String,
    listed: Vec<String>,
}

impl<'de, A: MapAccess<'de>> MapAccess<'de> for Fields<A> {
    type Error = A::Error;

    #[inline]
    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, A::Error> {
        while let Some(saved) = &mut self.saved {
            let start = self.seen.len();
            if saved.next_key_seed(Append(&mut self.seen))?.is_none() {
                self.saved = None;
            } else if self.seen[start..] == *NONE {
                self.seen.truncate(start);
                self.listed = saved.next_value()?;
            } else {
                let key = seed.deserialize(StrDeserializer::new(&self.seen[start..]));
                self.seen.push('\0');
                return key.map(Some);
            }
        }
        while let Some(name) = self.listed.pop() {
            if !self.seen.split_terminator('\0').any(|seen| seen == name) {
                return seed.deserialize(StrDeserializer::new(&name)).map(Some);
            }
        }
        Ok(None)
    }

    #[inline]
    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, A::Error> {
        match &mut self.saved {
            Some(saved) => saved.next_value_seed(seed),
            None => seed.deserialize(Absent(PhantomData)),
        }
    }
}

/// Reads a name onto the end of a text.
struct Append<'a>(&'a mut String);

impl<'de> DeserializeSeed<'de> for Append<'_> {
    type Value = ();

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<(), D::Error> {
        from.deserialize_identifier(self)
    }
}

impl Visitor<'_> for Append<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the name of a variable")
    }

    #[inline]
    fn visit_str<E: de::Error>(self, name: &str) -> Result<(), E> {
        // One allocation serves most scripts.
        self.0.reserve(if self.0.is_empty() { 128 } else { 0 });
        self.0.push_str(name);
        Ok(())
    }
}

/// `None`, perhaps in newtypes.
struct Absent<E>(PhantomData<E>);

impl<'de, E: de::Error> Deserializer<'de> for Absent<E> {
    type Error = E;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, E> {
        visitor.visit_none()
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &str,
        visitor: V,
    ) -> Result<V::Value, E> {
        visitor.visit_newtype_struct(self)
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit
        unit_struct seq tuple tuple_struct map struct enum identifier ignored_any
    }
}
