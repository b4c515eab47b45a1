//! The children of one script, each with the state that owns it.

use core::fmt;
use core::hash::{Hash, Hasher};

use super::index::{Index, Line, Roomy, Topic};
use super::{Child, Children, Claim};
use crate::engine::calls::visit_calls;
use crate::engine::{Active, Bound, Mark, Standing, State, Storage};
use crate::{CallId, Cause, Protocol, Time};

#[derive(Clone)]
pub(super) struct Member<C, O> {
    /// Counts the brood's children from 1, so that none has the address of an earlier one.
    pub serial: u32,
    pub tag: u32,
    pub owner: O,
    pub needs: Needs,
    pub machine: C,
}

/// When a child needs a pulse, as of its last step.
#[derive(Clone, Copy, Default)]
pub(super) struct Needs {
    pub timer: Option<Time>,
    pub has_turn: bool,
    pub polls: bool,
    pub is_owed: bool,
}

/// The children of one state, in its current visit.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Litter<O> {
    owner: O,
    live: u32,
    mark: Option<Mark>,
}

/// Up to `B` children `C`, in the order spawned, of up to `L` active states `O`.
pub struct Brood<C, O, B: Roomy, L: Bound> {
    pub(super) members: B::List<Member<C, O>>,
    litters: L::List<Litter<O>>,
    index: B::Index,
    pub(super) last: u32,
    pub(super) failure: Option<Failure>,
}

/// Why a child was not started.
#[derive(Clone, Copy)]
pub(super) enum Failure {
    NoRoom,
    KeyInUse,
}

/// FNV-1a, since keys are compared after their hashes, and the number of children is bounded.
pub(super) struct KeyHasher(u64);

impl KeyHasher {
    pub fn of(feed: impl FnOnce(&mut Self) -> bool) -> Option<u64> {
        let mut hasher = Self(0xcbf2_9ce4_8422_2325);
        feed(&mut hasher).then_some(hasher.0)
    }
}

impl Hasher for KeyHasher {
    fn finish(&self) -> u64 {
        self.0
    }

    fn write(&mut self, bytes: &[u8]) {
        self.0 = bytes
            .iter()
            .fold(self.0, |hash, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3));
    }
}

impl Claim {
    pub(super) fn line(self) -> (Topic, u64) {
        match self {
            Self::Call(number) => (Topic::Call, number),
            Self::Tag(tag) => (Topic::Tag, tag.into()),
        }
    }
}

impl<C: Child, O> Member<C, O> {
    pub fn has_ended(&self) -> bool {
        C::facts(self.machine.state()).is_final
    }

    fn claims(&self, visit: &mut dyn FnMut(Claim)) {
        if C::USES.addresses {
            visit(Claim::Tag(self.tag));
        }
        if let Some(calls) = self.machine.outstanding() {
            calls.iter().for_each(|(id, _)| visit(Claim::Call(id.number)));
        }
        self.machine.children().claims(visit);
    }

    /// Its value for each topic of which a child has at most one.
    #[inline]
    fn values(&self) -> [(Topic, Option<u64>); 6] {
        let is_live = !self.has_ended();
        let Needs { timer, has_turn, polls, is_owed } =
            if is_live { self.needs } else { Needs::default() };
        [
            (Topic::Key, KeyHasher::of(|hasher| is_live && self.machine.hash_key(hasher))),
            (Topic::Timer, timer.map(Time::as_nanos)),
            (Topic::Turn, has_turn.then_some(0)),
            (Topic::Polls, polls.then_some(0)),
            (Topic::Owed, is_owed.then_some(0)),
            (Topic::Ended, (!is_live).then_some(0)),
        ]
    }

    #[inline]
    fn claim_lines(&self, mut visit: impl FnMut(Line)) {
        if !self.has_ended() {
            self.claims(&mut |claim| visit((claim.line().0, claim.line().1, self.serial)));
        }
    }

    fn lines(&self, mut visit: impl FnMut(Line)) {
        let values = self.values().into_iter();
        values.filter_map(|(topic, value)| Some((topic, value?, self.serial))).for_each(&mut visit);
        self.claim_lines(visit);
    }
}

