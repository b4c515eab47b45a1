//! A script as plain data, which is all that the rules for restoring a machine read. So a tool that
//! has only the script's text applies the same rules as the compiled program.

use serde::de::DeserializeOwned;
use serde::de::value::StrDeserializer;

use super::Error;
use super::machine::Layout;
use super::timers::TimerName;
use crate::engine::{Active, Limits, Node, State};

/// What a [`Layout`] says, under the same names.
#[derive(Clone, Copy)]
pub struct Outline<'a> {
    /// As in `Script`.
    pub states: &'static [&'static str],
    /// As `Layout::PARENTS`.
    pub parents: &'static [Option<usize>],
    /// As `Layout::WITH_DATA`.
    pub with_data: &'static [usize],
    /// As `Layout::WITH_HISTORY`.
    pub with_history: &'static [usize],
    /// As `Layout::WITH_SHALLOW_HISTORY`.
    pub with_shallow_history: &'static [usize],
    /// As `Layout::WITH_DONE`.
    pub with_done: &'static [usize],
    /// Where each state stands, if there are regions.
    pub nodes: &'static [Node],
    /// As `Layout::TIMERS`.
    pub timers: &'static [TimerName],
    /// As `Layout::OWNED`.
    pub owned: &'static [(usize, &'static str)],
    /// As `Layout::NEED_A_CALL`.
    pub need_a_call: &'static [usize],
    /// The bounds of the queue.
    pub limits: Limits,
    /// Whether the queue has a lane for parked items.
    pub parks: bool,
    /// Whether it has one for raised events.
    pub raises: bool,
    /// The state that serde reads from a name or an alias.
    pub read_state: &'a dyn Fn(&str) -> Option<usize>,
}

impl Outline<'static> {
    /// For saving, in which no state is read.
    #[inline]
    pub(super) fn of<T: Layout>() -> Self {
        Self {
            states: T::SCRIPT.states,
            parents: T::PARENTS,
            with_data: T::WITH_DATA,
            with_history: T::WITH_HISTORY,
            with_shallow_history: T::WITH_SHALLOW_HISTORY,
            with_done: T::WITH_DONE,
            nodes: T::State::NODES,
            timers: T::TIMERS,
            owned: T::OWNED,
            need_a_call: T::NEED_A_CALL,
            limits: T::LIMITS,
            parks: T::USES.parking,
            raises: T::USES.may_raise(),
            read_state: &|_| None,
        }
    }

    #[inline]
    pub(super) fn to_load<T: Layout<State: DeserializeOwned>>() -> Self {
        Self { read_state: const { &read_state::<T::State> }, ..Self::of::<T>() }
    }
}

/// The positions of active leaves, in order.
pub(super) trait Leaves: Iterator<Item = usize> + Clone {}

impl<T: Iterator<Item = usize> + Clone> Leaves for T {}

#[inline]
pub(super) fn leaves_of<T: Layout>(machine: &T) -> impl Leaves + use<T> {
    machine.state().leaves().map(State::index)
}

#[inline]
fn path(parents: &'static [Option<usize>], state: usize) -> impl Iterator<Item = usize> + Clone {
    core::iter::successors(Some(state), move |&state| parents[state])
}

fn read_state<S: State + DeserializeOwned>(name: &str) -> Option<usize> {
    S::deserialize(StrDeserializer::<Error>::new(name)).ok().map(State::index)
}

impl Outline<'_> {
    #[inline]
    pub(super) fn name(&self, state: usize) -> &'static str {
        self.states.get(state).copied().unwrap_or_default()
    }

    /// The position of the state with this name or alias. Timers and histories are saved under the
    /// names in the script, which serde does not know if it renames them.
    pub(super) fn state_named(&self, name: &str) -> Option<usize> {
        (self.read_state)(name).or_else(|| self.states.iter().position(|&written| written == name))
    }

    /// `state` and the states around it, from the inside out.
    #[inline]
    pub(super) fn path(&self, state: usize) -> impl Iterator<Item = usize> + Clone + use<> {
        path(self.parents, state)
    }

    /// The `leaves`, which are in order, each followed by those around it that no earlier one has.
    #[inline]
    pub(super) fn active<L: Leaves>(
        &self,
        leaves: L,
    ) -> impl Iterator<Item = usize> + Clone + use<L> {
        let parents = self.parents;
        let paths = leaves.scan(None, move |last, leaf| {
            let (earlier, path) = (last.replace(leaf), path(parents, leaf));
            Some(path.take_while(move |&state| Some(state) > earlier))
        });
        paths.flatten()
    }

    /// The slot of a state's region, and how many it can fill from there on.
    #[inline]
    pub(super) fn slots(&self, state: usize) -> (usize, usize) {
        self.nodes.get(state).map_or((0, 1), |node| (node.slot.into(), node.width.into()))
    }

    /// Whether the first child of a state is in another slot.
    #[inline]
    pub(super) fn is_parallel(&self, state: usize) -> bool {
        !self.is_leaf(state) && self.slots(state).0 != self.slots(state + 1).0
    }

    #[inline]
    pub(super) fn is_leaf(&self, state: usize) -> bool {
        self.parents.get(state + 1) != Some(&Some(state))
    }

    #[inline]
    pub(super) fn holds_data(&self, state: usize) -> bool {
        self.with_data.binary_search(&state).is_ok()
    }
}
