//! Listing, resuming and giving up the machines that are suspended in a store.

use fsm_engine::{Coordinated, Delivery, InputOf, Item, MachineId, Observer, Reason};

use super::Coordinator;
use super::chronicle::Turn;
use super::population::Population;
use super::report::{Abort, DeadReason, Handled, Report};
use super::suspension::{ResumeError, Suspended, Suspensions};

impl<P: Coordinated, O: Observer> Coordinator<P, O> {
    /// The machines that are suspended. Only a store's coordinator has any.
    pub fn suspended(&self) -> impl Iterator<Item = Suspended> + '_ {
        let all = self.suspensions().into_iter().flat_map(Suspensions::iter);
        all.map(|(id, it)| Suspended {
            id,
            cause: it.cause.clone(),
            since: it.since,
            inputs: it.inputs.len(),
            outputs: it.outputs.len(),
        })
    }

    /// Lets a suspended machine go on. Its timeouts have the time that they had left, the input
    /// that waits for it runs, oldest first, and its unfinished work starts again. If the bug is
    /// still there, it is suspended again.
    ///
    /// # Errors
    ///
    /// If it is not suspended, or cannot be read. Nothing has changed then.
    pub fn resume(&mut self, id: MachineId) -> Result<(), ResumeError> {
        let (now, standing) = (self.now(), self.machines.is_standing(id));
        let undo = self.router.undo.as_mut().ok_or(ResumeError::NotSuspended)?;
        let suspension = undo.suspensions.get(id).ok_or(ResumeError::NotSuspended)?;
        if let Some(why) = &suspension.unreadable {
            return Err(ResumeError::Unreadable(why.clone()));
        }
        let script = suspension.unstarted.as_ref().map(|name| {
            let position = P::SCRIPTS.iter().position(|script| script.name == name);
            position.ok_or_else(|| format!("the script `{name}` no longer exists"))
        });
        let script = script.transpose().map_err(ResumeError::Unreadable)?;
        let inputs = suspension.inputs.iter().map(|kept| {
            let delivery = if kept.is_offered { Delivery::Offered } else { Delivery::Addressed };
            Ok((undo.checkpoints.saver.load_input(&kept.bytes)?, delivery, kept.id.clone()))
        });
        let inputs = inputs.collect::<Result<_, _>>().map_err(ResumeError::Unreadable)?;
        if let Some((machine, mark)) = self.machines.open(id) {
            // Or a deadline would overtake the input that came in time.
            undo.checkpoints.saver.postpone(machine, now - suspension.since);
            // A failure here is met again by its next step.
            _ = undo.checkpoints.renew((id, standing, machine));
            self.machines.close(id, mark);
        }
        self.router.tell_between((id, self.machines.get(id)), Turn::Resumed);
        self.suspensions_mut().and_then(|suspensions| suspensions.remove(id, true));
        self.replay(id, script, inputs);
        Ok(())
    }

    /// Runs the input that has waited. The first starts a machine of `script`, if that is given.
    fn replay(
        &mut self,
        mut id: MachineId,
        script: Option<usize>,
        inputs: Vec<(InputOf<P>, Delivery, Vec<u8>)>,
    ) {
        let answered: Vec<_> = inputs.iter().filter_map(|(input, ..)| input.answers()).collect();
        let (router, machines) = (&mut self.router, &mut self.machines);
        let (first, mut inputs) = (router.reports.len(), inputs.into_iter());
        if let Some((script, (trigger, _, name))) = script.and_then(|it| Some((it, inputs.next()?)))
        {
            router.name_input(&name);
            let routed = router.initiate(machines, script, trigger);
            id = router.report_if_declined(routed).unwrap_or(id);
        }
        for (input, delivery, name) in inputs {
            router.name_input(&name);
            let routed = router.offer(machines, id, input, delivery);
            router.report_if_declined(routed);
        }
        router.name_input(&[]);
        router.pulse(machines, id);
        router.route_published(machines);
        // A restored machine makes its calls again, but the answers to these were only waiting.
        let mut new = router.reports.split_off(first);
        new.retain(|it| !matches!(it, Report::Call { info, .. } if answered.contains(&info.id)));
        router.reports.append(&mut new);
    }

    /// Suspends a machine between steps, and holds back its report with this number.
    pub(crate) fn suspend(&mut self, id: MachineId, cause: Abort, output: Option<u64>) {
        if matches!(cause, Abort::CallPanicked(_)) {
            self.repeat_calls(id);
        }
        self.machines.rest(id);
        let Some(undo) = &mut self.router.undo else { return };
        undo.suspensions.open(id, cause.clone(), self.router.stage.cx.now()).outputs.extend(output);
        self.router.tell_between((id, self.machines.get(id)), Turn::Suspended(&cause));
        self.router.reports.push_back(Report::Suspended { id, cause });
    }

    /// Has a suspension stand in for a machine that cannot be read, under its script and key.
    pub(crate) fn suspend_unreadable(
        &mut self,
        id: MachineId,
        script_and_key: Option<(usize, Option<Vec<u8>>)>,
        why: String,
    ) {
        let cause = Abort::Unreadable(why.clone());
        if let Some(((script, key), suspensions)) = script_and_key.zip(self.suspensions_mut()) {
            suspensions.stand_in(id, script, key);
        }
        if self.suspension(id).is_none() {
            self.suspend(id, cause.clone(), None);
        }
        let now = self.now();
        let Some(suspensions) = self.suspensions_mut() else { return };
        suspensions.open(id, cause, now).unreadable = Some(why);
    }

    /// Notes that a machine is cancelled, forgets its checkpoint, and makes dead letters of what its
    /// suspension keeps.
    pub(super) fn end_suspension(&mut self, id: MachineId) {
        if self.get(id).is_some() || self.suspension(id).is_some() {
            self.router.tell_between((id, self.machines.get(id)), Turn::Cancelled);
        }
        let Some(undo) = &mut self.router.undo else { return };
        undo.checkpoints.forget(id);
        let Some(suspension) = undo.suspensions.remove(id, false) else { return };
        self.machines.let_go(id);
        for kept in suspension.inputs {
            let reason = DeadReason::Returned(Reason::Finished);
            self.router.reports.push_back(match undo.checkpoints.saver.load_input(&kept.bytes) {
                Ok(item) => Report::DeadLetter { id: Some(id), item, reason },
                Err(why) => Report::Aborted { id, machine: None, cause: Abort::Unreadable(why) },
            });
        }
    }

    /// As [`handle`](Self::handle), and tells what became of the input. History shows its `id`.
    pub(crate) fn handle_telling(
        &mut self,
        id: &[u8],
        to: Option<MachineId>,
        input: InputOf<P>,
    ) -> Handled {
        let (first, kind) = (self.router.reports.len(), input.kind());
        self.router.name_input(id);
        let taker = self.handle(to, input);
        self.router.name_input(&[]);
        let Some(taker) = taker else { return Handled::DeadLetter };
        let is_its_failure = |report: &Report<P>| {
            matches!(report, Report::Failed { id, error }
                if *id == taker && error.item.as_ref().is_some_and(|item| item.kind() == kind))
        };
        if self.suspension(taker).is_some() {
            Handled::Suspended
        } else if self.router.reports.range(first..).any(is_its_failure) {
            Handled::Failed
        } else {
            Handled::Taken(taker)
        }
    }

    pub(crate) fn suspensions(&self) -> Option<&Suspensions> {
        Some(&self.router.undo.as_ref()?.suspensions)
    }

    pub(crate) fn suspensions_mut(&mut self) -> Option<&mut Suspensions> {
        Some(&mut self.router.undo.as_mut()?.suspensions)
    }
}
