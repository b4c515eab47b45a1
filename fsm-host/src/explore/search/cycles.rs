//! Finding a run that can go on forever.

use std::collections::VecDeque;

use super::numbers::Id;

const UNSEEN: Id = 0;
const DONE: Id = Id::MAX;

/// The lowest of `count` states that lies on a cycle. `successors` appends those of a state, or
/// gives up with an error.
pub(super) fn lowest_on_a_cycle<E>(
    count: usize,
    successors: impl FnMut(Id, &mut Vec<Id>) -> Result<(), E>,
) -> Result<Option<Id>, E> {
    let mut lowest = None;
    cyclic_components(count, successors, |members| {
        lowest = members.iter().copied().chain(lowest).min();
    })?;
    Ok(lowest)
}

/// Gives `found` each set of states that lead to each other by at least one step.
///
/// This is the path-based search for strongly connected components, without recursion.
pub(super) fn cyclic_components<E>(
    count: usize,
    mut successors: impl FnMut(Id, &mut Vec<Id>) -> Result<(), E>,
    mut found: impl FnMut(&[Id]),
) -> Result<(), E> {
    // For a state in `open`, its position there, counted from one.
    let mut marks = vec![UNSEEN; count];
    let mut open = Vec::new();
    // Where each component that may still grow begins in `open`, and whether it has a cycle.
    let mut components: Vec<(Id, bool)> = Vec::new();
    // For each state on the path, its mark and how much of `untried` belongs to those before it.
    let mut path: Vec<(Id, usize)> = Vec::new();
    let (mut untried, mut roots) = (Vec::new(), 0..count as Id);
    loop {
        if let Some((mark, _)) = path.pop_if(|&mut (_, earlier)| earlier == untried.len()) {
            if let Some((_, cyclic)) = components.pop_if(|&mut (start, _)| start == mark) {
                if cyclic {
                    found(&open[mark as usize - 1..]);
                }
                open.drain(mark as usize - 1..).for_each(|state| marks[state as usize] = DONE);
            }
            continue;
        }
        let Some(state) = untried.pop().or_else(|| roots.next()) else { return Ok(()) };
        match marks[state as usize] {
            DONE => {}
            UNSEEN => {
                open.push(state);
                let mark = open.len() as Id;
                marks[state as usize] = mark;
                components.push((mark, false));
                path.push((mark, untried.len()));
                successors(state, &mut untried)?;
            }
            mark => {
                while components.pop_if(|&mut (start, _)| start > mark).is_some() {}
                if let Some((_, cyclic)) = components.last_mut() {
                    *cyclic = true;
                }
            }
        }
    }
}

/// The states of a shortest cycle through `start`, from the one after it to `start` itself.
pub(super) fn shortest_cycle(
    count: usize,
    start: Id,
    mut successors: impl FnMut(Id, &mut Vec<Id>),
) -> Vec<Id> {
    const UNREACHED: Id = Id::MAX;
    let mut parents = vec![UNREACHED; count];
    let mut queue = VecDeque::from([start]);
    let mut found = Vec::new();
    while let Some(state) = queue.pop_front().filter(|_| parents[start as usize] == UNREACHED) {
        successors(state, &mut found);
        for next in found.drain(..) {
            if parents[next as usize] == UNREACHED {
                parents[next as usize] = state;
                queue.push_back(next);
            }
        }
    }
    let before = |&state: &Id| Some(parents[state as usize]).filter(|&parent| parent != start);
    let mut cycle: Vec<Id> = std::iter::successors(Some(start), before).collect();
    cycle.reverse();
    cycle
}
