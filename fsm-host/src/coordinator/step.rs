//! Running one machine once, and sorting what comes of it.

use std::any::Any;
use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};

use fsm_engine::__private::hosting;
use fsm_engine::observe::{Happening, Observation};
use fsm_engine::{
    Agent, Call, Cause, Context, Coordinated, Delivery, Error, ErrorOf, Host, Input, InputOf, Item,
    MachineId, Mail, Observer, Output, Protocol, Reason, Time,
};

use super::chronicle::Trail;
use super::population::Population;
use super::report::{Abort, DeadReason, Report, StartError};
use super::runaway::Growth;
use super::undo::Undo;

/// How often one item is offered again to a machine that keeps filling a bounded outbox.
const MOST_RETRIES: usize = 1024;

/// What a step gave, or else the message of its panic.
type Outcome<P, T = ()> = Result<Result<T, ErrorOf<P>>, String>;

/// The machine that took the input, or else the input.
pub(super) type Routed<P> = Result<MachineId, Declined<P>>;

/// All of an agent but its machines. Between calls, only `stage.cx.shared`, the time and
/// `published` bear on what happens next.
pub(crate) struct Router<P: Protocol, O = ()> {
    pub(super) stage: Stage<P, O>,
    /// Events from `Publish` that have yet to be routed.
    pub(super) published: VecDeque<P::Event>,
    pub(super) reports: VecDeque<Report<P>>,
    /// How `published` has grown through answers to published events.
    pub(super) echoes: Growth,
    /// Set while a runaway is being ended.
    pub(super) refuses_published: bool,
    /// Only under a store.
    pub(super) undo: Option<Box<Undo<P>>>,
}

/// The [`Host`] of an agent's machines.
pub(super) struct Stage<P: Protocol, O> {
    pub cx: Context<P>,
    pub observer: O,
    /// How many rules have fired.
    pub fired: u64,
    /// Only under a store.
    pub trail: Option<Box<Trail>>,
}

impl<P: Protocol, O: Observer> Host<P> for Stage<P, O> {
    #[inline(always)]
    fn context(&mut self) -> &mut Context<P> {
        &mut self.cx
    }

    #[inline(always)]
    fn show<'a>(&mut self, observation: impl FnOnce(&Context<P>) -> Observation<'a>) {
        let observation = observation(&self.cx);
        self.fired += u64::from(matches!(observation.what, Happening::Fired { .. }));
        #[cfg(feature = "store")]
        if let Some(trail) = &mut self.trail {
            trail.see(observation.what);
        }
        self.observer.observe(observation);
    }
}

/// Input that a machine did not take, which may still go to another.
pub(super) struct Declined<P: Protocol> {
    pub id: Option<MachineId>,
    pub item: InputOf<P>,
    pub reason: DeadReason,
}

impl<P: Protocol> Declined<P> {
    pub fn no_such_machine(id: MachineId, item: InputOf<P>) -> Self {
        Self { id: Some(id), item, reason: DeadReason::NoSuchMachine }
    }

    #[cold]
    fn wrong_key(id: MachineId, item: InputOf<P>) -> Self {
        Self { id: Some(id), item, reason: DeadReason::WrongKey }
    }
}

impl<P: Coordinated, O: Observer> Router<P, O> {
    pub fn new(agent: Agent, shared: P::Shared, observer: O) -> Self {
        let mut cx = Context::with_shared(shared);
        cx.set_address(agent);
        let stage = Stage { cx, observer, fired: 0, trail: None };
        let (published, reports) = (VecDeque::new(), VecDeque::new());
        Self {
            stage,
            published,
            reports,
            echoes: Growth::default(),
            refuses_published: false,
            undo: None,
        }
    }

    pub(super) fn observed_by<T>(self, observer: T) -> Router<P, T> {
        let Self {
            stage: Stage { cx, fired, trail, .. },
            published,
            reports,
            echoes,
            refuses_published,
            undo,
        } = self;
        Router {
            stage: Stage { cx, observer, fired, trail },
            published,
            reports,
            echoes,
            refuses_published,
            undo,
        }
    }

