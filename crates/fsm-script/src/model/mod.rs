//! A protocol with every name looked up and inheritance applied: what the checks and the code
//! generator read. A rule with an error is left out, and all else stays, so that one mistake gives
//! one message.

mod capacity;
mod condition;
mod functions;
mod generics;
mod inherit;
mod items;
mod machine;
mod names;
mod options;
mod protocol;
mod rules;
mod states;
mod timers;

use std::rc::Rc;

use proc_macro2::Ident;

pub(crate) use self::capacity::Capacity;
pub(crate) use self::functions::Function;
pub(crate) use self::generics::Generics;
pub(crate) use self::items::{ItemId, Items};
pub(crate) use self::names::field_ident;
pub(crate) use self::protocol::build;
pub(crate) use self::states::{StateId, States};
pub(crate) use self::timers::{Delay, Timer, duration};
use crate::diagnostic::Lint;
use crate::source::{Place, Source};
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
    pub key: Option<&'a Name>,
    /// The states that come from a `Policy:`, with their verdicts and actions.
    pub policy: &'a [fsm_chart::State],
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
    /// Rules that were left out for their errors.
    pub broken: Vec<Place>,
}

pub(crate) struct Rule<'a> {
    pub syntax: &'a tree::Rule,
    /// Its `[name = ...]`.
    pub name: Option<&'a Name>,
    pub urgent: bool,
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
    /// Whether it has no target, or one that leads back to its source.
    pub comes_back: bool,
}

#[derive(Clone)]
pub(crate) enum Trigger<'a> {
    /// More than one is a join.
    Inputs(Vec<InputUse<'a>>),
    Timer(tree::TimerKind, Place),
    Hook(Moment),
    Nothing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Moment {
    Entry,
    Exit,
    During,
}

#[derive(Clone)]
pub(crate) struct InputUse<'a> {
    pub item: ItemId,
    pub look: bool,
    pub bindings: Vec<Binding<'a>>,
}

/// A name that a rule gives to a field.
#[derive(Clone, Copy)]
pub(crate) struct Binding<'a> {
    pub field: &'a Name,
    pub name: &'a Name,
    pub mutable: bool,
}

#[derive(Clone)]
pub(crate) enum Guard<'a> {
    Any(Vec<Guard<'a>>),
    All(Vec<Guard<'a>>),
    Not(Box<Guard<'a>>),
    Code(&'a Code),
    /// A `Timeout` that qualifies another trigger.
    Elapsed(Place),
    /// `checkFsmID`.
    Addressed,
    /// `noCondition`, as an operand.
    True,
}

pub(crate) enum Action<'a> {
    Code(&'a Code),
    Output(Verb, Payload<'a>),
}

pub(crate) enum Payload<'a> {
    Item(ItemId, &'a [Place]),
    Block(Place),
}

#[derive(Clone, Copy)]
pub(crate) struct Target<'a> {
    /// As written.
    pub state: StateId,
    /// The leaf that entering it leads to, history aside.
    pub leaf: StateId,
    pub history: bool,
    pub arguments: &'a [Place],
}

pub(crate) struct Filter<'a> {
    pub input: InputUse<'a>,
    pub guard: Guard<'a>,
}

pub(crate) struct Initiator<'a> {
    pub input: InputUse<'a>,
    pub actions: Vec<Action<'a>>,
}

impl<'a> Branch<'a> {
    pub fn inputs(&self) -> &[InputUse<'a>] {
        match &self.trigger {
            Trigger::Inputs(inputs) => inputs,
            _ => &[],
        }
    }

    /// Whether it needs no input and leads back to its own state, and so goes last.
    pub fn is_looping(&self) -> bool {
        matches!(self.trigger, Trigger::Nothing) && self.comes_back
    }
}

impl Code {
    /// The Rust that the user wrote, apart from the name of a function.
    pub fn rust(&self) -> Option<Place> {
        match self {
            Self::Block(block) => Some(*block),
            Self::Call { arguments, .. } => *arguments,
        }
    }
}

impl Guard<'_> {
    /// Every piece of Rust in it.
    pub fn rust(&self) -> Vec<Place> {
        let mut places = Vec::new();
        self.visit(&mut |guard| {
            if let Guard::Code(code) = guard {
                places.extend(code.rust());
            }
        });
        places
    }

    pub fn visit(&self, visitor: &mut impl FnMut(&Self)) {
        visitor(self);
        match self {
            Self::Any(guards) | Self::All(guards) => guards.iter().for_each(|it| it.visit(visitor)),
            Self::Not(guard) => guard.visit(visitor),
            _ => {}
        }
    }
}

impl Action<'_> {
    /// The item that it puts out, if it names one.
    pub fn item(&self) -> Option<ItemId> {
        match self {
            Self::Output(_, Payload::Item(item, _)) => Some(*item),
            _ => None,
        }
    }

    /// Every piece of Rust in it.
    pub fn rust(&self) -> Vec<Place> {
        match self {
            Self::Code(code) => code.rust().into_iter().collect(),
            Self::Output(verb, payload) => {
                let receiver = if let Verb::Send(to) = verb { Some(*to) } else { None };
                let values = match payload {
                    Payload::Item(_, arguments) => arguments,
                    Payload::Block(block) => std::slice::from_ref(block),
                };
                receiver.into_iter().chain(values.iter().copied()).collect()
            }
        }
    }
}

