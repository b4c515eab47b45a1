//! An agent's metrics, for the `metrics` facade.

use fsm_engine::{Agent, Coordinated, MachineId, Observer, Protocol, Time};
use metrics::{Counter, Gauge, Histogram, Label, Unit, counter, gauge, histogram};

use super::{Coordinator, DeadReason, Report};

/// What only the host of a coordinator can tell.
#[derive(Clone, Copy)]
#[cfg(feature = "tokio")]
pub(crate) enum Load {
    Calls,
    Handlers,
    Input,
    Emitted,
    Outgoing,
}

/// The agent's handles, which it gets from the recorder when it first has something to record.
pub(super) struct Meter {
    /// For each script, a level for each state that has had a machine.
    machines: Vec<Vec<Option<Level>>>,
    suspended: Level,
    published: Level,
    /// By `Load`.
    #[cfg_attr(not(feature = "tokio"), expect(dead_code, reason = "only a driver sets them"))]
    loads: [Level; 5],
    steps: Counter,
    /// How many of the agent's steps `steps` has had.
    counted: u64,
    #[cfg_attr(
        not(any(feature = "store", feature = "tokio")),
        expect(dead_code, reason = "nothing commits")
    )]
    commits: Histogram,
    lateness: Histogram,
}

/// One agent's share of a gauge. So coordinators of one name add up, and none outlives its count.
struct Level {
    gauge: Gauge,
    value: usize,
}

impl Level {
    fn of(gauge: Gauge) -> Self {
        Self { gauge, value: 0 }
    }

    #[inline]
    fn set(&mut self, value: usize) {
        if value != self.value {
            self.gauge.increment(value as f64 - self.value as f64);
            self.value = value;
        }
    }
}

impl Drop for Level {
    fn drop(&mut self) {
        self.set(0);
    }
}

fn labels(agent: Agent, more: &[(&'static str, &'static str)]) -> Vec<Label> {
    let more = more.iter().map(|&(name, value)| Label::from_static_parts(name, value));
    [Label::new("agent", agent.to_string())].into_iter().chain(more).collect()
}

impl Meter {
    #[cold]
    fn new<P: Protocol>(agent: Agent) -> Box<Self> {
        describe();
        let own = || labels(agent, &[]);
        let queue = |name| gauge!("fsm_queue_length", labels(agent, &[("queue", name)]));
        let loads = [
            gauge!("fsm_calls_in_flight", own()),
            gauge!("fsm_handlers_in_flight", own()),
            queue("input"),
            queue("emitted"),
            queue("outgoing"),
        ];
        // A rate of a counter that appears only with its first event would miss that event.
        counter!("fsm_suspensions_total", own()).increment(0);
        let states = P::SCRIPTS.iter().map(|script| script.states.iter().map(|_| None).collect());
        Box::new(Self {
            machines: states.collect(),
            suspended: Level::of(gauge!("fsm_suspended_machines", own())),
            published: Level::of(queue("published")),
            loads: loads.map(Level::of),
            steps: counter!("fsm_steps_total", own()),
            counted: 0,
            commits: histogram!("fsm_commit_seconds", own()),
            lateness: histogram!("fsm_timer_lateness_seconds", own()),
        })
    }
}

fn describe() {
    use metrics::{describe_counter, describe_gauge, describe_histogram};

    describe_gauge!("fsm_machines", "Live machines in each leaf state");
    describe_gauge!("fsm_suspended_machines", "Machines that wait to be resumed or cancelled");
    describe_gauge!("fsm_calls_in_flight", "Calls that have started and have no answer");
    describe_gauge!("fsm_handlers_in_flight", "Handlers of emitted items that are running");
    describe_gauge!("fsm_queue_length", "Items that wait in each of the agent's queues");
    describe_counter!("fsm_steps_total", "Rules that have fired");
    describe_counter!("fsm_dead_letters_total", "Input that no machine took");
    describe_counter!("fsm_failures_total", "Rules that failed");
    describe_counter!("fsm_suspensions_total", "Times that a machine was suspended");
    describe_counter!("fsm_aborts_total", "Machines that were aborted");
    describe_histogram!("fsm_commit_seconds", Unit::Seconds, "Time to prepare and write a commit");
    describe_histogram!(
        "fsm_timer_lateness_seconds",
        Unit::Seconds,
        "Time from a deadline to the round that ran it"
    );
}

