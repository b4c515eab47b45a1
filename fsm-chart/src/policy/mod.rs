//! Policies: regular expressions over events, in which a step can propose an action.
//!
//! | Written | Meaning |
//! |---|---|
//! | `pay`, `accept-offer`, `'any text'` | that event |
//! | `a b` | `a`, then `b` |
//! | `a \| b` | `a` or `b` |
//! | `a*`, `a+`, `a?` | `a` any number of times, at least once, at most once |
//! | `(a b)` | a group |
//! | `a -> act` | `a`; each time that it has just been matched, `act` is proposed |
//!
//! `*`, `+`, `?` and `-> act` apply to the event or group before them, from left to right.
//!
//! ```
//! use fsm_chart::policy::Policy;
//!
//! let policy: Policy = "order remind* (pay -> ship | cancel)".parse()?;
//! let chart = policy.to_statechart("Order");
//! let paid = chart.step(chart.start(), "order").and_then(|state| chart.step(state, "pay"));
//! assert_eq!(chart[paid.unwrap()].action.as_deref(), Some("ship"));
//! # Ok::<(), fsm_chart::policy::PolicyError>(())
//! ```

mod error;
mod minimize;
mod parse;
mod subsets;

use std::ops::Range;
use std::str::FromStr;

pub use error::{PolicyError, PolicyErrorKind};

use crate::{Dfa, DfaState, Statechart, TransitionId};

const MAX_NESTING: usize = 128;
const MAX_STATES: usize = 10_000;
const MAX_STEPS: usize = 10_000_000;

/// An event or an action, as written at one place in a policy.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Name {
    /// The name, without quotes.
    pub text: String,
    /// Its bytes in the policy's text.
    pub span: Range<usize>,
}

/// A compiled policy. Make one with [`str::parse`].
#[derive(Clone, Debug)]
pub struct Policy {
    dfa: Dfa,
    events: Vec<Name>,
    actions: Vec<Name>,
    /// The entry of `events` behind each transition.
    steps: Vec<usize>,
}

impl Policy {
    /// The minimal automaton. Its states are numbered breadth first from the start, which is 0.
    /// It has no reject state: an event with no continuation has no entry.
    pub fn dfa(&self) -> &Dfa {
        &self.dfa
    }

    /// The automaton as a chart; see [`Dfa::to_statechart`].
    pub fn to_statechart(&self, name: &str) -> Statechart {
        self.dfa.to_statechart(name).expect("a compiled policy is a valid automaton")
    }

    /// Each mention of an event, in the order of the text.
    pub fn events(&self) -> &[Name] {
        &self.events
    }

    /// Each mention of an action, in the order of the text.
    pub fn actions(&self) -> &[Name] {
        &self.actions
    }

    /// A mention of an event that gave rise to this transition of [`Self::to_statechart`]'s chart.
    pub fn origin(&self, transition: TransitionId) -> &Name {
        &self.events[self.steps[transition.0]]
    }
}

impl FromStr for Policy {
    type Err = PolicyError;

    fn from_str(text: &str) -> Result<Self, PolicyError> {
        let nfa = parse::parse(text)?;
        let subsets = subsets::determinize(&nfa, text.len())?;
        let classes = minimize::classes(&subsets, &nfa.actions);

        // The first subset of each class stands for it.
        let mut numbers = vec![None; subsets.len()];
        let mut kept = Vec::new();
        let mut states_of = Vec::with_capacity(subsets.len());
        for (subset, class) in subsets.iter().zip(classes) {
            states_of.push(*numbers[class].get_or_insert_with(|| {
                kept.push(subset);
                kept.len() - 1
            }));
        }
        let state = |subset: &&subsets::Subset| DfaState {
            accepting: subset.accepting,
            action: subset.action.map(|action| nfa.actions[action].text.clone()),
            next: (subset.arrows.iter())
                .map(|arrow| (nfa.events[arrow.step].text.clone(), states_of[arrow.target]))
                .collect(),
        };
        let dfa = Dfa { states: kept.iter().map(state).collect(), start: 0, reject: None };
        let steps = kept.iter().flat_map(|subset| &subset.arrows).map(|it| it.step).collect();
        Ok(Self { dfa, events: nfa.events, actions: nfa.actions, steps })
    }
}
