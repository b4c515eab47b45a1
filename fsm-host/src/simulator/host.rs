//! The simulator as its agents' host: it records their reports, and answers emitted items and calls.

use fsm_engine::{Address, Agent, Answer, CallId, CallInfo, Input, Item, MachineId};

use super::trace::{What, input_label, label};
use super::{Simulated, Simulator};
use crate::Report;

impl<P: Simulated> Simulator<P> {
    pub(super) fn report(&mut self, agent: Agent, report: Report<P>) {
        let (at, what, text) = match &report {
            Report::Send(sent) => (Agent::HOST, What::Message { from: agent }, label(&sent.body)),
            Report::Emit { id, item } => {
                self.answer(agent, *id, item);
                (agent, What::Emitted, label(item))
            }
            Report::Call { id, info, call } => {
                self.serve(Address::from(agent).with_machine(*id), *info, call);
                (agent, What::Called, label(call))
            }
            Report::Cancel { id, call } => {
                let name = self.drop_call((Address::from(agent).with_machine(*id), *call));
                (agent, What::Cancelled, name.unwrap_or("a call").into())
            }
            Report::Finished { machine, .. } => {
                (agent, What::Finished, machine.state_name().into())
            }
            Report::DeadLetter { item, reason, .. } => {
                (agent, What::DeadLetter(*reason), input_label(item))
            }
            Report::Failed { error, .. } => (agent, What::Failed, format!("{:?}", error.cause)),
            Report::Aborted { cause, .. } | Report::Suspended { cause, .. } => {
                (agent, What::Failed, format!("{cause}"))
            }
            Report::Unsettled { name, .. } => {
                (agent, What::Failed, format!("{name} has not settled"))
            }
            Report::Unhandled { item, .. } => (agent, What::Failed, label(item)),
            Report::Network(what) => (agent, What::Failed, what.clone()),
            Report::Signal { performative, .. } => (agent, What::Failed, performative.clone()),
        };
        self.record(at, what, text);
        self.reports.push_back((agent, report));
    }

    fn answer(&mut self, agent: Agent, id: MachineId, item: &P::Output) {
        if let Some((delay, event)) = self.responder.as_mut().and_then(|it| it(agent, item)) {
            self.schedule(delay, Address::from(agent).with_machine(id), Input::Event(event));
        }
    }

    fn serve(&mut self, asker: Address, info: CallInfo, call: &P::Call) {
        let served = self.service.as_mut().and_then(|serve| serve(info, call));
        let arrival = served.map(|(delay, reply)| {
            self.schedule(delay, asker, Input::Answer(Answer::new(info.id, reply)));
            (self.now + delay, self.sent)
        });
        self.calls.insert((asker, info.id), (call.name(), arrival));
    }

    /// Withdraws a call's answer, and gives its name.
    pub(super) fn drop_call(&mut self, call: (Address, CallId)) -> Option<&'static str> {
        let (name, arrival) = self.calls.remove(&call)?;
        arrival.and_then(|arrival| self.in_flight.remove(&arrival));
        Some(name)
    }
}
