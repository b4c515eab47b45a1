//! From a nondeterministic automaton to a deterministic one (the subset construction).

use std::collections::HashMap;

use super::parse::{Kind, Nfa};
use super::{MAX_STATES, MAX_STEPS, PolicyError, PolicyErrorKind};

/// A deterministic state. From each one an accepting state can be reached.
pub(super) struct Subset {
    pub accepting: bool,
    /// An entry of `Nfa::actions`.
    pub action: Option<usize>,
    /// In the order of their letters.
    pub arrows: Vec<Arrow>,
}

#[derive(Clone, Copy)]
pub(super) struct Arrow {
    /// The first entry of `Nfa::events` that has this event's name.
    pub letter: usize,
    /// An entry of `Nfa::events` that is matched here.
    pub step: usize,
    pub target: usize,
}

/// The states in breadth-first order, from the start. `length` is that of the policy's text.
pub(super) fn determinize(nfa: &Nfa, length: usize) -> Result<Vec<Subset>, PolicyError> {
    let mut first_uses = HashMap::new();
    let uses = nfa.events.iter().enumerate();
    let letters = uses.map(|(step, name)| *first_uses.entry(&name.text).or_insert(step)).collect();
    let mut explorer = Explorer {
        nfa,
        letters,
        numbers: HashMap::new(),
        found: vec![Found { seeds: vec![nfa.start], arrival: None }],
        seen_in: vec![usize::MAX; nfa.nodes.len()],
        steps: 0,
    };
    let mut states = Vec::new();
    while states.len() < explorer.found.len() {
        states.push(explorer.expand(states.len())?);
        let too_large = |kind| Err(PolicyError { kind, span: 0..length });
        if explorer.found.len() > MAX_STATES {
            return too_large(PolicyErrorKind::TooManyStates);
        } else if explorer.steps > MAX_STEPS {
            return too_large(PolicyErrorKind::TooComplex);
        }
    }
    Ok(states)
}

struct Found {
    /// The nodes that come straight after the last event.
    seeds: Vec<usize>,
    /// The state and the step by which it was first reached.
    arrival: Option<(usize, usize)>,
}

struct Explorer<'a> {
    nfa: &'a Nfa,
    letters: Vec<usize>,
    numbers: HashMap<Vec<usize>, usize>,
    found: Vec<Found>,
    /// The last state in which each node was visited.
    seen_in: Vec<usize>,
    steps: usize,
}

impl Explorer<'_> {
    fn expand(&mut self, state: usize) -> Result<Subset, PolicyError> {
        let nfa = self.nfa;
        let mut pending = std::mem::take(&mut self.found[state].seeds);
        let (mut accepting, mut proposals, mut events) = (false, Vec::new(), Vec::new());
        while let Some(index) = pending.pop() {
            self.steps += 1;
            if std::mem::replace(&mut self.seen_in[index], state) == state {
                continue;
            }
            match nfa.nodes[index].kind {
                Kind::Event(step) => {
                    events.push((self.letters[step], step, index));
                    continue;
                }
                Kind::Propose(action) => proposals.push(action),
                Kind::Accept => accepting = true,
                Kind::Junction => {}
            }
            pending.extend_from_slice(&nfa.nodes[index].next);
        }
        let action = self.agreed_action(state, proposals)?;
        events.sort_unstable();
        let arrow = |same: &[(usize, usize, usize)]| {
            let (letter, step, _) = same[0];
            let seeds = same.iter().flat_map(|&(.., node)| &nfa.nodes[node].next).copied();
            Arrow { letter, step, target: self.number(seeds.collect(), (state, step)) }
        };
        let arrows = events.chunk_by(|a, b| a.0 == b.0).map(arrow).collect();
        Ok(Subset { accepting, action, arrows })
    }

    fn number(&mut self, mut seeds: Vec<usize>, arrival: (usize, usize)) -> usize {
        seeds.sort_unstable();
        seeds.dedup();
        *self.numbers.entry(seeds).or_insert_with_key(|seeds| {
            self.found.push(Found { seeds: seeds.clone(), arrival: Some(arrival) });
            self.found.len() - 1
        })
    }

    fn agreed_action(
        &self,
        state: usize,
        mut proposals: Vec<usize>,
    ) -> Result<Option<usize>, PolicyError> {
        proposals.sort_unstable();
        let mut names = proposals.iter().map(|&action| &self.nfa.actions[action]);
        let Some(first) = names.next() else { return Ok(None) };
        let Some(second) = names.find(|name| name.text != first.text) else {
            return Ok(Some(proposals[0]));
        };
        let arrival = |state: usize| self.found[state].arrival;
        let way_back = std::iter::successors(arrival(state), |&(state, _)| arrival(state));
        let mut word: Vec<_> =
            way_back.map(|(_, step)| self.nfa.events[step].text.clone()).collect();
        word.reverse();
        let kind = PolicyErrorKind::Conflict { word, first: first.clone(), second: second.clone() };
        Err(PolicyError { kind, span: second.span.clone() })
    }
}
