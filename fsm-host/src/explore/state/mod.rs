//! The user's agents as values that can be copied, compared and numbered.

pub(super) mod family;
mod job;
mod kept;
mod known;
mod local;
mod roster;
mod stimulus;
mod survey;
mod tags;
mod timers;

pub(super) use self::job::{Caller, Job, OpenCall, Stage};
pub(super) use self::kept::Kept;
pub(super) use self::known::Known;
pub(super) use self::local::{Berth, Berths, Local, locate};
pub(super) use self::roster::Roster;
pub(super) use self::stimulus::{Due, Progress, Stimulus, fingerprint};
pub(super) use self::tags::root;
pub(super) use self::timers::Expiry;