impl<P: Coordinated, O: Observer> Coordinator<P, O> {
    /// Brings the agent's gauges and its count of steps up to date, in the `metrics` facade.
    ///
    /// A driver, a node and a store's commit do so by themselves. It visits no machine.
    pub fn record_metrics(&mut self) {
        let (agent, router) = (self.agent(), &self.router);
        let meter = self.meter.get_or_insert_with(|| Meter::new::<P>(agent));
        for (index, (script, levels)) in P::SCRIPTS.iter().zip(&mut meter.machines).enumerate() {
            let counts = script.states.iter().zip(self.machines.by_state(index));
            for ((state, &count), level) in counts.zip(levels) {
                if count > 0 || level.is_some() {
                    let labels = || labels(agent, &[("script", script.name), ("state", state)]);
                    let new = || Level::of(gauge!("fsm_machines", labels()));
                    level.get_or_insert_with(new).set(count);
                }
            }
        }
        meter.suspended.set(router.undo.as_ref().map_or(0, |undo| undo.suspensions.count()));
        meter.published.set(router.published.len());
        let counted = std::mem::replace(&mut meter.counted, router.stage.fired);
        if counted != meter.counted {
            meter.steps.increment(meter.counted - counted);
        }
    }

    fn meter(&mut self) -> &mut Meter {
        let agent = self.agent();
        self.meter.get_or_insert_with(|| Meter::new::<P>(agent))
    }

    #[cfg(feature = "tokio")]
    pub(crate) fn record_load(&mut self, load: Load, items: usize) {
        self.meter().loads[load as usize].set(items);
    }

    /// Notes a commit that has just ended.
    #[cfg(any(feature = "store", feature = "tokio"))]
    pub(crate) fn record_commit(&mut self, began: std::time::Instant) {
        self.meter().commits.record(began.elapsed());
    }

    /// Notes how late a round is for the machine's timer, if one is due.
    pub(super) fn record_lateness(&mut self, id: MachineId) {
        // A timer that has yet to start stands at zero.
        let due = self.get(id).and_then(P::next_timer).filter(|&it| it > Time::ZERO);
        if let Some(deadline) = due.filter(|&deadline| deadline <= self.now()) {
            let lateness = self.now() - deadline;
            self.meter().lateness.record(lateness);
        }
    }

    /// Counts a report as it leaves, which it does once, however often a store repeats it.
    #[inline]
    pub(super) fn record_report(&self, report: &Report<P>) {
        let own = || labels(self.agent(), &[]);
        match report {
            Report::DeadLetter { reason, .. } => {
                let labels = labels(self.agent(), &[("reason", label_of(*reason))]);
                counter!("fsm_dead_letters_total", labels).increment(1);
            }
            Report::Failed { .. } => counter!("fsm_failures_total", own()).increment(1),
            Report::Suspended { .. } => counter!("fsm_suspensions_total", own()).increment(1),
            Report::Aborted { .. } => counter!("fsm_aborts_total", own()).increment(1),
            _ => {}
        }
    }
}

fn label_of(reason: DeadReason) -> &'static str {
    match reason {
        DeadReason::Returned(reason) => reason.name(),
        DeadReason::NoSuchMachine => "no_such_machine",
        DeadReason::NoSuchAgent => "no_such_agent",
        DeadReason::NoTaker => "no_taker",
        DeadReason::KeyInUse => "key_in_use",
        DeadReason::AtLimit => "at_limit",
        DeadReason::NotClone => "not_clone",
        DeadReason::Failed => "failed",
        DeadReason::Unsavable => "unsavable",
        DeadReason::Runaway => "runaway",
        DeadReason::Unsendable => "unsendable",
        DeadReason::NoKey => "no_key",
        DeadReason::WrongKey => "wrong_key",
    }
}
