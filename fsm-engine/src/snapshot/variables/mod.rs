//! Telling a variable that is `None` from one that was added to the script.
//!
//! TOML leaves out a field that is `None`, and a missing variable gets its initial value. So in
//! text formats the names of such variables are listed in one more field.

mod read;
mod write;

/// The field with the list.
pub(super) const NONE: &str = "fsm_none";

/// A generated struct of variables. serde treats it as a map if a field is flattened.
pub struct Variables<T>(pub T);
