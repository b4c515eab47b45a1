//! Starting children, finding the one that an item is for, and ending them.

use core::ops::Range;

use super::brood::{Brood, Failure, KeyHasher, Member, Needs};
use super::index::{Roomy, Topic};
use super::{Child, Claim, Offered, Running};
use crate::coordinated::Coordinated;
use crate::engine::calls::visit_calls;
use crate::engine::{
    Bound, Mark, Offer, Outcome, Rules, State, Step, Storage, choose, handle, needs_polling,
    next_deadline, next_timer, pulse, take_waiting,
};
use crate::inspect::VisitChild;
use crate::{
    Cause, Context, Delivery, Error, ErrorOf, Host, InputOf, Item, Output, Protocol, Reason, Time,
};

/// Which children an item is for.
enum Route {
    None,
    /// This one, by an answer's id, a reply's address or its key.
    One(u32),
    /// The first that takes it; or all, if it is broadcast.
    Each,
}

pub(super) fn is_broadcast<P: Coordinated>(item: &InputOf<P>) -> bool {
    P::interest(0, item.kind()).is_broadcast
}

/// The first error of two. The other goes to the outbox.
pub(super) fn either<P: Protocol, S>(
    first: Result<(), ErrorOf<P>>,
    second: Result<(), ErrorOf<P>>,
    cx: &mut Context<P, S>,
) -> Result<(), ErrorOf<P>> {
    match (first, second) {
        (Err(first), Err(second)) => {
            cx.put(Output::Failed(second));
            Err(first)
        }
        (first, second) => first.and(second),
    }
}

pub(in crate::engine) fn is_for_parent(reason: Reason) -> bool {
    matches!(reason, Reason::Unhandled | Reason::Refused | Reason::Filtered | Reason::Finished)
}

/// Runs `step` as the child with this `tag`, apart from the events that its parent has raised.
fn apart<P: Protocol, S, H: Host<P, S>, T>(
    tag: u32,
    host: &mut H,
    step: impl FnOnce(&mut H) -> T,
) -> T {
    let cx = host.context();
    let parent = (
        core::mem::replace(&mut cx.raised, Storage::new()),
        core::mem::replace(&mut cx.child, tag),
        cx.reply_to,
    );
    let outcome = step(host);
    let cx = host.context();
    (cx.raised, cx.child, cx.reply_to) = parent;
    outcome
}

/// Ends all the children of a machine that has finished or is itself being ended.
pub(in crate::engine) fn abandon_all<M: Rules<I, S>, I, S>(
    machine: &mut M,
    cx: &mut Context<M::Protocol, S>,
) {
    if let Some(children) = machine.running_mut() {
        children.leave(0..usize::MAX, cx);
    }
}

impl Needs {
    fn of<C: Rules<I, S>, I, S>(child: &C) -> Self {
        let (timer, polls) = (next_timer(child), needs_polling(child));
        Self {
            timer,
            has_turn: false,
            polls,
            is_owed: polls && next_deadline(child) == Some(Time::ZERO),
        }
    }
}

impl<P: Coordinated, C: Child<Protocol = P>, O: State, B: Roomy, L: Bound> Brood<C, O, B, L> {
    /// Gives `owner` a child, which `start` takes into its start state.
    pub fn spawn<S>(
        &mut self,
        owner: O,
        unstarted: C,
        start: impl FnOnce(C, &mut Context<P, S>) -> C,
        cx: &mut Context<P, S>,
    ) where
        C: Rules<InputOf<P>, S>,
    {
        let has_twin = self.has_key_of(&unstarted);
        if has_twin || self.members.len() >= B::MOST || self.last >= u32::MAX - 1 {
            self.failure = Some(if has_twin { Failure::KeyInUse } else { Failure::NoRoom });
            return self.mark(owner, Mark::Failed);
        }
        self.last += 1;
        let dealt = C::USES.addresses.then(|| cx.deal_tag()).flatten();
        let tag = dealt.unwrap_or_else(|| tag(cx.child, C::SCRIPT_INDEX, self.last));
        let machine = apart(tag, cx, |cx| start(unstarted, cx));
        // Its first pulse also shows the observer the calls that it has made.
        let needs = Needs { has_turn: true, polls: true, is_owed: true, ..Needs::of(&machine) };
        self.add(Member { serial: self.last, tag, owner, needs, machine });
    }

