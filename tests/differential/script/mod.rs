//! Random scripts as plain data. build.rs prints them, and the reference interprets them.

mod random;
mod text;

use std::ops::Range;

/// The position of a state in [`Script::states`].
pub type StateId = usize;
/// Which event, message or call: those below [`MESSAGE`] are events.
pub type Kind = usize;

/// The one kind that is a message.
pub const MESSAGE: Kind = 4;
/// The kinds of calls, and of their answers.
pub const CALLS: Range<Kind> = 5..8;
/// The one call that a script may declare `[settle]`.
const SETTLING: Kind = 7;
/// Under a filter, items of this kind are delivered only if their id is not a multiple of three.
pub const FILTERED: Kind = 3;
/// The bound on delivered items, and on raised events, in a bounded script.
pub const QUEUE: usize = 6;
/// The bound on parked items in a bounded script.
pub const PARKED: usize = 3;
/// The bound on outstanding calls in a script whose outbox is bounded.
pub const MOST_CALLS: usize = 24;
/// The bound on that outbox.
pub const OUTBOX: usize = 128;
/// The most `Raise` actions in a script.
pub const RAISES: usize = 3;

pub struct Script {
    /// Each parent before its children.
    pub states: Vec<State>,
    pub start: StateId,
    pub rules: Vec<Rule>,
    pub storage: Storage,
    pub has_filter: bool,
    pub has_calls: bool,
    pub has_settling: bool,
    /// Whether actions take `cx`, and so can see when items are handed back between them.
    pub passes_context: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Storage {
    Growing,
    Bounded,
    NoQueue,
    /// Not even an outbox, so that the script builds with no feature of the runtime.
    Nothing,
}

impl Storage {
    pub fn has_queue(self) -> bool {
        matches!(self, Self::Growing | Self::Bounded)
    }
}

#[derive(Default)]
pub struct State {
    pub parent: Option<StateId>,
    pub blocking: bool,
    pub is_final: bool,
}

#[derive(Default)]
pub struct Rule {
    /// Empty for a teleport.
    pub sources: Vec<StateId>,
    pub urgent: bool,
    pub reenters: bool,
    /// Joined by `OR`.
    pub triggers: Vec<Trigger>,
    /// What each input must hold, unless it is a wildcard or in a join.
    pub pattern: Pattern,
    /// The positions of the inputs of a join that bind their tags to one name.
    pub equal_tags: Vec<usize>,
    /// Joined by `AND`.
    pub guards: Vec<Guard>,
    pub defers: bool,
    pub fallible: bool,
    pub effect: Option<Effect>,
    pub calls: Vec<Kind>,
    pub target: Option<Target>,
}

/// Times are in milliseconds.
#[derive(Clone, Copy, PartialEq)]
pub enum Trigger {
    Nothing,
    Take(Kind),
    /// A wildcard, for the events, the messages or the answers: whichever this kind is among.
    TakeLike(Kind),
    Look(Kind),
    Join(Kind, Kind, Option<Kind>),
    Timeout(u64),
    ComputedTimeout,
    Every(u64),
    At,
    Entry,
    Exit,
    During,
}

/// A pattern for an item's tag. An answer whose tag is zero is an `Err`.
#[derive(Clone, Copy, Default)]
pub enum Pattern {
    #[default]
    Any,
    Zero,
    NonZero,
}

#[derive(Clone, Copy)]
pub enum Guard {
    /// Holds this many times in a hundred, depending on the item and on the actions so far.
    Chance(u32),
    /// Depends only on the items at these positions of a join.
    Matched(usize, usize),
    Elapsed(u64),
    NotElapsed(u64),
    /// For this enclosing state, or else for the source.
    Done(Option<StateId>),
    NotDone(Option<StateId>),
}

#[derive(Clone, Copy)]
pub enum Effect {
    Raise(Kind),
    /// Sets the variable that `At` reads to this long from now.
    Alarm(Option<u64>),
}

#[derive(Clone, Copy)]
pub struct Target {
    pub state: StateId,
    pub history: bool,
}

impl Trigger {
    /// The inputs of a join.
    pub fn joined(self) -> Vec<Kind> {
        let Self::Join(first, second, third) = self else { return Vec::new() };
        [first, second].into_iter().chain(third).collect()
    }

    pub fn takes(self, kind: Kind) -> bool {
        match self {
            Self::Take(it) => it == kind,
            Self::TakeLike(it) => it.cmp(&MESSAGE) == kind.cmp(&MESSAGE),
            _ => false,
        }
    }
}

impl Script {
    /// `state` and its ancestors, innermost first.
    pub fn path(&self, state: StateId) -> Vec<StateId> {
        std::iter::successors(Some(state), |&it| self.states[it].parent).collect()
    }

    pub fn contains(&self, outer: StateId, inner: StateId) -> bool {
        self.path(inner).contains(&outer)
    }

    pub fn children(&self, parent: Option<StateId>) -> impl Iterator<Item = StateId> {
        (0..self.states.len()).filter(move |&it| self.states[it].parent == parent)
    }

    pub fn initial_leaf(&self, state: StateId) -> StateId {
        self.children(Some(state)).next().map_or(state, |child| self.initial_leaf(child))
    }

    pub fn settles(&self, kind: Kind) -> bool {
        self.has_settling && kind == SETTLING
    }

    pub fn is_leaf(&self, state: StateId) -> bool {
        self.initial_leaf(state) == state
    }

    /// Whether a rule of `source` is internal, or leaves that state and enters it again.
    pub fn loops(&self, rule: &Rule, source: StateId) -> bool {
        rule.target.is_none_or(|target| {
            let ends_inside = self.contains(source, self.initial_leaf(target.state));
            match self.contains(target.state, source) {
                true => target.history || ends_inside,
                false => rule.reenters && ends_inside,
            }
        })
    }

    pub fn ever_loops(&self, rule: &Rule) -> bool {
        rule.target.is_none() || rule.sources.iter().any(|&source| self.loops(rule, source))
    }
}
