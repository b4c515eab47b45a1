//! Saved children, each a machine as any other, with the state that owns it.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::by_name::Symbol;
use super::calls::SavedMark;
use super::machine::Layout;
use super::outline::{Outline, leaves_of};
use super::{Load, Save};
use crate::engine::{Bound, Brood, Child, Children, Roomy, Rules, Standing, State};
use crate::{InputOf, Protocol};

/// What is saved of the children of one script.
#[derive(Serialize, Deserialize)]
#[serde(rename = "Children")]
pub struct SavedBrood<M> {
    /// How many the parent has spawned.
    last: u32,
    #[serde(default = "Vec::new", skip_serializing_if = "Vec::is_empty")]
    live: Vec<SavedChild<M>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    ended: Vec<SavedMark>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename = "Child")]
struct SavedChild<M> {
    owner: Symbol,
    serial: u32,
    tag: u32,
    machine: M,
}

/// A child on its way into a snapshot, or out of one.
pub struct Nested<C>(C);

impl<C: Save> Serialize for Nested<&C> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        self.0.save(to)
    }
}

impl<'de, C: Load> Deserialize<'de> for Nested<C> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        C::load(0, from).map(Self)
    }
}

/// The children in `brood` of a machine `T`, unless it has never had any.
pub fn save_brood<T: Layout, C: Child>(
    brood: &Brood<C, T::State, impl Roomy, impl Bound>,
) -> Option<SavedBrood<Nested<&C>>> {
    let name = |state: T::State| Symbol::from(T::SCRIPT.state(state.index()));
    let (last, members, marks) = brood.parts();
    let live = members.map(|(owner, [serial, tag], machine)| SavedChild {
        owner: name(owner),
        serial,
        tag,
        machine: Nested(machine),
    });
    let ended: Vec<_> = marks.map(|(owner, how)| SavedMark { owner: name(owner), how }).collect();
    (last > 0 || !ended.is_empty()).then(|| SavedBrood { last, live: live.collect(), ended })
}

/// The children that were saved, if the states of `parent` that can own them, `owners`, still do.
pub fn restore_brood<T, P, C, B: Roomy, L: Bound>(
    parent: &T,
    owners: &[usize],
    saved: Option<SavedBrood<Nested<C>>>,
) -> Result<Brood<C, T::State, B, L>, String>
where
    T: Layout<State: DeserializeOwned>,
    P: Protocol,
    C: Child<Protocol = P> + Rules<InputOf<P>, P::Shared>,
{
    let (script, mut brood) = (Outline::to_load::<T>(), Brood::default());
    let Some(SavedBrood { last, live, ended }) = saved else { return Ok(brood) };
    let find = |owner: &str| {
        let gone = || format!("the state `{owner:.80}`, which had children, no longer exists");
        script.state_named(owner).ok_or_else(gone)
    };
    let is_active = |state: usize| script.active(leaves_of(parent)).any(|active| active == state);
    for SavedChild { owner, serial, tag, machine: Nested(machine) } in live {
        let state = find(&owner)?;
        let why = if !owners.contains(&state) {
            "which no longer spawns that script"
        } else if !is_active(state) {
            "which is not active"
        } else if serial > last || !brood.restore(T::State::ALL[state], [serial, tag], machine) {
            "out of order, with the key of another, or past the most that there can be"
        } else {
            continue;
        };
        return Err(format!("a child `{}` belongs to `{}`, {why}", C::SCRIPT.name, &*owner));
    }
    for SavedMark { owner, how } in ended {
        let state = find(&owner)?;
        if is_active(state) && owners.contains(&state) {
            brood.restore_mark(T::State::ALL[state], how);
        }
    }
    brood.restore_last(last);
    Ok(brood)
}

/// Refuses a `parent` that entered its state before the script spawned children there, and so would
/// wait for them for ever. `waiting` are such leaves, each with the owner.
pub fn check_awaited<T: Layout, K: Children<T::Protocol, T::State>>(
    parent: &T,
    waiting: &[(usize, usize)],
    brood: K,
) -> Result<K, String> {
    let is_stranded = |&&(leaf, owner): &&(usize, usize)| {
        leaves_of(parent).any(|active| active == leaf)
            && brood.standing(T::State::ALL[owner]) == Standing::Idle
    };
    let Some(&(leaf, _)) = waiting.iter().find(is_stranded) else { return Ok(brood) };
    let state = T::SCRIPT.state(leaf);
    Err(format!(
        "`{state}` now waits for children that this machine never spawned; give it another way out"
    ))
}