    fn route<S>(&self, item: &InputOf<P>, cx: &Context<P, S>) -> Route {
        let one = |serial: Option<u32>| serial.map_or(Route::None, Route::One);
        if let Some(id) = item.answers() {
            return one(self.find(Claim::Call(id.number).line(), |child| {
                let mut awaits = false;
                visit_calls(child, |outstanding, _| awaits |= outstanding == id);
                awaits
            }));
        }
        if let Some(tag) = cx.child_addressed(item) {
            return one(self.find(Claim::Tag(tag).line(), |_| true));
        }
        let interest = P::interest(C::SCRIPT_INDEX, item.kind());
        match KeyHasher::of(|hasher| P::hash_key_in(C::SCRIPT_INDEX, item, hasher)) {
            _ if !interest.listens => Route::None,
            Some(hash) => one(self.find((Topic::Key, hash), |child| child.has_key_in(item))),
            None if interest.needs_key && B::MOST > 1 => Route::None,
            None => Route::Each,
        }
    }

    /// The serial of the next live child after that one.
    fn after(&self, position: &mut usize) -> Option<u32> {
        loop {
            let member = self.members.get(*position)?;
            *position += 1;
            if !member.has_ended() {
                return Some(member.serial);
            }
        }
    }

    /// Runs one step of a child.
    fn run<S, H: Host<P, S>>(
        &mut self,
        serial: u32,
        host: &mut H,
        step: impl FnOnce(&mut C, &mut H) -> Outcome<C, InputOf<P>>,
    ) -> Outcome<C, InputOf<P>>
    where
        C: Rules<InputOf<P>, S>,
    {
        let outcome = self.change(serial, |member| {
            let outcome = apart(member.tag, host, |host| step(&mut member.machine, host));
            member.needs = Needs::of(&member.machine);
            outcome
        });
        outcome.unwrap_or(Ok(()))
    }

    fn offer_to<S>(
        &mut self,
        serial: u32,
        (item, delivery): (InputOf<P>, Delivery),
        host: &mut impl Host<P, S>,
    ) -> Offered<InputOf<P>, P::Error>
    where
        C: Rules<InputOf<P>, S>,
    {
        match self.run(serial, host, |child, host| handle(child, item, delivery, host)) {
            Err(Error { cause: Cause::Returned(reason), item: Some(item) })
                if is_for_parent(reason) && item.answers().is_none() =>
            {
                Offered::Passed(item)
            }
            outcome => Offered::Taken(outcome),
        }
    }
}

/// Children of one brood never have the same, and others only by a chance of 1 in 2³¹. None is 0.
fn tag(parent: u32, script: usize, serial: u32) -> u32 {
    let scatter = |number: u32| (number ^ number >> 15).wrapping_mul(0x9e37_79b1);
    let brood = scatter(scatter(parent).wrapping_add(script as u32 + 1));
    brood.wrapping_add(serial.wrapping_mul(0x85eb_ca6b)) | 1 << 31
}

