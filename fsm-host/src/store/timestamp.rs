//! Moments by the wall clock.

use std::fmt;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use fsm_engine::Time;
use serde::{Serialize, Serializer};

use crate::system;

/// The end of the year 9999, past which RFC 3339 has no text.
const LATEST: u64 = 253_402_300_799_999;

/// A moment by the wall clock, to the millisecond. It is shown and serialized as in RFC 3339, in UTC.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timestamp(u64);

impl Timestamp {
    /// What the system's clock says.
    pub fn now() -> Self {
        Self::of_unix(system::clocks().1)
    }

    /// The moment so long after the start of 1970.
    pub fn from_unix_millis(millis: u64) -> Self {
        Self(millis.min(LATEST))
    }

    /// How long it is after the start of 1970.
    pub fn unix_millis(self) -> u64 {
        self.0
    }

    /// How long ago it was; nothing, if it is still to come.
    pub fn elapsed(self) -> Duration {
        Self::now().since(self)
    }

    /// How long it is after `earlier`; nothing, if it is not.
    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_millis(self.0.saturating_sub(earlier.0))
    }

    pub(super) fn of_unix(time: Time) -> Self {
        Self(time.as_millis())
    }
}

impl From<SystemTime> for Timestamp {
    fn from(time: SystemTime) -> Self {
        let millis = time.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis();
        Self::from_unix_millis(millis.try_into().unwrap_or(LATEST))
    }
}

impl From<Timestamp> for SystemTime {
    fn from(time: Timestamp) -> Self {
        UNIX_EPOCH + Duration::from_millis(time.0)
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&humantime::format_rfc3339_millis((*self).into()).to_string())
    }
}

impl fmt::Debug for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Serialize for Timestamp {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_str(self)
    }
}