    /// Moves the clock to `now`, if that is later.
    #[inline]
    pub fn set_now(&mut self, now: Time) {
        self.stage.cx.set_now(now);
    }

    /// Goes on from `now`, with events that were published and have yet to be routed.
    #[cfg(any(feature = "explore", feature = "serde"))]
    pub fn resume(&mut self, now: Time, published: impl IntoIterator<Item = P::Event>) {
        self.set_now(now);
        self.published.extend(published);
    }

    /// Has children get the tags from `first` on.
    #[cfg(feature = "explore")]
    pub fn deal_tags_from(&mut self, first: u32) {
        self.stage.cx.deal_tags_from(first);
    }

    /// The reports that wait.
    #[cfg(feature = "explore")]
    pub fn reports_mut(&mut self) -> &mut VecDeque<Report<P>> {
        &mut self.reports
    }

    /// Its context, its observer, and the events that wait to be routed.
    #[cfg(feature = "explore")]
    pub fn into_parts(self) -> (Context<P>, O, VecDeque<P::Event>) {
        (self.stage.cx, self.stage.observer, self.published)
    }

    /// Builds a standing machine and gives it its first pulse.
    pub fn start(
        &mut self,
        machines: &mut impl Population<P>,
        build: impl FnOnce(&mut Context<P>) -> P,
    ) -> Result<MachineId, StartError> {
        let id = machines.reserve().ok_or(StartError::AtLimit)?;
        let before = (self.reports.len(), self.published.len());
        let built = self.catching(id, |stage| build(&mut stage.cx)).map_err(StartError::Panicked);
        self.collect(id);
        let started = built.and_then(|machine| {
            if self.undo.is_some() {
                let save = |this: &mut Self, undo: &mut _| {
                    this.save_step(undo, (id, true, &machine), before)
                };
                self.with_undo(save).map_err(StartError::Unsavable)?;
            }
            machines.insert(id, machine, true).map_err(|_| StartError::KeyInUse)
        });
        if started.is_ok() {
            self.tell_start(machines, id, false, before);
            self.pulse(machines, id);
        } else {
            // A machine that never started says nothing.
            self.reports.truncate(before.0);
            self.published.truncate(before.1);
            hosting::abandon_step(&mut self.stage.cx);
            machines.release(id);
        }
        started.map(|()| id)
    }

    /// Starts a machine of `script` from its trigger, and gives it its first pulse.
    #[inline]
    pub(super) fn initiate(
        &mut self,
        machines: &mut impl Population<P>,
        script: usize,
        item: InputOf<P>,
    ) -> Routed<P> {
        let Some(id) = machines.reserve() else {
            return Err(Declined { id: None, item, reason: DeadReason::AtLimit });
        };
        // The machine will own the input before anyone can tell that its key is live.
        let computes_key = P::interest(script, item.kind()).computes_key;
        let spare = if computes_key { P::copy_input(&item) } else { None };
        let before = (self.reports.len(), self.published.len());
        let built = if self.undo.is_some() {
            self.with_undo(|this, undo| this.build_or_undo(undo, id, (script, item)))
        } else {
            match self.build(id, script, item) {
                Ok(Ok(machine)) => Ok(Some(machine)),
                Ok(Err(error)) => self.sort_error(id, error).map(|()| None),
                Err(message) => {
                    self.abort(id, None, Abort::Panicked(message));
                    Ok(None)
                }
            }
        };
        match built {
            Ok(Some(machine)) => match machines.insert(id, machine, false) {
                Ok(()) => {
                    self.tell_start(machines, id, true, before);
                    self.pulse(machines, id);
                    return Ok(id);
                }
                Err(machine) => {
                    self.withdraw(id, before);
                    if let Some(item) = spare {
                        machines.release(id);
                        return Err(Declined { id: None, item, reason: DeadReason::KeyInUse });
                    }
                    self.abort(id, Some(machine), Abort::KeyInUse);
                }
            },
            Ok(None) => {}
            Err(declined) => {
                machines.release(id);
                return Err(Declined { id: declined.id.filter(|&other| other != id), ..declined });
            }
        }
        machines.release(id);
        Ok(id)
    }

