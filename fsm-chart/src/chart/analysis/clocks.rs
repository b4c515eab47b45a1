//! Which timeouts are still to come, in a leaf.

use crate::chart::{StateId, Statechart, Timer, TransitionId};

/// Which *inner* timeouts have fired: those that lead to a state inside their own, and so do not
/// restart their clock. Each of the first eight on the active path has a bit.
pub(super) type Spent = u8;

pub(super) struct Clocks<'a> {
    chart: &'a Statechart,
    /// The bit of each transition; 0 if it has none.
    bits: Vec<Spent>,
    /// For each state, the bits of its own inner timeouts and its parents'.
    held: Vec<Spent>,
    /// For each state, the bits of its own inner timeouts that have no guard.
    sure: Vec<Spent>,
    /// For each state, whether a timeout is sure to leave it.
    expires: Vec<bool>,
    /// The first teleport that is sure to fire on an `Every`, whose clock outlasts each leaf.
    beat: Option<TransitionId>,
}

impl<'a> Clocks<'a> {
    pub fn new(chart: &'a Statechart) -> Self {
        let count = chart.states.len();
        let teleports: Vec<_> = chart.teleports.iter().filter(|&&id| is_sure(chart, id)).collect();
        let mut clocks = Self {
            chart,
            bits: vec![0; chart.transitions.len()],
            held: vec![0; count],
            sure: vec![0; count],
            expires: vec![false; count],
            beat: teleports.iter().map(|&&id| id).find(|&id| chart[id].timer == Some(Timer::Every)),
        };
        for state in chart.parents_first() {
            clocks.add(state);
            // A teleport's timeout runs on the clock of the leaf.
            clocks.expires[state.0] |= chart.is_leaf(state)
                && teleports.iter().any(|&&id| chart.teleports_from(id, state));
        }
        clocks
    }

    fn add(&mut self, state: StateId) {
        let (chart, nesting) = (self.chart, &self.chart.nesting[state.0]);
        let mut held = nesting.parent.map_or(0, |parent| self.held[parent.0]);
        for &id in nesting.transitions.iter().filter(|&&id| chart[id].timer.is_some()) {
            if chart.route(id).is_none_or(|route| route.always_leaves(state)) {
                self.expires[state.0] |= is_sure(chart, id);
            } else if chart[id].timer == Some(Timer::Timeout) {
                // The lowest free bit, or none.
                let bit = held.wrapping_add(1);
                self.bits[id.0] = bit;
                self.sure[state.0] |= if is_sure(chart, id) { bit } else { 0 };
                held |= bit;
            }
        }
        self.held[state.0] = held;
    }

    /// How many states must stay active for the outermost clock that is sure to fire in `leaf`
    /// to run on. It is 0 for a teleport's `Every`, which runs until the machine is in its target.
    pub fn timed_levels(&self, leaf: StateId, spent: Spent) -> Option<usize> {
        if self.chart.may_end(leaf) {
            return None;
        } else if self.beat.is_some_and(|id| self.chart.teleports_from(id, leaf)) {
            return Some(0);
        }
        let is_timed = |state: &StateId| self.expires[state.0] || self.sure[state.0] & !spent != 0;
        let outermost = self.chart.path(leaf).filter(is_timed).last();
        outermost.map(|state| self.chart.nesting[state.0].depth + 1)
    }

    /// What is spent after a transition that keeps `kept` states of `leaf` active; `None` if it
    /// is spent itself.
    pub fn after(
        &self,
        (leaf, spent): (StateId, Spent),
        transition: Option<TransitionId>,
        kept: usize,
    ) -> Option<Spent> {
        let bit = transition.map_or(0, |id| self.bits[id.0]);
        if spent | bit == 0 {
            return Some(0);
        }
        let innermost = self.chart.path(leaf).find(|it| self.chart.nesting[it.0].depth < kept);
        (spent & bit == 0).then(|| (spent | bit) & innermost.map_or(0, |it| self.held[it.0]))
    }

    /// The timeouts that `spent` stands for in `leaf`.
    pub fn fired(&self, leaf: StateId, spent: Spent) -> Vec<TransitionId> {
        let all = self.chart.path(leaf).flat_map(|state| &self.chart.nesting[state.0].transitions);
        all.copied().filter(|id| self.bits[id.0] & spent != 0).collect()
    }
}

/// Whether time is sure to trigger a transition that has a target.
pub(super) fn is_sure(chart: &Statechart, id: TransitionId) -> bool {
    matches!(chart[id].timer, Some(Timer::Timeout | Timer::Every))
        && chart[id].guard.is_none()
        && chart[id].awaits.is_empty()
        && chart.entered(id).is_some()
}
