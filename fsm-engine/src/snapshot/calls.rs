//! Saved calls, and the checks that a script that may have changed can still own them.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use super::by_name::{Extensible, Symbol};
use super::machine::Layout;
use super::outline::{Leaves, Outline, leaves_of};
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
    pub outstanding: Vec<SavedCall<C>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    ended: Vec<SavedMark>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename = "Call")]
pub(super) struct SavedCall<C> {
    id: CallId,
    owner: Symbol,
    call: Extensible<C>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename = "Ended")]
pub(super) struct SavedMark {
    pub owner: Symbol,
    pub how: Mark,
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

/// What takes the saved calls that a script can own.
pub(super) trait Owner<C> {
    /// The name that the script writes for `call`.
    fn name(&self, call: &C) -> &'static str;
    /// Tells whether there was room.
    fn take(&mut self, id: CallId, state: usize, call: C) -> bool;
    fn mark(&mut self, state: usize, how: Mark);
}

impl<T: Layout> Owner<CallOf<T>> for T {
    fn name(&self, call: &CallOf<T>) -> &'static str {
        call.name()
    }

    fn take(&mut self, id: CallId, state: usize, call: CallOf<T>) -> bool {
        self.outstanding_mut().is_some_and(|it| it.restore_call(id, T::State::ALL[state], call))
    }

    fn mark(&mut self, state: usize, how: Mark) {
        if let Some(calls) = self.outstanding_mut() {
            calls.restore_mark(T::State::ALL[state], how);
        }
    }
}

/// Gives `machine`, which has none, the saved calls, each of them to be repeated.
pub(super) fn restore<T: Layout>(
    script: &Outline<'_>,
    machine: &mut T,
    saved: Option<SavedCalls<CallOf<T>>>,
) -> Result<(), String> {
    if let Some((saved, calls)) = saved.as_ref().zip(machine.outstanding_mut()) {
        calls.restore_last(saved.last);
    }
    hand_over(script, leaves_of(machine), saved, machine)
}

pub(super) fn hand_over<C>(
    script: &Outline<'_>,
    leaves: impl Leaves,
    saved: Option<SavedCalls<C>>,
    to: &mut impl Owner<C>,
) -> Result<(), String> {
    let Some(SavedCalls { last, outstanding, ended }) = saved else {
        return check_not_stranded(script, leaves);
    };
    let is_active = |state: usize| script.active(leaves.clone()).any(|active| active == state);
    let find = |owner: &str| {
        script
            .state_named(owner)
            .ok_or_else(|| format!("the state `{owner:.80}`, which made calls, no longer exists"))
    };
    if last > u64::MAX / 2 || outstanding.iter().any(|it| it.id.number > last) {
        return Err(format!("{last} cannot be the number of the last call"));
    }
    let is_repeated =
        |index: usize| outstanding[..index].iter().any(|it| it.id == outstanding[index].id);
    let repeated = (0..outstanding.len()).find(|&index| is_repeated(index));
    let mut has_called = !outstanding.is_empty();
    for (index, SavedCall { id, owner, call: Extensible(call) }) in
        outstanding.into_iter().enumerate()
    {
        let (state, owner, name) = (find(&owner)?, &*owner, to.name(&call));
        let refusal = |why: &str| Err(format!("`{name}` is outstanding for `{owner}`, {why}"));
        if !script.owned.contains(&(state, name)) {
            return refusal("which no longer makes that call or takes its answer");
        }
        if !is_active(state) {
            return refusal("which is not around the current state");
        }
        if repeated == Some(index) {
            return refusal("under the id of another call");
        }
        if !to.take(id, state, call) {
            return refusal("past the most calls that the script can have at once");
        }
    }
    for SavedMark { owner, how } in &ended {
        // No `Done` asks about a state that owns no calls any more.
        let state = find(owner)?;
        if is_active(state) && script.owned.iter().any(|&(owner, _)| owner == state) {
            to.mark(state, *how);
            has_called = true;
        }
    }
    if has_called { Ok(()) } else { check_not_stranded(script, leaves) }
}

/// Refuses a machine that entered its state before the script made a call there, and so would wait
/// for ever for the answer.
fn check_not_stranded(script: &Outline<'_>, mut leaves: impl Leaves) -> Result<(), String> {
    let Some(leaf) = leaves.find(|leaf| script.need_a_call.binary_search(leaf).is_ok()) else {
        return Ok(());
    };
    Err(format!(
        "`{}` now waits for a call that this machine never made; give it another way out, such as \
         a rule for the event that it used to wait for",
        script.name(leaf)
    ))
}
