//! Sorting what has come out of a step.

use fsm_engine::{Address, Agent, Envelope, Input, InputOf, MachineId, Mail};

use super::calls::Calls;
use super::witness::note;
use super::{judge, tell};
use crate::explore::counterexample::Effect;
use crate::explore::explorable::Explorable;
use crate::explore::scenario::Scenario;
use crate::explore::search::{Finding, Id, Source};
use crate::explore::state::{Berth, Berths, Due, Job, Kept, Known, Stimulus, root};
use crate::{DeadReason, Report};

pub(super) struct Harvest<'a, P: Explorable> {
    pub scenario: &'a Scenario<P>,
    pub known: &'a mut Known<P>,
    pub berths: Berths<P>,
    pub calls: Calls<P>,
    pub posts: Vec<(Source, Id, Id)>,
    /// The first thing that went wrong.
    pub finding: Option<Finding>,
    pub has_output: bool,
    pub effects: Option<&'a mut Vec<Effect>>,
}

impl<P: Explorable> Harvest<'_, P> {
    pub fn gather(&mut self, reports: impl IntoIterator<Item = Report<P>>) {
        // A machine's dead letters come before the report of its end, and are judged with it.
        let mut others = Vec::new();
        for report in reports {
            match report {
                Report::Finished { id, machine } => self.retire(id, machine),
                other => others.push(other),
            }
        }
        others.into_iter().for_each(|report| self.sort(report));
    }

    /// Notes that a job has had its effect, and sends its answer on its way.
    pub fn host_ran(&mut self, job: Job<P>, kept: &Kept, due: Due<P>) {
        note(&mut self.effects, || Effect::Remark(format!("and then keeps {kept}")));
        match (job, due) {
            (Job::Call(open), Due::Reply(reply)) => self.calls.ran(&open, reply),
            (Job::Call(open), _) => _ = self.calls.end(&open),
            (Job::Item(id, _), Due::Event(event)) => self.answer_later(id, [event]),
            (Job::Item(..), _) => {}
        }
    }

    /// Has one of `events`, if there are any, come to a machine at some later moment.
    fn answer_later(&mut self, id: MachineId, events: impl IntoIterator<Item = P::Event>) {
        let answers: Vec<Id> =
            events.into_iter().map(|it| self.known.number(Stimulus::Answer(id, it))).collect();
        if !answers.is_empty() {
            self.await_host(Stimulus::Request(id, answers));
        }
    }

    fn retire(&mut self, id: MachineId, machine: P) {
        if let Some(berth) = self.berths.berth(id).filter(|_| self.scenario.keeps_finished()) {
            *berth = Berth::Finished(machine);
        }
    }

    fn sort(&mut self, report: Report<P>) {
        let (name, services) = (self.known.agents.name(self.berths.agent), &self.scenario.services);
        match report {
            Report::Send(envelope) => self.send(envelope),
            Report::Emit { id, item } => {
                self.put_out(|| Effect::Output(format!("{item:?}")));
                if services.item_services.is_empty() {
                    self.answer_later(id, services.events_for(&item));
                } else {
                    self.await_host(Stimulus::Job(Box::new(Job::Item(id, item))));
                }
            }
            Report::Call { id, info, call } => {
                self.put_out(|| Effect::Call(format!("{call:?}")));
                self.calls.make(id, info.id, call);
            }
            Report::Cancel { id, call } => {
                if let Some(call) = self.calls.cancel(id, call, services) {
                    self.put_out(|| Effect::Cancel(format!("{call:?}")));
                }
            }
            Report::DeadLetter { id, item, reason } => self.dead_letter(name, id, &item, reason),
            Report::Failed { id, error } => match (error.reason(), &error.item) {
                (Some(why), Some(item)) => {
                    self.dead_letter(name, Some(id), item, DeadReason::Returned(why))
                }
                _ => self.fail(judge::error(name, error.cause)),
            },
            Report::Aborted { cause, .. } => self.fail(judge::abort(name, cause)),
            Report::Finished { .. }
            | Report::Suspended { .. }
            | Report::Unsettled { .. }
            | Report::Unhandled { .. }
            | Report::Network(_)
            | Report::Signal { .. } => {}
        }
    }

    fn put_out(&mut self, effect: impl FnOnce() -> Effect) {
        self.has_output = true;
        note(&mut self.effects, effect);
    }

    fn await_host(&mut self, stimulus: Stimulus<P>) {
        self.posts.push((Source::Answers, self.berths.agent, self.known.number(stimulus)));
    }

    fn send(&mut self, envelope: Envelope<P::Message>) {
        let Envelope { to: Address { agent: to, .. }, body, .. } = &envelope;
        let to = *to;
        if to == Agent::HOST {
            return self.put_out(|| Effect::Output(format!("{body:?}")));
        }
        self.put_out(|| Effect::Remark(format!("sends {body:?} to {to}")));
        let input = Input::Message(Mail::seal(envelope));
        match self.known.agents.find(to) {
            Some(receiver) => {
                let message = self.known.number(Stimulus::Input(input));
                self.posts.push((Source::Agent(self.berths.agent), receiver, message));
            }
            None => self.dead_letter(to, None, &input, DeadReason::NoSuchAgent),
        }
    }

    fn dead_letter(
        &mut self,
        at: Agent,
        id: Option<MachineId>,
        item: &InputOf<P>,
        reason: DeadReason,
    ) {
        let explain = || format!("nobody at {at} takes {}: {reason}", tell::input::<P>(item));
        note(&mut self.effects, || Effect::Remark(explain()));
        let named = id.and_then(|id| self.berths.machine(root(id)));
        // Routing does not know a finished machine by its key.
        let keyed = self.berths.berths.iter().filter_map(Berth::machine);
        let keyed =
            keyed.filter(|it| id.is_none() && reason == DeadReason::NoTaker && it.has_key_in(item));
        if !self.scenario.tolerates(named.into_iter().chain(keyed), item, reason) {
            self.fail(Finding { problem: judge::dead_letter(reason), explanation: explain() });
        }
    }

    fn fail(&mut self, finding: Finding) {
        self.finding.get_or_insert(finding);
    }
}
