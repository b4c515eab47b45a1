//! The serializer that writes names.

use serde::ser::{self, Error as _, SerializeMap as _, SerializeTuple as _};
use serde::{Serialize, Serializer};

use super::discard::Discard;
use super::table::Numbering;
use super::{EXTENSIBLE, MAX_DEPTH, Nulls, SYMBOL, TOO_DEEP};

type Level<'a> = super::Level<'a, Numbering>;

/// Serializes `value` as its `Serialize` impl would, but by name.
pub fn serialize<S: Serializer>(value: &impl Serialize, to: S) -> Result<S::Ok, S::Error> {
    if to.is_human_readable() {
        return Named(value, Level::top(None)).serialize(to);
    }
    let table = Numbering::new();
    let value = Named(value, Level::top(Some(&table)));
    value.serialize(Discard).map_err(S::Error::custom)?;
    let (mut pair, written) = (to.serialize_tuple(2)?, table.len());
    pair.serialize_element(&table)?;
    pair.serialize_element(&value)?;
    if table.len() > written {
        return Err(S::Error::custom("a value changed while it was being saved"));
    }
    pair.end()
}

/// As [`serialize`], for a format that writes names itself, and `Some(None)` as `None`.
pub fn serialize_native<S: Serializer>(value: &impl Serialize, to: S) -> Result<S::Ok, S::Error> {
    Named(value, Level { nulls: Nulls::Allowed, ..Level::top(None) }).serialize(to)
}

/// A value that is serialized by name.
struct Named<'a, T: ?Sized>(&'a T, Level<'a>);

impl<T: Serialize + ?Sized> Serialize for Named<'_, T> {
    #[inline]
    fn serialize<S: Serializer>(&self, inner: S) -> Result<S::Ok, S::Error> {
        if self.1.depth > MAX_DEPTH {
            return Err(S::Error::custom(TOO_DEEP));
        }
        self.0.serialize(Writer(inner, self.1))
    }
}

struct Writer<'a, S>(S, Level<'a>);

impl<S: Serializer> Writer<'_, S> {
    /// The format's serializer, if it may be given a value that it writes as null.
    #[inline]
    fn for_null(self) -> Result<S, S::Error> {
        match self.1.nulls {
            Nulls::Refused => Err(S::Error::custom(
                "`Some(None)` and `Some(())` would come back as `None`; use an enum or a `bool`",
            )),
            Nulls::Unchecked | Nulls::Allowed => Ok(self.0),
        }
    }
}

/// The parts of a sequence or map, with their level.
struct Parts<'a, C>(C, Level<'a>);

/// The fields of a struct or variant, with their level.
enum Fields<'a, C, M> {
    Native(C, Level<'a>),
    Numbered(M, Level<'a>, &'a Numbering),
}

/// Opens the map of a variant with `len` fields.
#[inline]
fn open_variant<S: Serializer>(
    to: S,
    name: u32,
    value: &impl Serialize,
    len: usize,
) -> Result<S::SerializeMap, S::Error> {
    let mut map = to.serialize_map(Some(len + 1))?;
    map.serialize_entry(&name, value)?;
    Ok(map)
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
        type $parts = Parts<'a, S::$parts>;

        #[inline]
        fn $method(self, $($argument: $ty),*) -> Result<Self::$parts, S::Error> {
            Ok(Parts(self.0.$method($($argument),*)?, self.1.deeper()))
        }
    )*};
}

macro_rules! open_variants {
    ($($method:ident -> $fields:ident)*) => {$(
        type $fields = Fields<'a, S::$fields, S::SerializeMap>;

        #[inline]
        fn $method(
            self,
            name: &'static str,
            index: u32,
            variant: &'static str,
            len: usize,
        ) -> Result<Self::$fields, S::Error> {
            let level = self.1.deeper();
            let Some(table) = level.table else {
                return Ok(Fields::Native(self.0.$method(name, index, variant, len)?, level));
            };
            let map = open_variant(self.0, table.number(variant), &(), len)?;
            Ok(Fields::Numbered(map, level, table))
        }
    )*};
}

