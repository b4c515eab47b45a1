//! Steps under a store. One that meets a bug is undone, and its machine is suspended.

use fsm_engine::{
    Cause, Coordinated, Delivery, Error, InputOf, Item, MachineId, Observer, Protocol, Reason,
};

use super::checkpoints::{Checkpoints, Saver};
use super::chronicle::{Chronicle, Turn};
use super::interests::{has_many_takers, interests_in};
use super::keys::carries_key;
use super::population::Population;
use super::report::{Abort, DeadReason, Report};
use super::step::{Declined, Routed, Router};
use super::suspension::{KeptInput, Suspension, Suspensions};

/// What a router has if its steps can be undone.
pub(super) struct Undo<P> {
    pub checkpoints: Checkpoints<P>,
    pub suspensions: Suspensions,
    pub chronicle: Chronicle,
    /// The input of the step under way, as it was before the step.
    pub input: Vec<u8>,
}

/// How many reports and published events there were before a step.
pub(super) type Before = (usize, usize);

impl<P: Protocol> Undo<P> {
    pub fn new(saver: Box<dyn Saver<P>>, suspensions: Suspensions, chronicle: Chronicle) -> Self {
        Self { checkpoints: Checkpoints::new(saver), suspensions, chronicle, input: Vec::new() }
    }

    /// Saves the input of a step. Input that cannot be saved does not run.
    fn admit(
        &mut self,
        id: Option<MachineId>,
        item: InputOf<P>,
    ) -> Result<InputOf<P>, Declined<P>> {
        match self.checkpoints.saver.save_input(&item, &mut self.input) {
            Ok(()) => Ok(item),
            Err(_) => Err(Declined { id, item, reason: DeadReason::Unsavable }),
        }
    }

    /// Leaves the admitted input with a suspended machine, and tells whether there was room.
    fn keep_input(&mut self, id: MachineId, delivery: Delivery) -> bool {
        let input = KeptInput {
            bytes: self.input.clone(),
            id: self.chronicle.input_id.clone(),
            is_offered: delivery == Delivery::Offered,
        };
        self.suspensions.keep(id, input)
    }

    fn keep_or_decline(
        &mut self,
        id: MachineId,
        item: InputOf<P>,
        delivery: Delivery,
    ) -> Routed<P> {
        match self.keep_input(id, delivery) {
            true => Ok(id),
            false => {
                Err(Declined { id: Some(id), item, reason: DeadReason::Returned(Reason::Full) })
            }
        }
    }

    /// The suspension that stands in for the machine of `script` whose key the admitted `item` has.
    fn stand_in(&self, script: usize, item: &InputOf<P>) -> Option<MachineId>
    where
        P: Coordinated,
    {
        (self.suspensions.has_stand_ins() && carries_key::<P>(script, item)).then_some(())?;
        self.suspensions.with_key(script, self.checkpoints.saver.key_in(script, &self.input)?)
    }
}

impl<P: Coordinated, O: Observer> Router<P, O> {
    /// Lends the [`Undo`], if there is one. The router takes no other step meanwhile.
    #[inline(always)]
    pub(super) fn with_undo<T>(&mut self, work: impl FnOnce(&mut Self, &mut Undo<P>) -> T) -> T {
        let mut undo = self.undo.take().expect("the caller has seen that there is one");
        let result = work(self, &mut undo);
        self.undo = Some(undo);
        result
    }

