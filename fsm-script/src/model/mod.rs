//! A protocol with every name looked up and inheritance applied: what the checks and the code
//! generator read. A rule with an error is left out, and all else stays, so that one mistake gives
//! one message.

mod branches;
mod calls;
mod capacity;
mod children;
mod completion;
mod condition;
mod derives;
mod entering;
mod footprint;
mod functions;
mod generics;
mod handlers;
mod histories;
mod inherit;
mod inputs;
mod items;
mod join;
mod machine;
mod names;
mod options;
mod ownership;
mod parking;
mod precedence;
mod protocol;
mod queries;
mod regions;
mod removed;
mod routing;
mod rules;
mod secrets;
mod slips;
mod states;
mod targets;
mod timers;

use std::rc::Rc;

use proc_macro2::Ident;

pub(crate) use self::calls::{Calls, Stranded};
pub(crate) use self::capacity::Capacity;
pub(crate) use self::children::{Brood, Kin};
pub(crate) use self::entering::Entering;
pub(crate) use self::functions::Function;
pub(crate) use self::generics::Generics;
pub(crate) use self::histories::History;
pub(crate) use self::inputs::{Binding, InputUse};
pub(crate) use self::items::{Item, ItemId, Items};
#[cfg(feature = "tools")]
pub(crate) use self::names::camel_case;
pub(crate) use self::names::{field_ident, method_ident};
pub(crate) use self::parking::{Kinds, Parking, SHARED_BIT};
pub(crate) use self::precedence::Precedence;
pub(crate) use self::protocol::build;
pub(crate) use self::queries::Room;
pub(crate) use self::routing::Interest;
pub(crate) use self::secrets::{SECRET, Secrets};
pub(crate) use self::states::{StateId, States};
pub(crate) use self::targets::{Goal, Target};
pub(crate) use self::timers::{Delay, Timer, duration};
use crate::diagnostic::Lint;
use crate::source::Place;
use crate::syntax::tree::{self, Code, Name, Verb};

pub(crate) struct Protocol<'a> {
    pub name: Ident,
    pub written: &'a Name,
    pub attributes: Place,
    /// A script without `Protocol:`, whose struct stands for the protocol too.
    pub lone: bool,
    pub generics: Generics,
    pub visibility: Option<Place>,
    pub derives: Vec<Place>,
    pub items: Items<'a>,
    pub shared: Vec<&'a tree::Variable>,
    pub removed_shared: Vec<&'a tree::Field>,
    pub secrets: Secrets<'a>,
    pub shared_type: Option<Place>,
    pub error_type: Option<Place>,
    pub machines: Vec<Machine<'a>>,
    pub allowed: Vec<Lint>,
}

pub(crate) struct Machine<'a> {
    pub name: Ident,
    pub written: &'a Name,
    pub attributes: Place,
    pub derives: Vec<Place>,
    pub capacity: Capacity,
    pub allowed: Vec<Lint>,
    pub states: States<'a>,
    pub start: Option<Target<'a>>,
    pub parameters: Vec<&'a tree::Variable>,
    pub variables: Vec<&'a tree::Variable>,
    /// The variables that old snapshots may still hold.
    pub removed: Vec<&'a tree::Field>,
    pub key: Option<&'a Name>,
    /// The states that come from a `Policy:`, with their verdicts and actions.
    pub policy: &'a [fsm_chart::State],
    /// Its transitions, as a text that differs whenever they do.
    pub policy_steps: &'a str,
    pub functions: Vec<Function>,
    /// The inputs that it declares under `Events:`, or inherits from its protocol's.
    pub declared: Vec<ItemId>,
    pub filters: Vec<Filter<'a>>,
    pub initiators: Vec<Initiator<'a>>,
    /// As written, a script's own before its parents'.
    pub rules: Vec<Rc<Rule<'a>>>,
    /// In the order in which they are tried.
    pub branches: Vec<Branch<'a>>,
    /// The positions in `branches` of those written for each state; last, those of the teleports.
    by_source: Vec<Vec<usize>>,
    /// In the order in which they run, for each state.
    pub hooks: Vec<Branch<'a>>,
    pub timers: Vec<Timer<'a>>,
    /// In the order of their states.
    pub histories: Vec<History>,
    pub calls: Calls,
    pub kin: Kin,
    pub parking: Parking,
    /// Whether an action gives `cx` to code that may do more than read the time and the shared
    /// variables.
    pub hands_over_context: bool,
    /// Rules that were left out for their errors.
    pub broken: Vec<Place>,
}

pub(crate) struct Rule<'a> {
    pub syntax: &'a tree::Rule,
    /// Its `[name = ...]`.
    pub name: Option<&'a Name>,
    pub urgent: bool,
    /// Whether it goes ahead of raised events and timers.
    pub eager: bool,
    /// Whether it leaves its source even for a target inside that.
    pub reenters: bool,
    /// Which script of the lineage wrote it; 0 is the machine's own.
    pub generation: usize,
    /// The actions with `?`.
    pub attempts: Vec<&'a Code>,
    pub actions: Vec<Action<'a>>,
    pub defers: bool,
    pub target: Option<Target<'a>>,
    /// The names for the source state's data.
    pub data: Vec<Binding<'a>>,
}

/// A rule for one of its sources and one of its triggers.
pub(crate) struct Branch<'a> {
    pub rule: Rc<Rule<'a>>,
    /// `None` for a teleport.
    pub source: Option<StateId>,
    pub trigger: Trigger<'a>,
    pub guard: Option<Guard<'a>>,
    /// Whether it may stay enabled: it has no target, or one that leads back to its source.
    pub comes_back: bool,
}

#[derive(Clone)]
pub(crate) enum Trigger<'a> {
    /// More than one is a join.
    Inputs(Vec<InputUse<'a>>),
    Timer(tree::TimerKind, Place),
    Hook(Moment),
    Finished(&'a tree::Finished),
    Nothing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Moment {
    Entry,
    Exit,
    During,
}

#[derive(Clone)]
pub(crate) enum Guard<'a> {
    Any(Vec<Guard<'a>>),
    All(Vec<Guard<'a>>),
    Not(Box<Guard<'a>>),
    Code(&'a Code),
    /// A `Timeout` that qualifies another trigger.
    Elapsed(Place),
    /// `Done`, about the rule's source unless it names a state.
    Done(Option<StateId>, Place),
    /// `checkFsmID`.
    Addressed,
    /// `noCondition`, as an operand.
    True,
}

pub(crate) enum Action<'a> {
    Code(&'a Code),
    Output(Verb, Payload<'a>),
    /// `Call`, with the values of its fields.
    Call {
        call: ItemId,
        arguments: &'a [Place],
        place: Place,
    },
    Spawn(&'a tree::Spawn, Place),
}

pub(crate) enum Payload<'a> {
    Item(ItemId, &'a [Place]),
    Block(Place),
}

pub(crate) struct Filter<'a> {
    pub item: ItemId,
    pub input: InputUse<'a>,
    pub guard: Guard<'a>,
}

pub(crate) struct Initiator<'a> {
    pub item: ItemId,
    pub input: InputUse<'a>,
    pub actions: Vec<Action<'a>>,
}