impl<C: Child, O: State, B: Roomy, L: Bound> Brood<C, O, B, L> {
    /// The live children, in the order spawned.
    pub fn iter(&self) -> impl Iterator<Item = &C> {
        self.members.items().filter(|it| !it.has_ended()).map(|it| &it.machine)
    }

    /// The child that awaits its parent's rule, with its owner, if that child is of this script.
    /// `all` are the parent's children.
    pub fn ended(&self, all: &impl Children<C::Protocol, O>) -> Option<(O, &C)> {
        let serial =
            self.first(Topic::Ended).filter(|_| all.ended_script() == Some(C::SCRIPT_INDEX))?.2;
        self.get(serial).map(|it| (it.owner, &it.machine))
    }

    /// Takes that child out, for the rule that fires.
    pub fn take_ended(&mut self) -> Option<C> {
        self.end(Mark::Answered)
    }

    fn end(&mut self, how: Mark) -> Option<C> {
        let member = self.remove(self.position(self.first(Topic::Ended)?.2)?)?;
        self.mark(member.owner, how);
        Some(member.machine)
    }

    /// Notes that a `for` has spawned what it had, so that `Done` holds even if that was nothing.
    pub fn spawned_all(&mut self, owner: O) {
        self.mark(owner, Mark::Answered);
    }

    pub(super) fn mark(&mut self, owner: O, how: Mark) {
        self.change_litter(owner, |it| {
            it.mark = it.mark.filter(|&old| old == Mark::Failed).or(Some(how))
        });
    }

    fn change_litter(&mut self, owner: O, change: impl FnOnce(&mut Litter<O>)) {
        let position =
            self.litters.items().take_while(|it| it.owner.index() < owner.index()).count();
        let known = self.litters.get(position).is_some_and(|it| it.owner == owner);
        let known = known.then(|| self.litters.remove(position)).flatten();
        let mut litter = known.unwrap_or(Litter { owner, live: 0, mark: None });
        change(&mut litter);
        if litter.live > 0 || litter.mark.is_some() {
            let inserted = self.litters.insert(position, litter).is_ok();
            debug_assert!(inserted, "the compiler leaves room for each state that spawns");
        }
    }

    /// Whether any of the states at these positions has children or a mark.
    pub(super) fn has_litter_in(&self, states: &core::ops::Range<usize>) -> bool {
        self.litters.items().any(|it| states.contains(&it.owner.index()))
    }

    pub(super) fn forget_litters(&mut self, states: &core::ops::Range<usize>) {
        for position in (0..self.litters.len()).rev() {
            if self.litters.get(position).is_some_and(|it| states.contains(&it.owner.index())) {
                self.litters.remove(position);
            }
        }
    }

    pub(super) fn add(&mut self, member: Member<C, O>) {
        self.change_litter(member.owner, |it| it.live += 1);
        Self::note(&mut self.index, &member, true);
        let is_added = self.members.push_back(member).is_ok();
        debug_assert!(is_added, "there is room below the bound");
    }

    pub(super) fn remove(&mut self, position: usize) -> Option<Member<C, O>> {
        let member = self.members.remove(position)?;
        Self::note(&mut self.index, &member, false);
        self.change_litter(member.owner, |it| it.live -= 1);
        Some(member)
    }

    /// Lets `change` at a child, and keeps the index true.
    pub(super) fn change<T>(
        &mut self,
        serial: u32,
        change: impl FnOnce(&mut Member<C, O>) -> T,
    ) -> Option<T> {
        let member = self.members.get_mut(self.position(serial)?)?;
        if !B::Index::IS_KEPT {
            return Some(change(member));
        }
        let before = member.values();
        member.claim_lines(|line| self.index.set(line, false));
        let outcome = change(member);
        member.claim_lines(|line| self.index.set(line, true));
        for ((topic, old), (_, new)) in
            before.into_iter().zip(member.values()).filter(|it| it.0 != it.1)
        {
            old.inspect(|&value| self.index.set((topic, value, serial), false));
            new.inspect(|&value| self.index.set((topic, value, serial), true));
        }
        Some(outcome)
    }