    /// Gives a machine an item, or else a pulse.
    #[inline(never)]
    pub(super) fn step_or_undo(
        &mut self,
        undo: &mut Undo<P>,
        machines: &mut impl Population<P>,
        id: MachineId,
        (item, delivery): (Option<InputOf<P>>, Delivery),
    ) -> Routed<P> {
        let item = item.map(|item| undo.admit(Some(id), item)).transpose();
        let item =
            item.inspect_err(|it| self.suspend_for_answer(undo, machines, (id, &it.item)))?;
        let standing = machines.is_standing(id);
        let (suspension, opened) = (undo.suspensions.get(id), machines.open(id));
        if suspension.is_some_and(|it| opened.is_some() || it.stands_in()) {
            machines.rest(id);
            let Some(item) = item else { return Ok(id) };
            undo.keep_or_decline(id, item, delivery)?;
            self.tell(undo, (id, machines.peek(id)), (Turn::Kept, true), self.so_far());
            return Ok(id);
        }
        let Some((machine, mark)) = opened else {
            return item.map_or(Ok(id), |item| Err(Declined::no_such_machine(id, item)));
        };
        let (before, has_input) = (self.so_far(), item.is_some());
        self.stage.trail.iter_mut().for_each(|trail| trail.begin(machine));
        let cause = 'step: {
            if let Err(why) = undo.checkpoints.ensure((id, standing, machine)) {
                break 'step Abort::Unsavable(why);
            }
            let outcome = self.run(id, machine, item, delivery);
            let result = match self.make_room(id, machine, outcome, delivery) {
                Ok(Err(Error { cause: Cause::Spin(cycle), .. })) => {
                    break 'step Abort::Spun(cycle.to_string());
                }
                Ok(Err(Error { cause: Cause::ChildKeyInUse(_), .. })) => {
                    break 'step Abort::KeyInUse;
                }
                Ok(result) => result,
                Err(message) => break 'step Abort::Panicked(message),
            };
            let finished = machine.final_state();
            if !finished && machines.has_taken_a_live_key(id, &mark) {
                break 'step Abort::KeyInUse;
            }
            let Some((machine, _)) = machines.open(id) else { return Ok(id) };
            if let Err(why) = self.save_step(undo, (id, standing, machine), before) {
                break 'step Abort::Unsavable(why);
            }
            // An offer that a machine turns down is no part of its history.
            let is_declined = matches!(result, Err(Error { cause: Cause::Returned(_), .. }));
            let has_fired = self.stage.trail.as_ref().is_some_and(|trail| trail.has_fired);
            if has_fired || !is_declined || delivery == Delivery::Addressed {
                self.tell(undo, (id, Some(machine)), (Turn::Ran, has_input), before);
            }
            return self.end_step(machines, id, mark, finished, result);
        };

