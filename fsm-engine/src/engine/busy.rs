//! The test by which the short ways find that they need the whole pulse.
//!
//! It compiles to nothing for the features that a script does not use.

use super::calls::step::owes_calls;
use super::clock::any_due;
use super::{Children, Definition, Lane, QueueSlot, Rules, Storage};
use crate::call::has_calls;
use crate::{Context, Protocol};

/// When a short way asks. What it has just seen or done spares it some of the tests.
#[derive(Clone, Copy)]
pub(super) enum Moment {
    /// Before anything has fired.
    Start,
    /// After the one rule that fired in a machine that had no work at the start.
    AfterOneRule,
    /// When no more rules will fire in this call.
    End,
}

impl Moment {
    #[inline(always)]
    const fn pick(self, start: bool, after_one_rule: bool, end: bool) -> bool {
        match self {
            Self::Start => start,
            Self::AfterOneRule => after_one_rule,
            Self::End => end,
        }
    }
}

/// Whether a pulse has a rule to try without new input, or something to put away or report.
///
/// Each cause of work has one line: the moments at which it can be news, and its test.
#[inline(always)]
pub(super) fn has_work<M: Rules<I, S>, I, S>(
    moment: Moment,
    machine: &M,
    cx: &Context<M::Protocol, S>,
) -> bool {
    let uses = M::USES;
    let fills = uses.may_raise() || uses.output || uses.filters || has_calls::<M::Protocol>();
    (moment.pick(true, true, false) && polls(machine))
        || (moment.pick(uses.children, uses.children, false)
            && (machine.children().polls() || machine.children().has_work(cx.now, cx.now)))
        || (moment.pick(true, true, true) && owes_calls(machine))
        || (moment.pick(false, true, true) && has_just_raised::<M, S>(cx))
        || (moment.pick(false, uses.parking, true) && M::facts(machine.state()).is_final)
        || (moment.pick(true, uses.parking, false) && has_waiting_input(machine))
        || (moment.pick(uses.timers, uses.instant_timers, false) && any_due(machine, cx.now))
        || (moment.pick(fills, fills, true) && is_bounded::<M>() && cx.overflow != 0)
}

/// Whether the current state has a `During` hook, or a rule without input that may be enabled.
#[inline(always)]
pub(super) fn polls<M: Definition>(machine: &M) -> bool {
    M::facts(machine.state()).polls || machine.holds_done()
}

#[inline(always)]
pub(super) fn has_waiting_input<M: Rules<I, S>, I, S>(machine: &M) -> bool {
    machine.queue().get().is_some_and(|queue| queue.has_waiting(M::USES.parking))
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
pub(super) fn is_bounded<M: Definition>() -> bool {
    M::Protocol::OUTBOX_BOUND != usize::MAX
        || M::LIMITS.queue != usize::MAX
        || has_calls::<M::Protocol>()
}
