//! What compiled machines and the reference have in common: calls, outcomes, guards and actions.

use fsm_runtime::Reason;

use crate::script::{Kind, StateId};

/// An event, a message or an answer. No two in a run have the same id.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Item {
    pub kind: Kind,
    pub id: u32,
}

/// What the host does to a machine.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Call {
    Handle(Item),
    Deliver(Item),
    /// Answers the machine's call of this number.
    Answer(u64, Item),
    /// Says that the running calls are lost.
    Forget,
    Pulse,
    /// Moves the clock by this many milliseconds.
    Advance(u64),
    /// Fires the first of `enabled_transitions`, if there is one.
    FireFirst,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Step {
    /// The action of a rule or a hook ran.
    Action {
        rule: usize,
        id: u32,
    },
    /// A `?` action ran.
    Attempt {
        rule: usize,
        id: u32,
    },
    /// An item came back through the context.
    Returned {
        id: u32,
        reason: Reason,
    },
    /// A call came out, with the item's id as its argument.
    Called {
        number: u64,
        item: Item,
        is_repeat: bool,
    },
    Cancelled {
        number: u64,
    },
}

impl Step {
    pub fn is_output(&self) -> bool {
        !matches!(self, Self::Action { .. } | Self::Attempt { .. })
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Failure {
    Returned { id: u32, reason: Reason },
    Action { rule: usize, id: Option<u32> },
}

/// Failures in a fixed order, where theirs means nothing.
pub fn sorted(mut failures: Vec<Failure>) -> Vec<Failure> {
    failures.sort_by_key(|failure| match *failure {
        Failure::Returned { id, .. } => (None, Some(id)),
        Failure::Action { rule, id } => (Some(rule), id),
    });
    failures
}

/// All that the host can see of one call.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outcome {
    pub steps: Vec<Step>,
    /// What the call returned.
    pub error: Option<Failure>,
    /// The errors that came through the context, [`sorted`].
    pub other_errors: Vec<Failure>,
    pub state: StateId,
    /// The numbers of the outstanding calls.
    pub running: Vec<u64>,
    /// In milliseconds.
    pub next_timer: Option<u64>,
    /// Whether `next_deadline` is due at once; `None` if it may be either.
    pub is_due_at_once: Option<bool>,
    /// Whether [`Call::FireFirst`] found nothing to fire.
    pub nothing_enabled: bool,
}

/// The error of `?` actions.
#[derive(Debug)]
pub struct Unlucky;

/// A machine's variables. Every action changes what guards, `?` actions and delays give next.
#[derive(Debug, Default)]
pub struct World {
    actions: u32,
    pub outcome: Outcome,
}

impl World {
    fn roll(&self, rule: usize, id: u32) -> fastrand::Rng {
        fastrand::Rng::with_seed(u64::from(self.actions) << 44 | u64::from(id) << 12 | rule as u64)
    }

    pub fn holds(&self, rule: usize, id: u32, percent: u32) -> bool {
        self.roll(rule, id).u32(..100) < percent
    }

    pub fn delay(&self, rule: usize) -> u64 {
        self.roll(rule, 0).u64(0..6) * 5
    }

    pub fn fresh_id(&self) -> u32 {
        1000 + self.actions
    }

    pub fn attempt(&mut self, rule: usize, id: u32) -> Result<(), Unlucky> {
        self.outcome.steps.push(Step::Attempt { rule, id });
        if self.roll(rule, !id).u32(..3) == 0 { Err(Unlucky) } else { Ok(()) }
    }

    pub fn act(&mut self, rule: usize, id: u32) {
        self.outcome.steps.push(Step::Action { rule, id });
        self.actions += 1;
    }
}

/// The field that patterns test.
pub fn tag(id: u32) -> u32 {
    id % 4
}

/// One number for the items of a join.
pub fn joint(ids: impl IntoIterator<Item = u32>) -> u32 {
    ids.into_iter().fold(0, |all, id| all.wrapping_mul(10_000).wrapping_add(id))
}

/// A condition of a join that reads nothing but two of its items.
pub fn matched(rule: usize, one: u32, two: u32) -> bool {
    World::default().holds(rule, joint([one, two]), 60)
}
