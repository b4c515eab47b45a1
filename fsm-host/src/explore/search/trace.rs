//! Following one run, and telling its steps.

use super::fairness;
use super::graph::Graph;
use super::meter::{Limits, Meter};
use super::numbers::Id;
use super::packing::significant;
use super::terms::{Cast, Finding, Move, Setting, System};
use crate::explore::counterexample::{Counterexample, ImpossibleStep, Problem, Step};

pub(super) struct Trace<'g, 'a> {
    graph: &'g mut Graph<'a>,
    opening: Vec<Step>,
    steps: Vec<Step>,
    /// The moves from the current state, each with its label: first those with a successor, and
    /// then the faults.
    choices: Vec<(Move, String)>,
    may_stop: bool,
}

impl<'g, 'a> Trace<'g, 'a> {
    /// A run that has come as far as the first state.
    pub fn begin(graph: &'g mut Graph<'a>, root: &[u64]) -> Self {
        let mut trace = Self::before_start(graph, Id::MAX);
        trace.enter(root);
        trace
    }

    /// The run in which an agent fails to start.
    pub fn failed_opening(graph: &'g mut Graph<'a>, fault: (Move, Finding)) -> Counterexample {
        graph.packer.undo();
        Self::before_start(graph, fault.0.agent).finish(fault.1, 0)
    }

    fn before_start(graph: &'g mut Graph<'a>, last_agent: Id) -> Self {
        let openings = graph.openings().take_while(|opening| opening.agent <= last_agent);
        let tell = |opening| graph.system.narrate(0, &opening, graph.system.label(0, &opening));
        let opening = openings.map(tell).collect();
        Self { graph, opening, steps: Vec::new(), choices: Vec::new(), may_stop: false }
    }

    pub fn width(&self) -> usize {
        self.graph.packer.width()
    }

    /// Where the choices lead.
    pub fn successors(&self) -> &[u64] {
        self.graph.packer.successors()
    }

    /// Makes a move that has a successor.
    pub fn take(&mut self, choice: usize) -> Move {
        let action = self.choices[choice].0;
        self.tell(choice);
        let next = self.successor(choice).to_vec();
        self.enter(&next);
        action
    }

    pub fn into_steps(self) -> Vec<Step> {
        self.steps
    }

    /// Ends with what is wrong with the current state, or else with a move from it.
    pub fn into_first_problem(self) -> Option<Counterexample> {
        match self.graph.judge(self.may_stop) {
            Some(finding) => Some(self.finish(finding, 0)),
            None => (!self.graph.faults.is_empty()).then(|| self.into_fault(0)),
        }
    }

    /// Ends a run whose last `cycle` steps have come round to where they began.
    pub fn into_endless(self, cycle: usize) -> Counterexample {
        let (first, last) = (self.steps.len() - cycle + 1, self.steps.len());
        let explanation = match cycle {
            1 => format!("step {last} can repeat forever"),
            _ => format!("steps {first} to {last} can repeat forever"),
        };
        self.finish(Finding { problem: Problem::Endless, explanation }, cycle)
    }

    fn into_fault(mut self, fault: usize) -> Counterexample {
        self.tell(self.graph.packer.successor_count() + fault);
        let (_, finding) = self.graph.faults.swap_remove(fault);
        Counterexample { standing: Vec::new(), ..self.finish(finding, 0) }
    }

    fn finish(self, Finding { problem, explanation }: Finding, cycle: usize) -> Counterexample {
        let Self { graph, opening, steps, .. } = self;
        let standing = graph.system.describe(graph.position());
        Counterexample { problem, explanation, opening, steps, cycle, standing }
    }

    fn successor(&self, choice: usize) -> &[u64] {
        &self.successors()[choice * self.width()..][..self.width()]
    }

    fn tell(&mut self, choice: usize) {
        let (action, label) = &self.choices[choice];
        let local = self.graph.position().values[action.agent as usize];
        self.steps.push(self.graph.system.narrate(local, action, label.clone()));
    }

    fn enter(&mut self, state: &[u64]) {
        self.graph.moves = Some(Vec::new());
        self.graph.clear();
        self.may_stop = self.graph.expand(state, 0);
        let moves = self.graph.moves.take().into_iter().flatten();
        let faults = self.graph.faults.iter().map(|&(action, _)| action);
        let Graph { system, packer, .. } = &*self.graph;
        let label = |action: Move| system.label(packer.values()[action.agent as usize], &action);
        self.choices = moves.chain(faults).map(|action| (action, label(action))).collect();

        // Items whose `Debug` leaves out fields may read alike.
        let mut sorted: Vec<_> = self.choices.iter_mut().collect();
        sorted.sort_by_cached_key(|(it, label)| (label.clone(), system.fingerprint(it.stimulus)));
        for alike in sorted.chunk_by_mut(|first, second| first.1 == second.1) {
            (2..).zip(&mut alike[1..]).for_each(|(nth, (_, label))| *label += &format!(" ({nth})"));
        }
    }
}

/// Makes the moves with these labels, with all the checks of a search.
pub(in crate::explore) fn replay(
    system: &mut dyn System,
    setting: &Setting,
    cast: &Cast,
    limits: Limits,
    labels: &mut dyn Iterator<Item = String>,
) -> Result<Option<Counterexample>, ImpossibleStep> {
    let mut graph = Graph::new(system, setting, cast);
    let root = match graph.open() {
        Ok(root) => root,
        Err(fault) => return Ok(Some(Trace::failed_opening(&mut graph, fault))),
    };
    let mut trace = Trace::begin(&mut graph, &root);
    let mut meter = Meter::start(limits);
    let mut visited = vec![significant(&root)];
    loop {
        if let Some(finding) = trace.graph.judge(trace.may_stop) {
            return Ok(Some(trace.finish(finding, 0)));
        }
        let Some(label) = labels.next() else { return Ok(None) };
        let Some(choice) = trace.choices.iter().position(|(_, known)| *known == label) else {
            let possible = trace.choices.iter().map(|(_, label)| label.clone()).collect();
            return Err(ImpossibleStep { number: trace.steps.len() + 1, label, possible });
        };
        if let Some(fault) = choice.checked_sub(trace.graph.packer.successor_count()) {
            return Ok(Some(trace.into_fault(fault)));
        }
        let next = significant(trace.successor(choice));
        trace.take(choice);
        if setting.must_terminate {
            let since = visited.iter().rev().position(|state| *state == next);
            let is_excused = since.is_some() && setting.fair_retries && {
                let is_doomed = fairness::is_doomed(trace.graph, &next, &mut meter);
                trace.enter(&next);
                !is_doomed
            };
            if let Some(since) = since.filter(|_| !is_excused) {
                return Ok(Some(trace.into_endless(since + 1)));
            }
            visited.push(next);
        }
    }
}
