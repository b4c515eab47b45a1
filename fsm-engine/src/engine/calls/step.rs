//! What a pulse does for a machine's calls, between its rules and at its end.
//!
//! Each compiles to nothing for a script that makes none.

use super::{Calls, Sending};
use crate::engine::firing::show;
use crate::engine::{Children, Definition, Standing, Storage};
use crate::observe::Happening;
use crate::{CallId, Context, Host, Item, Protocol};

/// Whether the next pulse has a call to put out.
#[inline(always)]
pub(crate) fn owes_calls<M: Definition>(machine: &M) -> bool {
    machine.outstanding().is_some_and(Calls::owes)
}

/// Visits the outstanding calls of a machine, and then those of its children.
#[inline]
pub(crate) fn visit_calls<M: Definition>(
    machine: &M,
    mut visit: impl FnMut(CallId, &<M::Protocol as Protocol>::Call),
) {
    if let Some(calls) = machine.outstanding() {
        calls.iter().for_each(|(id, call)| visit(id, call));
    }
    machine.children().calls(&mut visit);
}

/// Has the next pulse put out all of those again.
#[inline]
pub(crate) fn repeat_calls<M: Definition>(machine: &mut M) {
    machine.outstanding_mut().into_iter().for_each(Calls::repeat);
    machine.children_mut().into_iter().for_each(Children::repeat_calls);
}

/// Whether the calls and the children of `state` have all ended.
#[inline]
pub fn is_done<M: Definition>(machine: &M, state: M::State) -> bool {
    let calls = machine.outstanding().map_or(Standing::Idle, |calls| calls.standing(state));
    calls.max(machine.children().standing(state)) == Standing::Done
}

/// Keeps that from holding again until another has ended.
#[inline]
pub fn use_up_done<M: Definition>(machine: &mut M, state: M::State) {
    if is_done(machine, state) {
        machine.outstanding_mut().into_iter().for_each(|calls| calls.forget_mark(state));
        machine.children_mut().into_iter().for_each(|children| children.use_up_done(state));
    }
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
        calls.cancel_all(host.context());
    }
    show_calls(machine, host);
}

/// Tells the observer of the calls that were cancelled and made since it was last told. Actions
/// cannot, and nor can `new`: they have only the context.
#[inline(always)]
pub(crate) fn show_calls<M: Definition, S>(machine: &mut M, host: &mut impl Host<M::Protocol, S>) {
    if M::USES.children || machine.outstanding().is_some() {
        while let Some(call) = host.context().cancelled.remove(0) {
            show(machine, host, || Happening::Cancelled { call });
        }
    }
    let Some(calls) = machine.outstanding() else { return };
    for it in calls.list.items().filter(|it| !it.is_shown) {
        show(machine, host, || Happening::Called { call: it.call.name() });
    }
    if let Some(calls) = machine.outstanding_mut() {
        calls.list.for_each_mut(|it| it.is_shown = true);
    }
}
