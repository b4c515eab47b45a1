//! Saving and restoring one machine, in any serde format, with everything by name.

mod by_name;
mod by_script;
mod calls;
mod children;
mod data;
mod error;
mod foresee;
mod format;
mod input;
mod machine;
mod outline;
mod pairing;
mod queue;
mod states;
mod timers;
mod values;
mod variables;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use self::by_script::ByScript;
pub use self::error::Error;
use self::format::Format;

/// Restores a machine or a coordinator, as its `Deserialize` does.
///
/// # Errors
///
/// If the snapshot is damaged, is of a later format, or no longer fits the script.
pub fn restore<'de, T: Restore>(from: impl Deserializer<'de>) -> Result<T, Error> {
    T::restore(from)
}

/// A machine whose script derives `Deserialize`, or a coordinator of such machines.
pub trait Restore: Sized {
    #[doc(hidden)]
    fn restore<'de>(from: impl Deserializer<'de>) -> Result<Self, Error>;
}

/// A machine whose script derives `Serialize`, or the enum of a protocol whose scripts all do.
pub trait Save {
    /// The name of its script.
    #[doc(hidden)]
    fn script_name(&self) -> &'static str;

    #[doc(hidden)]
    fn save<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error>;
}

/// A machine whose script derives `Deserialize`, or the enum of a protocol whose scripts all do.
pub trait Load: Sized {
    /// The names of its scripts, with their aliases.
    #[doc(hidden)]
    const NAMES: &'static [&'static str];

    /// For each of its scripts, the parent of each state.
    #[doc(hidden)]
    const TREES: &'static [&'static [Option<usize>]];

    /// Whether the struct of shared variables is a generated one.
    #[doc(hidden)]
    const LISTS_SHARED: bool;

    /// Reads a machine of the script at this position in `NAMES`.
    #[doc(hidden)]
    fn load<'de, D: Deserializer<'de>>(name: usize, from: D) -> Result<Self, D::Error>;
}

impl<M: Load> Restore for M {
    fn restore<'de>(from: impl Deserializer<'de>) -> Result<Self, Error> {
        by_name::deserialize(from).map(|Versioned { machine: ByScript(machine), .. }| machine)
    }
}

/// What generated code needs, and the hosts that save many machines.
#[doc(hidden)]
pub mod __private {
    use serde::{Deserializer, Serializer, de};

    pub use super::by_script::ByScript;
    pub use super::children::{Nested, SavedBrood, check_awaited, restore_brood, save_brood};
    pub use super::foresee::{Forecast, Foresight};
    pub use super::format::Format;
    pub use super::input::{SavedInput, restore_envelope, save_envelope};
    pub use super::machine::{Layout, Nothing, Saved, StateData};
    pub use super::outline::Outline;
    pub use super::queue::{enqueue, waiting};
    pub use super::timers::TimerName;
    pub use super::variables::{NONE as LIST_OF_NONE, Removed, Variables};
    use super::{Restore, Versioned};

    pub mod by_name {
        pub use crate::snapshot::by_name::{
            Extensible, deserialize, deserialize_native, serialize, serialize_native,
        };
    }
    pub use super::{Load, Save};

    pub fn serialize<S: Serializer>(machine: &impl Save, to: S) -> Result<S::Ok, S::Error> {
        by_name::serialize(&Versioned { format: Format, machine: ByScript(machine) }, to)
    }

    pub fn deserialize<'de, T: Restore, D: Deserializer<'de>>(from: D) -> Result<T, D::Error> {
        T::restore(from).map_err(de::Error::custom)
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename = "Snapshot")]
struct Versioned<M> {
    format: Format,
    machine: M,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