    /// Builds a machine of `script` from its trigger, and reports what that puts out.
    #[inline(always)]
    pub(super) fn build(
        &mut self,
        id: MachineId,
        script: usize,
        item: InputOf<P>,
    ) -> Outcome<P, P> {
        let built = self.catching(id, |stage| P::initiate_script(script, item, &mut stage.cx));
        self.collect(id);
        built
    }

    /// Gives `item` to the one machine that it is for. If that declines, it is a dead letter.
    #[inline(always)]
    pub(super) fn deliver(
        &mut self,
        machines: &mut impl Population<P>,
        id: MachineId,
        item: InputOf<P>,
    ) -> Option<MachineId> {
        if self.undo.is_some() {
            let routed = self.offer(machines, id, item, Delivery::Addressed);
            return self.report_if_declined(routed);
        }
        let Some((machine, mark)) = machines.open(id) else {
            return self.report_if_declined(Err(Declined::no_such_machine(id, item)));
        };
        if machine.has_other_key_in(&item) {
            return self.report_if_declined(Err(Declined::wrong_key(id, item)));
        }
        match self.attempt(id, |stage| machine.handle(item, Delivery::Addressed, stage)) {
            None => {
                let finished = machine.final_state();
                self.settle(machines, id, mark, finished);
                Some(id)
            }
            Some(outcome) => {
                let routed = self.conclude(machines, id, mark, outcome, Delivery::Addressed);
                self.report_if_declined(routed)
            }
        }
    }

    /// Gives `item` to a machine. A failure or a panic uses it up, and is reported.
    #[inline(never)]
    pub(super) fn offer(
        &mut self,
        machines: &mut impl Population<P>,
        id: MachineId,
        item: InputOf<P>,
        delivery: Delivery,
    ) -> Routed<P> {
        if machines.open(id).is_some_and(|(machine, _)| machine.has_other_key_in(&item)) {
            return Err(Declined::wrong_key(id, item));
        }
        if self.undo.is_some() {
            return self.with_undo(|this, undo| {
                this.step_or_undo(undo, machines, id, (Some(item), delivery))
            });
        }
        let Some((machine, mark)) = machines.open(id) else {
            return Err(Declined::no_such_machine(id, item));
        };
        let outcome = self.run(id, machine, Some(item), delivery);
        self.conclude(machines, id, mark, outcome, delivery)
    }

    /// Pulses a machine, if it is live.
    #[inline]
    pub fn pulse(&mut self, machines: &mut impl Population<P>, id: MachineId) {
        if self.undo.is_some() {
            let pulse = (None, Delivery::Addressed);
            let routed = self.with_undo(|this, undo| this.step_or_undo(undo, machines, id, pulse));
            self.report_if_declined(routed);
            return;
        }
        let Some((machine, mark)) = machines.open(id) else { return };
        match self.attempt(id, |stage| machine.pulse(stage)) {
            None => {
                let finished = machine.final_state();
                self.settle(machines, id, mark, finished);
            }
            Some(outcome) => {
                let routed = self.conclude(machines, id, mark, outcome, Delivery::Addressed);
                self.report_if_declined(routed);
            }
        }
    }

    /// Takes a machine out. Its calls are cancelled, and what waited in it becomes dead letters.
    pub fn cancel(&mut self, machines: &mut impl Population<P>, id: MachineId) -> Option<P> {
        let (_, mark) = machines.open(id)?;
        let mut machine = machines.remove(id, mark)?;
        self.wind_up(id, &mut machine);
        Some(machine)
    }

    /// Reports declined input as a dead letter.
    #[inline]
    pub(super) fn report_if_declined(&mut self, outcome: Routed<P>) -> Option<MachineId> {
        let report = |Declined { id, item, reason }| Report::DeadLetter { id, item, reason };
        outcome.map_err(|declined| self.reports.push_back(report(declined))).ok()
    }

