//! State machines and protocols from small scripts.
//!
//! Start with `fsm_script!`, which turns a script into a struct. That struct runs in a [`Context`],
//! which carries the time in and each [`Output`] out. The core is `no_std`, reads no clock and does
//! no I/O. Features add the rest:
//!
//! | Feature | Adds |
//! |---|---|
//! | `runner`, `runner-tokio`, `runner-embassy` | `runner`, the async loop for one machine, and its clocks |
//! | `defmt` | `defmt::Format` for states and errors |
//! | `coordinator` | `Coordinator`, which holds many machines, and `simulator` |
//! | `tokio` | `driver`, which runs a coordinator as a task |
//! | `explore` | `explore`, which checks every interleaving |
//! | `serde`, `store` | `snapshot`; `store`, for machines that survive a crash |
//! | `tracing`, `metrics` | `observe::Tracer` and spans; an agent's metrics, for the `metrics` facade |
//! | `kqml`, `nats` | `kqml` and `nats`, for agents in other processes |
//! | `behaviour` | `behaviour`, for machines that are loaded at run time |
//!
//! The manual is the `docs` folder of the repository.

#![no_std]

mod macros;

#[cfg(feature = "behaviour")]
#[doc(inline)]
pub use fsm_behaviour as behaviour;
#[doc(inline)]
pub use fsm_engine::*;
#[cfg(feature = "coordinator")]
#[doc(inline)]
pub use fsm_host::*;
#[cfg(feature = "kqml")]
#[doc(inline)]
pub use fsm_kqml as kqml;
#[cfg(feature = "runner")]
#[doc(inline)]
pub use fsm_runner as runner;

/// Saving and restoring machines and coordinators, in any serde format.
///
/// A script opts in with `Derive: Serialize, Deserialize`. Its snapshots hold everything by name,
/// so they keep their meaning when the script is reordered or added to. Restoring runs no hooks.
///
/// Machines and coordinators are ordinary serde types. [`restore`](snapshot::restore) reads them
/// with an error that keeps the cause and the place, which some formats' own have no room for.
#[cfg(feature = "serde")]
pub mod snapshot {
    #[doc(inline)]
    pub use fsm_engine::snapshot::*;
    #[cfg(feature = "coordinator")]
    #[doc(inline)]
    pub use fsm_host::snapshot::Persistent;
}

/// What generated code needs. It may change in any release.
#[doc(hidden)]
pub mod __private {
    pub use fsm_engine::__private::*;
    #[cfg(feature = "macros")]
    pub use fsm_macros::compile;
}
