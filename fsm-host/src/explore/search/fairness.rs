//! Finding a run that goes on for ever although what it retries gets through.
//!
//! Deliveries, answers and pulses are *arrivals*. A fair run that keeps coming back to a state takes
//! each of its arrivals in the end. So a state with arrivals is *doomed* if all of them lead to
//! doomed states, and one without is doomed if any move does. No other move matters.

use std::convert::Infallible;

use super::cycles;
use super::graph::Graph;
use super::meter::Meter;
use super::numbers::{Id, Interner};
use super::packing::significant;
use super::store::Store;
use super::walk::successors;
use crate::explore::report::Limit;

/// Some states, numbered from zero, with the moves among them that matter.
#[derive(Default)]
struct Part {
    successors: Vec<Vec<Id>>,
    /// For each state, how many of those may turn out not to be doomed, while it still is.
    slack: Vec<isize>,
}

impl Part {
    /// Adds a state. A successor of `None` is outside the part, and not doomed.
    fn push(&mut self, has_arrivals: bool, successors: impl ExactSizeIterator<Item = Option<Id>>) {
        let (count, inside) = (successors.len(), successors.flatten().collect::<Vec<_>>());
        self.slack.push(inside.len() as isize - if has_arrivals { count as isize } else { 1 });
        self.successors.push(inside);
    }

    /// Whether each state is doomed.
    fn doomed(&mut self) -> Vec<bool> {
        let mut before = vec![Vec::new(); self.slack.len()];
        for (state, successors) in self.successors.iter().enumerate() {
            successors.iter().for_each(|&next| before[next as usize].push(state as Id));
        }
        let mut saved: Vec<_> = (0..self.slack.len()).filter(|&it| self.slack[it] < 0).collect();
        while let Some(state) = saved.pop() {
            for &earlier in &before[state] {
                self.slack[earlier as usize] -= 1;
                saved.extend((self.slack[earlier as usize] == -1).then_some(earlier as usize));
            }
        }
        self.slack.iter().map(|&slack| slack >= 0).collect()
    }

    /// A shortest cycle through the first state that lies on a doomed one.
    fn doomed_cycle(mut self) -> Option<Vec<Id>> {
        let is_doomed = self.doomed();
        let onward = |state: Id, found: &mut Vec<Id>| {
            found.extend(
                self.successors[state as usize].iter().filter(|&&it| is_doomed[it as usize]),
            );
        };
        let Ok(start) = cycles::lowest_on_a_cycle(is_doomed.len(), |state, found| {
            onward(state, found);
            Ok::<_, Infallible>(())
        });
        Some(cycles::shortest_cycle(is_doomed.len(), start?, onward))
    }
}

/// About what a part holds for each state, and for each move.
const STATE_BYTES: usize = 96;
const MOVE_BYTES: usize = 12;

/// Appends the successors that matter, and tells whether they are arrivals.
fn deciding(graph: &mut Graph<'_>, store: &Store, state: Id, found: &mut Vec<Id>) -> bool {
    let earlier = found.len();
    successors(graph, store, state, found);
    if graph.arrivals > 0 {
        found.truncate(earlier + graph.arrivals);
    }
    graph.arrivals > 0
}

/// The states of a doomed cycle, ending with the lowest state that is on any. `store` has them all.
pub(super) fn cycle(
    graph: &mut Graph<'_>,
    store: &Store,
    meter: &mut Meter,
) -> Result<Option<Vec<Id>>, Limit> {
    let (mut components, task) = (Vec::new(), "looking for fair cycles");
    let onward = |state, found: &mut _| {
        deciding(graph, store, state, found);
        meter.count(task)
    };
    cycles::cyclic_components(store.len(), onward, |members| components.push(members.to_vec()))?;

    let (mut best, mut found) = (None::<Vec<Id>>, Vec::new());
    for mut members in components {
        members.sort_unstable();
        let (mut part, mut bytes) = (Part::default(), store.bytes() + graph.bytes());
        for &state in &members {
            let has_arrivals = deciding(graph, store, state, &mut found);
            bytes += STATE_BYTES + MOVE_BYTES * found.len();
            part.push(
                has_arrivals,
                found.drain(..).map(|it| members.binary_search(&it).ok().map(|it| it as Id)),
            );
            meter.check_size(store.len(), bytes)?;
            meter.count(task)?;
        }
        let cycle =
            part.doomed_cycle().map(|it| it.iter().map(|&it| members[it as usize]).collect());
        best = best.into_iter().chain(cycle).min_by_key(|cycle| cycle.last().copied());
    }
    Ok(best)
}

/// Whether one state is doomed. Past a limit, it is not known to be.
pub(super) fn is_doomed(graph: &mut Graph<'_>, state: &[u64], meter: &mut Meter) -> bool {
    let mut states: Interner<Vec<u64>> = [significant(state)].into_iter().collect();
    let (mut part, mut bytes) = (Part::default(), graph.bytes());
    while let Some(state) = states.get_index(part.slack.len()) {
        graph.clear();
        graph.expand(state, 0);
        let count = if graph.arrivals > 0 { graph.arrivals } else { usize::MAX };
        let onward = graph.packer.successors().chunks(graph.packer.width()).take(count);
        bytes += 2 * STATE_BYTES + MOVE_BYTES * onward.len();
        part.push(
            graph.arrivals > 0,
            onward.map(|it| Some(states.insert_full(significant(it)).0 as Id)),
        );
        if meter.check_size(states.len(), bytes).and(meter.count("replaying")).is_err() {
            return false;
        }
    }
    part.doomed()[0]
}
