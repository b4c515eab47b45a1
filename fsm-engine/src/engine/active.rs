//! A machine's active states, and how the rules that they choose make a step.
//!
//! Without regions that is one leaf and one branch. With them, see [`regions`](super::regions).

use super::join::{Incomplete, Partners, completed};
use super::pulse::Spot;
use super::{Choice, Definition, Entry, Idle, Leaves, Rules, State, States};
use crate::{Context, Item};

/// The active states of a machine `M`.
pub type ActiveOf<M> = <<M as Definition>::State as State>::Active;
/// What fires at once in a machine `M`.
pub type StepOf<M> = <ActiveOf<M> as Active>::Step;
/// What the rules of a machine `M` are chosen by.
pub type TipOf<M> = <ActiveOf<M> as Active>::Tip;

/// The branches that fire at once.
pub trait Step: Copy + Eq + 'static {
    /// The step of one branch.
    fn of(branch: usize) -> Self;

    /// The branches, in the order of their actions. There is at least one.
    fn branches(self) -> impl Iterator<Item = usize>;

    /// The first of them.
    #[inline(always)]
    fn first(self) -> usize {
        self.branches().next().unwrap_or_default()
    }
}

impl Step for usize {
    #[inline(always)]
    fn of(branch: usize) -> Self {
        branch
    }

    #[inline(always)]
    fn branches(self) -> impl Iterator<Item = usize> {
        core::iter::once(self)
    }

    #[inline(always)]
    fn first(self) -> usize {
        self
    }
}

/// An item that the rules are asked about.
pub struct Offer<'a, I, S> {
    pub(super) item: &'a I,
    /// Whether it has been looked at, and so satisfies no second look.
    pub(super) looked: bool,
    /// If only the leaves in one state get it, that state.
    pub(super) within: Option<S>,
}

impl<'a, I, S> Offer<'a, I, S> {
    #[inline(always)]
    pub(crate) fn new(item: &'a I) -> Self {
        Self { item, looked: false, within: None }
    }

    #[inline(always)]
    pub(super) fn of(entry: &'a Entry<I>) -> Self {
        Self { item: &entry.item, looked: entry.looked, within: None }
    }
}

/// Asks the rules of `machine` what they make of an item.
#[inline(always)]
pub(crate) fn choose<M: Rules<I, S>, I, S>(
    machine: &M,
    offer: Offer<'_, I, M::State>,
    cx: &Context<M::Protocol, S>,
) -> Choice<StepOf<M>> {
    machine.state().choose(machine, offer, cx)
}

/// The active states of a machine: its enum of states, or [`Regions`](super::Regions) of those.
pub trait Active: Copy + Eq + 'static {
    /// The enum of states.
    type State: State<Active = Self>;
    /// The innermost active state of one region, or of all that is in none.
    type Tip: Copy;
    /// The branches that fire at once.
    type Step: Step;
    /// As [`Machine::Leaves`](crate::Machine::Leaves).
    type Leaves: Leaves;

    /// How many states it holds.
    const SLOTS: usize;

    /// The one that holds `state(slot)` in each slot.
    fn from_slots(state: impl FnMut(usize) -> Self::State) -> Self;

    /// What its slots hold. The first is the innermost active state that is in no region.
    fn slots(&self) -> &[Self::State];

    /// Whether a slot holds a leaf, and not a parallel state or nothing.
    fn is_leaf(self, slot: usize) -> bool;

    /// The active leaves.
    #[inline(always)]
    fn leaves(self) -> States<Self::State> {
        States::of(self)
    }

    /// The first active leaf in the state at this position, or else the first of all.
    fn leaf_in(self, state: Option<usize>) -> Self::State;

    /// What the rules make of an item.
    fn choose<M: Rules<I, S, State = Self::State>, I, S>(
        self,
        machine: &M,
        offer: Offer<'_, I, Self::State>,
        cx: &Context<M::Protocol, S>,
    ) -> Choice<Self::Step>;

    /// The step of those rules without input that are enabled.
    fn choose_idle<M: Rules<I, S, State = Self::State>, I, S>(
        self,
        machine: &M,
        rules: Idle,
        cx: &Context<M::Protocol, S>,
    ) -> Option<Self::Step>;

    /// What fires of a step with joins, and on which items.
    fn complete<M: Rules<I, S, State = Self::State>, I: Item, S, const N: usize>(
        self,
        machine: &M,
        step: Self::Step,
        trigger: (Spot, &Entry<I>),
        cx: &Context<M::Protocol, S>,
    ) -> Result<(Self::Step, Partners<N>), Incomplete>;

    /// The first thing that `enabled_transitions` may list for an item at position `from` or
    /// later, with its position.
    fn listed<M: Rules<I, S, State = Self::State>, I: Item, S>(
        self,
        machine: &M,
        trigger: (Spot, &Entry<I>),
        from: usize,
        cx: &Context<M::Protocol, S>,
    ) -> Option<(usize, Choice<Self::Step>)>;

    /// As `listed`, among rules without input.
    fn listed_idle<M: Rules<I, S, State = Self::State>, I, S>(
        self,
        machine: &M,
        rules: Idle,
        from: usize,
        cx: &Context<M::Protocol, S>,
    ) -> Option<(usize, Self::Step)>;
}

