//! The order of a pulse: where the next rule is looked for.
//!
//! A pulse fires the first rule that it finds and starts again; `enabled_transitions` lists them
//! all. Both go through [`in_order!`], so they cannot disagree.

/// Runs the code for each stage that `$machine`'s script uses, in order. Code that finds a rule
/// leaves by `return` or `continue`.
///
/// | Stage | Looks at |
/// |---|---|
/// | `eager` | the rules without input that are marked so |
/// | `raised` | events that the machine raised, oldest first |
/// | `children` | children that have ended, have a turn, or have a timer due before any of the machine's |
/// | `timers` | due timers, earliest first |
/// | `early` | the rules without input that go ahead of input |
/// | `recalled` | parked items for which the state, or a condition, has changed |
/// | `delivered` | items from outside, oldest first |
/// | `late` | the rules without input that wait until there is none |
///
/// It is a macro because passing each stage's result through a trait's methods made a due timer
/// a fifth slower.
macro_rules! in_order {
    (
        $script:ty, $machine:expr;
        eager($eager_rules:ident) => $eager:expr,
        raised => $raised:expr,
        children => $children:expr,
        timers => $timers:expr,
        early($early_rules:ident) => $early:expr,
        recalled => $recalled:expr,
        delivered => $delivered:expr,
        late($late_rules:ident) => $late:expr,
    ) => {
        if <$script>::USES.eager {
            let $eager_rules = Idle { eager: true, ..Idle::NONE };
            $eager
        }
        if <$script>::USES.may_raise() {
            $raised
        }
        if <$script>::USES.children {
            $children
        }
        if <$script>::USES.timers {
            $timers
        }
        // A blocking state looks at its input before any of its rules without input.
        let is_blocking = <$script>::facts($machine.state()).is_blocking;
        if !is_blocking {
            let $early_rules = Idle { onward: true, ..Idle::NONE };
            $early
        }
        if <$script>::USES.parking {
            $recalled
        }
        $delivered;
        let $late_rules = Idle { onward: is_blocking, looping: true, ..Idle::NONE };
        $late;
    };
}

pub(super) use in_order;

/// A choice among the rules without input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Idle {
    /// Those that are `eager`.
    pub eager: bool,
    /// The others that lead to another state.
    pub onward: bool,
    /// The others that stay in their state, or enter it again.
    pub looping: bool,
    /// Those for a child that has `Finished`.
    pub finished: bool,
}

impl Idle {
    pub(super) const NONE: Self =
        Self { eager: false, onward: false, looping: false, finished: false };
    pub(super) const FINISHED: Self = Self { finished: true, ..Self::NONE };
}
