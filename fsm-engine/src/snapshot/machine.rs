//! What is saved of one machine, and the checks that it can run again.

use alloc::format;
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
use super::timers::{self, SavedTimer, TimerName};
use super::variables::Variables;
use crate::engine::{Definition, State, note_untried};
use crate::{Address, Protocol};

/// What snapshots need to know of a script. States are positions in `Script::states`.
pub trait Layout: Definition {
    /// The parent of each state.
    const PARENTS: &'static [Option<usize>];
    /// The states that hold data, in order.
    const WITH_DATA: &'static [usize];
    /// The states that have a history, as in `history`.
    const WITH_HISTORY: &'static [usize];
    /// The timers, in the order of their states.
    const TIMERS: &'static [TimerName];
    /// The source and the name of each input that a rule defers or joins, in order.
    const PARKING: &'static [(Option<usize>, &'static str)];
    /// Each state that can own a call and has rules for its answer, with the call's name.
    const OWNED: &'static [(usize, &'static str)] = &[];
    /// The leaves that only the answer to a call made on entry leads out of, in order.
    const NEED_A_CALL: &'static [usize] = &[];

    /// The state whose data the machine holds.
    fn state_of_data(&self) -> Option<usize> {
        None
    }

    /// The leaf that was last active in each state that has a history.
    fn history(&self) -> &[Self::State] {
        &[]
    }

    /// As `history`.
    fn history_mut(&mut self) -> &mut [Self::State] {
        &mut []
    }
}

/// Stands for the data or the input of a script that keeps none.
#[derive(Serialize, Deserialize)]
pub enum Nothing {}

/// A machine with states `S`, variables `V`, state data `D`, events `E`, messages `M` and calls
/// `C`.
#[derive(Serialize, Deserialize)]
#[serde(rename = "Machine")]
pub struct Saved<S, V, D, E, M, C = Nothing> {
    pub(super) state: S,
    #[serde(default = "Option::default", skip_serializing_if = "Option::is_none")]
    pub(super) data: Option<Data<S, D>>,
    pub(super) variables: Variables<V>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) reply_to: Option<Address>,
    #[serde(default = "Vec::new", skip_serializing_if = "Vec::is_empty")]
    pub(super) history: Vec<History<S>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) timers: Vec<SavedTimer>,
    #[serde(default = "Vec::new", skip_serializing_if = "Vec::is_empty")]
    pub(super) queue: Vec<Waiting<E, M>>,
    #[serde(default = "Option::default", skip_serializing_if = "Option::is_none")]
    pub(super) calls: Option<SavedCalls<C>>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct History<S> {
    pub(super) of: Symbol,
    pub(super) leaf: S,
}

impl<S: State, V, D, E, M> Saved<S, V, D, E, M> {
    /// What is saved of `machine`, around the parts whose types differ between scripts.
    #[inline]
    pub fn new<T: Layout<State = S>>(
        machine: &T,
        variables: V,
        data: Option<D>,
        reply_to: Address,
        queue: Vec<Waiting<E, M>>,
    ) -> Self {
        let history = T::WITH_HISTORY.iter().zip(machine.history());
        Self {
            state: machine.state(),
            data: data.map(Data::new),
            variables: Variables(variables),
            reply_to: Some(reply_to).filter(|it| *it != Address::HOST),
            history: history
                .map(|(&of, &leaf)| History { of: T::SCRIPT.state(of).into(), leaf })
                .collect(),
            timers: timers::save(machine),
            queue,
            calls: None,
        }
    }

    /// The same, with the calls of `machine`.
    #[inline]
    pub fn with_calls<T: Layout>(self, machine: &T) -> Saved<S, V, D, E, M, &CallOf<T>> {
        self.replace_calls(calls::save(machine)).0
    }

    /// The machine that `build` makes of the parts, if the script can run it.
    #[inline]
    pub fn restore<T: Layout<State = S>, F: de::Error>(
        self,
        build: impl FnOnce(S, V, Option<D>, Address) -> T,
        enqueue: impl FnOnce(&mut T, Vec<Waiting<E, M>>) -> Result<(), String>,
    ) -> Result<T, F>
    where
        S: DeserializeOwned,
    {
        let reply_to = self.reply_to.unwrap_or_default();
        let mut machine =
            build(self.state, self.variables.0, self.data.map(|it| it.value), reply_to);
        let script = &Outline::to_load::<T>();
        check_state(script, machine.state().index(), machine.state_of_data())
            .and_then(|()| restore_history(script, &mut machine, &self.history))
            .and_then(|()| timers::restore(script, &mut machine, &self.timers))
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
        build: impl FnOnce(S, V, Option<D>, Address) -> T,
        enqueue: impl FnOnce(&mut T, Vec<Waiting<E, M>>) -> Result<(), String>,
    ) -> Result<T, F>
    where
        S: DeserializeOwned,
    {
        let (rest, calls) = self.replace_calls(None);
        let mut machine = rest.restore(build, enqueue)?;
        calls::restore(&Outline::to_load::<T>(), &mut machine, calls).map_err(F::custom)?;
        note_untried(&mut machine);
        Ok(machine)
    }

    #[inline]
    fn replace_calls<New>(self, new: Option<SavedCalls<New>>) -> Replaced<S, V, D, E, M, New, C> {
        let Self { state, data, variables, reply_to, history, timers, queue, calls } = self;
        (Saved { state, data, variables, reply_to, history, timers, queue, calls: new }, calls)
    }
}

type Replaced<S, V, D, E, M, New, Old> = (Saved<S, V, D, E, M, New>, Option<SavedCalls<Old>>);

pub(super) fn check_state(
    script: &Outline<'_>,
    state: usize,
    state_of_data: Option<usize>,
) -> Result<(), String> {
    let name = script.name(state);
    match state_of_data {
        _ if !script.is_leaf(state) => {
            Err(format!("the state `{name}` has children, and the snapshot names none of them"))
        }
        None if script.holds_data(state) => {
            Err(format!("the state `{name}` holds data, and the snapshot has none"))
        }
        Some(other) if other != state => {
            Err(format!("the state is `{name}`, but the data is of `{}`", script.name(other)))
        }
        _ => Ok(()),
    }
}

fn restore_history<T: Layout>(
    script: &Outline<'_>,
    machine: &mut T,
    saved: &[History<T::State>],
) -> Result<(), String> {
    for History { of, leaf } in saved {
        if let Some(slot) = history_slot(script, of, leaf.index())? {
            machine.history_mut()[slot] = *leaf;
        }
    }
    Ok(())
}

/// Where a saved history goes. One that no rule reads any more is left out.
pub(super) fn history_slot(
    script: &Outline<'_>,
    of: &str,
    leaf: usize,
) -> Result<Option<usize>, String> {
    let Some(parent) = script.state_named(of) else {
        return Err(format!("the state `{of:.80}`, which has a history, no longer exists"));
    };
    let Ok(slot) = script.with_history.binary_search(&parent) else { return Ok(None) };
    let is_inside = script.path(leaf).any(|state| state == parent);
    if !is_inside || !script.is_leaf(leaf) || script.holds_data(leaf) {
        return Err(format!("the history of `{of}` cannot lead to `{}`", script.name(leaf)));
    }
    Ok(Some(slot))
}