    fn note(index: &mut B::Index, member: &Member<C, O>, is_present: bool) {
        if B::Index::IS_KEPT {
            member.lines(|line| index.set(line, is_present));
        }
    }

    fn position(&self, serial: u32) -> Option<usize> {
        // Serials rise by at least one, so it is no further from either end than its serial says.
        let (len, first) = (self.members.len(), self.members.get(0)?.serial);
        let last = self.members.get(len - 1)?.serial;
        let mut low = (len - 1).saturating_sub(last.checked_sub(serial)? as usize);
        let mut high = len.min(serial.checked_sub(first)? as usize + 1);
        while low < high {
            let middle = low.midpoint(high);
            match self.members.get(middle)?.serial.cmp(&serial) {
                core::cmp::Ordering::Less => low = middle + 1,
                core::cmp::Ordering::Equal => return Some(middle),
                core::cmp::Ordering::Greater => high = middle,
            }
        }
        None
    }

    pub(super) fn get(&self, serial: u32) -> Option<&Member<C, O>> {
        self.members.get(self.position(serial)?)
    }

    #[inline]
    pub(super) fn first(&self, topic: Topic) -> Option<Line> {
        self.next((topic, 0, 0))
    }

    /// The first line of its topic that is not before `least`.
    #[inline]
    fn next(&self, least: Line) -> Option<Line> {
        let mut found = self.index.first(least);
        for member in self.members.items().take_while(|_| !B::Index::IS_KEPT) {
            member.lines(|line| {
                found = found.into_iter().chain((line >= least).then_some(line)).min()
            });
        }
        found.filter(|line| line.0 == least.0)
    }

    /// The first child with this value for a topic that `fits`.
    pub(super) fn find(
        &self,
        (topic, value): (Topic, u64),
        fits: impl Fn(&C) -> bool,
    ) -> Option<u32> {
        let mut from = 0;
        loop {
            let (.., serial) = self.next((topic, value, from)).filter(|line| line.1 == value)?;
            if self.get(serial).is_some_and(|it| fits(&it.machine)) {
                return Some(serial);
            }
            from = serial + 1;
        }
    }

    /// Whether a live child has the key of `other`.
    pub(super) fn has_key_of(&self, other: &C) -> bool {
        let hash = KeyHasher::of(|hasher| other.hash_key(hasher));
        hash.and_then(|hash| self.find((Topic::Key, hash), |it| it.has_key_of(other))).is_some()
    }

    /// The one whose timer is first due by `until`, or else one that has a turn. That waits while
    /// another machine's timer is due, since its pulse would fire its own later ones.
    pub(super) fn next_to_pulse(&self, until: Time, now: Time) -> Option<u32> {
        let due = self.first(Topic::Timer).filter(|line| line.1 <= until.as_nanos());
        due.or_else(|| self.first(Topic::Turn).filter(|_| until == now)).map(|line| line.2)
    }

    /// Each child's owner, its address if that can be seen, and the child.
    fn contents(&self) -> impl Iterator<Item = (usize, u32, &C)> {
        let tag = |member: &Member<C, O>| if C::USES.addresses { member.tag } else { 0 };
        self.members.items().map(move |it| (it.owner.index(), tag(it), &it.machine))
    }

    pub(super) fn marks(&self) -> impl Iterator<Item = (usize, Option<Mark>)> {
        self.litters.items().map(|it| (it.owner.index(), it.mark))
    }
}

