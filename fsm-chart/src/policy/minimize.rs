//! Finding the states that behave alike (Hopcroft's algorithm).

use std::collections::HashMap;
use std::ops::Range;

use super::Name;
use super::subsets::Subset;

/// A class for each state. Two states share one if no events can tell them apart.
pub(super) fn classes(states: &[Subset], actions: &[Name]) -> Vec<usize> {
    let mut partition = Partition::whole(states.len());
    let mut outputs = HashMap::new();
    let mut keyed = Vec::new();
    let mut incoming = vec![Vec::new(); states.len()];
    for (index, state) in states.iter().enumerate() {
        let output = (state.accepting, state.action.map(|action| &actions[action].text));
        keyed.push((*outputs.entry(output).or_insert(index), index));
        for arrow in &state.arrows {
            incoming[arrow.target].push((arrow.letter, index));
        }
    }
    partition.split_by_key(keyed);

    // Each class splits the others once. A later split gives its smaller half the new number, so a
    // state has its turn only a logarithmic number of times.
    let mut splitter = 0;
    while let Some(class) = partition.classes.get(splitter) {
        let members = &partition.members[class.clone()];
        partition.split_by_key(members.iter().flat_map(|&to| &incoming[to]).copied().collect());
        splitter += 1;
    }
    partition.class_of
}

struct Partition {
    /// The states, class by class.
    members: Vec<usize>,
    positions: Vec<usize>,
    classes: Vec<Range<usize>>,
    class_of: Vec<usize>,
    /// How many states at the front of each class are about to be split off.
    marked: Vec<usize>,
}

impl Partition {
    fn whole(size: usize) -> Self {
        Self {
            members: (0..size).collect(),
            positions: (0..size).collect(),
            classes: std::iter::once(0..size).collect(),
            class_of: vec![0; size],
            marked: vec![0; size],
        }
    }

    /// For each key, parts the states that are paired with it from those that are not.
    fn split_by_key(&mut self, mut pairs: Vec<(usize, usize)>) {
        pairs.sort_unstable();
        for group in pairs.chunk_by(|a, b| a.0 == b.0) {
            let touched: Vec<_> = group.iter().filter_map(|&(_, state)| self.mark(state)).collect();
            touched.into_iter().for_each(|class| self.split(class));
        }
    }

    /// Moves `state` to the front of its class, and returns the class if it is the first there.
    fn mark(&mut self, state: usize) -> Option<usize> {
        let class = self.class_of[state];
        let front = self.classes[class].start + self.marked[class];
        let displaced = self.members[front];
        self.members.swap(front, self.positions[state]);
        self.positions.swap(state, displaced);
        self.marked[class] += 1;
        (self.marked[class] == 1).then_some(class)
    }

    fn split(&mut self, class: usize) {
        let Range { start, end } = self.classes[class];
        let middle = start + std::mem::take(&mut self.marked[class]);
        if middle == end {
            return;
        }
        let mut halves = [start..middle, middle..end];
        halves.sort_by_key(ExactSizeIterator::len);
        let [smaller, larger] = halves;
        for &state in &self.members[smaller.clone()] {
            self.class_of[state] = self.classes.len();
        }
        self.classes[class] = larger;
        self.classes.push(smaller);
    }
}
