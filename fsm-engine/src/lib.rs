//! One machine: its pulse, queues, time, context, observers and snapshot.
//!
//! This crate is `no_std`, reads no clock and does no I/O. Depend on `fsm-runtime`, which
//! re-exports it.

#![no_std]

#[cfg(feature = "alloc")]
extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

mod address;
mod call;
mod context;
mod coordinated;
mod engine;
mod error;
mod inspect;
mod item;
mod key;
#[cfg(feature = "defmt")]
mod logging;
mod machine;
mod macros;
pub mod observe;
mod reason;
mod secret;
#[cfg(feature = "serde")]
pub mod snapshot;
mod time;
mod verdict;

pub use address::{Address, Agent, AgentNameError, Envelope, MachineId};
pub use call::{Answer, Call, CallId, CallInfo, IfCalls, LocallyServedBy, NoCall, Reply, ServedBy};
pub use context::{Context, Host, Observed};
pub use coordinated::Coordinated;
pub use engine::{EnabledTransitions, States, Transition, Undelivered};
pub use error::{Cause, Cycle, Error, ErrorOf, UnknownState};
pub use item::{Input, InputOf, Item, Mail, NoMail, Output, OutputOf};
pub use key::KeyOf;
pub use machine::{Delivery, Machine, Protocol, Script};
pub use observe::Observer;
pub use reason::Reason;
pub use time::Time;
pub use verdict::Verdict;

/// What generated code and the project's other crates need. It may change in any release.
#[doc(hidden)]
pub mod __private {
    #[cfg(feature = "defmt")]
    pub use defmt;
    #[cfg(feature = "serde")]
    pub use serde;

    pub use crate::__format_for_defmt as format_for_defmt;
    pub use crate::__require_storage as require_storage;
    pub use crate::context::hosting;
    pub use crate::coordinated::{
        BROADCAST, COMPUTES_KEY, Coordinated, IGNORES, Interest, KEYED, LISTENS, NEEDS_KEY,
        Payload, STARTS, Unique, copy_plain,
    };
    pub use crate::engine::*;
    pub use crate::inspect::{Inside, Inspected, Member};
    pub use crate::key::{KeyType, Keyed, Names, equal};
    #[cfg(feature = "defmt")]
    pub use crate::logging::format_name;
    pub use crate::observe::key::{Key, ShowKey, Shows};
    pub use crate::secret::{Secret, Secrets};
    #[cfg(feature = "serde")]
    pub use crate::snapshot::__private as snapshot;
    pub use crate::verdict::Verdict;
}
