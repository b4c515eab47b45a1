//! What differs between scripts: the traits that generated code implements.
//!
//! A *branch* is a rule for one of its sources and one of its triggers. Branches are numbered in
//! the order in which they are tried.

use core::time::Duration;

use super::{
    ActionError, Active, ActiveOf, AtMost, Bound, Calls, Children, Choice, Clock, Domain, Facts,
    Fired, Idle, JoinRule, Limits, Node, QueueSlot, Running, StepOf, Timer, TipOf, Untried, Uses,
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

    /// How many branches are urgent, in a script with regions or children. They come first.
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

    /// In a script with regions, a number that two branches share if they are of one rule, for
    /// sources that can be active together.
    #[inline(always)]
    fn twin(_branch: usize) -> Option<usize> {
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

    /// The child machines.
    #[inline(always)]
    fn children(&self) -> &impl Children<Self::Protocol, Self::State> {
        &()
    }

    /// The child machines, if the script spawns any.
    #[inline(always)]
    fn children_mut(&mut self) -> Option<&mut impl Children<Self::Protocol, Self::State>> {
        None::<&mut ()>
    }

    /// Whether an active state has a rule for the script of the child that has ended.
    #[inline(always)]
    fn awaits_ended(&self) -> bool {
        false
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

    /// As [`Definition::children`].
    #[inline(always)]
    fn running(&self) -> &impl Running<I, Self::Protocol, Self::State, S> {
        &()
    }

    /// As [`Definition::children_mut`].
    #[inline(always)]
    fn running_mut(&mut self) -> Option<&mut impl Running<I, Self::Protocol, Self::State, S>> {
        None::<&mut ()>
    }

    /// Runs the exit hooks of all active states, for a child whose owner is left.
    #[inline(always)]
    fn exit_all(&mut self, _cx: &mut Context<Self::Protocol, S>) {}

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
