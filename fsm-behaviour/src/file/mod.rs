//! Behaviour files: reading both formats, following includes, and writing.

mod current;
mod json;
mod legacy;
mod load;
mod teleports;
mod write;

pub(crate) use load::Loader;
