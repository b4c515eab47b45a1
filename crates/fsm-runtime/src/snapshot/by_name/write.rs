//! The serializer that writes names.

use serde::ser::{self, Error as _, SerializeMap as _};
use serde::{Serialize, Serializer};

use super::{EXTENSIBLE, Level, MAX_DEPTH, Naming, TOO_DEEP};

/// A value that is serialized by name.
pub(crate) struct Named<'a, T: ?Sized>(&'a T, Level);

impl<'a, T: ?Sized> Named<'a, T> {
    pub(crate) fn new(value: &'a T, naming: Naming) -> Self {
        Self(value, Level::top(naming))
    }
}

impl<T: Serialize + ?Sized> Serialize for Named<'_, T> {
    #[inline]
    fn serialize<S: Serializer>(&self, inner: S) -> Result<S::Ok, S::Error> {
        if self.1.depth > MAX_DEPTH {
            return Err(S::Error::custom(TOO_DEEP));
        }
        self.0.serialize(Writer(inner, self.1))
    }
}

struct Writer<S>(S, Level);

/// The parts of a sequence or map, with their level.
struct Parts<C>(C, Level);

/// The fields of a struct or variant, with their level.
enum Fields<C, M> {
    Native(C, Level),
    Spelled(M, Level),
}

impl<S: Serializer> Writer<S> {
    /// Opens the map of a variant with `len` fields.
    #[inline]
    fn spell(
        self,
        variant: &str,
        value: &(impl Serialize + ?Sized),
        len: usize,
    ) -> Result<S::SerializeMap, S::Error> {
        let mut map = self.0.serialize_map(Some(len + 1))?;
        map.serialize_entry(variant, value)?;
        Ok(map)
    }
}

macro_rules! forward_scalars {
    ($($method:ident($ty:ty))*) => {$(
        #[inline]
        fn $method(self, value: $ty) -> Result<S::Ok, S::Error> {
            self.0.$method(value)
        }
    )*};
}

macro_rules! forward_openings {
    ($($method:ident($($argument:ident: $ty:ty),*) -> $parts:ident)*) => {$(
        type $parts = Parts<S::$parts>;

        #[inline]
        fn $method(self, $($argument: $ty),*) -> Result<Self::$parts, S::Error> {
            Ok(Parts(self.0.$method($($argument),*)?, self.1.deeper()))
        }
    )*};
}

macro_rules! open_variants {
    ($($method:ident -> $fields:ident)*) => {$(
        type $fields = Fields<S::$fields, S::SerializeMap>;

        #[inline]
        fn $method(
            self,
            name: &'static str,
            index: u32,
            variant: &'static str,
            len: usize,
        ) -> Result<Self::$fields, S::Error> {
            let level = self.1.deeper();
            Ok(match level.naming {
                Naming::Native => Fields::Native(self.0.$method(name, index, variant, len)?, level),
                Naming::Spelled => Fields::Spelled(self.spell(variant, &(), len)?, level),
            })
        }
    )*};
}

impl<S: Serializer> Serializer for Writer<S> {
    type Ok = S::Ok;
    type Error = S::Error;
    type SerializeStruct = Fields<S::SerializeStruct, S::SerializeMap>;

