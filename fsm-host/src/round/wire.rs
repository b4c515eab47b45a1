//! How an agent's messages come and go.

use std::task::{Context, Poll};

use fsm_engine::{Agent, Envelope, Protocol};

use super::storage::Storage;
use crate::coordinator::Growth;

/// A message of the protocol of storage `S`, with its addresses.
pub type EnvelopeOf<S> = Envelope<<<S as Storage>::Protocol as Protocol>::Message>;

/// A network as a round sees it. No method waits.
pub trait Wire<S: Storage> {
    /// Why the agent cannot go on, its storage's reasons included.
    type Error;

    /// A failed commit as such a reason.
    fn storage_failed(error: S::Error) -> Self::Error;

    /// Whether messages from one agent to another go this way, and not to the host.
    fn carries(&self, from: Agent, to: Agent) -> bool;

    /// Takes a committed message, and confirms it under `id` once it cannot be lost.
    fn post(&mut self, id: S::OutputId, envelope: EnvelopeOf<S>);

    /// Sends off what has been posted.
    fn dispatch(&mut self) {}

    /// Whether the agent may run, commit and release. It may not while another process could have
    /// taken its place, and never again once one has.
    #[inline]
    fn poll_permit(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Self::Error>> {
        Poll::Ready(Ok(()))
    }

    /// Gives the coordinator what has arrived.
    fn receive(&mut self, storage: &mut S) -> Result<(), Self::Error>;

    /// Tells the senders that all which was received has been committed.
    fn acknowledge(&mut self) {}

    /// Whether it holds something for a round already.
    fn has_work(&self) -> bool;

    /// Whether all that was posted has left the process, if it is meant to.
    fn is_flushed(&self) -> bool {
        true
    }

    /// How many messages were posted and have not arrived.
    #[cfg(feature = "metrics")]
    fn backlog(&self) -> usize;

    /// Gathers input for [`receive`](Self::receive), and tells whether any has come.
    fn poll_arrivals(&mut self, _: &mut Context<'_>) -> bool {
        false
    }

    /// Follows up what was dispatched, and tells whether there was news of it.
    fn poll_dispatched(&mut self, _: &mut S, _: &mut Context<'_>) -> bool {
        false
    }

    /// Adds what it has to tell to the coordinator's reports, for a host that hears only those.
    fn report_notices(&mut self, _: &mut S) {}
}

/// The wire of an agent on no network, which carries only its messages to itself.
pub struct Loopback<S: Storage> {
    waiting: Vec<(S::OutputId, EnvelopeOf<S>)>,
    growth: Growth,
}

impl<S: Storage> Loopback<S> {
    pub(crate) fn new() -> Self {
        Self { waiting: Vec::new(), growth: Growth::default() }
    }

    /// The messages that have not been received.
    pub(crate) fn undelivered(self) -> impl Iterator<Item = (S::OutputId, EnvelopeOf<S>)> {
        self.waiting.into_iter()
    }
}

impl<S: Storage> Wire<S> for Loopback<S> {
    type Error = S::Error;

    fn storage_failed(error: S::Error) -> S::Error {
        error
    }

    #[inline]
    fn carries(&self, from: Agent, to: Agent) -> bool {
        to == from && to != Agent::HOST
    }

    fn post(&mut self, id: S::OutputId, envelope: EnvelopeOf<S>) {
        self.waiting.push((id, envelope));
    }

    fn receive(&mut self, storage: &mut S) -> Result<(), S::Error> {
        // One commit both runs a message and confirms it.
        self.waiting.iter().for_each(|&(id, _)| storage.confirm(id));
        let envelopes = self.waiting.drain(..).map(|(_, envelope)| envelope);
        storage.coordinator_mut().handle_own(envelopes, &mut self.growth);
        Ok(())
    }

    fn has_work(&self) -> bool {
        !self.waiting.is_empty()
    }

    #[cfg(feature = "metrics")]
    fn backlog(&self) -> usize {
        self.waiting.len()
    }
}
