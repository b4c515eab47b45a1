//! A script as plain data, with inheritance applied and its Rust as text.

use std::time::Duration;

/// A script that can run.
#[derive(Clone, Debug, Default)]
pub struct Outline {
    /// As written.
    pub name: String,
    /// Each parent before its children, and those before its next sibling. All else names a state
    /// by its position here.
    pub states: Vec<State>,
    /// Where it starts.
    pub start: Vec<Goal>,
    /// The name of each parameter and variable, with its first value if it has one.
    pub variables: Vec<(String, Option<String>)>,
    /// One for each source and trigger, in the order tried; then the hooks.
    pub rules: Vec<Rule>,
    /// The names of the scripts that it spawns.
    pub children: Vec<String>,
}

/// A state.
#[derive(Clone, Debug, Default)]
pub struct State {
    /// As written.
    pub name: String,
    /// The state that holds it.
    pub parent: Option<usize>,
    /// Whether its children are regions.
    pub is_parallel: bool,
    /// Whether it is under `FinalStates:`.
    pub is_final: bool,
    /// Whether it finishes its parent when its own states finish, for want of a `Done` rule.
    pub passes_on: bool,
    /// Whether it is `blocking`.
    pub is_blocking: bool,
    /// Empty unless it has the option `initial`.
    pub initial: Vec<Goal>,
}

/// One state that a target names.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Goal {
    /// The state.
    pub state: usize,
    /// Which of its histories is meant, with the default if one is given.
    pub history: Option<(History, Vec<Goal>)>,
}

/// A kind of history.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum History {
    /// `History`.
    Deep,
    /// `ShallowHistory`.
    Shallow,
    /// `Resume`.
    Resume,
}

/// A rule or a hook.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Rule {
    /// The start of its text.
    pub excerpt: String,
    /// `None` for `*`.
    pub source: Option<usize>,
    /// What it waits for.
    pub trigger: Trigger,
    /// What else must hold, patterns included.
    pub guards: Vec<Guard>,
    /// In order.
    pub actions: Vec<Action>,
    /// Empty if it is internal.
    pub target: Vec<Goal>,
    /// Whether it is `urgent`.
    pub is_urgent: bool,
    /// Whether it is `eager`.
    pub is_eager: bool,
    /// Whether it has `reenter`.
    pub reenters: bool,
}

/// What a rule waits for.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Trigger {
    /// Only its guards.
    #[default]
    Nothing,
    /// An event or a message.
    Input(String),
    /// `_`.
    AnyInput,
    /// A fixed `Timeout`.
    Timeout(Duration),
    /// A fixed `Every`.
    Every(Duration),
    /// It is that hook.
    Entry,
    /// It is that hook.
    Exit,
    /// A join, a look, an answer, a computed time or `During`, in words.
    Other(String),
}

/// A condition.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Guard {
    /// `is_in` of this state.
    In(usize),
    /// The states inside this one have finished it.
    Done(usize),
    /// `NOT`.
    Not(Box<Guard>),
    /// `AND`.
    All(Vec<Guard>),
    /// `OR`.
    Any(Vec<Guard>),
    /// Any other, as written.
    Text(String),
}

/// An action.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    /// Of an event without fields.
    Raise(String),
    /// Of an output without fields, or with one whose value is this literal text.
    Emit(String, Option<String>),
    /// `Defer`.
    Defer,
    /// Any other, as written.
    Text(String),
}
