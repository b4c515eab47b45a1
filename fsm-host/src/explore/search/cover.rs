//! A few runs that together fire every rule that can fire.
//!
//! Each run keeps taking the shortest way to a rule that none has fired, and then the shortest to
//! where it may stop.

use hashbrown::{HashMap, HashSet};

use super::graph::Graph;
use super::meter::Limits;
use super::numbers::{Id, Interner};
use super::terms::{Cast, Manner, Move, Setting, System};
use super::trace::Trace;
use super::walk::{Walk, successors};
use crate::explore::counterexample::Step;
use crate::explore::report::{Limit, Report, Rule, Verdict};

const UNSEEN: (Id, Id) = (Id::MAX, 0);

/// One run.
pub(in crate::explore) struct Told {
    pub steps: Vec<Step>,
    pub moves: Vec<Move>,
    pub rules: Vec<Rule>,
}

#[derive(Default)]
struct Plan {
    /// For each step, which of the successors it takes.
    choices: Vec<Id>,
    rules: Interner<Rule>,
}

pub(in crate::explore) fn cover(
    system: &mut dyn System,
    setting: &Setting,
    cast: &Cast,
    limits: Limits,
) -> Result<Vec<Told>, Box<Report>> {
    let walk = Walk::passing(Graph::new(system, setting, cast), limits)?;
    let mut cover =
        Cover { walk, rules: HashMap::new(), fired: HashSet::new(), came_from: Vec::new() };
    let plans = cover.plans().map_err(|limit| cover.walk.report(Verdict::Incomplete(limit)))?;
    let Walk { graph, store, .. } = &mut cover.walk;
    let tell = |Plan { choices, rules }| {
        let mut trace = Trace::begin(graph, store.state(0));
        let moves = choices.into_iter().map(|choice| trace.take(choice as usize)).collect();
        Told { moves, steps: trace.into_steps(), rules: rules.into_iter().collect() }
    };
    Ok(without_redundant(plans).into_iter().map(tell).collect())
}

/// Drops each plan whose rules the others fire too, but keeps one.
fn without_redundant(mut plans: Vec<Plan>) -> Vec<Plan> {
    let mut counts = HashMap::<Rule, usize>::new();
    plans
        .iter()
        .flat_map(|plan| &plan.rules)
        .for_each(|&rule| *counts.entry(rule).or_default() += 1);
    plans.retain(|plan| {
        let is_needed = plan.rules.is_empty() || plan.rules.iter().any(|rule| counts[rule] == 1);
        for &rule in plan.rules.iter().filter(|_| !is_needed) {
            counts.entry(rule).and_modify(|count| *count -= 1);
        }
        is_needed
    });
    plans
}

/// By agent, its state, stimulus and spare berths.
type RulesOfMoves = HashMap<(Id, Id, Id, u64), Vec<Rule>>;

struct Cover<'a> {
    walk: Walk<'a>,
    rules: RulesOfMoves,
    fired: HashSet<Rule>,
    /// For each state that the current search has seen, the one before it and the choice there.
    came_from: Vec<(Id, Id)>,
}

impl Cover<'_> {
    fn plans(&mut self) -> Result<Vec<Plan>, Limit> {
        let count = self.walk.store.len();
        self.walk.meter.check_size(count, self.walk.bytes() + 3 * size_of::<Id>() * count)?;
        self.came_from.resize(count, UNSEEN);
        let mut plans = Vec::new();
        loop {
            let (mut plan, mut at) = (Plan::default(), Some(0));
            for opening in self.walk.graph.openings() {
                self.note(&mut plan, 0, opening);
            }
            let known = self.fired.len();
            while let Some(state) = at {
                at = self.extend(&mut plan, state)?;
            }
            let is_last = self.fired.len() == known;
            if !is_last || plans.is_empty() {
                plans.push(plan);
            }
            if is_last {
                return Ok(plans);
            }
        }
    }

    /// Goes on to the nearest rule that has not fired, and gives the state after it. If there is
    /// none, it goes to the nearest stop.
    fn extend(&mut self, plan: &mut Plan, start: Id) -> Result<Option<Id>, Limit> {
        let (mut seen, mut next, mut stop, mut last) = (vec![start], 0, None, None);
        self.came_from[start as usize] = (start, 0);
        while let Some(&state) = seen.get(next).filter(|_| last.is_none()) {
            next += 1;
            let (may_stop, moves) = self.moves(state);
            stop = stop.or(may_stop.then_some(state));
            for (choice, (local, action, successor)) in (0..).zip(moves) {
                if last.is_none() && self.is_new(local, action) {
                    last = Some(((state, choice), successor));
                } else if self.came_from[successor as usize] == UNSEEN {
                    self.came_from[successor as usize] = (state, choice);
                    seen.push(successor);
                }
            }
            self.walk.meter.count("covering the rules")?;
        }
        let before = |state: Id| (state != start).then(|| self.came_from[state as usize]);
        let end = last.map(|(step, _)| step).or_else(|| before(stop?));
        let way: Vec<_> = std::iter::successors(end, |&(state, _)| before(state)).collect();
        seen.into_iter().for_each(|state| self.came_from[state as usize] = UNSEEN);
        for (state, choice) in way.into_iter().rev() {
            let (local, action, _) = self.moves(state).1[choice as usize];
            self.note(plan, local, action);
            plan.choices.push(choice);
        }
        Ok(last.map(|(_, successor)| successor))
    }

    /// Whether a run may stop in `state`, and each move with its agent's state and its successor.
    fn moves(&mut self, state: Id) -> (bool, Vec<(Id, Move, Id)>) {
        let (Walk { graph, store, .. }, mut found) = (&mut self.walk, Vec::new());
        graph.moves = Some(Vec::new());
        let may_stop = successors(graph, store, state, &mut found);
        let moves = graph.moves.take().into_iter().flatten().zip(found);
        let locals = graph.packer.values();
        (may_stop, moves.map(|(it, next)| (locals[it.agent as usize], it, next)).collect())
    }

    fn is_new(&mut self, local: Id, action: Move) -> bool {
        let rules = rules_of(&mut self.rules, self.walk.graph.system, local, action);
        rules.iter().any(|rule| !self.fired.contains(rule))
    }

    fn note(&mut self, plan: &mut Plan, local: Id, action: Move) {
        let rules = rules_of(&mut self.rules, self.walk.graph.system, local, action);
        plan.rules.extend(rules);
        self.fired.extend(rules);
    }
}

fn rules_of<'a>(
    known: &'a mut RulesOfMoves,
    system: &mut dyn System,
    local: Id,
    action: Move,
) -> &'a [Rule] {
    if matches!(action.manner, Manner::Lost(_)) {
        return &[];
    }
    let key = (action.agent, local, action.stimulus, action.spare);
    known.entry(key).or_insert_with(|| system.rules(local, &action).to_vec())
}
