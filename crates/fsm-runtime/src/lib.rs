//! State machines and protocols from small scripts.
//!
//! Start with `fsm_script!`, which turns a script into a struct. That struct runs in a [`Context`],
//! which carries the time in and each [`Output`] out. The core is `no_std`, reads no clock and does
//! no I/O.
//!
//! Features add what hosts machines: `coordinator`, `tokio`, `explore`, `serde`, `store`, `kqml`
//! and `nats`; `behaviour` adds machines that are loaded at run time. The manual is the `docs`
//! folder of the repository.

#![no_std]

#[cfg(feature = "alloc")]
extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

mod address;
#[cfg(any(
    feature = "explore",
    feature = "tokio",
    all(feature = "coordinator", feature = "serde")
))]
mod alias;
#[cfg(feature = "behaviour")]
pub mod behaviour;
mod context;
mod coordinated;
#[cfg(feature = "coordinator")]
mod coordinator;
#[cfg(feature = "tokio")]
pub mod driver;
mod engine;
mod error;
#[cfg(feature = "explore")]
pub mod explore;
mod inspect;
mod item;
#[cfg(feature = "kqml")]
pub mod kqml;
mod machine;
mod macros;
#[cfg(feature = "nats")]
pub mod nats;
pub mod observe;
mod reason;
#[cfg(feature = "coordinator")]
mod sequence;
#[cfg(feature = "coordinator")]
pub mod simulator;
#[cfg(feature = "serde")]
pub mod snapshot;
#[cfg(feature = "store")]
pub mod store;
mod time;
mod verdict;

pub use address::{Address, Agent, AgentNameError, Envelope, MachineId};
pub use context::{Context, Host, Observed};
pub use coordinated::{Coordinated, KeyOf};
#[cfg(feature = "coordinator")]
pub use coordinator::{Abort, Coordinator, Count, DeadReason, Report, StartError};
#[cfg(feature = "tokio")]
pub use driver::Driver;
pub use engine::{EnabledTransitions, Transition, Undelivered};
pub use error::{Cause, Cycle, Error, ErrorOf, UnknownState};
pub use item::{Input, InputOf, Item, Mail, NoMail, Output, OutputOf};
pub use machine::{Delivery, Machine, Protocol, Script};
pub use observe::Observer;
pub use reason::Reason;
#[cfg(feature = "coordinator")]
pub use sequence::SequenceDiagram;
#[cfg(feature = "coordinator")]
pub use simulator::Simulator;
#[cfg(feature = "store")]
pub use store::Store;
pub use time::Time;
pub use verdict::Verdict;

/// What generated code needs. It may change in any release.
#[doc(hidden)]
pub mod __private {
    #[cfg(feature = "macros")]
    pub use fsm_macros::compile;
    #[cfg(feature = "serde")]
    pub use serde;

    pub use crate::__require_storage as require_storage;
    pub use crate::coordinated::{
        Coordinated, Interest, Keyed, Payload, Unique, copy_plain, equal,
    };
    pub use crate::engine::*;
    pub use crate::inspect::{Inside, Inspected, Member};
    #[cfg(feature = "serde")]
    pub use crate::snapshot::__private as snapshot;
    pub use crate::verdict::Verdict;
}
