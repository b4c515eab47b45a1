//! A document with its names looked up.

mod content;
mod tree;

pub(crate) use self::content::{Action, Condition, Delayed, Foreign, visit, visit_mut};
use crate::names::{Namespace, Variant};
use crate::note::Offset;

/// A position in document order, so that a state's descendants follow it.
pub(crate) type StateId = usize;
pub(crate) type HistoryId = usize;

/// The `<scxml>` element, which holds the states as a parent does.
pub(crate) const ROOT: StateId = 0;
/// The descriptor that matches every event.
pub(crate) const ANY: &str = "*";

#[derive(Default)]
pub(crate) struct Chart {
    /// Fit to be a Rust type.
    pub name: String,
    pub states: Vec<State>,
    pub histories: Vec<History>,
    pub variables: Vec<Variable>,
    pub fields: Namespace,
    /// What runs once, before the first state is entered.
    pub setup: Vec<Action>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Kind {
    #[default]
    Plain,
    Parallel,
    Final,
}

#[derive(Default)]
pub(crate) struct State {
    pub id: String,
    pub variant: Variant,
    pub kind: Kind,
    /// The root is its own parent.
    pub parent: StateId,
    pub children: Vec<StateId>,
    /// The first state after it that is not inside it.
    pub end: StateId,
    pub initial: DefaultTransition,
    pub entry: Vec<Action>,
    pub exit: Vec<Action>,
    pub transitions: Vec<Transition>,
    pub comments: Vec<String>,
    pub entry_comments: Vec<String>,
    pub exit_comments: Vec<String>,
    pub at: Offset,
}

pub(crate) struct History {
    pub id: String,
    pub parent: StateId,
    pub is_deep: bool,
    pub default: DefaultTransition,
    pub at: Offset,
}

/// Of a parent or a history. It has no targets if the document gives none.
#[derive(Clone, Default)]
pub(crate) struct DefaultTransition {
    pub targets: Vec<Target>,
    pub actions: Vec<Action>,
    pub at: Offset,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Target {
    State(StateId),
    History(HistoryId),
}

#[derive(Clone, Default)]
pub(crate) struct Transition {
    pub source: StateId,
    pub trigger: Trigger,
    pub condition: Option<Condition>,
    pub actions: Vec<Action>,
    pub targets: Vec<Target>,
    /// Whether it has `type="internal"`, which does not mean that it has no target.
    pub is_internal: bool,
    pub comments: Vec<String>,
    pub at: Offset,
}

#[derive(Clone, Default, PartialEq, Eq)]
pub(crate) enum Trigger {
    #[default]
    Nothing,
    /// Descriptors, without a last `.*`.
    Events(Vec<String>),
    /// With the duration as a script writes it.
    Timeout(String),
    /// The source has finished.
    Done,
}

pub(crate) struct Variable {
    pub name: String,
    /// Its type, and perhaps `=` and a value.
    pub declaration: String,
    pub comments: Vec<String>,
    pub at: Offset,
}

impl Chart {
    pub fn transitions(&self) -> impl Iterator<Item = &Transition> {
        self.states.iter().flat_map(|state| &state.transitions)
    }

    /// Every action, nested ones too.
    pub fn actions(&self) -> Vec<&Action> {
        let of_states =
            self.states.iter().flat_map(|it| [&it.entry, &it.initial.actions, &it.exit]);
        let blocks = of_states
            .chain(self.transitions().map(|it| &it.actions))
            .chain(self.histories.iter().map(|it| &it.default.actions));
        let mut all = Vec::new();
        blocks.chain([&self.setup]).for_each(|block| visit(block, &mut |it| all.push(it)));
        all
    }

    /// The name of each event that the chart may raise.
    pub fn raised(&self) -> impl Iterator<Item = &str> {
        self.actions().into_iter().filter_map(|action| match action {
            Action::Raise(event) => Some(event.as_str()),
            _ => None,
        })
    }

    /// Adds a variable that serves the translation, and gives the Rust for it.
    pub fn add_variable(&mut self, wish: &str, ty: &str, purpose: String, at: Offset) -> String {
        let name = self.fields.fresh(wish, "_");
        let (rust, comments) = (format!("self.{name}"), crate::names::lines(&purpose));
        self.variables.push(Variable { name, declaration: ty.to_owned(), comments, at });
        rust
    }

    /// The Rust for a state.
    pub fn path(&self, state: StateId) -> String {
        format!("{}State::{}", self.name, self.states[state].variant.name)
    }
}

impl Transition {
    pub fn descriptors(&self) -> &[String] {
        match &self.trigger {
            Trigger::Events(descriptors) => descriptors,
            _ => &[],
        }
    }

    pub fn takes(&self, event: &str) -> bool {
        matching(event).any(|wanted| self.descriptors().iter().any(|it| it == wanted))
    }
}

/// The descriptors that match an event: for `a.b`, those are `a.b`, `a` and `*`.
pub(crate) fn matching(event: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(event), |name| Some(name.rsplit_once('.')?.0)).chain([ANY])
}
