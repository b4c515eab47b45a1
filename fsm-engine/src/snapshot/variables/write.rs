//! Finding the variables that are `None`, and listing them.

use alloc::borrow::Cow;
use alloc::vec::Vec;
use core::fmt;

use serde::ser::{Error as _, Impossible, SerializeMap, SerializeStruct};
use serde::{Serialize, Serializer};

use super::{NONE, Variables};

type Names = Vec<Cow<'static, str>>;

impl<T: Serialize> Serialize for Variables<T> {
    #[inline]
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match to.is_human_readable().then(|| self.0.serialize(Peek::Fields)) {
            Some(Ok(names)) if !names.is_empty() => self.0.serialize(Listing(to, names)),
            _ => self.0.serialize(to),
        }
    }
}

/// The methods of a serializer for the values that it does not take, with those of `$more`.
macro_rules! refuse_others {
    ($($more:tt)*) => {
        type SerializeSeq = Impossible<Self::Ok, Self::Error>;
        type SerializeTuple = Self::SerializeSeq;
        type SerializeTupleStruct = Self::SerializeSeq;
        type SerializeTupleVariant = Self::SerializeSeq;
        type SerializeStructVariant = Self::SerializeSeq;

        refuse! { Self::Ok;
            serialize_bool(bool) serialize_char(char) serialize_f32(f32) serialize_f64(f64)
            serialize_i8(i8) serialize_i16(i16) serialize_i32(i32) serialize_i64(i64)
            serialize_u8(u8) serialize_u16(u16) serialize_u32(u32) serialize_u64(u64)
            serialize_bytes(&[u8]) serialize_unit() serialize_unit_struct(&str)
            serialize_unit_variant(&str, u32, &str) serialize_newtype_variant<T>(&str, u32, &str, &T)
            $($more)*
        }
        refuse! { Self::SerializeSeq;
            serialize_seq(Option<usize>) serialize_tuple(usize) serialize_tuple_struct(&str, usize)
            serialize_tuple_variant(&str, u32, &str, usize)
            serialize_struct_variant(&str, u32, &str, usize)
        }
    };
}

macro_rules! refuse {
    ($result:ty; $($method:ident $(<$value:ident>)? ($($ignored:ty),*))*) => {$(
        #[inline]
        fn $method $(<$value: Serialize + ?Sized>)? (self, $(_: $ignored),*)
            -> Result<$result, Self::Error>
        {
            Err(Self::Error::custom("variables are saved as a struct"))
        }
    )*};
}

/// Looks at the top of a value, and fails at no cost if it is of another kind.
#[derive(Clone, Copy, PartialEq)]
enum Peek {
    /// Gives the names of the fields that are `None`.
    Fields,
    /// Gives the text.
    Key,
    None,
}

impl Peek {
    #[inline]
    fn expect(self, kind: Self) -> Result<Names, fmt::Error> {
        if self == kind { Ok(Names::new()) } else { Err(fmt::Error) }
    }
}

impl Serializer for Peek {
    type Ok = Names;
    type Error = fmt::Error;
    type SerializeStruct = Found;
    type SerializeMap = Found;

    refuse_others!();

    #[inline]
    fn serialize_str(self, text: &str) -> Result<Names, fmt::Error> {
        self.expect(Self::Key).map(|_| alloc::vec![Cow::Owned(text.into())])
    }

    #[inline]
    fn serialize_none(self) -> Result<Names, fmt::Error> {
        self.expect(Self::None)
    }

    #[inline]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<Names, fmt::Error> {
        value.serialize(self)
    }

    #[inline]
    fn serialize_newtype_struct<T>(self, _: &str, value: &T) -> Result<Names, fmt::Error>
    where
        T: Serialize + ?Sized,
    {
        value.serialize(self)
    }

    #[inline]
    fn serialize_struct(self, _: &str, _: usize) -> Result<Found, fmt::Error> {
        self.serialize_map(None)
    }

    #[inline]
    fn serialize_map(self, _: Option<usize>) -> Result<Found, fmt::Error> {
        self.expect(Self::Fields).map(|names| Found { names, key: Names::new() })
    }
}

struct Found {
    names: Names,
    /// The last key of a map, if it was text.
    key: Names,
}

impl SerializeStruct for Found {
    type Ok = Names;
    type Error = fmt::Error;

    #[inline]
    fn serialize_field<T: Serialize + ?Sized>(
        &mut self,
        key: &'static str,
        value: &T,
    ) -> fmt::Result {
        if value.serialize(Peek::None).is_ok() {
            self.names.push(key.into());
        }
        Ok(())
    }

    #[inline]
    fn end(self) -> Result<Names, fmt::Error> {
        Ok(self.names)
    }
}

impl SerializeMap for Found {
    type Ok = Names;
    type Error = fmt::Error;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> fmt::Result {
        self.key = key.serialize(Peek::Key).unwrap_or_default();
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> fmt::Result {
        if value.serialize(Peek::None).is_ok() {
            self.names.append(&mut self.key);
        }
        Ok(())
    }

    fn end(self) -> Result<Names, fmt::Error> {
        Ok(self.names)
    }
}

/// Puts the list before the fields.
struct Listing<S>(S, Names);

impl<S: Serializer> Serializer for Listing<S> {
    type Ok = S::Ok;
    type Error = S::Error;
    type SerializeStruct = S::SerializeStruct;
    type SerializeMap = S::SerializeMap;

    refuse_others! {
        serialize_str(&str) serialize_none() serialize_some<T>(&T)
        serialize_newtype_struct<T>(&str, &T)
    }

    fn serialize_struct(
        self,
        name: &'static str,
        len: usize,
    ) -> Result<S::SerializeStruct, S::Error> {
        let mut fields = self.0.serialize_struct(name, len + 1)?;
        fields.serialize_field(NONE, &self.1)?;
        Ok(fields)
    }

    fn serialize_map(self, len: Option<usize>) -> Result<S::SerializeMap, S::Error> {
        let mut fields = self.0.serialize_map(len.map(|len| len + 1))?;
        fields.serialize_entry(NONE, &self.1)?;
        Ok(fields)
    }
}