impl<P: Protocol, C: Child<Protocol = P>, O: State, B: Roomy, L: Bound> Children<P, O>
    for Brood<C, O, B, L>
{
    const EXIST: bool = true;

    fn next_timer(&self) -> Option<Time> {
        self.first(Topic::Timer).map(|line| Time::from_nanos(line.1))
    }

    fn polls(&self) -> bool {
        self.first(Topic::Polls).is_some() || self.is_owed()
    }

    fn is_owed(&self) -> bool {
        self.failure.is_some()
            || self.first(Topic::Owed).or_else(|| self.first(Topic::Ended)).is_some()
    }

    fn wake(&mut self) {
        let mut next = self.first(Topic::Polls);
        while let Some((topic, value, serial)) = next {
            self.change(serial, |member| member.needs.has_turn = true);
            next = self.next((topic, value, serial + 1));
        }
    }

    fn has_work(&self, until: Time, now: Time) -> bool {
        self.failure.is_some()
            || self.next_to_pulse(until, now).is_some()
            || self.first(Topic::Ended).is_some()
    }

    fn ended_script(&self) -> Option<usize> {
        self.first(Topic::Ended).map(|_| C::SCRIPT_INDEX)
    }

    fn give_up(&mut self, has_rules: bool) -> Option<Cause<P::Error>> {
        if C::HAS_ONE_END && !has_rules {
            self.take_ended();
            return None;
        }
        let state = self.end(Mark::Failed)?.state().slots()[0].index();
        Some(Cause::Unclaimed { script: C::SCRIPT.name, state: C::SCRIPT.state(state) })
    }

    fn take_failure(&mut self) -> Option<Cause<P::Error>> {
        Some(match self.failure.take()? {
            Failure::NoRoom => Cause::TooManyChildren(C::SCRIPT.name),
            Failure::KeyInUse => Cause::ChildKeyInUse(C::SCRIPT.name),
        })
    }

    fn standing(&self, owner: O) -> Standing {
        let litter = self.litters.items().find(|it| it.owner == owner);
        litter.map_or(Standing::Idle, |it| Standing::of(it.mark, it.live > 0))
    }

    fn use_up_done(&mut self, owner: O) {
        self.change_litter(owner, |litter| litter.mark = None);
    }

    fn claims(&self, visit: &mut dyn FnMut(Claim)) {
        self.members.items().filter(|it| !it.has_ended()).for_each(|it| it.claims(visit));
    }

    fn has_claim(&self, claim: Claim) -> bool {
        self.find(claim.line(), |_| true).is_some()
    }

    fn calls(&self, visit: &mut dyn FnMut(CallId, &P::Call)) {
        self.iter().for_each(|child| visit_calls(child, &mut *visit));
    }

    fn repeat_calls(&mut self) {
        for position in 0..self.members.len() {
            let Some(serial) = self.members.get(position).map(|it| it.serial) else { break };
            self.change(serial, |Member { machine, needs, .. }| {
                crate::engine::calls::repeat_calls(machine);
                visit_calls(machine, |_, _| (needs.polls, needs.is_owed) = (true, true));
            });
        }
    }
}

impl<C, O, B: Roomy, L: Bound> Default for Brood<C, O, B, L> {
    fn default() -> Self {
        let (members, litters) = (Storage::new(), Storage::new());
        Self { members, litters, index: B::Index::default(), last: 0, failure: None }
    }
}

impl<C: Clone, O: State, B: Roomy, L: Bound> Clone for Brood<C, O, B, L> {
    fn clone(&self) -> Self {
        let (members, litters) = (self.members.cloned(), self.litters.cloned());
        Self { members, litters, index: self.index.clone(), ..*self }
    }
}

/// Serials are left out, so that a machine that spawns for ever has finitely many states.
impl<C: Child + PartialEq, O: State, B: Roomy, L: Bound> PartialEq for Brood<C, O, B, L> {
    fn eq(&self, other: &Self) -> bool {
        self.contents().eq(other.contents()) && self.marks().eq(other.marks())
    }
}

impl<C: Child + Eq, O: State, B: Roomy, L: Bound> Eq for Brood<C, O, B, L> {}

impl<C: Child + Hash, O: State, B: Roomy, L: Bound> Hash for Brood<C, O, B, L> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.contents().inspect(|child| child.hash(hasher)).count().hash(hasher);
        self.marks().inspect(|mark| mark.hash(hasher)).count().hash(hasher);
    }
}

impl<C: Child + fmt::Debug, O: State, B: Roomy, L: Bound> fmt::Debug for Brood<C, O, B, L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}
