//! What a pulse does for a machine's calls, between its rules and at its end.
//!
//! Each compiles to nothing for a script that makes none.

use super::{Calls, Sending};
use crate::engine::firing::show;
use crate::engine::{Definition, Storage};
use crate::observe::Happening;
use crate::{Context, Host, Item};

/// Whether the next pulse has a call to put out.
#[inline(always)]
pub(crate) fn owes_calls<M: Definition>(machine: &M) -> bool {
    machine.outstanding().is_some_and(Calls::owes)
}

/// Puts out the calls that are to be repeated, or that found the outbox full.
#[inline(always)]
pub(crate) fn send_owed<M: Definition, S>(machine: &mut M, cx: &mut Context<M::Protocol, S>) {
    if let Some(calls) = machine.outstanding_mut() {
        calls.send(cx, |sending| sending != Sending::Sent);
    }
}

/// Cancels all that a finished machine has outstanding, and shows what a rule did with calls.
#[inline(always)]
pub(crate) fn after_rule<M: Definition, S>(machine: &mut M, host: &mut impl Host<M::Protocol, S>) {
    let is_finished = M::facts(machine.state()).is_final;
    if let Some(calls) = machine.outstanding_mut().filter(|_| is_finished) {
        calls.cancel(host.context(), |_| true);
    }
    show_calls(machine, host);
}

/// Tells the observer of the calls that were cancelled and made since it was last told. Actions
/// cannot, and nor can `new`: they have only the context.
#[inline(always)]
pub(crate) fn show_calls<M: Definition, S>(machine: &mut M, host: &mut impl Host<M::Protocol, S>) {
    let Some(calls) = machine.outstanding() else { return };
    while let Some(call) = host.context().cancelled.remove(0) {
        show(machine, host, || Happening::Cancelled { call });
    }
    for it in calls.list.items().filter(|it| !it.is_shown) {
        show(machine, host, || Happening::Called { call: it.call.name() });
    }
    if let Some(calls) = machine.outstanding_mut() {
        calls.list.for_each_mut(|it| it.is_shown = true);
    }
}
