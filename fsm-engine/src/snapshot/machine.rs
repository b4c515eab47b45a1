//! What is saved of one machine, and the checks that it can run again.

use alloc::string::String;
use alloc::vec::Vec;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize, de};

use super::by_name::Symbol;
use super::calls::{self, CallOf, SavedCalls};
use super::data::Data;
use super::is_default;
use super::outline::Outline;
use super::queue::Waiting;
use super::states::{self, History};
use super::timers::{self, SavedTimer, TimerName};
use super::variables::Variables;
use crate::engine::{Active, Clock, Definition, State, note_untried};
use crate::{Address, Protocol};

/// What snapshots need to know of a script. States are positions in `Script::states`.
pub trait Layout: Definition {
    /// The parent of each state.
    const PARENTS: &'static [Option<usize>];
    /// The states that hold data, in order.
    const WITH_DATA: &'static [usize];
    /// The states that have a history, as in `history`.
    const WITH_HISTORY: &'static [usize];
    /// Those of them of which no rule reads more than the child that was last active.
    const WITH_SHALLOW_HISTORY: &'static [usize];
    /// The states that have a mark in `done`.
    const WITH_DONE: &'static [usize];
    /// The timers, in the order of their states.
    const TIMERS: &'static [TimerName];
    /// The source and the name of each input that a rule defers or joins, in order.
    const PARKING: &'static [(Option<usize>, &'static str)];
    /// Each state that can own a call and has rules for its answer, with the call's name.
    const OWNED: &'static [(usize, &'static str)] = &[];
    /// The leaves that only the answer to a call made on entry leads out of, in order.
    const NEED_A_CALL: &'static [usize] = &[];

    /// The slots of each state that has a history, as they were when it was last left.
    fn history(&self) -> &[Self::State] {
        &[]
    }

    /// As `history`.
    fn history_mut(&mut self) -> &mut [Self::State] {
        &mut []
    }

    /// The time that each timer which can be resumed had left.
    fn paused(&self) -> &[Clock] {
        &[]
    }

    /// As `paused`.
    fn paused_mut(&mut self) -> &mut [Clock] {
        &mut []
    }

    /// Whether an internal rule has fired since each of those states finished.
    fn done(&self) -> &[bool] {
        &[]
    }

    /// As `done`.
    fn done_mut(&mut self) -> &mut [bool] {
        &mut []
    }
}

/// The data of the active leaves, each with its slot, on the way into a machine.
pub struct StateData<D>(Option<(usize, D)>, Vec<(usize, D)>);

impl<D> StateData<D> {
    /// That of the leaf in `slot`.
    #[inline]
    pub fn take(&mut self, slot: usize) -> Option<D> {
        let more = || Some(self.1.swap_remove(self.1.iter().position(|it| it.0 == slot)?));
        self.0.take_if(|it| it.0 == slot).or_else(more).map(|it| it.1)
    }
}

/// Stands for the data or the input of a script that keeps none.
#[derive(Serialize, Deserialize)]
pub enum Nothing {}

/// A machine with states `S`, variables `V`, state data `D`, events `E`, messages `M`, calls `C`
/// and children `K`.
#[derive(Serialize, Deserialize)]
#[serde(rename = "Machine")]
pub struct Saved<S, V, D, E, M, C = Nothing, K = Nothing> {
    /// The innermost active state that is in no region.
    pub(super) state: S,
    /// The leaves in it, if it is parallel.
    #[serde(default = "Vec::new", skip_serializing_if = "Vec::is_empty")]
    pub(super) leaves: Vec<S>,
    #[serde(default = "Option::default", skip_serializing_if = "Option::is_none")]
    pub(super) data: Option<Data<S, D>>,
    /// That of further leaves.
    #[serde(default = "Vec::new", skip_serializing_if = "Vec::is_empty")]
    pub(super) more_data: Vec<Data<S, D>>,
    pub(super) variables: Variables<V>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) reply_to: Option<Address>,
    #[serde(default = "Vec::new", skip_serializing_if = "Vec::is_empty")]
    pub(super) history: Vec<History<S>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) timers: Vec<SavedTimer>,
    #[serde(default = "Vec::new", skip_serializing_if = "Vec::is_empty")]
    pub(super) paused: Vec<SavedTimer>,
    #[serde(default = "Vec::new", skip_serializing_if = "Vec::is_empty")]
    pub(super) done: Vec<Symbol>,
    #[serde(default = "Vec::new", skip_serializing_if = "Vec::is_empty")]
    pub(super) queue: Vec<Waiting<E, M>>,
    #[serde(default = "Option::default", skip_serializing_if = "Option::is_none")]
    pub(super) calls: Option<SavedCalls<C>>,
    #[serde(default = "Option::default", skip_serializing_if = "Option::is_none")]
    pub(super) children: Option<K>,
}

