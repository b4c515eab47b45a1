//! Deterministic automata, and their import as statecharts.

use std::collections::HashSet;

use crate::{ChartError, State, Statechart, Transition, Verdict};

/// The priority of a state that proposes an action or has no way out.
const PROGRESS: u32 = 2;
const NO_PROGRESS: u32 = 1;

/// A deterministic automaton over events, whose states may propose actions.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Dfa {
    /// The states, numbered by position.
    pub states: Vec<DfaState>,
    /// The state to start in.
    pub start: usize,
    /// The state that stands for "no continuation", if the automaton has one.
    pub reject: Option<usize>,
}

/// A state of a [`Dfa`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct DfaState {
    /// Whether the events so far are a complete word.
    pub accepting: bool,
    /// The action that the state proposes.
    pub action: Option<String>,
    /// Events, each with the state that it leads to.
    pub next: Vec<(String, usize)>,
}

impl Dfa {
    /// The automaton as a chart, in which state `i` is called `s{i}`.
    ///
    /// The reject state is left out, so an event that leads there is not handled. A state with no
    /// other way out is final. Final states and those that propose an action have priority 2, and
    /// the others 1. The verdict is to act where there is an action, else to abstain if accepting.
    pub fn to_statechart(&self, name: &str) -> Result<Statechart, ChartError> {
        let state_name = |index: usize| format!("s{index}");
        let is_kept = |index: usize| Some(index) != self.reject;
        if self.start >= self.states.len() || !is_kept(self.start) {
            return Err(ChartError::UnknownStart(state_name(self.start)));
        }
        let mut chart = Statechart::builder(name);
        for (index, state) in self.states.iter().enumerate().filter(|&(index, _)| is_kept(index)) {
            let mut events = HashSet::new();
            let mut is_final = true;
            for (event, target) in &state.next {
                if !events.insert(event) {
                    let (state, event) = (state_name(index), event.clone());
                    return Err(ChartError::NotDeterministic { state, event });
                }
                if is_kept(*target) {
                    is_final = false;
                    let (from, to) = (state_name(index), state_name(*target));
                    chart = chart.transition(Transition::new(from, event, to));
                }
            }
            let acts = state.action.is_some();
            chart = chart.state(State {
                initial: index == self.start,
                is_final,
                priority: Some(if acts || is_final { PROGRESS } else { NO_PROGRESS }),
                action: state.action.clone(),
                verdict: acts
                    .then_some(Verdict::Act)
                    .or(state.accepting.then_some(Verdict::Abstain)),
                ..State::new(state_name(index))
            });
        }
        chart.build()
    }
}