        let suspension = self.undo_step(&mut undo.suspensions, id, &cause, before);
        match (machines.open(id), undo.checkpoints.restore(id)) {
            (Some((machine, _)), Some(restored)) => *machine = restored,
            _ => suspension.unreadable = Some("it cannot be read back as it was".into()),
        }
        machines.close(id, mark);
        machines.rest(id);
        if has_input {
            undo.keep_input(id, delivery);
        }
        let turn = (Turn::Suspended(&cause), has_input);
        self.tell(undo, (id, machines.peek(id)), turn, self.so_far());
        Ok(id)
    }

    /// Builds a machine of `script` from its trigger, under the reserved `id`. Gives it, unless it
    /// is suspended before it exists or `item` is used up otherwise.
    #[inline(never)]
    pub(super) fn build_or_undo(
        &mut self,
        undo: &mut Undo<P>,
        id: MachineId,
        (script, item): (usize, InputOf<P>),
    ) -> Result<Option<P>, Declined<P>> {
        let item = undo.admit(None, item)?;
        if let Some(holder) = undo.stand_in(script, &item) {
            return Err(Declined { id: Some(holder), item, reason: DeadReason::KeyInUse });
        }
        let before = (self.reports.len(), self.published.len());
        let cause = match self.build(id, script, item) {
            Ok(Ok(machine)) => match self.save_step(undo, (id, false, &machine), before) {
                Ok(()) => return Ok(Some(machine)),
                Err(why) => Abort::Unsavable(why),
            },
            Ok(Err(error)) => return self.sort_error(id, error).map(|()| None),
            Err(message) => Abort::Panicked(message),
        };
        let suspension = self.undo_step(&mut undo.suspensions, id, &cause, before);
        suspension.unstarted = Some(P::SCRIPTS[script].name.into());
        undo.keep_input(id, Delivery::Addressed);
        undo.suspensions.stand_in(id, script, undo.checkpoints.saver.key_in(script, &undo.input));
        self.tell(undo, (id, None), (Turn::Suspended(&cause), true), self.so_far());
        Ok(None)
    }

    /// Leaves input with the suspensions that stand in for machines which would get it. Gives the
    /// first of those, and the input if any other machine may want it too.
    #[cold]
    pub(super) fn offer_to_stand_ins(
        &mut self,
        undo: &mut Undo<P>,
        item: InputOf<P>,
    ) -> (Option<MachineId>, Option<InputOf<P>>) {
        let item = match undo.admit(None, item) {
            Ok(item) => item,
            Err(declined) => return (None, Some(declined.item)),
        };
        let is_for_many = has_many_takers::<P>(&item);
        let (mut recipients, mut is_wanted_elsewhere) = (Vec::new(), false);
        for (script, interest) in interests_in::<P>(&item) {
            if let Some(id) = undo.stand_in(script, &item).filter(|_| interest.listens) {
                recipients.push((id, Delivery::Addressed));
                continue;
            }
            is_wanted_elsewhere = true;
            if is_for_many && interest.listens && !interest.keyed {
                let all = undo.suspensions.stand_ins_of(script);
                recipients.extend(all.map(|id| (id, Delivery::Offered)));
            }
        }
        let goes_on = recipients.is_empty() || (is_wanted_elsewhere && is_for_many);
        let mut keeper = None;
        for (id, delivery) in recipients {
            if undo.keep_input(id, delivery) {
                keeper = keeper.or(Some(id));
                self.tell(undo, (id, None), (Turn::Kept, true), self.so_far());
            } else if let Ok(item) = undo.checkpoints.saver.load_input(&undo.input) {
                let reason = DeadReason::Returned(Reason::Full);
                self.reports.push_back(Report::DeadLetter { id: Some(id), item, reason });
            }
        }
        (keeper, goes_on.then_some(item))
    }

    /// Suspends a machine whose call has an answer that cannot be saved. It will call again.
    #[cold]
    fn suspend_for_answer(
        &mut self,
        undo: &mut Undo<P>,
        machines: &mut impl Population<P>,
        (id, answer): (MachineId, &InputOf<P>),
    ) {
        let Some((machine, mark)) = machines.open(id) else { return };
        let mut is_awaited = false;
        machine.calls(|call, _| is_awaited |= answer.answers() == Some(call));
        if !is_awaited {
            return;
        }
        machine.repeat_calls();
        machines.close(id, mark);
        machines.rest(id);
        let cause = Abort::Unsavable(format!("the answer to `{}`", answer.name()));
        self.undo_step(&mut undo.suspensions, id, &cause, self.so_far());
        self.tell(undo, (id, machines.peek(id)), (Turn::Suspended(&cause), false), self.so_far());
    }

    /// Saves what a step has left, and makes sure that a commit can save all that it put out.
    pub(super) fn save_step(
        &self,
        undo: &mut Undo<P>,
        (id, standing, machine): (MachineId, bool, &P),
        (reports, published): Before,
    ) -> Result<(), String> {
        let saver = &mut undo.checkpoints.saver;
        self.reports.range(reports..).try_for_each(|report| saver.check_report(report))?;
        self.published.range(published..).try_for_each(|event| saver.check_published(event))?;
        if machine.final_state() {
            saver.check_finished(id, machine)?;
            undo.checkpoints.forget(id);
            return Ok(());
        }
        undo.checkpoints.renew((id, standing, machine))
    }

    /// Withdraws a step's output, and suspends its machine.
    #[cold]
    fn undo_step<'a>(
        &mut self,
        suspensions: &'a mut Suspensions,
        id: MachineId,
        cause: &Abort,
        (reports, published): Before,
    ) -> &'a mut Suspension {
        self.reports.truncate(reports);
        self.published.truncate(published);
        self.reports.push_back(Report::Suspended { id, cause: cause.clone() });
        suspensions.open(id, cause.clone(), self.stage.cx.now())
    }
}
