//! What differs between scripts: the traits that generated code implements.
//!
//! A *branch* is a rule for one of its sources and one of its triggers. Branches are numbered in
//! the order in which they are tried.

use core::time::Duration;

use super::{
    ActionError, Active, ActiveOf, AtMost, Bound, Calls, Clock, Domain, Idle, Node, QueueSlot,
    StepOf, Timer, TipOf, Untried,
};
use crate::observe::Key;
use crate::{Address, Context, Delivery, Protocol, Script};

/// The enum of a script's states.
pub trait State: Copy + Eq + 'static {
    /// What a machine holds to know which are active: one leaf, unless there are regions.
    type Active: Active<State = Self>;

    /// Every state, in the order of [`Script::states`].
    const ALL: &'static [Self];
    /// Where each stands, if there are regions.
    const NODES: &'static [Node] = &[];

    /// The position in `ALL`.
    fn index(self) -> usize;
}

/// The features that a script uses. The pulse compiles to nothing for the others.
#[derive(Clone, Copy, Debug)]
pub struct Uses {
    /// A rule hands `cx` to Rust code, which may do anything with it.
    pub context: bool,
    /// `Send`, `Reply`, `Emit` or `Publish`.
    pub output: bool,
    /// `Raise`.
    pub raise: bool,
    /// `Defer` or joined inputs.
    pub parking: bool,
    /// Parking under a condition that can change within a state.
    pub reconsiders: bool,
    /// A `During` hook that may change such a condition.
    pub releasing_hooks: bool,
    /// `Event` or `Message`.
    pub looks: bool,
    /// A filter under `Events:`.
    pub filters: bool,
    /// Any timer.
    pub timers: bool,
    /// A timer that may be due as soon as a rule has fired.
    pub instant_timers: bool,
    /// A `Timeout` or `Every` in a script whose machines can be restored.
    pub restored_timers: bool,
    /// An `eager` rule.
    pub eager: bool,
    /// A rule that leaves more than its own region, or leaves regions.
    pub conflicts: bool,
}

impl Uses {
    /// A script that only takes input and changes state.
    pub const NOTHING: Self = Self {
        context: false,
        output: false,
        raise: false,
        parking: false,
        reconsiders: false,
        releasing_hooks: false,
        looks: false,
        filters: false,
        timers: false,
        instant_timers: false,
        restored_timers: false,
        eager: false,
        conflicts: false,
    };

    #[inline(always)]
    pub(crate) const fn may_raise(self) -> bool {
        self.raise || self.context
    }
}

/// What is true of the active states, whatever else the machine holds.
///
/// Generated code works out each field on its own, so a caller pays only for the one it reads, and
/// nothing for one that is the same in every state.
#[derive(Clone, Copy, Debug)]
pub struct Facts {
    /// The machine has finished.
    pub is_final: bool,
    /// A leaf is `blocking`.
    pub is_blocking: bool,
    /// It has a `During` hook, or a rule without input that does not wait for `Done`.
    pub polls: bool,
    /// It has an `At`, whose time is not in a clock.
    pub has_alarm: bool,
    /// One bit for each of the first 63 kinds of input that it defers without a condition.
    pub always_defers: u64,
    /// Likewise, the kinds that it parks under a condition that can change. The last bit stands for
    /// all other kinds.
    pub reconsiders: u64,
    /// Those of them for which that does not depend on what the item holds.
    pub parks_alike: u64,
}

impl Facts {
    /// A state that only waits for input.
    pub const PLAIN: Self = Self {
        is_final: false,
        is_blocking: false,
        polls: false,
        has_alarm: false,
        always_defers: 0,
        reconsiders: 0,
        parks_alike: 0,
    };
}

/// The bounds under `Capacity:`.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Delivered items; and, apart from them, raised events.
    pub queue: usize,
    /// Parked items.
    pub parked: usize,
    /// Rules fired for one item.
    pub steps: usize,
}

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

type CallsOf<M, B, O> =
    Calls<<<M as Definition>::Protocol as Protocol>::Call, <M as Definition>::State, B, O>;

/// The part of a script that does not depend on what input and shared variables borrow.
pub trait Definition: Sized {
    /// The protocol.
    type Protocol: Protocol;
    /// The enum of states.
    type State: State;

    /// The names.
    const SCRIPT: &'static Script;
    /// The features used.
    const USES: Uses;
    /// The bounds.
    const LIMITS: Limits;
    /// Whether this is a small hierarchy, for whose every leaf the optimiser gets a copy of the
    /// dispatch, so that exits and entries are chosen when compiling.
    const IS_FLATTENED: bool = false;

    /// How many branches are urgent, in a script with regions. They come first.
    const URGENT: usize = 0;

    /// The active states.
    fn state(&self) -> ActiveOf<Self>;

