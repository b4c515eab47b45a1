//! A driver's loop: rounds whose input comes from handles and from async work.

use std::fmt;
use std::time::Duration;

use fsm_engine::{MachineId, Observer, Protocol, Time};
use tokio::sync::mpsc;

use super::callers::{Callers, Command};
use super::calls::Calls;
use super::drivable::Drivable;
use super::handlers::Handlers;
use super::sink::Sink;
use crate::round::{Loopback, Round, Storage, Wire};
use crate::running::Running;
use crate::{Coordinator, Report};

/// Runs a [`Coordinator`] on the input from its [`Handle`](super::Handle)s, and on tokio's clock.
///
/// `S` is what keeps the machines: the coordinator itself, or a store. `W` is the network, if it
/// has joined one. Without one, messages from the agent to itself are delivered, and all other
/// reports go to the host. The agent's time goes on from where it stands.
#[must_use = "nothing happens until `run` is awaited"]
pub struct Driver<P: Protocol, O = (), S: Storage = Coordinator<P, O>, W = Loopback<S>> {
    pub(super) round: Round<S, W>,
    pub(super) host: Host<S>,
    pub(super) commands: mpsc::Receiver<Command<P, O>>,
}

/// All of a driver that is not its round.
pub(super) struct Host<S: Storage> {
    pub sink: Sink<S>,
    pub handlers: Handlers<S::Protocol, S::OutputId>,
    pub calls: Calls<S::Protocol>,
    pub callers: Callers<S::Protocol>,
    /// How many commands a round takes.
    pub batch: usize,
    pub grace: Duration,
}

/// What a driver without a store leaves behind.
pub struct Stopped<P: Protocol, O = ()> {
    /// The coordinator, with the machines that have not finished, and any reports that a closed
    /// channel did not take.
    pub coordinator: Coordinator<P, O>,
    /// The machines whose async work had not ended when the time of grace ran out. Their calls
    /// are dropped, and made again when the coordinator next runs. Their handlers run on.
    pub unanswered: Vec<MachineId>,
}

/// When a driver that is stopping waits no longer.
struct Grace {
    end: Time,
    /// The items that were emitted before the stop began. Each that starts renews the grace.
    backlog: std::ops::Range<u64>,
}

impl<P: Drivable, O: Observer> Driver<P, O> {
    /// Runs until [`Handle::shutdown`](super::Handle::shutdown), or until no handle is left. Then
    /// it runs the input that is queued, gives async work its time of grace, and hands the
    /// coordinator back.
    ///
    /// # Panics
    ///
    /// Outside a tokio runtime with its time driver.
    pub async fn run(self) -> Stopped<P, O> {
        let Ok((running, mut host)) = self.run_until_stopped().await;
        let Round { storage, wire, .. } = running.round;
        for (id, envelope) in wire.undelivered() {
            host.sink.hand_over(id, Report::Send(envelope));
        }
        host.hand_back(storage).await
    }
}

