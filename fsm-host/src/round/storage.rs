//! Where an agent's machines are kept.

use std::convert::Infallible;
use std::fmt;
use std::pin::Pin;

use fsm_engine::{Coordinated, MachineId, Observer, Time};

use crate::{Abort, Coordinator, Report};

/// Slow work, which does nothing until it is awaited. It borrows nothing, so the coordinator can be
/// used meanwhile.
pub type Work<T> = Pin<Box<dyn Future<Output = T> + Send>>;

/// The slow part of a commit.
pub type Commit<E> = Work<Result<(), E>>;

/// A coordinator and what keeps it: nothing, for a [`Coordinator`] itself, or a `Store`.
pub trait Storage {
    /// The protocol that its machines speak.
    type Protocol: Coordinated;
    /// Its coordinator's observer.
    type Observer: Observer;
    /// The id that a report keeps through restarts.
    type OutputId: Copy + fmt::Display + Send + 'static;
    /// Why a commit fails.
    type Error: Send + 'static;

    /// Whether what it has committed outlives the process.
    #[doc(hidden)]
    const IS_DURABLE: bool;

    #[doc(hidden)]
    fn coordinator(&self) -> &Coordinator<Self::Protocol, Self::Observer>;

    #[doc(hidden)]
    fn coordinator_mut(&mut self) -> &mut Coordinator<Self::Protocol, Self::Observer>;

    /// What tells a store from every other, for as long as it exists.
    #[doc(hidden)]
    fn identity(&self) -> Option<u64> {
        None
    }

    /// The time from which its rounds go on.
    #[doc(hidden)]
    fn clock(&self) -> Time;

    /// Notes the id of some input, and tells whether it is new.
    #[doc(hidden)]
    fn admit(&mut self, id: &[u8]) -> bool;

    /// Runs input, unless its id is not new.
    #[doc(hidden)]
    #[cfg(feature = "store")]
    fn submit(
        &mut self,
        id: &[u8],
        to: Option<MachineId>,
        input: fsm_engine::InputOf<Self::Protocol>,
    ) -> crate::coordinator::Handled {
        self.coordinator_mut().handle_telling(id, to, input)
    }

    /// Runs a message from a network, which history shows under its sender's `id`.
    #[doc(hidden)]
    #[cfg(feature = "nats")]
    fn receive(&mut self, _id: &str, message: super::EnvelopeOf<Self>)
    where
        Self: Sized,
    {
        self.coordinator_mut().handle_message(message);
    }

    /// What it can tell an operator, if it is durable.
    #[doc(hidden)]
    #[cfg(feature = "store")]
    fn books(&self) -> Option<&dyn super::Books> {
        None
    }

    /// Stops a machine, since the handler of its item has panicked.
    #[doc(hidden)]
    fn handler_panicked(&mut self, _item: Self::OutputId, machine: MachineId, cause: Abort) {
        self.coordinator_mut().stop_machine(machine, cause);
    }

    /// Gathers all that has changed, and gives the commit if there is anything to write.
    #[doc(hidden)]
    fn prepare(&mut self) -> Result<Option<Commit<Self::Error>>, Self::Error>;

    /// Takes the oldest report that has been committed.
    #[doc(hidden)]
    fn released(&mut self) -> Option<(Self::OutputId, Report<Self::Protocol>)>;

    /// Says that a report has been dealt with, and need not come again after a crash.
    #[doc(hidden)]
    fn confirm(&mut self, id: Self::OutputId);
}

/// Stands for the id of a report that is not saved, and so never comes twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Unsaved;

impl fmt::Display for Unsaved {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("unsaved")
    }
}

impl<P: Coordinated, O: Observer> Storage for Coordinator<P, O> {
    type Protocol = P;
    type Observer = O;
    type OutputId = Unsaved;
    type Error = Infallible;

    const IS_DURABLE: bool = false;

    fn coordinator(&self) -> &Self {
        self
    }

    fn coordinator_mut(&mut self) -> &mut Self {
        self
    }

    fn clock(&self) -> Time {
        self.now()
    }

    fn admit(&mut self, _: &[u8]) -> bool {
        true
    }

    fn prepare(&mut self) -> Result<Option<Commit<Infallible>>, Infallible> {
        Ok(None)
    }

    #[inline]
    fn released(&mut self) -> Option<(Unsaved, Report<P>)> {
        self.next_report().map(|report| (Unsaved, report))
    }

    fn confirm(&mut self, _: Unsaved) {}
}
