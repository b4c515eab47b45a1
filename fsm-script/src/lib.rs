//! The compiler of fsm-script: from a script to checked, readable Rust.
//!
//! Most programs need only the crate `fsm-runtime` and its macro. This crate is for build scripts,
//! through [`build`], and for tools, through [`Compilation`].

pub mod build;
mod chart;
mod check;
mod compile;
mod diagnostic;
mod disk;
mod expand;
mod fragments;
mod invocation;
mod load;
mod model;
mod policy;
mod source;
mod syntax;
#[cfg(feature = "tools")]
pub mod tools;

pub use chart::{CallSummary, ChildSummary, ScriptChart};
pub use compile::{Compilation, Goal};
pub use disk::{ReadError, find_files};
pub use fragments::{Fragment, FragmentError};
pub use invocation::expand_macro;
