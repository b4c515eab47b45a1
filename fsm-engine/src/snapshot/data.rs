//! The data of a state, and telling a state that is gone from one that has lost its data.

use core::fmt;
use core::marker::PhantomData;

use serde::de::value::StrDeserializer;
use serde::de::{self, DeserializeSeed, EnumAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, forward_to_deserialize_any};

/// The enum of data for states `S`; or on the way to it, a deserializer, visitor, enum or seed.
#[derive(Serialize)]
#[serde(transparent)]
pub(super) struct Data<S, T> {
    pub value: T,
    #[serde(skip)]
    states: PhantomData<S>,
}

impl<S, T> Data<S, T> {
    pub fn new(value: T) -> Self {
        Self { value, states: PhantomData }
    }
}

impl<'de, S: Deserialize<'de>, T: Deserialize<'de>> Deserialize<'de> for Data<S, T> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        T::deserialize(Data::<S, D>::new(from)).map(Self::new)
    }
}

impl<'de, S: Deserialize<'de>, D: Deserializer<'de>> Deserializer<'de> for Data<S, D> {
    type Error = D::Error;

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, D::Error> {
        self.value.deserialize_enum(name, variants, Data::<S, V>::new(visitor))
    }

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        self.value.deserialize_any(visitor)
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit
        unit_struct newtype_struct seq tuple tuple_struct map struct identifier ignored_any
    }
}

impl<'de, S: Deserialize<'de>, V: Visitor<'de>> Visitor<'de> for Data<S, V> {
    type Value = V::Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value.expecting(f)
    }

    fn visit_enum<A: EnumAccess<'de>>(self, data: A) -> Result<V::Value, A::Error> {
        self.value.visit_enum(Data::<S, A>::new(data))
    }
}

impl<'de, S: Deserialize<'de>, A: EnumAccess<'de>> EnumAccess<'de> for Data<S, A> {
    type Error = A::Error;
    type Variant = A::Variant;

    fn variant_seed<N: DeserializeSeed<'de>>(
        self,
        seed: N,
    ) -> Result<(N::Value, A::Variant), A::Error> {
        self.value.variant_seed(Name(Data::<S, N>::new(seed)))
    }
}

/// Reads the name of the state for a seed.
struct Name<S, N>(Data<S, N>);

impl<'de, S: Deserialize<'de>, N: DeserializeSeed<'de>> DeserializeSeed<'de> for Name<S, N> {
    type Value = N::Value;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<N::Value, D::Error> {
        from.deserialize_identifier(self)
    }
}

impl<'de, S: Deserialize<'de>, N: DeserializeSeed<'de>> Visitor<'de> for Name<S, N> {
    type Value = N::Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the name of a state")
    }

    fn visit_str<E: de::Error>(self, name: &str) -> Result<N::Value, E> {
        let text = || StrDeserializer::<E>::new(name);
        self.0.value.deserialize(text()).map_err(|error| match S::deserialize(text()) {
            Ok(_) => E::custom(format_args!(
                "the state `{name}` no longer holds data, and what was saved would be lost"
            )),
            Err(_) => error,
        })
    }
}
