//! Random scripts as plain data. build.rs prints them, and the reference interprets them.

mod random;
mod text;
mod tree;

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

#[derive(Default)]
pub struct Script {
    /// In the order written, which has each parent before its children.
    pub states: Vec<State>,
    pub start: Target,
    /// An heir's before its parents'.
    pub rules: Vec<Rule>,
    /// How many of the states it inherits. Without any, it has no parents.
    pub inherited_states: usize,
    pub storage: Storage,
    pub has_filter: bool,
    pub has_calls: bool,
    pub has_settling: bool,
    /// The kind of item that its actions take out of the queue.
    pub fetched: Option<Kind>,
    /// Whether actions take `cx`, and so can see when items are handed back between them.
    pub passes_context: bool,
    pub is_observed: bool,
    /// Whether it has snapshots.
    pub is_saved: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Storage {
    #[default]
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
    pub is_parallel: bool,
    pub blocking: bool,
    pub is_final: bool,
    pub has_data: bool,
    pub initial: Target,
}

#[derive(Default)]
pub struct Rule {
    /// How many scripts up it is inherited from.
    pub generation: usize,
    /// Empty for a teleport.
    pub sources: Vec<StateId>,
    /// Whether it names the data of its one source.
    pub binds_data: bool,
    pub urgent: bool,
    pub eager: bool,
    pub reenters: bool,
    /// Joined by `OR`.
    pub triggers: Vec<Trigger>,
    /// What each input must hold, unless it is a wildcard or in a join.
    pub pattern: Pattern,
    /// The inputs of a join.
    pub joined: Vec<Kind>,
    /// The positions of those that bind their tags to one name.
    pub equal_tags: Vec<usize>,
    /// Joined by `AND`.
    pub guards: Vec<Guard>,
    pub defers: bool,
    pub fallible: bool,
    pub effect: Option<Effect>,
    pub calls: Vec<Kind>,
    pub target: Target,
}

/// Times are in milliseconds.
#[derive(Clone, Copy, PartialEq)]
pub enum Trigger {
    Nothing,
    Take(Kind),
    /// A wildcard, for the events, the messages or the answers: whichever this kind is among.
    TakeLike(Kind),
    Look(Kind),
    Join,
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
    In(StateId),
    Elapsed(u64),
    NotElapsed(u64),
    /// For this enclosing state, or else for the source.
    Done(Option<StateId>),
    NotDone(Option<StateId>),
}

#[derive(Clone, Copy)]
pub enum Effect {
    Raise(Kind),
    Emit,
    /// Takes the oldest waiting item of the kind [`Script::fetched`].
    Fetch,
    /// Sets the variable that `At` reads to this long from now.
    Alarm(Option<u64>),
}

/// Goals in different regions. It is empty where there is no target.
pub type Target = Vec<Goal>;

#[derive(Clone)]
pub struct Goal {
    pub state: StateId,
    pub history: Option<History>,
    /// What a history enters while it is unset.
    pub default: Target,
}

#[derive(Clone, Copy, PartialEq)]
pub enum History {
    Deep,
    Shallow,
    Resume,
}

impl Goal {
    pub fn plain(state: StateId) -> Self {
        Self { state, history: None, default: Vec::new() }
    }
}

impl Rule {
    /// Whether every trigger has an item, so that guards and actions can use its id.
    pub fn sees_its_item(&self) -> bool {
        let has_item = |it| matches!(it, Trigger::Take(_) | Trigger::Look(_) | Trigger::Join);
        self.triggers.iter().copied().all(has_item)
    }

    pub fn is_hook(&self) -> bool {
        matches!(self.triggers[..], [Trigger::Entry | Trigger::Exit | Trigger::During])
    }

    pub fn raises(&self) -> bool {
        matches!(self.effect, Some(Effect::Raise(_)))
    }

    pub fn is_internal(&self) -> bool {
        self.target.is_empty()
    }
}

impl Script {
    /// Whether a test may run it with an outbox that is nearly full.
    pub fn is_cramped(&self) -> bool {
        self.storage == Storage::Bounded && !self.passes_context
    }

    pub fn settles(&self, kind: Kind) -> bool {
        self.has_settling && kind == SETTLING
    }
}
