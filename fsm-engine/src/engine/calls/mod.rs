//! The calls that a machine has outstanding, each with the state that owns it.
//!
//! Generated code makes calls, and says when a state is left. The pulse does the rest: see
//! `pulse/answers.rs`, and [`step`] for what follows a rule.

mod bound;
pub(super) mod step;
mod visits;

use core::fmt;
use core::hash::{Hash, Hasher};
use core::ops::Range;

pub use self::bound::{AtMost, Bound, Unbounded};
pub(crate) use self::step::{repeat_calls, visit_calls};
pub(crate) use self::visits::Mark;
pub use self::visits::Standing;
use self::visits::Visits;
use super::{State, Storage};
use crate::{Call, CallId, CallInfo, Context, IfCalls, Output, Protocol};

/// A call that has been neither answered nor cancelled.
#[derive(Clone)]
pub(crate) struct Outstanding<C, S> {
    pub id: CallId,
    pub owner: S,
    pub call: C,
    sending: Sending,
    /// Whether the observer has been told of it.
    is_shown: bool,
}

impl<C: Call, S: State> Outstanding<C, S> {
    fn is_cancelled_by_leaving(&self, left: &Range<usize>) -> bool {
        left.contains(&self.owner.index()) && !self.call.settles()
    }
}

/// Whether the host has a call.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Sending {
    /// Not yet, because the outbox was full.
    Unsent,
    Sent,
    /// It had, and may have lost it.
    ToRepeat,
}

/// Up to `B` calls `C`, in the order made, for up to `O` active states `S` that own some.
pub struct Calls<C, S, B: Bound, O: Bound> {
    list: B::List<Outstanding<C, S>>,
    visits: Visits<S, O>,
    /// The highest number that this machine has used, in any context.
    last: u64,
}

/// A call that an answer has ended, with all that it takes to undo that.
pub(super) struct Ended<C, S> {
    index: usize,
    outstanding: Outstanding<C, S>,
    mark: Option<Mark>,
}

impl<C, S: Copy> Ended<C, S> {
    pub fn owner(&self) -> S {
        self.outstanding.owner
    }
}

impl<C: Call, S: State, B: Bound, O: Bound> Calls<C, S, B, O> {
    /// Makes a call on behalf of `owner`.
    pub fn make<P: Protocol<Call = C>, V>(&mut self, owner: S, call: C, cx: &mut Context<P, V>) {
        let id = cx.next_call_id(self.last);
        self.last = id.number;
        let made = Outstanding { id, owner, call, sending: Sending::Unsent, is_shown: false };
        if self.list.push_back(made).is_err() {
            cx.overflow += 1;
            self.visits.set(owner, Some(Mark::Failed));
        }
        self.send(cx, |sending| sending == Sending::Unsent);
    }

    /// As `make`, in a step that leaves `owner` if it has an `heir`.
    pub fn make_unless_left<P: Protocol<Call = C>, V>(
        &mut self,
        (owner, heir): (S, Option<S>),
        call: C,
        cx: &mut Context<P, V>,
    ) {
        if heir.is_none() || call.settles() {
            self.make(heir.unwrap_or(owner), call, cx);
        }
    }

    /// Ends the visits to the states at the positions `left`, and cancels their calls that do not
    /// settle.
    #[inline]
    pub fn leave<P: Protocol<Call = C>, V>(&mut self, left: Range<usize>, cx: &mut Context<P, V>) {
        self.visits.forget(&left);
        if !self.is_empty() {
            self.cancel(cx, |it| it.is_cancelled_by_leaving(&left));
        }
    }

    /// How many calls [`leave`](Self::leave) would cancel.
    pub fn cancelled_by_leaving(&self, left: Range<usize>) -> usize {
        self.list.items().filter(|it| it.is_cancelled_by_leaving(&left)).count()
    }

    /// Gives `heir` the calls that have outlived their states.
    pub fn hand_over(&mut self, left: Range<usize>, heir: S) {
        self.list.for_each_mut(|it| {
            if left.contains(&it.owner.index()) {
                it.owner = heir;
            }
        });
    }

    /// How far the calls of `state` have come in its current visit.
    #[inline]
    pub(super) fn standing(&self, state: S) -> Standing {
        Standing::of(self.visits.get(state), self.list.items().any(|it| it.owner == state))
    }

    pub(super) fn forget_mark(&mut self, state: S) {
        self.visits.set(state, None);
    }

    pub(super) fn cancel_all<P: Protocol<Call = C>, V>(&mut self, cx: &mut Context<P, V>) {
        self.cancel(cx, |_| true);
    }

    /// How many calls are outstanding.
    #[inline]
    pub fn len(&self) -> usize {
        self.list.len()
    }

    /// Whether none is.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    /// The calls, in the order made.
    pub fn iter(&self) -> impl Iterator<Item = (CallId, &C)> {
        self.list.items().map(|it| (it.id, &it.call))
    }

    /// Has the next pulse put out every call again.
    pub(crate) fn repeat(&mut self) {
        self.list.for_each_mut(|it| {
            if it.sending == Sending::Sent {
                it.sending = Sending::ToRepeat;
            }
        });
    }

    /// Whether a call is still to be put out.
    #[inline]
    fn owes(&self) -> bool {
        self.list.items().any(|it| it.sending != Sending::Sent)
    }

