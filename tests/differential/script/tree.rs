//! What follows from a script's tree of states: which a rule leaves and enters, and which can finish.

use super::{Goal, Guard, History, Rule, Script, StateId, Target};

/// For a state, the leaves that were active in it when it was last left.
pub type Memory<'a> = &'a dyn Fn(StateId) -> Option<Vec<StateId>>;

/// A state that a target enters.
#[derive(Clone, Copy)]
pub struct Entry {
    pub state: StateId,
    /// The kind of history, its own or an ancestor's, that remembered it.
    pub recalled_by: Option<History>,
}

impl Script {
    /// `state` and its ancestors, innermost first.
    pub fn path(&self, state: StateId) -> impl Iterator<Item = StateId> {
        std::iter::successors(Some(state), |&it| self.states[it].parent)
    }

    pub fn contains(&self, outer: StateId, inner: StateId) -> bool {
        self.path(inner).any(|it| it == outer)
    }

    /// Whether `inner` is strictly inside `outer`, which is the whole machine if `None`.
    pub fn encloses(&self, outer: Option<StateId>, inner: StateId) -> bool {
        outer.is_none_or(|outer| outer != inner && self.contains(outer, inner))
    }

    pub fn children(&self, parent: Option<StateId>) -> impl Iterator<Item = StateId> {
        (0..self.states.len()).filter(move |&it| self.states[it].parent == parent)
    }

    pub fn is_leaf(&self, state: StateId) -> bool {
        self.states.get(state + 1).is_none_or(|next| next.parent != Some(state))
    }

    pub fn is_parallel(&self, state: Option<StateId>) -> bool {
        state.is_some_and(|it| self.states[it].is_parallel)
    }

    pub fn has_regions(&self) -> bool {
        self.states.iter().any(|state| state.is_parallel)
    }

    /// The state inside which a rule of `source` leaves everything.
    pub fn domain(&self, rule: &Rule, source: StateId) -> Option<StateId> {
        let holds_goals = |it| rule.target.iter().all(|goal| self.encloses(Some(it), goal.state));
        if holds_goals(source) && !rule.reenters {
            return Some(source);
        }
        self.path(source).skip(1).find(|&it| !self.states[it].is_parallel && holds_goals(it))
    }

    /// The states inside `domain` that are entered for `goals`, in the order written.
    pub fn entries(&self, domain: Option<StateId>, goals: &[Goal], memory: Memory) -> Vec<Entry> {
        let mut entries = Vec::new();
        for (position, state) in self.children(domain).enumerate() {
            let own = goals.iter().filter(|goal| self.contains(state, goal.state));
            let own: Target = own.cloned().collect();
            if own.is_empty() && !self.is_parallel(domain) && (position > 0 || !goals.is_empty()) {
                continue;
            }
            let (mut inner, mut recalled_by) = self.look_inside(state, &own, memory);
            if inner.is_empty() {
                (inner, recalled_by) = self.look_inside(state, &self.states[state].initial, memory);
            }
            entries.push(Entry { state, recalled_by });
            entries.extend(self.entries(Some(state), &inner, memory).into_iter().map(|entry| {
                let deep = recalled_by.filter(|&it| it != History::Shallow);
                Entry { recalled_by: deep.or(entry.recalled_by), ..entry }
            }));
        }
        entries
    }

    /// What `goals` ask for strictly inside `state`, and the history that said so.
    fn look_inside(
        &self,
        state: StateId,
        goals: &[Goal],
        memory: Memory,
    ) -> (Target, Option<History>) {
        let Some(goal) = goals.iter().find(|goal| goal.state == state) else {
            return (goals.to_vec(), None);
        };
        let Some(mut remembered) = goal.history.and(memory(state)) else {
            return (goal.default.clone(), None);
        };
        if goal.history == Some(History::Shallow) {
            let was_active = |&child: &_| remembered.iter().any(|&it| self.contains(child, it));
            remembered = self.children(Some(state)).filter(was_active).collect();
        }
        (remembered.into_iter().map(Goal::plain).collect(), goal.history)
    }

    /// Whether a rule of `source` is internal, or leaves that state and enters it again.
    pub fn loops(&self, rule: &Rule, source: Option<StateId>) -> bool {
        rule.is_internal()
            || source.is_some_and(|source| {
                let memory = |state| self.encloses(Some(state), source).then(|| vec![source]);
                let entries = self.entries(self.domain(rule, source), &rule.target, &memory);
                entries.iter().any(|entry| entry.state == source)
            })
    }

    pub fn ever_loops(&self, rule: &Rule) -> bool {
        rule.is_internal() || rule.sources.iter().any(|&source| self.loops(rule, Some(source)))
    }

    pub fn has_done_rule(&self, state: StateId) -> bool {
        self.rules.iter().any(|rule| {
            rule.guards.iter().any(|guard| match *guard {
                Guard::Done(None) | Guard::NotDone(None) => rule.sources.contains(&state),
                Guard::Done(outer) | Guard::NotDone(outer) => outer == Some(state),
                _ => false,
            })
        })
    }

    /// Whether `state` stays when it has finished, because it or a region of it has a `Done` rule.
    fn waits(&self, state: StateId) -> bool {
        let mut regions = self.children(Some(state)).filter(|_| self.states[state].is_parallel);
        self.has_done_rule(state) || regions.any(|region| self.waits(region))
    }

    /// Whether `state`, or else the machine, has finished while these states are active.
    pub fn is_finished(&self, state: Option<StateId>, is_active: &dyn Fn(StateId) -> bool) -> bool {
        let is_finished = |child| self.is_finished(Some(child), is_active);
        match state {
            Some(leaf) if self.is_leaf(leaf) => self.states[leaf].is_final,
            _ if self.is_parallel(state) => self.children(state).all(is_finished),
            _ => self
                .children(state)
                .filter(|&it| is_active(it))
                .any(|child| is_finished(child) && (self.is_leaf(child) || !self.waits(child))),
        }
    }

    /// Whether `Done` asks about the states inside `state`, and not about its calls.
    pub fn can_finish(&self, state: StateId) -> bool {
        !self.is_leaf(state) && self.is_finished(Some(state), &|_| true)
    }

    /// Whether entering `state` is by itself the end of the machine.
    pub fn ends_machine(&self, state: StateId) -> bool {
        let passes_it_on = |it: StateId| !self.states[it].is_parallel && !self.has_done_rule(it);
        self.states[state].is_final && self.path(state).skip(1).all(passes_it_on)
    }
}
