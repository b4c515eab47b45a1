//! What compiled families and the reference have in common.

use std::cell::RefCell;

use fastrand::Rng;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Item {
    /// `name` counts only in the kind that has a key.
    Event { kind: usize, id: u32, name: u32 },
    /// For the call with this argument.
    Answer(u32),
}

/// What the host does to the root.
#[derive(Clone, Copy, Debug)]
pub enum Call {
    Handle(Item),
    /// Moves the clock by this many milliseconds, and does not pulse.
    Advance(u64),
    Pulse,
    /// Replaces it by one that is read from its snapshot.
    Restore,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Action {
    pub machine: u32,
    pub rule: usize,
    pub id: u32,
}

/// All that the host can see of one call. The script's calls are known by their arguments.
#[derive(Debug, Default, PartialEq)]
pub struct Outcome {
    pub actions: Vec<Action>,
    pub called: Vec<u32>,
    /// Sorted, as are those that are `running`.
    pub cancelled: Vec<u32>,
    pub running: Vec<u32>,
    /// The raised events that nobody took.
    pub returned: Vec<u32>,
    /// Whether the caller's item came back.
    pub is_refused: bool,
    /// The level, name and state of each live machine, each before its children.
    pub machines: Vec<(usize, u32, usize)>,
    pub next_timer: Option<u64>,
}

thread_local! {
    pub static ACTIONS: RefCell<Vec<Action>> = const { RefCell::new(Vec::new()) };
}

/// `count` is the number of actions that the machine has run.
pub fn act(machine: u32, count: &mut u32, rule: usize, id: u32) {
    ACTIONS.with_borrow_mut(|actions| actions.push(Action { machine, rule, id }));
    *count += 1;
}

/// A number for an item or a child, which nothing else in the run has.
pub fn fresh(machine: u32, count: u32, salt: usize) -> u32 {
    Rng::with_seed(u64::from(machine) << 32 | u64::from(count) << 8 | salt as u64).u32(..)
}

pub fn holds(machine: u32, count: u32, rule: usize) -> bool {
    fresh(machine, count, 100 + rule).is_multiple_of(2)
}

pub fn some_names(machine: u32, count: u32) -> Vec<u32> {
    let children = fresh(machine, count, 99) as usize % 4;
    (0..children).map(|salt| fresh(machine, count, salt)).collect()
}
