//! How states lie to each other, and what a transition leaves.

use super::{Chart, Condition, Kind, ROOT, StateId, Target, Transition};

impl Chart {
    /// From the parent outwards, with the root last.
    pub fn ancestors(&self, state: StateId) -> impl Iterator<Item = StateId> {
        let parent = |&state: &StateId| (state != ROOT).then(|| self.states[state].parent);
        std::iter::successors(parent(&state), parent)
    }

    /// Whether `inner` is a proper descendant of `outer`.
    pub fn holds(&self, outer: StateId, inner: StateId) -> bool {
        outer < inner && inner < self.states[outer].end
    }

    pub fn is_parallel(&self, state: StateId) -> bool {
        self.states[state].kind == Kind::Parallel
    }

    pub fn is_final(&self, state: StateId) -> bool {
        self.states[state].kind == Kind::Final
    }

    pub fn is_compound(&self, state: StateId) -> bool {
        !self.is_parallel(state) && !self.states[state].children.is_empty()
    }

    /// Whether entering it ends the session.
    pub fn is_end(&self, state: StateId) -> bool {
        self.is_final(state) && self.states[state].parent == ROOT
    }

    /// What holds while the state has finished.
    pub fn is_finished(&self, state: StateId) -> Condition {
        let children = self.states[state].children.iter().copied();
        if self.is_parallel(state) {
            Condition::all(children.map(|region| self.is_finished(region)))
        } else {
            Condition::any(children.filter(|&child| self.is_final(child)).map(Condition::In))
        }
    }

    pub fn done_event(&self, state: StateId) -> String {
        format!("done.state.{}", self.states[state].id)
    }

    /// Whether they are the same, or one holds the other.
    pub fn are_in_line(&self, first: StateId, second: StateId) -> bool {
        first == second || self.holds(first, second) || self.holds(second, first)
    }

    /// Whether they are in different regions of one parallel state.
    pub fn are_concurrent(&self, first: StateId, second: StateId) -> bool {
        let shared = self.ancestors(first).find(|&outer| self.holds(outer, second));
        !self.are_in_line(first, second) && shared.is_some_and(|it| self.is_parallel(it))
    }

    pub fn can_coexist(&self, first: StateId, second: StateId) -> bool {
        self.are_in_line(first, second) || self.are_concurrent(first, second)
    }

    /// The states that can be active while this one is, itself among them.
    pub fn company(&self, state: StateId) -> impl Iterator<Item = StateId> {
        let outwards = [state].into_iter().chain(self.ancestors(state)).zip(self.ancestors(state));
        let around = outwards.flat_map(|(inner, outer)| match self.is_parallel(outer) {
            true => [outer..inner, self.states[inner].end..self.states[outer].end],
            false => [outer..outer + 1, 0..0],
        });
        around.flatten().chain(state..self.states[state].end)
    }

    /// The state itself, or the parent of the history.
    pub fn anchor(&self, target: Target) -> StateId {
        match target {
            Target::State(state) => state,
            Target::History(history) => self.histories[history].parent,
        }
    }

    pub fn holds_all(&self, outer: StateId, targets: &[Target]) -> bool {
        targets.iter().all(|&target| self.holds(outer, self.anchor(target)))
    }

    /// The state whose active descendants the transition leaves, if it has a target.
    pub fn domain(&self, transition: &Transition) -> Option<StateId> {
        let Transition { source, targets, is_internal, .. } = transition;
        let own = is_internal.then_some(*source).into_iter();
        let mut candidates = own.chain(self.ancestors(*source)).filter(|_| !targets.is_empty());
        candidates.find(|&it| self.is_compound(it) && self.holds_all(it, targets))
    }

    /// Whether the transition leaves `state`, if that is active.
    pub fn leaves(&self, transition: &Transition, state: StateId) -> bool {
        self.domain(transition).is_some_and(|domain| self.holds(domain, state))
    }

    /// Whether its source may be active again right after it.
    pub fn may_come_back(&self, Transition { source, targets, .. }: &Transition) -> bool {
        targets.iter().all(|&target| self.can_coexist(*source, self.anchor(target)))
    }
}
