//! Finding one child among many, by its key, a claim, or when it needs a pulse.

#[cfg(feature = "alloc")]
use alloc::collections::BTreeSet;

use crate::engine::{AtMost, Bound, Unbounded};

/// What a child is looked up by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Topic {
    /// The hash of its key.
    Key,
    Call,
    Tag,
    /// The nanoseconds of its next deadline.
    Timer,
    /// It is to be pulsed in this pulse of its parent.
    Turn,
    Polls,
    Owed,
    Ended,
}

/// A topic, its value for a child, and that child's serial.
pub type Line = (Topic, u64, u32);

/// The lines of all children, in order.
pub trait Index: Default + Clone {
    /// Whether it keeps any. If not, each child is asked.
    const IS_KEPT: bool;

    fn set(&mut self, line: Line, is_present: bool);

    /// The first line that is not before `least`.
    fn first(&self, least: Line) -> Option<Line>;
}

impl Index for () {
    const IS_KEPT: bool = false;

    fn set(&mut self, _: Line, _: bool) {}

    fn first(&self, _: Line) -> Option<Line> {
        None
    }
}

#[cfg(feature = "alloc")]
impl Index for BTreeSet<Line> {
    const IS_KEPT: bool = true;

    fn set(&mut self, line: Line, is_present: bool) {
        _ = if is_present { self.insert(line) } else { self.remove(&line) };
    }

    fn first(&self, least: Line) -> Option<Line> {
        self.range(least..).next().copied()
    }
}

/// A bound on the children of one script.
pub trait Roomy: Bound {
    /// How they are found.
    type Index: Index;
    /// How many there can be.
    const MOST: usize;
}

impl<const N: usize> Roomy for AtMost<N> {
    type Index = ();
    const MOST: usize = N;
}

impl Roomy for Unbounded {
    #[cfg(feature = "alloc")]
    type Index = BTreeSet<Line>;
    #[cfg(not(feature = "alloc"))]
    type Index = ();
    const MOST: usize = 100_000;
}
