//! A script as it is written, before any name is looked up.

use super::{Patterns, Section};
use crate::source::Place;

/// A name as the user wrote it, without quotes.
#[derive(Clone, Debug)]
pub(crate) struct Name {
    pub text: String,
    pub place: Place,
    pub quoted: bool,
}

/// The sections under one `Script:` or `Protocol:`, or before either.
#[derive(Debug, Default)]
pub(crate) struct Scope {
    pub header: Option<Header>,
    pub headings: Vec<Heading>,
    pub includes: Vec<Name>,
    pub parents: Vec<Name>,
    pub states: Vec<State>,
    pub start: Option<Destination>,
    pub finals: Vec<Name>,
    pub variables: Vec<Variable>,
    pub parameters: Vec<Variable>,
    pub shared: Vec<Variable>,
    pub shared_type: Option<Place>,
    /// The variables under `Removed:`, and the shared ones there.
    pub removed: Vec<Field>,
    pub removed_shared: Vec<Field>,
    pub declarations: Vec<Declaration<Condition>>,
    /// Each with the type of its answer after the arrow.
    pub calls: Vec<Declaration<Place>>,
    pub initiators: Vec<Declaration<Vec<Action>>>,
    pub key: Option<Name>,
    pub policy: Option<Name>,
    /// The states that the policy has become, which are in `states` too.
    pub policy_states: Vec<fsm_chart::State>,
    /// The transitions between those states, which alone say what each stands for.
    pub policy_steps: String,
    pub rules: Vec<Rule>,
    pub functions: Vec<Place>,
    pub derives: Vec<Place>,
    pub visibility: Option<Place>,
    pub error_type: Option<Place>,
    pub capacity: Option<Capacity>,
    pub allowed: Vec<Name>,
    /// Rules that did not parse.
    pub bad_rules: Vec<Place>,
}

/// The keyword that starts a section.
#[derive(Debug)]
pub(crate) struct Heading {
    pub section: Section,
    pub place: Place,
}

#[derive(Debug)]
pub(crate) struct Header {
    pub attributes: Place,
    pub name: Name,
    pub generics: Place,
    pub where_clause: Place,
}

#[derive(Debug)]
pub(crate) struct State {
    pub attributes: Place,
    pub name: Name,
    pub fields: Vec<Field>,
    pub options: Vec<Setting>,
    pub children: Vec<State>,
}

/// An option in square brackets.
#[derive(Debug)]
pub(crate) struct Setting {
    pub name: Name,
    pub value: Option<Name>,
    /// The value of `initial`.
    pub destination: Option<Destination>,
}

#[derive(Debug)]
pub(crate) struct Capacity {
    pub queue: Option<Name>,
    pub options: Vec<Setting>,
}

/// A field where it is declared, or a name bound to one. `..` is a field of that name.
#[derive(Clone, Debug)]
pub(crate) struct Field {
    pub attributes: Place,
    pub name: Name,
    pub mutable: bool,
    pub ty: Option<Place>,
}

#[derive(Debug)]
pub(crate) struct Variable {
    pub attributes: Place,
    pub name: Name,
    pub ty: Place,
    pub value: Option<Place>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum ItemKind {
    Event,
    Message,
    Output,
    /// As an input, its answer.
    Call,
}

/// A line under `Events:` or `InitiateBy:`, with what follows its arrow.
#[derive(Debug)]
pub(crate) struct Declaration<T> {
    pub attributes: Place,
    pub kind: ItemKind,
    pub name: Name,
    pub fields: Option<Vec<Field>>,
    pub options: Vec<Setting>,
    pub handler: Option<T>,
}

#[derive(Debug)]
pub(crate) struct Rule {
    pub place: Place,
    pub options: Vec<Setting>,
    /// Empty for `*`.
    pub sources: Vec<Name>,
    pub sources_place: Place,
    pub data: Option<Vec<Field>>,
    pub condition: Condition,
    pub actions: Vec<Action>,
    pub target: Option<Destination>,
}

/// What a rule enters: one goal, or several in different regions.
#[derive(Debug)]
pub(crate) struct Destination {
    pub place: Place,
    pub goals: Vec<Target>,
}

/// A state to enter or an item to make, with the values of its fields.
#[derive(Debug)]
pub(crate) struct Target {
    pub name: Name,
    pub arguments: Vec<Place>,
    /// What it means instead, unless a state has the name of that kind of history.
    pub history: Option<Box<History>>,
}

#[derive(Debug)]
pub(crate) struct History {
    pub kind: HistoryKind,
    pub parent: Name,
    pub default: Option<Destination>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum HistoryKind {
    Deep,
    Shallow,
    /// Deep, with the time that the timers had left.
    Resume,
}

#[derive(Debug)]
pub(crate) struct Condition {
    pub place: Place,
    pub kind: ConditionKind,
}

#[derive(Debug)]
pub(crate) enum ConditionKind {
    Any(Vec<Condition>),
    All(Vec<Condition>),
    Not(Box<Condition>),
    Input(Input),
    Timer(TimerKind, Place),
    /// `Done(state)`.
    Done(Name),
    Finished(Finished),
    Code(Code),
}

#[derive(Debug)]
pub(crate) struct Input {
    pub kind: ItemKind,
    pub look: bool,
    /// Perhaps `_`.
    pub name: Name,
    pub patterns: Option<Patterns>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TimerKind {
    Timeout,
    Every,
    At,
}

/// Rust for a rule to run. A call without arguments may turn out to be a built-in.
#[derive(Debug)]
pub(crate) enum Code {
    /// With its braces.
    Block(Place),
    /// The arguments are with their parentheses.
    Call { name: Name, arguments: Option<Place> },
}

#[derive(Debug)]
pub(crate) struct Action {
    pub place: Place,
    pub kind: ActionKind,
    pub fallible: bool,
}

#[derive(Debug)]
pub(crate) enum ActionKind {
    Code(Code),
    Output(Verb, Payload),
    Call(Payload),
    Spawn(Spawn),
}

#[derive(Debug)]
pub(crate) struct Spawn {
    /// The script, with the values of its parameters.
    pub child: Target,
    /// The pattern and the collection of its `for`.
    pub each: Option<[Place; 2]>,
}

#[derive(Debug)]
pub(crate) struct Finished {
    pub script: Name,
    pub state: Option<Name>,
    /// The names for that state's data, or else one for the machine.
    pub names: Option<Vec<Field>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verb {
    /// With the receiver.
    Send(Place),
    Reply,
    Emit,
    Raise,
    Publish,
}

#[derive(Debug)]
pub(crate) enum Payload {
    Named(Target),
    Block(Place),
}