    /// Puts out the calls that are `wanted`, for as long as they fit.
    fn send<P: Protocol<Call = C>, V>(
        &mut self,
        cx: &mut Context<P, V>,
        wanted: impl Fn(Sending) -> bool,
    ) {
        self.list.for_each_mut(|it| {
            if wanted(it.sending) && cx.free_room() > 0 {
                let info =
                    CallInfo::new(it.id, cx.address.machine, it.sending == Sending::ToRepeat);
                cx.put(Output::Call { info: IfCalls::certain(info), call: it.call.clone() });
                it.sending = Sending::Sent;
            }
        });
    }

    fn cancel<P: Protocol<Call = C>, V>(
        &mut self,
        cx: &mut Context<P, V>,
        wanted: impl Fn(&Outstanding<C, S>) -> bool,
    ) {
        let mut index = 0;
        while let Some(it) = self.list.get(index) {
            if !wanted(it) {
                index += 1;
                continue;
            }
            if it.sending != Sending::Unsent {
                cx.put(Output::Cancel(IfCalls::certain(it.id)));
            }
            if it.is_shown {
                _ = cx.cancelled.push_back(it.call.name());
            }
            self.list.remove(index);
        }
    }

    /// Ends the call `id`, unless an answer of this kind to it is stale.
    #[inline]
    pub(super) fn end(&mut self, id: CallId, kind: usize) -> Option<Ended<C, S>> {
        let index = self.list.items().position(|it| it.id == id && it.call.kind() == kind)?;
        let outstanding = self.list.remove(index)?;
        let mark = self.visits.get(outstanding.owner);
        self.visits.set(outstanding.owner, mark.or(Some(Mark::Answered)));
        Some(Ended { index, outstanding, mark })
    }

    /// Makes a call outstanding again, after a step that did nothing.
    pub(super) fn undo(&mut self, Ended { index, outstanding, mark }: Ended<C, S>) {
        self.visits.set(outstanding.owner, mark);
        let inserted = self.list.insert(index, outstanding).is_ok();
        debug_assert!(inserted, "a step that lacks room makes no call");
    }

    /// Notes that no rule took the answer that ended a call.
    pub(super) fn fail(&mut self, ended: &Ended<C, S>) {
        self.visits.set(ended.outstanding.owner, Some(Mark::Failed));
    }

    /// Each call with its owner, which is all that bears on what the machine will do with it.
    fn contents(&self) -> impl Iterator<Item = (usize, &C)> {
        self.list.items().map(|it| (it.owner.index(), &it.call))
    }
}

/// The type of an argument of a call.
#[diagnostic::on_unimplemented(
    message = "`{Self}` must be `Clone` to be an argument of a call",
    label = "this cannot be cloned",
    note = "a machine keeps each call until it ends, to make it again after a restart",
    note = "derive `Clone`, or share the value in an `Arc`"
)]
pub trait Argument {
    /// A clone.
    fn kept(&self) -> Self;
}

#[diagnostic::do_not_recommend]
impl<T: Clone> Argument for T {
    #[inline(always)]
    fn kept(&self) -> Self {
        self.clone()
    }
}

/// What snapshots need.
#[cfg(feature = "serde")]
impl<C: Call, S: State, B: Bound, O: Bound> Calls<C, S, B, O> {
    pub(crate) fn parts(
        &self,
    ) -> (u64, impl Iterator<Item = &Outstanding<C, S>>, impl Iterator<Item = (S, Mark)>) {
        (self.last, self.list.items(), self.visits.iter())
    }

    pub(crate) fn restore_last(&mut self, last: u64) {
        self.last = last;
    }

    /// Adds a call that is to be repeated, and tells whether there was room.
    pub(crate) fn restore_call(&mut self, id: CallId, owner: S, call: C) -> bool {
        let restored = Outstanding { id, owner, call, sending: Sending::ToRepeat, is_shown: true };
        self.list.push_back(restored).is_ok()
    }

    pub(crate) fn restore_mark(&mut self, state: S, mark: Mark) {
        self.visits.set(state, Some(mark));
    }
}

impl<C, S: State, B: Bound, O: Bound> Default for Calls<C, S, B, O> {
    fn default() -> Self {
        Self { list: Storage::new(), visits: Visits::new(), last: 0 }
    }
}

impl<C: Call, S: State, B: Bound, O: Bound> Clone for Calls<C, S, B, O> {
    fn clone(&self) -> Self {
        Self { list: self.list.cloned(), visits: self.visits.clone(), last: self.last }
    }
}

/// Ids are left out, so that a machine that calls for ever has finitely many states.
impl<C: Call + PartialEq, S: State, B: Bound, O: Bound> PartialEq for Calls<C, S, B, O> {
    fn eq(&self, other: &Self) -> bool {
        self.contents().eq(other.contents()) && self.visits.iter().eq(other.visits.iter())
    }
}

impl<C: Call + Eq, S: State, B: Bound, O: Bound> Eq for Calls<C, S, B, O> {}

impl<C: Call + Hash, S: State, B: Bound, O: Bound> Hash for Calls<C, S, B, O> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.contents().inspect(|call| call.hash(hasher)).count().hash(hasher);
        let marks = self.visits.iter().map(|(state, mark)| (state.index(), mark));
        marks.inspect(|mark| mark.hash(hasher)).count().hash(hasher);
    }
}

impl<C: Call, S: State, B: Bound, O: Bound> fmt::Debug for Calls<C, S, B, O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter().map(|(_, call)| call.name())).finish()
    }
}
