//! Saving and restoring coordinators.

pub(crate) mod coordinator;
pub(crate) mod report;

pub use self::coordinator::Persistent;