impl<S: State, V, D, E, M> Saved<S, V, D, E, M> {
    /// What is saved of `machine`, around the parts whose types differ between scripts.
    #[inline]
    pub fn new<T: Layout<State = S>>(
        machine: &T,
        variables: V,
        data: impl IntoIterator<Item = D>,
        reply_to: Address,
        queue: Vec<Waiting<E, M>>,
    ) -> Self {
        let (active, mut data) = (machine.state(), data.into_iter().map(Data::new));
        let done = T::WITH_DONE.iter().zip(machine.done()).filter(|(_, is_marked)| **is_marked);
        Self {
            state: active.slots()[0],
            leaves: states::in_regions(&Outline::of::<T>(), active.slots()),
            data: data.next(),
            more_data: data.collect(),
            variables: Variables(variables),
            reply_to: Some(reply_to).filter(|it| *it != Address::HOST),
            history: states::save_histories(machine),
            timers: timers::save(machine),
            paused: timers::save_paused(machine),
            done: done.map(|(&state, _)| T::SCRIPT.state(state).into()).collect(),
            queue,
            calls: None,
            children: None,
        }
    }

    /// The same, with the calls of `machine`.
    #[inline]
    pub fn with_calls<T: Layout>(self, machine: &T) -> Saved<S, V, D, E, M, &CallOf<T>> {
        self.replace(calls::save(machine), None).0
    }

    /// The machine that `build` makes of the parts, if the script can run it.
    #[inline]
    pub fn restore<T: Layout<State = S>, F: de::Error>(
        self,
        state_of: impl Fn(&D) -> usize + Clone,
        build: impl FnOnce(S::Active, V, StateData<D>, Address) -> T,
        enqueue: impl FnOnce(&mut T, Vec<Waiting<E, M>>) -> Result<(), String>,
    ) -> Result<T, F>
    where
        S: DeserializeOwned,
    {
        let script = &Outline::to_load::<T>();
        let in_regions = self.leaves.into_iter().map(State::index).collect();
        let leaves = states::sorted(self.state.index(), in_regions);
        let holders = self.data.iter().chain(&self.more_data).map(|it| state_of(&it.value));
        states::check_leaves(script, None, leaves.clone())
            .and_then(|()| states::check_data(script, leaves.clone(), holders))
            .map_err(F::custom)?;

        let active = Active::from_slots(|slot| states::tip(script, leaves.clone(), slot));
        let placed = |data: Data<S, D>| (script.slots(state_of(&data.value)).0, data.value);
        let data =
            StateData(self.data.map(placed), self.more_data.into_iter().map(placed).collect());
        let mut machine = build(active, self.variables.0, data, self.reply_to.unwrap_or_default());
        for (&state, mark) in script.with_done.iter().zip(machine.done_mut()) {
            *mark = self.done.iter().any(|name| script.state_named(name) == Some(state));
        }
        states::restore_histories(script, &mut machine, &self.history)
            .and_then(|()| timers::restore(script, &mut machine, &self.timers))
            .and_then(|()| timers::restore_paused(script, &mut machine, &self.paused))
            .and_then(|()| enqueue(&mut machine, self.queue))
            .map_err(F::custom)?;
        note_untried(&mut machine);
        Ok(machine)
    }
}

impl<S: State, V, D, E, M, C> Saved<S, V, D, E, M, C> {
    /// As [`Saved::restore`], for a script that makes calls.
    #[inline]
    pub fn restore_with_calls<T: Layout<State = S, Protocol: Protocol<Call = C>>, F: de::Error>(
        self,
        state_of: impl Fn(&D) -> usize + Clone,
        build: impl FnOnce(S::Active, V, StateData<D>, Address) -> T,
        enqueue: impl FnOnce(&mut T, Vec<Waiting<E, M>>) -> Result<(), String>,
    ) -> Result<T, F>
    where
        S: DeserializeOwned,
    {
        let (rest, calls, _) = self.replace(None, None);
        let mut machine = rest.restore(state_of, build, enqueue)?;
        calls::restore(&Outline::to_load::<T>(), &mut machine, calls).map_err(F::custom)?;
        note_untried(&mut machine);
        Ok(machine)
    }

    /// The same, with these children.
    #[inline]
    pub fn with_children<K>(mut self, children: K) -> Saved<S, V, D, E, M, C, K> {
        let calls = self.calls.take();
        self.replace(calls, Some(children)).0
    }
}

impl<S, V, D, E, M, C, K> Saved<S, V, D, E, M, C, K> {
    /// The machine without its children, and those.
    #[inline]
    #[expect(clippy::type_complexity, reason = "`Saved` has a parameter for each part")]
    pub fn take_children(mut self) -> (Saved<S, V, D, E, M, C>, Option<K>) {
        let calls = self.calls.take();
        let (rest, _, children) = self.replace(calls, None);
        (rest, children)
    }

    /// The same with other calls and children, and those that it had.
    #[inline]
    #[expect(clippy::type_complexity, reason = "`Saved` has a parameter for each part")]
    fn replace<NewCall, NewChildren>(
        self,
        calls: Option<SavedCalls<NewCall>>,
        children: Option<NewChildren>,
    ) -> (Saved<S, V, D, E, M, NewCall, NewChildren>, Option<SavedCalls<C>>, Option<K>) {
        let Self { state, leaves, data, more_data, variables, reply_to, history, .. } = self;
        let Self { timers, paused, done, queue, .. } = self;
        let saved = Saved {
            state,
            leaves,
            data,
            more_data,
            variables,
            reply_to,
            history,
            timers,
            paused,
            done,
            queue,
            calls,
            children,
        };
        (saved, self.calls, self.children)
    }
}