impl<P: Drivable, O: Observer, S: Storage<Protocol = P, Observer = O>, W: Wire<S>>
    Driver<P, O, S, W>
{
    pub(super) async fn run_until_stopped(self) -> Result<(Running<S, W>, Host<S>), W::Error> {
        let Self { round, mut host, commands: mut receiver } = self;
        let mut running = Running::new(round);
        running.permit().await?;
        host.calls.take_over(running.round.storage.coordinator_mut());
        let (mut commands, mut is_open, mut grace) = (Vec::new(), true, None);
        loop {
            let now = running.now();
            running.round.run(now, |Round { storage, wire, .. }| {
                wire.report_notices(storage);
                host.handlers.conclude(storage);
                host.calls.conclude(storage.coordinator_mut());
                host.callers.run_commands(storage, &mut commands);
            })?;
            running.commit(|storage, id, report| host.take(storage, id, report)).await?;
            let agent = running.round.storage.coordinator_mut();
            host.handlers.start(agent);
            host.calls.start(agent);
            #[cfg(feature = "metrics")]
            host.record_loads(agent, receiver.len());
            host.callers.release_answers();

            if !host.sink.flush().await || host.callers.want_stop || !is_open {
                receiver.close();
                running.is_receiving = false;
                host.keep_grace(&mut grace, now);
            }
            let end = grace.as_ref().map(|grace| grace.end);
            let wire = &running.round.wire;
            let is_idle = host.handlers.is_idle()
                && host.calls.is_idle()
                && wire.is_flushed()
                && !wire.has_work();
            if !is_open && (is_idle || end.is_some_and(|end| now >= end)) {
                return Ok((running, host));
            }

            let has_input = |cx: &mut std::task::Context<'_>| {
                let has_news =
                    is_open && receiver.poll_recv_many(cx, &mut commands, host.batch).is_ready();
                is_open &= !(has_news && commands.is_empty());
                has_news | host.handlers.poll(cx) | host.calls.poll(cx)
            };
            running.wait(end, has_input).await?;
        }
    }
}

impl<P: Drivable, S: Storage<Protocol = P>> Host<S> {
    /// Gives a released report to async work, to a caller that waits for it, or to the host.
    #[inline]
    fn take(&mut self, storage: &mut S, id: S::OutputId, report: Report<P>) {
        match report {
            Report::Emit { id: machine, item } if self.handlers.are_set() => {
                self.handlers.take((id, machine, item));
            }
            Report::Call { id, info, call } if self.calls.are_served() => {
                self.calls.take(id, info, call)
            }
            Report::Cancel { id, call } if self.calls.are_served() => self.calls.cancel(id, call),
            report => {
                if let Some(report) = self.callers.hear(report) {
                    self.sink.hand_over(id, report);
                }
                storage.confirm(id);
            }
        }
    }

    #[cfg(feature = "metrics")]
    fn record_loads(&self, agent: &mut Coordinator<P, S::Observer>, input: usize) {
        use crate::coordinator::Load;

        let (started, taken) = self.handlers.progress();
        agent.record_load(Load::Input, input);
        agent.record_load(Load::Calls, self.calls.in_flight());
        agent.record_load(Load::Handlers, self.handlers.in_flight());
        agent.record_load(Load::Emitted, (taken - started) as usize);
    }

    fn keep_grace(&self, grace: &mut Option<Grace>, now: Time) {
        let (started, taken) = self.handlers.progress();
        let end = now + self.grace;
        let grace = grace.get_or_insert(Grace { end, backlog: started..taken });
        if !grace.backlog.is_empty() && started > grace.backlog.start {
            *grace = Grace { end, backlog: started..grace.backlog.end };
        }
    }
}

impl<P: Drivable, O: Observer> Host<Coordinator<P, O>> {
    /// Ends a driver whose machines live in memory, so that nothing is lost in silence.
    pub async fn hand_back(mut self, mut coordinator: Coordinator<P, O>) -> Stopped<P, O> {
        let (mut unanswered, waiting) = self.handlers.hand_back();
        for machine in self.calls.cut_short().await {
            unanswered.push(machine);
            coordinator.repeat_calls(machine);
        }
        for (id, machine, item) in waiting {
            unanswered.push(machine);
            self.sink.hand_over(id, Report::Emit { id: machine, item });
        }
        self.sink.flush().await;
        self.sink.unsent().into_iter().for_each(|report| coordinator.push_report(report));
        unanswered.sort_unstable();
        unanswered.dedup();
        Stopped { coordinator, unanswered }
    }
}

impl<P: Drivable, O, S: Storage, W> fmt::Debug for Driver<P, O, S, W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Driver").field(self.round.storage.coordinator()).finish()
    }
}

impl<P: Drivable, O: Observer> fmt::Debug for Stopped<P, O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Stopped").field(&self.coordinator).field(&self.unanswered).finish()
    }
}
