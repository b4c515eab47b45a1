//! Conditions and executable content.

use std::time::Duration;

use super::StateId;
use crate::note::Offset;

#[derive(Clone)]
pub(crate) enum Condition {
    Constant(bool),
    In(StateId),
    Not(Box<Condition>),
    All(Vec<Condition>),
    Any(Vec<Condition>),
    Foreign(Foreign),
    /// An expression that needs no parentheses as an operand of `&&` or `!`.
    Rust(String),
}

#[derive(Clone)]
pub(crate) enum Action {
    Raise(String),
    /// An event for the parent session, which the host stands for.
    Emit(String),
    Log(String),
    /// An `<else>` has no condition.
    If(Vec<(Option<Condition>, Vec<Action>)>),
    /// With what it may raise, emit or log.
    Foreign(Foreign, Vec<Action>),
    Send(Delayed),
    Cancel(String, Offset),
    /// A statement, without its `;`.
    Rust(String),
}

/// Code in the document's own language, for which the user writes a function.
#[derive(Clone)]
pub(crate) struct Foreign {
    /// What to call the function.
    pub name: String,
    pub original: String,
    pub at: Offset,
}

/// A `<send>` to the chart itself, through the queue of outside events.
#[derive(Clone)]
pub(crate) struct Delayed {
    pub event: String,
    pub id: Option<String>,
    pub delay: Duration,
    pub at: Offset,
}

impl Condition {
    /// All of the `operands`, without those that always hold.
    pub fn all(operands: impl IntoIterator<Item = Self>) -> Self {
        Self::join(operands, true, Self::All)
    }

    pub fn any(operands: impl IntoIterator<Item = Self>) -> Self {
        Self::join(operands, false, Self::Any)
    }

    fn join(
        operands: impl IntoIterator<Item = Self>,
        neutral: bool,
        make: fn(Vec<Self>) -> Self,
    ) -> Self {
        let mut kept = Vec::new();
        for operand in operands {
            match operand {
                Self::Constant(value) if value == neutral => {}
                Self::Constant(_) => return operand,
                _ => kept.push(operand),
            }
        }
        if kept.len() > 1 { make(kept) } else { kept.pop().unwrap_or(Self::Constant(neutral)) }
    }

    pub fn negated(self) -> Self {
        match self {
            Self::Constant(value) => Self::Constant(!value),
            Self::Not(inner) => *inner,
            _ => Self::Not(self.into()),
        }
    }

    /// `None` if it always holds.
    pub fn if_any(self) -> Option<Self> {
        Some(self).filter(|it| !matches!(it, Self::Constant(true)))
    }

    /// Puts something else in the place of each `In` for which `replace` has it.
    pub fn replace_in(&mut self, replace: &mut impl FnMut(StateId) -> Option<Self>) {
        match self {
            Self::In(state) => {
                if let Some(other) = replace(*state) {
                    *self = other;
                }
            }
            Self::Not(inner) => inner.replace_in(replace),
            Self::All(operands) | Self::Any(operands) => {
                operands.iter_mut().for_each(|it| it.replace_in(replace));
            }
            Self::Constant(_) | Self::Foreign(_) | Self::Rust(_) => {}
        }
    }
}

impl Action {
    /// What runs the `actions` only under the `condition`.
    pub fn when(condition: Condition, actions: Vec<Self>) -> Vec<Self> {
        match condition {
            Condition::Constant(true) => actions,
            Condition::Constant(false) => Vec::new(),
            _ => vec![Self::If(vec![(Some(condition), actions)])],
        }
    }

    pub fn set(variable: &str, value: bool) -> Self {
        Self::Rust(format!("{variable} = {value}"))
    }
}

/// Calls `see` with each action, and with those inside it.
pub(crate) fn visit<'a>(actions: &'a [Action], see: &mut impl FnMut(&'a Action)) {
    for action in actions {
        see(action);
        match action {
            Action::If(branches) => branches.iter().for_each(|(_, inner)| visit(inner, see)),
            Action::Foreign(_, effects) => visit(effects, see),
            _ => {}
        }
    }
}

/// Calls `change` with this block, and with each branch of an `<if>` in it.
pub(crate) fn visit_mut(actions: &mut Vec<Action>, change: &mut impl FnMut(&mut Vec<Action>)) {
    change(actions);
    for action in actions {
        if let Action::If(branches) = action {
            branches.iter_mut().for_each(|(_, inner)| visit_mut(inner, change));
        }
    }
}
