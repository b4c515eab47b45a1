//! Machines whose answers to each other multiply without end.

use fsm_engine::{Coordinated, Input, Observer};

use super::population::Population;
use super::step::Router;

/// How far a queue may grow through answers to its own items: this, and more for each machine.
const MOST_GROWTH: usize = 100_000;
const GROWTH_PER_MACHINE: usize = 4;

/// How much longer a queue is, through answers to its items, than it has been at its shortest.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Growth(usize);

impl Growth {
    /// Notes that `taken` items were answered with `made`. Tells whether that is a runaway, and
    /// then starts again.
    #[inline]
    pub fn note(&mut self, made: usize, taken: usize, machines: usize) -> bool {
        self.0 = (self.0 + made).saturating_sub(taken);
        let is_runaway = self.0 > MOST_GROWTH + GROWTH_PER_MACHINE * machines;
        if is_runaway {
            self.0 = 0;
        }
        is_runaway
    }
}

impl<P: Coordinated, O: Observer> Router<P, O> {
    /// Routes the events that wait, and makes dead letters of all that is published in answer.
    #[cold]
    pub(super) fn end_published_runaway(&mut self, machines: &mut impl Population<P>) {
        self.refuses_published = true;
        while let Some(event) = self.published.pop_front() {
            self.route_unnamed(machines, Input::Event(event));
        }
        self.refuses_published = false;
    }

    /// Makes dead letters of the agent's messages to itself, among the reports from `first` on,
    /// if those have run away in answer to `taken` others.
    #[cfg(feature = "tokio")]
    pub(super) fn end_sent_runaway(
        &mut self,
        growth: &mut Growth,
        (first, taken): (usize, usize),
        machines: usize,
    ) {
        use super::report::{DeadReason, Report};

        let agent = self.stage.cx.address().agent;
        let is_own =
            |report: &&Report<P>| matches!(report, Report::Send(it) if it.to.agent == agent);
        if !growth.note(self.reports.range(first..).filter(is_own).count(), taken, machines) {
            return;
        }
        for report in self.reports.split_off(first) {
            self.reports.push_back(match report {
                Report::Send(envelope) if envelope.to.agent == agent => Report::DeadLetter {
                    id: envelope.from.machine,
                    item: Input::Message(fsm_engine::Mail::seal(envelope)),
                    reason: DeadReason::Runaway,
                },
                other => other,
            });
        }
    }
}
