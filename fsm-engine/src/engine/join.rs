//! Finding the other inputs of a rule that waits for several.

use super::pulse::Spot;
use super::{Choice, Entry, JoinPart, Lane, QueueSlot, Rules};
use crate::{Context, Item};

/// The most inputs that one rule can join. The compiler holds scripts to it.
pub(super) const MOST_JOINED: usize = 8;

/// Where each input of a join is, in the order of its parts.
pub(super) type Partners = [Spot; MOST_JOINED];

/// The first join that `entry` completes, of `branch` and the joins that directly follow it.
pub(super) fn completed<M: Rules<I, S>, I: Item, S>(
    machine: &M,
    mut branch: usize,
    (spot, entry): (Spot, &Entry<I>),
    cx: &Context<M::Protocol, S>,
) -> Option<(usize, Partners)> {
    loop {
        if let Some(found) = partners(machine, branch, (spot, entry), cx) {
            return Some((branch, found));
        }
        match machine.select(machine.state(), &entry.item, branch + 1, entry.looked, cx) {
            Choice::Join(next) if next > branch => branch = next,
            _ => return None,
        }
    }
}

/// The oldest items that complete the join `branch` with `entry`, which is at `spot`.
///
/// Only items older than `entry` count, so that each combination is tried once.
fn partners<M: Rules<I, S>, I: Item, S>(
    machine: &M,
    branch: usize,
    (spot, entry): (Spot, &Entry<I>),
    cx: &Context<M::Protocol, S>,
) -> Option<Partners> {
    let parts = M::join(branch);
    let queue = machine.queue().get()?;
    let own_part = parts.iter().rposition(|part| part.kind == entry.item.kind())?;
    let (parked, delivered) = match spot {
        Spot::Queued(Lane::Parked, index) => (index, 0),
        Spot::Queued(Lane::Delivered, index) => (queue.len(Lane::Parked), index),
        _ => (queue.len(Lane::Parked), 0),
    };
    let older = |position: usize| {
        let (lane, index) = match position.checked_sub(parked) {
            None => (Lane::Parked, position),
            Some(index) => (Lane::Delivered, index),
        };
        queue.get(lane, index).map(|entry| (Spot::Queued(lane, index), entry))
    };
    let fits = |part: &JoinPart, position: &usize| {
        older(*position).is_some_and(|(_, entry)| {
            entry.item.kind() == part.kind && !(part.look && entry.looked)
        })
    };
    let count = parked + delivered;
    let others = || parts.iter().enumerate().filter(|&(index, _)| index != own_part);
    let is_missing = |part: &JoinPart| delivered == 0 && !queue.may_have_parked(part.kind);
    if others().any(|(_, part)| is_missing(part))
        || !others().all(|(_, part)| (0..count).any(|position| fits(part, &position)))
    {
        return None;
    }

    // An odometer over the parts: `next[depth]` is where that part's search goes on.
    let mut spots = [spot; MOST_JOINED];
    let mut items = [&entry.item; MOST_JOINED];
    let mut next = [0; MOST_JOINED];
    let mut depth = 0;
    loop {
        let Some(part) = parts.get(depth) else {
            if machine.guard(branch, &items[..parts.len()], cx) {
                return Some(spots);
            }
            depth -= 1;
            continue;
        };
        let found = if depth == own_part {
            (next[depth] == 0).then_some(0)
        } else {
            let twin = (0..depth).rev().find(|&earlier| parts[earlier].kind == part.kind);
            let start = next[depth].max(twin.map_or(0, |twin| next[twin]));
            (start..count).find(|position| fits(part, position))
        };
        let Some(position) = found else {
            next[depth] = 0;
            depth = depth.checked_sub(1)?;
            continue;
        };
        if depth != own_part {
            let (spot, entry) = older(position)?;
            (spots[depth], items[depth]) = (spot, &entry.item);
        }
        next[depth] = position + 1;
        depth += 1;
    }
}