impl<T: State<Active = T>> Active for T {
    type State = T;
    type Tip = T;
    type Step = usize;
    type Leaves = [u16; 1];

    const SLOTS: usize = 1;

    #[inline(always)]
    fn from_slots(mut state: impl FnMut(usize) -> T) -> T {
        state(0)
    }

    #[inline(always)]
    fn slots(&self) -> &[T] {
        core::slice::from_ref(self)
    }

    #[inline(always)]
    fn is_leaf(self, _: usize) -> bool {
        true
    }

    #[inline(always)]
    fn leaf_in(self, _: Option<usize>) -> T {
        self
    }

    #[inline(always)]
    fn choose<M: Rules<I, S, State = T>, I, S>(
        self,
        machine: &M,
        offer: Offer<'_, I, T>,
        cx: &Context<M::Protocol, S>,
    ) -> Choice {
        machine.select(self, offer.item, 0, offer.looked, cx)
    }

    #[inline(always)]
    fn choose_idle<M: Rules<I, S, State = T>, I, S>(
        self,
        machine: &M,
        rules: Idle,
        cx: &Context<M::Protocol, S>,
    ) -> Option<usize> {
        machine.select_idle(self, rules, 0, cx)
    }

    #[inline(always)]
    fn complete<M: Rules<I, S, State = T>, I: Item, S, const N: usize>(
        self,
        machine: &M,
        branch: usize,
        trigger: (Spot, &Entry<I>),
        cx: &Context<M::Protocol, S>,
    ) -> Result<(usize, Partners<N>), Incomplete> {
        let (branch, found) = completed(machine, self, branch, trigger, cx)?;
        Ok((branch, Partners::of(M::join(branch), found)))
    }

    #[inline(always)]
    fn listed<M: Rules<I, S, State = T>, I: Item, S>(
        self,
        machine: &M,
        trigger: (Spot, &Entry<I>),
        from: usize,
        cx: &Context<M::Protocol, S>,
    ) -> Option<(usize, Choice)> {
        next_enabled(machine, self, trigger, from, cx)
    }

    #[inline(always)]
    fn listed_idle<M: Rules<I, S, State = T>, I, S>(
        self,
        machine: &M,
        rules: Idle,
        from: usize,
        cx: &Context<M::Protocol, S>,
    ) -> Option<(usize, usize)> {
        machine.select_idle(self, rules, from, cx).map(|branch| (branch, branch))
    }
}

/// The first branch of `tip`, numbered `from` or later, that can do something with an item now.
#[inline(always)]
pub(super) fn next_enabled<M: Rules<I, S>, I: Item, S>(
    machine: &M,
    tip: TipOf<M>,
    trigger @ (_, entry): (Spot, &Entry<I>),
    from: usize,
    cx: &Context<M::Protocol, S>,
) -> Option<(usize, Choice)> {
    let choice = match machine.select(tip, &entry.item, from, entry.looked, cx) {
        Choice::Join(branch) if branch >= from => {
            Choice::Join(completed(machine, tip, branch, trigger, cx).ok()?.0)
        }
        choice => choice,
    };
    choice.step().filter(|&branch| branch >= from).map(|branch| (branch, choice))
}