    /// Runs a script's code on behalf of machine `id`, and turns a panic into its message.
    #[inline(always)]
    fn catching<T>(
        &mut self,
        id: MachineId,
        run: impl FnOnce(&mut Stage<P, O>) -> T,
    ) -> Result<T, String> {
        hosting::run_as(&mut self.stage.cx, id);
        // The machine is removed or restored, so only shared variables can be left half changed.
        catch_unwind(AssertUnwindSafe(|| run(&mut self.stage))).map_err(|panic| {
            hosting::abandon_step(&mut self.stage.cx);
            panic_message(panic)
        })
    }

    /// Runs a step [`catching`](Self::catching) its panic, and gives its outcome unless all went well.
    ///
    /// An error leaves by a way of its own. Passed through `catch_unwind`, even a success would be
    /// copied whole just after its tag was written, which stalls until all earlier loads are done.
    #[inline(always)]
    fn attempt(
        &mut self,
        id: MachineId,
        step: impl FnOnce(&mut Stage<P, O>) -> Result<(), ErrorOf<P>>,
    ) -> Option<Outcome<P>> {
        let mut failure = None;
        let caught = self.catching(id, |stage| {
            if let Err(error) = step(stage) {
                failure = Some(error);
            }
        });
        match caught {
            Ok(()) => failure.map(|error| Ok(Err(error))),
            Err(message) => Some(Err(message)),
        }
    }

    /// Gives a machine an item, or else a pulse.
    pub(super) fn run(
        &mut self,
        id: MachineId,
        machine: &mut P,
        item: Option<InputOf<P>>,
        delivery: Delivery,
    ) -> Outcome<P> {
        match item {
            Some(item) => self.catching(id, |stage| machine.handle(item, delivery, stage)),
            None => self.catching(id, |stage| machine.pulse(stage)),
        }
    }

    /// Empties the outbox, and goes on with a step for as long as that was merely full.
    pub(super) fn make_room(
        &mut self,
        id: MachineId,
        machine: &mut P,
        mut outcome: Outcome<P>,
        delivery: Delivery,
    ) -> Outcome<P> {
        for _ in 0..MOST_RETRIES {
            let Ok(Err(Error { cause: Cause::NoRoom, item })) = &mut outcome else { break };
            if !hosting::has_output(&self.stage.cx) {
                break;
            }
            self.collect(id);
            outcome = self.run(id, machine, item.take(), delivery);
        }
        self.collect(id);
        outcome
    }

    /// Ends a step, however it came out.
    #[inline(never)]
    fn conclude<M: Population<P>>(
        &mut self,
        machines: &mut M,
        id: MachineId,
        mark: M::Mark,
        outcome: Outcome<P>,
        delivery: Delivery,
    ) -> Routed<P> {
        let Some((machine, _)) = machines.open(id) else { return Ok(id) };
        let before = (self.reports.len(), self.published.len());
        match self.make_room(id, machine, outcome, delivery) {
            Ok(result) => {
                let finished = machine.final_state();
                if !finished && machines.has_taken_a_live_key(id, &mark) {
                    self.withdraw(id, before);
                }
                self.end_step(machines, id, mark, finished, result)
            }
            Err(message) => {
                self.abort(id, machines.remove(id, mark), Abort::Panicked(message));
                Ok(id)
            }
        }
    }

    /// Ends a step that did not panic.
    pub(super) fn end_step<M: Population<P>>(
        &mut self,
        machines: &mut M,
        id: MachineId,
        mark: M::Mark,
        finished: bool,
        result: Result<(), ErrorOf<P>>,
    ) -> Routed<P> {
        let sorted = result.or_else(|error| self.sort_error(id, error));
        self.settle(machines, id, mark, finished);
        sorted.map(|()| id)
    }

    pub(super) fn sort_error(
        &mut self,
        id: MachineId,
        error: ErrorOf<P>,
    ) -> Result<(), Declined<P>> {
        if let Error { cause: Cause::Returned(reason), item: Some(item) } = error {
            return Err(Declined { id: Some(id), item, reason: DeadReason::Returned(reason) });
        }
        self.reports.push_back(Report::Failed { id, error });
        Ok(())
    }