impl<'a, S: Serializer> Serializer for Writer<'a, S> {
    type Ok = S::Ok;
    type Error = S::Error;
    type SerializeStruct = Fields<'a, S::SerializeStruct, S::SerializeMap>;

    forward_scalars! {
        serialize_bool(bool) serialize_char(char) serialize_f32(f32) serialize_f64(f64)
        serialize_i8(i8) serialize_i16(i16) serialize_i32(i32) serialize_i64(i64)
        serialize_u8(u8) serialize_u16(u16) serialize_u32(u32) serialize_u64(u64)
        serialize_i128(i128) serialize_u128(u128)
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
        self.for_null()?.serialize_unit()
    }

    #[inline]
    fn serialize_none(self) -> Result<S::Ok, S::Error> {
        self.for_null()?.serialize_none()
    }

    #[inline]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<S::Ok, S::Error> {
        self.0.serialize_some(&Named(value, self.1.deeper().with(Nulls::Refused)))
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
        self.0.serialize_newtype_struct(name, &Named(value, self.1.deeper().with(self.1.nulls)))
    }

    #[inline]
    fn serialize_unit_variant(
        self,
        name: &'static str,
        index: u32,
        variant: &'static str,
    ) -> Result<S::Ok, S::Error> {
        match self.1.table {
            Some(table) if name == SYMBOL => self.0.serialize_u32(table.number(variant)),
            None if name == SYMBOL => self.0.serialize_str(variant),
            None if !self.1.is_extensible => self.0.serialize_unit_variant(name, index, variant),
            _ => {
                let fields = self.serialize_struct_variant(name, index, variant, 0)?;
                ser::SerializeStructVariant::end(fields)
            }
        }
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
        match self.1.table {
            None => self.0.serialize_newtype_variant(name, index, variant, &value),
            Some(table) => open_variant(self.0, table.number(variant), &value, 0)?.end(),
        }
    }

    #[inline]
    fn serialize_struct(
        self,
        name: &'static str,
        len: usize,
    ) -> Result<Self::SerializeStruct, S::Error> {
        let level = self.1.deeper();
        Ok(match level.table {
            None => Fields::Native(self.0.serialize_struct(name, len)?, level),
            Some(table) => Fields::Numbered(self.0.serialize_map(Some(len))?, level, table),
        })
    }

    #[inline]
    fn is_human_readable(&self) -> bool {
        self.0.is_human_readable()
    }
}

macro_rules! parts {
    ($($compound:ident::$method:ident { $($more:tt)* })*) => {$(
        impl<C: ser::$compound> ser::$compound for Parts<'_, C> {
            type Ok = C::Ok;
            type Error = C::Error;

            #[inline]
            fn $method<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), C::Error> {
                self.0.$method(&Named(value, self.1))
            }

            #[inline]
            fn end(self) -> Result<C::Ok, C::Error> {
                self.0.end()
            }

            $($more)*
        }
    )*};
}

parts! {
    SerializeSeq::serialize_element {}
    SerializeTuple::serialize_element {}
    SerializeTupleStruct::serialize_field {}
    SerializeMap::serialize_value {
        #[inline]
        fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<(), C::Error> {
            match self.1.table {
                None => self.0.serialize_key(&Named(key, self.1)),
                Some(_) => self.0.serialize_key(&(Named(key, self.1),)),
            }
        }
    }
}

macro_rules! fields {
    ($($compound:ident($($key:ident)?))*) => {$(
        impl<C, M> ser::$compound for Fields<'_, C, M>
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
                    Self::Native(own, at) => own.serialize_field($($key,)? &Named(value, *at)),
                    Self::Numbered(map, at, _table) => {
                        map.serialize_entry(&($(_table.number($key))?), &Named(value, *at))
                    }
                }
            }

            #[inline]
            fn end(self) -> Result<C::Ok, C::Error> {
                match self {
                    Self::Native(own, _) => own.end(),
                    Self::Numbered(map, ..) => map.end(),
                }
            }
        }
    )*};
}

fields!(SerializeStruct(key) SerializeStructVariant(key) SerializeTupleVariant());
