//! Which leaves can be reached, and from which the machine cannot finish.

use std::convert::Infallible;

use super::Analysis;
use crate::chart::StateId;
use crate::graph::Search;

impl Analysis<'_> {
    /// The leaves that the start does not lead to.
    pub fn unreachable(&self) -> Vec<StateId> {
        let is_reached = self.leaves_of(|_| true);
        let states = (0..is_reached.len()).map(StateId);
        states.filter(|&state| !is_reached[state.0] && self.chart.is_leaf(state)).collect()
    }

    /// The reachable leaves from which the machine cannot finish. A chart whose final states could
    /// never finish it is meant to run forever, and has none.
    ///
    /// With regions, these are the leaves that rule it out whatever is active beside them. Where
    /// only a combination of leaves does, they are all of those that are not final.
    pub fn cannot_finish(&self) -> Vec<StateId> {
        if !self.chart.can_end {
            return Vec::new();
        }
        let finishing = self.finishing();
        self.blamed(|vertex| !finishing.reached(vertex as u32))
    }

    /// The cause of [`cannot_finish`](Self::cannot_finish): each set of those leaves that lead to
    /// each other and to no other leaf. Sets and their leaves are in the order of the states.
    pub fn traps(&self) -> Vec<Vec<StateId>> {
        let (graph, places) = (&self.game.graph, &self.space.places);
        // Only a vertex of several leaves can hold one that is not to blame.
        let finishing = (!self.space.configurations.is_empty()).then(|| self.finishing());
        let is_cleared = finishing.map(|it| self.leaves_of(|vertex| it.reached(vertex as u32)));
        let (mut traps, mut is_done) = (Vec::new(), vec![false; graph.len()]);
        let roots =
            graph.vertices().filter(|&it| self.chart.can_end && places[it as usize].is_reachable);
        let Ok(()) = graph.components::<Infallible>(roots, |members| {
            // Components come after all that they lead to.
            let mut successors = members.iter().flat_map(|&member| graph.successors(member));
            let is_closed = successors.all(|&next| !is_done[next as usize]);
            if is_closed && !members.iter().any(|&it| places[it as usize].has_ended) {
                let leaves = members.iter().flat_map(|&member| self.leaves(member as usize));
                traps.push(self.culprits(leaves.copied().collect(), is_cleared.as_deref()));
            }
            members.iter().for_each(|&member| is_done[member as usize] = true);
            Ok(())
        });
        traps.sort_unstable();
        traps.dedup();
        traps
    }

    /// The leaves to name for the reachable vertices that are bad, in order.
    pub(super) fn blamed(&self, is_bad: impl Fn(usize) -> bool) -> Vec<StateId> {
        let bad = self.reachable().filter(|&vertex| is_bad(vertex));
        if self.space.configurations.is_empty() {
            return bad.map(|vertex| self.state(vertex)).collect();
        }
        let is_cleared = self.leaves_of(|vertex| !is_bad(vertex));
        let culprits = |vertex| self.culprits(self.leaves(vertex).to_vec(), Some(&is_cleared));
        let mut leaves: Vec<_> = bad.flat_map(culprits).collect();
        leaves.sort_unstable();
        leaves.dedup();
        leaves
    }

    /// Those of `leaves` that are most to blame, in order.
    fn culprits(&self, mut leaves: Vec<StateId>, is_cleared: Option<&[bool]>) -> Vec<StateId> {
        leaves.sort_unstable();
        leaves.dedup();
        let excuses = |leaf: &StateId| {
            is_cleared.map(|is_cleared| (is_cleared[leaf.0], self.chart.is_final(*leaf)))
        };
        let fewest = leaves.iter().map(excuses).min();
        leaves.retain(|leaf| Some(excuses(leaf)) == fewest);
        leaves
    }

    /// The vertices that lead to the end of the machine.
    fn finishing(&self) -> Search {
        let graph = &self.game.graph;
        let ends: Vec<_> =
            graph.vertices().filter(|&it| self.space.places[it as usize].has_ended).collect();
        graph.reversed(|_, _| {}).search(&ends)
    }

    fn reachable(&self) -> impl Iterator<Item = usize> {
        (0..self.space.places.len()).filter(|&vertex| self.space.places[vertex].is_reachable)
    }

    /// Whether each state is a leaf of a reachable vertex that is wanted.
    fn leaves_of(&self, is_wanted: impl Fn(usize) -> bool) -> Vec<bool> {
        let mut found = vec![false; self.chart.states.len()];
        for vertex in self.reachable().filter(|&vertex| is_wanted(vertex)) {
            self.leaves(vertex).iter().for_each(|leaf| found[leaf.0] = true);
        }
        found
    }
}