impl Rule<'_> {
    /// The Rust of the `?` actions.
    pub fn attempt_rust(&self) -> Vec<Place> {
        self.attempts.iter().filter_map(|code| code.rust()).collect()
    }

    /// The Rust of the other actions, and the values for the target.
    pub fn action_rust(&self) -> Vec<Place> {
        let target = self.target.iter().flat_map(|target| target.arguments.iter().copied());
        self.actions.iter().flat_map(Action::rust).chain(target).collect()
    }
}

impl<'a> Machine<'a> {
    /// The actions of its rules and initiators.
    pub fn actions(&self) -> impl Iterator<Item = &Action<'a>> {
        let initial = self.initiators.iter().flat_map(|initiator| &initiator.actions);
        self.rules.iter().flat_map(|rule| &rule.actions).chain(initial)
    }

    /// The Rust that runs with a mutable `cx`.
    pub fn acting_rust(&self) -> Vec<Place> {
        let rules = self.rules.iter().flat_map(|rule| [rule.attempt_rust(), rule.action_rust()]);
        let initial = self.initiators.iter().flat_map(|it| &it.actions).map(Action::rust);
        rules.chain(initial).flatten().collect()
    }

    /// Whether an action gives `cx` to code that may do more than read the time and the shared
    /// variables.
    pub fn hands_over_context(&self, source: &Source) -> bool {
        let is_plain = |index| {
            source.word(index + 1) == "." && matches!(source.word(index + 2), "shared" | "now")
        };
        self.acting_rust().into_iter().any(|place| !source.uses(place, "cx").all(is_plain))
    }

    /// How many outputs and how many raised events `branch` and its hooks are written to make.
    pub fn room_needed(&self, branch: &Branch<'_>) -> (usize, usize) {
        if self.capacity.outbox.is_none() {
            return (0, 0);
        }
        let count = |rule: &Rule<'_>, raised: bool| {
            let verbs = rule
                .actions
                .iter()
                .filter_map(|it| if let Action::Output(verb, _) = it { Some(*verb) } else { None });
            verbs.filter(|&verb| (verb == Verb::Raise) == raised).count()
        };
        // Only the hooks that are sure to run, lest a rule wait for room that it does not need.
        let is_sure = |hook: &&Branch<'_>| {
            let (Some(target), None) = (branch.rule.target, &hook.guard) else { return false };
            let holds =
                |inner: StateId| hook.source.is_none_or(|state| self.states.contains(state, inner));
            let restarts =
                hook.source.is_none_or(|state| self.states.contains(target.state, state));
            let entered = if target.history { target.state } else { target.leaf };
            let overlaps_source = |state| {
                branch.source.is_none_or(|it| {
                    self.states.contains(state, it) || self.states.contains(it, state)
                })
            };
            match hook.trigger {
                Trigger::Hook(Moment::Exit) => {
                    branch.source.is_some_and(holds) && (restarts || !holds(target.state))
                }
                Trigger::Hook(Moment::Entry) => {
                    holds(entered) && (restarts || !hook.source.is_some_and(overlaps_source))
                }
                _ => false,
            }
        };
        let rules = || self.hooks.iter().filter(is_sure).chain([branch]).map(|it| &it.rule);
        (rules().map(|it| count(it, false)).sum(), rules().map(|it| count(it, true)).sum())
    }

    /// The parameter or variable that `Key:` names.
    pub fn key_field(&self) -> Option<&'a tree::Variable> {
        let key = self.key?;
        self.parameters.iter().chain(&self.variables).copied().find(|it| it.name.text == key.text)
    }

    pub fn function(&self, name: &str) -> Option<&Function> {
        let index = self.functions.binary_search_by(|function| function.name().cmp(name));
        index.ok().map(|index| &self.functions[index])
    }

    /// The positions of the branches written for a state, or for `*`.
    pub fn written_for(&self, source: Option<StateId>) -> &[usize] {
        self.by_source.get(source.unwrap_or(self.states.len())).map_or(&[], Vec::as_slice)
    }

    /// The branches that apply in `leaf`, with their positions, in no particular order.
    pub fn branches_in(&self, leaf: StateId) -> impl Iterator<Item = (usize, &Branch<'a>)> {
        let sources = self.states.path(leaf).map(Some).chain([None]);
        let all = sources
            .flat_map(|source| self.written_for(source))
            .map(|&index| (index, &self.branches[index]));
        all.filter(move |(_, branch)| self.applies(branch, leaf))
    }

    /// Whether `branch` applies in `leaf`.
    pub fn applies(&self, branch: &Branch<'_>, leaf: StateId) -> bool {
        let is_target =
            || branch.rule.target.is_some_and(|it| self.states.contains(it.state, leaf));
        !self.states[leaf].is_final
            && branch
                .source
                .map_or_else(|| !is_target(), |source| self.states.contains(source, leaf))
    }
}
