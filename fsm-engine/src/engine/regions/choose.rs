//! Letting each active leaf pick a rule, and making one step of the picks.

use super::{Picks, Regions, Slots, each_slot, holds};
use crate::engine::active::{Active, Offer, next_enabled};
use crate::engine::join::{Incomplete, MOST_IN_A_STEP, Partners, partners_for};
use crate::engine::pulse::Spot;
use crate::engine::{Choice, Definition, Entry, Idle, Rules, State, Step};
use crate::{Context, Item};

/// The leaves on their way to a pick.
struct Picking<S, const N: usize> {
    active: Regions<S, N>,
    /// The leaves that have none yet.
    waiting: Slots,
    picks: Picks<N>,
    /// What is left to say if there is no pick but a `Defer`, or none at all.
    otherwise: Choice,
}

impl<S: State<Active = Regions<S, N>>, const N: usize> Picking<S, N> {
    /// For the active leaves, or those of them that are `within` a state.
    #[inline(always)]
    fn new<M: Definition<State = S>>(active: Regions<S, N>, within: Option<S>) -> Self {
        let mut waiting = 0;
        if !M::facts(active).is_final {
            each_slot::<N>(
                #[inline(always)]
                |slot| {
                    let is_within = |state: S| holds::<S>(state.index(), active[slot].index());
                    let waits = active.is_leaf(slot) && within.is_none_or(is_within);
                    waiting |= Slots::from(waits) << slot;
                },
            );
        }
        Self { active, waiting, picks: Picks::EMPTY, otherwise: Choice::Unhandled }
    }

    /// Makes `choice`, of the tip in `slot`, the pick of all the leaves there.
    fn prefer(mut self, slot: usize, choice: Choice) -> Self {
        let leaves = self.waiting & (self.active.below(slot) | 1 << slot);
        self.picks.preferred = leaves & leaves.wrapping_neg();
        self.note(leaves.trailing_zeros() as usize, leaves, choice);
        self
    }

    /// Asks the tips what `select` says: for urgent rules first, and each time from the inside out.
    #[inline(always)]
    fn run<M: Definition>(mut self, select: impl Fn((usize, S)) -> Choice) -> Self {
        if M::URGENT > 0 {
            let mut said = [None; N];
            let mut once = |tip: (usize, S)| *said[tip.0].get_or_insert_with(|| select(tip));
            let is_urgent = |choice: &Choice| choice.step().is_some_and(|it| it < M::URGENT);
            self.ask(|tip| Some(once(tip)).filter(is_urgent).unwrap_or(Choice::Unhandled));
            self.ask(once);
        } else {
            self.ask(select);
        }
        self
    }

    #[inline(always)]
    fn ask(&mut self, mut select: impl FnMut((usize, S)) -> Choice) {
        each_slot::<N>(
            #[inline(always)]
            |slot| {
                if self.waiting >> slot & 1 == 1 {
                    self.note(slot, 1 << slot, select((slot, self.active[slot])));
                }
            },
        );
        each_slot::<N>(
            #[inline(always)]
            |turn| {
                let slot = N - 1 - turn;
                let leaves = self.waiting & self.active.below(slot);
                if leaves != 0 {
                    let choice = select((slot, self.active[slot]));
                    self.note(leaves.trailing_zeros() as usize, leaves, choice);
                }
            },
        );
    }

    /// Notes what these `leaves` make of the item. `first` is the first of them.
    #[inline(always)]
    fn note(&mut self, first: usize, leaves: Slots, choice: Choice) {
        match choice {
            Choice::Unhandled => return,
            Choice::Refused if self.otherwise != Choice::Unhandled => return,
            Choice::Refused => return self.otherwise = choice,
            Choice::Defer(_) if matches!(self.otherwise, Choice::Defer(_)) => {}
            Choice::Defer(_) => self.otherwise = choice,
            Choice::Take(branch) => {
                self.picks.set(first, branch);
                self.picks.taking |= 1 << first;
            }
            Choice::Look(branch) => {
                self.picks.set(first, branch);
                self.picks.borrowing |= 1 << first;
            }
            // Each leaf holds it for now, as each may go on to another if it is not complete.
            Choice::Join(branch) => {
                (first..N)
                    .filter(|it| leaves >> it & 1 == 1)
                    .for_each(|it| self.picks.set(it, branch));
                self.picks.joining |= leaves;
            }
            Choice::Glance(branch) => self.picks.set(first, branch),
        }
        self.waiting &= !leaves;
    }

