//! One step: the rules that the active leaves pick, less those that lose a conflict, fired together.

use super::items::Held;
use super::{Branch, Case, Reference};
use crate::script::{Effect, StateId};
use crate::world::{Failure, Item, Step, act, attempt, fresh_id, note};

/// A branch that is enabled.
#[derive(Clone)]
pub struct Pick<'a> {
    pub branch: Branch<'a>,
    /// What its Rust sees of its items.
    pub id: u32,
    /// For a join, the positions of the other items among those that are parked.
    pub partners: Vec<usize>,
}

impl<'a> Pick<'a> {
    pub fn bare(branch: Branch<'a>) -> Self {
        Self { branch, id: 0, partners: Vec::new() }
    }
}

impl<'a> Reference<'a> {
    /// The step in which each leaf picks the `preferred` rule if it can, and else its first.
    pub(super) fn form_step(
        &mut self,
        enabled: &[Pick<'a>],
        preferred: Option<&Pick<'a>>,
    ) -> Vec<Pick<'a>> {
        let pick =
            |leaf| preferred.into_iter().chain(enabled).find(|it| self.covers(it.branch, leaf));
        let picks = self.leaves(None).into_iter().filter_map(pick).cloned().collect();
        self.resolve(picks, preferred.map(|pick| pick.branch.rank))
    }

    /// Drops the repeats among the leaves' `picks`, and those that lose a conflict.
    pub(super) fn resolve(
        &mut self,
        picks: Vec<Pick<'a>>,
        preferred: Option<usize>,
    ) -> Vec<Pick<'a>> {
        let mut step = Vec::<Pick<'a>>::new();
        for (position, pick @ &Pick { branch, .. }) in picks.iter().enumerate() {
            if picks[..position].iter().any(|it| it.branch.repeats(branch)) {
                continue;
            }
            let exits = self.exits(branch);
            let is_rival =
                |it: &Pick<'_>| self.exits(it.branch).iter().any(|it| exits.contains(it));
            let (rivals, others): (Vec<_>, Vec<_>) = step.iter().cloned().partition(is_rival);
            if rivals.iter().all(|rival| self.beats(branch, rival.branch, preferred)) {
                step = [others, vec![pick.clone()]].concat();
            }
        }
        step
    }

    fn beats(&mut self, later: Branch<'_>, earlier: Branch<'_>, preferred: Option<usize>) -> bool {
        if [later.rank, earlier.rank].map(Some).contains(&preferred) {
            return preferred == Some(later.rank);
        }
        if later.rule.urgent != earlier.rule.urgent {
            self.meets(Case::UrgentRuleWins, later.rule.urgent);
            return later.rule.urgent;
        }
        let is_inner = later.source.is_some_and(|it| self.script.encloses(earlier.source, it));
        self.cases.push(if is_inner { Case::InnerRuleWins } else { Case::EarlierRegionWins });
        is_inner
    }

    /// Fires a step without input, and tells whether it happened.
    pub(super) fn fire(&mut self, step: &[Pick<'a>]) -> bool {
        self.attempt(step, None).then(|| self.carry_out(step)).is_some()
    }

    /// Runs a step's `?` actions. If one fails, `item` goes with the error.
    pub(super) fn attempt(&mut self, step: &[Pick<'_>], item: Option<Item>) -> bool {
        self.steps += 1;
        let failed = step.iter().filter(|it| it.branch.rule.fallible).find(
            |&&Pick { branch, id, .. }| {
                attempt(self.count, branch.number, self.seen(branch, id), self.visible()).is_err()
            },
        );
        let Some(Pick { branch, .. }) = failed else { return true };
        self.failures.push(Failure::Action { rule: branch.number, id: item.map(|it| it.id) });
        self.meets(Case::FailureAmongSeveralRules, step.len() > 1);
        self.pass_over();
        false
    }

    /// The rest of a step: all exits, all actions, and all entries.
    pub(super) fn carry_out(&mut self, step: &[Pick<'a>]) {
        let branches = || step.iter().map(|pick| pick.branch);
        let moves: Vec<_> = branches().filter(|it| !it.rule.is_internal()).collect();
        let domains: Vec<_> = moves.iter().map(|&branch| self.domain(branch)).collect();
        let from: Vec<_> = branches().map(|branch| self.leaves(branch.source)[0]).collect();
        // For a state that is left, the first goal of the rule that leaves it.
        let script = self.script;
        let heir = |state: StateId| {
            let leaving = domains.iter().position(|&domain| script.encloses(domain, state));
            leaving.map(|position| moves[position].rule.target[0].state)
        };
        self.meets(Case::SeveralRulesInAStep, step.len() > 1);
        self.meets(Case::SeveralTransitionsInAStep, moves.len() > 1);

        branches().for_each(|branch| self.note_done(branch));
        self.leave(&|state| heir(state).is_some());
        self.leave_calls(&heir);
        let mut new_data = Vec::new();
        for &Pick { branch, id, .. } in step {
            self.act(branch, id);
            self.make_calls_of(branch, &heir);
            let goals = branch.rule.target.iter().map(|goal| goal.state);
            new_data.extend(goals.map(|state| (state, fresh_id(self.count))));
        }
        if !moves.is_empty() {
            let targets = moves.iter().map(|branch| &branch.rule.target[..]);
            self.enter(domains.iter().copied().zip(targets).collect(), new_data);
            (self.idle_failed, self.failed_timer) = (false, None);
        }
        for (branch, from) in branches().zip(from).filter(|_| script.is_observed) {
            let to = branch.rule.target.first().map(|goal| self.leaves(Some(goal.state))[0]);
            note(Step::Fired { rule: branch.number, from, to });
        }
        if self.is_finished {
            self.cancel(|_| true);
        }
        let in_region =
            |domain: StateId| script.path(domain).any(|it| script.states[it].is_parallel);
        for (branch, domain) in moves.iter().zip(&domains) {
            self.meets(
                Case::TeleportWithinARegion,
                branch.source.is_none() && domain.is_some_and(in_region),
            );
        }
    }

    fn note_done(&mut self, branch: Branch<'_>) {
        for state in branch.awaited() {
            self.meets(Case::ParallelStateDone, self.script.states[state].is_parallel);
            if branch.uses_up_done() && self.script.can_finish(state) {
                self.meets(Case::DoneUsedUp, true);
                self.used_up.insert(state);
            } else if branch.uses_up_done() {
                self.visits.remove(&state);
            }
        }
    }

    /// Runs the actions of a rule or a hook, but for its calls.
    pub(super) fn act(
        &mut self,
        branch @ Branch { number, rule, source, .. }: Branch<'_>,
        id: u32,
    ) {
        self.count = act(self.count, number, self.seen(branch, id), self.visible());
        self.meets(Case::DataSeen, rule.binds_data);
        if let Some(state) = source.filter(|_| rule.binds_data && rule.is_internal()) {
            self.data.entry(state).and_modify(|value| *value += 1);
        }
        self.recall();
        let id = fresh_id(self.count);
        match rule.effect {
            Some(Effect::Raise(kind)) => self.raised.push_back(Held::new(Item { kind, id })),
            Some(Effect::Emit) => note(Step::Emitted { id }),
            Some(Effect::Fetch) => self.fetch(),
            Some(Effect::Alarm(delay)) => self.alarm = delay.map(|delay| self.now + delay),
            None => {}
        }
    }
}
