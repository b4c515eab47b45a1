//! A machine under the name of its script.

use core::fmt;
use core::marker::PhantomData;

use serde::de::{self, DeserializeSeed, EnumAccess, VariantAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Load, Save};

/// A machine, or a reference to one, as a variant that has its script's name.
pub struct ByScript<M>(pub M);

impl<M: Save> Serialize for ByScript<&M> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        struct Body<'a, M>(&'a M);

        impl<M: Save> Serialize for Body<'_, M> {
            fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
                self.0.save(to)
            }
        }

        to.serialize_newtype_variant("Script", 0, self.0.script_name(), &Body(self.0))
    }
}

impl<'de, M: Load> Deserialize<'de> for ByScript<M> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_enum("Script", M::NAMES, ScriptVisitor(PhantomData)).map(Self)
    }
}

struct ScriptVisitor<M>(PhantomData<M>);

impl<'de, M: Load> Visitor<'de> for ScriptVisitor<M> {
    type Value = M;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a machine under the name of its script")
    }

    fn visit_enum<A: EnumAccess<'de>>(self, script: A) -> Result<M, A::Error> {
        let (name, body) = script.variant_seed(Position(M::NAMES))?;
        body.newtype_variant_seed(BodySeed(name, PhantomData))
    }
}

/// Reads a name as its position among these.
struct Position(&'static [&'static str]);

impl<'de> DeserializeSeed<'de> for Position {
    type Value = usize;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<usize, D::Error> {
        from.deserialize_identifier(self)
    }
}

impl Visitor<'_> for Position {
    type Value = usize;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the name of a script")
    }

    fn visit_str<E: de::Error>(self, name: &str) -> Result<usize, E> {
        let position = self.0.iter().position(|&known| known == name);
        position.ok_or_else(|| E::unknown_variant(name, self.0))
    }
}

struct BodySeed<M>(usize, PhantomData<M>);

impl<'de, M: Load> DeserializeSeed<'de> for BodySeed<M> {
    type Value = M;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<M, D::Error> {
        M::load(self.0, from)
    }
}
