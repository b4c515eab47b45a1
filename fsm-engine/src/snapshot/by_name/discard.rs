//! A compact format that writes nothing, for a pass that only gathers the names.

use serde::de::value::Error;
use serde::{Serialize, ser};

pub(super) struct Discard;

macro_rules! ignore {
    ($result:ty = $value:expr; $($method:ident($($ignored:ty),*))*) => {$(
        #[inline]
        fn $method(self, $(_: $ignored),*) -> Result<$result, Error> {
            Ok($value)
        }
    )*};
}

macro_rules! look_inside {
    ($($method:ident($this:ty $(, $ignored:ty)*))*) => {$(
        #[inline]
        fn $method<T>(self: $this, $(_: $ignored,)* value: &T) -> Result<(), Error>
        where
            T: Serialize + ?Sized,
        {
            value.serialize(Discard)
        }
    )*};
}

impl ser::Serializer for Discard {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Self;
    type SerializeMap = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeStructVariant = Self;

    ignore! { () = ();
        serialize_bool(bool) serialize_char(char) serialize_f32(f32) serialize_f64(f64)
        serialize_i8(i8) serialize_i16(i16) serialize_i32(i32) serialize_i64(i64)
        serialize_u8(u8) serialize_u16(u16) serialize_u32(u32) serialize_u64(u64)
        serialize_i128(i128) serialize_u128(u128) serialize_str(&str) serialize_bytes(&[u8])
        serialize_none() serialize_unit() serialize_unit_struct(&str)
        serialize_unit_variant(&str, u32, &str)
    }
    ignore! { Self = Self;
        serialize_seq(Option<usize>) serialize_map(Option<usize>) serialize_tuple(usize)
        serialize_tuple_struct(&str, usize) serialize_tuple_variant(&str, u32, &str, usize)
        serialize_struct(&str, usize) serialize_struct_variant(&str, u32, &str, usize)
    }
    look_inside! {
        serialize_some(Self) serialize_newtype_struct(Self, &str)
        serialize_newtype_variant(Self, &str, u32, &str)
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

macro_rules! compounds {
    ($($compound:ident { $($methods:tt)* })*) => {$(
        impl ser::$compound for Discard {
            type Ok = ();
            type Error = Error;

            look_inside! { $($methods)* }
            ignore! { () = (); end() }
        }
    )*};
}

compounds! {
    SerializeSeq { serialize_element(&mut Self) }
    SerializeMap { serialize_key(&mut Self) serialize_value(&mut Self) }
    SerializeTuple { serialize_element(&mut Self) }
    SerializeTupleStruct { serialize_field(&mut Self) }
    SerializeStruct { serialize_field(&mut Self, &str) }
    SerializeTupleVariant { serialize_field(&mut Self) }
    SerializeStructVariant { serialize_field(&mut Self, &str) }
}
