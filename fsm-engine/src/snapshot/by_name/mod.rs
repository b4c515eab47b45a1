//! Adapters that make any serde format keep fields and variants by name, at every depth.
//!
//! Compact formats write positions, which change their meaning when a type is reordered. For those
//! the value comes after a table of its names, and refers to them by number:
//!
//! - A struct is a map from numbers.
//! - So is a variant. Its name is the first key, whose value is that of a newtype variant or else
//!   `()`. Its fields follow in the same map, those of a tuple under the key `()`.
//! - A key of a real map is a tuple of one, which tells it from a name where no type is known.

mod access;
mod discard;
mod read;
mod table;
mod write;

use alloc::borrow::Cow;

use serde::ser::Error as _;
use serde::{Deserialize, Serialize, Serializer};

pub use self::read::deserialize;
pub use self::read::deserialize_native;
pub use self::write::serialize;
pub use self::write::serialize_native;

/// How deep values may nest. Saving refuses what loading would.
const MAX_DEPTH: u8 = 100;
const TOO_DEEP: &str = "values in a snapshot may nest at most 100 levels deep";

/// What the adapters know about the value at hand.
struct Level<'a, Table> {
    /// Absent if the format writes the names itself.
    table: Option<&'a Table>,
    depth: u8,
    /// The value is in an [`Extensible`].
    is_extensible: bool,
    nulls: Nulls,
}

/// What becomes of `None` and `()`, which some formats write alike, even inside `Some`.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Nulls {
    /// The user chose the format, and its limits.
    Unchecked,
    Allowed,
    /// The value is directly inside a `Some`, which would come back as `None`.
    Refused,
}

impl<'a, Table> Level<'a, Table> {
    fn top(table: Option<&'a Table>) -> Self {
        Self { table, depth: 0, is_extensible: false, nulls: Nulls::Unchecked }
    }

    #[inline]
    fn deeper(self) -> Self {
        Self { depth: self.depth.saturating_add(1), is_extensible: false, ..self }
            .with(Nulls::Allowed)
    }

    #[inline]
    fn with(self, nulls: Nulls) -> Self {
        if self.nulls == Nulls::Unchecked { self } else { Self { nulls, ..self } }
    }
}

impl<Table> Clone for Level<'_, Table> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<Table> Copy for Level<'_, Table> {}

const EXTENSIBLE: &str = "$fsm::Extensible";

/// An enum whose variants are saved with their fields even if they have none, so that they may
/// gain some.
#[derive(Serialize, Deserialize)]
#[serde(rename = "$fsm::Extensible")]
pub struct Extensible<T>(pub T);

const SYMBOL: &str = "$fsm::Symbol";

/// Text from a script, which goes in the table of names if there is one.
#[derive(Deserialize)]
#[serde(rename = "$fsm::Symbol")]
pub(crate) struct Symbol(Cow<'static, str>);

impl From<&'static str> for Symbol {
    fn from(text: &'static str) -> Self {
        Self(text.into())
    }
}

impl core::ops::Deref for Symbol {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl Serialize for Symbol {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            // Of serde's methods, this one passes on text that is `'static`.
            Cow::Borrowed(text) => to.serialize_unit_variant(SYMBOL, 0, text),
            Cow::Owned(_) => Err(S::Error::custom("only a script's own names are saved")),
        }
    }
}
