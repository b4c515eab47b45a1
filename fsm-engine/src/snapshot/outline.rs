//! A script as plain data, which is all that the rules for restoring a machine read. So a tool that
//! has only the script's text applies the same rules as the compiled program.

use serde::de::DeserializeOwned;
use serde::de::value::StrDeserializer;

use super::Error;
use super::machine::Layout;
use super::timers::TimerName;
use crate::engine::{Limits, State};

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
        let parents = self.parents;
        core::iter::successors(Some(state), move |&state| parents[state])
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
