//! Which kinds of call are likely to be ready at once, and so need no task.

use std::time::Duration;

/// A poll that takes longer holds the driver up for more than a task would cost.
const LONGEST_POLL: Duration = Duration::from_micros(50);
const MOST_PROOFS: u32 = 1 << 16;

pub(super) fn is_quick(poll: Duration) -> bool {
    poll <= LONGEST_POLL
}

#[derive(Clone, Copy)]
struct Pace {
    /// How many tasks in a row must be ready at once before the driver polls this kind itself.
    needed: u32,
    /// How many have been.
    shown: u32,
}

/// By the kind of call.
#[derive(Default)]
pub(super) struct Paces(Vec<Pace>);

impl Paces {
    #[inline]
    pub fn expects_ready(&self, kind: usize) -> bool {
        self.0.get(kind).is_some_and(|pace| pace.shown >= pace.needed)
    }

    /// Notes how a task went.
    pub fn ran(&mut self, kind: usize, was_ready: bool) {
        if kind >= self.0.len() {
            self.0.resize(kind + 1, Pace { needed: 8, shown: 0 });
        }
        let pace = &mut self.0[kind];
        pace.shown = if was_ready { pace.shown.saturating_add(1) } else { 0 };
    }

    /// Notes how a poll in the driver went. A service that blocks now and then soon gets none.
    #[inline]
    pub fn polled(&mut self, kind: usize, was_ready: bool, took: Duration) {
        let pace = &mut self.0[kind];
        if !is_quick(took) {
            // The longer it has held the driver up, the longer it has to prove itself.
            let polls = took.div_duration_f32(LONGEST_POLL) as u32;
            *pace = Pace { needed: pace.needed.saturating_add(polls).min(MOST_PROOFS), shown: 0 };
        } else if !was_ready {
            pace.shown = 0;
        }
    }
}
