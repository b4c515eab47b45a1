//! A parent's broods as one: `()` for none, and a pair for one brood and the rest.

use core::ops::Range;

use super::{Children, Claim, Offered, Running, running};
use crate::engine::{Standing, State};
use crate::inspect::VisitChild;
use crate::{CallId, Cause, Context, Delivery, Error, Host, InputOf, Protocol, Time};

impl<P: Protocol, O: State> Children<P, O> for () {
    const EXIST: bool = false;

    #[inline(always)]
    fn next_timer(&self) -> Option<Time> {
        None
    }

    #[inline(always)]
    fn polls(&self) -> bool {
        false
    }

    #[inline(always)]
    fn is_owed(&self) -> bool {
        false
    }

    #[inline(always)]
    fn wake(&mut self) {}

    #[inline(always)]
    fn has_work(&self, _: Time, _: Time) -> bool {
        false
    }

    fn ended_script(&self) -> Option<usize> {
        None
    }

    fn give_up(&mut self, _: bool) -> Option<Cause<P::Error>> {
        None
    }

    fn take_failure(&mut self) -> Option<Cause<P::Error>> {
        None
    }

    fn standing(&self, _: O) -> Standing {
        Standing::Idle
    }

    fn use_up_done(&mut self, _: O) {}

    fn claims(&self, _: &mut dyn FnMut(Claim)) {}

    fn has_claim(&self, _: Claim) -> bool {
        false
    }

    #[inline(always)]
    fn calls(&self, _: &mut dyn FnMut(CallId, &P::Call)) {}

    #[inline(always)]
    fn repeat_calls(&mut self) {}
}

impl<I, P: Protocol, O: State, S> Running<I, P, O, S> for () {
    fn offer(&mut self, item: (I, Delivery), _: &mut impl Host<P, S>) -> Offered<I, P::Error> {
        Offered::Passed(item.0)
    }

    fn rule_for(&self, _: &I, _: &Context<P, S>) -> Option<&'static str> {
        None
    }

    fn pulse_next(
        &mut self,
        _: Time,
        _: &mut impl Host<P, S>,
    ) -> Option<Result<(), Error<I, P::Error>>> {
        None
    }

    fn take_waiting(&mut self) -> Option<InputOf<P>> {
        None
    }

    fn leave(&mut self, _: Range<usize>, _: &mut Context<P, S>) {}

    fn inspect(&mut self, _: VisitChild<'_, P, S>) {}
}

impl<P: Protocol, O: State, A: Children<P, O>, B: Children<P, O>> Children<P, O> for (A, B) {
    const EXIST: bool = true;

    fn next_timer(&self) -> Option<Time> {
        self.0.next_timer().into_iter().chain(self.1.next_timer()).min()
    }

    fn polls(&self) -> bool {
        self.0.polls() || self.1.polls()
    }

    fn is_owed(&self) -> bool {
        self.0.is_owed() || self.1.is_owed()
    }

    fn wake(&mut self) {
        self.0.wake();
        self.1.wake();
    }

    fn has_work(&self, until: Time, now: Time) -> bool {
        self.0.has_work(until, now) || self.1.has_work(until, now)
    }

    fn ended_script(&self) -> Option<usize> {
        self.0.ended_script().or_else(|| self.1.ended_script())
    }

    fn give_up(&mut self, has_rules: bool) -> Option<Cause<P::Error>> {
        match self.0.ended_script() {
            Some(_) => self.0.give_up(has_rules),
            None => self.1.give_up(has_rules),
        }
    }

    fn take_failure(&mut self) -> Option<Cause<P::Error>> {
        self.0.take_failure().or_else(|| self.1.take_failure())
    }

    fn standing(&self, owner: O) -> Standing {
        self.0.standing(owner).max(self.1.standing(owner))
    }

    fn use_up_done(&mut self, owner: O) {
        self.0.use_up_done(owner);
        self.1.use_up_done(owner);
    }

    fn claims(&self, visit: &mut dyn FnMut(Claim)) {
        self.0.claims(visit);
        self.1.claims(visit);
    }

    fn has_claim(&self, claim: Claim) -> bool {
        self.0.has_claim(claim) || self.1.has_claim(claim)
    }

    fn calls(&self, visit: &mut dyn FnMut(CallId, &P::Call)) {
        self.0.calls(visit);
        self.1.calls(visit);
    }

    fn repeat_calls(&mut self) {
        self.0.repeat_calls();
        self.1.repeat_calls();
    }
}

impl<P, O, S, A, B> Running<InputOf<P>, P, O, S> for (A, B)
where
    P: crate::coordinated::Coordinated,
    O: State,
    A: Running<InputOf<P>, P, O, S>,
    B: Running<InputOf<P>, P, O, S>,
{
    fn offer(
        &mut self,
        (item, delivery): (InputOf<P>, Delivery),
        host: &mut impl Host<P, S>,
    ) -> Offered<InputOf<P>, P::Error> {
        let copy =
            (B::EXIST && running::is_broadcast::<P>(&item)).then(|| P::copy_input(&item)).flatten();
        match (self.0.offer((item, delivery), host), copy) {
            (Offered::Passed(item), _) => self.1.offer((item, delivery), host),
            (Offered::Taken(outcome), Some(copy)) => match self.1.offer((copy, delivery), host) {
                Offered::Taken(later) => {
                    Offered::Taken(running::either(outcome, later, host.context()))
                }
                Offered::Passed(_) => Offered::Taken(outcome),
            },
            (taken, None) => taken,
        }
    }

    fn rule_for(&self, item: &InputOf<P>, cx: &Context<P, S>) -> Option<&'static str> {
        self.0.rule_for(item, cx).or_else(|| self.1.rule_for(item, cx))
    }

    fn pulse_next(
        &mut self,
        until: Time,
        host: &mut impl Host<P, S>,
    ) -> Option<Result<(), Error<InputOf<P>, P::Error>>> {
        let first = self.1.next_timer().map_or(until, |deadline| deadline.min(until));
        self.0.pulse_next(first, host).or_else(|| self.1.pulse_next(until, host))
    }

    fn take_waiting(&mut self) -> Option<InputOf<P>> {
        self.0.take_waiting().or_else(|| self.1.take_waiting())
    }

    fn leave(&mut self, left: Range<usize>, cx: &mut Context<P, S>) {
        self.1.leave(left.clone(), cx);
        self.0.leave(left, cx);
    }

    fn inspect(&mut self, visit: VisitChild<'_, P, S>) {
        self.0.inspect(visit);
        self.1.inspect(visit);
    }
}
