//! An agent's round, the same for every host.
//!
//! 1. [`Round::run`] moves the time, and gives each source of input its turn.
//! 2. [`Round::prepare`] gives the commit, which the caller carries out.
//! 3. [`Round::release`] acknowledges the input, and lets out the output.
//!
//! So nothing leaves the agent that a crash could undo. A round reads no clock and waits for
//! nothing; a [`Storage`] and a [`Wire`] plug into it. It has one coordinator, so a process with
//! several has a round for each.

#[cfg(feature = "store")]
mod books;
mod storage;
mod wire;

use std::time::Duration;

use fsm_engine::Time;

#[cfg(feature = "store")]
pub use self::books::Books;
#[cfg(feature = "store")]
pub use self::storage::Work;
pub use self::storage::{Commit, Storage};
#[cfg(feature = "nats")]
pub use self::wire::EnvelopeOf;
pub use self::wire::{Loopback, Wire};
use crate::Report;

/// How long machines that poll wait after a round in which no rule fired, unless set otherwise.
const POLL_INTERVAL: Duration = Duration::from_millis(10);

pub(crate) struct Round<S, W> {
    pub storage: S,
    pub wire: W,
    pub poll_interval: Duration,
    next_poll: Time,
}

impl<S: Storage, W: Wire<S>> Round<S, W> {
    pub fn new(storage: S, wire: W) -> Self {
        Self { storage, wire, poll_interval: POLL_INTERVAL, next_poll: Time::ZERO }
    }

    /// The same round on another wire.
    #[cfg(feature = "nats")]
    pub fn with_wire<T>(self, wire: T) -> Round<S, T> {
        let Self { storage, poll_interval, next_poll, .. } = self;
        Round { storage, wire, poll_interval, next_poll }
    }

    /// Runs what is due at `now`, what has arrived on the wire, and then the host's own input.
    pub fn run(&mut self, now: Time, give_input: impl FnOnce(&mut Self)) -> Result<(), W::Error> {
        // Before the input, or that would start its timeouts from the time of the last.
        self.move_time(now);
        self.wire.receive(&mut self.storage)?;
        give_input(self);
        Ok(())
    }

    /// Runs due timers and, at their own pace, the machines that poll.
    pub fn move_time(&mut self, now: Time) {
        let polls = now >= self.next_poll;
        if !self.storage.coordinator_mut().run_round(now, polls) && polls {
            self.next_poll = now + self.poll_interval;
        }
    }

    /// What must succeed before [`release`](Self::release), if anything.
    pub fn prepare(&mut self) -> Result<Option<Commit<S::Error>>, S::Error> {
        self.storage.prepare()
    }

    /// Acknowledges the input and sends the messages. The other reports go `to_host`.
    pub fn release(&mut self, mut to_host: impl FnMut(&mut S, S::OutputId, Report<S::Protocol>)) {
        self.wire.acknowledge();
        let agent = self.storage.coordinator().agent();
        while let Some((id, report)) = self.storage.released() {
            match report {
                Report::Send(envelope) if self.wire.carries(agent, envelope.to.agent) => {
                    self.wire.post(id, envelope);
                }
                report => to_host(&mut self.storage, id, report),
            }
        }
        self.wire.dispatch();
    }

    /// When the next round is due, if no input comes first.
    pub fn next_due(&self) -> Option<Time> {
        if self.wire.has_work() {
            return Some(Time::ZERO);
        }
        let coordinator = self.storage.coordinator();
        let poll = coordinator.polls().then_some(self.next_poll);
        coordinator.next_deadline().into_iter().chain(poll).min()
    }
}
