//! Raised, parked and delivered items.

use std::collections::BTreeSet;

use fsm_runtime::Reason;

use super::step::Pick;
use super::{Branch, Case, Reference};
use crate::script::{FILTERED, MESSAGE, PARKED, Pattern, QUEUE, StateId, Storage, Trigger};
use crate::world::{Item, Step, note, tag};

/// An item that the machine holds.
#[derive(Clone, Copy)]
pub struct Held {
    pub item: Item,
    looked_at: bool,
    /// For a parked item, whether anything has changed since it was last offered.
    pub is_due: bool,
}

impl Held {
    pub fn new(item: Item) -> Self {
        Self { item, looked_at: false, is_due: false }
    }

    fn is_wanted_by(self, Branch { rule, trigger, .. }: Branch<'_>) -> bool {
        match trigger {
            Trigger::Look(kind) => kind == self.item.kind && !self.looked_at,
            Trigger::Join => rule.joined.contains(&self.item.kind),
            Trigger::Take(kind) => kind == self.item.kind,
            Trigger::TakeLike(kind) => kind.cmp(&MESSAGE) == self.item.kind.cmp(&MESSAGE),
            _ => false,
        }
    }
}

#[derive(Clone, Copy)]
pub enum Place {
    Raised(usize),
    Parked(usize),
    Delivered(usize),
}

/// What some leaves make of an item.
#[derive(Default)]
struct Choices<'a> {
    picks: Vec<Pick<'a>>,
    defers: bool,
    /// For the other inputs of a join.
    waits: bool,
    refuses: bool,
}

impl Choices<'_> {
    fn reason(&self) -> Reason {
        if self.refuses { Reason::Refused } else { Reason::Unhandled }
    }
}

