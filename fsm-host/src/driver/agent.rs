//! A coordinator inside a driver: giving it what has come in, and passing on what comes out.

use fsm_engine::{Observer, Protocol, Time};
use tokio::task::{self, JoinError};

use super::dispatch::{Dispatcher, Sink};
use super::handle::Command;
use super::{Drivable, Stopped};
use crate::coordinator::panic_message;
use crate::{Abort, Coordinator, Report};

/// How a handler ended.
pub(super) type Joined<P> = Result<(task::Id, Option<<P as Protocol>::Event>), JoinError>;

pub(super) struct RunningAgent<P: Protocol, O> {
    pub coordinator: Coordinator<P, O>,
    pub dispatcher: Dispatcher<P>,
    pub is_stopping: bool,
    #[cfg(feature = "store")]
    pub durable: Option<super::durable::Durable<P, O>>,
}

impl<P: Drivable, O: Observer> RunningAgent<P, O> {
    /// Moves the clock and runs due timers, and machines that poll if `poll` says so. Tells
    /// whether a rule fired.
    pub fn tick(&mut self, now: Time, poll: bool) -> bool {
        let fired = self.coordinator.run_round(now, poll);
        self.dispatcher.drain(&mut self.coordinator);
        fired
    }

    /// Runs the commands in order, each stretch of input as a batch.
    pub fn obey(&mut self, commands: &mut Vec<Command<P, O>>) {
        let mut commands = commands.drain(..);
        while commands.len() > 0 {
            let mut call = None;
            let inputs = commands.by_ref().map_while(|command| match command {
                Command::Input(to, input) => Some((to, input)),
                Command::Call(next) => call.replace(next).and(None),
            });
            self.coordinator.run_batch(inputs, |coordinator| self.dispatcher.drain(coordinator));
            if let Some(call) = call {
                call(self);
                self.dispatcher.drain(&mut self.coordinator);
            }
        }
    }

    /// Delivers the agent's messages to itself, but not yet the answers to them.
    pub fn loop_back(&mut self) {
        for _ in 0..self.dispatcher.loopback.len() {
            let Some(envelope) = self.dispatcher.loopback.pop_front() else { break };
            self.coordinator.handle_message(envelope);
            self.dispatcher.drain(&mut self.coordinator);
        }
    }

    /// Gives a handler's event to its machine. A handler's panic aborts the machine, which would
    /// otherwise wait for an answer that cannot come.
    pub fn conclude_handler(&mut self, joined: Joined<P>) {
        let task = joined.as_ref().map_or_else(JoinError::id, |(task, _)| *task);
        #[cfg(feature = "store")]
        if let Some(durable) = &mut self.durable {
            durable.handler_ended(task);
        }
        let Some(id) = self.dispatcher.forget_handler(task) else { return };
        match joined.map_err(JoinError::try_into_panic) {
            Ok((_, Some(event))) => _ = self.coordinator.handle_event_for(id, event),
            Err(Ok(panic)) => {
                let machine = self.coordinator.cancel(id);
                let cause = Abort::HandlerPanicked(panic_message(panic));
                self.coordinator.router.reports.push_back(Report::Aborted { id, machine, cause });
            }
            Ok((_, None)) | Err(Err(_)) => {}
        }
        self.dispatcher.drain(&mut self.coordinator);
    }

    /// Answers a call: at once, or after the commit if there is a store.
    pub fn answer(&mut self, answer: impl FnOnce() + Send + 'static) {
        #[cfg(feature = "store")]
        if let Some(durable) = &mut self.durable {
            return durable.answers.push(std::boxed::Box::new(answer));
        }
        answer();
    }

    /// Waits for room in the host's channel, if it has one.
    pub async fn send_reports(&mut self) {
        let Sink::Channel(channel, unsent) = &mut self.dispatcher.sink else { return };
        while let Some(report) = unsent.pop_front() {
            if let Err(refused) = channel.send(report).await {
                unsent.push_front(refused.0);
                self.is_stopping = true;
                return;
            }
        }
    }

    /// Cancels the handlers that still run, and hands over all that is left.
    pub async fn stop(mut self) -> Stopped<P, O> {
        self.dispatcher.tasks.shutdown().await;
        while let Some(envelope) = self.dispatcher.loopback.pop_front() {
            self.dispatcher.hand_over(Report::Send(envelope));
        }
        self.send_reports().await;
        if let Sink::Channel(_, unsent) = &mut self.dispatcher.sink {
            self.coordinator.router.reports.append(unsent);
        }
        let mut unanswered: Vec<_> = self.dispatcher.owners.values().copied().collect();
        unanswered.sort_unstable();
        unanswered.dedup();
        Stopped { coordinator: self.coordinator, unanswered }
    }
}
