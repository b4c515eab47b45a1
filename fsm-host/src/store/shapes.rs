//! Reading records back before they are committed, so that the file can be opened again.
//!
//! Whether serde can read what it wrote turns on the fields, variants and types in a value: its
//! shape. Reading costs more than writing, so it is done once for each shape.

use std::fmt;

use hashbrown::HashSet;
use serde::de::DeserializeOwned;
use serde::{Serialize, ser};

use super::records::decode;

const MOST_REMEMBERED: usize = 1 << 14;

/// Digests of the shapes that have been read back.
#[derive(Default)]
pub(super) struct Shapes(HashSet<u64>);

impl Shapes {
    /// Checks that `bytes`, which were made of `value`, can be read as a `T`.
    pub fn check<T: DeserializeOwned>(
        &mut self,
        value: &impl Serialize,
        bytes: &[u8],
    ) -> Result<(), String> {
        let shape = value.serialize(Shape::default()).ok();
        if shape.is_some_and(|shape| self.0.contains(&shape)) {
            return Ok(());
        }
        decode::<T>(bytes).map_err(|error| format!("it could not be read back: {error}"))?;
        if self.0.len() >= MOST_REMEMBERED {
            self.0.clear();
        }
        self.0.extend(shape);
        Ok(())
    }
}

/// A serializer whose output is the digest of a shape.
#[derive(Clone, Copy, Default)]
struct Shape {
    digest: u64,
    /// That of the last two parts. A run of like elements or entries is one shape at any length.
    last: [u64; 2],
}

impl Shape {
    #[inline]
    fn mix(mut self, number: u64) -> Self {
        self.digest = (self.digest.rotate_left(23) ^ number).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        self
    }

    /// Names are static, so their addresses tell them apart.
    #[inline]
    fn name(self, name: &'static str) -> Self {
        self.mix(name.as_ptr().addr() as u64).mix(name.len() as u64)
    }

    #[inline]
    fn part<T: Serialize + ?Sized>(&mut self, value: &T) -> fmt::Result {
        *self = self.mix(value.serialize(Self::default())?);
        Ok(())
    }

    #[inline]
    fn repeated<T: Serialize + ?Sized>(&mut self, which: usize, value: &T) -> fmt::Result {
        let digest = value.serialize(Self::default())?;
        if std::mem::replace(&mut self.last[which], digest) != digest {
            *self = self.mix(digest);
        }
        Ok(())
    }
}

/// Methods that note their own name, and that of the variant if there is one.
macro_rules! note {
    ($result:ty = |$shape:ident| $value:expr;
     $($method:ident($($ignored:ty),* $(; $variant:ident $(, $len:ty)?)?))*) => {$(
        #[inline]
        fn $method(
            self $(, _: $ignored)* $(, $variant: &'static str $(, _: $len)?)?
        ) -> Result<$result, fmt::Error> {
            let $shape = self.name(stringify!($method))$(.name($variant))?;
            Ok($value)
        }
    )*};
}

impl ser::Serializer for Shape {
    type Ok = u64;
    type Error = fmt::Error;
    type SerializeSeq = Self;
    type SerializeMap = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeStructVariant = Self;

    note! { u64 = |shape| shape.digest;
        serialize_bool(bool) serialize_char(char) serialize_f32(f32) serialize_f64(f64)
        serialize_i8(i8) serialize_i16(i16) serialize_i32(i32) serialize_i64(i64)
        serialize_u8(u8) serialize_u16(u16) serialize_u32(u32) serialize_u64(u64)
        serialize_i128(i128) serialize_u128(u128) serialize_str(&str) serialize_bytes(&[u8])
        serialize_none() serialize_unit() serialize_unit_struct(&str)
        serialize_unit_variant(&str, u32; variant)
    }
    note! { Self = |shape| shape;
        serialize_seq(Option<usize>) serialize_map(Option<usize>) serialize_tuple(usize)
        serialize_tuple_struct(&str, usize) serialize_struct(; name, usize)
        serialize_tuple_variant(&str, u32; variant, usize)
        serialize_struct_variant(&str, u32; variant, usize)
    }

    #[inline]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<u64, fmt::Error> {
        value.serialize(self.mix(1))
    }

    #[inline]
    fn serialize_newtype_struct<T>(self, name: &'static str, value: &T) -> Result<u64, fmt::Error>
    where
        T: Serialize + ?Sized,
    {
        value.serialize(self.name(name))
    }

    #[inline]
    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &str,
        _: u32,
        variant: &'static str,
        value: &T,
    ) -> Result<u64, fmt::Error> {
        value.serialize(self.name(variant))
    }
}

macro_rules! compounds {
    ($($compound:ident {
        $($method:ident($($key:ident)?) => $note:ident($($which:literal)?))*
    })*) => {$(
        impl ser::$compound for Shape {
            type Ok = u64;
            type Error = fmt::Error;

            $(
                #[inline]
                fn $method<T>(&mut self, $($key: &'static str,)? value: &T) -> fmt::Result
                where
                    T: Serialize + ?Sized,
                {
                    $(*self = self.name($key);)?
                    self.$note($($which,)? value)
                }
            )*

            #[inline]
            fn end(self) -> Result<u64, fmt::Error> {
                Ok(self.digest)
            }
        }
    )*};
}

compounds! {
    SerializeSeq { serialize_element() => repeated(0) }
    SerializeMap { serialize_key() => repeated(0) serialize_value() => repeated(1) }
    SerializeTuple { serialize_element() => part() }
    SerializeTupleStruct { serialize_field() => part() }
    SerializeStruct { serialize_field(key) => part() }
    SerializeTupleVariant { serialize_field() => part() }
    SerializeStructVariant { serialize_field(key) => part() }
}
