//! The user's agents as values that can be copied, compared and numbered.

mod known;
mod local;
mod roster;
mod stimulus;
mod survey;
mod timers;

pub(super) use self::known::Known;
pub(super) use self::local::{Berth, Berths, Local, locate, machine_id};
pub(super) use self::roster::Roster;
pub(super) use self::stimulus::Stimulus;
pub(super) use self::timers::Expiry;
