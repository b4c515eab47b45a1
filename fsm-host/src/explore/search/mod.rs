//! The search, which knows agents, their states and their input only by number.
//!
//! Nothing here is generic, so it is compiled once, with this crate's optimisation and not the
//! test's.

mod channel;
mod cover;
mod cycles;
mod fairness;
mod graph;
mod memory;
mod meter;
mod numbers;
mod packing;
mod sleep;
mod store;
mod terms;
mod trace;
mod walk;

pub(super) use self::channel::Source;
pub(super) use self::cover::{Told, cover};
pub(super) use self::meter::Limits;
pub(super) use self::numbers::{Id, Interner};
pub(super) use self::terms::{
    Cast, Finding, Manner, Move, Outcome, Outlook, Position, Reaction, Setting, System,
};
pub(super) use self::trace::replay;
pub(super) use self::walk::search;
