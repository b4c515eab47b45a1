//! Skipping moves that are sure to lead to known states.
//!
//! Steps of different agents commute. If `b` was tried before `a` in state `s`, then `s·b` is
//! expanded before `s·a`, and has found `s·b·a` by the time that `s·a` would find it as `s·a·b`. So
//! the channel of `b` *sleeps* in `s·a`, and stays asleep until its receiver moves. Every state is
//! still reached, by the same shortest path, with a fraction of the look-ups.

use super::numbers::Id;

/// A set of channels. Those past the 64th are in none, and never sleep.
pub(super) type Sleeping = u64;

pub(super) struct Sleep {
    /// The channels whose deliveries from the loaded state lead to states that have been found.
    settled: Sleeping,
    /// For each agent, those of the settled channels that lead to it, and perhaps others that do.
    inboxes: Vec<Sleeping>,
    /// Whether a delivery from the current channel would go otherwise after another agent's step.
    fragile: bool,
    /// What sleeps in each successor.
    pub successors: Vec<Sleeping>,
}

impl Sleep {
    pub fn new(agents: usize) -> Self {
        Self { settled: 0, inboxes: vec![0; agents], fragile: false, successors: Vec::new() }
    }

    #[inline]
    pub fn load(&mut self, asleep: Sleeping) {
        (self.settled, self.fragile) = (asleep, false);
    }

    /// Notes a move that waits for room, or whose new machine's id depends on the other agents.
    pub fn disturb(&mut self) {
        self.fragile = true;
    }

    /// Notes a successor, reached by a step of `agent`.
    #[inline]
    pub fn follow(&mut self, agent: Id) {
        let asleep = self.settled & !self.inboxes[agent as usize];
        self.successors.push(if self.fragile { 0 } else { asleep });
    }

    /// Notes that every delivery from `channel` has been tried.
    #[inline]
    pub fn settle(&mut self, channel: usize, receiver: Id) {
        if !std::mem::take(&mut self.fragile) && channel < 64 {
            self.settled |= 1 << channel;
            self.inboxes[receiver as usize] |= 1 << channel;
        }
    }
}
