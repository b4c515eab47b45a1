//! An agent on a network, whose rounds run while its host asks for notices.

use std::collections::VecDeque;
use std::fmt;

use async_nats::jetstream;
use fsm_engine::Time;

use super::error::Error;
use super::exchange::{Exchange, Noticed};
use super::member::Member;
use super::network::Network;
use super::notice::Notice;
use super::transport::Transport;
use crate::round::Round;
use crate::running::Running;

/// An agent that has joined a [`Network`]. It runs while its host awaits [`next`](Self::next).
///
/// For async work, and for input from other tasks, [join with a
/// driver](crate::driver::Builder::join) instead.
pub struct Node<M: Member> {
    running: Running<M, Exchange<M>>,
    reports: VecDeque<Noticed<M>>,
    /// The id of the notice that the host is dealing with.
    handed_out: Option<M::OutputId>,
    phase: Phase,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    /// The next round waits for input or a timer.
    Idle,
    /// The host has changed something, so the next round is due at once.
    Touched,
    /// A round has run its input, and is not committed.
    Open,
}

impl Network {
    /// Puts a coordinator or a store on this network, under its agent's name.
    ///
    /// # Errors
    ///
    /// If the server refuses or does not answer, if the network is described otherwise there, if
    /// another process runs the agent, or if the agent last ran on another store.
    pub async fn join<M: Member>(
        &self,
        jetstream: jetstream::Context,
        agent: M,
    ) -> Result<Node<M>, Error> {
        let name = agent.coordinator().agent();
        self.join_through(self.connect(jetstream, name).await?, agent).await
    }

    /// Joins through something that stands in for the server, for the project's own tests.
    #[doc(hidden)]
    pub async fn join_through<M: Member>(
        &self,
        transport: impl Transport + 'static,
        agent: M,
    ) -> Result<Node<M>, Error> {
        let exchange = Exchange::open(self, transport, &agent).await?;
        let running = Running::new(Round::new(agent, exchange));
        Ok(Node { running, reports: VecDeque::new(), handed_out: None, phase: Phase::Touched })
    }
}

impl<M: Member> Node<M> {
    /// The agent.
    pub fn agent(&self) -> &M {
        &self.running.round.storage
    }

    /// The agent, with its clock brought up to date, to start machines or give them events.
    /// Leave its reports to the node.
    pub fn agent_mut(&mut self) -> &mut M {
        let now = self.running.now();
        self.running.round.move_time(now);
        self.touch()
    }

    /// Runs the agent until there is something for the host. Dropping the future loses nothing.
    ///
    /// A call confirms the notice before it to a store: until the next commit, a crash brings that
    /// notice again.
    ///
    /// # Errors
    ///
    /// If the store cannot commit; or if, while this process was stalled or cut off, another took
    /// the agent over or made the stream otherwise.
    pub async fn next(&mut self) -> Result<Notice<M::Protocol>, Error> {
        self.confirm_handed_out();
        // A host that always has a notice waiting must not starve the client's tasks.
        tokio::task::coop::consume_budget().await;
        loop {
            self.running.permit().await?;
            let troubles = &mut self.running.round.wire.notices;
            if let Some((id, notice)) = troubles.pop_front().or_else(|| self.reports.pop_front()) {
                self.handed_out = id;
                return Ok(notice);
            }
            if self.phase == Phase::Open {
                self.commit().await?;
            } else {
                let until = (self.phase == Phase::Touched).then_some(Time::ZERO);
                self.running.wait(until, |_| false).await?;
                self.phase = Phase::Open;
                let now = self.running.now();
                self.running.round.run(now, |_| {})?;
            }
        }
    }

    /// The store's id for the last notice, by which the host can tell a repeat after a crash.
    pub fn output_id(&self) -> Option<M::OutputId> {
        self.handed_out.filter(|_| M::IS_DURABLE)
    }

    /// Waits until the server has every message that was sent, however long it is away. A host
    /// that makes messages faster than they can leave calls this between batches.
    ///
    /// # Errors
    ///
    /// As [`next`](Self::next).
    pub async fn flush(&mut self) -> Result<(), Error> {
        self.commit().await?;
        // The server's confirmations are for the next commit.
        self.touch();
        self.running.flush().await
    }

    /// [Flushes](Self::flush), and gives the agent back with the notices that the host has not
    /// had, which a store also keeps for its next opening. Further input waits on the server.
    ///
    /// # Errors
    ///
    /// As [`next`](Self::next).
    pub async fn leave(mut self) -> Result<(M, Vec<Notice<M::Protocol>>), Error> {
        self.confirm_handed_out();
        self.flush().await?;
        self.running.save().await?;
        let Round { storage, mut wire, .. } = self.running.round;
        let notices = wire.notices.drain(..).chain(self.reports).map(|(_, it)| it).collect();
        wire.close().await;
        Ok((storage, notices))
    }

    async fn commit(&mut self) -> Result<(), Error> {
        self.phase = Phase::Open;
        let to_host = |_: &mut M, id, it| self.reports.push_back((Some(id), Notice::Report(it)));
        self.running.commit(to_host).await?;
        self.phase = Phase::Idle;
        Ok(())
    }

    fn touch(&mut self) -> &mut M {
        if self.phase == Phase::Idle {
            self.phase = Phase::Touched;
        }
        &mut self.running.round.storage
    }

    fn confirm_handed_out(&mut self) {
        if let Some(id) = self.handed_out.take().filter(|_| M::IS_DURABLE) {
            self.touch().confirm(id);
        }
    }
}

impl<M: Member + fmt::Debug> fmt::Debug for Node<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Node").field("agent", &self.running.round.storage).finish_non_exhaustive()
    }
}
