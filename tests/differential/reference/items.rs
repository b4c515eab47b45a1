//! Raised, parked and delivered items.

use fsm_runtime::Reason;

use super::{Candidate, Reference};
use crate::script::{FILTERED, Guard, Kind, PARKED, Pattern, QUEUE, Storage, Trigger};
use crate::world::{Item, joint, matched, tag};

/// An item that the machine holds.
#[derive(Clone, Copy)]
pub struct Held {
    item: Item,
    looked_at: bool,
    /// For a parked item, whether anything has changed since it was last offered.
    pub is_due: bool,
}

impl Held {
    pub fn new(item: Item) -> Self {
        Self { item, looked_at: false, is_due: false }
    }
}

#[derive(Clone, Copy)]
enum Place {
    Raised,
    Parked(usize),
    Delivered,
}

enum Choice<'a> {
    Take(Candidate<'a>, u32),
    Look(Candidate<'a>, u32),
    /// With the positions of the partners among the parked items.
    Join(Candidate<'a>, u32, Vec<usize>),
    Defer,
    /// For the other inputs of a join.
    Wait,
    HandBack(Reason),
}

impl<'a> Reference<'a> {
    pub(super) fn deliver(&mut self, item: Item) {
        if self.is_finished() {
            self.hand_back(item, Reason::Finished);
        } else if self.script.has_filter && item.kind == FILTERED && item.id.is_multiple_of(3) {
            self.hand_back(item, Reason::Filtered);
        } else if self.script.storage == Storage::Bounded && self.delivered.len() == QUEUE {
            self.hand_back(item, Reason::Full);
        } else {
            self.delivered.push_back(Held::new(item));
        }
    }

    /// Has every parked item offered again, whether or not that could matter.
    pub(super) fn recall(&mut self) {
        self.parked.iter_mut().for_each(|held| held.is_due = true);
    }

    pub(super) fn offer_raised(&mut self) -> bool {
        self.raised.front().copied().map(|held| self.offer(held, Place::Raised)).is_some()
    }

    pub(super) fn offer_waiting(&mut self) -> bool {
        let parked = self.parked.iter().position(|held| held.is_due);
        let parked = parked.map(|index| (self.parked[index], Place::Parked(index)));
        let next = parked.or(self.delivered.front().map(|&held| (held, Place::Delivered)));
        next.map(|(held, place)| self.offer(held, place)).is_some()
    }

    pub(super) fn hand_back_all(&mut self) {
        let all =
            self.raised.drain(..).chain(self.parked.drain(..)).chain(self.delivered.drain(..));
        for held in all.filter(|held| !held.looked_at).collect::<Vec<_>>() {
            self.hand_back(held.item, Reason::Finished);
        }
    }

    /// Offers an item that cannot wait, and tells whether a rule took it.
    pub(super) fn take_now(&mut self, item: Item) -> bool {
        match self.choose(Held::new(item), &[]) {
            Choice::Take(candidate, id) => return self.fire(candidate, id, Some(item)),
            Choice::HandBack(reason) => self.hand_back(item, reason),
            _ => unreachable!("no rule looks at an answer or parks it"),
        }
        false
    }

    fn offer(&mut self, held: Held, place: Place) {
        let older = if let Place::Parked(index) = place { index } else { self.parked.len() };
        match self.choose(held, &self.parked[..older]) {
            Choice::Take(candidate, id) => {
                self.remove(place);
                self.fire(candidate, id, Some(held.item));
            }
            Choice::Look(candidate, id) => {
                self.held_at(place).looked_at = true;
                if !self.fire(candidate, id, Some(held.item)) {
                    self.remove(place);
                }
            }
            Choice::Join(candidate, id, mut partners) => {
                self.remove(place);
                if self.fire(candidate, id, Some(held.item)) {
                    partners.sort_unstable();
                    partners.into_iter().rev().for_each(|it| _ = self.parked.remove(it));
                }
            }
            Choice::Defer => self.park(held, place),
            Choice::Wait => {
                self.pass_over();
                self.park(held, place);
            }
            Choice::HandBack(reason) => self.turn_away(held, place, reason),
        }
    }

    fn park(&mut self, held: Held, place: Place) {
        if let Place::Parked(index) = place {
            self.parked[index].is_due = false;
            self.pass_over();
        } else if self.script.storage == Storage::Bounded && self.parked.len() == PARKED {
            self.turn_away(held, place, Reason::Full);
        } else {
            self.remove(place);
            self.parked.push(held);
            // From now on it comes back through the context, like any that is queued.
            self.own.take_if(|own| *own == held.item.id);
        }
    }

    /// What the first rule that wants `held` does with it. A join that it does not complete parks
    /// it, unless the next rule that wants it is a join too.
    fn choose(&self, held: Held, older: &[Held]) -> Choice<'a> {
        let Item { kind, id } = held.item;
        let mut otherwise = Choice::HandBack(Reason::Unhandled);
        for candidate in self.candidates() {
            let seen = if candidate.rule.sees_its_item() { id } else { 0 };
            for &trigger in &candidate.rule.triggers {
                let choice = match trigger {
                    _ if trigger.takes(kind) && candidate.rule.defers => Choice::Defer,
                    _ if trigger.takes(kind) => Choice::Take(candidate, seen),
                    Trigger::Look(it) if it == kind && !held.looked_at => {
                        Choice::Look(candidate, seen)
                    }
                    Trigger::Join(..) if trigger.joined().contains(&kind) => {
                        match self.complete(candidate, &trigger.joined(), held.item, older) {
                            Some(join) => return join,
                            None => otherwise = Choice::Wait,
                        }
                        continue;
                    }
                    _ => continue,
                };
                let fits = match (trigger, candidate.rule.pattern) {
                    (Trigger::TakeLike(_), _) | (_, Pattern::Any) => true,
                    (_, Pattern::Zero) => tag(id) == 0,
                    (_, Pattern::NonZero) => tag(id) != 0,
                };
                match (&otherwise, fits && self.holds(candidate, seen)) {
                    (Choice::Wait, true) => return otherwise,
                    (Choice::Wait, false) => {}
                    (_, true) => return choice,
                    (_, false) => otherwise = Choice::HandBack(Reason::Refused),
                }
            }
        }
        otherwise
    }

    /// The join of `item` with the oldest partners for which the guard holds. Inputs of one kind
    /// get their items in the order of arrival.
    fn complete(
        &self,
        candidate: Candidate<'a>,
        kinds: &[Kind],
        item: Item,
        older: &[Held],
    ) -> Option<Choice<'a>> {
        let items: Vec<_> = older.iter().map(|held| held.item).chain([item]).collect();
        let mut sets = vec![Vec::<usize>::new()];
        for &kind in kinds {
            let longer = sets.iter().flat_map(|set| {
                let twin = set.iter().rfind(|&&it| items[it].kind == kind);
                let next =
                    (twin.map_or(0, |it| it + 1)..items.len()).filter(|&it| items[it].kind == kind);
                next.map(|position| [&set[..], &[position]].concat())
            });
            sets = longer.collect();
        }
        let Candidate { number, rule, .. } = candidate;
        sets.into_iter().filter(|set| set.contains(&older.len())).find_map(|mut set| {
            let ids: Vec<_> = set.iter().map(|&position| items[position].id).collect();
            let id = joint(ids.iter().copied());
            let fits = rule.equal_tags.windows(2).all(|it| tag(ids[it[0]]) == tag(ids[it[1]]))
                && rule.guards.iter().all(|guard| match *guard {
                    Guard::Matched(one, two) => matched(number, ids[one], ids[two]),
                    _ => true,
                })
                && self.holds(candidate, id);
            set.retain(|&position| position < older.len());
            fits.then_some(Choice::Join(candidate, id, set))
        })
    }

    /// An item that a rule has looked at counts as handled, and does not come back.
    fn turn_away(&mut self, held: Held, place: Place, reason: Reason) {
        self.remove(place);
        self.pass_over();
        if !held.looked_at {
            self.hand_back(held.item, reason);
        }
    }

    fn held_at(&mut self, place: Place) -> &mut Held {
        match place {
            Place::Raised => &mut self.raised[0],
            Place::Parked(index) => &mut self.parked[index],
            Place::Delivered => &mut self.delivered[0],
        }
    }

    fn remove(&mut self, place: Place) {
        match place {
            Place::Raised => _ = self.raised.pop_front(),
            Place::Parked(index) => _ = self.parked.remove(index),
            Place::Delivered => _ = self.delivered.pop_front(),
        }
    }
}