    /// The conflicts of a step with joins wait until it is known which of those are complete.
    #[inline(always)]
    fn finish<M: Definition<State = S>>(mut self) -> Choice<Picks<N>> {
        if self.picks.is_empty() {
            return self.otherwise.map(Picks::of);
        }
        if M::USES.parking && self.picks.joining != 0 {
            return Choice::Join(self.picks);
        }
        self.picks.settle::<M, S>(self.active);
        if M::USES.looks { self.picks.choice() } else { Choice::Take(self.picks) }
    }
}

impl<T: State<Active = Self>, const N: usize> Regions<T, N> {
    /// The next rule for the leaf in `slot`, of those that `select` gives for the tips, if it is a join.
    fn next_join(self, slot: usize, select: impl Fn((usize, T)) -> Choice) -> Option<usize> {
        let around = (0..=slot).filter(|&tip| tip == slot || self.below(tip) >> slot & 1 == 1);
        let choices = around.map(|tip| select((tip, self[tip]))).filter(|it| it.step().is_some());
        if let Choice::Join(branch) = choices.min_by_key(|it| it.step())? {
            Some(branch)
        } else {
            None
        }
    }

    /// Position 0 is for the step that a pulse would take. Each enabled branch that is not in it
    /// has the position after its number, for the step in which it is preferred.
    fn list<M: Definition<State = T>>(
        self,
        mut from: usize,
        next: impl Fn((usize, T), usize) -> Option<(usize, Choice)>,
        finish: impl Fn(Picking<T, N>) -> Option<Choice<Picks<N>>>,
    ) -> Option<(usize, Choice<Picks<N>>)> {
        let picking = || Picking::new::<M>(self, None);
        let usual = finish(picking());
        if from == 0 {
            return Some((0, usual?));
        }
        let usual = usual?.step()?;
        loop {
            let tips = (0..N).filter(|&slot| self.is_used(slot));
            let found = tips.filter_map(|slot| Some((slot, next((slot, self[slot]), from - 1)?)));
            let (slot, (branch, choice)) = found.min_by_key(|(_, (branch, _))| *branch)?;
            let is_same =
                |it| it == branch || M::twin(it).is_some_and(|it| M::twin(branch) == Some(it));
            let is_new = !usual.branches().any(is_same);
            if is_new && !matches!(choice, Choice::Defer(_)) {
                return Some((branch + 1, finish(picking().prefer(slot, choice))?));
            }
            from = branch + 2;
        }
    }
}

impl<T: State<Active = Self>, const N: usize> Active for Regions<T, N> {
    type State = T;
    type Tip = (usize, T);
    type Step = Picks<N>;
    type Leaves = [u16; N];

    const SLOTS: usize = N;

    #[inline(always)]
    fn from_slots(state: impl FnMut(usize) -> T) -> Self {
        Self(core::array::from_fn(state))
    }

    #[inline(always)]
    fn slots(&self) -> &[T] {
        &self.0
    }

    #[inline(always)]
    fn is_leaf(self, slot: usize) -> bool {
        self.holds_leaf(slot)
    }

    fn leaf_in(self, state: Option<usize>) -> T {
        let is_inside = |leaf: &T| state.is_none_or(|state| holds::<T>(state, leaf.index()));
        self.leaves().find(is_inside).unwrap_or(self[0])
    }

    #[inline(always)]
    fn choose<M: Rules<I, S, State = T>, I, S>(
        self,
        machine: &M,
        Offer { item, looked, within }: Offer<'_, I, T>,
        cx: &Context<M::Protocol, S>,
    ) -> Choice<Picks<N>> {
        let picking = Picking::new::<M>(self, within).run::<M>(
            #[inline(always)]
            |tip| machine.select(tip, item, 0, looked, cx),
        );
        picking.finish::<M>()
    }

