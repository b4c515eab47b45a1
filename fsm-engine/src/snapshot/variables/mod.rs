//! Telling a variable that is `None` from one that was added to the script.
//!
//! TOML leaves out a field that is `None`, and a missing variable gets its initial value. So in
//! text formats the names of such variables are listed in one more field.

mod read;
mod write;

use core::marker::PhantomData;

use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer};

/// The field with the list.
pub const NONE: &str = "fsm_none";

/// A generated struct of variables. serde treats it as a map if a field is flattened.
pub struct Variables<T>(pub T);

/// Reads the value of a variable under `Removed:`, and drops it. A format without types needs `T`.
pub struct Removed<T = IgnoredAny>(PhantomData<T>);

impl<T> Default for Removed<T> {
    fn default() -> Self {
        Self(PhantomData)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Removed<T> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        T::deserialize(from).map(|_| Self::default())
    }
}