    /// The value of `Key:`, if it can be printed.
    #[inline(always)]
    fn shown_key(&self) -> Option<Key<'_>> {
        None
    }

    /// Calls `then` with `state`; if flattened, from one `match` arm for each leaf.
    #[inline(always)]
    fn in_leaf<R>(state: ActiveOf<Self>, then: impl FnOnce(ActiveOf<Self>) -> R) -> R {
        then(state)
    }

    /// Likewise with regions: one arm for each `kind` of item and the tips that have rules for it.
    /// `then` gets the kind back as a constant, or `None` if no rule is for it.
    #[inline(always)]
    fn narrowed<R>(
        &mut self,
        kind: usize,
        then: impl FnOnce(&mut Self, ActiveOf<Self>, Option<usize>) -> R,
    ) -> R {
        then(self, self.state(), Some(kind))
    }

    /// What the pulse needs to know about the active states.
    #[inline(always)]
    fn facts(_state: ActiveOf<Self>) -> Facts {
        Facts::PLAIN
    }

    /// In a script with regions, the position of a branch's source, unless that is `*`.
    #[inline(always)]
    fn source(_branch: usize) -> Option<usize> {
        None
    }

    /// In a script with regions, what a branch leaves, unless it is internal.
    #[inline(always)]
    fn domain(_branch: usize, _state: ActiveOf<Self>) -> Option<Domain> {
        None
    }

    /// In a script with regions, the state that gets the settling calls of those that a branch leaves.
    #[inline(always)]
    fn heir(_branch: usize) -> Option<Self::State> {
        None
    }

    /// What a branch that joins several inputs waits for.
    #[inline(always)]
    fn join(_branch: usize) -> JoinRule {
        JoinRule { parts: &[], tests: &[] }
    }

    /// Whether an internal branch may change the condition under which an item is parked.
    #[inline(always)]
    fn may_release(_branch: usize) -> bool {
        false
    }

    /// The clocks of the active states.
    #[inline(always)]
    fn clocks(&self) -> &[Clock] {
        &[]
    }

    /// The clocks of the active states.
    #[inline(always)]
    fn clocks_mut(&mut self) -> &mut [Clock] {
        &mut []
    }

    /// Visits the timers of the active states.
    #[inline(always)]
    fn timers(&self, _visit: impl FnMut(Timer)) {}

    /// Where the running timer with this clock keeps the time that it has left for a `Resume`.
    fn paused_position(&self, _slot: usize) -> Option<usize> {
        None
    }

    /// The outstanding calls, if the script makes any.
    #[inline(always)]
    fn outstanding(&self) -> Option<&CallsOf<Self, impl Bound, impl Bound>> {
        None::<&CallsOf<Self, AtMost<0>, AtMost<0>>>
    }

    /// The outstanding calls, if the script makes any.
    #[inline(always)]
    fn outstanding_mut(&mut self) -> Option<&mut CallsOf<Self, impl Bound, impl Bound>> {
        None::<&mut CallsOf<Self, AtMost<0>, AtMost<0>>>
    }

    /// Whether a `Done` holds that a rule of the current state asks about.
    #[inline(always)]
    fn holds_done(&self) -> bool {
        false
    }

    /// The mark of a machine that can be left with rules to try, if the script has such.
    #[inline(always)]
    fn untried(&self) -> Untried {
        Untried(false)
    }

    /// As `untried`.
    #[inline(always)]
    fn untried_mut(&mut self) -> Option<&mut Untried> {
        None
    }

    /// The field `reply_to`, if the script needs one.
    #[inline(always)]
    fn reply_to_mut(&mut self) -> Option<&mut Address> {
        None
    }
}

/// A script's conditions and actions, for items of type `I` and shared variables of type `S`.
pub trait Rules<I, S>: Definition {
    /// Where items wait.
    type Queue: QueueSlot<I, Self::Protocol>;

    /// The queue.
    fn queue(&self) -> &Self::Queue;

    /// The queue.
    fn queue_mut(&mut self) -> &mut Self::Queue;

    /// Whether the item's filter lets it in.
    #[inline(always)]
    fn admits(&self, _item: &I, _delivery: Delivery, _cx: &Context<Self::Protocol, S>) -> bool {
        true
    }

    /// The first branch of `tip` and the states around it in its region, numbered `from` or later,
    /// that is enabled for `item`; or else a branch before `from`, which stands for none. A
    /// `looked` item satisfies no second look.
    fn select(
        &self,
        tip: TipOf<Self>,
        item: &I,
        from: usize,
        looked: bool,
        cx: &Context<Self::Protocol, S>,
    ) -> Choice;

    /// As `select`, among these `rules` without input.
    #[inline(always)]
    fn select_idle(
        &self,
        _tip: TipOf<Self>,
        _rules: Idle,
        _from: usize,
        _cx: &Context<Self::Protocol, S>,
    ) -> Option<usize> {
        None
    }

    /// The remaining condition of a timer's branch.
    #[inline(always)]
    fn guard(&self, _branch: usize, _cx: &Context<Self::Protocol, S>) -> bool {
        true
    }

    /// One of [`JoinRule::tests`], on `items` of which only those that it reads need be in place.
    #[inline(always)]
    fn join_test(
        &self,
        _branch: usize,
        _test: usize,
        _items: &[&I],
        _cx: &Context<Self::Protocol, S>,
    ) -> bool {
        true
    }

    /// The period of a branch with `Every`.
    #[inline(always)]
    fn period(&self, _branch: usize, _cx: &Context<Self::Protocol, S>) -> Duration {
        Duration::MAX
    }

    /// Starts the clock of a branch with `Timeout` or `Every`, as entering its state does.
    #[inline(always)]
    fn start_clock(&mut self, _branch: usize, _cx: &mut Context<Self::Protocol, S>) {}

    /// Runs the `During` hooks.
    #[inline(always)]
    fn during(&mut self, _cx: &mut Context<Self::Protocol, S>) {}

    /// Runs a step's hooks and actions, which take the items that they need to own.
    fn fire(
        &mut self,
        step: StepOf<Self>,
        state: ActiveOf<Self>,
        items: &mut [Option<I>],
        cx: &mut Context<Self::Protocol, S>,
    ) -> Fired<ActionError<Self>>;
}
