//! Child machines, which live inside their parent and belong to one of its states.
//!
//! A [`Brood`] holds the children of one script. A parent has a chain of those, `(A, (B, ()))`, and
//! the pulse sees that through [`Children`] and [`Running`]. A child is run by the same pulse as any
//! machine, on its parent's context.

mod brood;
mod chain;
mod explored;
mod index;
mod running;

use core::hash::Hasher;
use core::ops::Range;

pub use self::brood::Brood;
pub use self::index::Roomy;
pub(super) use self::running::{abandon_all, is_for_parent};
use super::{Definition, Standing, State};
use crate::inspect::VisitChild;
use crate::{CallId, Cause, Context, Delivery, Error, Host, InputOf, Protocol, Time};

/// A script that another spawns.
pub trait Child: Definition {
    /// Its position in the protocol.
    const SCRIPT_INDEX: usize;
    /// Whether it has only one way to finish, so that its parent needs no rule for that.
    const HAS_ONE_END: bool;

    /// Feeds its key to `hasher`, and tells whether it has one.
    #[inline]
    fn hash_key(&self, _hasher: &mut impl Hasher) -> bool {
        false
    }

    /// Whether `input` carries its key.
    #[inline]
    fn has_key_in(&self, _input: &InputOf<Self::Protocol>) -> bool {
        false
    }

    /// Whether both have the same key.
    #[inline]
    fn has_key_of(&self, _other: &Self) -> bool {
        false
    }
}

/// A script that spawns children of the script `C`.
#[diagnostic::on_unimplemented(message = "`{Self}` never spawns `{C}`")]
pub trait ParentOf<C> {
    /// The live ones.
    fn all<'a>(&'a self) -> impl Iterator<Item = &'a C>
    where
        C: 'a;
}

/// What brings input to one child, or to a child inside it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Claim {
    /// The number of an outstanding call.
    Call(u64),
    /// What tells a child's address from that of the machine at the top.
    Tag(u32),
}

/// The children of a machine of protocol `P` whose states are `O`, as far as they can be asked
/// without running them.
pub trait Children<P: Protocol, O: State> {
    /// Whether the script spawns any.
    const EXIST: bool;

    /// The earliest of their timers.
    fn next_timer(&self) -> Option<Time>;

    /// Whether a pulse of one may do something before its next timer.
    fn polls(&self) -> bool;

    /// Whether one is owed a pulse, or has ended and awaits its parent's rule.
    fn is_owed(&self) -> bool;

    /// Gives a turn in this pulse to each that polls.
    fn wake(&mut self);

    /// Whether one has a turn, or has a timer due at `until`, or has ended.
    fn has_work(&self, until: Time, now: Time) -> bool;

    /// The script of the next that awaits its parent's rule.
    fn ended_script(&self) -> Option<usize>;

    /// Drops that one, for which no rule has fired. That is a failure if it had several ways to
    /// finish, or if the parent `has_rules` for it.
    fn give_up(&mut self, has_rules: bool) -> Option<Cause<P::Error>>;

    /// Why a `Spawn` has failed since this was last asked.
    fn take_failure(&mut self) -> Option<Cause<P::Error>>;

    /// How far those of `owner` have come in its current visit.
    fn standing(&self, owner: O) -> Standing;

    /// Keeps `Done` from holding for `owner` until another has ended.
    fn use_up_done(&mut self, owner: O);

    /// Visits all that brings input to one of them.
    fn claims(&self, visit: &mut dyn FnMut(Claim));

    /// Whether one of them has this claim.
    fn has_claim(&self, claim: Claim) -> bool;

    /// Visits their outstanding calls.
    fn calls(&self, visit: &mut dyn FnMut(CallId, &P::Call));

    /// Has the next pulse put those out again.
    fn repeat_calls(&mut self);
}

/// What became of an item that was offered to children.
pub enum Offered<I, E> {
    /// One took it, or failed on it.
    Taken(Result<(), Error<I, E>>),
    /// It is for the parent.
    Passed(I),
}

/// Runs children on items `I` and shared variables `S`.
pub trait Running<I, P: Protocol, O: State, S>: Children<P, O> {
    /// Gives `item` to the children that it is for.
    fn offer(&mut self, item: (I, Delivery), host: &mut impl Host<P, S>) -> Offered<I, P::Error>;

    /// The name of the rule by which one would take `item`.
    fn rule_for(&self, item: &I, cx: &Context<P, S>) -> Option<&'static str>;

    /// Pulses the one whose timer is first due by `until`, or else one that has a turn.
    fn pulse_next(
        &mut self,
        until: Time,
        host: &mut impl Host<P, S>,
    ) -> Option<Result<(), Error<I, P::Error>>>;

    /// Takes out an item that waits in one of them, for a machine that will not run again.
    fn take_waiting(&mut self) -> Option<InputOf<P>>;

    /// Ends those of the states at the positions `left`, the newest first.
    fn leave(&mut self, left: Range<usize>, cx: &mut Context<P, S>);

    /// Shows the explorer each live one.
    fn inspect(&mut self, visit: VisitChild<'_, P, S>);
}
