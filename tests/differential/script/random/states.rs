//! A random tree of states.

use super::super::{State, StateId};
use super::{Feature, Generator};

impl Generator {
    pub(super) fn add_states(&mut self, is_large: bool, has_regions: bool) {
        if has_regions {
            self.add_chart(is_large);
        } else {
            let count = if is_large { 30 } else { self.rng.usize(3..10) };
            self.add_hierarchy(count);
        }
        let count = self.script.states.len();
        for state in 0..count {
            let percent = if self.script.states[state].is_parallel { 60 } else { 25 };
            if !self.script.is_leaf(state) && self.uses(Feature::Completion, percent) {
                self.let_finish(state);
            }
        }
        if !self.is_default(count - 1) && self.uses(Feature::Final, 60) {
            self.script.states[count - 1].is_final = true;
        }
        for state in 0..count {
            if self.script.is_leaf(state) && !self.script.states[state].is_final {
                self.script.states[state].blocking = self.uses(Feature::Blocking, 20);
                self.script.states[state].has_data =
                    !self.is_default(state) && self.uses(Feature::Data, 50);
            }
        }
        for state in 0..count {
            if !self.script.is_leaf(state) && self.uses(Feature::Initial, 40) {
                self.script.states[state].initial = self.initial(state);
            }
        }
        if self.uses(Feature::Inheritance, 100) {
            self.script.inherited_states = self.rng.usize(count.div_ceil(2)..=count);
        }
    }

    fn add(&mut self, parent: Option<StateId>, is_parallel: bool) -> StateId {
        self.script.states.push(State { parent, is_parallel, ..State::default() });
        self.script.states.len() - 1
    }

    fn add_hierarchy(&mut self, count: usize) {
        for state in 0..count {
            let nests = state > 0 && self.uses(Feature::Nesting, 70);
            let around = nests.then(|| self.script.path(state - 1).collect::<Vec<_>>());
            let parent = around.and_then(|states| self.rng.choice(states));
            self.add(parent, false);
        }
    }

    /// A parallel state or two, with some states beside and around them.
    fn add_chart(&mut self, is_large: bool) {
        let most = if is_large { 16 } else { 7 };
        let parent = self.chance(30).then(|| self.add(None, false));
        if self.chance(40) {
            self.add(parent, false);
        }
        self.add_parallel(parent, most);
        while self.script.states.len() < most - 1 && (is_large || self.chance(60)) {
            self.add_parallel(parent, most);
        }
        if self.chance(80) {
            let parent = parent.filter(|_| self.rng.bool());
            self.add(parent, false);
        }
    }

    /// Nothing more is nested once the script has `most` states.
    fn add_parallel(&mut self, parent: Option<StateId>, most: usize) {
        let parallel = Some(self.add(parent, true));
        for _ in 0..[1, 2, 2, 2, 2, 3, 3, 3][self.rng.usize(..8)] {
            match self.rng.u32(..10) {
                0 => _ = self.add(parallel, false),
                1 if self.script.states.len() < most => self.add_parallel(parallel, most),
                _ => self.add_parent(parallel, most),
            }
        }
    }

    fn add_parent(&mut self, parent: Option<StateId>, most: usize) {
        let state = Some(self.add(parent, false));
        for _ in 0..[2, 2, 3][self.rng.usize(..3)] {
            match self.rng.u32(..12) {
                0 | 1 if self.script.states.len() < most => self.add_parent(state, most),
                2 if self.script.states.len() < most => self.add_parallel(state, most),
                _ => _ = self.add(state, false),
            }
        }
    }

    /// Whether entering its parent may enter it unasked.
    fn is_default(&self, state: StateId) -> bool {
        let parent = self.script.states[state].parent;
        self.script.is_parallel(parent) || self.script.children(parent).next() == Some(state)
    }

    /// Makes the last leaf in each region of `state` final, unless that is a first child too.
    fn let_finish(&mut self, state: StateId) {
        let children: Vec<_> = self.script.children(Some(state)).collect();
        let ending = if self.script.states[state].is_parallel { 0 } else { children.len() - 1 };
        for &child in &children[ending..] {
            if self.script.is_leaf(child) {
                self.script.states[child].is_final = child != children[0];
            } else {
                self.let_finish(child);
            }
        }
    }

    pub(super) fn any_state(
        &mut self,
        is_wanted: impl Fn(&Self, StateId) -> bool,
    ) -> Option<StateId> {
        let states: Vec<_> =
            (0..self.script.states.len()).filter(|&it| is_wanted(self, it)).collect();
        self.rng.choice(states)
    }

    pub(super) fn unfinished_state(&mut self) -> StateId {
        self.any_state(|it, state| !it.script.states[state].is_final).unwrap()
    }
}