    #[inline(always)]
    fn choose_idle<M: Rules<I, S, State = T>, I, S>(
        self,
        machine: &M,
        rules: Idle,
        cx: &Context<M::Protocol, S>,
    ) -> Option<Picks<N>> {
        if !rules.finished && !M::facts(self).polls && !machine.holds_done() {
            return None;
        }
        let select = |tip| taken(machine.select_idle(tip, rules, 0, cx));
        Picking::new::<M>(self, None).run::<M>(select).finish::<M>().step()
    }

    fn complete<M: Rules<I, S, State = T>, I: Item, S, const K: usize>(
        self,
        machine: &M,
        mut picks: Picks<N>,
        trigger @ (spot, entry): (Spot, &Entry<I>),
        cx: &Context<M::Protocol, S>,
    ) -> Result<(Picks<N>, Partners<K>), Incomplete> {
        let (mut found, mut memos) = ([None; N], 0);
        // In the order of the branches, so that each is tried once for all the leaves that reach it.
        let mut from = 0;
        while let Some((branch, first)) = picks.first_join(from) {
            from = branch + 1;
            let partners = partners_for(machine, branch, trigger, cx);
            found[first] = partners.map_err(|incomplete| memos |= incomplete.memos).ok();
            let select = |tip| machine.select(tip, &entry.item, from, entry.looked, cx);
            for slot in first..N {
                if picks.get(slot) != Some(branch) || found[slot].is_some() {
                    continue;
                }
                let next = found[first].is_none().then(|| self.next_join(slot, select)).flatten();
                match next.filter(|&next| next > branch) {
                    Some(next) => picks.set(slot, next),
                    None => picks.remove(slot),
                }
            }
        }
        if picks.is_empty() {
            return Err(Incomplete { memos });
        }
        picks.settle::<M, T>(self);

        let mut partners = Partners::NONE;
        for (slot, found) in found.into_iter().enumerate() {
            let Some(branch) = picks.get(slot) else { continue };
            let Some(spots) = found else {
                picks.place(slot, 0, partners.share(spot, picks.taking >> slot & 1 == 0));
                continue;
            };
            for (index, part) in M::join(branch).parts.iter().enumerate() {
                picks.place(slot, index, partners.share(spots[index], part.look));
            }
        }
        Ok((picks, partners))
    }

    fn listed<M: Rules<I, S, State = T>, I: Item, S>(
        self,
        machine: &M,
        trigger @ (_, entry): (Spot, &Entry<I>),
        from: usize,
        cx: &Context<M::Protocol, S>,
    ) -> Option<(usize, Choice<Picks<N>>)> {
        let select = |tip| machine.select(tip, &entry.item, 0, entry.looked, cx);
        let finish = |picking: Picking<T, N>| match picking.run::<M>(select).finish::<M>() {
            Choice::Join(picks) => {
                let done = self.complete::<M, I, S, MOST_IN_A_STEP>(machine, picks, trigger, cx);
                Some(Choice::Join(done.ok()?.0.without_places()))
            }
            choice => choice.step().map(|_| choice),
        };
        self.list::<M>(from, |tip, from| next_enabled(machine, tip, trigger, from, cx), finish)
    }

    fn listed_idle<M: Rules<I, S, State = T>, I, S>(
        self,
        machine: &M,
        rules: Idle,
        from: usize,
        cx: &Context<M::Protocol, S>,
    ) -> Option<(usize, Picks<N>)> {
        let next = |tip, from| machine.select_idle(tip, rules, from, cx);
        let finish = |picking: Picking<T, N>| {
            picking.run::<M>(|tip| taken(next(tip, 0))).finish::<M>().step().map(Choice::Take)
        };
        let numbered = |tip, from| next(tip, from).map(|branch| (branch, Choice::Take(branch)));
        let (position, choice) = self.list::<M>(from, numbered, finish)?;
        Some((position, choice.step()?))
    }
}

#[inline(always)]
fn taken(branch: Option<usize>) -> Choice {
    branch.map_or(Choice::Unhandled, Choice::Take)
}
