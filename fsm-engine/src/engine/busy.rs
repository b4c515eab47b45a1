//! The tests by which the short ways find that they need the whole pulse.
//!
//! Each compiles to nothing for the features that a script does not use.

use super::clock::any_due;
use super::{Definition, Lane, QueueSlot, Rules, Storage};
use crate::{Context, Protocol};

/// Whether a pulse could do anything without new input.
#[inline(always)]
pub(super) fn is_busy<M: Rules<I, S>, I, S>(machine: &M, cx: &Context<M::Protocol, S>) -> bool {
    has_waiting_input(machine)
        || M::facts(machine.state()).polls
        || (M::USES.timers && any_due(machine, cx.now))
        || has_overflowed::<M, S>(cx)
}

/// Whether the rule that just fired, in a machine that was not busy, left more to do.
#[inline(always)]
pub(super) fn became_busy<M: Rules<I, S>, I, S>(machine: &M, cx: &Context<M::Protocol, S>) -> bool {
    let state = machine.state();
    M::facts(state).polls
        || has_just_raised::<M, S>(cx)
        || (M::USES.parking && (M::facts(state).is_final || has_waiting_input(machine)))
        || (M::USES.instant_timers && any_due(machine, cx.now))
        || has_overflowed::<M, S>(cx)
}

/// Whether a call that ended now would have items to put away, or an overflow to report.
#[inline(always)]
pub(super) fn has_loose_ends<M: Definition, S>(machine: &M, cx: &Context<M::Protocol, S>) -> bool {
    M::facts(machine.state()).is_final
        || has_just_raised::<M, S>(cx)
        || (is_bounded::<M>() && cx.overflow != 0)
}

#[inline(always)]
pub(crate) fn has_waiting_input<M: Rules<I, S>, I, S>(machine: &M) -> bool {
    machine.queue().get().is_some_and(|queue| queue.has_waiting())
}

/// Whether events that an earlier call raised are in the queue.
#[inline(always)]
pub(super) fn has_raised_earlier<M: Rules<I, S>, I, S>(machine: &M) -> bool {
    M::USES.may_raise() && machine.queue().get().is_some_and(|queue| queue.len(Lane::Raised) > 0)
}

#[inline(always)]
pub(super) fn has_just_raised<M: Definition, S>(cx: &Context<M::Protocol, S>) -> bool {
    M::USES.may_raise() && !cx.raised.is_empty()
}

#[inline(always)]
fn has_overflowed<M: Definition, S>(cx: &Context<M::Protocol, S>) -> bool {
    let fills = M::USES.may_raise() || M::USES.output || M::USES.filters;
    is_bounded::<M>() && fills && cx.overflow != 0
}

#[inline(always)]
fn is_bounded<M: Definition>() -> bool {
    M::Protocol::OUTBOX_BOUND != usize::MAX || M::LIMITS.queue != usize::MAX
}
