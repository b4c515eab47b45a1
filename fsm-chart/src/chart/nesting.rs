//! The tree of a chart's states, and which states a final one finishes.

use std::collections::HashMap;
use std::ops::Range;

use super::{ChartError, Goal, State, StateId, TransitionId};

/// The most states that can be around one another.
pub(super) const MAX_DEPTH: usize = 256;

/// Where a state stands among the others.
#[derive(Clone, Debug, Default)]
pub(super) struct Nesting {
    pub parent: Option<StateId>,
    pub children: Vec<StateId>,
    pub depth: usize,
    /// The positions in document order of itself and all inside it.
    pub span: Range<usize>,
    pub transitions: Vec<TransitionId>,
    pub starts_in: Vec<Goal<StateId>>,
    /// How many states are around the outermost parallel one that it is inside.
    pub regions_from: Option<usize>,
    /// Whether it or a state around it is final.
    pub is_final: bool,
    /// Whether something waits for it to finish, so that its parent does not finish in turn.
    pub is_awaited: bool,
    /// Whether it has final states in all the places that it needs them.
    pub can_finish: bool,
    /// The depth of the outermost state that finishes with it, once the other regions have.
    pub finishes_up_to: usize,
    /// Whether the machine finishes then too.
    pub ends: bool,
}

impl Nesting {
    pub fn holds(&self, inner: &Self) -> bool {
        self.span.start <= inner.span.start && inner.span.start < self.span.end
    }
}

pub(super) fn nest(
    states: &[State],
    ids: &HashMap<String, StateId>,
) -> Result<Vec<Nesting>, ChartError> {
    let mut nesting = vec![Nesting::default(); states.len()];
    for (index, state) in states.iter().enumerate() {
        nesting[index].is_awaited = state.awaited;
        let Some(name) = &state.parent else { continue };
        let unknown =
            || ChartError::UnknownParent { state: state.name.clone(), parent: name.clone() };
        let parent = *ids.get(name).ok_or_else(unknown)?;
        nesting[index].parent = Some(parent);
        nesting[parent.0].children.push(StateId(index));
    }
    for index in 0..states.len() {
        let mut above = nesting[index].parent;
        while let Some(ancestor) = above {
            nesting[index].depth += 1;
            if nesting[index].depth == MAX_DEPTH {
                return Err(nesting_error(StateId(index), states, &nesting));
            }
            above = nesting[ancestor.0].parent;
        }
    }
    let mut next = 0;
    for index in 0..states.len() {
        if nesting[index].parent.is_none() {
            next = place(StateId(index), next, states, &mut nesting);
        }
    }
    Ok(nesting)
}

/// Tells a circle of parents from a chain that is merely too long.
fn nesting_error(state: StateId, states: &[State], nesting: &[Nesting]) -> ChartError {
    match std::iter::successors(Some(state), |at| nesting[at.0].parent).nth(states.len()) {
        Some(on_circle) => ChartError::InsideItself(states[on_circle.0].name.clone()),
        None => ChartError::TooDeep(states[state.0].name.clone()),
    }
}

/// Puts `state` at `position` in document order, and returns the position after all inside it.
fn place(state: StateId, position: usize, states: &[State], nesting: &mut [Nesting]) -> usize {
    let own = &mut nesting[state.0];
    own.is_final |= states[state.0].is_final;
    let is_final = own.is_final;
    let regions_from = own.regions_from.or(states[state.0].parallel.then_some(own.depth));
    let mut next = position + 1;
    for index in 0..nesting[state.0].children.len() {
        let child = nesting[state.0].children[index];
        (nesting[child.0].is_final, nesting[child.0].regions_from) = (is_final, regions_from);
        next = place(child, next, states, nesting);
    }
    nesting[state.0].span = position..next;
    next
}

/// Follows each state's finishing outwards, once it is known which states are awaited.
pub(super) fn follow_completion(states: &[State], nesting: &mut [Nesting]) {
    let mut in_order = vec![0; states.len()];
    for (index, state) in nesting.iter().enumerate() {
        in_order[state.span.start] = index;
    }
    let passes_on = |state: &Nesting| state.is_final || (state.can_finish && !state.is_awaited);
    for &index in in_order.iter().rev() {
        let own = &nesting[index];
        let mut children = own.children.iter().map(|child| &nesting[child.0]);
        nesting[index].can_finish = match states[index].parallel {
            _ if own.is_final || own.children.is_empty() => own.is_final,
            true => children.all(|region| region.can_finish),
            false => children.any(passes_on),
        };
    }
    for index in in_order {
        let own = &nesting[index];
        let goes_on = match own.parent {
            Some(parent) if states[parent.0].parallel => nesting[parent.0].can_finish,
            _ => passes_on(own),
        };
        (nesting[index].finishes_up_to, nesting[index].ends) = match own.parent {
            Some(parent) if goes_on => (nesting[parent.0].finishes_up_to, nesting[parent.0].ends),
            _ => (own.depth, goes_on),
        };
    }
}
