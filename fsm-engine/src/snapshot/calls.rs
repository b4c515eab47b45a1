//! Saved calls, and the checks that a script that may have changed can still own them.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::by_name::{Extensible, Symbol};
use super::machine::{Layout, path};
use super::state_named;
use crate::engine::{Definition, Mark, State};
use crate::{CallId, Item, Protocol};

/// The enum of the calls of script `T`.
pub(super) type CallOf<T> = <<T as Definition>::Protocol as Protocol>::Call;

/// What is saved of a machine that has made a call.
#[derive(Serialize, Deserialize)]
#[serde(rename = "Calls")]
pub(super) struct SavedCalls<C> {
    /// The highest number that it has used.
    last: u64,
    #[serde(default = "Vec::new", skip_serializing_if = "Vec::is_empty")]
    outstanding: Vec<SavedCall<C>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    ended: Vec<SavedMark>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename = "Call")]
struct SavedCall<C> {
    id: CallId,
    owner: Symbol,
    call: Extensible<C>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename = "Ended")]
struct SavedMark {
    owner: Symbol,
    how: Mark,
}

pub(super) fn save<T: Layout>(machine: &T) -> Option<SavedCalls<&CallOf<T>>> {
    let (last, calls, marks) = machine.outstanding()?.parts();
    let name = |state: T::State| Symbol::from(T::SCRIPT.state(state.index()));
    (last > 0).then(|| SavedCalls {
        last,
        outstanding: calls
            .map(|it| SavedCall { id: it.id, owner: name(it.owner), call: Extensible(&it.call) })
            .collect(),
        ended: marks.map(|(owner, how)| SavedMark { owner: name(owner), how }).collect(),
    })
}

/// Gives `machine`, which has none, the saved calls, each of them to be repeated.
pub(super) fn restore<T: Layout<State: DeserializeOwned>>(
    machine: &mut T,
    saved: SavedCalls<CallOf<T>>,
) -> Result<(), String> {
    let leaf = machine.state().index();
    let is_active = |state: usize| path::<T>(leaf).any(|active| active == state);
    let find = |owner: &str| {
        state_named::<T>(owner)
            .ok_or_else(|| format!("the state `{owner:.80}`, which made calls, no longer exists"))
    };
    let mut calls = machine.outstanding_mut();
    for SavedCall { id, owner, call: Extensible(call) } in saved.outstanding {
        let (state, owner, name) = (find(&owner)?, &*owner, call.name());
        let refusal = |why: &str| Err(format!("`{name}` is outstanding for `{owner}`, {why}"));
        let Some(calls) = calls.as_mut().filter(|_| T::OWNED.contains(&(state, name))) else {
            return refusal("which no longer makes that call or takes its answer");
        };
        if !is_active(state) {
            return refusal("which is not around the current state");
        }
        if calls.iter().any(|(other, _)| other == id) {
            return refusal("under the id of another call");
        }
        if !calls.restore_call(id, T::State::ALL[state], call) {
            return refusal("past the most calls that the script can have at once");
        }
    }
    let Some(calls) = calls else { return Ok(()) };
    if saved.last > u64::MAX / 2 || calls.iter().any(|(id, _)| id.number > saved.last) {
        return Err(format!("{} cannot be the number of the last call", saved.last));
    }
    calls.restore_last(saved.last);
    for SavedMark { owner, how } in &saved.ended {
        // No `Done` asks about a state that owns no calls any more.
        let state = find(owner)?;
        if is_active(state) && T::OWNED.iter().any(|&(owner, _)| owner == state) {
            calls.restore_mark(T::State::ALL[state], *how);
        }
    }
    Ok(())
}

/// Refuses a machine that entered its state before the script made a call there, and so would wait
/// for ever for the answer.
pub(super) fn check_not_stranded<T: Layout>(machine: &T) -> Result<(), String> {
    let leaf = machine.state().index();
    let has_called = machine.outstanding().is_some_and(|calls| {
        let (_, mut outstanding, mut marks) = calls.parts();
        outstanding.next().is_some() || marks.next().is_some()
    });
    if has_called || T::NEED_A_CALL.binary_search(&leaf).is_err() {
        return Ok(());
    }
    Err(format!(
        "`{}` now waits for a call that this machine never made; give it another way out, such as \
         a rule for the event that it used to wait for",
        T::SCRIPT.state(leaf)
    ))
}
