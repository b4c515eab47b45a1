//! Breadth-first search, so that the first problem found has the fewest steps.

use std::collections::VecDeque;

use super::graph::Graph;
use super::meter::{Limits, Meter};
use super::numbers::Id;
use super::sleep::Sleeping;
use super::store::Store;
use super::terms::{Cast, Setting, System};
use super::trace::Trace;
use super::{cycles, fairness};
use crate::explore::counterexample::Counterexample;
use crate::explore::report::{Limit, Report, Verdict};

/// States expanded before their successors are looked up together.
const BATCH: usize = 64;

pub(super) struct Walk<'a> {
    pub graph: Graph<'a>,
    pub store: Store,
    pub meter: Meter,
    depth: usize,
}

pub(in crate::explore) fn search(
    system: &mut dyn System,
    setting: &Setting,
    cast: &Cast,
    limits: Limits,
) -> Report {
    match Walk::passing(Graph::new(system, setting, cast), limits) {
        Ok(walk) => walk.report(Verdict::Passed),
        Err(report) => *report,
    }
}

impl<'a> Walk<'a> {
    /// Reaches every state, unless something is wrong or a limit is hit.
    pub fn passing(mut graph: Graph<'a>, limits: Limits) -> Result<Self, Box<Report>> {
        let meter = Meter::start(limits);
        let root = graph.open().map_err(|fault| {
            Report::of(Verdict::Failed(Trace::failed_opening(&mut graph, fault)))
        })?;
        let mut walk = Self { graph, store: Store::new(&root), meter, depth: 0 };
        let verdict = match walk.counterexample() {
            Ok(None) => return Ok(walk),
            Ok(Some(counterexample)) => Verdict::Failed(counterexample),
            Err(limit) => Verdict::Incomplete(limit),
        };
        Err(Box::new(walk.report(verdict)))
    }

    pub fn report(&self, verdict: Verdict) -> Report {
        let passed = matches!(verdict, Verdict::Passed);
        Report {
            verdict,
            states: self.store.len(),
            depth: self.depth,
            bytes: self.bytes(),
            unfired_rules: if passed { self.graph.system.unfired_rules() } else { Vec::new() },
        }
    }

    fn counterexample(&mut self) -> Result<Option<Counterexample>, Limit> {
        if let Some(state) = self.first_failure()? {
            return Ok(self.trace(&self.store.path_to(state)).into_first_problem());
        }
        if !(self.graph.setting.must_terminate && self.graph.memory.may_cycle()) {
            return Ok(None);
        }
        let Self { graph, store, meter, .. } = self;
        // The search for components keeps a mark for each state.
        meter.check_size(store.len(), store.bytes() + graph.bytes() + 4 * store.len())?;
        let cycle = if graph.setting.fair_retries {
            fairness::cycle(graph, store, meter)?
        } else {
            let start = cycles::lowest_on_a_cycle(store.len(), |state, found| {
                successors(graph, store, state, found);
                meter.count("looking for cycles")
            })?;
            let onward = |state, found: &mut _| _ = successors(graph, store, state, found);
            start.map(|start| cycles::shortest_cycle(store.len(), start, onward))
        };
        Ok(cycle.map(|cycle| self.lasso(&cycle)))
    }

    /// The state that is wrong, or has a move that goes wrong, after the fewest steps.
    fn first_failure(&mut self) -> Result<Option<Id>, Limit> {
        let (mut next, mut level_end) = (0, 1);
        let mut parents = Vec::new();
        // What sleeps in each state from `next` on.
        let mut sleeping = VecDeque::from([0]);
        // A state later in the level may be wrong in itself, which takes one step fewer.
        let mut faulty_move = None;
        while next < level_end {
            self.graph.clear();
            parents.clear();
            let batch = next..level_end.min(next + BATCH);
            next = batch.end;
            for state in batch.map(|state| state as Id) {
                let asleep = sleeping.pop_front().unwrap_or_default();
                let stops = self.graph.expand(self.store.state(state), asleep);
                if self.graph.judge(stops).is_some() {
                    return Ok(Some(state));
                }
                if !self.graph.faults.is_empty() {
                    faulty_move.get_or_insert(state);
                }
                parents.resize(self.graph.sleep.successors.len(), state);
            }
            if faulty_move.is_none() {
                let Graph { packer, sleep, .. } = &self.graph;
                self.store.fit(packer.width());
                self.store.add(packer.successors(), &parents, |new| {
                    sleeping.push_back(sleep.successors[new]);
                });
                if next == level_end && level_end < self.store.len() {
                    level_end = self.store.len();
                    self.depth += 1;
                }
            }
            if let Err(limit) = self.check_limits(sleeping.len()) {
                return faulty_move.map(Some).ok_or(limit);
            }
        }
        Ok(faulty_move)
    }

    fn check_limits(&mut self, unexpanded: usize) -> Result<(), Limit> {
        let (states, bytes) = (self.store.len(), self.bytes() + unexpanded * size_of::<Sleeping>());
        self.meter.check_size(states, bytes)?;
        self.meter.tick(format_args!(
            "{states} states, {unexpanded} to go, depth {}, {} MiB",
            self.depth,
            bytes >> 20
        ))
    }

    pub fn bytes(&self) -> usize {
        self.store.bytes() + self.graph.bytes()
    }

    /// The shortest way to the last state of `cycle`, and then round to it.
    fn lasso(&mut self, cycle: &[Id]) -> Counterexample {
        let mut path = self.store.path_to(cycle[cycle.len() - 1]);
        path.extend(cycle);
        self.trace(&path).into_endless(cycle.len())
    }

    /// Tells the steps between the states of `path`.
    fn trace(&mut self, path: &[Id]) -> Trace<'_, 'a> {
        let mut trace = Trace::begin(&mut self.graph, self.store.state(0));
        for &next in &path[1..] {
            self.store.fit(trace.width());
            let choice = self.store.numbers(trace.successors()).position(|it| it == Some(next));
            trace.take(choice.expect("effects are remembered, so the same moves are found again"));
        }
        trace
    }
}

/// Appends the successors of a state, and tells whether a run may stop there.
pub(super) fn successors(
    graph: &mut Graph<'_>,
    store: &Store,
    state: Id,
    found: &mut Vec<Id>,
) -> bool {
    graph.clear();
    let may_stop = graph.expand(store.state(state), 0);
    found.extend(store.numbers(graph.packer.successors()).flatten());
    may_stop
}
