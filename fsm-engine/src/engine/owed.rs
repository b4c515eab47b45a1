//! When a machine needs its next pulse, as its host asks between calls.

use core::cmp::Ordering;
use core::hash::{Hash, Hasher};

use super::busy::{has_waiting_input, polls};
use super::calls::step::owes_calls;
use super::clock::{any_held_back, next_timer};
use super::{ActiveOf, Children, Definition, Rules};
use crate::Time;

/// Whether a machine has rules without input that have not had their try in its current state.
///
/// That tells a condition nobody has tested from one that was found false. It changes when a host
/// pulses and never what the pulse does, so all values are equal.
#[derive(Clone, Copy, Debug, Default)]
pub struct Untried(pub(super) bool);

impl Untried {
    /// For a new machine in the states `start`.
    #[inline]
    pub fn at_start<M: Definition>(start: ActiveOf<M>) -> Self {
        Self(M::facts(start).polls)
    }
}

impl PartialEq for Untried {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Untried {}

impl PartialOrd for Untried {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Untried {
    fn cmp(&self, _: &Self) -> Ordering {
        Ordering::Equal
    }
}

impl Hash for Untried {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

/// For a machine that was restored, or starts with a state finished, or whose call has ended short
/// of a whole pulse.
///
/// It marks only one for which `has_work` holds, so the short ways never have to clear the mark.
#[inline(always)]
pub fn note_untried<M: Definition>(machine: &mut M) {
    if machine.untried_mut().is_some() {
        set_untried(machine, polls(machine) || any_held_back(machine));
    }
}

#[inline(always)]
pub(super) fn set_untried<M: Definition>(machine: &mut M, is_untried: bool) {
    if let Some(untried) = machine.untried_mut() {
        *untried = Untried(is_untried);
    }
}

#[inline]
fn has_backlog<M: Rules<I, S>, I, S>(machine: &M) -> bool {
    owes_calls(machine) || has_waiting_input(machine) || machine.children().is_owed()
}

/// Whether a pulse may do something before the next timer.
#[inline]
pub(crate) fn needs_polling<M: Rules<I, S>, I, S>(machine: &M) -> bool {
    polls(machine) || has_backlog(machine) || any_held_back(machine) || machine.children().polls()
}

/// At once if a pulse is owed, and else the next timer.
#[inline]
pub fn next_deadline<M: Rules<I, S>, I, S>(machine: &M) -> Option<Time> {
    if machine.untried().0 || has_backlog(machine) { Some(Time::ZERO) } else { next_timer(machine) }
}
