//! What a node needs of its agent, whether that lives in memory or in a file.

use std::convert::Infallible;
use std::fmt::Display;

use fsm_engine::{Coordinated, Observer, Time};

use super::Error;
use crate::{Coordinator, Report};

/// What can join a [`Network`](super::Network): a [`Coordinator`], or a `Store` around one.
pub trait Member {
    /// The protocol that its machines speak.
    type Protocol: Coordinated;
    /// The id that a report keeps through restarts. Only a store's reports have one.
    type OutputId: Copy + Display + Send + 'static;
    #[doc(hidden)]
    type Observer: Observer;

    #[doc(hidden)]
    fn coordinator(&self) -> &Coordinator<Self::Protocol, Self::Observer>;

    #[doc(hidden)]
    fn coordinator_mut(&mut self) -> &mut Coordinator<Self::Protocol, Self::Observer>;

    /// The oldest report that may leave the process.
    #[doc(hidden)]
    fn released(&mut self) -> Option<Released<Self>>;

    /// The time, if it keeps a clock of its own.
    #[doc(hidden)]
    fn clock(&self) -> Option<Time> {
        None
    }

    /// Whether input with this id is new.
    #[doc(hidden)]
    fn admit(&mut self, _id: impl FnOnce() -> String) -> bool {
        true
    }

    #[doc(hidden)]
    fn commit(&mut self) -> Result<(), Error> {
        Ok(())
    }

    #[doc(hidden)]
    fn confirm(&mut self, _id: Self::OutputId) {}
}

type Released<M> = (Option<<M as Member>::OutputId>, Report<<M as Member>::Protocol>);

impl<P: Coordinated, O: Observer> Member for Coordinator<P, O> {
    type Protocol = P;
    type OutputId = Infallible;
    type Observer = O;

    fn coordinator(&self) -> &Self {
        self
    }

    fn coordinator_mut(&mut self) -> &mut Self {
        self
    }

    fn released(&mut self) -> Option<Released<Self>> {
        self.next_report().map(|report| (None, report))
    }
}

#[cfg(feature = "store")]
impl<P: crate::snapshot::Persistent, O: Observer> Member for crate::Store<P, O> {
    type Protocol = P;
    type OutputId = crate::store::OutputId;
    type Observer = O;

    fn coordinator(&self) -> &Coordinator<P, O> {
        self
    }

    fn coordinator_mut(&mut self) -> &mut Coordinator<P, O> {
        Self::coordinator_mut(self)
    }

    fn released(&mut self) -> Option<Released<Self>> {
        self.next_output().map(|(id, report)| (Some(id), report))
    }

    fn clock(&self) -> Option<Time> {
        Some(Self::clock(self))
    }

    fn admit(&mut self, id: impl FnOnce() -> String) -> bool {
        Self::admit(self, id())
    }

    fn commit(&mut self) -> Result<(), Error> {
        Self::commit(self).map_err(Error::Store)
    }

    fn confirm(&mut self, id: Self::OutputId) {
        Self::confirm(self, id);
    }
}