impl<P, C, O, B, L, S> Running<InputOf<P>, P, O, S> for Brood<C, O, B, L>
where
    P: Coordinated,
    C: Child<Protocol = P> + Rules<InputOf<P>, S>,
    O: State,
    B: Roomy,
    L: Bound,
{
    fn offer(
        &mut self,
        (mut item, delivery): (InputOf<P>, Delivery),
        host: &mut impl Host<P, S>,
    ) -> Offered<InputOf<P>, P::Error> {
        match self.route(&item, host.context()) {
            Route::None => return Offered::Passed(item),
            Route::One(serial) => return self.offer_to(serial, (item, Delivery::Addressed), host),
            Route::Each => {}
        }
        let (mut position, mut taken) = (0, None);
        while let Some(serial) = self.after(&mut position) {
            let copy = is_broadcast::<P>(&item).then(|| P::copy_input(&item)).flatten();
            item = match (self.offer_to(serial, (item, delivery), host), copy) {
                (Offered::Passed(item), _) => item,
                (Offered::Taken(outcome), copy) => {
                    let outcome = either(taken.take().unwrap_or(Ok(())), outcome, host.context());
                    let Some(copy) = copy else { return Offered::Taken(outcome) };
                    taken = Some(outcome);
                    copy
                }
            };
        }
        taken.map_or(Offered::Passed(item), Offered::Taken)
    }

    fn rule_for(&self, item: &InputOf<P>, cx: &Context<P, S>) -> Option<&'static str> {
        let of = |child: &C| {
            let own =
                choose(child, Offer::new(item), cx).step().map(|it| C::SCRIPT.rule(it.first()));
            child.running().rule_for(item, cx).or(own)
        };
        match self.route(item, cx) {
            Route::None => None,
            Route::One(serial) => of(&self.get(serial)?.machine),
            Route::Each => self.iter().find_map(of),
        }
    }

    fn pulse_next(
        &mut self,
        until: Time,
        host: &mut impl Host<P, S>,
    ) -> Option<Outcome<C, InputOf<P>>> {
        let serial = self.next_to_pulse(until, host.context().now)?;
        Some(self.run(serial, host, |child, host| pulse(child, host)))
    }

    fn take_waiting(&mut self) -> Option<InputOf<P>> {
        // Items in a queue are in no line of the index.
        (0..self.members.len()).find_map(|it| take_waiting(&mut self.members.get_mut(it)?.machine))
    }

    fn leave(&mut self, left: Range<usize>, cx: &mut Context<P, S>) {
        if !self.has_litter_in(&left) {
            return;
        }
        for position in (0..self.members.len()).rev() {
            let is_left =
                self.members.get(position).is_some_and(|it| left.contains(&it.owner.index()));
            let Some(member) = is_left.then(|| self.remove(position)).flatten() else { continue };
            if member.has_ended() {
                continue;
            }
            let Member { tag, mut machine, .. } = member;
            let raised = apart(tag, cx, |cx| {
                abandon_all(&mut machine, cx);
                machine.exit_all(cx);
                machine.outstanding_mut().into_iter().for_each(|calls| calls.cancel_all(cx));
                core::mem::replace(&mut cx.raised, Storage::new())
            });
            let mut raised: P::Raised = raised;
            while let Some(event) = raised.remove(0) {
                cx.raise(event);
            }
            while let Some(item) = take_waiting(&mut machine) {
                cx.put(Output::Returned { item, reason: Reason::Finished });
            }
        }
        self.forget_litters(&left);
    }

    fn inspect(&mut self, visit: VisitChild<'_, P, S>) {
        self.open_each(visit);
    }
}

/// A child with its owner, serial and tag.
#[cfg(feature = "serde")]
type Owned<O, C> = (O, [u32; 2], C);

/// What snapshots need.
#[cfg(feature = "serde")]
impl<C: Child, O: State, B: Roomy, L: Bound> Brood<C, O, B, L> {
    pub(crate) fn parts(
        &self,
    ) -> (u32, impl Iterator<Item = Owned<O, &C>>, impl Iterator<Item = (O, Mark)>) {
        let members = self.members.items().map(|it| (it.owner, [it.serial, it.tag], &it.machine));
        let marks = self.marks().filter_map(|(owner, mark)| Some((O::ALL[owner], mark?)));
        (self.last, members, marks)
    }

    /// Adds a child after those so far, and tells whether it fits there.
    pub(crate) fn restore<I, S>(&mut self, owner: O, [serial, tag]: [u32; 2], machine: C) -> bool
    where
        C: Rules<I, S>,
    {
        let fits = serial > self.last && self.members.len() < B::MOST && !self.has_key_of(&machine);
        if fits {
            self.last = serial;
            self.add(Member { serial, tag, owner, needs: Needs::of(&machine), machine });
        }
        fits
    }

    pub(crate) fn restore_mark(&mut self, owner: O, how: Mark) {
        self.mark(owner, how);
    }

    pub(crate) fn restore_last(&mut self, last: u32) {
        self.last = last;
    }
}
