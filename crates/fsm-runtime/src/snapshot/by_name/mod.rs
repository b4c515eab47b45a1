//! Adapters that make any serde format keep fields and variants by name, at every depth.
//!
//! Compact formats write positions, which change their meaning when a type is reordered. For those
//! a struct is written as a map, and so is a variant: its name is the first key, whose value is
//! that of a newtype variant or else `()`, and its fields follow in the same map.

mod access;
mod read;
mod write;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

pub(crate) use self::read::read;
pub(crate) use self::write::Named;

/// How deep values may nest. Saving refuses what loading would.
const MAX_DEPTH: u8 = 100;
const TOO_DEEP: &str = "values in a snapshot may nest at most 100 levels deep";

/// Who writes the names.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Naming {
    /// The format, as text formats do.
    Native,
    /// These adapters.
    Spelled,
}

impl Naming {
    pub(crate) fn of(is_human_readable: bool) -> Self {
        if is_human_readable { Self::Native } else { Self::Spelled }
    }
}

/// What the adapters know about the value at hand.
#[derive(Clone, Copy)]
struct Level {
    naming: Naming,
    depth: u8,
    /// The value is in an [`Extensible`].
    is_extensible: bool,
}

impl Level {
    fn top(naming: Naming) -> Self {
        Self { naming, depth: 0, is_extensible: false }
    }

    #[inline]
    fn deeper(self) -> Self {
        Self { naming: self.naming, depth: self.depth.saturating_add(1), is_extensible: false }
    }
}

const EXTENSIBLE: &str = "$fsm::Extensible";

/// An enum whose variants are saved with their fields even if they have none, so that they may
/// gain some.
#[derive(Serialize, Deserialize)]
#[serde(rename = "$fsm::Extensible")]
pub(crate) struct Extensible<T>(pub T);

/// Serializes a `T` as its `Serialize` impl would, but by name.
pub(crate) fn serialize<S: Serializer>(value: &impl Serialize, to: S) -> Result<S::Ok, S::Error> {
    Named::new(value, Naming::of(to.is_human_readable())).serialize(to)
}

/// Reads what [`serialize`] wrote.
pub(crate) fn deserialize<'de, T: Deserialize<'de>, D: Deserializer<'de>>(
    from: D,
) -> Result<T, super::Error> {
    let naming = Naming::of(from.is_human_readable());
    read(from, naming)
}
