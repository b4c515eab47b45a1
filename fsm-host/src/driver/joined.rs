//! A driver on a network.

use std::borrow::Borrow;

use async_nats::jetstream;
use fsm_engine::{Observer, Protocol};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::builder::Builder;
use super::drivable::Drivable;
use super::run::{Driver, Stopped};
use crate::Coordinator;
use crate::nats::transport::Transport;
use crate::nats::{Error, Exchange, Member, Network};
use crate::round::Wire;

impl<P, O, S> Builder<P, O, S>
where
    P: Drivable + Protocol<Message: Serialize + DeserializeOwned>,
    S: Member<Protocol = P>,
{
    /// Puts the agent on a network, which then carries all its messages but those to the host.
    ///
    /// What goes wrong there is a [`Report::Network`](crate::Report::Network), and a message that
    /// cannot be sent is a dead letter too. A peer's `sorry` or the like is a
    /// [`Report::Signal`](crate::Report::Signal).
    ///
    /// # Errors
    ///
    /// As [`Network::join`].
    pub async fn join(
        self,
        network: impl Borrow<Network>,
        jetstream: jetstream::Context,
    ) -> Result<Builder<P, O, S, Exchange<S>>, Error> {
        let (network, agent) = (network.borrow().clone(), self.round.storage.coordinator().agent());
        let transport = network.connect(jetstream, agent).await?;
        self.join_through(&network, transport).await
    }

    /// Joins through something that stands in for the server, for the project's own tests.
    #[doc(hidden)]
    pub async fn join_through(
        self,
        network: &Network,
        transport: impl Transport + 'static,
    ) -> Result<Builder<P, O, S, Exchange<S>>, Error> {
        let Self { round, host, capacity, handle } = self;
        let exchange = Exchange::open(network, transport, &round.storage).await?;
        Ok(Builder { round: round.with_wire(exchange), host, capacity, handle })
    }
}

impl<P, O: Observer> Driver<P, O, Coordinator<P, O>, Exchange<Coordinator<P, O>>>
where
    P: Drivable + Protocol<Message: Serialize + DeserializeOwned>,
{
    /// As `run` on no network, and then leaves. Since nothing else keeps the agent's messages, it
    /// waits until the server has them all, however long that is away.
    ///
    /// # Errors
    ///
    /// If, while this process was cut off, another took the agent over or made the stream
    /// otherwise.
    pub async fn run(self) -> Result<Stopped<P, O>, Error> {
        let (mut running, mut host) = self.run_until_stopped().await?;
        running.flush().await?;
        running.round.wire.report_notices(&mut running.round.storage);
        running.commit(|_, id, report| host.sink.hand_over(id, report)).await?;
        running.round.wire.close().await;
        Ok(host.hand_back(running.round.storage).await)
    }
}

#[cfg(feature = "store")]
impl<P, O: Observer> super::durable::DurableDriver<P, O, Exchange<crate::Store<P, O>>>
where
    P: Drivable + crate::snapshot::Persistent,
{
    /// As `run` on no network, and then leaves. Messages that the server has not taken within the
    /// time of grace are sent when the store is next driven.
    ///
    /// # Errors
    ///
    /// If a commit fails; or if, while this process was cut off, another took the agent over or
    /// made the stream otherwise.
    pub async fn run(self) -> Result<(), Error> {
        self.run_and_save().await?.round.wire.close().await;
        Ok(())
    }
}