    /// Reports a step's output, and keeps the machine or retires it.
    #[inline(always)]
    fn settle<M: Population<P>>(
        &mut self,
        machines: &mut M,
        id: MachineId,
        mark: M::Mark,
        finished: bool,
    ) {
        if finished {
            self.collect(id);
            if let Some(mut machine) = machines.remove(id, mark) {
                self.wind_up(id, &mut machine);
                self.reports.push_back(Report::Finished { id, machine });
            }
        } else if let Some(machine) = machines.close(id, mark) {
            self.withdraw(id, (self.reports.len(), self.published.len()));
            self.abort(id, Some(machine), Abort::KeyInUse);
        } else {
            self.collect(id);
        }
    }

    /// Takes back what a machine has put out in the step that gave it a live key: all that follows
    /// so many `reports` and `published` events, but for what it hands back or cancels.
    #[cold]
    fn withdraw(&mut self, id: MachineId, (reports, published): (usize, usize)) {
        self.collect(id);
        self.published.truncate(published);
        let mut made = self.reports.split_off(reports);
        made.retain(|it| {
            !matches!(it, Report::Send(_) | Report::Emit { .. } | Report::Call { .. })
        });
        self.reports.append(&mut made);
        if let Some(undo) = &mut self.undo {
            undo.checkpoints.forget(id);
        }
    }

    #[cold]
    fn abort(&mut self, id: MachineId, mut machine: Option<P>, cause: Abort) {
        if let Some(machine) = &mut machine {
            self.wind_up(id, machine);
        }
        self.reports.push_back(Report::Aborted { id, machine, cause });
    }

    /// Reports what a machine that will not run again still holds. A call that must settle is left
    /// to run, and its answer will be a dead letter.
    #[inline]
    fn wind_up(&mut self, id: MachineId, machine: &mut P) {
        machine.calls(|call, made| {
            self.reports.push_back(match made.settles() {
                true => Report::Unsettled { id, call, name: fsm_engine::Item::name(made).into() },
                false => Report::Cancel { id, call },
            });
        });
        while let Some(item) = machine.take_waiting() {
            let reason = DeadReason::Returned(Reason::Finished);
            self.reports.push_back(Report::DeadLetter { id: Some(id), item, reason });
        }
    }

    /// Empties the context's outbox, all of which machine `id` made.
    #[inline(always)]
    fn collect(&mut self, id: MachineId) {
        if hosting::has_output(&self.stage.cx) {
            self.collect_some(id);
        }
    }

    #[deny(clippy::wildcard_enum_match_arm)]
    fn collect_some(&mut self, id: MachineId) {
        while let Some(output) = self.stage.cx.next_output() {
            self.reports.push_back(match output {
                Output::Send(mail) => Report::Send(mail.open()),
                Output::Emit(item) => Report::Emit { id, item },
                Output::Failed(error) => Report::Failed { id, error },
                Output::Returned { item, reason } => {
                    Report::DeadLetter { id: Some(id), item, reason: DeadReason::Returned(reason) }
                }
                Output::Publish(event) if self.refuses_published => {
                    let (item, reason) = (Input::Event(event), DeadReason::Runaway);
                    Report::DeadLetter { id: Some(id), item, reason }
                }
                Output::Publish(event) => {
                    self.published.push_back(event);
                    continue;
                }
                Output::Call { info, call } => Report::Call { id, info: info.into(), call },
                Output::Cancel(call) => Report::Cancel { id, call: call.into() },
                _ => unreachable!("the crates pin each other's version"),
            });
        }
    }
}

/// The text that `panic!` was given.
pub(crate) fn panic_message(panic: Box<dyn Any + Send>) -> String {
    match panic.downcast::<String>() {
        Ok(message) => *message,
        Err(panic) => panic.downcast_ref::<&str>().unwrap_or(&"(no message)").to_string(),
    }
}
