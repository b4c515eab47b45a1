//! Which scripts have a use for input that names no machine.

use fsm_engine::__private::Interest;
use fsm_engine::{Coordinated, Input, InputOf, Item};

use super::DeadReason;
use super::keys::carries_key;
use super::step::Declined;

/// The scripts that have a use for input of this kind.
#[inline(always)]
pub(super) fn interests<P: Coordinated>(kind: usize) -> impl Iterator<Item = (usize, Interest)> {
    let all = (0..P::SCRIPTS.len()).map(move |script| (script, P::interest(script, kind)));
    all.filter(|(_, interest)| interest.listens || interest.starts)
}

/// What a script makes of this very input, whose key may be `None`.
#[inline(always)]
pub(super) fn interest_in<P: Coordinated>(script: usize, input: &InputOf<P>) -> Interest {
    let interest = P::interest(script, input.kind());
    let keyed = interest.keyed && carries_key::<P>(script, input);
    Interest { keyed, listens: interest.listens && (keyed || !interest.needs_key), ..interest }
}

/// The scripts that have a use for this very input.
#[inline(always)]
pub(super) fn interests_in<P: Coordinated>(
    input: &InputOf<P>,
) -> impl Iterator<Item = (usize, Interest)> {
    let all = (0..P::SCRIPTS.len()).map(|script| (script, interest_in::<P>(script, input)));
    all.filter(|(_, interest)| interest.listens || interest.starts)
}

/// Whether more than one machine may take it. A message has one taker, unless it is broadcast.
#[inline(always)]
pub(super) fn has_many_takers<P: Coordinated>(input: &InputOf<P>) -> bool {
    let mut interested = interests_in::<P>(input);
    let Some((_, first)) = interested.next() else { return false };
    (matches!(input, Input::Event(_)) || first.is_broadcast)
        && ((first.listens && !first.keyed) || interested.next().is_some())
}

/// Tells a missing key from a lack of listeners.
#[cold]
pub(super) fn blame_missing_key<P: Coordinated>(declined: Declined<P>) -> Declined<P> {
    let item = &declined.item;
    let lacks_key = |(script, it): (_, Interest)| it.needs_key && !carries_key::<P>(script, item);
    match declined.reason == DeadReason::NoTaker && interests::<P>(item.kind()).any(lacks_key) {
        true => Declined { reason: DeadReason::NoKey, ..declined },
        false => declined,
    }
}

/// Whether any input may be offered to all the machines of a script.
pub(super) fn listens_without_key<P: Coordinated>(script: usize) -> bool {
    let mut interests = (0..P::INTERESTS[script].len()).map(|kind| P::interest(script, kind));
    interests.any(|interest| interest.listens && !interest.needs_key)
}
