//! What generated code answers when it is asked to choose a rule, and to fire one.

/// What a machine's rules say about an item. `B` is a branch, or a whole step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Choice<B = usize> {
    /// This branch takes it.
    Take(B),
    /// This branch looks at it, and its actions borrow it.
    Look(B),
    /// This branch looks at it, and it may stay in the queue meanwhile.
    Glance(B),
    /// This branch parks it.
    Defer(B),
    /// This branch takes it if the other inputs are there, and else parks it.
    Join(B),
    /// The conditions of its rules are false.
    Refused,
    /// It has no rule.
    Unhandled,
}

impl<B> Choice<B> {
    /// What was chosen, if anything was.
    #[inline(always)]
    pub(super) fn step(self) -> Option<B> {
        match self {
            Self::Take(it) | Self::Look(it) | Self::Glance(it) => Some(it),
            Self::Defer(it) | Self::Join(it) => Some(it),
            Self::Refused | Self::Unhandled => None,
        }
    }

    #[inline(always)]
    pub(super) fn map<T>(self, convert: impl FnOnce(B) -> T) -> Choice<T> {
        match self {
            Self::Take(it) => Choice::Take(convert(it)),
            Self::Look(it) => Choice::Look(convert(it)),
            Self::Glance(it) => Choice::Glance(convert(it)),
            Self::Defer(it) => Choice::Defer(convert(it)),
            Self::Join(it) => Choice::Join(convert(it)),
            Self::Refused => Choice::Refused,
            Self::Unhandled => Choice::Unhandled,
        }
    }
}

/// A rule that waits for several inputs.
#[derive(Clone, Copy, Debug)]
pub struct JoinRule {
    /// Its inputs. Those of one kind stand in the order in which they come.
    pub parts: &'static [JoinPart],
    /// For each of its tests, a bit for each part that the test reads.
    pub tests: &'static [u8],
}

/// One input of a join.
#[derive(Clone, Copy, Debug)]
pub struct JoinPart {
    /// Its [`Item::kind`](crate::Item::kind).
    pub kind: usize,
    /// Whether it stays queued.
    pub look: bool,
    /// If the join's tests read only its items, a bit below the highest by which an item of this
    /// kind remembers that it has failed them.
    pub memo: u8,
}

/// How firing a branch went.
#[derive(Debug)]
pub enum Fired<E> {
    /// It entered its target.
    Moved,
    /// Likewise, and a `blocking` leaf of another region, which it did not enter, is active.
    MovedAside,
    /// It was internal.
    Stayed,
    /// A `?` action of this branch failed, and the items are still there.
    Failed(usize, E),
    /// Its output would not fit, so nothing was done.
    NoRoom,
    /// Its calls would not fit, so nothing was done. Unlike room in the outbox, no host can make
    /// room for those, so the rule fails and the pulse goes on.
    TooManyCalls,
}