    forward_scalars! {
        serialize_bool(bool) serialize_char(char) serialize_f32(f32) serialize_f64(f64)
        serialize_i8(i8) serialize_i16(i16) serialize_i32(i32) serialize_i64(i64) serialize_i128(i128)
        serialize_u8(u8) serialize_u16(u16) serialize_u32(u32) serialize_u64(u64) serialize_u128(u128)
        serialize_str(&str) serialize_bytes(&[u8]) serialize_unit_struct(&'static str)
    }

    forward_openings! {
        serialize_seq(len: Option<usize>) -> SerializeSeq
        serialize_tuple(len: usize) -> SerializeTuple
        serialize_tuple_struct(name: &'static str, len: usize) -> SerializeTupleStruct
        serialize_map(len: Option<usize>) -> SerializeMap
    }

    open_variants! {
        serialize_tuple_variant -> SerializeTupleVariant
        serialize_struct_variant -> SerializeStructVariant
    }

    #[inline]
    fn serialize_unit(self) -> Result<S::Ok, S::Error> {
        self.0.serialize_unit()
    }

    #[inline]
    fn serialize_none(self) -> Result<S::Ok, S::Error> {
        self.0.serialize_none()
    }

    #[inline]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<S::Ok, S::Error> {
        self.0.serialize_some(&Named(value, self.1.deeper()))
    }

    #[inline]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        name: &'static str,
        value: &T,
    ) -> Result<S::Ok, S::Error> {
        if name == EXTENSIBLE {
            return value.serialize(Self(self.0, Level { is_extensible: true, ..self.1 }));
        }
        self.0.serialize_newtype_struct(name, &Named(value, self.1.deeper()))
    }

    #[inline]
    fn serialize_unit_variant(
        self,
        name: &'static str,
        index: u32,
        variant: &'static str,
    ) -> Result<S::Ok, S::Error> {
        if self.1.naming == Naming::Native && !self.1.is_extensible {
            return self.0.serialize_unit_variant(name, index, variant);
        }
        ser::SerializeStructVariant::end(self.serialize_struct_variant(name, index, variant, 0)?)
    }

    #[inline]
    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        name: &'static str,
        index: u32,
        variant: &'static str,
        value: &T,
    ) -> Result<S::Ok, S::Error> {
        let value = Named(value, self.1.deeper());
        match self.1.naming {
            Naming::Native => self.0.serialize_newtype_variant(name, index, variant, &value),
            Naming::Spelled => self.spell(variant, &value, 0)?.end(),
        }
    }

    #[inline]
    fn serialize_struct(
        self,
        name: &'static str,
        len: usize,
    ) -> Result<Self::SerializeStruct, S::Error> {
        let level = self.1.deeper();
        Ok(match level.naming {
            Naming::Native => Fields::Native(self.0.serialize_struct(name, len)?, level),
            Naming::Spelled => Fields::Spelled(self.0.serialize_map(Some(len))?, level),
        })
    }

    #[inline]
    fn is_human_readable(&self) -> bool {
        self.0.is_human_readable()
    }
}

macro_rules! parts {
    ($($compound:ident { $($method:ident)* })*) => {$(
        impl<C: ser::$compound> ser::$compound for Parts<C> {
            type Ok = C::Ok;
            type Error = C::Error;

            $(#[inline]
            fn $method<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), C::Error> {
                self.0.$method(&Named(value, self.1))
            })*

            #[inline]
            fn end(self) -> Result<C::Ok, C::Error> {
                self.0.end()
            }
        }
    )*};
}

parts! {
    SerializeSeq { serialize_element }
    SerializeTuple { serialize_element }
    SerializeTupleStruct { serialize_field }
    SerializeMap { serialize_key serialize_value }
}

macro_rules! fields {
    ($($compound:ident($($key:ident)?))*) => {$(
        impl<C, M> ser::$compound for Fields<C, M>
        where
            C: ser::$compound,
            M: ser::SerializeMap<Ok = C::Ok, Error = C::Error>,
        {
            type Ok = C::Ok;
            type Error = C::Error;

            #[inline]
            fn serialize_field<T: Serialize + ?Sized>(
                &mut self,
                $($key: &'static str,)?
                value: &T,
            ) -> Result<(), C::Error> {
                match self {
                    Self::Native(own, level) => own.serialize_field($($key,)? &Named(value, *level)),
                    // A tuple's fields have the key `()`.
                    Self::Spelled(map, level) => map.serialize_entry(&($($key)?), &Named(value, *level)),
                }
            }

            #[inline]
            fn end(self) -> Result<C::Ok, C::Error> {
                match self {
                    Self::Native(own, _) => own.end(),
                    Self::Spelled(map, _) => map.end(),
                }
            }
        }
    )*};
}

fields!(SerializeStruct(key) SerializeStructVariant(key) SerializeTupleVariant());
