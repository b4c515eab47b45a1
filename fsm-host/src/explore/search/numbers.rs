//! The numbers that stand for values.

use hashbrown::DefaultHashBuilder;
use indexmap::IndexSet;

/// The number of an agent, of a state, of a stimulus or of a channel's contents.
pub(in crate::explore) type Id = u32;

/// Gives each value a number, and keeps one copy of it.
pub(in crate::explore) type Interner<T> = IndexSet<T, DefaultHashBuilder>;
