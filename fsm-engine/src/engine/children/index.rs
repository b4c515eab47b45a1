//! Finding one child among many, by its key, a claim, or when it needs a pulse.

#[cfg(feature = "alloc")]
use alloc::{boxed::Box, collections::BTreeSet};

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

    /// The first line of its topic that is not before `least`.
    fn first(&self, least: Line) -> Option<Line>;
}

impl Index for () {
    const IS_KEPT: bool = false;

    fn set(&mut self, _: Line, _: bool) {}

    fn first(&self, _: Line) -> Option<Line> {
        None
    }
}

/// A set for each topic, once there is a child.
#[cfg(feature = "alloc")]
#[derive(Clone, Default)]
pub struct Sets(Option<Box<[Set; Topic::Ended as usize + 1]>>);

#[cfg(feature = "alloc")]
type Set = BTreeSet<(u64, u32)>;

#[cfg(feature = "alloc")]
impl Index for Sets {
    const IS_KEPT: bool = true;

    #[inline]
    fn set(&mut self, (topic, value, serial): Line, is_present: bool) {
        let set = &mut self.0.get_or_insert_default()[topic as usize];
        _ = if is_present { set.insert((value, serial)) } else { set.remove(&(value, serial)) };
    }

    #[inline]
    fn first(&self, (topic, value, serial): Line) -> Option<Line> {
        let set = Some(&self.0.as_ref()?[topic as usize]).filter(|set| !set.is_empty())?;
        let first = if (value, serial) == (0, 0) {
            set.first()
        } else {
            set.range((value, serial)..).next()
        };
        first.map(|&(value, serial)| (topic, value, serial))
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
    type Index = Sets;
    #[cfg(not(feature = "alloc"))]
    type Index = ();
    const MOST: usize = 100_000;
}
