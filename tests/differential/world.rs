//! What compiled machines and the reference have in common: calls, outcomes, guards and actions.

use std::cell::RefCell;
use std::fmt::{self, Debug, Formatter};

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
    /// Lists them all, and fires the one at this position, counting round.
    FireListed(usize),
    /// Replaces the machine by one that is read from its snapshot.
    Restore,
    /// Pulses with an outbox in which only this many more items fit.
    PulseWithRoom(usize),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Step {
    /// The action of a rule or a hook ran.
    Action {
        rule: usize,
        id: u32,
        active: States,
    },
    /// A `?` action ran.
    Attempt {
        rule: usize,
        id: u32,
        active: States,
    },
    /// An action took an item out of the queue.
    Fetched {
        id: u32,
    },
    /// The observer was told that a rule fired.
    Fired {
        rule: usize,
        from: StateId,
        to: Option<StateId>,
    },
    Emitted {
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
        !matches!(
            self,
            Self::Action { .. } | Self::Attempt { .. } | Self::Fetched { .. } | Self::Fired { .. }
        )
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Failure {
    Returned { id: u32, reason: Reason },
    Action { rule: usize, id: Option<u32> },
    NoRoom,
}

/// Failures in a fixed order, where theirs means nothing.
pub fn sorted(mut failures: Vec<Failure>) -> Vec<Failure> {
    failures.sort_by_key(|failure| match *failure {
        Failure::Returned { id, .. } => (None, Some(id)),
        Failure::Action { rule, id } => (Some(rule), id),
        Failure::NoRoom => (None, None),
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
    /// Those for which `is_in` holds.
    pub active: States,
    /// What `state` gives.
    pub state: StateId,
    /// What `states` gives.
    pub leaves: Vec<StateId>,
    /// The data of those that have some.
    pub data: Vec<u32>,
    pub is_finished: bool,
    /// The numbers of the outstanding calls.
    pub running: Vec<u64>,
    /// In milliseconds.
    pub next_timer: Option<u64>,
    /// Whether `next_deadline` is due at once; `None` if it may be either.
    pub is_due_at_once: Option<bool>,
    /// The rules of each transition that was listed.
    pub listed: Vec<Vec<usize>>,
}

/// The error of `?` actions.
#[derive(Debug)]
pub struct Unlucky;

/// A set of states.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct States(u128);

impl FromIterator<StateId> for States {
    fn from_iter<T: IntoIterator<Item = StateId>>(states: T) -> Self {
        Self(states.into_iter().fold(0, |set, state| set | 1 << state))
    }
}

impl Debug for States {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_set().entries((0..128).filter(|state| self.0 >> state & 1 == 1)).finish()
    }
}

thread_local! {
    /// The steps of the call under way. They are outside the machine, so no snapshot holds them.
    pub static STEPS: RefCell<Vec<Step>> = const { RefCell::new(Vec::new()) };
}

pub fn note(step: Step) {
    STEPS.with_borrow_mut(|steps| steps.push(step));
}

/// Ends a call's steps. Output shows no sooner than before the next action.
pub fn take_steps() -> Vec<Step> {
    let mut steps = STEPS.take();
    let is_action = |step: &Step| matches!(step, Step::Action { .. } | Step::Attempt { .. });
    steps.split_mut(is_action).for_each(|between| between.sort_by_key(Step::is_output));
    cancelled_in_order(steps)
}

/// Sorts the calls that are cancelled together, whose order means nothing.
pub fn cancelled_in_order(mut steps: Vec<Step>) -> Vec<Step> {
    let number = |step: &Step| match *step {
        Step::Cancelled { number } => Some(number),
        _ => None,
    };
    let together = steps.chunk_by_mut(|one, next| number(one).and(number(next)).is_some());
    together.for_each(|steps| steps.sort_by_key(number));
    steps
}

/// `count` is the number of actions that a machine has run, so each changes what guards, `?`
/// actions and delays give next.
fn roll(count: u32, rule: usize, id: u32) -> fastrand::Rng {
    fastrand::Rng::with_seed(u64::from(count) << 44 | u64::from(id) << 12 | rule as u64)
}

pub fn holds(count: u32, rule: usize, id: u32, percent: u32) -> bool {
    roll(count, rule, id).u32(..100) < percent
}

pub fn delay(count: u32, rule: usize, id: u32) -> u64 {
    roll(count, rule, id).u64(0..6) * 5
}

pub fn fresh_id(count: u32) -> u32 {
    1000 + count
}

pub fn attempt(count: u32, rule: usize, id: u32, active: States) -> Result<(), Unlucky> {
    note(Step::Attempt { rule, id, active });
    if roll(count, rule, !id).u32(..3) == 0 { Err(Unlucky) } else { Ok(()) }
}

/// Gives the next count.
pub fn act(count: u32, rule: usize, id: u32, active: States) -> u32 {
    note(Step::Action { rule, id, active });
    count + 1
}

/// The field that patterns test.
pub fn tag(id: u32) -> u32 {
    id % 4
}

/// One number for the items of a join, or for an item and a state's data.
pub fn joint(ids: impl IntoIterator<Item = u32>) -> u32 {
    ids.into_iter().fold(0, |all, id| all.wrapping_mul(10_007).wrapping_add(id))
}

/// A condition of a join that reads nothing but two of its items.
pub fn matched(rule: usize, one: u32, two: u32) -> bool {
    holds(0, rule, joint([one, two]), 60)
}
