//! The version that every snapshot states.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// The version of the format that this release writes. It reads every earlier one too.
const FORMAT: u32 = 1;

/// The version, which is checked as soon as it is read.
pub struct Format;

impl Serialize for Format {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_u32(FORMAT)
    }
}

impl<'de> Deserialize<'de> for Format {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        match u32::deserialize(from)? {
            FORMAT => Ok(Self),
            other => Err(de::Error::custom(format_args!(
                "the snapshot is of format {other}, and this release reads format {FORMAT}"
            ))),
        }
    }
}