impl<'a> Reference<'a> {
    pub(super) fn deliver(&mut self, item: Item) {
        if self.is_finished {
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
        (!self.raised.is_empty()).then(|| self.offer(Place::Raised(0))).is_some()
    }

    pub(super) fn offer_waiting(&mut self) -> bool {
        let parked = self.parked.iter().position(|held| held.is_due).map(Place::Parked);
        let delivered = self.delivered.front().map(|_| Place::Delivered(0));
        parked.or(delivered).map(|place| self.offer(place)).is_some()
    }

    pub(super) fn hand_back_all(&mut self) {
        let all =
            self.raised.drain(..).chain(self.parked.drain(..)).chain(self.delivered.drain(..));
        for held in all.filter(|held| !held.looked_at).collect::<Vec<_>>() {
            self.hand_back(held.item, Reason::Finished);
        }
    }

    /// `event_received` and `message_received`. The caller's own item is not in the queue.
    pub(super) fn fetch(&mut self) {
        let is_wanted = |held: &Held| {
            Some(held.item.kind) == self.script.fetched && Some(held.item.id) != self.own
        };
        let parked = self.parked.iter().position(is_wanted).map(Place::Parked);
        if let Some(place) =
            parked.or(self.delivered.iter().position(is_wanted).map(Place::Delivered))
        {
            note(Step::Fetched { id: self.remove(place).item.id });
            self.meets(Case::ItemFetched, true);
        }
    }

    /// Offers an answer to the leaves in `owner`, and tells whether a rule took it.
    pub(super) fn take_now(&mut self, item: Item, owner: StateId) -> bool {
        let leaves = self.leaves(Some(owner));
        self.meets(Case::AnswerForSomeRegions, leaves != self.leaves(None));
        let choices = self.choose(Held::new(item), &[], leaves);
        if choices.picks.is_empty() {
            self.hand_back(item, choices.reason());
            return false;
        }
        let step = self.resolve(choices.picks, None);
        self.attempt(&step, Some(item)).then(|| self.carry_out(&step)).is_some()
    }

    fn offer(&mut self, place: Place) {
        let older = if let Place::Parked(index) = place { index } else { self.parked.len() };
        let choices = self.choose(self.held(place), &self.parked[..older], self.leaves(None));
        let parks = choices.defers || choices.waits;
        if !choices.picks.is_empty() {
            self.meets(Case::ParkingDropped, parks);
            let step = self.resolve(choices.picks, None);
            self.fire_for(place, &step);
        } else if parks {
            choices.waits.then(|| self.pass_over());
            self.park(place);
        } else {
            self.turn_away(place, choices.reason());
        }
    }

    /// The item stays only if all the rules look at it, and none fails.
    pub(super) fn fire_for(&mut self, place: Place, step: &[Pick<'a>]) {
        let looks = step.iter().filter(|it| matches!(it.branch.trigger, Trigger::Look(_))).count();
        let has_succeeded = self.attempt(step, Some(self.held(place).item));
        if has_succeeded && looks == step.len() {
            self.held_mut(place).looked_at = true;
        } else {
            self.remove(place);
        }
        if has_succeeded {
            let partners: BTreeSet<_> = step.iter().flat_map(|pick| &pick.partners).collect();
            self.meets(Case::LookBesideTake, 0 < looks && looks < step.len());
            self.meets(Case::JoinBesideAnotherRule, !partners.is_empty() && step.len() > 1);
            self.meets(Case::JoinOfFourOrMore, step.iter().any(|pick| pick.partners.len() > 2));
            partners.into_iter().rev().for_each(|&position| _ = self.parked.remove(position));
            self.carry_out(step);
        }
    }

    fn park(&mut self, place: Place) {
        if let Place::Parked(index) = place {
            self.parked[index].is_due = false;
            self.pass_over();
        } else if self.script.storage == Storage::Bounded && self.parked.len() == PARKED {
            self.turn_away(place, Reason::Full);
        } else {
            let held = self.remove(place);
            self.parked.push(held);
            // From now on it comes back through the context, like any that is queued.
            self.own.take_if(|own| *own == held.item.id);
        }
    }

    /// In each leaf, the first rule that wants `held` decides. A join that it does not complete
    /// parks it, unless the next rule that wants it is a join too.
    fn choose(&self, held: Held, older: &[Held], leaves: Vec<StateId>) -> Choices<'a> {
        let mut choices = Choices::default();
        let wanting: Vec<_> = self.applicable().filter(|&it| held.is_wanted_by(it)).collect();
        for leaf in leaves {
            let mut waits = false;
            for &branch in wanting.iter().filter(|&&branch| self.covers(branch, leaf)) {
                let is_join = branch.trigger == Trigger::Join;
                let pick = match is_join {
                    true => self.complete(branch, held.item, older),
                    false => self.accept(branch, held.item),
                };
                match pick {
                    None if is_join => waits = true,
                    None => choices.refuses = true,
                    Some(_) if waits && !is_join => break,
                    Some(pick) => {
                        choices.defers |= branch.rule.defers;
                        choices.picks.extend(Some(pick).filter(|_| !branch.rule.defers));
                        waits = false;
                        break;
                    }
                }
            }
            choices.waits |= waits;
        }
        choices
    }

    /// All the rules that would take the item at `place`, or look at it.
    pub(super) fn picks_for(&self, place: Place) -> Vec<Pick<'a>> {
        let held = self.held(place);
        let wanting = self.applicable().filter(|&branch| held.is_wanted_by(branch));
        wanting.filter_map(|branch| self.accept(branch, held.item)).collect()
    }

    fn accept(&self, branch: Branch<'a>, item: Item) -> Option<Pick<'a>> {
        let fits = match (branch.trigger, branch.rule.pattern) {
            (Trigger::TakeLike(_), _) | (_, Pattern::Any) => true,
            (_, Pattern::Zero) => tag(item.id) == 0,
            (_, Pattern::NonZero) => tag(item.id) != 0,
        };
        let id = if branch.rule.sees_its_item() { item.id } else { 0 };
        (fits && self.holds(branch, id)).then(|| Pick { id, ..Pick::bare(branch) })
    }

    /// An item that a rule has looked at counts as handled, and does not come back.
    fn turn_away(&mut self, place: Place, reason: Reason) {
        let held = self.remove(place);
        self.pass_over();
        if !held.looked_at {
            self.hand_back(held.item, reason);
        }
    }

    fn held(&self, place: Place) -> Held {
        match place {
            Place::Raised(index) => self.raised[index],
            Place::Parked(index) => self.parked[index],
            Place::Delivered(index) => self.delivered[index],
        }
    }

    fn held_mut(&mut self, place: Place) -> &mut Held {
        match place {
            Place::Raised(index) => &mut self.raised[index],
            Place::Parked(index) => &mut self.parked[index],
            Place::Delivered(index) => &mut self.delivered[index],
        }
    }

    fn remove(&mut self, place: Place) -> Held {
        match place {
            Place::Raised(index) => self.raised.remove(index).unwrap(),
            Place::Parked(index) => self.parked.remove(index),
            Place::Delivered(index) => self.delivered.remove(index).unwrap(),
        }
    }
}
